/* The reduce skeleton: one block of plain_sum_steps. For a dot product, both loops are
   sum += x[i] * y[i]. */
#if STEP_REDUCTIONS && !STEP_SEARCHES
case STEP_NUMBER: {
    typedef LANE_TYPE(STEP_BYTES) lane;
    FOR_LANES_WITH (reduction(+ : SUMS), i, 0, distance) {
        const enum stepping stepping = IN_FLIGHTS;
        OPEN_TERMS;
        EACH_TERM(STEP_LOAD)
        EACH_TERM(STEP_WORK)
        EACH_PART(ADD_TO_SUM)
    }
    FOR_ANY_LANES_WITH (reduction(+ : SUMS), i, TERMS_IN_FLIGHT * distance, count) {
        const enum stepping stepping = ONE_BY_ONE;
        OPEN_TERMS;
        STEP_LOAD(0)
        STEP_WORK(0)
        EACH_PART(ADD_TO_SUM)
    }
    break;
}
#endif
