/* Defines INTERPRET, which does one round, for programs with functions if HAS_FUNCTIONS. */
static void INTERPRET(const struct pass *pass, struct tables tables,
                      const struct sent_words *changing, const char *scratch, struct round round,
                      int64_t items)
{
    const int device = pass->device;
    /* Beside the sent words, LLVM's GPU runtime has room for only eight values. */
    const uintptr_t program = tables.program, table = tables.stable, file = (uintptr_t)scratch;
    const int32_t before = round.before, after = round.after;
    const int64_t lanes =
        min64(min64(items, MAX_LANES), REGISTER_BYTES / (int64_t)sizeof(double) /
                                           max64(registers_of_lane(pass->program), 1));
    SEND(struct sent_words, changing, sizeof *changing);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < divide_up(lanes, LANES) * SHARERS; thread++) {
        ENTER_FP;
        RECEIVE(struct sent_words, words);
        const struct stable *const stable = (const struct stable *)table;
        double scalar[2 * MAX_SCALARS];
        const struct context context = {(const struct program *)program, &stable->rest.pass, words,
                                        scalar, HAS_FUNCTIONS};
        read_scalars(&context, scalar);
        const int64_t first = thread / SHARERS * LANES, end = min64(first + LANES, lanes);
#if HAS_FUNCTIONS && !THREADS_ARE_LANES
        /* GCC gives the lanes of a simd loop 128 bytes of stack. Its sine of a large angle needs
           600. */
        for (int64_t lane = first; lane < end; lane++)
#else
        FOR_ANY_LANES (lane, first, end)
#endif
            run_lane(&context, stable, (double *)file, (struct partial *)(file + REGISTER_BYTES),
                     (struct round){before, after}, items, lane, lanes);
        LEAVE_FP;
    }
}

#undef INTERPRET
#undef HAS_FUNCTIONS
