/* Transposes a patch in registers, LANES x LANES cells at a time. Needs WIDTH and LANES. */
#if WIDTH * LANES <= VECTOR_BYTES

#define JOIN(a, b, c)   a##b##_##c
#define EXPAND(a, b, c) JOIN(a, b, c)
#define NAMED(name)     EXPAND(name, WIDTH, LANES)

typedef EXPAND(lane, , WIDTH) NAMED(row) LOOSE(WIDTH *LANES);

#if WIDTH == 16
#define ZIP_LOW  EXPAND(ZIP_LOW, _PAIRS, LANES)
#define ZIP_HIGH EXPAND(ZIP_HIGH, _PAIRS, LANES)
#else
#define ZIP_LOW  EXPAND(ZIP_LOW, , LANES)
#define ZIP_HIGH EXPAND(ZIP_HIGH, , LANES)
#endif

KERNEL_INLINE void NAMED(square)(char *dst, const int64_t *dst_row, const char *src,
                                 const int64_t *src_row, const struct mask *mask)
{
    NAMED(row) rows[LANES];
    UNROLL for (int i = 0; i < LANES; i++) rows[i] = *(const NAMED(row) *)(src + src_row[i]);
    /* Each round of interleaving the two halves moves one bit from the row index to the column. */
    UNROLL for (int round = 1; round < LANES; round *= 2)
    {
        NAMED(row) zipped[LANES];
        UNROLL for (ptrdiff_t i = 0; i < LANES / 2; i++)
        {
            zipped[2 * i] = SHUFFLE(NAMED(row), rows[i], rows[i + LANES / 2], ZIP_LOW);
            zipped[2 * i + 1] = SHUFFLE(NAMED(row), rows[i], rows[i + LANES / 2], ZIP_HIGH);
        }
        UNROLL for (int i = 0; i < LANES; i++) rows[i] = zipped[i];
    }
    const NAMED(row) pattern = *(const NAMED(row) *)mask->bytes;
    UNROLL for (int i = 0; i < LANES; i++) * (NAMED(row) *)(dst + dst_row[i]) = rows[i] ^ pattern;
}

/* The last square each way steps back to fit, and writes some cells a second time. */
static void NAMED(transpose)(const struct patch *patch)
{
    const struct patch at = *patch;
    for (int64_t next_i = 0; next_i < at.reads; next_i += LANES) {
        const int64_t i = min64(next_i, at.reads - LANES);
        for (int64_t next_j = 0; next_j < at.writes; next_j += LANES) {
            const int64_t j = min64(next_j, at.writes - LANES);
            NAMED(square)(at.dst + j * WIDTH, at.dst_row + i, at.src + i * WIDTH, at.src_row + j,
                          at.mask);
        }
    }
}

#undef JOIN
#undef EXPAND
#undef NAMED
#undef ZIP_LOW
#undef ZIP_HIGH
#endif
#undef LANES
