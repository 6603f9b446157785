/* Regions fall into groups that cannot meet: first by address, then by address modulo each stride
   in turn, which parts the rows, columns and tiles of an array. Only what is still together then
   is compared in pairs. */
#include "layout/regions.h"

#include "core/arithmetic.h"
#include "layout/overlap.h"
#include "layout/view.h"

#include <stdlib.h>

enum { PAIR_BUDGET = 1 << 20, FEW_REGIONS = 8 };

struct search {
    int64_t budget;
    const struct region **pair;
};

static int by_low(const void *a, const void *b)
{
    const uint64_t first = ((const struct region *)a)->low;
    const uint64_t second = ((const struct region *)b)->low;
    return (first > second) - (first < second);
}

static void sort_by_address(struct region *regions, int count)
{
    for (int i = 0; i < count; i++) {
        regions[i].low = regions[i].start;
        regions[i].high = regions[i].end;
    }
    qsort(regions, (size_t)count, sizeof *regions, by_low);
}

/* They are sorted, so only those whose ranges meet are compared, and never two sources. */
static bool compare_pairs(struct search *search, struct region *regions, int count)
{
    for (int i = count - 1, written = count; i >= 0; i--) {
        regions[i].next_written = written;
        written = regions[i].written ? i : written;
    }
    for (int i = 0; i < count; i++) {
        const struct region *const a = &regions[i];
        for (int j = a->written ? i + 1 : a->next_written;
             j < count && regions[j].low < a->high && search->budget > 0;
             j = a->written ? j + 1 : regions[j].next_written) {
            const struct region *const b = &regions[j];
            if (a->block == b->block)
                continue;
            search->budget--;
            if (views_overlap(a->view, b->view)) {
                search->pair[0] = a;
                search->pair[1] = b;
                return true;
            }
        }
    }
    return false;
}

/* The largest stride below `limit`, or 0. */
static int64_t next_period(const struct region *regions, int count, int64_t limit)
{
    int64_t period = 0;
    for (int k = 0; k < count; k++) {
        const ferry_view *const view = regions[k].view;
        for (int i = 0; i < view->rank; i++)
            if (view->extent[i] > 1 && abs64(view->stride[i]) < limit)
                period = max64(period, abs64(view->stride[i]));
    }
    return period;
}

/* The length of the range that the view's addresses lie in, modulo the period. */
static int64_t folded_bytes(const ferry_view *view, int64_t period)
{
    int64_t bytes = type_width(view->type);
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] > 1 && view->stride[i] % period != 0)
            bytes += (view->extent[i] - 1) * abs64(view->stride[i]);
    return bytes;
}

/* Sorts by ranges modulo the period. False if one wraps around, as the order then says nothing. */
static bool sort_folded(struct region *regions, int count, int64_t period)
{
    uintptr_t origin = UINTPTR_MAX;
    for (int i = 0; i < count; i++)
        origin = regions[i].start < origin ? regions[i].start : origin;
    for (int i = 0; i < count; i++) {
        regions[i].low = (regions[i].start - origin) % (uint64_t)period;
        regions[i].high = regions[i].low + (uint64_t)folded_bytes(regions[i].view, period);
        if (regions[i].high > (uint64_t)period)
            return false;
    }
    qsort(regions, (size_t)count, sizeof *regions, by_low);
    return true;
}

/* How many sorted regions hang together with the first. */
static int group_size(const struct region *regions, int count)
{
    int size = 1;
    for (uint64_t high = regions->high; size < count && regions[size].low < high; size++)
        high = regions[size].high > high ? regions[size].high : high;
    return size;
}

/* Of sorted regions, which were last folded by `period`. */
// NOLINTNEXTLINE(misc-no-recursion): `folds` bounds the depth
static bool search_groups(struct search *search, struct region *regions, int count, int64_t period,
                          int folds)
{
    for (int size; count > 1; regions += size, count -= size) {
        size = group_size(regions, count);
        const int64_t finer =
            size > FEW_REGIONS && folds > 0 ? next_period(regions, size, period) : 0;
        if (finer == 0) {
            if (size > FEW_REGIONS)
                sort_by_address(regions, size);
            if (size > 1 && compare_pairs(search, regions, size))
                return true;
            continue;
        }
        if (!sort_folded(regions, size, finer))
            sort_by_address(regions, size);
        if (search_groups(search, regions, size, finer, folds - 1))
            return true;
    }
    return false;
}

bool regions_overlap(struct region *regions, int count, const struct region *pair[2])
{
    sort_by_address(regions, count);
    return search_groups(&(struct search){PAIR_BUDGET, pair}, regions, count, INT64_MAX,
                         FERRY_MAX_RANK);
}
