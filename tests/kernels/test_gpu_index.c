/* The GPU's scheduler and index arithmetic at real launch sizes, on the model of model.h. */
#include "kernels/gpu/arithmetic/pass_schedule.h"
#include "kernels/model.h"
#include "support/support.h"

#include <string.h>

#define DST_BASE ((uintptr_t)1 << 50)
#define SRC_BASE ((uintptr_t)1 << 52)

enum { SAMPLED_TEAMS = 12, H100_THREADS = 132 * 2048 };

/* Axis i of the output is axis axes[i] of the input. */
struct permutation {
    int width, rank;
    int axes[FERRY_MAX_RANK];
    int64_t extent[FERRY_MAX_RANK];
};

static int type_of_width(int width)
{
    static const int types[] = {
        [1] = FERRY_I8, [2] = FERRY_I16, [4] = FERRY_F32, [8] = FERRY_C32, [16] = FERRY_C64};
    return types[width];
}

static void views_of(const struct permutation *p, ferry_view *dst, ferry_view *src)
{
    const int type = type_of_width(p->width);
    ferry_view input;
    assert_ok(
        ferry_view_init(&input, (void *)SRC_BASE, FERRY_HOST, type, p->rank, p->extent, NULL));
    assert_ok(ferry_view_permute(src, &input, p->axes));
    assert_ok(ferry_view_init(dst, (void *)DST_BASE, FERRY_HOST, type, p->rank, src->extent, NULL));
}

static struct move move_of(const struct permutation *permutation)
{
    ferry_view dst, src;
    struct move move;
    views_of(permutation, &dst, &src);
    move_of_copy(&move, &dst, &src, false);
    return move;
}

static struct gpu_schedule schedule_of(const struct move *move)
{
    struct gpu_schedule schedule;
    gpu_schedule_move(&schedule, move, 0);
    return schedule;
}

/* The share of the sectors' bytes that threads asked for, in percent. */
static int64_t coalescing(struct traffic traffic)
{
    return 100 * traffic.bytes / (32 * traffic.sectors);
}

static void check_accesses(const struct permutation *permutation, int least_coalescing, int unit)
{
    const struct move move = move_of(permutation);
    const struct gpu_schedule schedule = schedule_of(&move);
    const struct tally tally = model_run(&move, &schedule, SAMPLED_TEAMS);
    char text[256];
    gpu_schedule_describe(&schedule, text, sizeof text);
    print_message("loads %3d%%, stores %3d%%: %s\n", (int)coalescing(tally.loads),
                  (int)coalescing(tally.stores), text);

    assert_int_equal(schedule.operands.unit, unit);
    assert_in_range(coalescing(tally.loads), least_coalescing, 100);
    assert_in_range(coalescing(tally.stores), least_coalescing, 100);
    assert_int_equal(tally.tile_requests > 0, schedule.kernel == GPU_TILED);
    assert_int_equal(tally.bank_conflicts, 0);
    /* On average, at least half of a warp takes part in a request. */
    assert_true(tally.loads.bytes >= tally.loads.requests * 16 * unit);
    assert_true(tally.stores.bytes >= tally.stores.requests * 16 * unit);
    if (move_bytes(&move) >= 64 << 20)
        assert_true(schedule.teams * schedule.threads >= H100_THREADS);
}

