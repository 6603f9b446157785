/* Arrays of pairs or triples, to and from separate arrays. Squares fit these badly, but compilers
   vectorise a loop whose group size is constant. Needs WIDTH. */
#define JOIN(a, b)   a##b
#define EXPAND(a, b) JOIN(a, b)
#define NAMED(name)  EXPAND(name, WIDTH)
#define CELL         NAMED(bytes)

INLINE void NAMED(split_groups)(CELL *restrict a, CELL *restrict b, CELL *restrict c,
                                const CELL *restrict groups, int size, int64_t count, CELL pattern)
{
    for (int64_t i = 0; i < count; i++) {
        a[i] = groups[size * i] ^ pattern;
        b[i] = groups[size * i + 1] ^ pattern;
        if (size == 3)
            c[i] = groups[size * i + 2] ^ pattern;
    }
}

INLINE void NAMED(join_groups)(CELL *restrict groups, const CELL *restrict a,
                               const CELL *restrict b, const CELL *restrict c, int size,
                               int64_t count, CELL pattern)
{
    for (int64_t i = 0; i < count; i++) {
        groups[size * i] = a[i] ^ pattern;
        groups[size * i + 1] = b[i] ^ pattern;
        if (size == 3)
            groups[size * i + 2] = c[i] ^ pattern;
    }
}

static void NAMED(split)(const struct tile *at)
{
    CELL *const a = (CELL *)(at->dst + at->dst_row[0]);
    CELL *const b = (CELL *)(at->dst + at->dst_row[1]);
    const CELL *const groups = (const CELL *)(at->src + at->src_row[0]);
    const CELL pattern = *(const CELL *)at->mask->bytes;
    if (at->reads == 2)
        NAMED(split_groups)(a, b, NULL, groups, 2, at->writes, pattern);
    else
        NAMED(split_groups)(a, b, (CELL *)(at->dst + at->dst_row[2]), groups, 3, at->writes,
                            pattern);
}

static void NAMED(join)(const struct tile *at)
{
    CELL *const groups = (CELL *)(at->dst + at->dst_row[0]);
    const CELL *const a = (const CELL *)(at->src + at->src_row[0]);
    const CELL *const b = (const CELL *)(at->src + at->src_row[1]);
    const CELL pattern = *(const CELL *)at->mask->bytes;
    if (at->writes == 2)
        NAMED(join_groups)(groups, a, b, NULL, 2, at->reads, pattern);
    else
        NAMED(join_groups)(groups, a, b, (const CELL *)(at->src + at->src_row[2]), 3, at->reads,
                           pattern);
}

#undef JOIN
#undef EXPAND
#undef NAMED
#undef CELL
