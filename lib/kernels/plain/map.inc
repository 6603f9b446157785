/* The map skeleton: one block of map.c's loop. For AXPY, both loops are y[i] += a * x[i]. */
#if !STEP_REDUCTIONS
case STEP_NUMBER: {
    typedef LANE_TYPE(STEP_BYTES) lane;
    FOR_LANES (i, 0, distance) {
        const enum stepping stepping = IN_FLIGHTS;
        EACH_IN_FLIGHT(STEP_LOAD)
        EACH_IN_FLIGHT(STEP_WORK)
    }
    FOR_ANY_LANES (i, IN_FLIGHT * distance, count) {
        const enum stepping stepping = ONE_BY_ONE;
        STEP_LOAD(0)
        STEP_WORK(0)
    }
    break;
}
#endif
