/* Elementwise arithmetic, reductions, gather and scatter. */
#include <inttypes.h>
#include <string.h>

#include "fortran/number.h"
#include "fortran/operand.h"

/* type(ferry_scalar). It reaches the shim as any derived type would, so a tag tells it apart. */
struct ratio {
    int64_t tag;
    double factor;
    void *parts[2]; /* the numerator and the denominator, or null */
    int32_t types[2];
};

static const int64_t ratio_tag = 0x6f69746172726566;
static const char *const part_names[] = {"numerator", "denominator"};

static ferry_status make_ratio(struct ratio *ratio, const CFI_cdesc_t *const parts[2],
                               const CFI_cdesc_t *factor)
{
    const char *const routine = "ferry_ratio";
    union element value = {.f64 = {1}};
    if (factor)
        TRY(read_number(routine, "factor", factor, FERRY_F64, &value));
    for (int i = 0; i < 2; i++) {
        ferry_view view;
        if (!parts[i])
            continue;
        TRY(describe(routine, part_names[i], parts[i], &view));
        /* Only its address is kept, and only Ferry's memory is sure not to be a temporary. */
        if (view.rank != 0 || is_integer_type(view.type) || owner_of(view.data).kind == 0)
            return shim_fail(routine, FERRY_ERR_ARGUMENT,
                             "%s must be one real or complex element from ferry_alloc",
                             part_names[i]);
        ratio->parts[i] = view.data;
        ratio->types[i] = view.type;
    }
    ratio->factor = value.f64[0];
    ratio->tag = ratio_tag;
    return FERRY_OK;
}

void ferry_f_ratio(struct ratio *ratio, const CFI_cdesc_t *numerator,
                   const CFI_cdesc_t *denominator, const CFI_cdesc_t *factor, int *stat)
{
    *ratio = (struct ratio){0};
    shim_finish(make_ratio(ratio, (const CFI_cdesc_t *[]){numerator, denominator}, factor), stat);
}

/* A factor of a call. The parts of a ratio are operands, so their device is settled with the rest.
 */
struct factor {
    double real, imag;
    ferry_view *parts[2];
    ferry_scalar scalar;
};

static ferry_status add_factor(struct call *call, const char *name, const CFI_cdesc_t *given,
                               int type, struct factor *factor)
{
    *factor = (struct factor){0};
    if (given->type != CFI_type_struct) {
        union element value;
        TRY(read_number(call->routine, name, given, type, &value)); /* only to check that it fits */
        TRY(read_number(call->routine, name, given, FERRY_C64, &value));
        factor->real = value.f64[0];
        factor->imag = value.f64[1];
        return FERRY_OK;
    }

    const struct ratio *const ratio = given->base_addr;
    if (given->rank != 0 || given->elem_len != sizeof *ratio || ratio->tag != ratio_tag)
        return shim_fail(call->routine, FERRY_ERR_ARGUMENT,
                         "%s is neither a number nor what ferry_ratio gave", name);
    factor->real = ratio->factor;
    for (int i = 0; i < 2; i++)
        if (ratio->parts[i])
            TRY(call_add_element(call, name,
                                 &(ferry_view){.data = ratio->parts[i], .type = ratio->types[i]},
                                 false, &factor->parts[i]));
    return FERRY_OK;
}

/* After call_settle(). */
static ferry_status make_scalar(struct factor *factor)
{
    ferry_view *const *const parts = factor->parts;
    return shim_library(parts[0] || parts[1]
                            ? ferry_scalar_ratio(&factor->scalar, factor->real, parts[0], parts[1])
                            : ferry_scalar_init(&factor->scalar, factor->real, factor->imag));
}

/* The arguments of any routine here but gather and scatter; those that it lacks are null. */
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
    if (!array)
        return FERRY_OK;
    TRY(call_add(call, name, array, on, NULL, view));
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
    TRY(add_array(call, "dst", given.dst, given.on, &work->dst));
    TRY(add_array(call, given.x ? "x" : "src", given.x ? given.x : given.src, given.on, &work->x));
    TRY(add_array(call, "y", given.y, given.on, &work->y));
    TRY(call_conform(call, call->count));
    if (!given.mixed_types)
        TRY(call_same_type(call, call->count));

    const int type = call->operands[0].view.type;
    if (given.alpha)
        TRY(add_factor(call, "alpha", given.alpha, type, &work->alpha));
    if (given.beta)
        TRY(add_factor(call, "beta", given.beta, type, &work->beta));
    if (given.result) {
        ferry_view element;
        TRY(describe(routine, "result", given.result, &element));
        TRY(call_add_element(call, "result", &element, true, &work->result));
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
    return FERRY_OK;
}

void ferry_f_iamax(const CFI_cdesc_t *x, const CFI_cdesc_t *result, LAST_PARAMETERS)
{
    shim_finish(iamax(x, result, on, stream), stat);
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
    TRY(call_add(&call, "dst", given.dst, given.on, NULL, &to));
    TRY(call_add(&call, "src", given.src, given.on, NULL, &from));
    TRY(call_add(&call, "index", index, given.on, NULL, &by));
    TRY(call_same_type(&call, 2));
    const int dimension = dim ? *dim : 1;
    if (dimension < 1 || dimension > to->rank)
        return shim_fail(routine, FERRY_ERR_ARGUMENT, "dim is %d, but dst has rank %d", dimension,
                         to->rank);
    if (given.alpha)
        TRY(add_factor(&call, "alpha", given.alpha, to->type, &alpha));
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
