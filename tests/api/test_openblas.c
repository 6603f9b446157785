/* Every typed call against its namesake in OpenBLAS, and the reductions against their exact values
   too. OpenBLAS picks its kernels by the processor, and 0.3.21 has a wrong scasum for Cooperlake.
 */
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

/* For a dense array that a call takes with this increment. */
static exact vector_element(const struct array *array, int n, int increment, int i)
{
    return array_get(array, (int64_t)(increment < 0 ? i + 1 - n : i) * increment);
}

static exact exact_result(enum routine routine, struct call call, const struct array *xs,
                          const struct array *ys)
{
    if (routine < DOTU || (routine >= ASUM && call.incx < 0))
        return 0;
    exact sum = 0, largest = 0;
    int first_largest = 0;
    for (int i = 0; i < call.n; i++) {
        const exact x = vector_element(xs, call.n, call.incx, i);
        const exact y = routine == NRM2 ? x : vector_element(ys, call.n, call.incy, i);
        sum += routine == ASUM ? magnitude(x) : routine == DOTU ? x * y : conjl(x) * y;
        const exact size = rounded(call.type, magnitude(x));
        if (creall(size) > creall(largest)) {
            largest = size;
            first_largest = i;
        }
    }
    return routine == IAMAX ? first_largest : routine == NRM2 ? sqrtl(creall(sum)) : sum;
}

static struct {
    int agreed, missed;
} verdicts[ROUTINES];

/* A faulty kernel serves one type of the four. With more misses, the exact value would be in doubt.
 */
static void assert_openblas_mostly_agreed(void)
{
    for (enum routine routine = 0; routine < ROUTINES; routine++)
        assert_true(verdicts[routine].agreed > 2 * verdicts[routine].missed);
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
    const exact expected = exact_result(routine, call, &x, &y);
    call.x = x.view.data;
    call.y = y.view.data;
    call.result = result.view.data;
    assert_ok(call_ferry(routine, device, call));
    array_download(&result);

    call.x = image_data(&x);
    call.y = image_data(&y);
    /* OpenBLAS's own sums lose accuracy as they grow. */
    const long double tolerance =
        routine == IAMAX ? 0 : (8 + sqrtl(call.n)) * call.n * epsilon(type);
    assert_near(array_get(&result, 0), expected, tolerance);
    const exact theirs = call_openblas(routine, call);
    if (cabsl(theirs - expected) <= 2 * tolerance) {
        assert_near(array_get(&result, 0), theirs, tolerance);
        verdicts[routine].agreed++;
    } else {
        print_message("OpenBLAS's %s kernel is wrong: routine %d, type %d, n = %d gives %Lg for "
                      "%Lg\n",
                      openblas_get_corename(), routine, type, call.n, creall(theirs),
                      creall(expected));
        verdicts[routine].missed++;
    }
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
    assert_openblas_mostly_agreed();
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
    assert_openblas_mostly_agreed();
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
