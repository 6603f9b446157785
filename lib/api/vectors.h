/* Calls that give their operands as BLAS does: a count, pointers and increments. A short one on the
   host calls its shape's row kernel at once. Any other becomes a call on views. */
#ifndef FERRY_API_VECTORS_H
#define FERRY_API_VECTORS_H

#include "api/arithmetic.h"
#include "api/check.h"
#include "core/fp_state.h"
#include "kernels/row.h"
#include "memory/memory.h"
#include "memory/pointer.h"
#include "runtime/device.h"

#include <stdatomic.h>
#include <string.h>

struct vector {
    const void *data;
    int64_t increment;
};

struct vectors {
    enum named name;
    int type, device;
    unsigned flags;
    int64_t n;
    struct vector x, y;
    struct number alpha, beta;
    void *result;
    int result_type, result_device;
};

/* A factor in the host's memory, at any address. */
INLINE struct number factor_at(const void *address, int type)
{
    float single[2] = {0};
    double value[2] = {0};
    memcpy(type_is_single(type) ? (void *)single : value, address, (size_t)type_width(type));
    return type_is_single(type) ? (struct number){single[0], single[1]}
                                : (struct number){value[0], value[1]};
}

/* Of `n` elements, which is not negative. */
ferry_status view_of_vector(ferry_view *view, const char *name, struct vector vector, int64_t n,
                            int device, int type);

INLINE bool has_y(enum named name)
{
    return named_arrays(name) == 2;
}

INLINE bool adds_nothing(const struct vectors *call)
{
    return call->name <= NAMED_AXPBY && call->alpha.re == 0 && call->alpha.im == 0 &&
           call->beta.re == 1 && call->beta.im == 0;
}

/* Whether the result is one that needs no more than a check of its range. */
INLINE bool result_is_simple(const struct vectors *call, uint64_t bytes)
{
    const uintptr_t result = (uintptr_t)call->result;
    const uint64_t width = (uint64_t)type_width(call->result_type);
    const uintptr_t last = result + width - 1;
    return result && result % (width >> type_is_complex(call->result_type)) == 0 &&
           (call->result_device == FERRY_HOST || call->result_device == call->device) &&
           last - (uintptr_t)call->x.data >= bytes + width - 1 &&
           (!has_y(call->name) || last - (uintptr_t)call->y.data >= bytes + width - 1);
}

/* Whether the vectors are dense, and nothing about them alone could be refused. */
INLINE bool is_dense(const struct vectors *call)
{
    const uint64_t width = (uint64_t)type_width(call->type), bytes = (uint64_t)call->n * width;
    const uintptr_t x = (uintptr_t)call->x.data, y = (uintptr_t)call->y.data;
    const uint64_t real_bytes = width >> type_is_complex(call->type);
    if (call->n <= 0 || call->n > VIEW_MAX_BYTES / 16 || call->x.increment != 1 || !x ||
        (x | y) % real_bytes != 0 || (named_reduces(call->name) && !result_is_simple(call, bytes)))
        return false;
    return !has_y(call->name) ||
           (call->y.increment == 1 && y && (x == y || (x - y >= bytes && y - x >= bytes)));
}

/* Of x and y, in this thread's latest short host call. */
extern QUICK_THREAD_LOCAL struct host_window latest_windows[2];

/* Any call, with all its checks. */
ferry_status submit_checked(const struct vectors *call, ferry_stream *stream);

/* The longest row that needs no threads and no chunks: of a map, and of a reduction. */
extern _Atomic int64_t short_bytes[2];

INLINE bool is_short(const struct vectors *call, const ferry_stream *stream)
{
    const int64_t most =
        atomic_load_explicit(&short_bytes[named_reduces(call->name)], memory_order_relaxed);
    return call->device == FERRY_HOST && stream == FERRY_NOW &&
           (uint64_t)call->n <= (uint64_t)most / (uint64_t)type_width(call->type);
}

/* The first port of AXPY and its kin is y, and that of a dot product is x. */
INLINE char *port_data(const struct vectors *call, int port)
{
    const bool y_leads = has_y(call->name) && call->name != NAMED_DOT;
    return (char *)(port == y_leads ? call->x.data : call->y.data);
}

