/* The two drivers, which interpret a program a tile at a time. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_PASS_LOOP_H
#define FERRY_KERNELS_GPU_ARITHMETIC_PASS_LOOP_H

#include "kernels/gpu/arithmetic/pass_ports.h"
#include "kernels/gpu/arithmetic/pass_totals.h"

#define FOR_LANE_WORDS(w)                                                                          \
    GPU_UNROLL                                                                                     \
    for (uint32_t w = 0; (w) < LANE_WORDS; (w)++)

#define LANE_WORD(team, lane, number, w)                                                           \
    SHARED(word, team,                                                                             \
           register_offset(team, number) +                                                         \
               (((w) << (team)->schedule.lane_bits) + (lane)) * GPU_WORD)

INLINE void read_input(const struct team *team, uint32_t lane, uint32_t source, word *to)
{
    if (source < PREVIOUS) {
        FOR_LANE_WORDS (w)
            to[w] = LANE_WORD(team, lane, source, w);
    } else {
        const word all = word_of(constant_at(team, source), team->single);
        FOR_LANE_WORDS (w)
            to[w] = all;
    }
}

#define OPERATE_CASE(name, ...)                                                                    \
    case OP_##name:                                                                                \
        FOR_LANE_WORDS (w)                                                                         \
            a[w] = operate_word(OP_##name, team->single, a[w], b[w], c[w]);                        \
        break;

/* One word at a time, each moving up in its turn, since the code for one is long. */
INLINE void extend(const struct team *team, const struct instruction *step, word *a, word *b)
{
    GPU_ROLLED
    for (int w = 0; w < LANE_WORDS; w++) {
        word result = a[0];
        GPU_UNROLL
        for (int i = 0; i < reals_in_word(team->single); i++)
            result =
                with_real(result, i, team->single,
                          run_extension(team, step, team->single, real_in(a[0], i, team->single),
                                        real_in(b[0], i, team->single)));
        GPU_UNROLL
        for (int next = 1; next < LANE_WORDS; next++) {
            a[next - 1] = a[next];
            b[next - 1] = b[next];
        }
        a[LANE_WORDS - 1] = result;
    }
}

/* `a` has the last operator's result, and gets this one's. */
INLINE void run_operator(const struct team *team, uint32_t lane, const struct instruction *step,
                         word *a)
{
    word b[LANE_WORDS] = {{0}}, c[LANE_WORDS] = {{0}};
    if (step->a != PREVIOUS)
        read_input(team, lane, step->a, a);
    if (inputs_of(step->op) > 1)
        read_input(team, lane, step->b, b);
    if (inputs_of(step->op) > 2)
        read_input(team, lane, step->c, c);
    switch (step->op) { // NOLINTBEGIN(bugprone-branch-clone)
        ARITHMETIC(OPERATE_CASE)
    default: // NOLINTEND(bugprone-branch-clone)
        if (!team->extended)
            __builtin_unreachable();
        extend(team, step, a, b);
    }
    if (step->to != NOWHERE) {
        FOR_LANE_WORDS (w)
            LANE_WORD(team, lane, step->to, w) = a[w];
    }
}

INLINE void run_take(const struct team *team, const struct pass_tile *tile, uint32_t lane,
                     uint32_t absent, const struct instruction *step, const word *previous)
{
    struct terms terms = {.lane = opaque(lane), .absent = opaque(absent), .r = step->to};
    FOR_LANE_WORDS (w) {
        terms.a[w] = previous[w];
        terms.b[w] = word_of(1, team->single);
    }
    if (step->a != PREVIOUS)
        read_input(team, lane, step->a, terms.a);
    if (step->op != OP_TAKE)
        read_input(team, lane, step->b, terms.b);
    if (step->op == OP_TAKE_MINUS_PRODUCT) {
        FOR_LANE_WORDS (w)
            terms.b[w] = operate_word(OP_NEGATE, team->single, terms.b[w], terms.b[w], terms.b[w]);
    }
    take(team, tile, &terms);
}

INLINE void run_instructions(const struct team *team, const struct pass_tile *tile, uint32_t lane)
{
    const uint32_t absent = team->reduces ? absent_terms(team, tile, lane) : 0;
    word previous[LANE_WORDS] = {{0}};
    GPU_ROLLED
    for (uint32_t i = 0; i < team->schedule.loop_instructions; i++) {
        const struct instruction step = cell_at(team, team->schedule.loop_cell + i).instruction;
        if (team->reduces && step.op >= OP_TAKE)
            run_take(team, tile, lane, absent, &step, previous);
        else
            run_operator(team, lane, &step, previous);
    }
}

INLINE void run_tile(const struct team *team, int64_t block, int64_t step)
{
    const struct pass_tile tile = tile_at(team, block, step);
    const int lanes = 1 << team->schedule.lane_bits;
    locate_rows(team, &tile);
    TEAM_BARRIER();
    FOR_SHARE (lane, team, lanes)
        load_ports(team, &tile, lane);
    TEAM_BARRIER();
    FOR_SHARE (lane, team, lanes)
        run_instructions(team, &tile, lane);
    if (!team->schedule.stores)
        return;
    TEAM_BARRIER();
    FOR_SHARE (lane, team, lanes)
        store_ports(team, &tile, lane);
    TEAM_BARRIER();
}

INLINE void run_map(const struct team *team, uint32_t number, uint32_t teams)
{
    GPU_ROLLED
    for (int64_t block = number; block < schedule_blocks(&team->schedule); block += teams)
        run_tile(team, block, 0);
}

INLINE void run_reduce(const struct team *team, uint32_t number, uint32_t teams)
{
    const struct pass_schedule *const s = &team->schedule;
    const int64_t blocks = schedule_blocks(s);
    GPU_ROLLED
    for (int64_t share = number; share < blocks * s->chunks; share += teams) {
        /* Only a pass of few blocks has chunks. */
        const uint32_t chunk = s->chunks > 1 ? (uint32_t)share / (uint32_t)blocks : 0;
        const int64_t block = share - chunk * blocks;
        struct team now = recalled(team);
        clear_totals(&now);
        GPU_ROLLED
        for (int64_t step = chunk; step < schedule_steps(s); step += s->chunks)
            run_tile(team, block, step);
        now = recalled(team);
        if (join_chunks(&now, (uint32_t)block, chunk))
            finish_block(&now, block);
        TEAM_BARRIER();
    }
}

#endif
