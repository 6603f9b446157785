#include "evaluation.h"

#include <math.h>
#include <string.h>

enum { PERIOD = 65521 /* a prime, so that no two columns are alike */ };

const int types[] = {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64};
const char *const type_names[] = {"f32", "f64", "c32", "c64"};

static bool is_single(int type)
{
    return type == FERRY_F32 || type == FERRY_C32;
}

int parts_of(int type)
{
    return type == FERRY_C32 || type == FERRY_C64 ? 2 : 1;
}

static int64_t count_of(const ferry_view *view)
{
    int64_t count = 0;
    CHECK(ferry_view_count(view, &count));
    return count;
}

size_t bytes_of(const ferry_view *view)
{
    return (size_t)count_of(view) * ferry_type_size(view->type);
}

double first_value(int seed, int64_t position)
{
    const uint32_t mixed =
        (uint32_t)(position % PERIOD + 1) * 2654435761U + (uint32_t)seed * 40503U;
    const uint32_t bits = (mixed ^ mixed >> 15) * 2246822519U >> 28;
    return (bits & 8 ? -0.125 : 0.125) * (4 + (bits & 7));
}

ferry_view new_array(int device, int type, int64_t rows, int64_t columns, int seed)
{
    static union {
        float floats[PERIOD];
        double doubles[PERIOD];
    } pattern;
    for (int i = 0; i < PERIOD; i++)
        if (is_single(type))
            pattern.floats[i] = (float)first_value(seed, i);
        else
            pattern.doubles[i] = first_value(seed, i);
    const size_t period = is_single(type) ? sizeof pattern.floats : sizeof pattern.doubles;
    const size_t bytes = (size_t)(rows * (columns ? columns : 1)) * ferry_type_size(type);
    char *const data = bench_alloc(device, bytes);
    for (size_t at = 0; at < bytes; at += period)
        CHECK(ferry_memcpy(data + at, device, &pattern, FERRY_HOST,
                           bytes - at < period ? bytes - at : period, FERRY_NOW));
    ferry_view view;
    CHECK(ferry_view_init(&view, data, device, type, columns ? 2 : 1, (int64_t[]){rows, columns},
                          NULL));
    return view;
}

static double real_number(const ferry_view *view, int64_t position)
{
    union {
        float single;
        double wide;
    } number;
    const size_t size = is_single(view->type) ? sizeof number.single : sizeof number.wide;
    CHECK(ferry_memcpy(&number, FERRY_HOST, (char *)view->data + (size_t)position * size,
                       view->device, size, FERRY_NOW));
    return is_single(view->type) ? number.single : number.wide;
}

void verify_number(const char *name, const ferry_view *view, int64_t position, double expected)
{
    const double got = real_number(view, position);
    if (!(fabs(got - expected) <= (is_single(view->type) ? 1e-5 : 1e-9) * (1 + fabs(expected))))
        bench_fail("%s gave %.17g for %.17g", name, got, expected);
}

void verify(const char *name, const ferry_view *got, const ferry_view *expected)
{
    const int64_t count = count_of(got) * parts_of(got->type);
    for (int64_t i = count - 1; i >= 0; i -= count / 300 | 1)
        verify_number(name, got, i, real_number(expected, i));
}

ferry_view new_box(int device, int64_t columns, int64_t rows, int64_t planes, int seed)
{
    ferry_view view = new_array(device, FERRY_F64, columns * rows * planes, 0, seed);
    CHECK(ferry_view_init(&view, view.data, device, FERRY_F64, 3,
                          (int64_t[]){columns, rows, planes}, NULL));
    return view;
}

static void bind(ferry_operand *operands, const struct evaluation *e)
{
    for (int i = 0; i < e->count; i++)
        operands[i] = e->view[i].data ? (ferry_operand){&e->view[i], NULL}
                                      : (ferry_operand){NULL, &e->scalar[i]};
}

void run_formula(void *evaluation, int64_t repeats)
{
    const struct evaluation *const e = evaluation;
    ferry_operand operands[LOOP_OPERANDS];
    bind(operands, e);
    for (; repeats > 0; repeats--)
        CHECK(ferry_eval(e->text, e->count, operands, FERRY_NOW));
}

bool warm_formula(struct evaluation *e)
{
    static char passes[16 * KI];
    ferry_operand operands[LOOP_OPERANDS];
    bind(operands, e);
    /* A short pass beside long ones would take minutes to get its kernel, and needs none. */
    const double give_up = bench_now() + 2;
    for (int64_t repeats = 1;;) {
        const double start = bench_now();
        run_formula(e, repeats);
        repeats *= bench_now() - start < 0.01 ? 2 : 1;
        CHECK(ferry_eval_explain(e->text, e->count, operands, passes, sizeof passes));
        const bool is_warming = strstr(passes, "once it has run") && bench_now() < give_up;
        if (options.quick || !(is_warming || strstr(passes, "being compiled")))
            return !strstr(passes, "interpreted") || strstr(passes, "once it has run");
    }
}

void verify_and_free_twin(const char *name, const struct evaluation *e,
                          const struct evaluation *twin)
{
    for (int i = 0; i < e->count; i++)
        if (e->view[i].data) {
            if (e->view[i].type != FERRY_I32)
                verify(name, &e->view[i], &twin->view[i]);
            CHECK(ferry_free(twin->view[i].data));
        }
}

void free_arrays(const struct evaluation *e)
{
    for (int i = 0; i < e->count; i++)
        CHECK(ferry_free(e->view[i].data));
}

struct loop_call loop_call_of(fused_loop *loop, const struct evaluation *e, int64_t n)
{
    struct loop_call call = {loop, {.n = n, .device = e->view[0].device}};
    for (int i = 0; i < e->count; i++) {
        call.operands.array[i] = e->view[i].data;
        call.operands.scalar[i] = e->scalar[i].real;
    }
    return call;
}

void run_loop(void *context, int64_t repeats)
{
    const struct loop_call *const call = context;
    for (; repeats > 0; repeats--)
        call->loop(&call->operands);
}
