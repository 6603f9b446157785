/* Every typed call against its namesake in OpenBLAS. */
#include "arrays.h"

#include <cblas.h>
#include <stdlib.h>

enum routine { AXPY, AXPBY, SCAL, SCAL_REAL, SWAP, DOTU, DOTC, NRM2, ASUM, IAMAX, ROUTINES };

struct call {
    int type, n, incx, incy;
    void *x, *y, *result;
};

static const float alpha_c[] = {0.75F, -0.5F}, beta_c[] = {-0.25F, 1.5F};
static const double alpha_z[] = {0.75, -0.5}, beta_z[] = {-0.25, 1.5};

#define BY_TYPE(s, d, c, z)                                                                        \
    (type == FERRY_F32 ? (s) : type == FERRY_F64 ? (d) : type == FERRY_C32 ? (c) : (z))
#define X call.x, call.incx
#define Y call.y, call.incy

static ferry_status call_ferry(enum routine routine, int device, struct call call)
{
#define FERRY(name, ...)  ferry_##name(device, call.n, __VA_ARGS__, FERRY_NOW)
#define REDUCE(name, ...) FERRY(name, __VA_ARGS__, call.result, FERRY_HOST)
    const int type = call.type;
    switch (routine) {
    case AXPY:
        return BY_TYPE(FERRY(saxpy, 0.75F, X, Y), FERRY(daxpy, 0.75, X, Y),
                       FERRY(caxpy, alpha_c, X, Y), FERRY(zaxpy, alpha_z, X, Y));
    case AXPBY:
        return BY_TYPE(FERRY(saxpby, 0.75F, X, -2, Y), FERRY(daxpby, 0.75, X, -2, Y),
                       FERRY(caxpby, alpha_c, X, beta_c, Y), FERRY(zaxpby, alpha_z, X, beta_z, Y));
    case SCAL:
        return BY_TYPE(FERRY(sscal, 0.75F, X), FERRY(dscal, 0.75, X), FERRY(cscal, alpha_c, X),
                       FERRY(zscal, alpha_z, X));
    case SCAL_REAL:
        return BY_TYPE(FERRY(sscal, -3, X), FERRY(dscal, -3, X), FERRY(csscal, -3, X),
                       FERRY(zdscal, -3, X));
    case SWAP:
        return BY_TYPE(FERRY(sswap, X, Y), FERRY(dswap, X, Y), FERRY(cswap, X, Y),
                       FERRY(zswap, X, Y));
    case DOTU:
        return BY_TYPE(REDUCE(sdot, X, Y), REDUCE(ddot, X, Y), REDUCE(cdotu, X, Y),
                       REDUCE(zdotu, X, Y));
    case DOTC:
        return BY_TYPE(REDUCE(sdot, Y, X), REDUCE(ddot, Y, X), REDUCE(cdotc, X, Y),
                       REDUCE(zdotc, X, Y));
    case NRM2:
        return BY_TYPE(REDUCE(snrm2, X), REDUCE(dnrm2, X), REDUCE(scnrm2, X), REDUCE(dznrm2, X));
    case ASUM:
        return BY_TYPE(REDUCE(sasum, X), REDUCE(dasum, X), REDUCE(scasum, X), REDUCE(dzasum, X));
    default:
        return BY_TYPE(REDUCE(isamax, X), REDUCE(idamax, X), REDUCE(icamax, X), REDUCE(izamax, X));
    }
}

static exact complex_dot(bool conjugate, struct call call)
{
    float complex c = 0;
    double complex z = 0;
    if (call.type == FERRY_C32)
        (conjugate ? cblas_cdotc_sub : cblas_cdotu_sub)(call.n, X, Y, &c);
    else
        (conjugate ? cblas_zdotc_sub : cblas_zdotu_sub)(call.n, X, Y, &z);
    return z + c;
}

