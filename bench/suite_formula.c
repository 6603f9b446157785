/* Formulas against fused loops. In the plain shape the loops are the textbook's, so run it as
   FERRY_SHAPE=plain ferry-bench formula too, and as FERRY_COMPILE=off for the interpreter. */
#include "fused_cases.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* n, for a case of 1, 2 and 3 axes. */
static const int64_t sizes[][3] = {{4 * KI, 100000, 8 * MI}, {64, 316, 2 * KI}, {16, 24, 160}};

static bool is_plain(int device)
{
    int64_t shape = 0;
    CHECK(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    return shape == FERRY_SHAPE_PLAIN;
}

static const char *peer_name(int device)
{
    return is_plain(device) ? "textbook loop" : HAVE_NATIVE ? "native fused loop" : "fused loop";
}

/* Gives the ratio if the formula ran compiled, and otherwise 0. */
static double time_fused(enum loop loop, int device, int size)
{
    const struct fused_case *const c = &fused_cases[loop];
    /* The bubble's mesh is twice as wide as it is high, and has four components. */
    const bool is_bubble = c->operands[0] == 'B';
    const int64_t n = is_bubble ? (int64_t[]){46, 160, 724}[size] : sizes[c->axes - 1][size];
    char name[64];
    snprintf(name, sizeof name, "%s %d%s", c->name, (int)(n % MI ? n : n / MI),
             c->axes == 3   ? "^3"
             : is_bubble    ? " high"
             : c->axes == 2 ? "^2"
             : n % MI       ? ""
                            : " Mi");
    if (!bench_begin(name))
        return 0;
    struct evaluation e = fused_evaluation(loop, device, n);
    struct evaluation twin = fused_evaluation(loop, FERRY_HOST, n);
    /* A GPU's machine may not be the one for which the native loops were built. */
    const bool is_native = bench_shares_memory(device);
    struct loop_call call = loop_call_of(native_loops[loop], &twin, n);
    run_formula(&e, 1);
    if (is_native)
        run_loop(&call, 1);
    else
        run_formula(&twin, 1);
    verify_and_free_twin(name, &e, &twin);

    const bool is_compiled = warm_formula(&e), is_textbook = is_plain(device) || !is_native;
    double result = 0;
    call = loop_call_of((is_textbook ? textbook_loops : native_loops)[loop], &e, n);
    if (strchr(c->operands, '1'))
        call.operands.array[strcspn(c->operands, "1")] = &result;
    struct contender both[] = {{run_formula, .context = &e}, {run_loop, .context = &call}};
    const double target = is_textbook ? 0.9 : !HAVE_NATIVE ? 0 : is_compiled ? 0.95 : 0.4;
    const double ratio =
        bench_compare(name, device, both, is_native ? peer_name(device) : "textbook loop",
                      pow((double)n, c->axes) * c->bytes_each, target);
    free_arrays(&e);
    return is_compiled ? ratio : 0;
}

static void time_all_fused(int device)
{
    double logarithms = 0;
    const int count = options.quick ? 1 : 3;
    for (enum loop loop = 0; loop < LOOPS; loop++)
        for (int size = 0; size < count; size++)
            logarithms += log(time_fused(loop, device, size));
    if (isfinite(logarithms) && bench_shares_memory(device) && !is_plain(device))
        bench_report((struct row){"formulas: geometric mean", device, peer_name(device), "ratio",
                                  exp(logarithms / LOOPS / count), 1,
                                  HAVE_NATIVE ? AT_LEAST : NO_GOAL, 1.3});
}

static void time_transposed(int device, int t, int64_t rows, int64_t columns)
{
    char name[64];
    snprintf(name, sizeof name, "transposed update %s %d x %d", type_names[t], (int)rows,
             (int)columns);
    if (!bench_begin(name))
        return;
    struct evaluation turned = {"b(j,i) = alpha*a(i,j) + beta*b(j,i)", 4,
                                .scalar = {[1].real = 0.75, [3].real = -0.5}};
    struct evaluation straight = turned;
    straight.text = "b(j,i) = alpha*a(j,i) + beta*b(j,i)";
    turned.view[0] = new_array(device, types[t], columns, rows, 0);
    turned.view[2] = new_array(device, types[t], rows, columns, 1);
    straight.view[0] = new_array(device, types[t], columns, rows, 0);
    straight.view[2] = new_array(device, types[t], columns, rows, 2);
    ferry_view transpose;
    CHECK(ferry_view_permute(&transpose, &turned.view[2], (int[]){1, 0}));
    CHECK(ferry_copy(&straight.view[2], &transpose, FERRY_NOW));
    run_formula(&turned, 1);
    run_formula(&straight, 1);
    verify(name, &turned.view[0], &straight.view[0]);
    (void)warm_formula(&turned);
    (void)warm_formula(&straight);

    struct contender both[] = {{run_formula, .context = &turned},
                               {run_formula, .context = &straight}};
    bench_compare(name, device, both, "not transposed", 3 * (double)bytes_of(&transpose), 0.7);
    free_arrays(&turned);
    free_arrays(&straight);
}

BENCH_SUITE(formula, 15)
{
    if (!HAVE_NATIVE)
        bench_note(
            "The fused loops were built without -march=native, so their rows have no target");
    const int side = options.quick ? 180 : 2896; /* of a square of about 8 Mi elements */
    int places[2];
    for (int p = 0, count = bench_places(places); p < count; p++) {
        const int device = places[p];
        if (device == FERRY_HOST && is_plain(device))
            continue;
        time_all_fused(device);
        for (int t = 0; !is_plain(device) && t < 4; t++)
            time_transposed(device, t, side, side);
        if (!is_plain(device))
            time_transposed(device, 1, options.quick ? 256 : 4 * KI, options.quick ? 128 : 2 * KI);
    }
}
