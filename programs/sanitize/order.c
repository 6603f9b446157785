#include "sanitize/order.h"

#include "core/counters.h"
#include "sanitize/tool.h"

struct clock host_clock;

static struct tree streams;
static struct lane *busy_lanes, *default_lanes[1 + MAX_DEVICES];

/* A lane keeps to its kind, so that an old step is still named rightly. */
static struct lane *free_lanes[2];

uint64_t clock_lists(const struct clock *clock, const struct lane *lane)
{
    for (int i = 0; i < clock->count; i++)
        if (clock->tick[i].lane == lane)
            return clock->tick[i].steps;
    return 0;
}

static void drop_settled(struct clock *clock)
{
    int kept = 0;
    for (int i = 0; i < clock->count; i++) {
        const struct tick tick = clock->tick[i];
        if (tick.steps > tick.lane->settled)
            clock->tick[tick.lane->place = kept++] = tick;
    }
    clock->count = kept;
}

bool clock_join(struct clock *clock, const struct clock *other)
{
    bool changed = false;
    drop_settled(clock);
    for (int i = 0; i < other->count; i++) {
        const struct tick tick = other->tick[i];
        struct lane *const lane = tick.lane;
        const bool is_listed = lane->place < clock->count && clock->tick[lane->place].lane == lane;
        if (tick.steps <= (is_listed ? clock->tick[lane->place].steps : lane->settled))
            continue;
        if (!is_listed) {
            GROW(clock->tick, clock->count);
            lane->place = clock->count++;
        }
        clock->tick[lane->place] = tick;
        changed = true;
    }
    return changed;
}

void clock_assign(struct clock *clock, const struct clock *other)
{
    clock->count = 0;
    clock_join(clock, other);
}

struct lane *lane_take(bool for_stream)
{
    struct lane *const lane =
        free_lanes[for_stream] ? free_lanes[for_stream] : tool_alloc(sizeof *lane);
    free_lanes[for_stream] = lane->next_free;
    return lane;
}

void lane_take_for_stream(ferry_stream *stream, int device, unsigned flags, bool is_default)
{
    static int64_t streams_made;
    struct lane *const lane = lane_take(true);
    replace_text(&lane->name, NULL);
    lane->stream = stream;
    lane->number = ++streams_made;
    lane->device = device;
    lane->flags = flags;
    lane->creator = pthread_self();
    lane->is_default = is_default;
    lane->has_token = lane->is_held_up = false;
    if (is_default)
        default_lanes[1 + device] = lane;
    tree_add_bytes(&streams, &lane->node, stream, 1);
}

void lane_give_back(struct lane *lane)
{
    if (lane->stream && lane_of(lane->stream) != lane)
        return;
    if (lane->stream)
        tree_drop(&streams, &lane->node);
    lane->next_free = free_lanes[lane->stream != NULL];
    free_lanes[lane->stream != NULL] = lane;
}

struct lane *lane_of(const ferry_stream *stream)
{
    return handle_find(&streams, stream);
}

struct lane *next_busy_lane(struct lane *after)
{
    struct lane **const link = after ? &after->next_busy : &busy_lanes;
    for (; *link; *link = (*link)->next_busy) {
        drop_settled(&(*link)->clock);
        if ((*link)->clock.count > 0)
            break;
        (*link)->is_busy = false;
    }
    return *link;
}

void lane_follow(struct lane *lane, const struct clock *clock)
{
    clock_join(&lane->clock, clock);
    if (lane->flags == FERRY_STREAM_SHARED && default_lanes[1 + lane->device])
        clock_join(&lane->clock, &default_lanes[1 + lane->device]->clock);
    lane->is_followed = false;
    for (struct lane *other = NULL; lane->is_default && (other = next_busy_lane(other));) {
        if (!other->is_followed && other->flags == FERRY_STREAM_SHARED &&
            other->device == lane->device) {
            clock_join(&lane->clock, &other->clock);
            other->is_followed = true;
        }
    }
    if (lane->stream && !lane->is_busy) {
        lane->is_busy = true;
        lane->next_busy = busy_lanes;
        busy_lanes = lane;
    }
}

uint64_t lane_tick(struct lane *lane)
{
    clock_join(&lane->clock, &(struct clock){&(struct tick){lane, ++lane->steps}, 1});
    return lane->steps;
}
