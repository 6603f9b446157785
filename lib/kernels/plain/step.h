/* What the loops of map.c and reduce.c give a step. Each loop is one target region, in which a
   block goes to its step's case of a switch. A region for each step would be as quick, but LLVM's
   time to link grows with the cube of their number. */
#ifndef FERRY_KERNELS_PLAIN_STEP_H
#define FERRY_KERNELS_PLAIN_STEP_H

#include "kernels/factor.h"
#include "kernels/plain/fp.h"
#include "kernels/plain/job.h"

#include "formula/scalar_lanes.inc"

/* Before the region. */
#define SEND_JOB(job)                                                                              \
    const int32_t device = (job)->device, step = (job)->step;                                      \
    SCALARS_SPLIT((job)->factor);                                                                  \
    SEND_BLOCKS(&(job)->blocks);                                                                   \
    SEND_PORT(&(job)->blocks, 0);                                                                  \
    SEND_PORT(&(job)->blocks, 1);                                                                  \
    SEND_PORT(&(job)->blocks, 2);                                                                  \
    SEND_FP

/* In it. */
#define FIND_PORTS                                                                                 \
    FIND_PORT(0);                                                                                  \
    FIND_PORT(1);                                                                                  \
    FIND_PORT(2)

/* Each simd loop says how it steps. A CPU vectorises only what it knows to be dense. */
enum stepping {
    IN_FLIGHTS, /* element k of a lane is `distance` further along the row than the one before */
    ONE_BY_ONE,
    ACROSS, /* element k is in row `distance + k`, where only port 0 moves from lane to lane */
};

#define OFFSET(k, p, width)                                                                        \
    (stepping == ACROSS       ? ((p) ? 0 : i * (width)) + (distance + (k)) * stride_2_##p          \
     : stepping == ONE_BY_ONE ? i * step_##p                                                       \
                              : (i + (k) * distance) * (PLAIN_FOR_GPU ? step_##p : (width)))
#define ELEMENT(k, p, type, parts)                                                                 \
    ((type *)(at_##p + OFFSET(k, p, (parts) * (int64_t)sizeof(type))))

/* What emit.h asks for. */
#define SCALAR(part)                  ((lane)scalar_##part)
#define LOAD(k, p, type, parts, part) ELEMENT(k, p, const type, parts)[part]
#define STORE(k, p, type, parts, re, im)                                                           \
    ELEMENT(k, p, type, parts)[(parts) - 1] = (type)(im), ELEMENT(k, p, type, parts)[0] = (type)(re)

#endif
