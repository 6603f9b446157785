/* Runs a grid. Teams start in a shuffled order, a few at a time, and their warps take turns of
 * random length. */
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
    const uint32_t warps = launch.warps, first = random_below(warps);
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
