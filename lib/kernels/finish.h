/* The compiled finishes, for every shape: what becomes of one result's totals. */
#ifndef FERRY_KERNELS_FINISH_H
#define FERRY_KERNELS_FINISH_H

#include "formula/partial.h"
#include "formula/pass.h"
#include "formula/steps.h"

/* It has no array, so that a kernel can keep it in registers. */
struct finish {
    int32_t step, type;        /* of its one port */
    struct number alpha, beta; /* the scalars */
};

_Static_assert(STEP_MAX_SCALARS == 2 && STEP_MAX_REDUCTIONS == 2, "they are spelled out here");

/* Whether the pass has a compiled finish whose scalars the host knows. */
static inline bool has_compiled_finish(const struct pass *pass)
{
    for (int k = 0; pass->program->finish_reads_scalars && k < pass->program->scalars; k++) {
        const struct factor factor = pass_factor(pass, k);
        if (!is_constant(&factor))
            return false;
    }
    return pass->program->finish_step;
}

static inline struct finish finish_of(const struct pass *pass)
{
    const struct program *const program = pass->program;
    struct finish finish = {program->finish_step,
                            .type = program->port[program->finish.first_port].type};
    for (int k = 0; program->finish_reads_scalars && k < program->scalars; k++)
        if (k < STEP_MAX_SCALARS)
            *(k ? &finish.beta : &finish.alpha) = factor_value(pass_factor(pass, k));
    return finish;
}

/* A finish as a kernel's scalar arguments. */
#define FINISH_SPLIT(finish)                                                                       \
    const int32_t finish_step = (finish).step, finish_type = (finish).type;                        \
    const double finish_0 = (finish).alpha.re, finish_1 = (finish).alpha.im;                       \
    const double finish_2 = (finish).beta.re, finish_3 = (finish).beta.im
#define FINISH_JOIN                                                                                \
    ((struct finish){finish_step, finish_type, {finish_0, finish_1}, {finish_2, finish_3}})

#include "formula/scalar_lanes.inc"
#define PART_OF(number, part)                ((part) ? (number).im : (number).re)
#define TOTAL(reduction)                     ((reduction) ? second : first)
#define SCALAR(part)                         PART_OF((part) / 2 ? finish.beta : finish.alpha, (part) % 2)
#define LOAD(k, port, type_, parts, part)    PART_OF(number_at(result, finish.type), part)
#define STORE(k, port, type_, parts, re, im) value = ((struct number){re, im})
#define SKELETON                             "kernels/finish.inc"

/* `first` and `second` are the reductions' results. A constant count of those leaves less code. */
INLINE void finish_result(struct finish finish, int reductions, void *result, double first,
                          double second)
{
    typedef double lane;
    struct number value = {0, 0};
    switch (finish.step) {
#include "emitted/finishes.inc"
    default:
        __builtin_unreachable();
    }
    number_store(result, finish.type, value);
}

#undef TOTAL
#undef SCALAR
#undef LOAD
#undef STORE
#undef SKELETON
#undef NUMBER
#undef CHOOSE
#undef MAGNITUDE
#undef ROOT
#undef TO_SINGLE
#undef FUSED

#endif
