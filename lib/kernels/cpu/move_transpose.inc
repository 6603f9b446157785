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

KERNEL_INLINE void NAMED(transpose_rows)(ROW rows[LANES])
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

/* The last square each way steps back to fit, and writes some cells a second time. */
KERNEL_INLINE void NAMED(transpose_tile)(const struct tile *tile, bool streaming, int prefetches)
{
    const struct tile at = *tile;
    struct prefetcher ahead = prefetches ? *at.ahead : (struct prefetcher){0};
    const ROW pattern = *(const ROW *)at.mask->bytes;
    for (int64_t next_i = 0; next_i < at.reads; next_i += LANES) {
        const int64_t i = min64(next_i, at.reads - LANES);
        for (int64_t next_j = 0; next_j < at.writes; next_j += LANES) {
            const int64_t j = min64(next_j, at.writes - LANES);
            const char *const src = at.src + i * WIDTH;
            char *const dst = at.dst + j * WIDTH;
            ROW rows[LANES];
            prefetch_lines(&ahead, prefetches);
            UNROLL
            for (int k = 0; k < LANES; k++) {
                const char *const row = src + at.src_row[j + k];
                rows[k] = *(const ROW *)row;
                /* Processors drop prefetches when they are busy; this is a second chance. */
                if (prefetches)
                    __builtin_prefetch((const void *)((uintptr_t)row + 2 * LINE_BYTES));
            }
            NAMED(transpose_rows)(rows);
            UNROLL
            for (int k = 0; k < LANES; k++) {
#if WIDTH * LANES == 64
                if (streaming) {
                    STORE_STREAMING(dst + at.dst_row[i + k], (vector)(rows[k] ^ pattern));
                    continue;
                }
#endif
                *(ROW *)(dst + at.dst_row[i + k]) = rows[k] ^ pattern;
            }
        }
    }
    if (prefetches)
        *at.ahead = ahead;
    (void)streaming;
}

static void NAMED(transpose)(const struct tile *tile)
{
    enum { LINES = WIDTH * LANES * LANES / LINE_BYTES };
    if (WIDTH * LANES == LINE_BYTES && tile->streaming)
        NAMED(transpose_tile)(tile, true, LINES);
    else if (LINES >= 2 && tile->ahead)
        NAMED(transpose_tile)(tile, false, LINES / 2);
    else
        NAMED(transpose_tile)(tile, false, 0);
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
