#include "sanitize/step.h"

#include <sched.h>
#include <stdlib.h>

#include "core/clock.h"
#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/guards.h"

THREAD_LOCAL struct step *this_callback, *this_operation;
struct step *running_steps;
uint64_t latest_serial;

static struct link unfinished = EMPTY_LIST(unfinished);
static int64_t unfinished_count;

/* The host's, when a callback last ended. The steps behind that were queued with less. */
static struct clock heard_clock;

struct step *step_hold(struct step *step)
{
    step->references++;
    return step;
}

void step_release(struct step *step)
{
    if (!step || --step->references > 0)
        return;
    for (int i = 0; i < step->access_count; i++) {
        if (step->accesses[i].picks)
            free(step->accesses[i].picks->position);
        free(step->accesses[i].picks);
    }
    free(step->accesses);
    free(step->clock.tick);
    free(step);
}

/* Order */

const struct clock *callers_clock(void)
{
    if (!this_callback)
        return &host_clock;
    clock_join(&this_callback->clock, &host_clock);
    return &this_callback->clock;
}

static const struct step *next_unfinished(const struct step *step)
{
    return RECORD_OF(list_next(&unfinished, step ? &step->link : &unfinished), struct step, link);
}

/* It looks at every unfinished step, so the more there are, the less often. */
static void settle(void)
{
    static int64_t calls;
    if (++calls < unfinished_count / 4)
        return;
    calls = 0;
    for (int i = 0; i < host_clock.count; i++) {
        struct lane *const lane = host_clock.tick[i].lane;
        uint64_t least = host_clock.tick[i].steps;
        for (const struct step *step = NULL; least && (step = next_unfinished(step));) {
            const uint64_t before =
                step->lane == lane ? step->tick - 1 : clock_lists(&step->clock, lane);
            least = before < least ? before : least;
        }
        lane->settled = least > lane->settled ? least : lane->settled;
    }
}

void caller_learns(const struct clock *clock)
{
    if (clock_join(&host_clock, clock))
        guards_release_synced();
    settle();
}

bool may_serve_callback(void)
{
    if (this_callback || !this_thread_may_be_helper())
        return this_callback != NULL;
    for (const struct step *step = running_steps; step; step = step->next_running)
        if (step->is_callback)
            return true;
    return false;
}

/* With the token, the program can wait for the stream unseen, so it is taken to have done that. */
static void publish_if_unseen(const struct lane *lane)
{
    if (lane->has_token)
        caller_learns(&lane->clock);
}

void stream_follows(struct lane *lane, const struct clock *clock)
{
    if (clock)
        clock_join(&lane->clock, clock);
    lane_follow(lane, callers_clock());
    publish_if_unseen(lane);
}

static void share_place(struct step *step, const struct step *callback)
{
    step->serial = callback->serial;
    step->lane = callback->lane;
    step->tick = callback->tick;
    clock_assign(&step->clock, &callback->clock);
    clock_join(&step->clock, &host_clock);
}

static void take_place(struct step *step)
{
    if (step->is_now && this_callback) {
        share_place(step, this_callback);
        return;
    }
    step->serial = this_callback ? this_callback->serial : ++latest_serial;
    step->lane = step->lane ? step->lane : lane_take(false);
    lane_follow(step->lane, callers_clock());
    step->tick = lane_tick(step->lane);
    clock_assign(&step->clock, &step->lane->clock);
}

static void leave_place(const struct step *step)
{
    if (!step->lane->stream) {
        caller_learns(&step->clock);
        lane_give_back(step->lane);
    }
}

static struct step *step_new(struct lane *lane, const char *call, const struct site *site)
{
    struct step *const step = tool_resize(NULL, sizeof *step);
    *step = (struct step){.references = 1,
                          .call = call,
                          .site = *site,
                          .lane = lane,
                          .is_now = !lane,
                          .arena = NO_ARENA,
                          .from_callback = may_serve_callback()};
    return step;
}

