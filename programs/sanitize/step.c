#include "sanitize/step.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/guards.h"
#include "sanitize/report.h"
#include "sanitize/threads.h"

THREAD_LOCAL struct step *this_callback, *this_operation;
struct step *running_steps;
uint64_t latest_serial;
struct clock signalled_clock;

static struct step *latest_unfinished;
static int64_t unfinished_count;

/* Every step that is yet to be judged follows this. */
static struct clock history_clock;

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
    clock_free(&step->clock);
    free(step);
}

/* Order */

const struct clock *callers_clock(void)
{
    return this_callback ? &this_callback->clock : &host_clock;
}

static void host_learns(const struct clock *clock)
{
    if (clock_join(&host_clock, clock)) {
        clock_add_gains(&host_clock);
        guards_release_synced();
    }
}

static void callback_learns(struct step *callback, const struct clock *clock)
{
    if (!clock_join(&callback->clock, clock))
        return;
    clock_add_gains(&callback->clock);
    struct lane *const lane = callback->lane;
    clock_join(&lane->gained, &callback->clock);
    lane->gained_from = lane->gained_from ? lane->gained_from : callback->tick;
    guards_update();
}

void caller_learns(const struct clock *clock)
{
    if (this_callback) {
        callback_learns(this_callback, clock);
        return;
    }
    host_learns(clock);
    for (struct step *step = running_steps; step && may_serve_callback(); step = step->next_running)
        if (step->is_callback)
            callback_learns(step, clock);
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
        host_learns(&lane->clock);
}

void stream_follows(struct lane *lane, const struct clock *clock)
{
    if (clock)
        clock_join(&lane->clock, clock);
    lane_follow(lane, callers_clock());
    publish_if_unseen(lane);
}

static void take_place(struct step *step)
{
    step->serial = this_callback ? this_callback->serial : ++latest_serial;
    if (step->is_now && this_callback) {
        step->lane = this_callback->lane;
        step->tick = this_callback->tick;
        clock_assign(&step->clock, &this_callback->clock);
        return;
    }
    step->lane = step->is_now ? lane_take() : step->lane;
    lane_follow(step->lane, callers_clock());
    step->tick = lane_tick(step->lane);
    clock_assign(&step->clock, &step->lane->clock);
}

static void leave_place(const struct step *step)
{
    if (!step->lane->stream) {
        host_learns(&step->clock);
        lane_give_back(step->lane);
    }
}

static struct step *step_new(struct lane *lane, const char *call, const struct site *site)
{
    struct step *const step = tool_alloc(sizeof *step);
    *step = (struct step){.references = 1,
                          .call = call,
                          .site = *site,
                          .lane = lane,
                          .is_now = !lane,
                          .from_callback = may_serve_callback()};
    return step;
}

struct step *step_mark(struct lane *lane, const char *call, const struct site *site)
{
    struct step *const step = step_new(lane, call, site);
    take_place(step);
    step->is_over = true;
    publish_if_unseen(step->lane);
    leave_place(step);
    return step;
}

bool awaits_step(const struct clock *clock, bool only_callbacks)
{
    for (const struct step *step = latest_unfinished; step; step = step->earlier)
        if ((step->is_callback || !only_callbacks) && (!clock || clock_has(clock, step)))
            return true;
    return false;
}

bool step_is_history(const struct step *step)
{
    return clock_has(&history_clock, step);
}

/* It looks at every unfinished step, so the more there are, the less often. */
static void advance_history(void)
{
    static int64_t calls;
    if (++calls < unfinished_count / 4)
        return;
    calls = 0;
    clock_assign(&history_clock, &host_clock);
    for (const struct step *step = latest_unfinished; step; step = step->earlier) {
        clock_keep_least(&history_clock, &step->clock);
        /* Its clock holds the step itself, whose accesses may be recorded yet. */
        if (clock_has(&history_clock, step))
            history_clock.tick[step->lane->index] = step->tick - 1;
    }
}

/* Life */

static bool holds_host(const struct step *step)
{
    return !options.overlap && !step->is_now && !this_callback;
}

void step_queue(struct step *step)
{
    tool_lock();
    take_place(step);
    step_hold(step); /* until it is over */
    step->earlier = latest_unfinished;
    if (latest_unfinished)
        latest_unfinished->later = step;
    latest_unfinished = step;
    unfinished_count++;
    for (int i = 0; i < step->access_count; i++)
        blocks_resolve(step, &step->accesses[i]);
    publish_if_unseen(step->lane);
    if (holds_host(step))
        host_begins_waiting();
    tool_unlock();
}

