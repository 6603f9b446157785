/* The GPU's scheduling and index arithmetic, on the host. */
#include "kernels/gpu/arithmetic/pass_schedule.h"
#include "support/support.h"

#include <string.h>

#define DST_BASE ((uintptr_t)1 << 50)
#define SRC_BASE ((uintptr_t)1 << 52)

/* How the interpreter loads x and y in y = f(x, y), of floats that start so far into a word. */
static void assert_routes(int y_first, int x_first, int head, enum route x_route)
{
    static const struct program program = {
        .loop = {.ports = 2, .registers = 2},
        .single = true,
        .port = {{FERRY_F32, 0, .reads = true, .writes = true}, {FERRY_F32, 1, .reads = true}}};
    union pass_storage storage = {.pass = {.program = &program, .rank = 1, .ports = 2}};
    struct pass *const pass = &storage.pass;
    const int64_t words[] = {(int64_t)DST_BASE + 4 * (int64_t)y_first,
                             (int64_t)SRC_BASE + 4 * (int64_t)x_first, 1 << 24, 4, 4};
    memcpy(storage.bytes + offsetof(struct pass, word), words, sizeof words);
    union pass_message message;
    gpu_schedule_pass(&message, pass);
    struct feed feeds[2];
    memcpy(feeds, &message.entry[message.schedule.feeds_at], sizeof feeds);
    assert_int_equal(message.schedule.head, head);
    for (int i = 0; i < 2; i++)
        assert_int_equal(feeds[i].route, feeds[i].port ? x_route : BY_WORD);
}

static void a_head_brings_a_formula_into_step_with_words(void **state)
{
    (void)state;
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++)
            assert_routes(y, x, (4 - y) % 4, x == y ? BY_WORD : BY_ELEMENT);
}

static void division_by_multiplication_is_exact(void **state)
{
    (void)state;
    struct rng rng = rng_seeded(2);
    for (int round = 0; round < 200000; round++) {
        const uint64_t divisor = (rng_next(&rng) >> rng_between(&rng, 1, 63)) + 1;
        const uint64_t large = round % 16 ? rng_next(&rng) >> round % 64 : UINT64_MAX;
        const uint64_t n = round % 3 ? large : large / divisor * divisor - round % 2;
        assert_int_equal(gpu_divide64(n, divisor, gpu_reciprocal(divisor)), n / divisor);
        if (divisor <= UINT32_MAX)
            assert_int_equal(gpu_divide32((uint32_t)n, (uint32_t)divisor, gpu_reciprocal(divisor)),
                             (uint32_t)n / divisor);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_head_brings_a_formula_into_step_with_words),
        cmocka_unit_test(division_by_multiplication_is_exact),
    };
    return RUN_TESTS(tests);
}
