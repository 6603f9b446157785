/* A stand-in for NVIDIA's libcuda.so, as far as LLVM 19 to 21 use it. It logs each request on
 * stderr as "stand-in: GPU WHAT...", and does it at once. Kernels run only where emulator.c is
 * linked in. STAND_IN_GPUS lists the GPUs' compute capabilities, as in "75,90"; the default is one
 * H100.
 *
 * It keeps these rules of CUDA's:
 * - A thread starts with no context, and a kernel's GPU must be that of the current one.
 * - Device addresses fault on the host, unless kernels are emulated there.
 * - The driver is not initialised in the child of a process that has initialised it.
 * - A transfer can fail after it was queued. Its wait says so, and so does all later work there.
 *
 * Where the arguments that matter come first, a function leaves out the rest. */
#include "stand_in.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESULTS(X)                                                                                 \
    X(SUCCESS, 0, "no error")                                                                      \
    X(INVALID_VALUE, 1, "invalid argument")                                                        \
    X(OUT_OF_MEMORY, 2, "out of memory")                                                           \
    X(NOT_INITIALIZED, 3, "initialization error")                                                  \
    X(INVALID_CONTEXT, 201, "invalid device context")                                              \
    X(ECC_UNCORRECTABLE, 214, "uncorrectable ECC error encountered")                               \
    X(INVALID_HANDLE, 400, "invalid resource handle")                                              \
    X(NOT_FOUND, 500, "named symbol not found")
#define ENUMERATE(name, code, text) name = (code),
enum { RESULTS(ENUMERATE) };

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int result = (call);                                                                 \
        if (result != SUCCESS)                                                                     \
            return result;                                                                         \
    } while (0)

