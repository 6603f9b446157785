/* Moves a tile between the ports and their registers. Neighbouring lanes take neighbouring bytes of
   a port, whatever its type and direction, and not the elements that they will compute. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_PASS_PORTS_H
#define FERRY_KERNELS_GPU_ARITHMETIC_PASS_PORTS_H

#include "kernels/gpu/arithmetic/pass_team.h"

enum { FEEDS_IN_FLIGHT = 4 }; /* that a lane loads before it uses any */

INLINE uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

#define ROW_ADDRESS(team, i) SHARED(uintptr_t, team, (team)->schedule.rows_at + (i) * 8)

/* Lists where each port's rows start. Rows past the end repeat the last, so loads need no test. */
INLINE void locate_rows(const struct team *team, const struct pass_tile *tile)
{
    const struct pass_schedule *const s = &team->schedule;
    FOR_SHARE (i, team, s->loop_ports << row_bits(team)) {
        const uint32_t port = i >> row_bits(team), row = low_bits(i, row_bits(team));
        const int64_t kept = tile->kept + least(low_bits(row, s->kept_bits), tile->kepts - 1);
        uintptr_t address = port_address(team, port, tile->column, kept);
        if (team->reduces)
            address += (uintptr_t)row_offset(team, port, s->kept_axes, s->term_axes,
                                             (uint64_t)tile->term +
                                                 least(row >> s->kept_bits, tile->terms - 1));
        ROW_ADDRESS(team, i) = address;
    }
}

/* One lane's part of one feed. */
struct share {
    int type, size_bits;
    uint32_t lane, turn, port, first_register, imaginary;
    bool by_column, spread, by_word, by_address;
};

INLINE struct share share_of(const struct team *team, const struct pass_tile *tile, uint32_t lane,
                             uint32_t number)
{
    const struct feed feed = ENTRY(struct feed, team, team->schedule.feeds_at, number);
    const bool whole_words = (tile->columns << feed.size_bits) % GPU_WORD == 0;
    return (struct share){.type = feed.type,
                          .size_bits = feed.size_bits,
                          .lane = lane,
                          .turn = feed.turn,
                          .port = feed.port,
                          .first_register = feed.first_register,
                          .imaginary = feed.imaginary,
                          .by_column = !team->reduces && feed.route == BY_COLUMN,
                          .spread = feed.route == SPREAD,
                          .by_word = feed.route == BY_WORD && whole_words,
                          .by_address =
                              team->extended && !team->single && feed.route == BY_ADDRESS};
}

/* The first element of access k of the feed's `accesses`, counting along the tile's rows. Each
   access stands for `together` elements; `may_turn` is a constant, false if that is more than one.
 */
INLINE uint32_t element_of(const struct team *team, const struct share *share, int k, int accesses,
                           uint32_t together, bool may_turn)
{
    const struct pass_schedule *const s = &team->schedule;
    const uint32_t step = together << s->lane_bits;
    const uint32_t count =
        share->turn * (uint32_t)accesses * step + share->lane * together + (uint32_t)k * step;
    if (!may_turn || !share->by_column)
        return count;
    return low_bits(count, row_bits(team)) << s->column_bits | count >> row_bits(team);
}

INLINE uint32_t column_of(const struct team *team, uint32_t element)
{
    return low_bits(element, team->schedule.column_bits);
}

/* A feed of floats to a program in doubles has accesses to spare, which start the tile again. */
INLINE uint32_t row_of(const struct team *team, uint32_t element)
{
    const uint32_t row = element >> team->schedule.column_bits;
    return team->single ? row : low_bits(row, row_bits(team));
}

/* `dense` is a constant. */
INLINE uintptr_t address_of(const struct team *team, const struct share *share, uint32_t column,
                            uint32_t row, bool dense)
{
    const uintptr_t start = ROW_ADDRESS(team, (share->port << row_bits(team)) + row);
    if (dense)
        return start + (column << share->size_bits);
    return start + (uintptr_t)(column * column_stride(team, share->port)) +
           (share->imaginary << share->size_bits);
}

INLINE uint32_t register_offset(const struct team *team, uint32_t number)
{
    return team->schedule.registers_at + (number * LANE_BYTES << team->schedule.lane_bits);
}

INLINE uint32_t element_offset(const struct team *team, uint32_t number, uint32_t element)
{
    const struct pass_schedule *const s = &team->schedule;
    if (!team->reduces)
        element ^= (element >> s->column_bits) * (uint32_t)reals_in_word(team->single) & s->swizzle;
    return register_offset(team, number) + element * (uint32_t)real_bytes(team->single);
}

INLINE word shared_load(const struct team *team, uint32_t offset, int bytes)
{
    if (bytes == GPU_WORD)
        return SHARED(word, team, offset);
    if (bytes == 4)
        return (word){SHARED(uint32_t, team, offset)};
    const half_word half = SHARED(half_word, team, offset);
    return (word){half[0], half[1]};
}

