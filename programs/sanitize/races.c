#include "sanitize/races.h"

#include <stdlib.h>
#include <string.h>

#include "sanitize/blocks.h"
#include "sanitize/report.h"

enum {
    MAX_RECORDS = 2048,
    RECENT_RECORDS = 64, /* a new access looks among so many for those that it makes needless */
};

struct record {
    struct span span; /* wider than the access's, once neighbours have joined it */
    struct step *step;
    const struct access *access;
};

/* Of host memory that is in no block. */
static struct history elsewhere;

static struct history *history_of(const struct access *access)
{
    return access->block ? &access->block->history : &elsewhere;
}

void history_clear(struct history *history)
{
    for (int i = 0; i < history->count; i++)
        step_release(history->records[i].step);
    free(history->records);
    *history = (struct history){0};
}

void history_forget_host(struct span range)
{
    int kept = 0;
    for (int i = 0; i < elsewhere.count; i++) {
        if (spans_meet(elsewhere.records[i].span, range))
            step_release(elsewhere.records[i].step);
        else
            elsewhere.records[kept++] = elsewhere.records[i];
    }
    elsewhere.count = kept;
}

static bool are_ordered(const struct step *a, const struct step *b)
{
    return a->lane == b->lane || clock_has(&a->clock, b) || clock_has(&b->clock, a);
}

static bool is_joined(const struct record *record)
{
    return record->span.bytes != record->access->span.bytes;
}

static const struct access *access_of(const struct record *record, struct access *storage)
{
    if (!is_joined(record))
        return record->access;
    access_init_range(storage, record->span, record->access->view.device, record->access->writes);
    return storage;
}

/* A loop over the parts of an array leaves one record. It keeps the earliest step, which is the
   first to be ordered, so that this can only hide a race and never invent one. */
static bool join(struct record *record, const struct record *next)
{
    if (!record->access->is_dense || !next->access->is_dense ||
        record->access->writes != next->access->writes || record->step->lane != next->step->lane ||
        !sites_equal(&record->step->site, &next->step->site))
        return false;
    if (span_end(next->span) == record->span.start)
        record->span.start = next->span.start;
    else if (span_end(record->span) != next->span.start)
        return false;
    record->span.bytes += next->span.bytes;
    return true;
}

/* Joins a record to one of the last few that are kept, as a loop may have several calls. */
static bool join_recent(struct record *records, int kept, const struct record *record)
{
    for (int i = kept - 1; i >= 0 && i >= kept - 8; i--)
        if (join(&records[i], record))
            return true;
    return false;
}

static void tidy(struct history *history)
{
    const bool is_full = history->count == MAX_RECORDS;
    int kept = 0;
    for (int i = 0; i < history->count; i++) {
        const struct record record = history->records[i];
        if (step_is_history(record.step) ||
            (is_full && join_recent(history->records, kept, &record)))
            step_release(record.step);
        else
            history->records[kept++] = record;
    }
    const int forgotten = is_full && kept > MAX_RECORDS * 3 / 4 ? kept - MAX_RECORDS * 3 / 4 : 0;
    for (int i = 0; i < kept; i++) {
        if (i < forgotten)
            step_release(history->records[i].step);
        else
            history->records[i - forgotten] = history->records[i];
    }
    history->count = kept - forgotten;
    history->tidy_at = 2 * history->count + 2 < MAX_RECORDS ? 2 * history->count + 2 : MAX_RECORDS;
}

/* Whatever would race with the record's access races with the new one. */
static bool supersedes(const struct step *step, const struct access *access,
                       const struct record *record)
{
    struct access storage;
    return (access->writes || !record->access->writes) && span_covers(access->span, record->span) &&
           clock_has(&step->clock, record->step) &&
           access_covers(access, access_of(record, &storage));
}

