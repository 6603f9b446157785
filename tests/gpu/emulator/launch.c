/* Runs a grid. Teams start in a shuffled order, a few at a time, and their warps take turns of
 * random length. A warp's lanes part at a branch, and lanes that are free to run join if they are
 * at one place. */
#include "machine.h"

#include <fenv.h>
#include <stdarg.h>
#include <unistd.h>

enum { RESIDENT_TEAMS = 3, LONGEST_TURN = 512, EXIT_FAULT = 70 };

struct launch launch;

void stop(const struct warp *warp, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("emulator: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (warp) {
        const char *const text = launch.kernel->module->lines[warp->pc - 1].text;
        (void)fprintf(stderr, ", in %s, team %u, warp %u, at %#x: %.*s", launch.kernel->name,
                      warp->team->number, warp->first_thread / LANES,
                      (warp->pc - 1) * INSTRUCTION_BYTES, (int)strcspn(text, ";"), text);
    }
    (void)fputc('\n', stderr);
    _exit(EXIT_FAULT);
}

static uint32_t warps_in_team(void)
{
    return (launch.width * launch.height + LANES - 1) / LANES;
}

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
static bool choose_lanes(struct warp *warp)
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
    for (struct warp *warp = team->warps; warp < team->warps + warps_in_team(); warp++) {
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

static void fetch_constant(struct warp *warp, const struct instruction *op)
{
    const struct block bank = launch.kernel->banks[op->bank];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t at =
            op->base.low == ZERO ? address_of(warp, op, 0) : address_of(warp, op, lane);
        uint32_t words[2] = {0};
        if (at < bank.bytes)
            memcpy(words, backing(bank.first + at), sizeof words);
        warp->r[CONSTANT][lane] = words[0], warp->r[CONSTANT + 1][lane] = words[1];
    }
}

static void step(struct warp *warp, struct module *module)
{
    struct instruction *const op = &module->code[warp->pc++];
    if (!op->act && !decode(op, &module->lines[warp->pc - 1]))
        stop(warp, "an unknown instruction");
    if (op->waits & warp->boards)
        warp->boards = warp->flying = 0;
    uint32_t mask = warp->active & lanes_where(warp, &op->guard);
    if (op->conditional)
        mask &= lanes_where(warp, op->predicate);
    if (!mask)
        return;
    if (op->bank >= 0)
        fetch_constant(warp, op);
    if (op->rounding)
        fesetround(op->rounding);
    op->act(warp, op, mask);
    if (op->rounding)
        fesetround(FE_TONEAREST);
}

/* Registers and stacks keep what earlier teams left there. */
static void start_team(struct team *team, uint32_t number)
{
    team->number = number;
    team->live = launch.width * launch.height;
    team->phase++;
    memset(team->arrived, 0, sizeof team->arrived);
    memset(team->shared, 0xcd, launch.shared);
    for (uint32_t thread = 0; thread < team->live; thread += LANES) {
        struct warp *const warp = &team->warps[thread / LANES];
        warp->team = team;
        warp->first_thread = thread;
        warp->pc = launch.kernel->entry;
        warp->active = warp->live = UINT32_MAX >> (LANES - MIN(LANES, team->live - thread));
        for (uint32_t lane = 0; lane < LANES; lane++) {
            const uint32_t special[] = {(thread + lane) % launch.width,
                                        (thread + lane) / launch.width,
                                        number,
                                        lane,
                                        (1U << lane) - 1,
                                        SHARED_WINDOW};
            for (size_t k = 0; k < COUNT_OF(special); k++)
                warp->r[TID_X + k][lane] = special[k];
        }
    }
}

static uint32_t random_below(uint32_t end)
{
    static uint64_t state;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 32) * end >> 32;
}

static void give_turns(struct team *team)
{
    bool moved = false;
    const uint32_t warps = warps_in_team(), first = random_below(warps);
    for (uint32_t k = 0; k < warps; k++) {
        struct warp *const warp = &team->warps[(first + k) % warps];
        for (uint32_t steps = 1 + random_below(LONGEST_TURN);
             steps && (warp->active || choose_lanes(warp)); steps--, moved = true)
            step(warp, launch.kernel->module);
    }
    for (uint32_t k = 0; !moved && k < warps; k++)
        if (team->warps[k].live)
            stop(&team->warps[k], "a deadlock");
}

void run_launch(const void *arguments, size_t bytes, uint32_t dynamic_shared)
{
    enum { CONSTANTS_ADDRESS = 0xd0, ARGUMENTS = 0x210 };
    const uint32_t sizes[] = {
        launch.width, launch.height, 1, launch.teams, 1, 1, 0, SHARED_WINDOW, 0, STACK_WINDOW,
        launch.stack, dynamic_shared};
    if (ARGUMENTS + bytes > launch.kernel->banks->bytes)
        stop(NULL, "too many arguments for %s", launch.kernel->name);
    char *const bank = backing(launch.kernel->banks->first);
    memcpy(bank, sizes, sizeof sizes);
    memcpy(bank + CONSTANTS_ADDRESS, &launch.kernel->banks[3].first, sizeof(uint64_t));
    memcpy(bank + ARGUMENTS, arguments, bytes);

    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    static struct team teams[RESIDENT_TEAMS];
    const uint64_t prime = 2147483659,
                   first = emulator_probe.sampling ? launch.teams - 1 : random_below(launch.teams);
    const uint64_t count =
        emulator_probe.sampling ? MIN(emulator_probe.sample, launch.teams) : launch.teams;
    for (uint64_t started = 0, ended = 0; ended < count;)
        for (struct team *team = teams; team < teams + RESIDENT_TEAMS; team++) {
            if (!team->live && started < count)
                start_team(team, (first + prime * started++) % launch.teams);
            if (team->live) {
                give_turns(team);
                ended += !team->live;
            }
        }
    fesetenv(&callers);
}
