/* Random formulas on random views, against a naive evaluator, the plain shape and their kernels. */
#include "api/property.h"
#include "formula/cases.h"
#include "formula/trial.h"
#include "support/child.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* On the host. The plain shape must get the same trials as the other. */
#define ALL_SHAPES_HAVE_MATHS (FERRY_DEVICE_MATHS || !FERRY_OFFLOAD_CUSTOM)

/* What shows that the trials were worth running. */
static struct {
    int results, sharp_results; /* arrays written; those with mostly tight bounds */
    int kinds[NODE_KINDS], with_ranges;
} tally;

/* Coarse numbers are often equal, or zero. */
static void fill(struct rng *rng, struct array *array, bool coarse, int64_t bound)
{
    const bool whole = array->view.type < FERRY_F32;
    if (!whole && !coarse)
        return;
    for (int64_t i = 0; i < array->count; i++) {
        const long double re = rng_between(rng, -6, 6), im = rng_between(rng, -1, 1);
        array_set(array, i, bound ? rng_between(rng, 0, bound - 1) : whole ? re : pair(re / 4, im));
    }
    array_upload(array);
}

static void allocate(struct rng *rng, struct trial_array *array, int device, bool coarse)
{
    struct shape shape = array->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extent[axis] += shape.extent[axis] == 0;
    struct array *const memory = &array->memory;
    *memory = strided_array(rng, array->on_host ? FERRY_HOST : device, array->type, &shape);
    fill(rng, memory, coarse, array->bound);
    memcpy(memory->view.extent, array->shape.extent, sizeof shape.extent);
    if (!array->written && shape.rank > 0 && rng_next(rng) % 16 == 0)
        memory->view.stride[rng_between(rng, 0, shape.rank - 1)] = 0;
    assert_ok(ferry_view_count(&memory->view, &memory->count));

    array->model = calloc((size_t)memory->count + 1, sizeof *array->model);
    if (!array->model)
        abort();
    for (int64_t i = 0; i < memory->count; i++)
        array->model[i].value = array_get(memory, i);
}

struct arguments {
    ferry_view view[TRIAL_OPERANDS];
    ferry_scalar scalar[TRIAL_OPERANDS];
    ferry_operand operand[TRIAL_OPERANDS];
    struct spelling spelling;
};

static const ferry_view *view_of(const struct trial *trial, int array)
{
    return array == NONE ? NULL : &trial->array[array].memory.view;
}

static void bind(struct arguments *to, const struct trial *trial)
{
    for (int i = 0; i < to->spelling.count; i++) {
        const struct trial_operand *const operand = &trial->operand[to->spelling.operand[i]];
        if (operand->array == NONE) {
            assert_ok(ferry_scalar_ratio(&to->scalar[i], (double)creall(operand->factor),
                                         view_of(trial, operand->numerator),
                                         view_of(trial, operand->denominator)));
            to->scalar[i].imag = (double)cimagl(operand->factor);
            to->operand[i] = (ferry_operand){NULL, &to->scalar[i]};
            continue;
        }
        ferry_view *const view = &to->view[i];
        *view = *view_of(trial, operand->array);
        if (operand->reversed)
            assert_ok(ferry_view_slice(view, view, 0, view->extent[0] - 1, view->extent[0], -1));
        to->operand[i] = (ferry_operand){view, NULL};
    }
}

static void describe(const struct arguments *call)
{
    fprintf(stderr, "%s\n", call->spelling.text);
    for (int i = 0; i < call->spelling.count; i++) {
        const ferry_view *const view = call->operand[i].view;
        const ferry_scalar *const scalar = call->operand[i].scalar;
        if (!view) {
            fprintf(stderr, "  operand %d: (%g, %g) * %p / %p\n", i, scalar->real, scalar->imag,
                    scalar->numerator, scalar->denominator);
            continue;
        }
        fprintf(stderr, "  operand %d: device %d, type %d, at %p, extent:stride", i, view->device,
                view->type, view->data);
        for (int axis = 0; axis < view->rank; axis++)
            fprintf(stderr, " %" PRId64 ":%" PRId64, view->extent[axis], view->stride[axis]);
        fputc('\n', stderr);
    }
    char passes[2048];
    if (ferry_eval_explain(call->spelling.text, call->spelling.count, call->operand, passes,
                           sizeof passes) == FERRY_OK)
        fprintf(stderr, "%s\n", passes);
}

