/* Says what Ferry was built for, which devices it sees, and why it may see none. */
#include "info/info.h"

#include <complex.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: ferry-info [--check] [--compile] | [--program FILE]\n"
    "Prints the targets that Ferry was built for, the devices, and what each supports.\n"
    "\n"
    "  --check    also run kernels on each; fail on a wrong result, or if a build for\n"
    "             devices has none\n"
    "  --compile  also run a formula on each until it is compiled; fail if it cannot be\n"
    "  --program  list the device images in FILE, a program or library of yours; fail if\n"
    "             they are for another kind of device than Ferry's\n"
    "  --version  print the library's version\n"
    "\n"
    "With OMP_TARGET_OFFLOAD=mandatory, having no device is always an error.\n";

static bool succeeded(ferry_status status)
{
    if (status != FERRY_OK)
        fprintf(stderr, "ferry-info: %s\n", ferry_last_error());
    return status == FERRY_OK;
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

/* What becomes of a formula that Ferry's build has no kernel for. */
static bool describe_formulas(int device, bool until_compiled)
{
    enum { LENGTH = 1000 };
    static const char text[] = "x = x*x*x + x";
    char passes[1000] = "";
    double *x = NULL;
    if (!succeeded(ferry_alloc(device, FERRY_MEM_DEVICE, LENGTH * sizeof *x, (void **)&x)))
        return false;
    const ferry_operand operand = {FERRY_ARRAY(x, device, LENGTH), NULL};
    ferry_status status =
        until_compiled ? ferry_fill(operand.view, &(double){0}, FERRY_NOW) : FERRY_OK;
    do {
        status = status || !until_compiled ? status : ferry_eval(text, 1, &operand, FERRY_NOW);
        status = status ? status : ferry_eval_explain(text, 1, &operand, passes, sizeof passes);
    } while (!status && until_compiled &&
             (strstr(passes, "once it has run") || strstr(passes, "being compiled")));
    const char *const bytes = strstr(passes, "bytes: ");
    if (succeeded(status) && bytes)
        printf("  formulas:      %s", strchr(bytes, ',') + 1);
    return succeeded(ferry_free(x)) && status == FERRY_OK &&
           !(until_compiled && strstr(passes, "interpreted"));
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

static bool report(bool with_check, bool with_compiler)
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
        good = describe(device) && describe_formulas(device, with_compiler) &&
               (!with_check || check(device)) && good;
    if (count == 0)
        explain_no_device();
    else if (FERRY_LIBOMP)
        puts("\nA program with images for another kind of device aborts at its first kernel.\n"
             "To check yours: ferry-info --program FILE");
    return good && (count > 0 || !with_check || built_for("host"));
}

static int report_program(const char *path)
{
    if (!path || !*path) {
        fputs("ferry-info: --program needs the name of a file\n", stderr);
        return 2;
    }
    printf("targets: %s\n", ferry_build_targets());
    return check_images(path) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0); /* a driver's crash must not take the earlier lines with it */
    bool with_check = false, with_compiler = false;
    static const struct option options[] = {
        {"check", no_argument, NULL, 'c'},         {"compile", no_argument, NULL, 'k'},
        {"program", optional_argument, NULL, 'p'}, {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0}};
    for (int option; (option = getopt_long(argc, argv, "+h", options, NULL)) != -1;)
        switch (option) {
        case 'c':
            with_check = true;
            break;
        case 'k':
            with_compiler = true;
            break;
        case 'p':
            return report_program(optarg ? optarg : argv[optind]);
        case 'v':
            print_version();
            return EXIT_SUCCESS;
        default:
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : 2;
        }
    if (optind < argc) {
        fprintf(stderr, "ferry-info: unknown argument '%s'\n%s", argv[optind], usage);
        return 2;
    }
    return report(with_check, with_compiler) ? EXIT_SUCCESS : EXIT_FAILURE;
}
