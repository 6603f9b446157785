/* The running totals of a pass's reductions, from a tile's terms to the finish.

   A total's number is that of the tile's element that it takes, less any bits above `total_bits`.
   So from the low end it has the bits of a reduced column, of a result, and of a reduced row. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_PASS_TOTALS_H
#define FERRY_KERNELS_GPU_ARITHMETIC_PASS_TOTALS_H

#include "formula/partial.h"
#include "kernels/gpu/arithmetic/arrival.h"
#include "kernels/gpu/arithmetic/pass_team.h"

INLINE uint32_t total_offset(const struct team *team, uint32_t r, uint32_t part, uint32_t i)
{
    const struct pass_schedule *const s = &team->schedule;
    return s->totals_at + (((r * s->parts + part) << s->total_bits) + i) * (uint32_t)sizeof(double);
}

#define TOTAL_PART(team, r, part, i) SHARED(double, team, total_offset(team, r, part, i))

INLINE enum reduction kind_of(const struct team *team, uint32_t r)
{
    return ENTRY(uint8_t, team, team->schedule.kinds_at, r);
}

INLINE struct partial total_at(const struct team *team, enum reduction kind, uint32_t r, uint32_t i)
{
    if (reduction_folds(kind))
        return (struct partial){TOTAL_PART(team, r, 0, i), 0, 0};
    return (struct partial){TOTAL_PART(team, r, 0, i), TOTAL_PART(team, r, 1, i),
                            TOTAL_PART(team, r, 2, i)};
}

INLINE void set_total(const struct team *team, enum reduction kind, uint32_t r, uint32_t i,
                      const struct partial *total)
{
    TOTAL_PART(team, r, 0, i) = total->first;
    if (!reduction_folds(kind)) {
        TOTAL_PART(team, r, 1, i) = total->second;
        TOTAL_PART(team, r, 2, i) = total->third;
    }
}

INLINE void clear_totals(const struct team *team)
{
    const int bits = team->schedule.total_bits;
    FOR_SHARE (i, team, team->schedule.reductions << bits) {
        const enum reduction kind = kind_of(team, i >> bits);
        const struct partial empty = partial_empty(kind);
        set_total(team, kind, i >> bits, low_bits(i, bits), &empty);
    }
}

/* In the tile, of a lane's real number i. */
INLINE uint32_t lane_element(const struct team *team, uint32_t lane, uint32_t i)
{
    const uint32_t together = (uint32_t)reals_in_word(team->single);
    return ((i / together << team->schedule.lane_bits) + lane) * together + i % together;
}

/* A bit for each of a lane's real numbers that lies outside the pass. */
INLINE uint32_t absent_terms(const struct team *team, const struct pass_tile *tile, uint32_t lane)
{
    const struct pass_schedule *const s = &team->schedule;
    const bool whole = tile->terms >> s->term_bits && tile->columns >> s->column_bits;
    uint32_t absent = 0;
    GPU_ROLLED
    for (uint32_t i = whole ? 0 : LANE_BYTES / (uint32_t)real_bytes(team->single); i-- > 0;) {
        const uint32_t element = lane_element(team, lane, i);
        absent = 2 * absent + ((low_bits(element, s->column_bits) >= tile->columns) |
                               (element >> (s->column_bits + s->kept_bits) >= tile->terms));
    }
    return absent;
}

INLINE int64_t term_position(const struct team *team, const struct pass_tile *tile,
                             uint32_t element)
{
    const struct pass_schedule *const s = &team->schedule;
    const int64_t row = tile->term + (element >> (s->column_bits + s->kept_bits));
    return s->reduces_columns ? row * s->columns + tile->column + low_bits(element, s->column_bits)
                              : row;
}

/* A lane's terms for reduction r: the products of a and b. */
struct terms {
    uint32_t lane, absent, r;
    word a[LANE_WORDS], b[LANE_WORDS];
};

