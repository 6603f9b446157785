/* One step on vectors, and then the loops round it. All is inlined into a few kernels. */
#if STEP_BYTES == REAL_BYTES

INLINE void STEP_NAMED(step)(const struct row *row, struct terms *terms, int64_t first,
                             int64_t count)
{
    (void)terms;
    STEP_LOAD(0)
    STEP_WORK(0)
}

INLINE void STEP_NAMED(prefetch)(const struct row *row, int64_t first,
                                 int64_t count){STEP_PORTS(PREFETCH_PORT)}

INLINE struct row STEP_NAMED(open)(const struct step_inputs *inputs, char *const *at)
{
    struct row row = {.way = QUICK};
    EACH_OF (p, PORTS)
        row.at[p] = at[p];
    EACH_OF (part, 2 * STEP_SCALARS)
        row.scalar[part] = splat(inputs->scalar[part]);
    return row;
}

#define STEP STEP_NAMED(step)
#if STEP_REDUCTIONS
#include "kernels/cpu/arithmetic/reduce.inc"
#else
#include "kernels/cpu/arithmetic/map.inc"
#endif
#if STEP_FOR_MATRICES
#include "kernels/cpu/arithmetic/matrix.inc"
#endif
#undef STEP

#endif