#define LOG(gpu, format, ...)                                                                      \
    (void)fprintf(stderr, "stand-in: %d " format "\n", (int)((gpu) - gpus), ##__VA_ARGS__)

/* A GPU is its own context, and each of its streams. */
struct gpu {
    int capability;
    atomic_bool spoil_next, broken;
};

/* A module, or one of its kernels. */
struct code {
    struct gpu *gpu;
    const char *image_or_name;
};

enum { MAX_GPUS = 8, DIRTY_BYTES = 1 << 20 };
static struct gpu gpus[MAX_GPUS];
static int gpu_count;
static pid_t initialised_by;
static _Thread_local struct gpu *current;

static int check_process(void)
{
    return initialised_by == getpid() ? SUCCESS : NOT_INITIALIZED;
}

static int check(const struct gpu *gpu)
{
    TRY(check_process());
    return !gpu ? INVALID_CONTEXT : gpu->broken ? ECC_UNCORRECTABLE : SUCCESS;
}

/* Devices and contexts. */

int cuInit(void)
{
    if (initialised_by)
        return check_process();
    initialised_by = getpid();
    const char *const list = getenv("STAND_IN_GPUS");
    for (char *rest = (char *)(list ? list : "90"); *rest && gpu_count < MAX_GPUS;
         rest += *rest == ',')
        gpus[gpu_count++].capability = (int)strtol(rest, &rest, 10);
    return SUCCESS;
}

int cuGetErrorString(int result, const char **text)
{
#define DESCRIBE(name, code, words) result == (name) ? (words):
    *text = RESULTS(DESCRIBE) "unknown error";
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int gpu)
{
    enum { GRID = 5, WARP = 10, PROCESSORS = 16, THREADS_ON_EACH = 39, MAJOR = 75, MINOR = 76 };
    *value = attribute == GRID              ? INT32_MAX
             : attribute == WARP            ? 32
             : attribute == PROCESSORS      ? 132
             : attribute == THREADS_ON_EACH ? 2048
             : attribute == MAJOR           ? gpus[gpu].capability / 10
             : attribute == MINOR           ? gpus[gpu].capability % 10
                                            : 1024;
    return SUCCESS;
}

int cuDeviceGet(int *gpu, int ordinal)
{
    *gpu = ordinal;
    return ordinal < gpu_count ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGetName(char *name, int size)
{
    (void)snprintf(name, (size_t)size, "stand-in");
    return SUCCESS;
}

int cuDevicePrimaryCtxGetState(int gpu, unsigned *flags, int *active)
{
    (void)gpu;
    *flags = 0;
    *active = 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(struct gpu **context, int gpu)
{
    *context = &gpus[gpu];
    LOG(*context, "context");
    return SUCCESS;
}

int cuCtxSetCurrent(struct gpu *context)
{
    TRY(check_process());
    current = context;
    return SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses): they are a name and a type
#define ANSWER(name, type, answer)                                                                 \
    int name(type *out)                                                                            \
    {                                                                                              \
        *out = (answer);                                                                           \
        return check_process();                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)
ANSWER(cuDriverGetVersion, int, 13000)
ANSWER(cuDeviceGetCount, int, gpu_count)
ANSWER(cuDeviceTotalMem_v2, size_t, (size_t)80 << 30)
ANSWER(cuDeviceCanAccessPeer, int, 1)
ANSWER(cuCtxGetDevice, int, current ? (int)(current - gpus) : 0)
ANSWER(cuCtxGetLimit, size_t, 1024)
ANSWER(cuFuncGetAttribute, int, 1024)
ANSWER(cuStreamCreate, struct gpu *, current)
ANSWER(cuEventCreate, struct gpu *, current)

/* Memory. */

static const uintptr_t device_bit = (uintptr_t)1 << 62;

static void *backing(const void *address)
{
    return (void *)((uintptr_t)address & ~device_bit);
}

static void *device_address(const void *memory)
{
    return (void *)((uintptr_t)memory | (emulator_run ? 0 : device_bit));
}

static int allocate(void **out, size_t bytes, const char *kind)
{
    TRY(check(current));
    if (posix_memalign(out, 256, bytes))
        return OUT_OF_MEMORY;
    /* New memory is not zero. Where no kernel runs, a search then finds a position past any end. */
    memset(*out, 0x7f, bytes < DIRTY_BYTES ? bytes : DIRTY_BYTES);
    LOG(current, "alloc %s %zu", kind, bytes);
    return SUCCESS;
}

int cuMemAlloc_v2(void **out, size_t bytes)
{
    TRY(allocate(out, bytes, "device"));
    *out = device_address(*out);
    return SUCCESS;
}

int cuMemAllocHost_v2(void **out, size_t bytes)
{
    return allocate(out, bytes, "pinned");
}

int cuMemAllocManaged(void **out, size_t bytes)
{
    return allocate(out, bytes, "unified");
}

int cuMemFree_v2(void *address)
{
    TRY(check(current));
    free(backing(address));
    return SUCCESS;
}

int cuMemAllocAsync(void **out, size_t bytes) __attribute__((alias("cuMemAlloc_v2")));
int cuMemFreeAsync(void *address) __attribute__((alias("cuMemFree_v2")));
int cuMemFreeHost(void *address) __attribute__((alias("cuMemFree_v2")));

/* Transfers and waits. */

void stand_in_spoil_next_transfer(int gpu)
{
    gpus[gpu].spoil_next = true;
}

static int transfer(void *dst, const void *src, size_t bytes, struct gpu *stream, const char *way)
{
    TRY(check(stream));
    const bool spoilt = atomic_exchange(&stream->spoil_next, false);
    memmove(backing(dst), backing(src), spoilt ? bytes / 2 : bytes);
    if (spoilt)
        stream->broken = true;
    LOG(stream, "copy %s %zu", way, bytes);
    return SUCCESS;
}

int cuMemcpyHtoDAsync_v2(void *dst, const void *src, size_t bytes, struct gpu *stream)
{
    return transfer(dst, src, bytes, stream, "h2d");
}

int cuMemcpyDtoHAsync_v2(void *dst, const void *src, size_t bytes, struct gpu *stream)
{
    return transfer(dst, src, bytes, stream, "d2h");
}

int cuMemcpyDtoDAsync_v2(void *dst, const void *src, size_t bytes, struct gpu *stream)
{
    return transfer(dst, src, bytes, stream, "d2d");
}

int cuMemcpyPeerAsync(void *dst, const struct gpu *dst_context, const void *src,
                      const struct gpu *src_context, size_t bytes, struct gpu *stream)
{
    TRY(check(dst_context));
    TRY(check(src_context));
    return transfer(dst, src, bytes, stream, "d2d");
}

int cuStreamSynchronize(const struct gpu *stream)
{
    LOG(stream, "wait");
    return check(stream);
}

/* All work is done by the first poll, so each is a whole wait. */
int cuStreamQuery(const struct gpu *stream) __attribute__((alias("cuStreamSynchronize")));
int cuEventSynchronize(const struct gpu *event) __attribute__((alias("cuStreamSynchronize")));

int cuMemcpyHtoD_v2(void *dst, const void *src, size_t bytes)
{
    TRY(cuMemcpyHtoDAsync_v2(dst, src, bytes, current));
    return cuStreamSynchronize(current);
}

int cuMemcpyDtoH_v2(void *dst, const void *src, size_t bytes)
{
    TRY(cuMemcpyDtoHAsync_v2(dst, src, bytes, current));
    return cuStreamSynchronize(current);
}

int cuLaunchHostFunc(const struct gpu *stream, void (*function)(void *), void *argument)
{
    TRY(check(stream));
    function(argument);
    return SUCCESS;
}

int cuStreamAddCallback(struct gpu *stream, void (*function)(struct gpu *, int, void *),
                        void *argument)
{
    function(stream, check(stream), argument);
    return check_process();
}

/* Images and kernels. */

static int new_code(struct code **out, struct gpu *gpu, const char *image_or_name)
{
    TRY(check(gpu));
    *out = malloc(sizeof **out);
    if (!*out)
        return OUT_OF_MEMORY;
    **out = (struct code){gpu, image_or_name};
    return SUCCESS;
}

int cuModuleLoadDataEx(struct code **module, const char *image)
{
    TRY(new_code(module, current, image));
    LOG(current, "image");
    return SUCCESS;
}

/* The symbol's name as it lies in the image, which outlives the caller's; or null. */
static const char *find_symbol(const struct code *module, const char *name, size_t *bytes)
{
    const char *const image = module->image_or_name;
    const Elf64_Ehdr *const header = (const void *)image;
    const Elf64_Shdr *const sections = (const void *)(image + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB)
            continue;
        const Elf64_Sym *const symbols = (const void *)(image + table->sh_offset);
        const char *const names = image + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (strcmp(names + symbols[i].st_name, name) == 0) {
                *bytes = symbols[i].st_size;
                return names + symbols[i].st_name;
            }
    }
    return NULL;
}

/* Without the emulator each call makes a new variable, as nothing would read the old one. */
int cuModuleGetGlobal_v2(void **out, size_t *bytes, const struct code *module, const char *name)
{
    if (!find_symbol(module, name, bytes))
        return NOT_FOUND;
    void *const emulated = emulator_variable ? emulator_variable(name) : NULL;
    *out = emulated ? emulated : device_address(calloc(1, *bytes)); // NOLINT(*.Malloc): kept
    return SUCCESS;
}

int cuModuleGetFunction(struct code **kernel, const struct code *module, const char *name)
{
    size_t bytes;
    const char *const found = find_symbol(module, name, &bytes);
    return found ? new_code(kernel, module->gpu, found) : NOT_FOUND;
}

/* LLVM passes no `parameters`, and `extra` is {1, the arguments, 2, their size's address, 0}. */
int cuLaunchKernel(const struct code *kernel, unsigned teams, unsigned teams_y, unsigned teams_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                   const struct gpu *stream, void **parameters, void **extra)
{
    TRY(check(current));
    if (kernel->gpu != current || stream != current)
        return INVALID_HANDLE;
    if (parameters || shared_bytes || teams_y * teams_z * threads_y * threads_z != 1 || !teams ||
        !threads || threads > 1024)
        return INVALID_VALUE;
    LOG(stream, "launch %s %u %u", kernel->image_or_name, teams, threads);
    if (emulator_run &&
        !emulator_run(kernel->image_or_name, teams, threads, extra[1], *(const size_t *)extra[3]))
        return NOT_FOUND;
    return SUCCESS;
}

/* These have nothing to do. */
#define ACCEPT(name) int name(void) __attribute__((alias("check_process")))
ACCEPT(cuCtxEnablePeerAccess);
ACCEPT(cuCtxSetLimit);
ACCEPT(cuDevicePrimaryCtxRelease_v2);
ACCEPT(cuDevicePrimaryCtxSetFlags_v2);
ACCEPT(cuEventDestroy);
ACCEPT(cuEventRecord);
ACCEPT(cuFuncSetAttribute);
ACCEPT(cuModuleUnload);
ACCEPT(cuStreamDestroy_v2);
ACCEPT(cuStreamWaitEvent);
