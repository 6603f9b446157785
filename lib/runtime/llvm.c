/* What LLVM's libomp and libomptarget add to the standard, and the ways round their faults.
   libomp.c has those that `nowait` needs with any runtime. tests/runtime/llvm_faults.c shows each.
 */
#include "runtime/context.h"
#include "runtime/extensions.h"
#include "runtime/libomp.h"
#include "runtime/loading.h"

#include <ferry/memory.h>

#include <omp.h>
#include <stdlib.h>

#if FERRY_OFFLOAD
/* No OpenMP call names a device, but the image that runs there knows what it was compiled for. */
static int ask_device_its_kind(int device)
{
    IN_CONSTRUCT;
    int kind = FERRY_KIND_UNKNOWN;
    count_launch(device);
    context_enter(device);
#pragma omp target device(device) map(tofrom : kind)
    {
#if defined(__AMDGCN__)
        kind = FERRY_KIND_AMD;
#elif defined(__NVPTX__)
        kind = FERRY_KIND_NVIDIA;
#else
        kind = FERRY_KIND_UNKNOWN;
#endif
    }
    return kind;
}

/* Exported and not declared. The standard's way, the `pinned` allocator trait, pins nothing on
   NVIDIA. */
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void *llvm_omp_target_alloc_shared(size_t bytes, int device);
void llvm_omp_target_free_host(void *ptr, int device);
void llvm_omp_target_free_shared(void *ptr, int device);

static void *alloc_host_visible(int device, int kind, size_t bytes)
{
    IN_CONSTRUCT;
    return kind == FERRY_MEM_PINNED ? llvm_omp_target_alloc_host(bytes, device)
                                    : llvm_omp_target_alloc_shared(bytes, device);
}

static void free_host_visible(int device, int kind, void *base)
{
    IN_CONSTRUCT;
    if (kind == FERRY_MEM_PINNED)
        llvm_omp_target_free_host(base, device);
    else
        llvm_omp_target_free_shared(base, device);
}

/* Of OpenMP 5.1, which not every runtime has. */
static char *mapped_address(int device, const char *host)
{
    IN_CONSTRUCT;
    return omp_get_mapped_ptr(host, device);
}

/* What Clang calls for `target enter data` and `exit data`, here with flags that no directive
   gives it together. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
typedef void data_construct(void *location, int64_t device, int32_t count, void **bases,
                            void **starts, int64_t *bytes, int64_t *flags, void **names,
                            void **mappers);
data_construct __tgt_target_data_begin_mapper, __tgt_target_data_end_mapper;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

enum {
    MAP_IMPLICIT = 0x200, /* a mapping inside the range is taken for it, and is no error */
    MAP_CLOSE = 0x400,    /* a copy, even where the device shares the host's memory */
    MAP_HOLD = 0x2000,    /* `ompx_hold`: a second count of references, which `delete` leaves */
};

static void change_hold(data_construct *construct, int device, const char *host, size_t bytes)
{
    IN_CONSTRUCT;
    void *base = (void *)host, *start = (void *)host;
    int64_t size = (int64_t)bytes, flags = MAP_IMPLICIT | MAP_CLOSE | MAP_HOLD;
    construct(NULL, device, 1, &base, &start, &size, &flags, NULL, NULL);
}

static void drop_hold(int device, const char *host, size_t bytes)
{
    change_hold(__tgt_target_data_end_mapper, device, host, bytes);
}

/* This also spares the trial association. In LLVM 19, omp_target_disassociate_ptr unlocks a mutex
   in the entry that it has just freed. */
static bool hold_mapping(int device, const char *host, size_t bytes)
{
    change_hold(__tgt_target_data_begin_mapper, device, host, bytes);
    if (mapped_address(device, host))
        return true;
    drop_hold(device, host, bytes);
    return false;
}
#endif

#if HAS_CONTEXTS
/* On a device, omp_get_device_num gives the driver's number, and not OpenMP's. */
static void store_cuda_number(int device, int *number)
{
    IN_CONSTRUCT;
#pragma omp target device(device) is_device_ptr(number)
    {
#if defined(__NVPTX__)
        *number = omp_get_device_num();
#else
        *number = -1;
#endif
    }
}
#endif

/* From LLVM 22, an interop object sets the context only with `targetsync`, which leaks a stream. */
#define INTEROP_SETS_CONTEXT (HAS_CONTEXTS && __clang_major__ < 22)

#if INTEROP_SETS_CONTEXT
/* Not inlined, as Clang registers the thread at the start of a function that has the directive. */
__attribute__((noinline)) static void init_and_destroy_interop(int device)
{
    omp_interop_t object = omp_interop_none;
#pragma omp interop init(target : object) device(device)
#pragma omp interop destroy(object) device(device)
}

static void open_interop(int device)
{
    IN_CONSTRUCT;
    const bool guarded = registration_begin();
    init_and_destroy_interop(device);
    registration_end(guarded);
}
#endif

#if FERRY_OFFLOAD_CPU
static void run_host_code(int device, const struct host_code *code);
#endif

static _Thread_local bool on_helper;

static bool in_deferred_task(void)
{
    return on_helper;
}

static bool in_explicit_task(void)
{
    return omp_in_explicit_task();
}

typedef void helper_entry(uintptr_t run, uintptr_t argument);

static void run_on_helper(uintptr_t run, uintptr_t argument)
{
    on_helper = true;
    ((void (*)(void *))run)((void *)argument);
    on_helper = false;
}

/* The region stays on the host, where it issues the operation's synchronous constructs. Thus a
   staged copy is one task, and a failed transfer keeps the status that the `_async` calls lose.
   OpenMP leaves a construct inside a target region unspecified; libomp runs this one's body as an
   ordinary task on a hidden helper thread. Addresses go as integers, which are not mapped, and
   which keep the functions from being compiled for the devices. */
static void task_defer(char *token, void (*run)(void *), void *argument)
{
    const uintptr_t entry = (uintptr_t)run_on_helper;
    const uintptr_t run_address = (uintptr_t)run;
    const uintptr_t argument_address = (uintptr_t)argument;
#pragma omp target nowait depend(inout : token[0]) if (target : 0)
    ((helper_entry *)entry)(run_address, argument_address);
}

/* Its kernels' threads would spin for 200 ms after each. This affects no other thread's. */
static void shorten_spinning(void)
{
    kmp_set_blocktime(1);
}

const struct extensions extensions = {
#if FERRY_OFFLOAD
    .device_kind = ask_device_its_kind,
    .alloc_host_visible = alloc_host_visible,
    .free_host_visible = free_host_visible,
    .mapped_address = mapped_address,
    .hold_mapping = hold_mapping,
    .drop_hold = drop_hold,
#endif
#if HAS_CONTEXTS
    .store_cuda_number = store_cuda_number,
#endif
#if INTEROP_SETS_CONTEXT
    .open_interop = open_interop,
#endif
#if FERRY_OFFLOAD_CPU
    .run_host_code = run_host_code,
#endif
    .defer = task_defer,
    .in_deferred_task = in_deferred_task,
    .in_explicit_task = in_explicit_task,
    .start_worker = shorten_spinning,
};

#if FERRY_OFFLOAD_CPU
/* The CPU device runs its image inside this process, so one region can enter any function by
   address, with no mapped argument. libomptarget parses the region's file name several times a
   launch, and allocates each time unless it is short. So this stays last, under a short name. */
#line 1 "ferry"
static void run_host_code(int device, const struct host_code *code)
{
#pragma omp target device(device) is_device_ptr(code)
    code->run(code);
}
#endif
