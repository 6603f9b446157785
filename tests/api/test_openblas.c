/* Every typed call against its namesake in OpenBLAS. */
#include "arrays.h"
#include "routines.h"

#include <stdlib.h>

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
