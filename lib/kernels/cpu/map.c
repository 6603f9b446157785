/* The CPU shape's driver for programs without reductions. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/room.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/sweep.h"
#include "kernels/cpu/tiles.h"

enum {
    SHARE_UNIT = 128,      /* shares are whole blocks, so each is aligned as the first is */
    LEAD_BYTES = 16 << 10, /* of one operand: what the caller does while the others start */
};

struct mapping {
    struct special special;
    int64_t count;
    const struct pass *pass;
    int32_t lead_width;
    struct room room;
};

static int64_t share_edge(const struct mapping *mapping, int part, int parts)
{
    const int64_t units = divide_up(mapping->count, SHARE_UNIT);
    const int64_t lead =
        parts > 1 ? LEAD_BYTES / SHARE_UNIT >> __builtin_ctz(mapping->lead_width) : 0;
    return min64(share_start_with_lead(units, min64(lead, units), part, parts) * SHARE_UNIT,
                 mapping->count);
}

/* A large array that is only written bypasses the cache, once its address is on a line. */
static int64_t prepare_for_memory(struct sweep *sweep, const struct spot *spot, int64_t count)
{
    struct machine *const machine = &sweep->machine;
    int64_t head = 0;
    for (int c = machine->channels - 1; c >= 0; c--) {
        struct channel *const channel = &machine->channel[c];
        channel->streamed = !channel->port.reads && channel->port.writes &&
                            !(sweep->packed >> c & 1) &&
                            count * channel->width > settings.streaming_bytes;
        if (channel->streamed)
            head = (int64_t)(-(uintptr_t)spot->at[c] % MAX_VECTOR_BYTES) / channel->width;
    }
    sweep_expect_memory(sweep);
    return head;
}

__attribute__((noinline)) static void sweep_share(const struct mapping *mapping, int part,
                                                  int64_t first, int64_t end)
{
    const struct pass *const pass = mapping->pass;
    THREAD_SLOTS(slots, mapping->room, part);
    struct workshop workshop;
    workshop_open(&workshop, pass, slots);
    if (workshop.special.kernel && workshop.special.dense) {
        (void)special_dense(&workshop.special, first, end);
        return;
    }
    struct space space;
    struct spot spot;
    struct sweep sweep;
    space_of(&space, pass, ~0U);
    spot_seek(&spot, &space, workshop.origin, first);
    sweep_prepare(&sweep, &workshop, &pass->program->loop, &space);
    sweep_prefer_twin(&sweep);
    const int64_t head = min64(prepare_for_memory(&sweep, &spot, mapping->count), end - first);
    sweep_map(&sweep, &spot, head);
    sweep_map(&sweep, &spot, end - first - head);
    if (mapping->count * 16 > settings.streaming_bytes)
        finish_streaming();
}

static void do_share(const void *args, int part, int parts)
{
    const struct mapping *const mapping = args;
    const int64_t first = share_edge(mapping, part, parts),
                  end = share_edge(mapping, part + 1, parts);
    if (mapping->special.kernel)
        (void)special_dense(&mapping->special, first, end);
    else if (first < end)
        sweep_share(mapping, part, first, end);
}

ferry_status cpu_map(const struct pass *pass, struct lender *lender)
{
    _Alignas(128) struct mapping mapping;
    mapping.pass = pass;
    mapping.count = pass_positions(pass, ~0U);
    mapping.lead_width = type_width(pass->program->port[0].type);
    special_before_launch(&mapping.special, pass);
    const int threads =
        pass->serial ? 1 : cpu_threads_for(cpu_work(pass, mapping.count), thread_bytes());
    if (pass->rank > 1 && tiles_are_worthwhile(pass))
        return map_in_tiles(pass, threads, lender);
    void *nothing;
    mapping.room.slots = workshop_slots(pass->program);
    TRY(room_borrow(&mapping.room, threads, lender, 0, &nothing));
    cpu_launch(pass->device, do_share, &mapping, threads);
    return FERRY_OK;
}
