/* The CPU devices for GCC must behave as OpenMP says that a device does. */
#include "support/support.h"

#include <omp.h>

static void each_device_has_its_own_copy(void **state)
{
    (void)state;
    assert_int_equal(omp_get_num_devices(), 4);
    int value = 10;
    for (int device = 0; device < 4; device++) {
#pragma omp target enter data map(to : value) device(device)
#pragma omp target map(alloc : value) device(device)
        value += device + 1;
    }
    assert_int_equal(value, 10);
    for (int device = 0; device < 4; device++) {
#pragma omp target exit data map(from : value) device(device)
        assert_int_equal(value, 11 + device);
    }
}

static void every_thread_knows_its_device(void **state)
{
    (void)state;
    int there = 0;
#pragma omp target parallel num_threads(3) reduction(+ : there) device(2)
    there += !omp_is_initial_device() && omp_get_device_num() == 2;
    assert_int_equal(there, 3);

    int here = 0;
#pragma omp parallel num_threads(3) reduction(+ : here)
    here += omp_is_initial_device() && omp_get_device_num() == omp_get_initial_device();
    assert_int_equal(here, 3);
}

static void a_region_leaves_the_caller_as_it_was(void **state)
{
    (void)state;
    const int limit = omp_get_thread_limit(), threads = omp_get_max_threads();
    int teams = 0;
#pragma omp target teams num_teams(5) thread_limit(2) reduction(+ : teams)
    teams++;
#pragma omp target
    omp_set_num_threads(threads + 1);
    assert_int_equal(teams, 5);
    assert_int_equal(omp_get_num_teams(), 1);
    assert_int_equal(omp_get_thread_limit(), limit);
    assert_int_equal(omp_get_max_threads(), threads);
    assert_int_equal(omp_get_default_device(), 0);
}

static void a_thread_limit_holds(void **state)
{
    (void)state;
    for (int limit = 2; limit <= 3; limit++) {
        int threads = 0;
#pragma omp target thread_limit(limit) map(tofrom : threads)
#pragma omp parallel num_threads(8) reduction(+ : threads)
        threads++;
        assert_int_equal(threads, limit);
    }
}

static void a_region_does_not_see_the_callers_team(void **state)
{
    (void)state;
    int right = 0;
#pragma omp parallel num_threads(3) reduction(+ : right)
    {
        int level = -1, threads = 0;
#pragma omp target map(tofrom : level, threads) device(1)
        {
            level = omp_get_level();
#pragma omp parallel num_threads(2) reduction(+ : threads)
            threads += omp_get_device_num() == 1;
        }
        right += level == 0 && threads == 2;
    }
    assert_int_equal(right, 3);
}

static void a_region_ends_after_its_tasks(void **state)
{
    (void)state;
    int done = 0;
    /* After this libgomp defers tasks even outside a parallel region. */
#pragma omp target nowait if (0)
    {
    }
#pragma omp target map(tofrom : done)
#pragma omp task shared(done)
    done = 1;
    assert_int_equal(done, 1);
#pragma omp taskwait
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_device_has_its_own_copy),
        cmocka_unit_test(every_thread_knows_its_device),
        cmocka_unit_test(a_region_leaves_the_caller_as_it_was),
        cmocka_unit_test(a_thread_limit_holds),
        cmocka_unit_test(a_region_does_not_see_the_callers_team),
        cmocka_unit_test(a_region_ends_after_its_tasks),
    };
    return RUN_TESTS(tests);
}
