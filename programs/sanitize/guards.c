#include "sanitize/guards.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/arithmetic.h"
#include "sanitize/blocks.h"
#include "sanitize/kernels.h"
#include "sanitize/poison.h"

enum { MAX_GUARDS = 256, MAX_SNAPSHOT_BYTES = 16 << 10 };

/* No two share a byte, and so no two share a protected page. */
struct guard {
    struct step *step;
    const struct access *access;
    struct block *block;
    struct span reach; /* its bytes and its pages */
    struct span pages;
    bool writes, is_set, is_ending, is_abandoned;
    bool is_gone; /* nothing is to be put back, nor compared */
    char *snapshot;
};

_Atomic int guard_count;
_Atomic uint64_t pages_reopened;
static struct guard guards[MAX_GUARDS]; /* oldest first */
static struct step *latest_poisoner;

/* Reports */

static const char *const wait_first =
    "first call ferry_stream_sync, or ferry_event_sync for an event "
    "that was recorded after the operation";

static void report_early(const struct guard *guard, const char *deed, const char *address,
                         const struct site *site)
{
    const bool is_reused = guard->step->is_free;
    const char *const verb = is_reused ? "frees" : guard->writes ? "writes" : "reads";
    const bool in_kernel = site && site == running_kernels_site();
    const char *const name = step_name(guard->step);
    if (!report(FINDING_EARLY, &guard->step->site, site, "%s %s %s, which %s",
                in_kernel ? "a target region" : "the host", deed, block_name(guard->block),
                is_reused ? phrase("may be in use until the earlier %s", name)
                          : phrase("the queued %s %s, before any sync", name, verb)))
        return;
    report_step(guard->step, verb);
    if (site)
        report_place(in_kernel ? "the region is" : "the host does so", site);
    report_end(guard->block, address,
               is_reused ? "allocate it with FERRY_NOW if the host is to use it straight away"
                         : wait_first);
}

void guards_check_value(const void *value, int bytes, const char *call, const struct site *site)
{
    if (!is_early_poison(value, bytes))
        return;
    LOCKED;
    if (!latest_poisoner ||
        !report(FINDING_EARLY, &latest_poisoner->site, site,
                "%s is given a value that the host took from a queued result before any sync",
                call))
        return;
    report_step(latest_poisoner, "is the latest to queue such a result");
    report_place("the value is given", site);
    report_end(NULL, NULL, wait_first);
}

/* Snapshots */

struct sweep {
    const struct guard *guard;
    int64_t done;
    const char *changed;
};

static void sweep_part(struct sweep *sweep, struct span part)
{
    const struct guard *const guard = sweep->guard;
    char *const saved = guard->snapshot + sweep->done;
    part.bytes = min64(part.bytes, MAX_SNAPSHOT_BYTES - sweep->done);
    sweep->done += part.bytes;
    int64_t same = part.bytes;
    if (guard->is_set) {
        memcpy(saved, part.start, (size_t)part.bytes);
        if (guard->writes)
            poison_with(EARLY_POISON, part);
    } else if (guard->writes) {
        same = poisoned_prefix(EARLY_POISON, part);
        if (same == part.bytes)
            memcpy(part.start, saved, (size_t)part.bytes);
    } else if (memcmp(part.start, saved, (size_t)part.bytes) != 0) {
        for (same = 0; same < part.bytes && part.start[same] == saved[same];)
            same++;
    }
    if (same < part.bytes && !sweep->changed)
        sweep->changed = part.start + same;
}

static bool sweep_run(struct span run, void *context)
{
    struct sweep *const sweep = context;
    const struct span pages = sweep->guard->pages;
    if (pages.bytes > 0)
        sweep_part(sweep, span_between(run.start, pages.start));
    sweep_part(sweep, span_between(pages.bytes > 0 ? span_end(pages) : run.start, span_end(run)));
    return sweep->done < MAX_SNAPSHOT_BYTES;
}

/* Setting and lifting */

static void protect(const struct guard *guard)
{
    const size_t bytes = (size_t)guard->pages.bytes;
    const int open = PROT_READ | PROT_WRITE, closed = guard->writes ? PROT_NONE : PROT_READ;
    /* The array may be on a stack where GCC will later put a trampoline. */
    if (guard->is_set || !stacks_hold_code || mprotect(guard->pages.start, bytes, open | PROT_EXEC))
        (void)mprotect(guard->pages.start, bytes, guard->is_set ? closed : open);
    pages_reopened += !guard->is_set;
}

static bool is_in_use(const struct guard *guard)
{
    for (const struct step *step = running_steps; step; step = step->next_running)
        for (int i = 0; i < step->access_count; i++)
            if (spans_meet(step->accesses[i].span, guard->reach))
                return true;
    return false;
}

static void update(struct guard *guard)
{
    if (guard->is_set == (!guard->is_ending && !is_in_use(guard)))
        return;
    guard->is_set = !guard->is_set;
    if (guard->pages.bytes > 0)
        protect(guard);
    struct sweep sweep = {guard, 0, NULL};
    if (guard->snapshot && !guard->is_gone)
        access_each_run(guard->access, sweep_run, &sweep);
    if (sweep.changed && !guard->is_abandoned)
        report_early(guard, "has changed", sweep.changed, NULL);
}