INLINE double term_of(const struct team *team, const struct terms *terms, enum reduction kind,
                      int w, int i)
{
    const double product =
        real_in(terms->a[w], i, team->single) * real_in(terms->b[w], i, team->single);
    const bool absent = terms->absent >> (w * reals_in_word(team->single) + i) & 1;
    return absent ? partial_empty(kind).first : product;
}

/* Totals that a lane's words share stay in registers between them. */
INLINE void take_folding(const struct team *team, const struct terms *terms, enum reduction kind)
{
    const struct pass_schedule *const s = &team->schedule;
    const int together = reals_in_word(team->single);
    const bool shared = s->total_bits < s->column_bits + row_bits(team);
    word_of_doubles pairs[2];
    GPU_UNROLL
    for (int w = 0; w < LANE_WORDS; w++) {
        const uint32_t first = lane_element(team, terms->lane, (uint32_t)(w * together));
        const uint32_t offset = total_offset(team, terms->r, 0, low_bits(first, s->total_bits));
        GPU_UNROLL
        for (int p = 0; p < together / 2; p++)
            if (w == 0 || !shared)
                pairs[p] = SHARED(word_of_doubles, team, offset + p * GPU_WORD);
        GPU_UNROLL
        for (int i = 0; i < together; i++) {
            const struct partial before = {pairs[i / 2][i % 2], 0, 0};
            pairs[i / 2][i % 2] =
                partial_take(kind, before, term_of(team, terms, kind, w, i), 0).first;
        }
        GPU_UNROLL
        for (int p = 0; p < together / 2; p++)
            if (w == LANE_WORDS - 1 || !shared)
                SHARED(word_of_doubles, team, offset + p * GPU_WORD) = pairs[p];
    }
}

/* For the other methods, which are long: one word at a time, each moving up in its turn. */
INLINE void take_in_turn(const struct team *team, const struct pass_tile *tile, struct terms *terms,
                         enum reduction kind)
{
    const int together = reals_in_word(team->single);
    GPU_ROLLED
    for (int w = 0; w < LANE_WORDS; w++) {
        GPU_UNROLL
        for (int i = 0; i < together; i++) {
            const uint32_t element = lane_element(team, terms->lane, (uint32_t)(w * together + i));
            const uint32_t number = low_bits(element, team->schedule.total_bits);
            const struct partial before = total_at(team, kind, terms->r, number);
            const struct partial after = partial_take(
                kind, before, term_of(team, terms, kind, 0, i), term_position(team, tile, element));
            set_total(team, kind, terms->r, number, &after);
        }
        terms->absent >>= together;
        GPU_UNROLL
        for (int next = 1; next < LANE_WORDS; next++) {
            terms->a[next - 1] = terms->a[next];
            terms->b[next - 1] = terms->b[next];
        }
    }
}

