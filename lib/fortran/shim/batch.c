/* Batches of copies, and plans. The module owns the arrays of views. */
#include "fortran/shim/copy.h"

_Static_assert(sizeof(ferry_view) == 22 * sizeof(int64_t), "the size of type(c_view)");

/* type(batch_state) */
struct batch_state {
    int count;
    bool must_wait, has_logicals;
};

/* type(ferry_plan) */
struct plan {
    ferry_plan *handle;
    struct batch_state state;
};

static ferry_status add(struct batch_state *state, ferry_view *dst_views, ferry_view *src_views,
                        const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *dims,
                        const struct place *dst_on, const struct place *src_on)
{
    struct call call;
    call_begin(&call, "ferry_batch_add", NULL);
    TRY(call_add_pair(&call, dst, src, dims, dst_on, src_on));
    /* An empty block has no side, and would seem to be on the host. */
    if (is_empty(&call.operands[0].view))
        return FERRY_OK;
    dst_views[state->count] = call.operands[0].view;
    src_views[state->count] = call.operands[1].view;
    state->count++;
    state->must_wait |= call.must_wait;
    state->has_logicals |= call.operands[0].logical;
    return FERRY_OK;
}

void ferry_f_batch_add(struct batch_state *state, ferry_view *dst_views, ferry_view *src_views,
                       const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *dims,
                       const struct place *dst_on, const struct place *src_on, int *stat)
{
    shim_finish(add(state, dst_views, src_views, dst, src, dims, dst_on, src_on), stat);
}

static void finish_run(const struct batch_state *state, ferry_status status, ferry_stream *stream,
                       int *stat)
{
    if (status == FERRY_OK && state->must_wait && stream)
        status = ferry_stream_sync(stream);
    shim_finish(shim_library(status), stat);
}

void ferry_f_copy_batch(const struct batch_state *state, const ferry_view *dst,
                        const ferry_view *src, ferry_stream *const *stream, int *stat)
{
    finish_run(state, ferry_copy_batch(state->count, dst, src, HANDLE(stream)), HANDLE(stream),
               stat);
}

void ferry_f_plan_create(struct plan *plan, const struct batch_state *state, const ferry_view *dst,
                         const ferry_view *src, const int *flags, int *stat)
{
    const unsigned options = flags ? (unsigned)*flags : 0;
    *plan = (struct plan){.state = *state};
    /* The widest logical travels as a complex number. */
    shim_finish(
        state->has_logicals && (options & FERRY_PLAN_CONJ)
            ? shim_fail("ferry_plan_create", FERRY_ERR_ARGUMENT,
                        "the batch holds logicals, which FERRY_PLAN_CONJ does not take")
            : shim_library(ferry_plan_create(state->count, dst, src, options, &plan->handle)),
        stat);
}

EXPORTED void ferry_f_plan_run(const struct plan *plan, ferry_stream *const *stream, int *stat)
{
    finish_run(&plan->state, ferry_plan_run(plan->handle, HANDLE(stream)), HANDLE(stream), stat);
}

void ferry_f_plan_run_on(const struct plan *plan, const struct batch_state *state,
                         const ferry_view *dst, const ferry_view *src, ferry_stream *const *stream,
                         int *stat)
{
    if (plan->handle && state->count != plan->state.count)
        shim_finish(shim_fail("ferry_plan_run_on", FERRY_ERR_ARGUMENT,
                              "the batch has %d blocks that are not empty, but the plan has %d",
                              state->count, plan->state.count),
                    stat);
    else
        finish_run(state, ferry_plan_run_on(plan->handle, dst, src, HANDLE(stream)), HANDLE(stream),
                   stat);
}

EXPORTED void ferry_f_plan_destroy(struct plan *plan, int *stat)
{
    const ferry_status status = shim_library(ferry_plan_destroy(plan->handle));
    if (status == FERRY_OK)
        *plan = (struct plan){0};
    shim_finish(status, stat);
}
