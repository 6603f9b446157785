/* Packs: the 16 bytes of `REAL` that a GPU thread moves at once. */

#define PACK       TYPED(pack)
#define PACK_REALS ((int)(PACK_BYTES / sizeof(REAL)))

typedef REAL PACK __attribute__((vector_size(PACK_BYTES)));

#define INPUTS TYPED(inputs)

/* Pass its packs one by one: for AMD, Clang 19 mishandles an array's struct as an argument. */
struct INPUTS {
    PACK x, y;
};

/* Only a whole pack need be aligned. The lanes past `reals` are zero. */
INLINE PACK TYPED(load)(const char *from, int reals, bool whole)
{
    if (whole && reals == PACK_REALS)
        return *(const PACK *)gpu_aligned(from, PACK_BYTES);
    PACK pack = {0};
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i++)
        if (i < reals)
            pack[i] = ((const REAL *)from)[i];
    return pack;
}

INLINE void TYPED(store)(char *to, PACK pack, int reals, bool whole)
{
    if (whole && reals == PACK_REALS) {
        *(PACK *)gpu_aligned(to, PACK_BYTES) = pack;
        return;
    }
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i++)
        if (i < reals)
            ((REAL *)to)[i] = pack[i];
}

/* Of a contiguous job. The count is a constant, so loads and stores need no test. */
INLINE struct gpu_slot TYPED(whole_slot)(enum job_kind kind, int64_t position)
{
    const int64_t offset = position * PACK_BYTES;
    return (struct gpu_slot){{{offset, offset, offset >> (kind == JOB_WEIGHT)}}, PACK_REALS};
}

INLINE struct gpu_slot TYPED(slot_at)(const struct gpu_work *work, int64_t position)
{
    if (!work->contiguous)
        return (struct gpu_slot){gpu_locate(&work->nest, (uint64_t)position),
                                 work->mode.whole ? PACK_REALS
                                                  : 1 + type_is_complex(work->mode.type)};
    struct gpu_slot slot = TYPED(whole_slot)(work->mode.kind, position);
    slot.reals = (int)min64(work->reals - position * PACK_REALS, PACK_REALS);
    return slot;
}

INLINE PACK TYPED(fetch)(const struct gpu_work *work, struct gpu_slot slot, int operand)
{
    return TYPED(load)(work->data[operand] + slot.offsets.of[operand], slot.reals,
                       work->contiguous || work->mode.whole);
}

INLINE void TYPED(put)(const struct gpu_work *work, struct gpu_slot slot, int operand, PACK pack)
{
    TYPED(store)(work->data[operand] + slot.offsets.of[operand], pack, slot.reals,
                 work->contiguous || work->mode.whole);
}

INLINE PACK TYPED(conjugated)(PACK pack, bool wanted)
{
    GPU_UNROLL
    for (int i = 1; i < PACK_REALS; i += 2)
        pack[i] = wanted ? -pack[i] : pack[i];
    return pack;
}

/* Gives sum + factor * pack. */
INLINE PACK TYPED(plus_scaled)(PACK sum, struct number factor, PACK pack)
{
    const REAL re = (REAL)factor.re, im = (REAL)factor.im; // NOLINT(readability-redundant-casting)
    sum += re * pack;
    if (factor.im != 0) {
        GPU_UNROLL
        for (int i = 0; i < PACK_REALS; i += 2) {
            sum[i] -= im * pack[i + 1];
            sum[i + 1] += im * pack[i];
        }
    }
    return sum;
}

/* Adding to minus zero changes nothing, not even the sign of a zero. */
INLINE PACK TYPED(scaled)(struct number factor, PACK pack)
{
    return TYPED(plus_scaled)(-(PACK){0}, factor, pack);
}