static bool within(exact got, exact expected, long double error)
{
    return fabsl(creall(got - expected)) <= error && fabsl(cimagl(got - expected)) <= error;
}

static bool wants_same_bits;

/* A NaN's sign and payload may differ. */
static bool same_bits(long double a, long double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static bool is_right(struct trial_array *array)
{
    struct array *const memory = &array->memory;
    array_download(memory);
    struct array plain = *memory;
    plain.image = (char *)(uintptr_t)child_result(memory->image, memory->bytes);
    int64_t sharp = 0;
    for (int64_t i = 0; i < memory->count; i++) {
        const struct estimate expected = array->model[i];
        const exact got = array_get(memory, i);
        const exact other = array_get(&plain, i);
        if (wants_same_bits &&
            !(same_bits(creall(got), creall(other)) && same_bits(cimagl(got), cimagl(other)))) {
            fprintf(stderr, "element %" PRId64 " is (%La, %La), but compiled (%La, %La)\n", i,
                    creall(got), cimagl(got), creall(other), cimagl(other));
            return false;
        }
        sharp += expected.error <= 1e-2L * magnitude(expected.value) + 1e-6L;
        if (!(expected.error < INFINITY) ||
            (within(got, expected.value, expected.error) && within(got, other, 2 * expected.error)))
            continue;
        fprintf(stderr,
                "element %" PRId64 " at %p is (%.17Lg, %.17Lg), not (%.17Lg, %.17Lg) +- %Lg\n", i,
                memory->view.data, creall(got), cimagl(got), creall(expected.value),
                cimagl(expected.value), expected.error);
        return false;
    }
    tally.results++;
    tally.sharp_results += 2 * sharp >= memory->count;
    return true;
}

static void run_trial(struct rng *rng, int device, int64_t positions, bool with_maths,
                      ferry_stream *stream)
{
    static struct trial trial;
    generate_trial(&trial, rng, positions, device != FERRY_HOST, with_maths);
    const bool coarse = rng_next(rng) % 3 == 0;
    for (int i = 0; i < trial.arrays; i++)
        allocate(rng, &trial.array[i], device, coarse);
    for (int i = 0; i < trial.nodes; i++)
        tally.kinds[trial.node[i].kind]++;

    static struct arguments call;
    spell_trial(&call.spelling, &trial, rng);
    bind(&call, &trial);
    const ferry_status status =
        ferry_eval(call.spelling.text, call.spelling.count, call.operand, stream);
    const bool is_lost = trial.uses_stale_temporary && status == FERRY_ERR_ARGUMENT &&
                         strstr(ferry_last_error(), "a later pass needs that temporary");
    if (status != FERRY_OK && !is_lost) {
        describe(&call);
        assert_ok(status);
    }
    tally.with_ranges += trial.ranged != 0;
    const struct arguments kept = call;
    memset(&call, 0xEE, sizeof call); /* a queued call has its own copy */
    if (!is_lost)
        evaluate_naively(&trial);
    if (stream)
        assert_ok(ferry_stream_sync(stream));
    call = kept;

    for (int i = 0; i < trial.arrays; i++) {
        if (!trial.array[i].written || is_lost) {
            assert_unchanged(&trial.array[i].memory);
        } else if (!is_right(&trial.array[i])) {
            describe(&call);
            fail_msg("a wrong result, %s", stream ? "queued" : "not queued");
        }
        array_free(&trial.array[i].memory);
        free(trial.array[i].model);
    }
}

static void run_trials(int trials, int64_t fewest, int64_t most)
{
    memset(&tally, 0, sizeof tally);
    struct rng rng = rng_seeded((uint64_t)most);
    const int devices[] = {FERRY_HOST, test_device()};
    for (int d = 0; d < 2; d++) {
        const bool with_maths = ALL_SHAPES_HAVE_MATHS && has_maths(devices[d]);
        ferry_stream *streams[3] = {FERRY_NOW};
        assert_ok(ferry_stream_create(devices[d], FERRY_STREAM_TASKS, &streams[1]));
        assert_ok(ferry_stream_create(devices[d], FERRY_STREAM_SHARED, &streams[2]));
        for (int n = 0; n < scaled_trials(trials); n++) {
            const int64_t positions = (int64_t)((double)fewest * pow((double)most / (double)fewest,
                                                                     fabs(rng_real(&rng))));
            run_trial(&rng, devices[d], positions, with_maths, streams[n % 4 < 3 ? n % 4 : 0]);
        }
        assert_ok(ferry_stream_destroy(streams[1]));
        assert_ok(ferry_stream_destroy(streams[2]));
    }
    printf("%d of %d results had tight bounds\n", tally.sharp_results, tally.results);
    assert_true(tally.sharp_results + 3 >= 3 * tally.results / 4);
}

static void small_trials(void)
{
    run_trials(300, 1, 1500);
    /* A short run may well miss a few of the functions. */
    int missing = 0;
    for (int kind = 0; kind < NODE_KINDS; kind++) {
        assert_true(tally.kinds[kind] > 0 || (kind >= EXP && kind < SUM));
        missing += tally.kinds[kind] == 0;
    }
    assert_true(missing <= 3 || !ALL_SHAPES_HAVE_MATHS);
    assert_true(tally.with_ranges > 0);
}

static void trials_of_several_blocks_and_tiles(void)
{
    run_trials(12, 5001, 30000);
}

static void small_formulas_match_the_naive_evaluator(void **state)
{
    (void)state;
    AGAINST_PLAIN_SHAPE(small_trials);
}

static void formulas_of_several_blocks_and_tiles_match(void **state)
{
    (void)state;
    AGAINST_PLAIN_SHAPE(trials_of_several_blocks_and_tiles);
}

static void formulas_for_several_threads_match(void **state)
{
    (void)state;
    run_trials(4, 70000, 140000);
}

static void assert_bits_of_child(const ferry_view *view)
{
    fetch(view);
    for (int64_t i = 0; i < (view->rank ? view->extent[0] : 1); i++) {
        const double complex own = (double complex)at(view, i);
        assert_true(own != 0);
        assert_memory_equal(&own, child_result(&own, sizeof own), sizeof own);
    }
}

/* What the random formulas seldom have. */
static void rare_formulas(int device)
{
    const ferry_view *const z = ARRAY(device, FERRY_C64, 1000), *const t =
                                                                    SINGLE(device, FERRY_C64);
    RUN("with t, z; t = sum((z/7 + 1)*(z/3 - 0.1))", t, z);
    assert_bits_of_child(t);

    /* Complex numbers are parted into lanes out of order, but not beside a look-up. */
    const ferry_view *const w = ARRAY(device, FERRY_C64, 21);
    RUN("w(i) += z(c(i))", w, z, ARRAY(device, FERRY_I32, 21));
    assert_bits_of_child(w);

    char most_ports[1024] = "with s, x; i = 0:99; s = sum(0.1";
    for (int k = 0; k < 31; k++)
        snprintf(strchr(most_ports, 0), 32, " + x(%d*i)/7%s", k + 1, k < 30 ? "" : ")");
    const ferry_view *const x = ARRAY(device, FERRY_F64, 3100), *const s =
                                                                    SINGLE(device, FERRY_F64);
    RUN(most_ports, s, x);
    assert_bits_of_child(s);

    const ferry_view *const y = ARRAY(device, FERRY_F64, 20);
    assert_int_equal(fesetround(FE_UPWARD), 0);
    RUN("y = -((y + 0.7)*0.3)", y);
    assert_int_equal(fesetround(FE_TONEAREST), 0);
    assert_bits_of_child(y);
    free_arrays();
}

/* The CPU has loops for rows of less than a vector, for short rows and for long ones. */
static void rows_of_all_lengths(int device)
{
    static const int64_t lengths[] = {5, 16, 27, 203};
    enum { ROWS = 19 };
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        const int64_t n = lengths[i];
        const ferry_view *const a = ARRAY(device, FERRY_F64, 2 * n + 1, ROWS);
        const ferry_view *const c = ARRAY(device, FERRY_I32, n, ROWS);
        const ferry_view *const x = ARRAY(device, FERRY_F64, 10);
        const ferry_view *const y = ARRAY(device, FERRY_F64, ROWS);
        const ferry_view *const s = SINGLE(device, FERRY_F64);
        RUN("with s, a, n; k = 0:n-1; s = sum(a(k+1,i)/7 + a(2*k,i)/3 + a(n-k,i)/11)", s, a, n);
        assert_bits_of_child(s);
        const char *const sparse = "with y, a, x, c, n; k = 0:n-1; y(i) = sum(a(k,i)/7*x(c(k,i)))";
        RUN(sparse, y, a, x, c, n);
        assert_bits_of_child(y);
        exact last = 0;
        for (int64_t k = 0; k < n; k++)
            last += at(a, k + (ROWS - 1) * (2 * n + 1)) *
                    at(x, (int64_t)creall(at(c, k + (ROWS - 1) * n)));
        assert_near(at(y, ROWS - 1), last / 7, 1e-9);

        static const long double outside[] = {10, -1, INT32_MIN};
        for (int64_t k = 0; k < 3; k++) {
            const int64_t place = (int64_t[]){0, n - 1, n * ROWS - 1}[k];
            set_element(c, place, outside[k]);
            assert_fails(FERRY_EVAL(FERRY_NOW, sparse, y, a, x, c, n), FERRY_ERR_INDEX, "outside");
            set_element(c, place, 9);
        }
        free_arrays();
    }
}

