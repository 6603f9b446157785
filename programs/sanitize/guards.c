#include "sanitize/guards.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/report.h"

enum {
    MAX_GUARDS = 256,
    MAX_SNAPSHOT_BYTES = 16 << 10,
    MAX_LOANS = 1 << 16, /* each takes two signals */
};

struct guard {
    struct step *step;
    const struct access *access;
    struct block *block;
    struct span pages;
    bool is_exact; /* its pages hold nothing but its block */
    bool is_protected, has_snapshot;
    bool has_changed; /* is_protected has, and its pages are yet to follow */
    bool is_ending, is_abandoned;
    int loans;
    char *snapshot;
};

_Atomic int guard_count;
static struct guard guards[MAX_GUARDS]; /* oldest first */

static uintptr_t page_bytes(void)
{
    return (uintptr_t)getpagesize();
}

struct span pages_within(struct span range)
{
    char *const start = range.start + -(uintptr_t)range.start % page_bytes();
    const int64_t bytes = span_end(range) - (uintptr_t)span_end(range) % page_bytes() - start;
    return (struct span){start, bytes > 0 ? bytes : 0};
}

struct span pages_around(struct span range)
{
    char *const start = range.start - (uintptr_t)range.start % page_bytes();
    return (struct span){start,
                         span_end(range) + -(uintptr_t)span_end(range) % page_bytes() - start};
}

/* Reports */

static void report_early(const struct guard *guard, const char *deed, const char *address,
                         const struct site *site)
{
    if (!report_begin(FINDING_EARLY, &guard->step->site, site))
        return;
    const bool is_reused = guard->step->is_free;
    const char *const verb = is_reused ? "frees" : guard->access->writes ? "writes" : "reads";
    report_text("the host %s ", deed);
    report_block_name(guard->block);
    report_text(is_reused ? ", which may be in use until the earlier " : ", which the queued ");
    report_step_name(guard->step);
    if (!is_reused)
        report_text(" %s, before any sync", verb);
    report_step(guard->step, verb);
    if (site)
        report_place("the host does so", site);
    report_block(guard->block, address);
    report_end(is_reused ? "allocate it with FERRY_NOW if the host is to use it straight away"
                         : "first call ferry_stream_sync, or ferry_event_sync for an event that "
                           "was recorded after the operation");
}

/* Pages */

static struct span common_part(struct span a, struct span b)
{
    char *const start = a.start > b.start ? a.start : b.start;
    return (struct span){start, (span_end(a) < span_end(b) ? span_end(a) : span_end(b)) - start};
}

static void protect(struct span pages, int protection)
{
    if (pages.bytes > 0)
        (void)mprotect(pages.start, (size_t)pages.bytes, protection);
}

/* Sources first, as a result in the same page asks for more. */
static void apply_guards(struct span pages)
{
    for (int results = 0; results < 2; results++) {
        struct span done = {0};
        for (int i = 0; i < guard_count; i++) {
            if (!guards[i].is_protected || guards[i].access->writes != results ||
                !spans_meet(guards[i].pages, pages))
                continue;
            const struct span part = common_part(guards[i].pages, pages);
            if (!span_covers(done, part))
                protect(done = part, results ? PROT_NONE : PROT_READ);
        }
    }
}

static void set_protected(struct guard *guard, bool wanted)
{
    if (guard->is_protected == wanted || guard->pages.bytes == 0)
        return;
    guard->is_protected = wanted;
    guard->has_changed = true;
}

/* Once for all the guards that share pages, as hundreds of small results may. */
static void apply_changes(void)
{
    for (int i = 0; i < guard_count; i++) {
        if (!guards[i].has_changed)
            continue;
        const struct span pages = guards[i].pages;
        bool any_lifted = false;
        for (int j = i; j < guard_count; j++) {
            if (guards[j].has_changed && span_covers(pages, guards[j].pages)) {
                guards[j].has_changed = false;
                any_lifted |= !guards[j].is_protected;
            }
        }
        if (any_lifted)
            protect(pages, PROT_READ | PROT_WRITE);
        apply_guards(pages);
    }
}

/* Snapshots */

struct sweep {
    struct guard *guard;
    void (*visit)(struct sweep *sweep, char *memory, char *saved, size_t bytes);
    size_t done;
    const char *changed;
};

static void sweep_part(struct sweep *sweep, char *start, const char *end)
{
    const size_t room = MAX_SNAPSHOT_BYTES - sweep->done;
    const size_t bytes = (size_t)(end - start) < room ? (size_t)(end - start) : room;
    sweep->visit(sweep, start, sweep->guard->snapshot + sweep->done, bytes);
    sweep->done += bytes;
}

static bool sweep_run(struct span run, void *context)
{
    struct sweep *const sweep = context;
    const struct span pages = sweep->guard->pages;
    if (pages.bytes > 0)
        sweep_part(sweep, run.start, pages.start);
    sweep_part(sweep, pages.bytes > 0 ? span_end(pages) : run.start, span_end(run));
    return sweep->done < MAX_SNAPSHOT_BYTES;
}

