#include "sanitize/access.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "layout/nest.h"
#include "layout/overlap.h"
#include "sanitize/tool.h"

static bool is_one_run(const struct nest *nest, int type)
{
    return nest->axis[0].extent == 1 || nest->axis[0].stride[0] <= type_width(type);
}

void access_init(struct access *access, const struct access_note *note)
{
    *access = (struct access){*note->view,
                              view_span(note->view),
                              note->reads,
                              note->writes,
                              .is_copied = note->is_copied,
                              .may_skip = note->may_skip,
                              .is_ignored = note->is_vague};
    access->has_factor = note->unless_zero != NULL;
    if (access->has_factor)
        access->factor = *note->unless_zero;
    if (note->index) {
        access->picks = tool_alloc(sizeof *access->picks);
        *access->picks = (struct picks){*note->index, note->axis, note->base, .count = 0};
    } else if (access->span.bytes > 0) {
        struct nest nest;
        nest_of_views(&nest, note->view, NULL, NULL);
        access->is_dense = nest.rank == 1 && is_one_run(&nest, note->view->type);
    }
}

void access_init_range(struct access *access, struct span range, int device, bool writes)
{
    const ferry_view view = {range.start,  device, FERRY_I8, .rank = 1, .extent = {range.bytes},
                             .stride = {1}};
    *access = (struct access){view, range, !writes, writes, .is_dense = true};
}

static int compare_positions(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

void access_read_picks(struct access *access)
{
    struct picks *const picks = access->picks;
    const ferry_view *const index = &picks->index;
    picks->position = tool_alloc((size_t)index->extent[0] * sizeof *picks->position);
    bool ascends = true;
    for (int64_t i = 0; i < index->extent[0]; i++) {
        const void *const entry = (const char *)index->data + i * index->stride[0];
        const int64_t value =
            type_width(index->type) == 4 ? *(const int32_t *)entry : *(const int64_t *)entry;
        if (value < picks->base || value >= picks->base + access->view.extent[picks->axis])
            return;
        picks->position[i] = value - picks->base;
        ascends &= i == 0 || picks->position[i - 1] <= picks->position[i];
    }
    picks->count = index->extent[0];
    if (!ascends)
        qsort(picks->position, (size_t)picks->count, sizeof *picks->position, compare_positions);
}

struct span span_common(struct span a, struct span b)
{
    return span_between(a.start > b.start ? a.start : b.start,
                        span_end(a) < span_end(b) ? span_end(a) : span_end(b));
}

struct span span_hull(struct span a, struct span b)
{
    return span_between(a.start < b.start ? a.start : b.start,
                        span_end(a) > span_end(b) ? span_end(a) : span_end(b));
}

struct span pages_within(struct span range)
{
    const uintptr_t mask = (uintptr_t)getpagesize() - 1;
    return span_between(range.start + (-(uintptr_t)range.start & mask),
                        span_end(range) - ((uintptr_t)span_end(range) & mask));
}

struct span pages_around(struct span range)
{
    const uintptr_t mask = (uintptr_t)getpagesize() - 1;
    return span_between(range.start - ((uintptr_t)range.start & mask),
                        span_end(range) + (-(uintptr_t)span_end(range) & mask));
}

/* All of the view from its pick number `first` to that before `end`, picked or not. */
static ferry_view between_picks(const struct access *access, int64_t first, int64_t end)
{
    ferry_view view = access->view;
    const struct picks *const picks = access->picks;
    if (picks) {
        view.data = (char *)view.data + picks->position[first] * view.stride[picks->axis];
        view.extent[picks->axis] = picks->position[end - 1] - picks->position[first] + 1;
    }
    return view;
}

struct share {
    const struct access *access;
    int64_t first, end;
};

/* Halves the longer list of picks, for as long as the stretches that hold them meet. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of the counts
static bool shares_meet(struct share a, struct share b)
{
    const ferry_view in_a = between_picks(a.access, a.first, a.end);
    const ferry_view in_b = between_picks(b.access, b.first, b.end);
    if (!views_overlap(&in_a, &in_b))
        return false;
    if (a.end - a.first < b.end - b.first)
        return shares_meet(b, a);
    const int64_t middle = a.first + (a.end - a.first) / 2;
    return middle == a.first || shares_meet((struct share){a.access, a.first, middle}, b) ||
           shares_meet((struct share){a.access, middle, a.end}, b);
}

static int64_t pick_count(const struct access *access)
{
    return access->picks ? access->picks->count : 1;
}

bool accesses_meet(const struct access *a, const struct access *b)
{
    if (!spans_meet(a->span, b->span) || !pick_count(a) || !pick_count(b))
        return false;
    return (a->is_dense && b->is_dense) ||
           shares_meet((struct share){a, 0, pick_count(a)}, (struct share){b, 0, pick_count(b)});
}

static bool same_picks(const struct picks *a, const struct picks *b)
{
    return b && a->axis == b->axis && a->count == b->count &&
           (!a->count ||
            memcmp(a->position, b->position, (size_t)a->count * sizeof *a->position) == 0);
}

bool access_covers(const struct access *outer, const struct access *inner)
{
    if (!span_covers(outer->span, inner->span))
        return false;
    const ferry_view *const a = &outer->view, *const b = &inner->view;
    return outer->is_dense ||
           (a->rank == b->rank &&
            memcmp(a->extent, b->extent, (size_t)a->rank * sizeof *a->extent) == 0 &&
            views_identical(a, b) && (!outer->picks || same_picks(outer->picks, inner->picks)));
}

static bool view_each_run(const ferry_view *view, bool (*visit)(struct span run, void *context),
                          void *context)
{
    struct nest nest;
    nest_of_views(&nest, view, NULL, NULL);
    const struct axis *const inner = &nest.axis[0];
    const bool has_rows = is_one_run(&nest, view->type);
    const int64_t bytes =
        type_width(view->type) + (has_rows ? (inner->extent - 1) * inner->stride[0] : 0);
    struct cursor cursor;
    cursor_start(&cursor, &nest, has_rows, 0);
    for (int64_t runs = nest_count(&nest) / (has_rows ? inner->extent : 1); runs > 0; runs--) {
        if (!visit((struct span){nest.data[0] + cursor.offset[0], bytes}, context))
            return false;
        cursor_next(&cursor, &nest, has_rows);
    }
    return true;
}

bool access_each_run(const struct access *access, bool (*visit)(struct span run, void *context),
                     void *context)
{
    if (access->is_dense)
        return visit(access->span, context);
    for (int64_t i = 0; i < pick_count(access); i++) {
        const ferry_view view = between_picks(access, i, i + 1);
        if (!view_each_run(&view, visit, context))
            return false;
    }
    return true;
}
