/* A map in which some arrays are transposed against the lead. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_TILES_H
#define FERRY_KERNELS_CPU_ARITHMETIC_TILES_H

#include "kernels/shape.h"

bool tiles_are_worthwhile(const struct pass *pass);
ferry_status map_in_tiles(const struct pass *pass, int threads, struct lender *lender);

#endif
