/* The reduce skeleton: one block of plain_sum_steps. For a dot product, both loops are
   sum += x[i] * y[i]. */
#if STEP_REDUCTIONS && !STEP_SEARCHES
case STEP_NUMBER: {
    typedef LANE_TYPE(STEP_BYTES) lane;
    /* A CPU reads one stream best, so its terms in flight are in neighbouring cache lines. */
#if PLAIN_FOR_GPU
#define EACH_IN_RUN EACH_TERM
    const int64_t terms = TERMS_IN_FLIGHT, distance = farthest;
#elif STEP_BYTES == 4
#define EACH_IN_RUN EACH_TERM
    const int64_t terms = TERMS_IN_FLIGHT, distance = 16;
#else
#define EACH_IN_RUN EACH_IN_FLIGHT
    const int64_t terms = 1, distance = min64(count, 4 * RUN_DEPTH);
#endif
    int64_t from = 0;
    for (; farthest && from + terms * distance <= count; from += terms * distance) {
        const int64_t to = from + distance;
        EACH_PART(OPEN_RUN)
        FOR_TERMS_WITH (reduction(+ : RUNS) WHOLE_VECTORS, i, from, to) {
            const enum stepping stepping = IN_FLIGHTS;
            OPEN_TERMS(__typeof__(__builtin_choose_expr(TRIES_FLOATS, 0.0F, 0.0)));
            EACH_IN_RUN(STEP_LOAD)
            EACH_IN_RUN(STEP_WORK)
            EACH_PART(ADD_TO_RUN)
        }
        EACH_PART(ADD_TO_SUM)
    }
    if (TRIES_FLOATS && !float_sum_holds(__builtin_fabs(sum_0) + __builtin_fabs(sum_1)))
        sum_0 = sum_1 = 0, from = 0;
    for (int64_t to; from < count; from = to) {
        to = PLAIN_FOR_GPU ? count : min64(from + RUN_DEPTH, count);
        EACH_PART(OPEN_RUN)
        FOR_ANY_LANES_WITH (reduction(+ : RUNS), i, from, to) {
            const enum stepping stepping = ONE_BY_ONE;
            OPEN_TERMS(double);
            STEP_LOAD(0)
            STEP_WORK(0)
            EACH_PART(ADD_TO_RUN)
        }
        EACH_PART(ADD_TO_SUM)
    }
    break;
}
#undef EACH_IN_RUN
#endif
