/* The skeleton of strided.c. Each element is done before the next is read. */
enum { STEP_NAMED(HAS_STRIDED) = STEP_KIND == REDUCE_SUM }; // NOLINT(misc-redundant-expression)

INLINE void STEP_NAMED(element)(char *const *address, const int64_t *step,
                                const LANE_TYPE(STEP_BYTES) * scalar, int64_t i, double *sum)
{
    typedef LANE_TYPE(STEP_BYTES) lane;
    (void)scalar, (void)sum;
    STEP_LOAD(0)
    STEP_WORK(0)
}

static void STEP_NAMED(strided)(const struct step_inputs *inputs, char *const *at,
                                const int64_t *stride, int64_t count, struct partial *totals)
{
    enum { TOGETHER = 4 };
    char *address[STEP_MAX_PORTS];
    int64_t step[STEP_MAX_PORTS], i = 0;
    LANE_TYPE(STEP_BYTES) scalar[2 * STEP_MAX_SCALARS];
    double sum[TOGETHER][STEP_MAX_REDUCTIONS] = {{0}};
    STEP_PORTS(OPEN_PORT)
    for (int part = 0; part < 2 * STEP_SCALARS; part++)
        scalar[part] = (LANE_TYPE(STEP_BYTES))inputs->scalar[part];
    for (; i + TOGETHER <= count; i += TOGETHER)
#pragma GCC unroll 4
        for (int k = 0; k < TOGETHER; k++)
            STEP_NAMED(element)(address, step, scalar, i + k, sum[k]);
    for (; i < count; i++)
        STEP_NAMED(element)(address, step, scalar, i, sum[0]);
    for (int r = 0; r < STEP_REDUCTIONS; r++)
        totals[r] = (struct partial){.first = (sum[0][r] + sum[1][r]) + (sum[2][r] + sum[3][r])};
}
