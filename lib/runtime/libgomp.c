#include "runtime/libgomp.h"

#include "runtime/standard.h"

#include <pthread.h>
#include <stdlib.h>

#if FERRY_GOMP_DEVICE
#include "gomp-device/device.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak)) void __kmpc_fork_call(void);

/* In a Clang program libomp answers to libgomp's names, and that program can only use the host. */
bool cpu_devices_were_missed(void)
{
    return ferry_gomp_device_count() == 0 && !__kmpc_fork_call;
}
#else
bool cpu_devices_were_missed(void)
{
    return false;
}
#endif

bool relay_copy(char *dst, int dst_device, const char *src, int src_device, size_t bytes)
{
    /* A transfer has no way to report a lack of memory, so without it the pieces are small. */
    enum { SMALL_PIECE = 4 << 10, LARGE_PIECE = 1 << 20 };
    char on_stack[SMALL_PIECE];
    char *const on_heap = bytes > SMALL_PIECE ? malloc(LARGE_PIECE) : NULL;
    char *const buffer = on_heap ? on_heap : on_stack;
    const size_t most = on_heap ? LARGE_PIECE : SMALL_PIECE;

    const int host = standard_host_device();
    bool copied = true;
    for (size_t done = 0; copied && done < bytes; done += most) {
        const size_t piece = bytes - done < most ? bytes - done : most;
        copied = standard_copy(buffer, host, src + done, src_device, piece) &&
                 standard_copy(dst + done, dst_device, buffer, host, piece);
    }
    free(on_heap);
    return copied;
}

#if FERRY_LIBGOMP
static _Thread_local bool lost;

static void lose_team(void)
{
    lost = true;
}

/* The fork may come before the first call. */
__attribute__((constructor)) static void watch_for_fork(void)
{
    (void)pthread_atfork(NULL, NULL, lose_team);
}

bool team_was_lost(void)
{
    return lost;
}
#else
bool team_was_lost(void)
{
    return false;
}
#endif
