/* The skeleton of a finish: one case of finish_result. */
case STEP_NUMBER: {
    if (reductions != STEP_REDUCTIONS)
        __builtin_unreachable();
    STEP_LOAD(0)
    STEP_WORK(0)
    break;
}
