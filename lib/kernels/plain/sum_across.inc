/* The reduce skeleton where lanes go along the results: one block of plain_sum_steps_across. For a
   matrix times a vector, both loops are y[i] += a[i + j * lda] * x[j]. */
#if STEP_FOR_MATRICES
case STEP_NUMBER: {
    typedef LANE_TYPE(STEP_BYTES) lane;
    FOR_LANES (i, 0, count) {
        EACH_PART(OPEN_TOTAL)
    }
    for (; !GCC_FOR_AMD && row + TERMS_IN_FLIGHT <= end; row += TERMS_IN_FLIGHT)
        FOR_LANES (i, 0, count) {
            OPEN_TERMS(double);
            EACH_TERM(STEP_LOAD)
            EACH_TERM(STEP_WORK)
            EACH_PART(ADD_TO_TOTAL)
        }
    for (; row < end; row++)
        FOR_LANES (i, 0, count) {
            OPEN_TERMS(double);
            STEP_LOAD(0)
            STEP_WORK(0)
            EACH_PART(ADD_TO_TOTAL)
        }
    break;
}
#endif
