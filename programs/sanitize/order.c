#include "sanitize/order.h"

#include <stdlib.h>
#include <string.h>

#include "sanitize/tool.h"

struct clock host_clock;

static struct lane **lanes;
static int lane_count;
static struct lane *latest; /* most calls are on the stream of the last */

static void clock_extend(struct clock *clock, int count)
{
    if (count <= clock->count)
        return;
    clock->tick = tool_resize(clock->tick, (size_t)count * sizeof *clock->tick);
    while (clock->count < count)
        clock->tick[clock->count++] = 0;
}

bool clock_join(struct clock *clock, const struct clock *other)
{
    bool changed = false;
    clock_extend(clock, other->count);
    for (int i = 0; i < other->count; i++) {
        if (clock->tick[i] < other->tick[i]) {
            clock->tick[i] = other->tick[i];
            changed = true;
        }
    }
    return changed;
}

void clock_assign(struct clock *clock, const struct clock *other)
{
    clock_extend(clock, other->count);
    for (int i = 0; i < clock->count; i++)
        clock->tick[i] = i < other->count ? other->tick[i] : 0;
}

void clock_keep_least(struct clock *clock, const struct clock *other)
{
    for (int i = 0; i < clock->count; i++) {
        const uint64_t tick = i < other->count ? other->tick[i] : 0;
        clock->tick[i] = tick < clock->tick[i] ? tick : clock->tick[i];
    }
}

void clock_add_gains(struct clock *clock)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < lane_count; i++)
            if (lanes[i]->gained_from && clock_at(clock, lanes[i]) >= lanes[i]->gained_from)
                changed |= clock_join(clock, &lanes[i]->gained);
    }
}

void clock_free(struct clock *clock)
{
    free(clock->tick);
    *clock = (struct clock){0};
}

static struct lane *take(bool for_stream)
{
    int index = 0;
    /* A lane keeps to its kind, so that an old step is still named rightly. */
    while (index < lane_count &&
           (lanes[index]->is_taken || (lanes[index]->number > 0) != for_stream))
        index++;
    if (index == lane_count) {
        GROW(lanes, lane_count);
        lanes[lane_count++] = tool_alloc(sizeof(struct lane));
    }
    lanes[index]->index = index;
    lanes[index]->is_taken = true;
    return lanes[index];
}

struct lane *lane_take(void)
{
    return take(false);
}

struct lane *lane_take_for_stream(ferry_stream *stream, int device, unsigned flags)
{
    static int64_t streams_made;
    struct lane *const lane = take(true);
    replace_text(&lane->name, NULL);
    lane->stream = stream;
    lane->number = ++streams_made;
    lane->device = device;
    lane->flags = flags;
    lane->creator = pthread_self();
    lane->is_default = lane->has_token = lane->is_held_up = false;
    return lane;
}

void lane_give_back(struct lane *lane)
{
    lane->is_taken = false;
}

struct lane *next_stream_lane(const struct lane *after)
{
    for (int i = after ? after->index + 1 : 0; i < lane_count; i++)
        if (lanes[i]->is_taken && lanes[i]->stream)
            return lanes[i];
    return NULL;
}

struct lane *lane_of(const ferry_stream *stream)
{
    if (latest && latest->is_taken && latest->stream == stream)
        return latest;
    struct lane *lane = next_stream_lane(NULL);
    while (lane && lane->stream != stream)
        lane = next_stream_lane(lane);
    return latest = lane;
}

void lane_follow(struct lane *lane, const struct clock *clock)
{
    clock_join(&lane->clock, clock);
    if (lane->flags != FERRY_STREAM_SHARED)
        return;
    for (const struct lane *other = NULL; (other = next_stream_lane(other));)
        if ((lane->is_default || other->is_default) && other->flags == FERRY_STREAM_SHARED &&
            other->device == lane->device)
            clock_join(&lane->clock, &other->clock);
}

uint64_t lane_tick(struct lane *lane)
{
    clock_extend(&lane->clock, lane->index + 1);
    return ++lane->clock.tick[lane->index];
}