/* The compiled kernel of each kind of short call, once one has been through all its checks. */
extern row_kernel *_Atomic short_kernels[NAMED_CALLS][4][2][KNOWLEDGES][KNOWLEDGES];

INLINE row_kernel *_Atomic *short_kernel_of(const struct vectors *call)
{
    return &short_kernels[call->name][call->type - FERRY_F32][call->flags != 0]
                         [knowledge_of_constant(call->alpha)][knowledge_of_constant(call->beta)];
}

/* It points into `factors`. */
INLINE struct named_variant variant_of(const struct vectors *call, struct factor factors[2])
{
    factors[0] = (struct factor){.real = call->alpha.re, .imag = call->alpha.im};
    factors[1] = (struct factor){.real = call->beta.re, .imag = call->beta.im};
    return (struct named_variant){call->name,
                                  call->type,
                                  call->flags,
                                  named_reduces(call->name) && type_is_single(call->result_type),
                                  call->name <= NAMED_SCAL ? &factors[0] : NULL,
                                  call->name == NAMED_AXPBY ? &factors[1] : NULL};
}

INLINE bool runs_in_parts(const struct vectors *call)
{
    struct factor factors[2];
    const struct named_variant variant = variant_of(call, factors);
    return named_treats_parts_alike(&variant);
}

INLINE void run_row(const struct vectors *call, row_kernel *kernel)
{
    struct step_inputs inputs;
    inputs.prefetches = inputs.streams = false;
    if (call->name <= NAMED_SCAL)
        memcpy(inputs.scalar, &call->alpha, sizeof call->alpha);
    if (call->name == NAMED_AXPBY)
        memcpy(inputs.scalar + 2, &call->beta, sizeof call->beta);
    char *const at[] = {port_data(call, 0), port_data(call, 1)};
    struct partial totals[STEP_MAX_REDUCTIONS];
    kernel(&inputs, at, call->n << runs_in_parts(call), totals);
    if (!named_reduces(call->name))
        return;
    const enum reduction kind = call->name == NAMED_NRM2    ? REDUCE_NORM
                                : call->name == NAMED_IAMAX ? REDUCE_LARGEST
                                                            : REDUCE_SUM;
    number_store(call->result, call->result_type,
                 (struct number){0 + partial_result(kind, totals[0]),
                                 type_is_complex(call->result_type) ? 0 + totals[1].first : 0});
}

/* A pass would take longer than a short row does. The result has the same bits as the pass's.
   Turning the traps off would double the time, so it is done only where a number that is not part
   of the result can raise one: in a norm's first try, in a search, and past the end with an
   infinite factor. */
INLINE void run_on_this_thread(const struct vectors *call, row_kernel *kernel)
{
    const bool holds =
        call->name >= NAMED_NRM2 || is_infinite(call->alpha) || is_infinite(call->beta);
    struct fp_state before = {0};
    if (holds)
        before = fp_hold();
    run_row(call, kernel);
    if (holds)
        fp_restore(before);
}

/* Inlined into each typed call, so that short dense vectors cost few instructions. The registry
   is not asked about vectors that lie in memory which this thread's last short call found valid.
   Infinite factors go the long way, so that this one has no code to turn traps off. */
INLINE ferry_status submit_vectors(const char *name, const struct vectors *call,
                                   ferry_stream *stream)
{
    enter_pure(name);
    const int64_t bytes = (int64_t)((uint64_t)call->n * (uint64_t)type_width(call->type));
    row_kernel *const kernel = atomic_load_explicit(short_kernel_of(call), memory_order_relaxed);
    if (__builtin_expect(
            !caller.ready || !kernel || !is_short(call, stream) || !is_dense(call) ||
                adds_nothing(call) || is_infinite(call->alpha) || is_infinite(call->beta) ||
                !window_holds(&latest_windows[0], call->x.data, bytes) ||
                (has_y(call->name) && !window_holds(&latest_windows[1], call->y.data, bytes)),
            0))
        /* Only a copy's address escapes, so the call itself can stay in registers. */
        return submit_checked((const struct vectors[]){*call}, stream);
    if (named_reduces(call->name))
        TRY(memory_check_range("result", FERRY_HOST, call->result, type_width(call->result_type)));
    run_on_this_thread(call, kernel);
    return FERRY_OK;
}

#endif
