/* Defines INTERPRET, for programs with functions if HAS_FUNCTIONS.

   An item is a chunk of one result's terms, or an element of a map. When `finishes`, it is a result
   whose chunks are done. */
static void INTERPRET(const struct pass *pass, struct tables tables,
                      const struct changing *changing, void *scratch, struct work work,
                      int64_t items, bool finishes)
{
    const int device = pass->device;
    const uintptr_t program = tables.program, rest = tables.pass, file = (uintptr_t)scratch;
    const uintptr_t partials = (uintptr_t)work.partials;
    const int64_t terms = work.terms, chunks = work.chunks;
    const int32_t size = total_register(pass->program, pass->program->reductions);
    const int64_t most =
        min64(MAX_LANES, REGISTER_BYTES / (int64_t)sizeof(double) / max64(size, 1));
    /* Two values in one: beside the sent words, LLVM's GPU runtime has room for only eight. */
    const int64_t lanes_and_finishes = 2 * min64(items, most) + finishes;
    SEND(struct changing, changing, sizeof *changing);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < divide_up(lanes_and_finishes / 2, LANES) * SHARERS;
         thread++) {
        ENTER_FP;
        RECEIVE(struct changing, words);
        const int64_t lanes = lanes_and_finishes / 2;
        double scalar[2 * MAX_SCALARS];
        const struct context context = {(const struct program *)program, (const struct pass *)rest,
                                        words, scalar, HAS_FUNCTIONS};
        read_scalars(&context, scalar);
        const int64_t first = thread / SHARERS * LANES, end = min64(first + LANES, lanes);
#if HAS_FUNCTIONS && !THREADS_ARE_LANES
        /* GCC gives the lanes of a simd loop 128 bytes of stack. Its sine of a large angle needs
           600. */
        for (int64_t lane = first; lane < end; lane++)
#else
        FOR_ANY_LANES (lane, first, end)
#endif
            run_lane(&context, (double *)file, (struct partial *)partials, terms, chunks, items,
                     lane, lanes, lanes_and_finishes % 2);
        LEAVE_FP;
    }
}

#undef INTERPRET
#undef HAS_FUNCTIONS
