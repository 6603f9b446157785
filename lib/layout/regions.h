/* Whether any of many checked views share bytes. */
#ifndef FERRY_LAYOUT_REGIONS_H
#define FERRY_LAYOUT_REGIONS_H

#include "layout/overlap.h"

/* One side of a copy that is not empty. */
struct region {
    const ferry_view *view;
    int block; /* the two sides of one block are known to be apart */
    bool written;
    uintptr_t start, end; /* of its span */
    /* For the search: */
    uint64_t low, high;
    int next_written;
};

/* Finds two that overlap, of which one is written, and reorders the regions. None that is written
   overlaps itself. Boxes of arrays mostly take time n log n, and nothing takes much longer than the
   copies would. It is UNDECIDED, with no pair, only if there is no memory to decide. */
enum overlap regions_overlap(struct region *regions, int count, const struct region *pair[2]);

#endif