INLINE void shared_store(const struct team *team, uint32_t offset, int bytes, word value)
{
    if (bytes == GPU_WORD)
        SHARED(word, team, offset) = value;
    else if (bytes == 4)
        SHARED(uint32_t, team, offset) = value[0];
    else
        SHARED(half_word, team, offset) = (half_word){value[0], value[1]};
}

/* A lane's accesses in one feed, of elements of a type, so many `together`. */
INLINE int accesses_of(const struct team *team, int type, int together)
{
    const int widest = (int)max64(element_bytes(type), real_bytes(team->single));
    return LANE_BYTES / widest / together;
}

/* Loading */

/* Packs the accesses into `raw`, one after another. `route` is a constant. */
INLINE void fetch_as(const struct team *team, const struct pass_tile *tile,
                     const struct share *share, word *raw, enum route route, int bytes)
{
    const int accesses =
        route == SPREAD ? LANE_WORDS : LANE_BYTES / (int)max64(bytes, real_bytes(team->single));
    const uint32_t together = route == BY_WORD  ? (uint32_t)GPU_WORD >> share->size_bits
                              : route == SPREAD ? (uint32_t)reals_in_word(team->single)
                                                : 1;
    GPU_UNROLL
    for (int k = 0; k < accesses; k++) {
        const uint32_t element =
            element_of(team, share, k, accesses, together, route == BY_ELEMENT);
        const uint32_t column =
            route == SPREAD ? 0 : least(column_of(team, element), tile->columns - together);
        const uintptr_t address =
            address_of(team, share, column, row_of(team, element), route == BY_WORD);
        const word loaded = route == BY_ADDRESS
                                ? (word){(uint32_t)address, (uint32_t)(address >> 32)}
                                : load(address, bytes);
        GPU_UNROLL
        for (int i = 0; i < bytes / 4; i++)
            raw[k * bytes / GPU_WORD][k * bytes % GPU_WORD / 4 + i] = loaded[i];
    }
}

INLINE void fetch(const struct team *team, const struct pass_tile *tile, const struct share *share,
                  word *raw)
{
    if (share->by_word)
        fetch_as(team, tile, share, raw, BY_WORD, GPU_WORD);
    else if (share->by_address)
        fetch_as(team, tile, share, raw, BY_ADDRESS, 8);
    else if (share->spread)
        fetch_as(team, tile, share, raw, SPREAD, real_bytes(team->single));
    else if (!team->single && share->type == FERRY_C64)
        fetch_as(team, tile, share, raw, BY_ELEMENT, 16);
    else if (1 << share->size_bits == 8)
        fetch_as(team, tile, share, raw, BY_ELEMENT, 8);
    else
        fetch_as(team, tile, share, raw, BY_ELEMENT, 4);
}

/* Number i of those that were fetched. */
INLINE double raw_number(const word *raw, int i, int type)
{
    const int in_word = (GPU_WORD << type_is_complex(type)) / element_bytes(type);
    return number_in(raw[i / in_word], i % in_word, type);
}

INLINE void deposit_as(const struct team *team, const struct share *share, const word *raw,
                       int type, int together)
{
    const int parts = 1 + type_is_complex(type), accesses = accesses_of(team, type, together);
    const int run = (int)min64(together, reals_in_word(team->single));
    GPU_UNROLL
    for (int first = 0; first < accesses * together; first += run) {
        const uint32_t element =
            element_of(team, share, first / together, accesses, (uint32_t)together, together == 1) +
            (uint32_t)(first % together);
        GPU_UNROLL
        for (int part = 0; part < parts; part++) {
            word reals = {0};
            GPU_UNROLL
            for (int i = 0; i < run; i++)
                reals = with_real(reals, i, team->single,
                                  raw_number(raw, (first + i) * parts + part, type));
            shared_store(team,
                         element_offset(team, share->first_register + (uint32_t)part, element),
                         run * real_bytes(team->single), reals);
        }
    }
}

INLINE void deposit_spread(const struct team *team, const struct share *share, const word *raw)
{
    GPU_UNROLL
    for (int k = 0; k < LANE_WORDS; k++) {
        const uint32_t element =
            element_of(team, share, k, LANE_WORDS, (uint32_t)reals_in_word(team->single), false);
        shared_store(team, element_offset(team, share->first_register, element), GPU_WORD,
                     word_of(raw_number(raw, k, real_type(team->single)), team->single));
    }
}

/* Calls `action` with a floating type, and the elements in an access, as constants. A program in
   floats moves doubles only one by one. */
