/* Transposes a tile in registers, LANES x LANES cells at a time. Needs WIDTH and LANES. */
#if WIDTH * LANES <= VECTOR_BYTES

#define JOIN(a, b, c)   a##b##_##c
#define EXPAND(a, b, c) JOIN(a, b, c)
#define NAMED(name)     EXPAND(name, WIDTH, LANES)
#define ROW             NAMED(row)

typedef EXPAND(scalar, , WIDTH) ROW LOOSE(WIDTH *LANES);

#if WIDTH < 16
#define SCALARS LANES
#elif LANES == 2
#define SCALARS 4
#else
#define SCALARS 8
#endif
#define EACH EXPAND(EACH, , SCALARS)

/* Shuffles are cheap within a row's 16-byte groups, and of whole groups, but not a mix of both. */
#define GROUPS        (WIDTH * LANES > 16 ? WIDTH * LANES / 16 : 1)
#define CELLS_A_GROUP (LANES / GROUPS)
#define PER_GROUP     (SCALARS / GROUPS)
#define INTERLEAVE(k, high)                                                                        \
    ((k) / PER_GROUP * PER_GROUP + ((k) % PER_GROUP + (high) * PER_GROUP) / 2 + (k) % 2 * SCALARS)
#define ALTERNATE(k, odd) (((k) / PER_GROUP * 2 + (odd)) * PER_GROUP + (k) % PER_GROUP)