struct step *step_mark(struct lane *lane, const char *call, const struct site *site)
{
    struct step *const step = step_new(lane, call, site);
    take_place(step);
    publish_if_unseen(step->lane);
    leave_place(step);
    return step;
}

struct step *step_within(struct step *callback, const char *call, const struct site *site)
{
    static struct lane nowhere;
    const struct step host = {.lane = &nowhere, .tick = 1, .serial = latest_serial + 1};
    struct step *const step = step_new(NULL, call, site);
    share_place(step, callback ? callback : &host);
    return step;
}

struct access *step_add_range(struct step *step, struct block *block, struct span range,
                              bool writes)
{
    GROW(step->accesses, step->access_count);
    struct access *const access = &step->accesses[step->access_count++];
    access_init_range(access, range, block->device, writes);
    access->block = block;
    return access;
}

bool awaits_step(const struct clock *clock, bool only_callbacks)
{
    for (const struct step *step = NULL; (step = next_unfinished(step));)
        if ((step->is_callback || !only_callbacks) && clock_has(clock, step))
            return true;
    return false;
}

/* Holding the host, and callbacks */

/* The host stays in the call until the work has run, so that it never finds memory open for that
   work. But a callback may be waiting for the host. Each time that seems so, patience shrinks. */
static void await_step(struct step *step)
{
    enum { SPINS = 64, SHORTEST_PATIENCE = 5000000 };
    static int64_t patience = 400000000;
    tool_unlock();
    for (int i = 0; i < SPINS && !step->is_over && !step->is_paused; i++)
        sched_yield();
    tool_lock();
    for (int64_t deadline = clock_nanoseconds() + patience; !step->is_over && !step->is_paused;) {
        if (tool_await(deadline))
            continue;
        if (!step->is_running || step->is_callback) {
            step->lane->is_held_up = true;
            patience = patience / 2 < SHORTEST_PATIENCE ? patience : patience / 2;
            break;
        }
        deadline = clock_nanoseconds() + patience;
    }
    step->is_awaited = false;
}

/* Until its code goes on, a callback cannot have told the host that its first kernel is done. So it
   pauses there, and what the host does meanwhile is judged against that kernel. But the host may
   be waiting for the signal. Each time that seems so, patience shrinks, and soon it is gone. */
void callback_goes_on(void)
{
    static int64_t patience = 200000000;
    struct step *const callback = this_callback;
    if (!callback || !checks_are_on())
        return;
    LOCKED;
    if (callback->is_awaited && patience > 0 && !pthread_equal(callback->caller, pthread_self())) {
        callback->is_awaited = false;
        callback->is_paused = true;
        tool_announce();
        for (const int64_t deadline = clock_nanoseconds() + patience;
             callback->is_paused && tool_await(deadline);)
            ;
        patience /= callback->is_paused ? 4 : 1;
        callback->is_paused = false;
    }
    caller_learns(&callback->clock);
}

/* Those in `clock`, or all if that is null. Returns one of them. */
static struct step *resume(const struct clock *clock)
{
    struct step *resumed = NULL;
    for (struct step *step = running_steps; step; step = step->next_running) {
        if (step->is_paused && (!clock || clock_has(clock, step))) {
            step->is_paused = false;
            resumed = step;
            tool_announce();
        }
    }
    return resumed;
}

void resume_callbacks(void)
{
    if (!checks_are_on())
        return;
    LOCKED;
    (void)resume(NULL);
}

void finish_callbacks(const struct clock *clock)
{
    struct step *const callback = this_callback ? NULL : resume(clock);
    if (callback) {
        await_step(step_hold(callback));
        step_release(callback);
    }
}

/* Life */

struct step *step_open(ferry_stream *stream, const char *call)
{
    if (!checks_are_on() || this_operation)
        return NULL;
    const struct site site = site_here();
    LOCKED;
    struct lane *const lane = lane_of(stream);
    return lane || stream == FERRY_NOW ? step_new(lane, call, &site) : NULL;
}

