/* Says what Ferry was built for, which devices it sees, and why it may see none. */
#include <complex.h>
#include <dlfcn.h>
#include <ferry.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const char usage[] =
    "Usage: ferry-info [--check]\n"
    "Prints the targets that Ferry was built for, the devices, and what each supports.\n"
    "\n"
    "  --check    also run kernels on each; fail on a wrong result, or if a build for\n"
    "             devices has none\n"
    "  --version  print the library's version\n"
    "\n"
    "With OMP_TARGET_OFFLOAD=mandatory, having no device is always an error.\n";

static bool succeeded(ferry_status status)
{
    if (status != FERRY_OK)
        fprintf(stderr, "ferry-info: %s\n", ferry_last_error());
    return status == FERRY_OK;
}

static bool built_for(const char *target)
{
    return strstr(ferry_build_targets(), target) != NULL;
}

static bool describe(int device)
{
    int64_t pinned, unified, shape, vector_bytes;
    if (!succeeded(ferry_device_get(device, FERRY_DEVICE_HAS_PINNED, &pinned)) ||
        !succeeded(ferry_device_get(device, FERRY_DEVICE_HAS_UNIFIED, &unified)) ||
        !succeeded(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape)) ||
        !succeeded(ferry_device_get(device, FERRY_DEVICE_VECTOR_BYTES, &vector_bytes)))
        return false;

    if (device == FERRY_HOST)
        printf("\nFERRY_HOST");
    else
        printf("\ndevice %d", device);
    printf(": %s%s\n", ferry_device_name(device),
           device == ferry_default_device() ? " (default)" : "");
    printf("  pinned memory:  %s\n", pinned ? "page-locked" : "ordinary host memory");
    printf("  unified memory: %s\n", unified ? "yes" : "no");
    if (shape == FERRY_SHAPE_PLAIN)
        puts("  kernels:        plain shape");
    else
        printf("  kernels:        %s shape, %" PRId64 "-byte vectors\n",
               shape == FERRY_SHAPE_GPU ? "GPU" : "CPU", vector_bytes);
    return true;
}

/* The check */

enum { SIDE = 300, COUNT = SIDE * SIDE };

/* Replaces a square matrix by its conjugate transpose. x and y are on the device. */
static bool run_kernels(int device, float complex *a, float complex *x, float complex *y,
                        ferry_stream *stream)
{
    const ferry_view *result = FERRY_ARRAY(y, device, SIDE, SIDE);
    ferry_view transposed;
    return succeeded(FERRY_COPY(x, device, a, FERRY_HOST, COUNT, stream)) &&
           succeeded(ferry_view_permute(&transposed, FERRY_ARRAY(x, device, SIDE, SIDE),
                                        (int[]){1, 0})) &&
           succeeded(ferry_copy(result, &transposed, stream)) &&
           succeeded(ferry_conj(result, result, stream)) &&
           succeeded(FERRY_COPY(a, FERRY_HOST, y, device, COUNT, stream)) &&
           succeeded(ferry_stream_sync(stream));
}

static float complex element(int row, int column)
{
    return (float)row + (float)column * I;
}

/* Returns what went wrong, or NULL. */
static const char *check_problem(int device)
{
    static float complex a[COUNT];
    for (int i = 0; i < COUNT; i++)
        a[i] = element(i / SIDE, i % SIDE);

    void *memory = NULL;
    ferry_stream *stream = NULL;
    bool ran = succeeded(ferry_alloc(device, FERRY_MEM_DEVICE, 2 * sizeof a, &memory)) &&
               succeeded(ferry_stream_create(device, FERRY_STREAM_TASKS, &stream)) &&
               run_kernels(device, a, memory, (float complex *)memory + COUNT, stream);
    ran = succeeded(ferry_stream_destroy(stream)) && ran;
    ran = succeeded(ferry_free(memory)) && ran;
    if (!ran)
        return "a call returned an error";

    for (int i = 0; i < COUNT; i++)
        if (a[i] != element(i % SIDE, -(i / SIDE)))
            return "the result is wrong";
    return NULL;
}

static bool check(int device)
{
    const char *problem = check_problem(device);
    if (problem)
        printf("  check:          FAILED: %s\n", problem);
    else
        printf("  check:          passed (a transpose and a conjugation, on a stream)\n");
    return !problem;
}

/* Why there is no device */

static bool loads(const char *library)
{
    return dlopen(library, RTLD_LAZY) != NULL;
}

