/* What the loops of map.c and reduce.c give a step. Each loop is one target region, in which a
   block goes to its step's case of a switch. A region for each step would be as quick, but LLVM's
   time to link grows with the cube of their number. */
#ifndef FERRY_KERNELS_PLAIN_STEP_H
#define FERRY_KERNELS_PLAIN_STEP_H

#include "kernels/plain/fp.h"
#include "kernels/plain/job.h"

#include "formula/scalar_lanes.inc"

/* What the simd loops read, beside the block. */
#define READ_SCALARS                                                                               \
    const struct factor factor_0 = here->factor[0], factor_1 = here->factor[1];                    \
    const struct number alpha = factor_value(factor_0);                                            \
    const struct number beta = factor_value(factor_1);                                             \
    __attribute__((unused)) const double scalar_0 = alpha.re, scalar_1 = alpha.im,                 \
                                         scalar_2 = beta.re, scalar_3 = beta.im
#define FIND_PORTS                                                                                 \
    FIND_PORT(0);                                                                                  \
    FIND_PORT(1);                                                                                  \
    FIND_PORT(2)

/* Each simd loop says how it steps. A CPU vectorises only what it knows to be dense. */
enum stepping {
    IN_FLIGHTS, /* element k of a lane is `distance` further along the row than the one before */
    ONE_BY_ONE,
};

#define OFFSET(k, p, width)                                                                        \
    (stepping == ONE_BY_ONE ? LANE_OFFSET(i, step_##p)                                             \
                            : (i + (k) * distance) * (PLAIN_FOR_GPU ? step_##p : (width)))
#define ELEMENT(k, p, type, parts)                                                                 \
    ((type *)(at_##p + OFFSET(k, p, (parts) * (int64_t)sizeof(type))))

/* What emit.h asks for. */
#define SCALAR(part)                  ((lane)scalar_##part)
#define LOAD(k, p, type, parts, part) ELEMENT(k, p, const type, parts)[part]
#define STORE(k, p, type, parts, re, im)                                                           \
    ELEMENT(k, p, type, parts)[(parts) - 1] = (type)(im), ELEMENT(k, p, type, parts)[0] = (type)(re)

#endif
