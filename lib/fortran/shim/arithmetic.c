/* Elementwise arithmetic, reductions, GEMV, gather and scatter. */
#include <inttypes.h>
#include <string.h>

#include "fortran/shim/factor.h"
#include "fortran/shim/number.h"

/* The arguments of any routine here but GEMV and the indexed ones; those that it lacks are null. */
struct arguments {
    const CFI_cdesc_t *dst, *x, *src, *y, *alpha, *beta, *result;
    const int *flags;
    const struct place *on;
    ferry_stream *const *stream;
    bool mixed_types;
};

/* The same, as the library takes them. */
struct work {
    struct call call;
    ferry_view *dst, *x, *y, *result;
    struct factor alpha, beta;
    unsigned flags;
};

static ferry_status add_array(struct call *call, const char *name, const CFI_cdesc_t *array,
                              const struct place *on, ferry_view **view)
{
    TRY(call_add(call, name, array, on, view));
    if (is_integer_type((*view)->type))
        return shim_fail(call->routine, FERRY_ERR_ARGUMENT, "%s is %s, but must be real or complex",
                         name, type_text((*view)->type));
    return FERRY_OK;
}

static ferry_status prepare(struct work *work, const char *routine, struct arguments given)
{
    struct call *const call = &work->call;
    call_begin(call, routine, given.stream);
    work->flags = given.flags ? (unsigned)*given.flags : 0;
    if (given.dst)
        TRY(add_array(call, "dst", given.dst, given.on, &work->dst));
    TRY(add_array(call, given.x ? "x" : "src", given.x ? given.x : given.src, given.on, &work->x));
    if (given.y)
        TRY(add_array(call, "y", given.y, given.on, &work->y));
    TRY(call_conform(call, call->count));
    if (!given.mixed_types)
        TRY(call_same_type(call, call->count));

    const int type = call->operands[0].view.type;
    if (given.alpha)
        TRY(add_factor(call, "alpha", given.alpha, type, given.on, &work->alpha));
    if (given.beta)
        TRY(add_factor(call, "beta", given.beta, type, given.on, &work->beta));
    if (given.result) {
        ferry_view element;
        TRY(describe(routine, "result", given.result, &element));
        TRY(call_add_element(call, "result", &element, given.on, true, &work->result));
    }
    TRY(call_settle(call));
    if (given.alpha)
        TRY(make_scalar(&work->alpha));
    return given.beta ? make_scalar(&work->beta) : FERRY_OK;
}

/* The body of an entry point: `submit` uses `w`, the work that the arguments after it describe. */
#define RUN(routine, submit, ...)                                                                  \
    struct work w;                                                                                 \
    const ferry_status prepared =                                                                  \
        prepare(&w, routine, (struct arguments){__VA_ARGS__, .on = on, .stream = stream});         \
    shim_finish(prepared == FERRY_OK ? call_end(&w.call, submit) : prepared, stat)

#define LAST_PARAMETERS const struct place *on, ferry_stream *const *stream, int *stat

void ferry_f_axpy(const CFI_cdesc_t *alpha, const CFI_cdesc_t *x, const CFI_cdesc_t *y,
                  const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_axpy", ferry_axpy(&w.alpha.scalar, w.x, w.y, w.flags, w.call.stream), .alpha = alpha,
        .x = x, .y = y, .flags = flags);
}

void ferry_f_axpby(const CFI_cdesc_t *alpha, const CFI_cdesc_t *x, const CFI_cdesc_t *beta,
                   const CFI_cdesc_t *y, const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_axpby",
        ferry_axpby(&w.alpha.scalar, w.x, &w.beta.scalar, w.y, w.flags, w.call.stream),
        .alpha = alpha, .x = x, .beta = beta, .y = y, .flags = flags);
}

void ferry_f_axpy_sqnorm(const CFI_cdesc_t *alpha, const CFI_cdesc_t *x, const CFI_cdesc_t *y,
                         const CFI_cdesc_t *result, const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_axpy_sqnorm",
        ferry_axpy_sqnorm(&w.alpha.scalar, w.x, w.y, w.flags, w.result, w.call.stream),
        .alpha = alpha, .x = x, .y = y, .result = result, .flags = flags);
}

void ferry_f_scal(const CFI_cdesc_t *alpha, const CFI_cdesc_t *x, const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_scal", ferry_scal(&w.alpha.scalar, w.x, w.flags, w.call.stream), .alpha = alpha,
        .x = x, .flags = flags);
}