static void step_finish(struct step *step)
{
    if (step->earlier)
        step->earlier->later = step->later;
    *(step->later ? &step->later->earlier : &latest_unfinished) = step->earlier;
    unfinished_count--;
    free(step->op);
    step->op = NULL;
    step->is_over = true;
    leave_place(step);
    tool_announce();
}

/* A step needs its blocks until it is over, and until its guards are set. */
static void let_go(struct step *step)
{
    if (step->is_over && step->is_submitted) {
        for (int i = 0; i < step->access_count; i++) {
            block_release(step->accesses[i].block);
            step->accesses[i].block = NULL;
        }
    }
    step_release(step);
}

/* The host stays in the call until the work has run, so that it never finds memory open for that
   work. But a callback may be waiting for the host. Each time that seems so, patience shrinks. */
static void await_step(struct step *step)
{
    enum { SPINS = 64, SHORTEST_PATIENCE = 5000000 };
    static int64_t patience = 400000000;
    if (step->lane->is_held_up)
        return;
    tool_unlock();
    for (int i = 0; i < SPINS && !step->is_over; i++)
        sched_yield();
    tool_lock();
    for (int64_t deadline = clock_nanoseconds() + patience; !step->is_over;) {
        const int64_t now = clock_nanoseconds();
        if (now < deadline) {
            tool_await(deadline);
        } else if (step->is_running && !step->is_callback) {
            deadline = now + patience;
        } else {
            step->lane->is_held_up = true;
            patience = patience / 2 < SHORTEST_PATIENCE ? patience : patience / 2;
            return;
        }
    }
}

void step_submitted(struct step *step, ferry_status status)
{
    tool_lock();
    const bool was_refused = status != FERRY_OK && !step->is_over && !step->is_running;
    if (was_refused) {
        step_finish(step);
        step_release(step);
    }
    if (holds_host(step)) {
        await_step(step);
        host_ends_waiting();
    }
    if (!was_refused && !step->from_callback && !clock_has(&host_clock, step))
        guards_add_step(step);
    step->is_submitted = true;
    let_go(step);
    tool_unlock();
}

static void judge(struct step *step)
{
    for (int i = 0; i < step->access_count; i++) {
        struct access *const access = &step->accesses[i];
        if (access->picks && (CHECKS_CONTENTS || access->view.device == FERRY_HOST)) {
            const int arena = arena_of(access->picks->index.data);
            arena_inspect(arena);
            if (arena == NO_ARENA || arena_holds(view_span(&access->picks->index).start))
                access_read_picks(access);
            arena_close(arena);
        }
        check_written(step, access);
    }
    advance_history();
    check_races(step);
}

void step_begin(struct step *step)
{
    tool_lock();
    *(step->is_callback ? &this_callback : &this_operation) = step;
    clock_add_gains(&step->clock);
    step->is_running = true;
    step->next_running = running_steps;
    running_steps = step;
    guards_update();
    judge(step);
    tool_unlock();
}

void step_end(struct step *step)
{
    tool_lock();
    *(step->is_callback ? &this_callback : &this_operation) = NULL;
    struct step **link = &running_steps;
    while (*link != step)
        link = &(*link)->next_running;
    *link = step->next_running;
    step->is_running = false;
    if (step->tick == clock_at(&step->lane->clock, step->lane))
        step->lane->is_held_up = false;
    /* A callback that is no kernel may have told the host that its results are there. */
    if (step->is_callback && !step->has_launched) {
        guards_release(&step->clock);
        clock_join(&signalled_clock, &step->clock);
    }
    guards_update();
    step_finish(step);
    let_go(step);
    tool_unlock();
}

struct step *step_open(ferry_stream *stream, const char *call)
{
    if (!checks_are_on() || this_operation)
        return NULL;
    const struct site site = site_here();
    faults_prepare();
    tool_lock();
    struct lane *const lane = stream == FERRY_NOW ? NULL : lane_of(stream);
    struct step *const step = lane || stream == FERRY_NOW ? step_new(lane, call, &site) : NULL;
    tool_unlock();
    return step;
}

struct step *callback_queue(ferry_stream *stream, const char *call)
{
    struct step *const step = step_open(stream, call);
    if (step) {
        step->is_callback = true;
        step_queue(step);
    }
    return step;
}
