#include "sanitize/device.h"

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

void *device_alloc(int device, size_t bytes)
{
    void *block = arena_alloc(device, bytes);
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
    arena_free(block);
}

void begin_launch(void)
{
    strict_state.count[STRICT_LAUNCHES]++;
    delay_at_random();
}

static void begin_transfer(bool to_device, bool from_device, size_t bytes)
{
    strict_state.count[STRICT_TRANSFERS]++;
    strict_state.count[STRICT_TRANSFER_BYTES] += (int64_t)bytes;
    if (to_device != from_device)
        strict_state.count[to_device ? STRICT_UPLOADS : STRICT_DOWNLOADS]++;
    delay_at_random();
}

bool may_copy(const void *dst, int dst_device, const void *src, int src_device, size_t bytes,
              bool by_ferry)
{
    check_owner("omp_target_memcpy", dst, dst_device);
    check_owner("omp_target_memcpy", src, src_device);
    if (dst_device == NO_ARENA && src_device == NO_ARENA)
        return true;
    if (must_fail(STRICT_TRANSFER))
        return false;
    begin_transfer(dst_device != NO_ARENA, src_device != NO_ARENA, bytes);
    unseen_writes += dst_device != NO_ARENA && !by_ferry;
    return true;
}

/* The program's own transfer is a step where its caller is, and its host's side is left to the
   guards. A clause may copy out what nothing wrote, so only a routine needs written bytes. */
static void judge_copy(const struct span *sides, bool by_routine)
{
    const struct site site = site_here();
    if (site.through_ferry)
        return;
    LOCKED;
    struct step *const step = step_mark(NULL, "an OpenMP transfer", &site);
    for (int i = 0; i < 2; i++) {
        struct block *const block =
            arena_of(sides[i].start) == NO_ARENA ? NULL : block_in(sides[i]);
        if (!block || block->is_freed)
            continue;
        struct access *const access = step_add_range(step, block, sides[i], i == 1);
        access->is_copied = true;
        if (by_routine && !block->is_foreign)
            check_written(step, access);
    }
    check_races(step);
    step_release(step);
}

void begin_copy(void *dst, const void *src, size_t bytes, bool by_routine)
{
    const bool to_device = arena_of(dst) != NO_ARENA, from_device = arena_of(src) != NO_ARENA;
    if (!to_device && !from_device)
        return;
    if (!by_routine)
        begin_transfer(to_device, from_device, bytes);
    unseen_writes += !by_routine && to_device;
    const struct span sides[] = {{(char *)src, (int64_t)bytes}, {dst, (int64_t)bytes}};
    for (int i = 0; i < 2; i++)
        if (arena_visit(sides[i]) != NO_ARENA && bytes > 0 && !arena_holds(sides[i].start, bytes))
            violation("a transfer of %zu bytes at %p is not within one live block", bytes,
                      (void *)sides[i].start);
    /* On OpenMP's threads it may be a task, whose dependences are not seen. */
    if (checks_are_on() && !this_operation && !this_callback && !this_thread_is_openmps())
        judge_copy(sides, by_routine);
}

void end_copy(const void *dst, const void *src)
{
    arena_leave(arena_of(src));
    arena_leave(arena_of(dst));
}

#if !FERRY_OFFLOAD_CPU || !FERRY_LIBOMP
bool devices_share_host_memory(void)
{
    return false;
}
#endif