void step_queue(struct step *step)
{
    LOCKED;
    take_place(step);
    step_hold(step); /* until it is over */
    list_append(&unfinished, &step->link);
    unfinished_count++;
    for (int i = 0; i < step->access_count; i++) {
        blocks_resolve(step, &step->accesses[i]);
        if (!step->is_now)
            faults_mind_stack(step->accesses[i].span);
    }
    publish_if_unseen(step->lane);
    step->is_awaited =
        !options.overlap && !step->is_now && !this_callback && !step->lane->is_held_up;
    step->caller = pthread_self();
    (void)resume(&step->clock);
}

static void step_finish(struct step *step)
{
    link_remove(&step->link);
    unfinished_count--;
    free(step->op);
    for (int i = 0; i < step->access_count; i++) {
        block_release(step->accesses[i].block);
        step->accesses[i].block = NULL;
    }
    step->is_over = true;
    leave_place(step);
    tool_announce();
    step_release(step);
}

void step_submitted(struct step *step, ferry_status status)
{
    if (step->is_now)
        callback_goes_on();
    LOCKED;
    if (status != FERRY_OK && !step->is_over && !step->is_running)
        step_finish(step);
    else if (step->is_awaited)
        await_step(step);
    step_release(step);
}

static void judge(struct step *step)
{
    for (int i = 0; i < step->access_count; i++) {
        const struct access *const access = &step->accesses[i];
        step->is_unsure |= access->may_skip && access->block && access->block->shadow.unwritten > 0;
    }
    for (int i = 0; i < step->access_count; i++) {
        struct access *const access = &step->accesses[i];
        if (access->picks && (CHECKS_CONTENTS || access->view.device == FERRY_HOST)) {
            const struct span index = view_span(&access->picks->index);
            const int arena = arena_visit(index);
            if (arena == NO_ARENA || arena_holds(index.start, (size_t)index.bytes))
                access_read_picks(access);
            arena_leave(arena);
        }
        if (CHECKS_CONTENTS && access->view.device == FERRY_HOST && !access->writes &&
            access->is_dense && !access->has_factor && !access->is_ignored &&
            !(access->block && access->block->kind == FERRY_MEM_DEVICE) &&
            (access->span.bytes == sizeof(float) || access->span.bytes == sizeof(double)) &&
            arena_of(access->span.start) == NO_ARENA)
            guards_check_value(access->span.start, (int)access->span.bytes, step->call,
                               &step->site);
        if (!step->is_unsure)
            check_written(step, access);
    }
    check_races(step);
}

static void signal_earlier_steps(const struct step *callback)
{
    static struct clock earlier;
    clock_assign(&earlier, &callback->clock);
    for (int i = 0; i < earlier.count; i++)
        if (earlier.tick[i].lane == callback->lane)
            earlier.tick[i].steps = callback->tick - 1;
    caller_learns(&earlier);
}

void step_begin(struct step *step)
{
    if (!step->is_callback)
        faults_expect(1);
    LOCKED;
    *(step->is_callback ? &this_callback : &this_operation) = step;
    clock_join(&step->clock, &heard_clock);
    step->is_running = true;
    step->next_running = running_steps;
    running_steps = step;
    if (step->is_callback)
        signal_earlier_steps(step);
    guards_update();
    judge(step);
}

void step_end(struct step *step)
{
    arena_leave(step->arena);
    if (!step->is_callback)
        faults_expect(-1);
    LOCKED;
    *(step->is_callback ? &this_callback : &this_operation) = NULL;
    struct step **link = &running_steps;
    while (*link != step)
        link = &(*link)->next_running;
    *link = step->next_running;
    step->is_running = false;
    if (step->tick == step->lane->steps)
        step->lane->is_held_up = false;
    if (step->is_callback) {
        caller_learns(&step->clock);
        clock_assign(&heard_clock, &host_clock);
    }
    /* What it wrote may hold poison now, which a later read will find. */
    unseen_writes += step->is_unsure;
    guards_update();
    /* No sooner, as a callback before it may be waiting for the host to fill its source. */
    if (!step->is_now && !step->from_callback && !clock_has(&host_clock, step))
        guards_add_step(step);
    step_finish(step);
}
