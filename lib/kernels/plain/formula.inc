/* The plain skeleton for a formula: what its loops on a CPU and on a GPU share. */
#include "kernels/compile/elements.inc"

// NOLINTBEGIN(bugprone-macro-parentheses): they are names and types

/* Each function has the message's two parts. With constant places, the first needs no memory. */
#define MESSAGE const struct sent_words *here, const int64_t *table
#define WORD(i) ((i) < SENT_WORDS ? here->word[(i) % SENT_WORDS] : table[(i) - SENT_WORDS])

#define ALL_PORTS    ((int)sizeof KERNEL_LEADERS - 1)
#define PLAN_WORD(i) WORD(scalar_word(ALL_PORTS, KERNEL_RATIOS, STEP_SCALARS) + (i))
#define EXTENT(axis) PLAN_WORD(PLAN_WORDS + (axis) * (1 + ALL_PORTS))
#define OWN_STRIDE(axis, p)                                                                        \
    ((axis) < KERNEL_RANK ? PLAN_WORD(PLAN_WORDS + (axis) * (1 + ALL_PORTS) + 1 + (p)) : 0)
#define STRIDE(axis, p) OWN_STRIDE(axis, LEADER(p))

#define KEPT_AXES   (~KERNEL_REDUCED & ((1U << KERNEL_RANK) - 1))
#define ALONG_AXIS  (STEP_REDUCTIONS ? __builtin_ctz(KERNEL_REDUCED | 1U << KERNEL_RANK) : 0)
#define ACROSS_AXIS __builtin_ctz(~KERNEL_REDUCED)

#define OBJECT(type, address) (*(type IN_DEVICE_MEMORY *)(address))

/* Of a position of the axes that have a bit in `axes`. Ports that step alike read their leader's
   strides, so the compiler finds one offset for all. */
INLINE uintptr_t SCOPED(offset)(MESSAGE, int leader, unsigned axes, int64_t position)
{
    int64_t offset = 0;
#pragma GCC unroll 16
    for (int i = 0; i < KERNEL_RANK; i++) {
        if (!(axes >> i & 1))
            continue;
        const int64_t rest =
            axes >> i >> 1 ? (int64_t)((uint64_t)position / (uint64_t)EXTENT(i)) : 0;
        offset += (position - rest * EXTENT(i)) * OWN_STRIDE(i, leader);
        position = rest;
    }
    return (uintptr_t)offset;
}

INLINE struct number SCOPED(scalar)(MESSAGE, int k)
{
    const int at = scalar_word(ALL_PORTS, KERNEL_RATIOS, k);
    const struct number constant = {key_of_rank((uint64_t)WORD(at)),
                                    key_of_rank((uint64_t)WORD(at + 1))};
    if (!(KERNEL_RATIOS >> k & 1))
        return constant;
    return factor_value((struct factor){constant.re, constant.im, (const void *)WORD(at + 2),
                                        (const void *)WORD(at + 3), (int32_t)WORD(at + 4),
                                        (int32_t)(WORD(at + 4) >> 32)});
}

#define READ_SCALAR(k, re_, im_)                                                                   \
    const struct number number_##k = SCOPED(scalar)(here, table, k);                               \
    const double scalar_##re_ = number_##k.re, scalar_##im_ = number_##k.im;
#define OPEN_STAGE(bytes)                                                                          \
    typedef LANE_TYPE(bytes) lane;                                                                 \
    const double one = key_of_rank((uint64_t)WORD(0));                                             \
    KERNEL_SCALARS(READ_SCALAR)                                                                    \
    KERNEL_TOTALS(NAME_KIND)
#define ADDRESS_AT(p, axes, position)                                                              \
    ((uintptr_t)WORD(1 + (p)) + SCOPED(offset)(here, table, LEADER(p), axes, position))

#if THREADS_ARE_LANES
#define ON_GPU_ROLLED _Pragma("unroll 1")
#else
#define ON_GPU_ROLLED
#endif

/* What a lane loads before it uses any: as much as its registers hold. */
#if !PLAIN_FOR_GPU || KERNEL_LOADS > 24 || KERNEL_OPERATIONS > 96 || KERNEL_FUNCTIONS ||           \
    (THREADS_ARE_LANES && KERNEL_LOADS > 12)
#define FLIGHT         1
#define EACH_FLYING(F) F(0)
#elif KERNEL_LOADS > 12 || (THREADS_ARE_LANES && KERNEL_LOADS > 4)
#define FLIGHT         2
#define EACH_FLYING(F) F(0) F(1)
#elif KERNEL_LOADS > 4 || THREADS_ARE_LANES
#define FLIGHT      4
#define EACH_FLYING EACH_OF_4
#else
#define FLIGHT      8
#define EACH_FLYING EACH_OF_8
#endif

#if STEP_REDUCTIONS

