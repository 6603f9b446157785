/* The bytes that a step touches in one array. */
#ifndef FERRY_SANITIZE_ACCESS_H
#define FERRY_SANITIZE_ACCESS_H

#include "core/observer.h"
#include "core/tree.h"
#include "formula/factor.h"
#include "layout/view.h"

/* The positions that a gather or scatter takes along one axis. */
struct picks {
    ferry_view index;
    int axis;
    int64_t base;
    int64_t *position; /* ascending; none until the step runs */
    int64_t count;
};

struct access {
    ferry_view view;
    struct span span;
    bool reads, writes;
    bool is_dense;            /* it touches every byte of its span */
    bool is_ignored;          /* by the check for races and the guards */
    struct picks *picks;      /* or null, for all of the view */
    struct block *block;      /* until the step ends; null outside the program's blocks */
    bool is_copied, may_skip; /* as in its note */
    bool has_factor;
    struct factor factor; /* if it is zero when the step runs, nothing is read */
};

void access_init(struct access *access, const struct access_note *note);
void access_init_range(struct access *access, struct span range, int device, bool writes);

/* Reads the index, whose memory must be open. With an entry out of range nothing is touched. */
void access_read_picks(struct access *access);

static inline char *span_end(struct span span)
{
    return span.start + span.bytes;
}

/* It has no bytes unless `end` is the later. */
static inline struct span span_between(char *start, const char *end)
{
    return (struct span){start, (uintptr_t)end > (uintptr_t)start ? end - start : 0};
}

struct span span_common(struct span a, struct span b);
struct span span_hull(struct span a, struct span b);
struct span pages_within(struct span range);
struct span pages_around(struct span range);

static inline bool spans_meet(struct span a, struct span b)
{
    return a.bytes > 0 && b.bytes > 0 && (uintptr_t)a.start < (uintptr_t)span_end(b) &&
           (uintptr_t)b.start < (uintptr_t)span_end(a);
}

static inline bool span_covers(struct span outer, struct span inner)
{
    return (uintptr_t)outer.start <= (uintptr_t)inner.start &&
           (uintptr_t)span_end(inner) <= (uintptr_t)span_end(outer);
}

/* In a tree of records that start with their nodes: the first that meets the range, or null. */
static inline void *span_find(const struct tree *tree, struct span range)
{
    return range.bytes > 0 ? tree_find_bytes(tree, range.start, range.bytes) : NULL;
}

bool accesses_meet(const struct access *a, const struct access *b);

/* False where it is not plain to see. */
bool access_covers(const struct access *outer, const struct access *inner);

/* Visits the runs of adjacent bytes until `visit` returns false, and says whether it never did. */
bool access_each_run(const struct access *access, bool (*visit)(struct span run, void *context),
                     void *context);

#endif