void history_add(struct history *history, struct step *step, const struct access *access)
{
    step_hold(step);
    int kept = history->count > RECENT_RECORDS ? history->count - RECENT_RECORDS : 0;
    for (int i = kept; i < history->count; i++) {
        if (supersedes(step, access, &history->records[i]))
            step_release(history->records[i].step);
        else
            history->records[kept++] = history->records[i];
    }
    history->count = kept;
    if (history->count >= history->tidy_at)
        tidy(history);
    if (history->count == history->capacity) {
        history->capacity = history->capacity ? 2 * history->capacity : 2;
        history->records =
            tool_resize(history->records, (size_t)history->capacity * sizeof(struct record));
    }
    history->only_lane =
        history->count == 0 || history->only_lane == step->lane ? step->lane : NULL;
    history->records[history->count++] = (struct record){access->span, step, access};
}

static const char *verb_of(const struct step *step, const struct access *access)
{
    return step->is_free ? "frees" : access->writes ? "writes" : "reads";
}

static const char *cure_for(const struct step *first, const struct step *second,
                            const struct block *block)
{
    if (second->is_free && block && (block->is_foreign || block->mapped))
        return "omp_target_free and the end of a mapping wait for no stream, so sync it first";
    if (second->is_free)
        return "a pool's free covers one stream, so first make it wait for the other with an "
               "event, or call ferry_free";
    if (first->is_free)
        return "a block from a pool may still be in use by the stream that it was allocated on, so "
               "use it there, or wait for an event that is recorded there after the allocation";
    if (!first->run || !second->run)
        return "OpenMP's own transfers wait for no stream, so sync it first, or make the transfer "
               "with Ferry on that stream";
    if (first->is_now && second->is_now)
        return "let one thread's call return before the other's begins";
    if (first->is_now || second->is_now)
        return "FERRY_NOW waits for nothing, so sync the stream first, or put both on one stream";
    return "record an event on the first one's stream after it, and make the other stream wait for "
           "that with ferry_stream_wait; or put both on one stream";
}

static void report_race(struct record first, struct record second, const struct block *block)
{
    if (first.step->serial > second.step->serial) {
        const struct record earlier = second;
        second = first;
        first = earlier;
    }
    if (!report_begin(FINDING_RACE, &first.step->site, &second.step->site))
        return;
    const char *const verbs[] = {verb_of(first.step, first.access),
                                 verb_of(second.step, second.access)};
    report_step_name(second.step);
    report_text(" %s bytes of ", verbs[1]);
    report_block_name(block);
    report_text(" that ");
    report_step_name(first.step);
    report_text(" %s, and no stream, event or sync orders them", verbs[0]);
    report_step(first.step, verbs[0]);
    report_step(second.step, verbs[1]);
    report_block(block, block                                  ? NULL
                        : first.span.start > second.span.start ? first.span.start
                                                               : second.span.start);
    report_end(cure_for(first.step, second.step, block));
}

/* Two frees never race: a pool's block remembers the work of its earlier owners. */
static void check_access(struct step *step, const struct access *access)
{
    const struct history *const history = history_of(access);
    for (int i = history->only_lane == step->lane ? 0 : history->count; i-- > 0;) {
        const struct record *const record = &history->records[i];
        struct access storage;
        if (spans_meet(record->span, access->span) && (access->writes || record->access->writes) &&
            !are_ordered(step, record->step) && !(step->is_free && record->step->is_free) &&
            accesses_meet(access, access_of(record, &storage))) {
            report_race(*record, (struct record){access->span, step, access}, access->block);
            return;
        }
    }
}

void check_races(struct step *step)
{
    if (options.skipped >> FINDING_RACE & 1)
        return;
    for (int i = 0; i < step->access_count; i++)
        if (!step->accesses[i].is_ignored)
            check_access(step, &step->accesses[i]);
    for (int i = 0; i < step->access_count; i++)
        if (!step->accesses[i].is_ignored)
            history_add(history_of(&step->accesses[i]), step, &step->accesses[i]);
}

struct step *check_free(struct block *block, struct lane *lane, const char *call,
                        const struct site *site)
{
    struct step *const step = step_mark(lane, call, site);
    step->is_free = true;
    step->accesses = tool_alloc(sizeof *step->accesses);
    step->access_count = 1;
    access_init_range(step->accesses, block->range, block->device, true);
    step->accesses->block = block;
    clock_add_gains(&step->clock);
    /* A callback before it may yet wait for the other streams. */
    if (!step->from_callback && !awaits_step(&step->clock, true))
        check_races(step);
    step->accesses->block = NULL;
    return step;
}
