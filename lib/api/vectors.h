/* Calls that give their operands as BLAS does: a count, pointers and increments. */
#ifndef FERRY_API_VECTORS_H
#define FERRY_API_VECTORS_H

#include "api/arithmetic.h"
#include "api/run.h"
#include "kernels/cpu/sweep.h"
#include "layout/view.h"
#include "memory/memory.h"
#include "memory/pointer.h"
#include "runtime/device.h"

struct vector {
    const void *data;
    int64_t increment;
};

struct vectors {
    enum job_kind kind;
    int type, device;
    unsigned flags;
    int64_t n;
    struct vector x, y;
    struct number alpha, beta;
    void *result;
    int result_type, result_device;
};

/* Describes the vectors as views, which any other call's checks and planner then take. */
ferry_status submit_as_views(const struct vectors *call, ferry_stream *stream);

INLINE bool has_y(enum job_kind kind)
{
    return kind == JOB_AXPBY || kind == JOB_SWAP || kind == JOB_DOT;
}

INLINE bool adds_nothing(const struct vectors *call)
{
    return call->kind == JOB_AXPBY && call->alpha.re == 0 && call->alpha.im == 0 &&
           call->beta.re == 1 && call->beta.im == 0;
}

/* Whether the result is one that needs no more than a check of its range. */
INLINE bool result_is_plain(const struct vectors *call, uint64_t bytes)
{
    const uintptr_t result = (uintptr_t)call->result;
    const uint64_t width = (uint64_t)type_width(call->result_type);
    const uintptr_t last = result + width - 1;
    return result && result % (width >> type_is_complex(call->result_type)) == 0 &&
           (call->result_device == FERRY_HOST || call->result_device == call->device) &&
           last - (uintptr_t)call->x.data >= bytes + width - 1 &&
           (!has_y(call->kind) || last - (uintptr_t)call->y.data >= bytes + width - 1);
}

/* Whether the vectors are dense, and nothing about them alone could be refused. */
INLINE bool is_plain(const struct vectors *call)
{
    const uint64_t width = (uint64_t)type_width(call->type), bytes = (uint64_t)call->n * width;
    const uintptr_t x = (uintptr_t)call->x.data, y = (uintptr_t)call->y.data;
    const uint64_t real_bytes = width >> type_is_complex(call->type);
    if (call->n <= 0 || call->n > VIEW_MAX_BYTES / 16 || call->x.increment != 1 || !x ||
        (x | y) % real_bytes != 0 || (job_reduces(call->kind) && !result_is_plain(call, bytes)))
        return false;
    return !has_y(call->kind) ||
           (call->y.increment == 1 && y && (x == y || (x - y >= bytes && y - x >= bytes)));
}

/* Of x and y, in this thread's latest short host call. */
extern QUICK_THREAD_LOCAL struct host_window latest_windows[2];

ferry_status submit_plain(const struct vectors *call, ferry_stream *stream);

/* Of a plain call: whether it is the host's, at once, and too short for threads. */
INLINE bool runs_on_this_thread(const struct vectors *call, const ferry_stream *stream)
{
    return !job_reduces(call->kind) && call->device == FERRY_HOST && stream == FERRY_NOW &&
           call->n * type_width(call->type) < THREAD_BYTES && !settings.trace_path;
}

/* A job and its plan would take longer than a short row does. */
INLINE void run_on_this_thread(const struct vectors *call)
{
    const bool scales = call->kind == JOB_SCAL;
    const struct factors factors = {call->alpha, scales ? call->alpha : call->beta, 0, false};
    row_kernel *const kernel = call->kind == JOB_SWAP
                                   ? row_kernels_for(call->type)->swap
                                   : combining_kernel(call->type, call->kind, &factors);
    if (kernel)
        kernel(&factors, (void *)(scales ? call->x.data : call->y.data), (void *)call->x.data, NULL,
               call->n << type_is_complex(call->type), NULL);
}

/* Only a copy's address escapes, so the call itself can stay in registers. */
#define COPY_OF(call) ((const struct vectors[]){*(call)})

/* Inlined into each typed call, so that short dense vectors cost few instructions. */
INLINE ferry_status submit_vectors(const char *name, const struct vectors *call,
                                   ferry_stream *stream)
{
    TRY(enter(name));
    TRY(device_check("device", call->device));
    if (adds_nothing(call) || !is_plain(call))
        return submit_as_views(COPY_OF(call), stream);

    const int64_t bytes = call->n * type_width(call->type);
    if (!runs_on_this_thread(call, stream) ||
        !window_holds(&latest_windows[0], call->x.data, bytes) ||
        (has_y(call->kind) && !window_holds(&latest_windows[1], call->y.data, bytes)))
        return submit_plain(COPY_OF(call), stream);
    run_on_this_thread(call);
    return FERRY_OK;
}

#endif
