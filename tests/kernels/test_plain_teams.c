/* LLVM 19 aborts at a `teams` construct with no clause, on a thread that once worked in a team. */
#include "support/support.h"

#include <stdlib.h>

enum { N = 64, THREADS = 4 };

static bool doubles(int device)
{
    double x[N] = {[N - 1] = 3};
    void *there;
    if (ferry_alloc(device, FERRY_MEM_DEVICE, sizeof x, &there))
        return false;
    const bool ran = !ferry_memcpy(there, device, x, FERRY_HOST, sizeof x, FERRY_NOW) &&
                     !ferry_dscal(device, N, 2, there, 1, FERRY_NOW) &&
                     !ferry_memcpy(x, FERRY_HOST, there, device, sizeof x, FERRY_NOW);
    return !ferry_free(there) && ran && x[N - 1] == 6;
}

static void run_alone_and_in_a_team(int device)
{
    int64_t shape;
    assert_ok(ferry_device_get(device, FERRY_DEVICE_SHAPE, &shape));
    assert_int_equal(shape, FERRY_SHAPE_PLAIN);
    assert_true(doubles(device));
    int right = 0;
#pragma omp parallel for num_threads(THREADS) reduction(+ : right)
    for (int i = 0; i < THREADS; i++)
        right += doubles(device);
    assert_int_equal(right, THREADS);
}

static void the_hosts_plain_shape_runs_in_a_parallel_region(void **state)
{
    (void)state;
    run_alone_and_in_a_team(FERRY_HOST);
}

static void a_devices_plain_shape_runs_in_a_parallel_region(void **state)
{
    (void)state;
    run_alone_and_in_a_team(test_device());
}

int main(void)
{
    if (setenv("FERRY_SHAPE", "plain", 1))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_plain_shape_runs_in_a_parallel_region),
        cmocka_unit_test(a_devices_plain_shape_runs_in_a_parallel_region),
    };
    return RUN_TESTS(tests);
}
