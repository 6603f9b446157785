/* The CPU shape of gather and scatter. Their time goes on the scattered accesses, which vector
   instructions do not make faster, so one scalar build serves all processors. */
#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

#include <stdatomic.h>
#include <string.h>

struct mover {
    char *in_order, *looked_up;
    const char *index;
    int64_t count;
    bool prefetches; /* a gather's source; a scatter loses as often as it gains */
    struct number alpha;
    uint64_t first, reach; /* a sum is this thread's if its entry is at most `reach` past `first` */
};

INLINE void move_element(bool conjugate, const struct mover *row, char *looked_up, int type,
                         enum indexed_kind kind, bool changed)
{
    char *const to = kind == GATHER ? row->in_order : looked_up;
    const char *const from = kind == GATHER ? looked_up : row->in_order;
    if (!changed && kind != SCATTER_ADD) {
        memcpy(to, from, (size_t)type_width(type));
        return;
    }
    struct number value = number_at(from, type);
    if (changed)
        value = scaled_element(row->alpha, value, conjugate);
    if (kind == SCATTER_ADD) {
        const struct number sofar = number_at(to, type);
        value = (struct number){sofar.re + value.re, sofar.im + value.im};
    }
    number_store(to, type, value);
}

/* The row runs along the indexed axis, so the looked-up side has no stride of its own. The fewer
   instructions an element takes, the more cache misses the processor can overlap. */
INLINE void move_listed(const struct indexed *op, struct mover row, int type, bool changed,
                        enum indexed_kind kind, int32_t index_width, bool is_dense)
{
    enum { ENTRIES_AHEAD = 512 }; /* runs of neighbours take a fraction of a nanosecond each */
    const int64_t step = is_dense ? type_width(type) : op->nest.axis[0].stride[IN_ORDER];
    const int64_t index_step = is_dense ? index_width : op->nest.axis[0].stride[INDEX];
    const uint64_t pitch = (uint64_t)(is_dense ? type_width(type) : op->pitch),
                   base = (uint64_t)op->base;
    const uintptr_t origin = (uintptr_t)row.looked_up - base * pitch;
    const bool conjugate = op->conjugate;
#define ENTRY(ahead) index_offset(row.index + (ahead) * index_step, index_width, 0)
#define MOVE_NEXT()                                                                                \
    if (kind != SCATTER_ADD || ENTRY(0) - base - row.first <= row.reach)                           \
        move_element(conjugate, &row, (char *)(origin + ENTRY(0) * pitch), type, kind, changed);   \
    row.in_order += step;                                                                          \
    row.index += index_step
    const int64_t rest = kind == GATHER && row.prefetches ? ENTRIES_AHEAD : row.count;
#pragma GCC unroll 4
    for (; row.count > rest; row.count--) {
        __builtin_prefetch((const void *)(origin + ENTRY(ENTRIES_AHEAD) * pitch));
        MOVE_NEXT();
    }
#pragma GCC unroll 4
    for (; row.count > 0; row.count--) {
        MOVE_NEXT();
    }
}

INLINE void move_elements(const struct indexed *op, struct mover row, int type, bool changed,
                          enum indexed_kind kind, int32_t index_width)
{
    const struct axis inner = op->nest.axis[0];
    const int64_t base = op->base, pitch = op->pitch;
    const bool conjugate = op->conjugate;
    if (inner.stride[INDEX] == 0) {
        const uint64_t entry = index_offset(row.index, index_width, base);
        if (kind == SCATTER_ADD && entry - row.first > row.reach)
            return;
        for (row.looked_up += (int64_t)entry * pitch; row.count > 0; row.count--) {
            move_element(conjugate, &row, row.looked_up, type, kind, changed);
            row.in_order += inner.stride[IN_ORDER];
            row.looked_up += inner.stride[LOOKED_UP];
        }
        return;
    }
    if (!changed && inner.stride[IN_ORDER] == type_width(type) && pitch == type_width(type) &&
        inner.stride[INDEX] == index_width)
        move_listed(op, row, type, changed, kind, index_width, true);
    else
        move_listed(op, row, type, changed, kind, index_width, false);
}

INLINE void move_row_by(const struct indexed *op, struct mover row, int type, bool changed,
                        int32_t index_width)
{
    if (op->kind == GATHER)
        move_elements(op, row, type, changed, GATHER, index_width);
    else if (op->kind == SCATTER)
        move_elements(op, row, type, changed, SCATTER, index_width);
    else
        move_elements(op, row, type, changed, SCATTER_ADD, index_width);
}

INLINE void move_row_of(const struct indexed *op, struct mover row, int type, bool changed)
{
    if (op->index_width == 4)
        move_row_by(op, row, type, changed, 4);
    else
        move_row_by(op, row, type, changed, 8);
}

