/* Part of transpose.inc: streams rows that do not start on lines. Each line is put together
   from two neighbouring squares, so a tile begins with the last square of the one before it. Only
   the ends of a whole run are lines in part. */

#ifndef FERRY_KERNELS_CPU_SHIFTED_ROW
#define FERRY_KERNELS_CPU_SHIFTED_ROW
/* A row of the destination that starts `lag` words into a line. */
struct shifted_row {
    __m512i before, picks; /* its part of the last square, and how that joins the next one's */
    char *line;
    int64_t lag;
};

INLINE void shifted_start(struct shifted_row *row, char *start)
{
    typedef int32_t words __attribute__((vector_size(64)));
    const words second = {16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    const int32_t lag = (int32_t)((uintptr_t)start % LINE_BYTES / 4);
    *row = (struct shifted_row){
        {0}, (__m512i)(second - lag), (char *)((uintptr_t)start / LINE_BYTES * LINE_BYTES), lag};
}

INLINE __m512i shifted_line(struct shifted_row *row, __m512i next)
{
    const __m512i line = _mm512_permutex2var_epi32(row->before, row->picks, next);
    row->before = next;
    return line;
}
#endif

/* The lines that square `j` completes, where some of their cells lie outside the run. */
static void NAMED(store_edge)(const struct tile *tile, struct shifted_row *shifted, int64_t i,
                              int64_t j, int64_t first_row)
{
    int64_t src_row[LANES];
    for (int k = 0; k < LANES; k++)
        src_row[k] = tile->src_row[min64(j + k, tile->writes - 1)];
    ROW rows[LANES];
    NAMED(load_square)(&(struct tile){.src = tile->src, .src_row = src_row}, rows, i, 0, 0);
    const ROW pattern = *(const ROW *)tile->mask->bytes;
    const int64_t words_left = (tile->writes - j) * WIDTH / 4;
    UNROLL
    for (int k = 0; k < LANES; k++) {
        const __m512i line = shifted_line(&shifted[k], (__m512i)(rows[k] ^ pattern));
        const int64_t lag = shifted[k].lag, end = min64(max64(words_left + lag, 0), 16);
        const unsigned inside = ((1U << end) - 1) & (j ? ~0U : ~0U << lag);
        char *const to = shifted[k].line + j * WIDTH;
        if (i + k < first_row)
            continue;
        if (inside == 0xFFFF)
            STORE_STREAMING(to, line);
        else if (inside)
            _mm512_mask_store_epi32(to, (__mmask16)inside, line);
    }
}

static void NAMED(transpose_shifted)(const struct tile *tile)
{
    struct tile at = *tile;
    at.src_pitch = 0;
    struct prefetcher ahead = *at.ahead;
    const ROW pattern = *(const ROW *)at.mask->bytes;
    for (int64_t next_i = 0; next_i < at.reads; next_i += LANES) {
        const int64_t i = min64(next_i, at.reads - LANES);
        struct shifted_row shifted[LANES];
        UNROLL
        for (int k = 0; k < LANES; k++)
            shifted_start(&shifted[k], at.dst + at.dst_row[i + k]);
        /* The next rows' lines in part must be read first. */
        for (int64_t k = i + LANES; k < min64(i + 2L * LANES, at.reads); k++) {
            if (at.opens)
                __builtin_prefetch(at.dst + at.dst_row[k], 1);
            if (at.closes)
                __builtin_prefetch(at.dst + at.dst_row[k] + at.writes * WIDTH - 1, 1);
        }
        ROW rows[LANES];
        prefetch_lines(&ahead, LANES);
        if (at.opens) {
            NAMED(store_edge)(tile, shifted, i, 0, next_i);
        } else {
            NAMED(load_square)(&at, rows, i, 0, SECOND_CHANCE_BYTES);
            UNROLL
            for (int k = 0; k < LANES; k++)
                shifted[k].before = (__m512i)(rows[k] ^ pattern);
        }
        int64_t j = LANES;
        for (; j + LANES <= at.writes; j += LANES) {
            prefetch_lines(&ahead, LANES);
            NAMED(load_square)(&at, rows, i, j, SECOND_CHANCE_BYTES);
            UNROLL
            for (int k = 0; k < LANES; k++)
                if (i + k >= next_i)
                    STORE_STREAMING(shifted[k].line + j * WIDTH,
                                    shifted_line(&shifted[k], (__m512i)(rows[k] ^ pattern)));
        }
        for (; at.closes && j < at.writes + LANES; j += LANES) {
            prefetch_lines(&ahead, at.writes - j);
            NAMED(store_edge)(tile, shifted, i, j, next_i);
        }
    }
    *at.ahead = ahead;
}
