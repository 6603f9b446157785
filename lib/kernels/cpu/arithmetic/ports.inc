/* How vectors come from arrays and go to them. A vector holds one part of `lanes`
   elements. Only the first `count` elements are touched, and the other lanes read as zero. */

/* Complex numbers are parted by shuffles within each 16 bytes, which are the cheap ones. That
   leaves the elements out of order, so a step that is `shuffled` takes all its ports in that order.
 */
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

#define TYPE_CODE(type)                                                                            \
    _Generic((type)0, float: FERRY_F32, double: FERRY_F64, int32_t: FERRY_I32, default: FERRY_I64)

/* Here `type` is that of a part: a stage in doubles may have floats and integers. */
INLINE int64_t bytes_of_part(int type)
{
    return type == FERRY_F32 || type == FERRY_I32 ? 4 : 8;
}

INLINE vector load_reals(const char *from, int type, int64_t count)
{
    if (type == REAL_TYPE)
        return load((const real *)from, count);
    if (IS_WHOLE(count))
        return load_as(from, 0, type);
    const vector raw = load_words(from, count * bytes_of_part(type) / 4);
    return load_as((const char *)&raw, 0, type);
}

INLINE void store_reals(char *to, int type, vector v, int64_t count, bool streams)
{
    if (count == lanes)
        store_as(to, 0, v, type, streams);
    else if (type == REAL_TYPE)
        store((real *)to, v, count, streams);
    else
        for (int i = 0; i < count; i++)
            ((float *)to)[i] = (float)v[i];
}

INLINE vector load_part(const char *from, int type, int parts, int part, int64_t count,
                        bool shuffled)
{
    if (parts == 1) {
        const vector v = load_reals(from, type, count);
        return shuffled ? SHUFFLE(v, SHUFFLED) : v;
    }
    const vector low = load_reals(from, type, min64(2 * count, lanes));
    const vector high =
        2 * count > lanes ? load_reals(from + lanes * bytes_of_part(type), type, 2 * count - lanes)
                          : (vector){0};
    if (!shuffled)
        return part ? MERGE(low, high, ODD_LANES) : MERGE(low, high, EVEN_LANES);
    return part ? MERGE(low, high, IMAG_PARTS) : MERGE(low, high, REAL_PARTS);
}

INLINE void store_parts(char *to, int type, int parts, vector re, vector im, int64_t count,
                        bool shuffled, bool streams)
{
    if (parts == 1) {
        store_reals(to, type, shuffled ? SHUFFLE(re, UNSHUFFLED) : re, count, streams);
        return;
    }
    /* Only a whole step is sure to be aligned, and half a step fills this vector. */
    store_reals(to, type, shuffled ? MERGE(re, im, FIRST_PAIRS) : MERGE(re, im, LOW_JOINED),
                min64(2 * count, lanes), streams && (count == lanes || 2 * count < lanes));
    if (2 * count > lanes)
        store_reals(to + lanes * bytes_of_part(type), type,
                    shuffled ? MERGE(re, im, SECOND_PAIRS) : MERGE(re, im, HIGH_JOINED),
                    2 * count - lanes, streams);
}

INLINE real real_at(uintptr_t address, int type, int part)
{
    return type == FERRY_F32   ? (real)((const float *)address)[part]
           : type == FERRY_F64 ? (real)((const double *)address)[part]
           : type == FERRY_I32 ? (real)((const int32_t *)address)[part]
                               : (real)((const int64_t *)address)[part];
}

/* A kernel's class has the strides that get loads of their own, so it need not test for them. */
#ifdef KERNEL_RANK
#define IS_KNOWN(stride) __builtin_constant_p(stride)
#else
#define IS_KNOWN(stride) true
#endif

/* A vector of lane(0) to lane(count - 1), and then zeros. */
#define FIRST_OF(count, lane)                                                                      \
    ({                                                                                             \
        vector some = {0};                                                                         \
        EACH_OF (each, lanes) {                                                                    \
            if (each && each >= (count))                                                           \
                break;                                                                             \
            some[each] = lane(each);                                                               \
        }                                                                                          \
        some;                                                                                      \
    })

/* Of elements that are `apart` numbers from one to the next, component `own`. All the components of
   the last one are read only if it `is_whole`. With constants there, this is a few permutations. */
INLINE vector load_component(uintptr_t from, int type, int64_t apart, int64_t own, bool is_whole)
{
    const bits place = (bits){EACH_PAIR(IN_ORDER)} * (real_bits)apart + (real_bits)own;
    vector v = {0};
    EACH_OF (i, apart) {
        const int64_t back = is_whole || i < apart - 1 ? 0 : apart - 1 - own;
        const bits inside = place + (real_bits)(back - i * lanes);
        v = with_lanes_of(
            v,
            load_reals((const char *)from + (i * lanes - back) * bytes_of_part(type), type, lanes),
            inside, (inside >= 0) & (inside < (real_bits)lanes));
    }
    return v;
}

/* The other way, into vectors that are stored once they have all the components. */
INLINE void set_component(vector *record, int64_t apart, int64_t own, vector v)
{
    EACH_OF (i, apart) {
        const bits place = (bits){EACH_PAIR(IN_ORDER)} + (real_bits)(i * lanes);
        record[i] = with_lanes_of(record[i], v, place / (real_bits)apart,
                                  place % (real_bits)apart == (real_bits)own);
    }
}