INLINE void move_row_as(const struct indexed *op, struct mover row, bool changed)
{
    if (op->type == FERRY_F32)
        move_row_of(op, row, FERRY_F32, changed);
    else if (op->type == FERRY_F64)
        move_row_of(op, row, FERRY_F64, changed);
    else if (op->type == FERRY_C32)
        move_row_of(op, row, FERRY_C32, changed);
    else
        move_row_of(op, row, FERRY_C64, changed);
}

/* Apart from its caller, whose variables would crowd the loops' out of the registers. */
__attribute__((noinline)) static void move_row(const struct indexed *op, const struct mover *row)
{
    if (op->scaled)
        move_row_as(op, *row, true);
    else
        move_row_as(op, *row, false);
}

/* Sums need no atomics, and keep their order, if each has one thread. So threads share the
   outermost axis, or if that is the indexed one or too short, each reads all and adds to a part of
   the target. */
static void move_share(const void *args, int part, int parts)
{
    const struct indexed *const op = args;
    const struct nest *const nest = &op->nest;
    const struct axis *const inner = &nest->axis[0], *const outer = &nest->axis[nest->rank - 1];
    const int64_t count = nest_count(nest);
    struct mover row = {.alpha = factor_value(op->alpha), .reach = UINT64_MAX};
    int64_t start = share_start(count, part, parts), end = share_start(count, part + 1, parts);
    if (op->kind == SCATTER_ADD && outer->stride[LOOKED_UP] && outer->extent >= parts) {
        start = share_start(outer->extent, part, parts) * (count / outer->extent);
        end = share_start(outer->extent, part + 1, parts) * (count / outer->extent);
    } else if (op->kind == SCATTER_ADD) {
        const int64_t first = share_start(op->extent, part, parts);
        const int64_t entries = share_start(op->extent, part + 1, parts) - first;
        row.first = (uint64_t)first;
        row.reach = (uint64_t)entries - 1;
        start = 0;
        end = entries ? count : 0;
    }

    row.prefetches = op->extent >= from_memory_bytes() / 2 / type_width(op->type) &&
                     !settings.spares_first_cache;

    struct cursor cursor;
    cursor_start(&cursor, nest, 1, start / inner->extent);
    for (int64_t column = start % inner->extent; start < end; column = 0) {
        char *at[NEST_OPERANDS];
        for (int k = 0; k < NEST_OPERANDS; k++)
            at[k] = nest->data[k] + cursor.offset[k] + column * inner->stride[k];
        row.in_order = at[IN_ORDER];
        row.looked_up = at[LOOKED_UP];
        row.index = at[INDEX];
        row.count = min64(end - start, inner->extent - column);
        move_row(op, &row);
        start += row.count;
        cursor_next(&cursor, nest, 1);
    }
}

void cpu_indexed(const struct indexed *op)
{
    const int64_t bytes = nest_count(&op->nest) * (2 * type_width(op->type) + op->index_width);
    cpu_launch(op->device, move_share, op, cpu_threads_for(bytes, thread_bytes()));
}

struct search {
    const struct indexed *op;
    _Atomic int64_t *first_bad;
};

enum { SEARCH_BLOCK = 256 }; /* repays its test, and is quick to search again */

/* With no early exit and a constant length, compilers vectorise this. */
static bool narrow_block_is_clean(const int32_t *entries, int64_t base, int64_t extent)
{
    if (base < INT32_MIN || base + extent > INT32_MAX)
        return false;
    const int32_t first = (int32_t)base, last = (int32_t)(base + extent - 1);
    int32_t bad = extent == 0;
    for (int i = 0; i < SEARCH_BLOCK; i++)
        bad |= (entries[i] < first) | (entries[i] > last);
    return !bad;
}

static void search_share(const void *args, int part, int parts)
{
    const struct search *const search = args;
    const struct indexed *const op = search->op;
    const int64_t end = share_start(op->index_count, part + 1, parts);
    int64_t at = share_start(op->index_count, part, parts);
    if (op->index_width == 4 && op->index_stride == 4)
        while (at + SEARCH_BLOCK <= end &&
               narrow_block_is_clean((const int32_t *)op->index + at, op->base, op->extent))
            at += SEARCH_BLOCK;
    for (; at < end; at++)
        if (index_offset(op->index + at * op->index_stride, op->index_width, op->base) >=
            (uint64_t)op->extent)
            break;
    int64_t first = atomic_load(search->first_bad);
    while (at < end && at < first && !atomic_compare_exchange_weak(search->first_bad, &first, at))
        ;
}

ferry_status cpu_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad)
{
    (void)lender;
    _Atomic int64_t first_bad = op->index_count;
    const struct search search = {op, &first_bad};
    cpu_launch(op->device, search_share, &search,
               cpu_threads_for(op->index_count * op->index_width, thread_bytes()));
    *bad = first_bad;
    return FERRY_OK;
}