/* Returns the result of a reduction, and otherwise 0. */
static exact call_openblas(enum routine routine, struct call call)
{
#define BLAS(name, ...) cblas_##name(call.n, __VA_ARGS__)
    const int type = call.type;
    switch (routine) {
    case AXPY:
        BY_TYPE(BLAS(saxpy, 0.75F, X, Y), BLAS(daxpy, 0.75, X, Y), BLAS(caxpy, alpha_c, X, Y),
                BLAS(zaxpy, alpha_z, X, Y));
        return 0;
    case AXPBY:
        BY_TYPE(BLAS(saxpby, 0.75F, X, -2, Y), BLAS(daxpby, 0.75, X, -2, Y),
                BLAS(caxpby, alpha_c, X, beta_c, Y), BLAS(zaxpby, alpha_z, X, beta_z, Y));
        return 0;
    case SCAL:
        BY_TYPE(BLAS(sscal, 0.75F, X), BLAS(dscal, 0.75, X), BLAS(cscal, alpha_c, X),
                BLAS(zscal, alpha_z, X));
        return 0;
    case SCAL_REAL:
        BY_TYPE(BLAS(sscal, -3, X), BLAS(dscal, -3, X), BLAS(csscal, -3, X), BLAS(zdscal, -3, X));
        return 0;
    case SWAP:
        BY_TYPE(BLAS(sswap, X, Y), BLAS(dswap, X, Y), BLAS(cswap, X, Y), BLAS(zswap, X, Y));
        return 0;
    case DOTU:
    case DOTC:
        if (is_complex(type))
            return complex_dot(routine == DOTC, call);
        return type == FERRY_F32 ? BLAS(sdot, X, Y) : BLAS(ddot, X, Y);
    case NRM2:
        return BY_TYPE(BLAS(snrm2, X), BLAS(dnrm2, X), BLAS(scnrm2, X), BLAS(dznrm2, X));
    case ASUM:
        return BY_TYPE(BLAS(sasum, X), BLAS(dasum, X), BLAS(scasum, X), BLAS(dzasum, X));
    default:
        return (long double)BY_TYPE(BLAS(isamax, X), BLAS(idamax, X), BLAS(icamax, X),
                                    BLAS(izamax, X));
    }
}

static void *image_data(const struct array *array)
{
    return array->image + ((char *)array->view.data - array->block);
}

/* The device's block against the image, on which OpenBLAS has worked. */
static void compare_and_free(struct array *array)
{
    exact *const expected = malloc((size_t)array->count * sizeof *expected);
    assert_non_null(expected);
    for (int64_t i = 0; i < array->count; i++)
        expected[i] = array_get(array, i);
    array_download(array);
    for (int64_t i = 0; i < array->count; i++)
        assert_near(array_get(array, i), expected[i], 8 * epsilon(array->view.type));
    free(expected);
    array_free(array);
}

static void compare(struct rng *rng, int device, enum routine routine, struct call call)
{
    const int type = call.type;
    struct array x = dense_array(rng, device, type, 1 + (call.n - 1L) * abs(call.incx), 0);
    struct array y = dense_array(rng, device, type, 1 + (call.n - 1L) * abs(call.incy), 0);
    struct array result = dense_array(rng, FERRY_HOST,
                                      routine == IAMAX  ? FERRY_I64
                                      : routine >= NRM2 ? real_type(type)
                                                        : type,
                                      1, 0);
    array_fill(&result, routine < DOTU ? 0 : -1);
    call.x = x.view.data;
    call.y = y.view.data;
    call.result = result.view.data;
    assert_ok(call_ferry(routine, device, call));
    array_download(&result);

    call.x = image_data(&x);
    call.y = image_data(&y);
    /* OpenBLAS's own sums lose accuracy as they grow. */
    const long double tolerance = (8 + sqrtl(call.n)) * call.n * epsilon(type);
    assert_near(array_get(&result, 0), call_openblas(routine, call),
                routine == IAMAX ? 0 : tolerance);
    compare_and_free(&x);
    compare_and_free(&y);
    array_free(&result);
}

static void edges_on(int device)
{
    struct rng rng = rng_seeded(1);
    const int64_t *lengths;
    const size_t count = edge_lengths(&lengths);
    for (size_t i = 0; i < count; i++)
        for (enum routine routine = 0; routine < ROUTINES; routine++) {
            const int type = floating_types[(i + routine) % 4];
            compare(&rng, device, routine,
                    (struct call){type, (int)lengths[i], .incx = 1, .incy = 1});
        }
}

static void increments_on(int device)
{
    struct rng rng = rng_seeded(2);
    const int increments[][2] = {{2, 1}, {1, 3}, {-1, 1}, {1, -2}, {-1, -1}, {-3, -2}, {2, 2}};
    for (size_t i = 0; i < COUNT_OF(increments); i++)
        for (enum routine routine = 0; routine < ROUTINES; routine++)
            for (int t = 0; t < 4; t++) {
                /* Releases of OpenBLAS differ on this one; test_typed has the reference's rule. */
                if (routine == NRM2 && increments[i][0] < 0)
                    continue;
                compare(&rng, device, routine,
                        (struct call){floating_types[t], (int)rng_between(&rng, 2, 300),
                                      .incx = increments[i][0], .incy = increments[i][1]});
            }
}

ON_BOTH(dense_vectors_agree_at_every_edge, edges_on)
ON_BOTH(increments_of_either_sign_agree, increments_on)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_vectors_agree_at_every_edge),
        cmocka_unit_test(increments_of_either_sign_agree),
    };
    return RUN_TESTS(tests);
}
