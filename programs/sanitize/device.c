#include "sanitize/device.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "sanitize/blocks.h"

EXPORT struct strict_state strict_state;

__attribute__((constructor)) static void read_delay(void)
{
    const char *delay = getenv("STRICT_DELAY_US");
    if (delay)
        strict_state.max_delay_us = strtol(delay, NULL, 10);
}

bool must_fail(enum strict_fault fault)
{
    _Atomic int64_t *calls = &strict_state.calls_until_fault[fault];
    if (*calls <= 0 || atomic_fetch_sub(calls, 1) != 1)
        return false;
    strict_state.fault_happened[fault] = true;
    return true;
}

static void delay_at_random(void)
{
    const int64_t limit = strict_state.max_delay_us;
    if (limit <= 0)
        return;
    unsigned seed = (unsigned)(strict_state.delay_seed++ * 0x9E3779B97F4A7C15U >> 32);
    const int64_t us = rand_r(&seed) % (2 * limit + 1) - limit;
    if (us > 0)
        nanosleep(&(struct timespec){us / 1000000, us % 1000000 * 1000}, NULL);
}

void check_owner(const char *call, const void *address, int device)
{
    const int owner = arena_of(address);
    if (owner != NO_ARENA && owner != device)
        violation("%s has %p, which is on device %d, as on device %d", call, address, owner,
                  device);
}

/* Keeps the counts in step with the arenas, or a peak could count room that was freed and reused.
 */
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;

static void forget_counting(void)
{
    pthread_mutex_init(&counting, NULL);
}

/* A child does not have the thread that may have held the lock. */
__attribute__((constructor)) static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_counting);
}

static void raise_peak(enum strict_counter counter, int64_t live)
{
    _Atomic int64_t *peak = &strict_state.count[counter];
    if (*peak < live)
        *peak = live;
}

static void count_live_bytes(int device, int64_t change)
{
    static int64_t on_device[ARENA_DEVICES];
    strict_state.count[STRICT_LIVE_BLOCKS] += change > 0 ? 1 : -1;
    raise_peak(STRICT_PEAK_BYTES, strict_state.count[STRICT_LIVE_BYTES] += change);
    const int64_t live = on_device[device] += change;
    if (change > 0)
        raise_peak(STRICT_DEVICE_PEAK_BYTES, live);
}

void *device_alloc(int device, size_t bytes)
{
    pthread_mutex_lock(&counting);
    void *block = arena_alloc(device, bytes, strict_state.cap);
    if (block)
        count_live_bytes(device, (int64_t)bytes);
    pthread_mutex_unlock(&counting);
    if (block)
        blocks_note_arena_alloc((struct span){block, (int64_t)bytes}, device);
    return block;
}

void *device_alloc_on_request(int device, size_t bytes)
{
    strict_state.count[STRICT_DEVICE_ALLOCS]++;
    return refusing_memory || must_fail(STRICT_DEVICE_ALLOC) ? NULL : device_alloc(device, bytes);
}

void device_free(void *block)
{
    blocks_note_arena_free(block);
    pthread_mutex_lock(&counting);
    count_live_bytes(arena_of(block), -(int64_t)arena_free(block));
    pthread_mutex_unlock(&counting);
}

void begin_launch(void)
{
    strict_state.count[STRICT_LAUNCHES]++;
    delay_at_random();
}

void begin_transfer(bool to_device, bool from_device, size_t bytes)
{
    strict_state.count[STRICT_TRANSFERS]++;
    strict_state.count[STRICT_TRANSFER_BYTES] += (int64_t)bytes;
    if (to_device != from_device)
        strict_state.count[to_device ? STRICT_UPLOADS : STRICT_DOWNLOADS]++;
    delay_at_random();
}

#if !FERRY_OFFLOAD_CPU || !FERRY_LIBOMP
bool devices_share_host_memory(void)
{
    return false;
}
#endif