void ferry_f_swap(const CFI_cdesc_t *x, const CFI_cdesc_t *y, const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_swap", ferry_swap(w.x, w.y, w.flags, w.call.stream), .x = x, .y = y, .flags = flags);
}

void ferry_f_multiply(const CFI_cdesc_t *dst, const CFI_cdesc_t *x, const CFI_cdesc_t *y,
                      const int *flags, LAST_PARAMETERS)
{
    RUN("ferry_multiply", ferry_multiply(w.dst, w.x, w.y, w.flags, w.call.stream), .dst = dst,
        .x = x, .y = y, .flags = flags, .mixed_types = true);
}

void ferry_f_convert(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, LAST_PARAMETERS)
{
    RUN("ferry_convert", ferry_convert(w.dst, w.x, w.call.stream), .dst = dst, .src = src,
        .mixed_types = true);
}

void ferry_f_dot(const CFI_cdesc_t *x, const CFI_cdesc_t *y, const CFI_cdesc_t *result,
                 LAST_PARAMETERS)
{
    RUN("ferry_dot", ferry_dot(w.x, w.y, w.result, w.call.stream), .x = x, .y = y,
        .result = result);
}

void ferry_f_dotc(const CFI_cdesc_t *x, const CFI_cdesc_t *y, const CFI_cdesc_t *result,
                  LAST_PARAMETERS)
{
    RUN("ferry_dotc", ferry_dotc(w.x, w.y, w.result, w.call.stream), .x = x, .y = y,
        .result = result);
}

void ferry_f_sum(const CFI_cdesc_t *x, const CFI_cdesc_t *result, LAST_PARAMETERS)
{
    RUN("ferry_sum", ferry_sum(w.x, w.result, w.call.stream), .x = x, .result = result);
}

void ferry_f_asum(const CFI_cdesc_t *x, const CFI_cdesc_t *result, LAST_PARAMETERS)
{
    RUN("ferry_asum", ferry_asum(w.x, w.result, w.call.stream), .x = x, .result = result);
}

void ferry_f_nrm2(const CFI_cdesc_t *x, const CFI_cdesc_t *result, LAST_PARAMETERS)
{
    RUN("ferry_nrm2", ferry_nrm2(w.x, w.result, w.call.stream), .x = x, .result = result);
}

/* The library counts from 0, and the host adds the 1; so this call always waits. */
static ferry_status iamax(const CFI_cdesc_t *x, const CFI_cdesc_t *result, const struct place *on,
                          ferry_stream *const *stream)
{
    const char *const routine = "ferry_iamax";
    struct work w;
    ferry_view given;
    TRY(prepare(&w, routine, (struct arguments){.x = x, .on = on, .stream = stream}));
    TRY(describe(routine, "result", result, &given));
    if (given.rank != 0 || !is_integer_type(given.type) ||
        owner_of(given.data).kind == FERRY_MEM_DEVICE)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "result must be one integer on the host");

    int64_t position = 0;
    const ferry_view found = {.data = &position, .device = FERRY_HOST, .type = FERRY_I64};
    w.call.must_wait = true;
    TRY(call_end(&w.call, ferry_iamax(w.x, &found, w.call.stream)));
    position += !is_empty(w.x);

    union element narrowed;
    if (!narrow_integer(position, given.type, &narrowed))
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "the position is %" PRId64 ", which result, an %s, cannot hold", position,
                         type_text(given.type));
    memcpy(given.data, &narrowed, result->elem_len);
    if (!means_device_copy(&given, on))
        return FERRY_OK;
    /* Released programs read the host's copy, so both are set. */
    return call_end(&w.call, ferry_update_view(on->device, &given, FERRY_TO_DEVICE, w.call.stream));
}

void ferry_f_iamax(const CFI_cdesc_t *x, const CFI_cdesc_t *result, LAST_PARAMETERS)
{
    shim_finish(iamax(x, result, on, stream), stat);
}

/* A formula and not ferry_dgemv(), which takes neither every section nor a ratio. */
#define GEMV(element)                                                                              \
    "y(i) = where(alpha == 0, 0, alpha*sum(" element "*x(j))) + where(beta == 0, 0, beta*y(i))"

