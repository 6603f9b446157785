/* Sizes as users write them. */
#include "core/size.h"
#include "support/support.h"

static void every_unit_is_a_power_of_1024(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t size;
    } sizes[] = {{"0", 0},           {" +4096 B ", 4096},
                 {"2k", 2048},       {"1M", 1 << 20},
                 {"1MB", 1 << 20},   {"1 mib", 1 << 20},
                 {"1.5Gi", 3 << 29}, {"2T", INT64_C(1) << 41},
                 {".5K", 512},       {"9223372036854775807", INT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        int64_t size = -1;
        assert_true(parse_size(sizes[i].text, &size));
        assert_int_equal(size, sizes[i].size);
    }
}

static void anything_else_is_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {"",    "K",     ".",        "-1",
                                        "2.5", "1,000", "1e6",      "1X",
                                        "1iB", "1KK",   "8388608T", "9223372036854775808"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (parse_size(texts[i], &(int64_t){0}))
            fail_msg("\"%s\" was taken", texts[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_unit_is_a_power_of_1024),
        cmocka_unit_test(anything_else_is_refused),
    };
    return RUN_TESTS(tests);
}
