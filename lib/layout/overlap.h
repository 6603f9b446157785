/* Whether checked views share bytes. Each search has a fixed budget, and says no when that ends. */
#ifndef FERRY_LAYOUT_OVERLAP_H
#define FERRY_LAYOUT_OVERLAP_H

#include <ferry/view.h>

#include <stdbool.h>

bool view_overlaps_itself(const ferry_view *view);

/* By address alone: no two devices share an address, except in memory that both can use. */
bool views_overlap(const ferry_view *a, const ferry_view *b);

/* Whether two views of equal extents have the same bytes at each index. */
bool views_identical(const ferry_view *a, const ferry_view *b);

#endif