#define TAKE(k, r, a) SUM(r) = JOINED(kind_##r, SUM(r), a)
#define TAKE_PRODUCT(k, r, a, b)                                                                   \
    SUM(r) = partial_take_product((struct partial){SUM(r), 0, 0}, a, b).first

#define PARTITION                                                                                  \
    ((struct partition){PLAN_WORD(0), PLAN_WORD(1), PLAN_WORD(2), PLAN_WORD(3), PLAN_WORD(4),      \
                        PLAN_WORD(5), PLAN_WORD(6), PLAN_WORD(7)})
#define TERM_COLUMNS (KERNEL_REDUCED ? EXTENT(ALONG_AXIS) : 1)
#define TERM_ROWS    (KERNEL_REDUCED & (KERNEL_REDUCED - 1)) /* their axes */

#define AS_PARAMETER(r, kind) , double total_##r
#define AS_ARGUMENT(r, kind)  , total_##r
#define PARTIAL(r, item)                                                                           \
    OBJECT(double,                                                                                 \
           partials + sizeof(struct partial) *                                                     \
                          (uintptr_t)(place_of_partials(partition, item) * STEP_REDUCTIONS + (r)))
#define LEAVE_PARTIAL(r, kind) PARTIAL(r, item) = total_##r;
#define FIND_RESULT(p, ...)    const uintptr_t at_##p = ADDRESS_AT(p, KEPT_AXES, item.result);
#define OFFSET(k, p, width)    0

/* Leaves an item's partials, or finishes its result. */
INLINE void SCOPED(settle)(MESSAGE, uintptr_t partials, struct round round,
                           struct item item KERNEL_TOTALS(AS_PARAMETER))
{
    const struct partition partition = PARTITION;
    if (round.after > 1) {
        KERNEL_TOTALS(LEAVE_PARTIAL)
        return;
    }
    OPEN_STAGE(8)
    FINISH_PORTS(FIND_RESULT)
    FINISH_LOAD(0)
    FINISH_WORK(0)
}

#define SETTLE(item) SCOPED(settle)(here, table, partials, round, item KERNEL_TOTALS(AS_ARGUMENT))

#define JOIN_PARTIALS(r, kind)                                                                     \
    _Pragma("GCC unroll 8") for (int64_t number = item.number; number < round.before;              \
                                 number += round.after) total_##r =                                \
        JOINED(kind, total_##r, PARTIAL(r, ((struct item){item.result, number})));

#define FIND_TERMS(p, ...)                                                                         \
    const int64_t step_##p = STRIDE(ALONG_AXIS, p);                                                \
    const uintptr_t at_##p = ADDRESS_AT(p, KEPT_AXES, item.result) +                               \
                             (SCOPED(offset)(here, table, LEADER(p), TERM_ROWS, block.row) +       \
                              (uintptr_t)(block.first * step_##p));
#define FOR_BLOCKS for (int64_t number = chunk.first_block; number < chunk.end_block; number++)
#define FIND_TERMS_BLOCK                                                                           \
    const struct terms_block block = terms_block_at(partition, TERM_COLUMNS, number);              \
    STEP_PORTS(FIND_TERMS)

#undef OFFSET
#define OFFSET(k, p, width) ((i + (k) * apart) * STRIDE_OF(KERNEL_ALONG[p], step_##p, width))
#define SUM(r)              total_##r

/* An item of a later round, or one that is a single strand. */
INLINE void SCOPED(item)(MESSAGE, uintptr_t partials, struct round round, int64_t position)
{
    const struct partition partition = PARTITION;
    const struct item item = item_at(partition, round, position);
    KERNEL_TOTALS(OPEN_TOTAL)
    if (round.before) {
        KERNEL_TOTALS(JOIN_PARTIALS)
    } else {
        OPEN_STAGE(STEP_BYTES)
        const struct chunk chunk = chunk_of(partition, item);
        const int64_t apart = PLAIN_FOR_GPU ? chunk.strands : 1;
        FOR_BLOCKS
        {
            FIND_TERMS_BLOCK
            int64_t i = chunk.strand;
            ON_GPU_ROLLED
            for (; FLIGHT > 1 && i + (FLIGHT - 1) * apart < block.count; i += FLIGHT * apart) {
                EACH_FLYING(STEP_LOAD)
                EACH_FLYING(STEP_WORK)
            }
            ON_GPU_ROLLED
            for (; i < block.count; i += apart) {
                STEP_LOAD(0)
                STEP_WORK(0)
            }
        }
    }
    SETTLE(item);
}

#undef OFFSET
#undef SUM
#endif
// NOLINTEND(bugprone-macro-parentheses)

#if PLAIN_FOR_GPU
#include "kernels/plain/formula_gpu.inc"
#else
#include "kernels/plain/formula_cpu.inc"
#endif
