/* Steps that touch the same bytes, one writing, in no order. */
#include <stdlib.h>
#include <string.h>

#include "sanitize/blocks.h"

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

/* A step that is over at once is settled before it is judged, which must not count. */
static bool are_ordered(const struct step *step, const struct step *recorded)
{
    return step->lane == recorded->lane || clock_has(&step->clock, recorded) ||
           clock_lists(&recorded->clock, step->lane) >= step->tick;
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
        if (record.step->tick <= record.step->lane->settled ||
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
    GROW(history->records, history->count);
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
    if (first->is_kernel || second->is_kernel)
        return "a target region waits for no stream, so sync the stream first, or put the region "
               "in a callback that the same stream or an event orders";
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
    const char *const verbs[] = {verb_of(first.step, first.access),
                                 verb_of(second.step, second.access)};
    if (!report(FINDING_RACE, &first.step->site, &second.step->site,
                "%s %s bytes of %s that %s %s, and no stream, event or sync orders them",
                step_name(second.step), verbs[1], block_name(block), step_name(first.step),
                verbs[0]))
        return;
    report_step(first.step, verbs[0]);
    report_step(second.step, verbs[1]);
    report_end(block, span_common(first.span, second.span).start,
               cure_for(first.step, second.step, block));
}

/* Two frees never race: a pool's block remembers the work of its earlier owners. */
bool check_access(struct step *step, const struct access *access, bool reports)
{
    const struct history *const history = history_of(access);
    for (int i = history->only_lane == step->lane ? 0 : history->count; i-- > 0;) {
        const struct record *const record = &history->records[i];
        struct access storage;
        if (spans_meet(record->span, access->span) && (access->writes || record->access->writes) &&
            !are_ordered(step, record->step) && !(step->is_free && record->step->is_free) &&
            accesses_meet(access, access_of(record, &storage))) {
            if (reports)
                report_race(*record, (struct record){access->span, step, access}, access->block);
            return true;
        }
    }
    return false;
}

enum company check_touch(struct step *step, struct span *window, bool minds_strides)
{
    enum { WIDEST_VECTOR = 64 };
    const struct access *const touch = step->accesses;
    const struct history *const history = history_of(touch);
    const struct span page = pages_around(touch->span);
    struct access last = *touch;
    last.view.data = last.span.start += WIDEST_VECTOR - 1;
    struct span narrowed = *window;
    enum company company = ALONE;
    for (int i = history->count; i-- > 0;) {
        const struct record *const record = &history->records[i];
        if (are_ordered(step, record->step))
            continue;
        company = company == ALONE ? SHARES_BLOCK : company;
        struct access storage;
        const struct access *const other = access_of(record, &storage);
        if (!touch->writes && !other->writes)
            continue;
        /* A compiler's vector may span the gaps of a strided array without using them. */
        if (accesses_meet(touch, other) && (other->is_dense || accesses_meet(&last, other))) {
            report_race(*record, (struct record){touch->span, step, touch}, touch->block);
            return RACES;
        }
        const struct span pages = pages_around(record->span);
        if (!other->is_dense && !minds_strides)
            continue;
        company = spans_meet(pages, page) ? SHARES_PAGE : company;
        narrowed = span_common(narrowed, spans_meet(pages, page) ? page
                                         : pages.start > page.start
                                             ? span_between(window->start, pages.start)
                                             : span_between(span_end(pages), span_end(*window)));
    }
    *window = narrowed;
    return company;
}

void check_races(struct step *step)
{
    if (options.skipped >> FINDING_RACE & 1)
        return;
    for (int i = 0; i < step->access_count; i++)
        if (!step->accesses[i].is_ignored)
            (void)check_access(step, &step->accesses[i], true);
    for (int i = 0; i < step->access_count; i++)
        if (!step->accesses[i].is_ignored)
            history_add(history_of(&step->accesses[i]), step, &step->accesses[i]);
}

struct step *check_free(struct block *block, struct lane *lane, const char *call,
                        const struct site *site)
{
    struct step *const step = step_mark(lane, call, site);
    step->is_free = true;
    (void)step_add_range(step, block, block->range, true);
    /* A callback before it may yet wait for the other streams. */
    if (!step->from_callback && !awaits_step(&step->clock, true))
        check_races(step);
    step->accesses->block = NULL;
    return step;
}
