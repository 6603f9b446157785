/* Branches and waits. A warp's lanes part at a branch, and those that are free to run join again if
 * they are at one place. */
#include "machine.h"

static void park(struct warp *warp, uint32_t lanes, uint32_t place, uint32_t awaited)
{
    FOR_LANES (lane, lanes)
        warp->place[lane] = place, warp->awaited[lane] = awaited;
    warp->active &= ~lanes;
}

static uint32_t lanes_with(const uint32_t *words, uint32_t word)
{
    uint32_t mask = 0;
    for (uint32_t lane = 0; lane < LANES; lane++)
        mask |= (uint32_t)(words[lane] == word) << lane;
    return mask;
}

static uint32_t still_waiting(const struct warp *warp, uint32_t waiting)
{
    for (uint32_t rest = waiting, together; rest; rest &= ~together) {
        const uint32_t awaited = warp->awaited[__builtin_ctz(rest)];
        together = rest & lanes_with(warp->awaited, awaited);
        waiting &= awaited & warp->live & ~together ? UINT32_MAX : ~together;
    }
    return waiting;
}

/* BSYNC is only a hint to converge: its lanes go on when no others can. */
bool choose_lanes(struct warp *warp)
{
    warp->syncing = still_waiting(warp, warp->syncing);
    warp->converging = still_waiting(warp, warp->converging);
    uint32_t free = warp->live & ~(warp->syncing | warp->barred);
    free = free & ~warp->converging ? free & ~warp->converging : free;
    if (!free)
        return false;
    const uint32_t later = free & UINT32_MAX << 1 << warp->turn;
    warp->turn = __builtin_ctz(later ? later : free);
    warp->pc = warp->place[warp->turn];
    warp->active = free & lanes_with(warp->place, warp->pc);
    warp->converging &= ~warp->active;
    return true;
}

static void go_to(struct warp *warp, uint32_t lanes, uint64_t address)
{
    if (address % INSTRUCTION_BYTES || address / INSTRUCTION_BYTES >= launch.kernel->module->length)
        stop(warp, "a jump out of the code");
    if (lanes == warp->active)
        warp->pc = address / INSTRUCTION_BYTES;
    else
        park(warp, lanes, address / INSTRUCTION_BYTES, 0);
}

void branch(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    go_to(warp, mask, op->source->plus);
}

void branch_if_divergent(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    if (word_of(warp, op->source, 0) & warp->live & ~warp->active)
        go_to(warp, mask, op->source[1].plus);
}

void jump(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    const uint32_t base = op->source[1].plus + (op->act == jump ? 0 : warp->pc * INSTRUCTION_BYTES);
    for (uint32_t together; mask; mask &= ~together) {
        const uint32_t first = __builtin_ctz(mask), *const words = warp->r[op->source->low];
        together = mask & lanes_with(words, words[first]);
        go_to(warp, together, base + word_of(warp, op->source, first));
    }
}

void jump_relative(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    jump(warp, op, mask);
}

static void wait_for_lanes(struct warp *warp, const struct instruction *op, uint32_t mask,
                           uint32_t *waiting)
{
    const uint32_t awaited = IS(AND) ? UINT32_MAX : word_of(warp, op->source, __builtin_ctz(mask));
    if (awaited & warp->live & ~mask) {
        park(warp, mask, warp->pc, awaited);
        *waiting |= mask;
    }
}

void converge(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    wait_for_lanes(warp, op, mask, &warp->converging);
}

void synchronise(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    wait_for_lanes(warp, op, mask, &warp->syncing);
}

void break_out(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    uint32_t *const barrier = warp->r[op->source->low];
    const uint32_t before = barrier[__builtin_ctz(mask)];
    FOR_LANES (lane, before & ~mask) {
        barrier[lane] &= ~mask;
        if (warp->converging >> lane & 1 && warp->awaited[lane] == before)
            warp->awaited[lane] &= ~mask;
    }
}

void yield(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    (void)op;
    if (warp->live & ~(mask | warp->syncing | warp->converging | warp->barred))
        park(warp, warp->active, warp->pc, 0);
}

static void open_barrier(struct team *team, uint32_t barrier, uint32_t votes)
{
    if (!team->arrived[barrier] ||
        team->arrived[barrier] < MIN(team->expected[barrier], team->live))
        return;
    team->arrived[barrier] = team->votes[barrier] = 0;
    team->phase++;
    for (struct warp *warp = team->warps; warp < team->warps + launch.warps; warp++) {
        const uint32_t freed = warp->barred & lanes_with(warp->awaited, barrier);
        warp->barred &= ~freed;
        for (uint32_t lane = 0; freed && lane < LANES; lane++)
            warp->r[VOTES][lane] = votes;
    }
}

void arrive(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    struct team *const team = warp->team;
    const uint32_t barrier = word_of(warp, op->source, __builtin_ctz(mask)) % BARRIERS;
    const uint32_t count = word_of(warp, op->source + 1, __builtin_ctz(mask));
    if (op->act != arrive) {
        park(warp, mask, warp->pc, barrier);
        warp->barred |= mask;
    }
    team->expected[barrier] = count ? count : UINT32_MAX;
    const uint32_t arrived = team->arrived[barrier] += __builtin_popcount(mask);
    const uint32_t votes = team->votes[barrier] +=
        __builtin_popcount(mask & lanes_where(warp, op->predicate));
    open_barrier(team, barrier, IS(AND) ? votes == arrived : votes);
}

void arrive_and_wait(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    arrive(warp, op, mask);
}

void leave(struct warp *warp, const struct instruction *op, uint32_t mask)
{
    (void)op;
    warp->live &= ~mask;
    warp->active &= ~mask;
    warp->team->live -= __builtin_popcount(mask);
    for (uint32_t barrier = 0; barrier < BARRIERS; barrier++)
        open_barrier(warp->team, barrier, warp->team->votes[barrier]);
}