static void save(struct sweep *sweep, char *memory, char *saved, size_t bytes)
{
    memcpy(saved, memory, bytes);
    if (sweep->guard->access->writes)
        poison(memory, bytes);
}

static void compare_source(struct sweep *sweep, char *memory, char *saved, size_t bytes)
{
    for (size_t i = memcmp(memory, saved, bytes) ? 0 : bytes; i < bytes && !sweep->changed; i++)
        sweep->changed = memory[i] != saved[i] ? &memory[i] : NULL;
}

static void restore_result(struct sweep *sweep, char *memory, char *saved, size_t bytes)
{
    const size_t intact = poisoned_prefix(memory, bytes);
    if (intact == bytes)
        memcpy(memory, saved, bytes);
    else if (!sweep->changed)
        sweep->changed = &memory[intact];
}

static void set_snapshot(struct guard *guard, bool wanted)
{
    if (guard->has_snapshot == wanted || !guard->snapshot)
        return;
    guard->has_snapshot = wanted;
    struct sweep sweep = {guard,
                          wanted                  ? save
                          : guard->access->writes ? restore_result
                                                  : compare_source,
                          0, NULL};
    access_each_run(guard->access, sweep_run, &sweep);
    if (sweep.changed && !guard->is_abandoned)
        report_early(guard, "has changed", sweep.changed, NULL);
}

/* Setting and lifting */

static bool touches(const struct step *operation, struct span pages)
{
    for (int i = 0; i < operation->access_count; i++)
        if (spans_meet(operation->accesses[i].span, pages))
            return true;
    return false;
}

static void update(struct guard *guard)
{
    bool protects = !guard->is_ending, snapshots = protects;
    const struct span pages = guard->is_exact ? guard->pages : pages_around(guard->access->span);
    for (const struct step *step = running_steps; step && protects; step = step->next_running) {
        if (step->is_callback ? clock_has(&step->clock, guard->step) : touches(step, pages))
            protects = snapshots = false;
        /* An earlier callback may be filling the source. A fault tells who it was; a change not. */
        else if (step->is_callback && clock_has(&guard->step->clock, step))
            snapshots = false;
    }
    set_protected(guard, protects);
    set_snapshot(guard, snapshots);
}

void guards_update(void)
{
    for (int i = 0; i < guard_count; i++)
        update(&guards[i]);
    apply_changes();
}

static void drop_ending(void)
{
    bool any = false;
    for (int i = 0; i < guard_count; i++) {
        if (guards[i].is_ending) {
            update(&guards[i]);
            any = true;
        }
    }
    if (!any)
        return;
    apply_changes();
    int kept = 0;
    for (int i = 0; i < guard_count; i++) {
        if (!guards[i].is_ending) {
            guards[kept++] = guards[i];
            continue;
        }
        free(guards[i].snapshot);
        block_release(guards[i].block);
        step_release(guards[i].step);
    }
    guard_count = kept;
}

/* Two snapshots of one byte would take each other's poison for the host's doing. Then a result's
   guard is worth more than a source's. Returns false if the new one is needless. */
static bool make_way(const struct guard *guard)
{
    const struct access *const access = guard->access;
    bool is_needed = true;
    for (int i = 0; i < guard_count; i++) {
        struct guard *const old = &guards[i];
        const bool is_stronger = access->writes || !old->access->writes;
        if (!spans_meet(old->access->span, access->span))
            continue;
        if (guard->is_exact)
            old->is_ending = is_stronger && clock_has(&guard->step->clock, old->step) &&
                             access_covers(access, old->access);
        else if (accesses_meet(access, old->access))
            *(is_stronger ? &old->is_ending : &is_needed) = is_stronger;
    }
    drop_ending();
    if (is_needed && guard_count == MAX_GUARDS) {
        guards[0].is_ending = true;
        drop_ending();
    }
    return is_needed;
}

void guards_add(struct step *step, const struct access *access, struct block *block)
{
    if (!CHECKS_CONTENTS || kind_is_skipped(FINDING_EARLY) || access->is_ignored ||
        arena_of(access->span.start) != NO_ARENA)
        return;
    struct guard guard = {step, access, block,
                          .is_exact = CAN_LEND_PAGES && block && block->kind != FERRY_MEM_DEVICE};
    /* Picks may repeat, and are not known until the step runs, so they can have no snapshot. */
    if ((access->picks && !guard.is_exact) || !make_way(&guard))
        return;
    if (guard.is_exact) {
        guard.pages = pages_around(access->span);
    } else {
        guard.pages = access->is_dense ? pages_within(access->span) : (struct span){0};
        const int64_t rest = access->span.bytes - guard.pages.bytes;
        if (rest > 0)
            guard.snapshot = tool_resize(NULL, access->is_dense && rest < MAX_SNAPSHOT_BYTES
                                                   ? (size_t)rest
                                                   : MAX_SNAPSHOT_BYTES);
    }
    step_hold(step);
    block_hold(block);
    guards[guard_count] = guard;
    update(&guards[guard_count++]);
    apply_changes();
}

