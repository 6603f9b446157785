/* Whether checked views share bytes. */
#ifndef FERRY_LAYOUT_OVERLAP_H
#define FERRY_LAYOUT_OVERLAP_H

#include <ferry/view.h>

#include <stdbool.h>

/* Sections, diagonals and transposes of an array are always decided. Many long axes of unrelated
   strides can outlast a search of some million steps. Only APART is false, and only it is safe. */
enum overlap { APART, OVERLAPS, UNDECIDED };

/* For a refusal, between the names of two views. */
static inline const char *overlap_words(enum overlap overlap)
{
    return overlap == OVERLAPS ? "overlaps" : "has strides too tangled to show that it misses";
}

enum overlap view_overlaps_itself(const ferry_view *view);

/* By address alone: no two devices share an address, except in memory that both can use. */
enum overlap views_overlap(const ferry_view *a, const ferry_view *b);

/* Whether two views of equal extents have the same bytes at each index. */
bool views_identical(const ferry_view *a, const ferry_view *b);

#endif
