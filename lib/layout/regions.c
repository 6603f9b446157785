/* Regions fall into groups that cannot meet: first by address, then by address modulo each stride
   in turn, which parts the rows, columns and tiles of an array. Only what is still together then
   is compared in pairs, or, if that is too much, marked byte by byte on a map. */
#include "layout/regions.h"

#include "core/arithmetic.h"
#include "layout/nest.h"
#include "layout/view.h"

#include <stdlib.h>

enum { PAIRS_PER_REGION = 32, ELEMENTS_PER_PAIR = 256, FEW_REGIONS = 8 };

struct search {
    int64_t budget; /* of pairs; negative once the search has given up */
    const struct region **pair;
};

static int by_low(const void *a, const void *b)
{
    const uint64_t first = ((const struct region *)a)->low;
    const uint64_t second = ((const struct region *)b)->low;
    return (first > second) - (first < second);
}

/* A halo's few blocks are sorted several times, for which qsort's calls would take too long. */
static void sort_by_low(struct region *regions, int count)
{
    enum { FEW_TO_SORT = 64 };
    int sorted = 1;
    for (; sorted < count; sorted++) {
        if (regions[sorted - 1].low <= regions[sorted].low)
            continue;
        if (count > FEW_TO_SORT)
            break;
        const struct region moved = regions[sorted];
        int at = sorted;
        for (; at > 0 && regions[at - 1].low > moved.low; at--)
            regions[at] = regions[at - 1];
        regions[at] = moved;
    }
    if (sorted < count)
        qsort(regions, (size_t)count, sizeof *regions, by_low);
}

static void sort_by_address(struct region *regions, int count)
{
    for (int i = 0; i < count; i++) {
        regions[i].low = regions[i].start;
        regions[i].high = regions[i].end;
    }
    sort_by_low(regions, count);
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
             j < count && regions[j].low < a->high && search->budget >= 0;
             j = a->written ? j + 1 : regions[j].next_written) {
            const struct region *const b = &regions[j];
            if (a->block == b->block)
                continue;
            const enum overlap overlap = views_overlap(a->view, b->view);
            search->budget = overlap == UNDECIDED ? -1 : search->budget - 1;
            if (overlap == OVERLAPS) {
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
    sort_by_low(regions, count);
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

static bool any_written(const struct region *regions, int count)
{
    while (count > 0 && !regions[count - 1].written)
        count--;
    return count > 0;
}

/* Of sorted regions, which were last folded by `period`. */
// NOLINTNEXTLINE(misc-no-recursion): `folds` bounds the depth
static bool search_groups(struct search *search, struct region *regions, int count, int64_t period,
                          int folds)
{
    for (int size; count > 1; regions += size, count -= size) {
        size = group_size(regions, count);
        if (!any_written(regions, size))
            continue;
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

/* A bit for each byte from `start` on. */
struct byte_map {
    uintptr_t start;
    uint64_t *bits;
};

/* Gives the address of the region's first byte that is marked, or 0. It may mark the others. */
static uintptr_t find_marked(const struct byte_map *map, const struct region *region, bool marks)
{
    struct nest nest;
    struct cursor cursor;
    nest_of_views(&nest, region->view, NULL, NULL);
    const int64_t width = type_width(region->view->type);
    const bool has_rows = nest.axis[0].stride[0] <= width;
    const int64_t run = has_rows ? nest.axis[0].extent : 1;
    cursor_start(&cursor, &nest, has_rows, 0);
    for (int64_t left = nest_count(&nest); left > 0; left -= run) {
        uint64_t at = (uintptr_t)nest.data[0] + (uint64_t)cursor.offset[0] - map->start;
        for (int64_t bytes = (run - 1) * nest.axis[0].stride[0] + width; bytes > 0;) {
            const int64_t some = min64(bytes, 64 - (int64_t)(at % 64));
            const uint64_t mask = UINT64_MAX >> (64 - some) << at % 64;
            if (map->bits[at / 64] & mask)
                return map->start + at / 64 * 64 +
                       (uint64_t)__builtin_ctzll(map->bits[at / 64] & mask);
            if (marks)
                map->bits[at / 64] |= mask;
            at += (uint64_t)some, bytes -= some;
        }
        cursor_next(&cursor, &nest, has_rows);
    }
    return 0;
}

/* The written region, other than `other`, that has a marked byte. */
static const struct region *find_writer(const struct region *regions, const struct region *other,
                                        uintptr_t address)
{
    const ferry_view byte = {(void *)address, .type = FERRY_I8};
    while (regions == other || !regions->written || !views_overlap(regions->view, &byte))
        regions++;
    return regions;
}

/* Of regions that hang together by address. The written ones go first. */
static enum overlap compare_bytes(const struct region *regions, int count,
                                  const struct region *pair[2])
{
    uintptr_t end = 0;
    for (int i = 0; i < count; i++)
        end = regions[i].end > end ? regions[i].end : end;
    const struct byte_map map = {regions->start,
                                 calloc((end - regions->start) / 64 + 1, sizeof *map.bits)};
    if (!map.bits)
        return UNDECIDED;
    uintptr_t shared = 0;
    for (int i = 0; i < 2 * count && !shared; i++) {
        pair[1] = &regions[i % count];
        if (pair[1]->written == (i < count))
            shared = find_marked(&map, pair[1], pair[1]->written);
    }
    free(map.bits);
    if (shared)
        pair[0] = find_writer(regions, pair[1], shared);
    return shared ? OVERLAPS : APART;
}

enum overlap regions_overlap(struct region *regions, int count, const struct region *pair[2])
{
    sort_by_address(regions, count);
    for (int size; count > 1; regions += size, count -= size) {
        size = group_size(regions, count);
        if (size == 1)
            continue;
        struct search search = {0, pair};
        for (int i = 0; i < size; i++)
            search.budget +=
                PAIRS_PER_REGION + min64(view_count(regions[i].view) / ELEMENTS_PER_PAIR, size);
        if (search_groups(&search, regions, size, INT64_MAX, FERRY_MAX_RANK))
            return OVERLAPS;
        if (search.budget >= 0)
            continue;
        sort_by_address(regions, size);
        const enum overlap overlap = compare_bytes(regions, size, pair);
        if (overlap)
            return overlap;
    }
    return APART;
}
