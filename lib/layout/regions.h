/* Whether any of many checked views share bytes. */
#ifndef FERRY_LAYOUT_REGIONS_H
#define FERRY_LAYOUT_REGIONS_H

#include <ferry/view.h>

#include <stdbool.h>

/* One side of a copy that is not empty. */
struct region {
    const ferry_view *view;
    int block; /* the two sides of one block are not compared */
    bool written;
    uintptr_t start, end; /* of its span */
    /* For the search: */
    uint64_t low, high;
    int next_written;
};

/* Finds two that overlap, of which one is written, and reorders the regions. Boxes of arrays take
   time n log n. Of other regions that interleave, about a million pairs are compared. */
bool regions_overlap(struct region *regions, int count, const struct region *pair[2]);

#endif
