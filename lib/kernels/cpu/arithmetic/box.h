/* What the CPU's interpreter and a formula's kernel both take: rows of elements, in planes. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_BOX_H
#define FERRY_KERNELS_CPU_ARITHMETIC_BOX_H

#include <stdbool.h>
#include <stdint.h>

/* Which of a reduction's totals an element's term is joined to. */
enum totalling {
    ONE_TOTAL,
    TOTAL_A_ROW,    /* which is set, whatever it was */
    TOTAL_A_COLUMN, /* of each plane. Whole vectors of totals may be rewritten as they are */
};

enum { COLUMNS, ROWS, PLANES, BOX_AXES };

/* Its arrays have an entry for each of the pass's ports. */
struct box {
    char *const *at;
    const int64_t *stride[BOX_AXES];
    int64_t extent[BOX_AXES];
    const double *scalar; /* their parts */
    const int64_t *ahead; /* the bytes by which to prefetch; or null */
    bool streams;         /* ports that are only written are too large for the cache */
    enum totalling totalling;
    double *totals; /* those of reduction r start at totals[r * pitch]. A finish reads them */
    int64_t pitch;
};

#endif