/* A kernel moves the components of an array together, in whole vectors. */
static void components(int device)
{
    enum { SITES = 37 };
    for (int64_t n = 2; n <= 4; n++) {
        const int type = n == 3 ? FERRY_F64 : FERRY_F32;
        const ferry_view *const v = ARRAY(device, type, n * SITES);
        const ferry_view *const f = ARRAY(device, type, n, SITES);
        const ferry_view *const m = ARRAY(device, type, SITES);
        ferry_view by_site;
        assert_ok(ferry_view_init(&by_site, v->data, device, type, 2, (int64_t[]){n, SITES}, NULL));
        const exact before = at(v, n * SITES - 1);
        RUN("with v, f, m; v(k,i) += f(k,i)/m(i)", &by_site, f, m);
        assert_bits_of_child(v);
        assert_near(at(v, n * SITES - 1), before + at(f, n * SITES - 1) / at(m, SITES - 1), 1e-5);
        RUN("with m, v, f; i = 0:36; m(i) = sum(v(k,i)*0.1)/f(1,i)", m, &by_site, f);
        assert_bits_of_child(m);
        free_arrays();
    }
}

/* Each pass takes a compiler some tenths of a second. */
static void trials_of_all_sizes(void)
{
    run_trials(6, 1, 40001);
    rare_formulas(ferry_default_device());
    rows_of_all_lengths(ferry_default_device());
    components(ferry_default_device());
}

static void compiled_formulas_have_the_same_bits(void **state)
{
    (void)state;
    require_compiler();
    wants_same_bits = true;
    AGAINST_COMPILED(trials_of_all_sizes);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_formulas_match_the_naive_evaluator),
        cmocka_unit_test(formulas_of_several_blocks_and_tiles_match),
        cmocka_unit_test(formulas_for_several_threads_match),
        cmocka_unit_test(compiled_formulas_have_the_same_bits),
    };
    return RUN_TESTS(tests);
}