static void aligned_permutations_move_whole_sectors_in_words(void **state)
{
    (void)state;
    static const struct permutation cases[] = {
        {4, 1, {0}, {1 << 28}},
        {4, 2, {1, 0}, {7264, 7264}},
        {8, 2, {1, 0}, {4096, 4096}},
        {16, 2, {1, 0}, {4096, 2048}},
        {4, 3, {0, 2, 1}, {368, 384, 384}},
        {4, 3, {2, 1, 0}, {384, 355, 384}},
        {4, 4, {1, 0, 3, 2}, {96, 96, 75, 75}},
        {4, 5, {4, 3, 2, 1, 0}, {48, 28, 28, 28, 48}},
        {4, 6, {0, 3, 2, 5, 4, 1}, {16, 10, 15, 103, 15, 15}},
        {4, 6, {3, 2, 0, 5, 1, 4}, {32, 15, 15, 32, 15, 15}},
        {4, 6, {5, 4, 3, 2, 1, 0}, {32, 5, 15, 15, 15, 112}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_accesses(&cases[i], 100, GPU_WORD);
}

/* A warp's run that starts anywhere touches one more sector: 4 of 5 are used, or 2 of 3 in a pair.
 */
static void odd_extents_are_coalesced(void **state)
{
    (void)state;
    static const int orders[][3] = {{1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int width = 4; width <= 16; width *= 2) {
        for (size_t i = 0; i < COUNT_OF(orders); i++) {
            const int *const axes = orders[i];
            const struct permutation pencil = {
                width, 3, {axes[0], axes[1], axes[2]}, {18, 33, 155}};
            check_accesses(&pencil, 75, width);
        }
        check_accesses(&(struct permutation){width, 2, {1, 0}, {5001, 4999}}, 75, width);
    }
    check_accesses(&(struct permutation){4, 6, {5, 4, 3, 2, 1, 0}, {15, 15, 15, 15, 15, 15}}, 75,
                   4);
    check_accesses(&(struct permutation){1, 2, {1, 0}, {8192, 8192}}, 100, 4);
    check_accesses(&(struct permutation){2, 2, {1, 0}, {8192, 8192}}, 100, 8);
}

static void the_model_sees_conflicts_and_scattered_loads(void **state)
{
    (void)state;
    struct move move = move_of(&(struct permutation){4, 2, {1, 0}, {1024, 1024}});
    struct gpu_schedule schedule = schedule_of(&move);
    schedule.tiled.row_skew = schedule.tiled.column_skew = 31;
    assert_true(model_run(&move, &schedule, 1).bank_conflicts > 0);

    do {
        assert_true(++move.variant < gpu_schedule_variants(&move));
        schedule = schedule_of(&move);
    } while (schedule.kernel == GPU_TILED);
    assert_int_equal(coalescing(model_run(&move, &schedule, 1).loads), 100 * 4 / 32);
}

/* Random gaps, reversals, broadcasts and misalignments. Every other case has none of them. */
static void roughen(struct rng *rng, ferry_view *dst, ferry_view *src, int width)
{
    const int64_t grain = rng_between(rng, 0, 2) ? width : (int64_t)1 << rng_between(rng, 0, 3);
    int64_t stride = width;
    for (int i = 0; i < dst->rank; i++) {
        stride += rng_between(rng, 0, 3) ? 0 : grain * rng_between(rng, 1, 4);
        dst->stride[i] = stride;
        stride *= dst->extent[i];
        static const int factors[] = {1, 1, 1, 1, 1, 1, -1, 2, 0};
        src->stride[i] *= factors[rng_between(rng, 0, COUNT_OF(factors) - 1)];
    }
    dst->data = (char *)dst->data + grain * rng_between(rng, 0, 130);
    src->data = (char *)src->data + grain * rng_between(rng, 0, 130);
}

static struct move random_move(struct rng *rng)
{
    struct permutation p = {.width = 1 << rng_between(rng, 0, 4),
                            .rank = (int)rng_between(rng, 1, rng_between(rng, 2, FERRY_MAX_RANK))};
    const int64_t multiple = rng_between(rng, 0, 2) || p.rank > 4 ? 1 : 4;
    static const int64_t longest[] = {0, 9000, 150, 30, 14, 8, 6, 5, 4};
    for (int i = 0; i < p.rank; i++) {
        const int64_t other = rng_between(rng, 0, i);
        p.axes[i] = p.axes[other];
        p.axes[other] = i;
        p.extent[i] = multiple * rng_between(rng, 1, longest[p.rank] / multiple);
    }
    ferry_view dst, src;
    views_of(&p, &dst, &src);
    if (rng_between(rng, 0, 1))
        roughen(rng, &dst, &src, p.width);

    struct move move;
    char value[16];
    rng_fill(rng, value, sizeof value);
    if (rng_between(rng, 0, 5) == 0)
        move_of_fill(&move, &dst, value);
    else
        move_of_copy(&move, &dst, &src, rng_between(rng, 0, 1));
    move.variant = (int32_t)rng_between(rng, 0, gpu_schedule_variants(&move) - 1);
    return move;
}

static void random_moves_write_each_byte_once_without_conflicts(void **state)
{
    (void)state;
    struct rng rng = rng_seeded(1);
    int reached[GPU_TILED + 1][GPU_WORD + 1][5] = {{{0}}}; /* by kernel, unit and pack */
    for (int round = 0; round < 1500; round++) {
        static const int sizes[] = {0, 0, 0, 64, 1024, 7};
        const int threads = sizes[rng_between(&rng, 0, COUNT_OF(sizes) - 1)];
        const struct move move = random_move(&rng);
        struct gpu_schedule schedule;
        gpu_schedule_move(&schedule, &move, threads);
        const struct tally tally = model_run(&move, &schedule, 0);
        assert_int_equal(tally.bytes_written, move_bytes(&move));
        if (threads % 32 == 0)
            assert_int_equal(tally.bank_conflicts, 0);
        reached[schedule.kernel][schedule.operands.unit]
               [schedule.kernel == GPU_TILED ? schedule.tiled.pack : 1]++;
    }
    assert_true(reached[GPU_CONTIGUOUS][GPU_WORD][1]);
    for (int width = 1; width <= GPU_WORD; width *= 2) {
        const int64_t pack = width <= 4 ? 4 : GPU_WORD / width;
        assert_true(reached[GPU_ROWS][width][1] && reached[GPU_ELEMENTS][width][1]);
        assert_true(reached[GPU_TILED][width][1] && reached[GPU_TILED][width * pack][pack]);
    }
}

static void runs_move_in_words_at_every_pair_of_alignments(void **state)
{
    (void)state;
    for (int dst_offset = 0; dst_offset < 128; dst_offset += 7)
        for (int src_offset = 0; src_offset < GPU_WORD; src_offset++) {
            const int64_t length = 600 + dst_offset + 3 * src_offset;
            struct move move = move_of(&(struct permutation){1, 1, {0}, {length}});
            move.nest.data[DST] += dst_offset;
            move.nest.data[SRC] += src_offset;
            const struct gpu_schedule schedule = schedule_of(&move);
            assert_int_equal(model_run(&move, &schedule, 0).bytes_written, length);
            assert_true(schedule.contiguous.words * GPU_WORD > length - 176);
        }
}

static void indices_are_wide_only_beyond_32_bits(void **state)
{
    (void)state;
    static const struct {
        struct permutation permutation;
        bool wide;
    } cases[] = {
        {{1, 1, {0}, {((int64_t)1 << 37) + 5}}, false}, /* it has no nest */
        {{8, 2, {1, 0}, {65535, 65535}}, false},
        {{8, 2, {1, 0}, {65537, 65537}}, true},
        {{4, 2, {1, 0}, {400000, 300000}}, true},
        {{1, 2, {1, 0}, {((int64_t)1 << 32) + 3, 9}}, true},
        {{1, 2, {1, 0}, {3, ((int64_t)1 << 32) + 3}}, true},
        {{1, 3, {0, 2, 1}, {1001, 4001, 8001}}, false},
        {{1, 3, {0, 2, 1}, {1001, 9001, 8001}}, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct move move = move_of(&cases[i].permutation);
        const struct gpu_schedule schedule = schedule_of(&move);
        assert_int_equal(schedule.nest.wide, cases[i].wide);
        assert_true(model_run(&move, &schedule, SAMPLED_TEAMS).bytes_written > 0);
    }
}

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
        cmocka_unit_test(aligned_permutations_move_whole_sectors_in_words),
        cmocka_unit_test(odd_extents_are_coalesced),
        cmocka_unit_test(the_model_sees_conflicts_and_scattered_loads),
        cmocka_unit_test(random_moves_write_each_byte_once_without_conflicts),
        cmocka_unit_test(runs_move_in_words_at_every_pair_of_alignments),
        cmocka_unit_test(indices_are_wide_only_beyond_32_bits),
        cmocka_unit_test(a_head_brings_a_formula_into_step_with_words),
        cmocka_unit_test(division_by_multiplication_is_exact),
    };
    return RUN_TESTS(tests);
}
