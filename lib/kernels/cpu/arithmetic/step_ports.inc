/* How a step's vectors come from arrays and go to them. A vector holds one part of `lanes`
   elements. Only the first `count` elements are touched, and the other lanes read as zero. */

/* Complex numbers are parted by shuffles within each 16 bytes, which are the cheap ones. That
   leaves the elements out of order, so a step that has any takes all its ports in that order. */
enum { LANES = VECTOR_BYTES / REAL_BYTES, PAIRS_TOGETHER = 8 / REAL_BYTES };

#define ELEMENT_IN(lane)                                                                           \
    ((lane) / PAIRS_TOGETHER % 2 * (LANES / 2) + (lane) / PAIRS_TOGETHER / 2 * PAIRS_TOGETHER +    \
     (lane) % PAIRS_TOGETHER)
#define LANE_OF(element)                                                                           \
    ((element) % (LANES / 2) / PAIRS_TOGETHER * 2 * PAIRS_TOGETHER +                               \
     (element) / (LANES / 2) * PAIRS_TOGETHER + (element) % PAIRS_TOGETHER)
#define SHUFFLED(pair)     ELEMENT_IN(2 * (pair)), ELEMENT_IN(2 * (pair) + 1)
#define UNSHUFFLED(pair)   LANE_OF(2 * (pair)), LANE_OF(2 * (pair) + 1)
#define REAL_PARTS(pair)   2 * ELEMENT_IN(2 * (pair)), 2 * ELEMENT_IN(2 * (pair) + 1)
#define IMAG_PARTS(pair)   2 * ELEMENT_IN(2 * (pair)) + 1, 2 * ELEMENT_IN(2 * (pair) + 1) + 1
#define FIRST_PAIRS(pair)  LANE_OF(pair), LANE_OF(pair) + LANES
#define SECOND_PAIRS(pair) FIRST_PAIRS((pair) + LANES / 2)

/* `bytes` is the size of the array's reals: a step in doubles may have floats. */
INLINE vector load_reals(const char *from, int bytes, int64_t count)
{
    if (bytes == REAL_BYTES)
        return load((const real *)from, count);
    if (count == lanes)
        return load_as(from, 0, FERRY_F32);
    vector v = {0};
    for (int i = 0; i < count; i++)
        v[i] = ((const float *)from)[i];
    return v;
}

INLINE void store_reals(char *to, int bytes, vector v, int64_t count, bool streams)
{
    if (count == lanes)
        store_as(to, 0, v, bytes == 4 ? FERRY_F32 : FERRY_F64, streams);
    else if (bytes == REAL_BYTES)
        store((real *)to, v, count);
    else
        for (int i = 0; i < count; i++)
            ((float *)to)[i] = (float)v[i];
}

INLINE vector load_part(const char *from, int bytes, int parts, int part, int64_t count,
                        bool shuffled)
{
    if (parts == 1) {
        const vector v = load_reals(from, bytes, count);
        return shuffled ? SHUFFLE(v, SHUFFLED) : v;
    }
    const vector low = load_reals(from, bytes, min64(2 * count, lanes));
    const vector high = 2 * count > lanes
                            ? load_reals(from + lanes * bytes, bytes, 2 * count - lanes)
                            : (vector){0};
    return part ? MERGE(low, high, IMAG_PARTS) : MERGE(low, high, REAL_PARTS);
}

INLINE void store_parts(char *to, int bytes, int parts, vector re, vector im, int64_t count,
                        bool shuffled, bool streams)
{
    if (parts == 1) {
        store_reals(to, bytes, shuffled ? SHUFFLE(re, UNSHUFFLED) : re, count, streams);
        return;
    }
    store_reals(to, bytes, MERGE(re, im, FIRST_PAIRS), min64(2 * count, lanes), streams);
    if (2 * count > lanes)
        store_reals(to + lanes * bytes, bytes, MERGE(re, im, SECOND_PAIRS), 2 * count - lanes,
                    streams);
}

/* Which element each lane has. */
INLINE bits elements_of_lanes(bool shuffled)
{
    return shuffled ? (bits){EACH_PAIR(SHUFFLED)} : (bits){EACH_PAIR(IN_ORDER)};
}

INLINE void prefetch_ahead(const char *block, int64_t bytes)
{
    enum { AHEAD_BYTES = 4096 }; /* the next page, which the hardware's prefetcher does not enter */
    for (int64_t line = 0; line < bytes; line += 64)
        __builtin_prefetch(block + AHEAD_BYTES + line);
}