INLINE void NAMED(transpose_rows)(ROW rows[LANES])
{
    ROW next[LANES];
    /* First the small squares that are one group wide, each in its place. */
    UNROLL
    for (int round = 1; round < CELLS_A_GROUP; round *= 2) {
        UNROLL
        for (int i = 0; i < LANES; i += 2) {
            const int a = i - i % CELLS_A_GROUP / 2;
            const int b = a + CELLS_A_GROUP / 2;
            next[i] = PICK_LANES(ROW, rows[a], rows[b], EACH(INTERLEAVE, 0));
            next[i + 1] = PICK_LANES(ROW, rows[a], rows[b], EACH(INTERLEAVE, 1));
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
    /* Then the squares change places. */
    UNROLL
    for (int round = 1; round < GROUPS; round *= 2) {
        UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            const int a = 2 * i - i % CELLS_A_GROUP;
            const int b = a + CELLS_A_GROUP;
            next[i] = PICK_LANES(ROW, rows[a], rows[b], EACH(ALTERNATE, 0));
            next[i + LANES / 2] = PICK_LANES(ROW, rows[a], rows[b], EACH(ALTERNATE, 1));
        }
        UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = next[i];
    }
}

/* Transposes the square at cell (i, j) into `rows`. Unless `fetch` is 0, it prefetches that many
   bytes further on in the source's rows. */
INLINE void NAMED(load_square)(const struct tile *at, ROW rows[LANES], int64_t i, int64_t j,
                               int64_t fetch)
{
    const char *src = NULL;
    UNROLL
    for (int k = 0; k < LANES; k++) {
        src = row_at(at->src + i * WIDTH, at->src_row, at->src_pitch, j, k, src);
        rows[k] = *(const ROW *)src;
        if (fetch)
            __builtin_prefetch((const void *)((uintptr_t)src + (uintptr_t)fetch));
    }
    NAMED(transpose_rows)(rows);
}

/* The compiler drops the shuffles of the rows before `first`. On Intel's cores, stores that miss
   the cache wait for one another, so each row can `fetch` its next line. */
INLINE void NAMED(store_square)(const struct tile *at, const ROW rows[LANES], ROW pattern,
                                int64_t i, int64_t j, int first, bool fetch)
{
    char *dst = NULL;
    UNROLL
    for (int k = first; k < LANES; k++) {
        dst = (char *)row_at(at->dst + j * WIDTH, at->dst_row, at->dst_pitch, i + first, k - first,
                             dst);
        *(ROW *)dst = rows[k] ^ pattern;
        if (fetch)
            __builtin_prefetch((const void *)((uintptr_t)dst + LINE_BYTES), 1);
    }
}

/* Into the cache, a tile has few rows in the destination. It goes across them, so that the hardware
   follows each as a stream, and gives each two lines at a time where a square has whole ones. The
   last square each way steps back to fit, and writes some cells a second time. */
INLINE void NAMED(transpose_to_cache)(const struct tile *tile, bool from_memory, bool by_pitch)
{
    enum { LINES = WIDTH * LANES * LANES / LINE_BYTES, FEW = LANES >= 8 ? LANES / 4 : 0 };
    /* From the cache, a row is worth a prefetch only where one brings in a square's. Tiles that
     * have pitches need none. */
    const int64_t fetch = from_memory || (!by_pitch && WIDTH * LANES == LINE_BYTES)
                              ? SECOND_CHANCE_BYTES - !from_memory
                              : 0;
    const bool fetch_dst = !from_memory && !by_pitch && WIDTH * LANES >= LINE_BYTES / 2 &&
                           !settings.spares_first_cache;
    struct tile at = *tile;
    if (!by_pitch)
        at.dst_pitch = at.src_pitch = 0;
    else if (!at.dst_pitch || !at.src_pitch)
        __builtin_unreachable();
    struct prefetcher ahead = from_memory ? *at.ahead : (struct prefetcher){0};
    const ROW pattern = *(const ROW *)at.mask->bytes;
    const int64_t together = !from_memory && WIDTH * LANES == LINE_BYTES ? 2 * LANES : LANES;
    for (int64_t band = 0; band < at.writes; band += together) {
        const int64_t end = band + (at.writes - band > LANES ? together : LANES);
        ROW rows[LANES];
        int64_t next_i = 0;
        for (; at.reads - next_i > FEW; next_i += LANES)
            for (int64_t next_j = band; next_j < end; next_j += LANES) {
                const int64_t i = min64(next_i, at.reads - LANES),
                              j = min64(next_j, at.writes - LANES);
                if (from_memory)
                    prefetch_lines(&ahead, LINES / 2);
                NAMED(load_square)(&at, rows, i, j, fetch);
                NAMED(store_square)(&at, rows, pattern, i, j, 0, fetch_dst);
            }
        for (int64_t next_j = band; next_i < at.reads && next_j < end; next_j += LANES) {
            const int64_t j = min64(next_j, at.writes - LANES);
            NAMED(load_square)(&at, rows, at.reads - LANES, j, 0);
            NAMED(store_square)(&at, rows, pattern, at.reads - LANES, j, LANES - FEW, fetch_dst);
        }
    }
    if (from_memory)
        *at.ahead = ahead;
}

#if WIDTH >= 4 && WIDTH * LANES == VECTOR_BYTES && SQUARES_CAN_STREAM
/* To memory it goes along the destination's rows, with squares side by side to make whole lines.
   The last squares step back to fit, and skip the rows that have left already. */
INLINE void NAMED(transpose_to_memory)(const struct tile *tile)
{
    enum { SQUARES = LINE_BYTES / VECTOR_BYTES };
    struct tile at = *tile;
    at.src_pitch = 0;
    struct prefetcher ahead = *at.ahead;
    const ROW pattern = *(const ROW *)at.mask->bytes;
    for (int64_t next_i = 0; next_i < at.reads; next_i += LANES) {
        const int64_t i = min64(next_i, at.reads - LANES);
        for (int64_t j = 0; j < at.writes; j += LINE_BYTES / WIDTH) {
            ROW rows[SQUARES][LANES];
            prefetch_lines(&ahead, LANES);
            UNROLL
            for (int64_t s = 0; s < SQUARES; s++)
                NAMED(load_square)(&at, rows[s], i, j + s * LANES, SECOND_CHANCE_BYTES);
            UNROLL
            for (int k = 0; k < LANES; k++) {
                if (i + k < next_i)
                    continue;
                char *const line = at.dst + j * WIDTH + at.dst_row[i + k];
                UNROLL
                for (int64_t s = 0; s < SQUARES; s++)
                    STORE_STREAMING(line + s * VECTOR_BYTES, (vector)(rows[s][k] ^ pattern));
            }
        }
    }
    *at.ahead = ahead;
}
#endif

#if WIDTH * LANES == 64
#include "kernels/cpu/move/shifted.inc"
#endif

static void NAMED(transpose)(const struct tile *tile)
{
#if WIDTH * LANES == 64
    if (tile->shifts) {
        NAMED(transpose_shifted)(tile);
        return;
    }
#endif
#if WIDTH >= 4 && WIDTH * LANES == VECTOR_BYTES && SQUARES_CAN_STREAM
    if (tile->streaming) {
        NAMED(transpose_to_memory)(tile);
        return;
    }
#endif
    if (WIDTH * LANES * LANES >= 2 * LINE_BYTES && tile->ahead)
        NAMED(transpose_to_cache)(tile, true, false);
    else if (WIDTH * LANES == LINE_BYTES && tile->dst_pitch && tile->src_pitch)
        NAMED(transpose_to_cache)(tile, false, true);
    else
        NAMED(transpose_to_cache)(tile, false, false);
}

#undef JOIN
#undef EXPAND
#undef NAMED
#undef ROW
#undef SCALARS
#undef EACH
#undef GROUPS
#undef CELLS_A_GROUP
#undef PER_GROUP
#undef INTERLEAVE
#undef ALTERNATE
#endif
#undef LANES