#define TAKE_CASE(name, ...)                                                                       \
    case REDUCE_##name:                                                                            \
        if (reduction_folds(REDUCE_##name))                                                        \
            take_folding(team, terms, REDUCE_##name);                                              \
        else                                                                                       \
            take_in_turn(team, tile, terms, REDUCE_##name);                                        \
        break;

INLINE void take(const struct team *team, const struct pass_tile *tile, struct terms *terms)
{
    switch (kind_of(team, terms->r)) {
        REDUCTIONS(TAKE_CASE)
    }
}

/* The bits of a total's number that lie below those of its result. */
INLINE int column_total_bits(const struct pass_schedule *s)
{
    return s->reduces_columns ? (int)min64(s->column_bits, s->total_bits) : 0;
}

/* Halves the totals until each result has one: first over the rows, then over the columns. */
INLINE void join_totals(const struct team *team)
{
    const struct pass_schedule *const s = &team->schedule;
    const int results = schedule_result_bits(s), below = column_total_bits(s);
    GPU_ROLLED
    for (int left = s->total_bits - 1; left >= results; left--) {
        const bool rows = left >= results + below;
        const int bit = rows ? left : left - results;
        TEAM_BARRIER();
        FOR_SHARE (pair, team, s->reductions << left) {
            const uint32_t r = pair >> left, j = low_bits(pair, left);
            const uint32_t i = rows ? j : (j >> bit << below) + low_bits(j, bit);
            const enum reduction kind = kind_of(team, r);
            const struct partial x = total_at(team, kind, r, i);
            const struct partial y = total_at(team, kind, r, i + (1U << bit));
            const struct partial joined = partial_join(kind, x, y);
            set_total(team, kind, r, i, &joined);
        }
    }
    TEAM_BARRIER();
}

/* In scratch memory. `slot` counts the chunks of all blocks. */
#define CHUNK_PART(s, slot, r, part, result)                                                       \
    DEVICE_OBJECT(double,                                                                          \
                  (s)->partials +                                                                  \
                      (uintptr_t)((((((slot) * (s)->reductions + (r)) * (s)->parts + (part))       \
                                    << schedule_result_bits(s)) +                                  \
                                   (result)) *                                                     \
                                  8))

INLINE void publish_chunk(const struct team *team, uint32_t slot)
{
    const struct pass_schedule *const s = &team->schedule;
    const int results = schedule_result_bits(s);
    FOR_SHARE (i, team, s->reductions << results) {
        const uint32_t r = i >> results, result = low_bits(i, results);
        const uint32_t parts = reduction_folds(kind_of(team, r)) ? 1 : s->parts;
        GPU_ROLLED
        for (uint32_t part = 0; part < parts; part++)
            CHUNK_PART(s, slot, r, part, result) =
                TOTAL_PART(team, r, part, result << column_total_bits(s));
    }
}

/* Deals `count` chunks, whose slots are `step` apart, to the totals of each result. */
INLINE void collect_chunks(const struct team *team, uint32_t first, uint32_t count, uint32_t step)
{
    const struct pass_schedule *const s = &team->schedule;
    const int results = schedule_result_bits(s), below = column_total_bits(s);
    FOR_SHARE (number, team, s->reductions << s->total_bits) {
        const uint32_t r = number >> s->total_bits, i = low_bits(number, s->total_bits);
        const uint32_t result = low_bits(i >> below, results);
        const enum reduction kind = kind_of(team, r);
        struct partial total = partial_empty(kind);
        GPU_ROLLED
        for (uint32_t c = (i >> (below + results) << below) + low_bits(i, below); c < count;
             c += 1U << (s->total_bits - results)) {
            const uint32_t slot = first + c * step;
            struct partial next = {CHUNK_PART(s, slot, r, 0, result), 0, 0};
            if (!reduction_folds(kind)) {
                next.second = CHUNK_PART(s, slot, r, 1, result);
                next.third = CHUNK_PART(s, slot, r, 2, result);
            }
            total = partial_join(kind, total, next);
        }
        set_total(team, kind, r, i, &total);
    }
}

/* A block's chunks are the leaves of a tree, and the last team to reach a node goes on from it.
   Returns whether this team reached the root, and so has the block's results. */
INLINE bool join_chunks(const struct team *team, uint32_t block, uint32_t chunk)
{
    const struct pass_schedule *const s = &team->schedule;
    const uint32_t slots = block * s->chunks;
    GPU_ROLLED
    for (int level = 0;; level += s->fan_bits) {
        join_totals(team);
        /* The last chunk may have no sibling for some levels. */
        while (s->chunks > 1U << level && low_bits(chunk, level + s->fan_bits) == 0 &&
               chunk + (1U << level) >= s->chunks)
            level += s->fan_bits;
        if (s->chunks <= 1U << level)
            return true;
        const uint32_t first = chunk - low_bits(chunk, level + s->fan_bits);
        const uint32_t count =
            (uint32_t)min64(1 << s->fan_bits, tiles_over(s->chunks - first, level));
        publish_chunk(team, slots + chunk);
        /* A node has the counter of its second child's first leaf, which no other node has. */
        if (!arrives_last(s->counters, slots + first + (1U << level), count, &team->memory->last,
                          team->thread))
            return false;
        collect_chunks(team, slots + first, count, 1U << level);
        chunk = first;
    }
}

/* The finish */

#define FINISH_REGISTER(team, finisher, number)                                                    \
    SHARED(double, team,                                                                           \
           (team)->schedule.registers_at +                                                         \
               ((number) * (team)->schedule.finishers + (finisher)) * 8)

INLINE double finish_input(const struct team *team, uint32_t finisher, uint32_t source)
{
    return source < PREVIOUS ? FINISH_REGISTER(team, finisher, source) : constant_at(team, source);
}

INLINE void move_finish_ports(const struct team *team, uint32_t finisher, int64_t column,
                              int64_t kept, bool stores)
{
    const struct pass_schedule *const s = &team->schedule;
    GPU_ROLLED
    for (uint32_t p = s->loop_ports; p < s->ports; p++) {
        const struct port port = ENTRY(struct port, team, s->finish_ports_at, p - s->loop_ports);
        if (!(stores ? port.writes : port.reads))
            continue;
        void *const address = (void *)port_address(team, p, column, kept);
        const uint32_t re = port.first_register, im = re + type_is_complex(port.type);
        if (stores) {
            const struct number value = {FINISH_REGISTER(team, finisher, re),
                                         FINISH_REGISTER(team, finisher, im)};
            number_store(address, port.type, value);
        } else {
            const struct number value = team->extended ? port_number((uintptr_t)address, port)
                                                       : number_at(address, port.type);
            FINISH_REGISTER(team, finisher, im) = value.im;
            FINISH_REGISTER(team, finisher, re) = value.re;
        }
    }
}

INLINE void run_finish(const struct team *team, uint32_t finisher)
{
    const struct pass_schedule *const s = &team->schedule;
    double value = 0;
    GPU_ROLLED
    for (uint32_t i = 0; i < s->finish_instructions; i++) {
        const struct instruction step = cell_at(team, s->finish_cell + i).instruction;
        const int inputs = inputs_of(step.op);
        const double a = step.a == PREVIOUS ? value : finish_input(team, finisher, step.a);
        const double b = inputs > 1 ? finish_input(team, finisher, step.b) : 0;
        value = team->extended && (is_function(step.op) || step.op == OP_FETCH)
                    ? run_extension(team, &step, false, a, b)
                    : operate_double(step.op, a, b,
                                     inputs > 2 ? finish_input(team, finisher, step.c) : 0);
        if (step.to != NOWHERE)
            FINISH_REGISTER(team, finisher, step.to) = value;
    }
}

INLINE void finish_block(const struct team *team, int64_t block)
{
    const struct pass_schedule *const s = &team->schedule;
    const struct pass_tile tile = tile_at(team, block, 0);
    const int column_bits = s->reduces_columns ? 0 : s->column_bits;
    FOR_SHARE (finisher, team, s->finishers) {
        GPU_ROLLED
        for (uint32_t result = finisher; result < tile.kepts << column_bits;
             result += s->finishers) {
            const uint32_t column = low_bits(result, column_bits);
            if (!s->reduces_columns && column >= tile.columns)
                continue;
            GPU_ROLLED
            for (uint32_t r = 0; r < s->reductions; r++) {
                const enum reduction kind = kind_of(team, r);
                const struct partial total =
                    total_at(team, kind, r, result << column_total_bits(s));
                FINISH_REGISTER(team, finisher, r) = partial_result(kind, total);
            }
            const int64_t kept = tile.kept + (result >> column_bits);
            move_finish_ports(team, finisher, tile.column + column, kept, false);
            run_finish(team, finisher);
            move_finish_ports(team, finisher, tile.column + column, kept, true);
        }
    }
}

#endif
