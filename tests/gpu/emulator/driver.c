/* NVIDIA's driver, as far as libomptarget 19 to 21 and libgomp 12 to 15 use it. It does each
 * request at once. Where the arguments that matter come first, a function leaves out the rest.
 *
 * It keeps these rules of CUDA's:
 * - A thread starts with no context, and a kernel's GPU must be that of the current one.
 * - The driver is not initialised in the child of a process that has initialised it.
 * - A transfer can fail after it was queued. Its wait says so, and so does all later work there.
 * - A kernel gets the stack that nvlink found it to need, or else the context's limit. */
#include "machine.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#define RESULTS(X)                                                                                 \
    X(SUCCESS, 0, "no error")                                                                      \
    X(INVALID_VALUE, 1, "invalid argument")                                                        \
    X(OUT_OF_MEMORY, 2, "out of memory")                                                           \
    X(NOT_INITIALIZED, 3, "initialization error")                                                  \
    X(INVALID_CONTEXT, 201, "invalid device context")                                              \
    X(ECC_UNCORRECTABLE, 214, "uncorrectable ECC error encountered")                               \
    X(INVALID_HANDLE, 400, "invalid resource handle")                                              \
    X(NOT_FOUND, 500, "named symbol not found")                                                    \
    X(OUT_OF_RESOURCES, 701, "too many resources requested for launch")                            \
    X(NOT_SUPPORTED, 801, "operation not supported by the emulator")
#define ENUMERATE(name, code, text) name = (code),
enum { RESULTS(ENUMERATE) };

/* A GPU is its own context, and each of its streams and events. */
static struct gpu {
    int capability;
    size_t stack_limit;
    bool broken;
} gpus[COUNT_OF(emulator_probe.spoil_next)];

