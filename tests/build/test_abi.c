/* What a program that loads the library can count on, however that was built. */
#include "support/support.h"

#include <float.h>

/* Programs that were built against an earlier ferry.h have this layout compiled in. */
static void the_view_keeps_its_layout(void **state)
{
    (void)state;
    if (sizeof(void *) != 8)
        skip_because("the offsets are those of 64-bit machines");
    assert_int_equal(offsetof(ferry_view, data), 0);
    assert_int_equal(offsetof(ferry_view, device), 8);
    assert_int_equal(offsetof(ferry_view, type), 12);
    assert_int_equal(offsetof(ferry_view, rank), 16);
    assert_int_equal(offsetof(ferry_view, reserved32), 20);
    assert_int_equal(offsetof(ferry_view, extent), 24);
    assert_int_equal(offsetof(ferry_view, stride), 88);
    assert_int_equal(offsetof(ferry_view, reserved), 152);
    assert_int_equal(sizeof(ferry_view), 176);
    assert_int_equal(_Alignof(ferry_view), 8);
}

static void the_library_matches_its_headers(void **state)
{
    (void)state;
    assert_int_equal(ferry_version(), FERRY_VERSION);
}

/* A link with -ffast-math adds a constructor that makes the process flush them to zero. */
static void the_process_keeps_its_subnormal_numbers(void **state)
{
    (void)state;
    const volatile double half = DBL_MIN / 2, two = 2;
    assert_true(half * two == DBL_MIN);
    assert_true(DBL_MIN / two > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_view_keeps_its_layout),
        cmocka_unit_test(the_library_matches_its_headers),
        cmocka_unit_test(the_process_keeps_its_subnormal_numbers),
    };
    return RUN_TESTS(tests);
}