INLINE vector load_strided(uintptr_t at, int64_t stride, int type, int parts, int part,
                           int64_t count)
{
#define BACKWARDS(pair) LANES - 1 - 2 * (pair), LANES - 2 - 2 * (pair)
    const real *const from = (const real *)at + part;
    const bool permutes = HAS_PERMUTATIONS && parts == 1 && count == lanes;
    EACH_OF (gap, MOST_SPACING - 1)
        if (permutes && IS_KNOWN(stride) && stride == (gap + 2) * bytes_of_part(type))
            return load_component(at, type, gap + 2, 0, false);
    if (type == REAL_TYPE && count == lanes && IS_KNOWN(stride) && stride == -REAL_BYTES)
        return SHUFFLE(load(from - (lanes - 1), lanes), BACKWARDS);
    if (parts == 2 && count == lanes) { /* a complex number takes one load */
#define LOW_PAIR(pair)                                                                             \
    real_at(at + (uintptr_t)((pair) * stride), type, 0),                                           \
        real_at(at + (uintptr_t)((pair) * stride), type, 1)
#define HIGH_PAIR(pair) LOW_PAIR((pair) + LANES / 2)
        vector low = {EACH_PAIR(LOW_PAIR)}, high = {EACH_PAIR(HIGH_PAIR)};
        return part ? MERGE(low, high, ODD_LANES) : MERGE(low, high, EVEN_LANES);
    }
#define STRIDED_LANE(i) real_at(at + (uintptr_t)((i) * stride), type, part)
    return FIRST_OF(count, STRIDED_LANE);
}

INLINE void store_strided(uintptr_t at, int64_t stride, int type, int parts, vector re, vector im,
                          int64_t count)
{
    EACH_OF (i, lanes)
        for (int part = parts - 1; i < count && part >= 0; part--) {
            void *const element = (void *)(at + (uintptr_t)(i * stride));
            if (type == FERRY_F32)
                ((float *)element)[part] = (float)(part ? im[i] : re[i]);
            else
                ((double *)element)[part] = part ? im[i] : re[i];
        }
}

/* Of a PORT_POSITION. */
INLINE vector load_positions(uintptr_t at, int64_t stride)
{
    if (__builtin_constant_p(stride) && !stride)
        return splat((double)(int64_t)at);
    return splat((double)(int64_t)at) + (vector){EACH_PAIR(IN_ORDER)} * splat((double)stride);
}

INLINE vector first_lanes(vector v, int64_t count, vector others)
{
    if (IS_WHOLE(count))
        return v;
    const bits inside = (bits){EACH_PAIR(IN_ORDER)} < (real_bits)count;
    return (vector)(((bits)v & inside) | ((bits)others & ~inside));
}

/* Whether all places are inside their array. If not, it sets the flag. */
INLINE bool are_inside(vector place, uintptr_t failure, int64_t count)
{
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    const bool are =
        !_mm512_mask_cmp_pd_mask((__mmask8)((1U << count) - 1), place, place, _CMP_UNORD_Q);
#else
    place = first_lanes(place, count, (vector){0});
    const bool are = all_lanes(place == place); // NOLINT(misc-redundant-expression)
#endif
    if (__builtin_expect(!are, 0))
        *(volatile int32_t *)failure = 1;
    return are;
}

/* The same from their subscripts, which are adjacent int32_t. */
INLINE bool are_listed_inside(uintptr_t list, int32_t origin, uintptr_t extent, uintptr_t failure,
                              int64_t count)
{
    typedef AS_MANY(uint32_t) words;
    const uint32_t end = (uint32_t)min64((int64_t)extent, INT64_C(0x80000000) - origin);
    const vector loaded = IS_WHOLE(count) ? (vector){0} : load_words((const void *)list, count);
    words subscript;
    memcpy(&subscript, IS_WHOLE(count) ? (const void *)list : &loaded, sizeof subscript);
    subscript -= (uint32_t)origin;
#if VECTOR_BYTES == 64 && REAL_BYTES == 8
    const bool are = !_mm256_mask_cmpge_epu32_mask((__mmask8)((1U << count) - 1),
                                                   (__m256i)subscript, _mm256_set1_epi32((int)end));
#else
    const bool are = all_lanes(CONVERT(subscript < end, bits) |
                               ((bits){EACH_PAIR(IN_ORDER)} >= (real_bits)count));
#endif
    if (__builtin_expect(!are, 0))
        *(volatile int32_t *)failure = 1;
    return are;
}

/* What OP_FETCH does. Here `type` is that of a whole element. */
INLINE vector fetch_lanes(uintptr_t array, vector place, int type, int part, uintptr_t failure,
                          int64_t count)
{
    if (!are_inside(place, failure, count))
        return (vector){0};
    const int own = type_is_complex(type) ? type_of_parts(type) : type;
    as_many_int64s offset = CONVERT(first_lanes(place, count, (vector){0}), as_many_int64s);
    __asm__("" : "+m"(offset)); /* from memory, a lane takes one load and no shuffle */
#define FETCHED_LANE(i) real_at(array + (uintptr_t)offset[i], own, part)
    return FIRST_OF(count, FETCHED_LANE);
}

/* The same for places that are inside, from their subscripts in memory, which is twice as quick.
   `array` is where subscript 0 would be. */
INLINE vector fetch_listed(uintptr_t array, int64_t stride, uintptr_t list, int64_t list_stride,
                           int list_type, int type, int part, int64_t count)
{
    const int own = type_is_complex(type) ? type_of_parts(type) : type;
#define LISTED_AT(i) (list + (uintptr_t)((i) * list_stride))
#define LISTED_LANE(i)                                                                             \
    real_at(array +                                                                                \
                (uintptr_t)(stride * (list_type == FERRY_I32 ? *(const int32_t *)LISTED_AT(i)      \
                                                             : *(const int64_t *)LISTED_AT(i))),   \
            own, part)
    return FIRST_OF(count, LISTED_LANE);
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