static ferry_status gemv(char trans, const CFI_cdesc_t *matrix, struct arguments given)
{
    const char *const routine = "ferry_gemv";
    const bool plain = trans == 'N' || trans == 'n', conjugate = trans == 'C' || trans == 'c';
    if (!plain && !conjugate && trans != 'T' && trans != 't')
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "trans is '%c', but must be 'N', 'T' or 'C'",
                         trans);

    struct call call;
    struct factor alpha, beta;
    ferry_view *a, *x, *y;
    call_begin(&call, routine, given.stream);
    TRY(add_array(&call, "a", matrix, given.on, &a));
    TRY(add_array(&call, "x", given.x, given.on, &x));
    TRY(add_array(&call, "y", given.y, given.on, &y));
    TRY(call_same_type(&call, 3));
    if (a->rank != 2 || x->rank != 1 || y->rank != 1 || x->extent[0] != a->extent[plain] ||
        y->extent[0] != a->extent[!plain])
        return shim_fail(routine, FERRY_ERR_ARGUMENT,
                         "the shapes do not fit trans = '%c': a is %s, x is %s, and y is %s", trans,
                         shape_text(a).is, shape_text(x).is, shape_text(y).is);
    TRY(add_factor(&call, "alpha", given.alpha, a->type, given.on, &alpha));
    TRY(add_factor(&call, "beta", given.beta, a->type, given.on, &beta));
    TRY(call_settle(&call));
    TRY(make_scalar(&alpha));
    TRY(make_scalar(&beta));

    const char *const formula = plain       ? GEMV("a(i,j)")
                                : conjugate ? GEMV("conj(a(j,i))")
                                            : GEMV("a(j,i)");
    TRY(shim_library_as(routine,
                        FERRY_EVAL(call.stream, formula, y, &alpha.scalar, a, x, &beta.scalar)));
    return call_end(&call, FERRY_OK);
}

void ferry_f_gemv(const char *trans, const CFI_cdesc_t *alpha, const CFI_cdesc_t *a,
                  const CFI_cdesc_t *x, const CFI_cdesc_t *beta, const CFI_cdesc_t *y,
                  LAST_PARAMETERS)
{
    const struct arguments given = {
        .alpha = alpha, .x = x, .beta = beta, .y = y, .on = on, .stream = stream};
    shim_finish(gemv(*trans, a, given), stat);
}

typedef ferry_status indexed_function(const ferry_view *, const ferry_view *, int,
                                      const ferry_view *, int64_t, const ferry_scalar *, unsigned,
                                      ferry_stream *);

static ferry_status indexed(const char *routine, indexed_function *function,
                            const CFI_cdesc_t *index, const int *dim, const int *lbound,
                            struct arguments given)
{
    struct call call;
    struct factor alpha;
    ferry_view *to, *from, *by;
    call_begin(&call, routine, given.stream);
    TRY(call_add(&call, "dst", given.dst, given.on, &to));
    TRY(call_add(&call, "src", given.src, given.on, &from));
    TRY(call_add(&call, "index", index, given.on, &by));
    TRY(call_same_type(&call, 2));
    const int dimension = dim ? *dim : 1;
    if (dimension < 1 || dimension > to->rank)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "dim is %d, but dst has rank %d", dimension,
                         to->rank);
    if (given.alpha)
        TRY(add_factor(&call, "alpha", given.alpha, to->type, given.on, &alpha));
    TRY(call_settle(&call));
    if (given.alpha)
        TRY(make_scalar(&alpha));
    return call_end(&call, function(to, from, dimension - 1, by, lbound ? *lbound : 1,
                                    given.alpha ? &alpha.scalar : NULL,
                                    given.flags ? (unsigned)*given.flags : 0, call.stream));
}

void ferry_f_gather(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *index,
                    const int *dim, const int *lbound, const CFI_cdesc_t *alpha, const int *flags,
                    LAST_PARAMETERS)
{
    const struct arguments given = {
        .dst = dst, .src = src, .alpha = alpha, .flags = flags, .on = on, .stream = stream};
    shim_finish(indexed("ferry_gather", ferry_gather, index, dim, lbound, given), stat);
}

void ferry_f_scatter(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *index,
                     const int *dim, const int *lbound, const CFI_cdesc_t *alpha, const int *flags,
                     LAST_PARAMETERS)
{
    const struct arguments given = {
        .dst = dst, .src = src, .alpha = alpha, .flags = flags, .on = on, .stream = stream};
    shim_finish(indexed("ferry_scatter", ferry_scatter, index, dim, lbound, given), stat);
}

void ferry_f_scatter_add(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, const CFI_cdesc_t *index,
                         const int *dim, const int *lbound, const CFI_cdesc_t *alpha,
                         const int *flags, LAST_PARAMETERS)
{
    const struct arguments given = {
        .dst = dst, .src = src, .alpha = alpha, .flags = flags, .on = on, .stream = stream};
    shim_finish(indexed("ferry_scatter_add", ferry_scatter_add, index, dim, lbound, given), stat);
}
