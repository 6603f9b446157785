#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/plain/any_nest.h"
#include "kernels/plain/fp.h"
#include "runtime/transfer.h"

enum { MAX_SEARCHERS = 1024 };

/* Each searcher takes every so many entries, and leaves the first bad one for the host to compare.
 */
ferry_status plain_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad)
{
    int64_t found[MAX_SEARCHERS];
    const int device = op->device;
    const int64_t count = op->index_count, searchers = min64(divide_up(count, 64), MAX_SEARCHERS);
    const int64_t stride = op->index_stride, base = op->base, extent = op->extent;
    const int32_t width = op->index_width;
    void *scratch;
    TRY(lender->scratch(lender, device, sizeof found, &scratch));
    const uintptr_t index = (uintptr_t)op->index, results = (uintptr_t)scratch;
    const int64_t threads = THREADS_FOR(searchers);
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < threads; thread++) {
        FOR_POSITIONS (i, searchers) {
            int64_t at = i;
            while (at < count &&
                   index_offset((const char *)index + at * stride, width, base) < (uint64_t)extent)
                at += searchers;
            ((int64_t *)results)[i] = at;
        }
    }
    TRY(raw_transfer(found, FERRY_HOST, scratch, device, (size_t)searchers * sizeof *found));
    *bad = count;
    for (int64_t i = 0; i < searchers; i++)
        *bad = min64(*bad, found[i]);
    return FERRY_OK;
}

INLINE void add_atomically(char *to, int type, struct number value)
{
    for (int part = 0; part <= type_is_complex(type); part++) {
        const double term = part ? value.im : value.re;
        if (type_is_single(type) && is_tiny_float((float)term)) {
            add_tiny_float((float *)to + part, (float)term);
        } else if (type_is_single(type)) {
#pragma omp atomic
            ((float *)to)[part] += (float)term;
        } else {
#pragma omp atomic
            ((double *)to)[part] += term;
        }
    }
}

INLINE void copy_bits(char *to, const char *from, int type)
{
    typedef uint32_t __attribute__((may_alias)) four_bytes;
    typedef uint64_t __attribute__((may_alias)) eight_bytes;
    for (int part = 0; part <= type_is_complex(type); part++)
        if (type_is_single(type))
            ((four_bytes *)to)[part] = ((const four_bytes *)from)[part];
        else
            ((eight_bytes *)to)[part] = ((const eight_bytes *)from)[part];
}

/* A function of its own, or GCC 15 crashes on the loop that calls it. */
INLINE void indexed_element(const struct indexed *op, int64_t position)
{
    _Static_assert(IN_ORDER == 0 && LOOKED_UP == 1 && INDEX == 2, "as struct addresses has them");
    const struct addresses at = locate(&op->nest, position);
    char *const in_order = (char *)at.first;
    char *const looked_up =
        (char *)at.second +
        (int64_t)index_offset((const char *)at.third, op->index_width, op->base) * op->pitch;
    char *const to = op->kind == GATHER ? in_order : looked_up;
    const char *const from = op->kind == GATHER ? looked_up : in_order;
    if (op->kind != SCATTER_ADD && !op->scaled) {
        copy_bits(to, from, op->type);
        return;
    }
    const struct number value =
        scaled_element(factor_value(op->alpha), number_at(from, op->type), op->conjugate);
    if (op->kind == SCATTER_ADD)
        add_atomically(to, op->type, value);
    else
        number_store(to, op->type, value);
}

void plain_indexed(const struct indexed *op)
{
    const int device = op->device;
    const int64_t count = nest_count(&op->nest), threads = THREADS_FOR(count);
    SEND(struct indexed, op, sizeof *op - nest_unused_bytes(&op->nest));
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct indexed, here);
        ENTER_FP;
        FOR_POSITIONS (i, count)
            indexed_element(here, i);
        LEAVE_FP;
    }
}