#define FOR_FLOATING_FORM(action, team, share, other)                                              \
    if ((share)->type == FERRY_F32 && (share)->by_word)                                            \
        action(team, share, other, FERRY_F32, 4);                                                  \
    else if (!(team)->single && (share)->type == FERRY_F64 && (share)->by_word)                    \
        action(team, share, other, FERRY_F64, 2);                                                  \
    else if (!(team)->single && (share)->type == FERRY_C64)                                        \
        action(team, share, other, FERRY_C64, 1);                                                  \
    else if ((share)->type == FERRY_C32 && (share)->by_word)                                       \
        action(team, share, other, FERRY_C32, 2);                                                  \
    else if ((share)->type == FERRY_C32)                                                           \
        action(team, share, other, FERRY_C32, 1);                                                  \
    else if ((share)->type == FERRY_F32)                                                           \
        action(team, share, other, FERRY_F32, 1);                                                  \
    else                                                                                           \
        action(team, share, other, FERRY_F64, 1)

INLINE void deposit(const struct team *team, const struct share *share, const word *raw)
{
    if (share->spread)
        deposit_spread(team, share, raw);
    else if (share->type == FERRY_I32)
        deposit_as(team, share, raw, FERRY_I32, 1);
    else if (share->type == FERRY_I64)
        deposit_as(team, share, raw, FERRY_I64, 1);
    else
        FOR_FLOATING_FORM(deposit_as, team, share, raw);
}

INLINE void load_ports(const struct team *team, const struct pass_tile *tile, uint32_t lane)
{
    const uint32_t feeds = team->schedule.loads;
    GPU_ROLLED
    for (uint32_t first = 0; first < feeds; first += FEEDS_IN_FLIGHT) {
        word raw[FEEDS_IN_FLIGHT][LANE_WORDS] = {{{0}}};
        GPU_UNROLL
        for (uint32_t f = 0; f < FEEDS_IN_FLIGHT; f++)
            if (first + f < feeds) {
                const struct share share = share_of(team, tile, opaque(lane), first + f);
                fetch(team, tile, &share, raw[f]);
            }
        /* Each moves up in its turn, since the code that deposits one is long. */
        GPU_ROLLED
        for (uint32_t f = first;;) {
            const struct share share = share_of(team, tile, opaque(lane), f);
            deposit(team, &share, raw[0]);
            if (++f == least(feeds, first + FEEDS_IN_FLIGHT))
                break;
            GPU_UNROLL
            for (int i = LANE_WORDS; i < FEEDS_IN_FLIGHT * LANE_WORDS; i++)
                raw[i / LANE_WORDS - 1][i % LANE_WORDS] = raw[i / LANE_WORDS][i % LANE_WORDS];
        }
    }
}

/* Storing */

INLINE bool row_exists(const struct team *team, const struct pass_tile *tile, uint32_t row)
{
    const int kept_bits = team->schedule.kept_bits;
    return team->reduces
               ? (low_bits(row, kept_bits) < tile->kepts) & (row >> kept_bits < tile->terms)
               : row < tile->kepts;
}

/* The bytes of one access. */
INLINE word withdraw(const struct team *team, const struct share *share, uint32_t element, int type,
                     int together)
{
    const int parts = 1 + type_is_complex(type);
    const int run = (int)min64(together, reals_in_word(team->single));
    word out = {0};
    GPU_UNROLL
    for (int first = 0; first < together; first += run) {
        GPU_UNROLL
        for (int part = 0; part < parts; part++) {
            const uint32_t offset = element_offset(team, share->first_register + (uint32_t)part,
                                                   element + (uint32_t)first);
            const word reals = shared_load(team, offset, run * real_bytes(team->single));
            GPU_UNROLL
            for (int i = 0; i < run; i++)
                out = with_real(out, (first + i) * parts + part, type_is_single(type),
                                real_in(reals, i, team->single));
        }
    }
    return out;
}

INLINE void store_as(const struct team *team, const struct share *share,
                     const struct pass_tile *tile, int type, int together)
{
    const int accesses = accesses_of(team, type, together);
    const int at_once = (int)min64(accesses, LANE_WORDS);
    GPU_ROLLED
    for (int first = 0; first < accesses; first += at_once) {
        word value[LANE_WORDS];
        uintptr_t address[LANE_WORDS];
        bool exists[LANE_WORDS];
        GPU_UNROLL
        for (int k = 0; k < at_once; k++) {
            const uint32_t element =
                element_of(team, share, first + k, accesses, (uint32_t)together, together == 1);
            const uint32_t column = column_of(team, element), row = row_of(team, element);
            value[k] = withdraw(team, share, element, type, together);
            address[k] = address_of(team, share, column, row, together > 1);
            exists[k] = (column < tile->columns) & row_exists(team, tile, row);
        }
        GPU_UNROLL
        for (int k = 0; k < at_once; k++)
            if (exists[k])
                store(address[k], element_bytes(type) * together, value[k]);
    }
}

INLINE void store_ports(const struct team *team, const struct pass_tile *tile, uint32_t lane)
{
    GPU_ROLLED
    for (uint32_t f = 0; f < team->schedule.stores; f++) {
        const struct share share = share_of(team, tile, opaque(lane), team->schedule.loads + f);
        FOR_FLOATING_FORM(store_as, team, &share, tile);
    }
}

#endif