void guards_add_step(struct step *step)
{
    for (int i = 0; i < step->access_count; i++) {
        const struct access *const access = &step->accesses[i];
        if ((access->block || access->view.device == FERRY_HOST) &&
            !(access->block && access->block->is_freed))
            guards_add(step, access, access->block);
    }
}

void guards_release(const struct clock *clock)
{
    for (int i = 0; i < guard_count; i++)
        guards[i].is_ending = clock_has(clock, guards[i].step);
    drop_ending();
}

void guards_release_synced(void)
{
    guards_release(&host_clock);
}

bool guards_drop_in(struct span range)
{
    const int before = guard_count;
    for (int i = 0; i < guard_count; i++)
        guards[i].is_ending = spans_meet(guards[i].access->span, range);
    drop_ending();
    return guard_count < before;
}

void guards_abandon(bool is_valid)
{
    for (int i = 0; i < guard_count; i++) {
        guards[i].has_snapshot &= is_valid && guards[i].access->writes;
        guards[i].is_ending = guards[i].is_abandoned = true;
    }
    drop_ending();
}

/* What the host does */

static bool conflicts(const struct guard *guard, struct span range, bool writes)
{
    struct access access;
    access_init_range(&access, range, FERRY_HOST, writes);
    return (writes || guard->access->writes) && accesses_meet(guard->access, &access);
}

/* One report is enough for a guard, which then ends. A callback is opaque, and is let through. */
static void judge(struct span range, bool writes, const char *deed, const struct site *site)
{
    const bool is_host = !may_serve_callback() && !this_operation;
    bool reported = false;
    for (int i = guard_count; i-- > 0;) {
        struct guard *const guard = &guards[i];
        if (!conflicts(guard, range, writes))
            continue;
        guard->is_ending = true;
        const char *const start = guard->access->span.start;
        if (is_host && !reported)
            report_early(guard, deed, start > range.start ? start : range.start, site);
        reported = true;
    }
    drop_ending();
}

static bool is_protected(struct span range, bool writes)
{
    for (int i = 0; i < guard_count; i++)
        if (guards[i].is_protected && (writes || guards[i].access->writes) &&
            spans_meet(guards[i].pages, range))
            return true;
    return false;
}

/* A compiler's vector may span the gaps of a strided array without using them. And a fault at the
   start of a page may be in the middle of a vector, unless a block starts there. */
static struct span part_to_judge(struct span touched, bool writes)
{
    for (int i = 0; i < guard_count; i++) {
        const struct guard *const guard = &guards[i];
        if (guard->is_exact && guard->access->is_dense && conflicts(guard, touched, writes) &&
            ((uintptr_t)touched.start % page_bytes() || touched.start == guard->block->range.start))
            return common_part(guard->access->span, touched);
    }
    return (struct span){touched.start, 1};
}

enum verdict guards_judge_fault(struct span touched, bool writes, const struct site *site)
{
    const struct span byte = {touched.start, 1};
    if (!is_protected(byte, writes))
        return NOT_GUARDED;
    judge(part_to_judge(touched, writes), writes, writes ? "writes" : "reads", site);
    for (int i = 0; i < guard_count; i++)
        if (spans_meet(guards[i].pages, byte))
            guards[i].is_ending = !CAN_LEND_PAGES || ++guards[i].loans > MAX_LOANS;
    drop_ending();
    if (!is_protected(byte, writes))
        return PAGE_IS_FREED;
    protect(pages_around(byte), PROT_READ | PROT_WRITE);
    return PAGE_IS_LENT;
}

void guards_restore_page(char *address)
{
    apply_guards(pages_around((struct span){address, 1}));
}

static bool is_guarded(struct span range)
{
    if (!guard_count || holds_tool_lock || range.bytes <= 0 || !checks_are_on())
        return false;
    tool_lock();
    bool found = false;
    for (int i = 0; i < guard_count && !found; i++)
        found = spans_meet(guards[i].pages, range) || spans_meet(guards[i].access->span, range);
    tool_unlock();
    return found;
}

/* The kernel would not fault on a protected page, but fail the call. */
void guards_check_buffer(struct span range, bool writes)
{
    if (!is_guarded(range))
        return;
    const struct site site = site_here();
    tool_lock();
    judge(range, writes, writes ? "writes" : "reads", &site);
    for (int i = 0; i < guard_count; i++)
        guards[i].is_ending =
            (writes || guards[i].access->writes) && spans_meet(guards[i].pages, range);
    drop_ending();
    tool_unlock();
}

void guards_check_free(struct span range)
{
    if (!is_guarded(range))
        return;
    const struct site site = site_here();
    tool_lock();
    judge(range, true, "frees", &site);
    tool_unlock();
}