void guards_update(void)
{
    for (int i = 0; i < guard_count; i++)
        update(&guards[i]);
}

static void drop_ending(void)
{
    int kept = 0;
    for (int i = 0; i < guard_count; i++) {
        struct guard *const guard = &guards[i];
        if (!guard->is_ending) {
            guards[kept++] = *guard;
            continue;
        }
        update(guard);
        free(guard->snapshot);
        block_release(guard->block);
        step_release(guard->step);
    }
    guard_count = kept;
}

/* A result's guard is worth more than a source's. Returns false if the new one is needless. */
static bool make_way(const struct access *access)
{
    bool is_needed = true;
    for (int i = 0; i < guard_count; i++) {
        const bool is_stronger = access->writes || !guards[i].writes;
        if (spans_meet(access->span, guards[i].reach) && accesses_meet(access, guards[i].access))
            *(is_stronger ? &guards[i].is_ending : &is_needed) = is_stronger;
    }
    guards[0].is_ending |= guard_count == MAX_GUARDS;
    drop_ending();
    return is_needed;
}

/* Lifting a guard would make read-only pages writable. This adds 0 to a word, or fails. */
static bool is_writable(struct span pages)
{
    static int unused;
    return pages.bytes == 0 || syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, pages.start,
                                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

void guards_add(struct step *step, const struct access *access, struct block *block)
{
    /* Picks may repeat, so they can have no snapshot. */
    if (!CHECKS_CONTENTS || kind_is_skipped(FINDING_EARLY) || access->is_ignored || access->picks ||
        arena_of(access->span.start) != NO_ARENA || !make_way(access) ||
        (!block && !access->writes && access->is_dense && !is_writable(pages_within(access->span))))
        return;
    const struct span span = access->span;
    struct guard guard = {step_hold(step), access, block_hold(block), .reach = span,
                          .writes = access->writes};
    if (access->is_dense && block && block->kind != FERRY_MEM_DEVICE &&
        span_covers(span, block->range))
        guard.reach = guard.pages = pages_around(block->range);
    else if (access->is_dense)
        guard.pages = pages_within(span);
    if (span.bytes > guard.pages.bytes)
        guard.snapshot = tool_resize(
            NULL, (size_t)min64(view_count(&access->view) * type_width(access->view.type),
                                MAX_SNAPSHOT_BYTES));
    if (guard.snapshot && guard.writes) {
        step_release(latest_poisoner);
        latest_poisoner = step_hold(step);
    }
    guards[guard_count] = guard;
    update(&guards[guard_count++]);
}

void guards_add_step(struct step *step)
{
    for (int i = 0; i < step->access_count; i++) {
        const struct access *const access = &step->accesses[i];
        if (access->block ? !access->block->is_freed : access->view.device == FERRY_HOST)
            guards_add(step, access, access->block);
    }
}

void guards_release_synced(void)
{
    for (int i = 0; i < guard_count; i++)
        guards[i].is_ending = clock_has(&host_clock, guards[i].step);
    drop_ending();
}

bool guards_drop_in(struct span range)
{
    const int before = guard_count;
    for (int i = 0; i < guard_count; i++)
        guards[i].is_ending = spans_meet(guards[i].reach, range);
    drop_ending();
    return guard_count < before;
}

void guards_abandon(bool is_valid)
{
    for (int i = 0; i < guard_count; i++) {
        guards[i].is_ending = guards[i].is_abandoned = true;
        guards[i].is_gone = !is_valid || !guards[i].writes;
    }
    drop_ending();
}

/* What the host does */

static bool may_offend(const struct guard *guard, struct span range, enum deed deed)
{
    return (deed != READS || guard->writes) && spans_meet(guard->reach, range);
}

void guards_check(struct span range, enum deed deed)
{
    static const char *const verbs[] = {[READS] = "reads", [WRITES] = "writes", [FREES] = "frees"};
    bool found = false;
    for (int i = 0; i < guard_count && !found; i++)
        found = may_offend(&guards[i], range, deed);
    if (!found || holds_tool_lock || !checks_are_on())
        return;
    const struct site here = site_here();
    struct access access;
    access_init_range(&access, range, FERRY_HOST, deed != READS);
    LOCKED;
    const struct site *const kernels = running_kernels_site();
    bool reports = !this_operation;
    for (int i = guard_count; i-- > 0;) {
        struct guard *const guard = &guards[i];
        if (!may_offend(guard, range, deed))
            continue;
        const bool offends = accesses_meet(guard->access, &access);
        if (offends && reports)
            report_early(guard, verbs[deed], span_common(guard->reach, range).start,
                         kernels ? kernels : &here);
        reports &= !offends;
        guard->is_ending = offends || guard->pages.bytes > 0;
    }
    drop_ending();
}