static int gpu_count, processors, log_file = -1;
static pid_t initialised_by;
static _Thread_local struct gpu *current, *pushed_aside;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#define LOG(gpu, format, ...)                                                                      \
    (void)dprintf(log_file, "driver: %d " format "\n", (int)((gpu) - gpus), ##__VA_ARGS__)

static int check(const struct gpu *gpu)
{
    return !gpu ? INVALID_CONTEXT : gpu->broken ? ECC_UNCORRECTABLE : SUCCESS;
}

/* Defines a function that holds the lock. Its statements may set `result`. */
#define CALL(name, parameters, ...)                                                                \
    int name parameters                                                                            \
    {                                                                                              \
        if (initialised_by != getpid())                                                            \
            return NOT_INITIALIZED;                                                                \
        int result = SUCCESS;                                                                      \
        pthread_mutex_lock(&lock);                                                                 \
        __VA_ARGS__;                                                                               \
        pthread_mutex_unlock(&lock);                                                               \
        return result;                                                                             \
    }
#define ALIAS(name, of) int name(void) __attribute__((alias(#of)))
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic ignored "-Wunknown-warning-option"
#pragma GCC diagnostic ignored "-Wattribute-alias"

/* Devices and contexts */

static const char *setting(const char *name, const char *otherwise)
{
    return getenv(name) ? getenv(name) : otherwise;
}

int cuInit(void)
{
    if (initialised_by)
        return initialised_by == getpid() ? SUCCESS : NOT_INITIALIZED;
    initialised_by = getpid();
    for (char *rest = (char *)setting("EMULATOR_GPUS", "90");
         *rest && gpu_count < (int)COUNT_OF(gpus); rest += *rest == ',')
        gpus[gpu_count++] = (struct gpu){(int)strtol(rest, &rest, 10), .stack_limit = 1024};
    processors = (int)strtol(setting("EMULATOR_PROCESSORS", "2"), NULL, 10);
    emulator_probe.sampling = getenv("EMULATOR_SAMPLE");
    emulator_probe.sample = strtol(setting("EMULATOR_SAMPLE", "0"), NULL, 10);
    log_file = open(setting("EMULATOR_LOG", "/dev/null"), O_WRONLY | O_APPEND | O_CLOEXEC);
    return SUCCESS;
}

int cuGetErrorString(int result, const char **text)
{
#define DESCRIBE(name, code, words) result == (name) ? (words):
    *text = RESULTS(DESCRIBE) "unknown error";
    return SUCCESS;
}

static int attribute_of(const struct gpu *gpu, int attribute)
{
    // clang-format off
    enum { THREADS = 1, WIDTH, GRID = 5, SHARED = 8, WARP = 10, TEAM_REGISTERS = 12, PROCESSORS = 16,
           THREADS_ON_EACH = 39, ONE_ADDRESS_SPACE = 41, MAJOR = 75, MINOR, ALL_REGISTERS = 82 };
    const int values[] = {
        [THREADS] = 1024, [WIDTH] = 1024, [GRID] = INT32_MAX, [SHARED] = 48 << 10, [WARP] = LANES,
        [TEAM_REGISTERS] = 65536, [ALL_REGISTERS] = 65536, [PROCESSORS] = processors,
        [THREADS_ON_EACH] = 2048, [ONE_ADDRESS_SPACE] = 1,
        [MAJOR] = gpu->capability / 10, [MINOR] = gpu->capability % 10};
    // clang-format on
    return attribute < (int)COUNT_OF(values) ? values[attribute] : 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 13000;
    return SUCCESS;
}

// clang-format off
CALL(cuDeviceGetCount, (int *count), *count = gpu_count)
CALL(cuDeviceGet, (int *gpu, int ordinal),
     *gpu = ordinal; result = ordinal < gpu_count ? SUCCESS : INVALID_VALUE)
CALL(cuDeviceGetAttribute, (int *value, int attribute, int gpu),
     *value = attribute_of(&gpus[gpu], attribute))
CALL(cuDeviceGetName, (char *name, int size), (void)snprintf(name, (size_t)size, "emulated"))
CALL(cuDeviceTotalMem_v2, (size_t *bytes), *bytes = (size_t)80 << 30)
CALL(cuMemGetInfo_v2, (size_t *left, size_t *bytes), *left = *bytes = (size_t)80 << 30)
CALL(cuDeviceCanAccessPeer, (int *can), *can = 1)
CALL(cuDevicePrimaryCtxGetState, (int gpu, unsigned *flags, int *active),
     (void)gpu; *flags = *active = 0)
CALL(cuDevicePrimaryCtxRetain, (struct gpu **out, int gpu), *out = &gpus[gpu]; LOG(*out, "context"))
CALL(cuCtxCreate_v2, (struct gpu **out, unsigned flags, int gpu),
     (void)flags; *out = current = &gpus[gpu])
CALL(cuCtxSetCurrent, (struct gpu *context), current = context)
CALL(cuCtxPushCurrent_v2, (struct gpu *context), pushed_aside = current; current = context)
CALL(cuCtxPopCurrent_v2, (struct gpu **out),
     if (out) *out = current; current = pushed_aside; pushed_aside = NULL)
CALL(cuCtxGetCurrent, (struct gpu **out), *out = current)
CALL(cuCtxGetDevice, (int *gpu),
     if (current) *gpu = (int)(current - gpus); else result = INVALID_CONTEXT)
CALL(cuCtxGetLimit, (size_t *bytes, int heap), *bytes = heap ? 1 << 20 : current->stack_limit)
CALL(cuCtxSetLimit, (int heap, size_t bytes), if (!heap) current->stack_limit = bytes)
// clang-format on
ALIAS(cuStreamCreate, cuCtxGetCurrent);
ALIAS(cuEventCreate, cuCtxGetCurrent);

/* Memory, transfers and waits */

static int allocate(uint64_t *out, size_t bytes, const char *kind)
{
    if (check(current))
        return check(current);
    LOG(current, "alloc %s %zu", kind, bytes);
    *out = block_new(bytes, strcmp(kind, "device") == 0);
    return *out ? SUCCESS : OUT_OF_MEMORY;
}

static int tell(struct block block, uint64_t *first, size_t *bytes)
{
    *first = block.first;
    if (bytes)
        *bytes = block.bytes;
    return SUCCESS;
}

static bool is_whole(uint64_t address, size_t bytes)
{
    struct block block;
    return !(address & DEVICE_BIT) || !bytes ||
           (block_find(address, &block) && address - block.first + bytes <= block.bytes);
}

static int transfer(uint64_t dst, uint64_t src, size_t bytes, struct gpu *stream, const char *way)
{
    stream = stream ? stream : current;
    if (check(stream) || !is_whole(dst, bytes) || !is_whole(src, bytes))
        return check(stream) ? check(stream) : INVALID_VALUE;
    stream->broken = emulator_probe.spoil_next[stream - gpus];
    memmove(backing(dst), backing(src), stream->broken ? bytes / 2 : bytes);
    LOG(stream, "copy %s %zu", way, bytes);
    return SUCCESS;
}

static int wait_for(const struct gpu *stream)
{
    stream = stream ? stream : current;
    if (stream)
        LOG(stream, "wait");
    return check(stream);
}

// clang-format off
#define COPY(name, way)                                                                            \
    CALL(name##Async_v2, (uint64_t dst, uint64_t src, size_t bytes, struct gpu *stream),           \
         result = transfer(dst, src, bytes, stream, way))                                          \
    CALL(name##_v2, (uint64_t dst, uint64_t src, size_t bytes),                                    \
         result = transfer(dst, src, bytes, NULL, way); result = result ? result : wait_for(NULL))
COPY(cuMemcpyHtoD, "h2d")
COPY(cuMemcpyDtoH, "d2h")
COPY(cuMemcpyDtoD, "d2d")
CALL(cuMemcpyPeerAsync, (uint64_t dst, struct gpu *to, uint64_t src, struct gpu *from,
                         size_t bytes, struct gpu *stream),
     result = check(to) ? check(to) : check(from);
     result = result ? result : transfer(dst, src, bytes, stream, "d2d"))
CALL(cuMemAlloc_v2, (uint64_t *out, size_t bytes), result = allocate(out, bytes, "device"))
CALL(cuMemAllocHost_v2, (uint64_t *out, size_t bytes), result = allocate(out, bytes, "pinned"))
CALL(cuMemAllocManaged, (uint64_t *out, size_t bytes), result = allocate(out, bytes, "unified"))
CALL(cuMemFree_v2, (uint64_t address),
     result = check(current) ? check(current) : block_free(address) ? SUCCESS : INVALID_VALUE)
CALL(cuMemGetAddressRange_v2, (uint64_t *first, size_t *bytes, uint64_t address),
     struct block found;
     result = block_find(address, &found) ? tell(found, first, bytes) : NOT_FOUND)
CALL(cuStreamSynchronize, (const struct gpu *stream), result = wait_for(stream))
CALL(cuCtxSynchronize, (void), result = wait_for(NULL))
// clang-format on
ALIAS(cuMemcpy, cuMemcpyDtoD_v2);
ALIAS(cuMemAllocAsync, cuMemAlloc_v2);
ALIAS(cuMemHostAlloc, cuMemAllocHost_v2);
ALIAS(cuMemFreeAsync, cuMemFree_v2);
ALIAS(cuMemFreeHost, cuMemFree_v2);
ALIAS(cuStreamQuery, cuStreamSynchronize); /* all work is done by the first poll */
ALIAS(cuEventSynchronize, cuStreamSynchronize);

int cuLaunchHostFunc(const struct gpu *stream, void (*function)(void *), void *argument)
{
    if (!check(stream))
        function(argument);
    return check(stream);
}

int cuStreamAddCallback(struct gpu *stream, void (*function)(struct gpu *, int, void *),
                        void *argument)
{
    function(stream, check(stream), argument);
    return SUCCESS;
}

/* Images and kernels. libgomp hands over PTX, which is assembled and linked first. */

struct link {
    char objects[1 << 16];
};

static void add_object(struct link *link, const char *ptx)
{
    char *const path = translate("ptxas -w -c -arch=sm_90 $in -o $out", ptx, strlen(ptx));
    const size_t used = strlen(link->objects);
    (void)snprintf(link->objects + used, sizeof link->objects - used, "%s\n", path);
    free(path);
}

static char *linked(const struct link *link)
{
    const char *const command =
        "nvlink --suppress-stack-size-warning -arch=sm_90 $(cat $in) -o $out";
    return read_file(translate(command, link->objects, strlen(link->objects)));
}

static int load_image(struct module **out, const char *image, bool from_ptx)
{
    if (check(current))
        return check(current);
    LOG(current, "image");
    *out = module_load(image, (int)(current - gpus), from_ptx);
    return SUCCESS;
}

/* A multiprocessor has four parts of 16,384 registers, which a thread takes in eights. */
static uint32_t most_warps(const struct kernel *kernel)
{
    return 4 * MIN(16, 16384 / (LANES * 8 * ((MAX(kernel->registers, 1) + 7) / 8)));
}

/* `grid` has the teams and then the threads, along three axes. `extra` is {1, the arguments, 2,
 * their size's address, 0}. */
static int start(const struct kernel *kernel, const unsigned *grid, unsigned shared, void **extra)
{
    const uint32_t warps = (grid[3] * grid[4] + LANES - 1) / LANES;
    const uint32_t stack = (MAX(kernel->stack, current->stack_limit) + 15) / 16 * 16;
    const uint32_t fixed = shared ? (MAX(kernel->shared, 1024) + 15) / 16 * 16 : kernel->shared;
    launch =
        (struct launch){kernel, grid[0], grid[3], grid[4], warps, stack, .shared = fixed + shared};
    if (grid[1] * grid[2] * grid[5] != 1 || !launch.teams || !warps || warps > MAX_WARPS)
        return INVALID_VALUE;
    if (warps > most_warps(kernel) || launch.shared > MAX_SHARED || launch.stack > MAX_STACK)
        return OUT_OF_RESOURCES;
    launch.resident_warps =
        warps * MIN(MIN(most_warps(kernel) / warps, 32), MAX_SHARED / MAX(launch.shared, 1024));
    LOG(current, "launch %s %u %u", kernel->name, launch.teams, grid[3] * grid[4]);
    run_launch(extra ? extra[1] : "", extra ? *(const size_t *)extra[3] : 0, shared);
    return SUCCESS;
}

// clang-format off
CALL(cuLinkCreate_v2, (int options, void *names, void *values, struct link **out),
     (void)options, (void)names, (void)values;
     result = (*out = calloc(1, sizeof **out)) ? SUCCESS : OUT_OF_MEMORY)
CALL(cuLinkAddData_v2, (struct link *link, int kind, const char *ptx),
     (void)kind; add_object(link, ptx))
CALL(cuLinkComplete, (struct link *link, char **image), *image = linked(link))
CALL(cuLinkDestroy, (struct link *link), free(link))
CALL(cuModuleLoadData, (struct module **out, const char *image),
     result = load_image(out, image, true))
CALL(cuModuleLoadDataEx, (struct module **out, const char *image),
     result = load_image(out, image, false))
CALL(cuModuleGetGlobal_v2, (uint64_t *out, size_t *bytes, struct module *module, const char *name),
     struct block found;
     result = module_symbol(module, name, &found) ? tell(found, out, bytes) : NOT_FOUND)
CALL(cuModuleGetFunction, (struct kernel **out, struct module *module, const char *name),
     result = (*out = module_kernel(module, name)) ? SUCCESS : NOT_FOUND)
CALL(cuFuncGetAttribute, (int *value, int registers, const struct kernel *kernel),
     *value = (int)(registers ? kernel->registers : LANES * MIN(most_warps(kernel), MAX_WARPS)))
CALL(cuLaunchKernel, (const struct kernel *kernel, unsigned x, unsigned y, unsigned z,
                      unsigned width, unsigned height, unsigned depth, unsigned shared,
                      const struct gpu *stream, void **parameters, void **extra),
     result = check(current) ? check(current)
            : &gpus[kernel->module->gpu] != current || (stream && stream != current) ? INVALID_HANDLE
            : parameters ? NOT_SUPPORTED
            : start(kernel, (unsigned[]){x, y, z, width, height, depth}, shared, extra))

/* The first group has nothing to do. The runtimes look the second up, and no test calls it. */
CALL(cuModuleUnload, (void), )
CALL(cuModuleLoad, (void), result = NOT_SUPPORTED)
#define ACCEPT(name) ALIAS(cu##name, cuModuleUnload);
#define REFUSE(name) ALIAS(cu##name, cuModuleLoad);
ACCEPT(CtxDestroy_v2) ACCEPT(CtxEnablePeerAccess) ACCEPT(DevicePrimaryCtxRelease_v2)
ACCEPT(DevicePrimaryCtxSetFlags_v2) ACCEPT(EventDestroy) ACCEPT(EventDestroy_v2) ACCEPT(EventQuery)
ACCEPT(EventRecord) ACCEPT(FuncSetAttribute) ACCEPT(StreamDestroy_v2) ACCEPT(StreamWaitEvent)
REFUSE(EventElapsedTime) REFUSE(LinkAddData) REFUSE(LinkCreate) REFUSE(MemHostGetDevicePointer_v2)
REFUSE(Memcpy2D_v2) REFUSE(Memcpy2DUnaligned_v2) REFUSE(Memcpy3D_v2) REFUSE(MemsetD8_v2)
REFUSE(PointerGetAttribute)
