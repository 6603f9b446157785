/* The reduce skeleton for a search: one block of plain_search_steps. `simd` can reduce only one
   thing at a time, so a block that has a new largest is read again, from the cache. */
#if STEP_SEARCHES
case STEP_NUMBER: {
    typedef LANE_TYPE(STEP_BYTES) lane;
    FOR_ANY_LANES_WITH (reduction(max : largest), i, 0, distance) {
        const enum stepping stepping = IN_FLIGHTS;
        const bool finding = false;
        EACH_TERM(STEP_LOAD)
        EACH_TERM(STEP_WORK)
    }
    FOR_ANY_LANES_WITH (reduction(max : largest), i, TERMS_IN_FLIGHT * distance, count) {
        const enum stepping stepping = ONE_BY_ONE;
        const bool finding = false;
        STEP_LOAD(0)
        STEP_WORK(0)
    }
    if (largest == before)
        break;
    FOR_ANY_LANES_WITH (reduction(min : place), i, 0, count) {
        const enum stepping stepping = ONE_BY_ONE;
        const bool finding = true;
        STEP_LOAD(0)
        STEP_WORK(0)
    }
    break;
}
#endif