static void mention_variable(const char *name)
{
    if (getenv(name))
        printf("  - %s is set to \"%s\", which may hide the GPUs.\n", name, getenv(name));
}

static void list_nvidia_causes(void)
{
    mention_variable("CUDA_VISIBLE_DEVICES");
    if (loads(FERRY_LIBGOMP ? "libcuda.so.1" : "libcuda.so"))
        puts("  - The NVIDIA driver is there, but this job has no GPU, or its architecture is not\n"
             "    among the targets. See: nvidia-smi --query-gpu=compute_cap --format=csv");
    else if (loads("libcuda.so.1"))
        puts("  - The NVIDIA driver is libcuda.so.1 here, and the runtime opens only libcuda.so.\n"
             "    Make a link of that name in a folder on LD_LIBRARY_PATH.");
    else
        puts("  - There is no NVIDIA driver (libcuda.so). Is this a login node, or a container\n"
             "    that was given no GPU?");
}

static void list_amd_causes(void)
{
    mention_variable("ROCR_VISIBLE_DEVICES");
    if (access("/dev/kfd", F_OK) != 0)
        puts("  - There is no AMD driver (/dev/kfd). Is this a login node, or a container that\n"
             "    was given no GPU?");
    else if (access("/dev/kfd", R_OK | W_OK) != 0)
        puts("  - You may not open /dev/kfd. Join the group that owns it.");
    else if (!loads(FERRY_LIBGOMP ? "libhsa-runtime64.so.1" : "libhsa-runtime64.so"))
        puts("  - libhsa-runtime64.so is not found. Add ROCm's lib folder to LD_LIBRARY_PATH.");
    else
        puts("  - ROCm is there, but this job has no GPU, or its architecture is not among the\n"
             "    targets. See: rocm_agent_enumerator");
}

static void explain_no_device(void)
{
    if (built_for("host")) {
        puts("\nThis build is for the host only. For a GPU, configure it with --with-offload.");
        return;
    }
    puts("\nNO DEVICE: programs will run on the host. Likely causes:");
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    if (policy && strcasecmp(policy, "disabled") == 0)
        puts("  - OMP_TARGET_OFFLOAD is set to disabled.");
    else if (FERRY_GOMP_DEVICE)
        puts("  - libgomp did not take the plugins in the folder ferry/ beside the library.");
    else if (built_for("cpu"))
        puts("  - The libomptarget that was loaded is not that of the Clang that built Ferry.");
    else if (FERRY_RUNTIME_GNU)
        puts("  - libgomp's plugin for this make of GPU is not installed; or it also sees a GPU\n"
             "    of another make, which CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES can hide.");
    if (built_for("nvidia"))
        list_nvidia_causes();
    if (built_for("amd"))
        list_amd_causes();
}

static void print_version(void)
{
    const int version = ferry_version();
    printf("Ferry %d.%d.%d\n", version / 10000, version / 100 % 100, version % 100);
}

static bool print_runtime(void)
{
    static const char *const names[] = {[FERRY_OPENMP_STANDARD] = "standard",
                                        [FERRY_OPENMP_LLVM] = "llvm",
                                        [FERRY_OPENMP_GNU] = "gnu"};
    int64_t runtime;
    if (!succeeded(ferry_device_get(FERRY_HOST, FERRY_DEVICE_RUNTIME, &runtime)))
        return false;
    printf("runtime: %s\n", names[runtime]);
    return true;
}

static bool report(bool with_check)
{
    print_version();
    printf("targets: %s\n", ferry_build_targets());
    if (!print_runtime())
        return false;
    int count = 0;
    const ferry_status counted = ferry_device_count(&count);
    bool good = succeeded(counted);
    if (!good && counted != FERRY_ERR_DEVICE)
        return false;
    printf("devices: %d\n", count);

    for (int device = FERRY_HOST; device < count; device++)
        good = describe(device) && (!with_check || check(device)) && good;
    if (count == 0)
        explain_no_device();
    return good && (count > 0 || !with_check || built_for("host"));
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* a driver's crash must not take the earlier lines with it */
    bool with_check = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--check") == 0) {
            with_check = true;
        } else if (strcmp(argv[i], "--version") == 0) {
            print_version();
            return EXIT_SUCCESS;
        } else if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        } else {
            fprintf(stderr, "ferry-info: unknown argument '%s'\n%s", argv[i], usage);
            return 2;
        }
    }
    return report(with_check) ? EXIT_SUCCESS : EXIT_FAILURE;
}
