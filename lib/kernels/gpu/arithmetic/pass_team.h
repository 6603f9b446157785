/* What a team knows of its pass, and where its tiles lie. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_PASS_TEAM_H
#define FERRY_KERNELS_GPU_ARITHMETIC_PASS_TEAM_H

#include "core/arithmetic.h"
#include "kernels/gpu/arithmetic/pass_schedule.h"

struct pass_memory {
    _Alignas(GPU_WORD) uint64_t entry[PASS_SHARED_BYTES / sizeof(uint64_t)];
    bool last;
};

/* Each thread has one. It holds no pointer to a local, which would keep that on a stack. */
struct team {
    struct pass_schedule schedule;
    struct pass_memory *memory;
    const uint64_t *later_entries; /* of the message: those that are not arguments */
    const union cell *cells;       /* the program's, if not all are in the message */
    uint32_t thread, threads;
    bool single, reduces, extended; /* constants */
};

/* The threads of a team share out so many things. */
#define FOR_SHARE(i, team, count)                                                                  \
    GPU_ROLLED                                                                                     \
    for (uint32_t i = opaque((team)->thread); (i) < (uint32_t)(count); (i) += (team)->threads)

/* The same bytes of shared memory hold one type and then another. */
#define SHARED(type, team, offset)                                                                 \
    (((struct __attribute__((may_alias)) { type value; } *)gpu_aligned(                            \
          (char *)(team)->memory + (offset), _Alignof(type)))                                      \
         ->value)
#define ENTRY(type, team, first, i)                                                                \
    SHARED(type, team, (first) * (uint32_t)sizeof(uint64_t) + (i) * (uint32_t)sizeof(type))

INLINE uint32_t low_bits(uint32_t value, int bits)
{
    return value & ((1U << bits) - 1);
}

INLINE union cell cell_at(const struct team *team, uint32_t i)
{
    union {
        uint64_t bits;
        union cell cell;
    } read;
    if (i < MAX_SENT_CELLS)
        read.bits = ENTRY(uint64_t, team, team->schedule.cells_at, i);
    else
        read.bits = DEVICE_OBJECT(uint64_t, team->cells + i);
    return read.cell;
}

/* Of a scalar's part, or a literal. */
INLINE double constant_at(const struct team *team, uint32_t source)
{
    if (source >= FIRST_LITERAL)
        return cell_at(team, source - FIRST_LITERAL).literal;
    return SHARED(double, team, team->schedule.scalars_at + (source - FIRST_SCALAR) * 8);
}

INLINE struct factor sent_factor(const struct team *team, uint32_t scalar)
{
    const struct pass_schedule *const s = &team->schedule;
    const uint32_t ratios = (uint32_t)__builtin_popcount(low_bits(s->ratios, (int)scalar));
    const uint32_t at =
        SCHEDULE_ENTRIES + s->ports + (scalar - ratios) * CONSTANT_ENTRIES + ratios * FACTOR_WORDS;
    if (s->ratios >> scalar & 1)
        return ENTRY(struct factor, team, at, 0);
    return (struct factor){.real = ENTRY(double, team, at, 0), .imag = ENTRY(double, team, at, 1)};
}

/* Thread 0 has put the kernel's arguments in shared memory. */
INLINE void receive_message(const struct team *team)
{
    const struct pass_schedule *const s = &team->schedule;
    FOR_SHARE (i, team, max64(0, s->entries - PASS_ARGUMENTS))
        ENTRY(uint64_t, team, PASS_ARGUMENTS, i) = DEVICE_OBJECT(uint64_t, team->later_entries + i);
    TEAM_BARRIER();
    FOR_SHARE (i, team, s->scalars) {
        const struct factor factor = sent_factor(team, i);
        const struct number value = factor_value(factor);
        SHARED(double, team, s->scalars_at + i * 16) = value.re;
        SHARED(double, team, s->scalars_at + i * 16 + 8) = value.im;
    }
}

/* The same team, with its schedule read again. For work outside the loop over tiles: from the
   arguments, the optimiser would prepare that beforehand, and hold it in registers throughout. */
INLINE struct team recalled(const struct team *team)
{
    struct team now = *team;
    now.schedule = ENTRY(struct pass_schedule, team, 0, 0);
    return now;
}

/* Its first column and rows, and how many of each lie within the pass. */
struct pass_tile {
    int64_t column, kept, term;
    uint32_t columns, kepts, terms;
};

INLINE struct pass_tile tile_at(const struct team *team, int64_t block, int64_t step)
{
    const struct pass_schedule *const s = &team->schedule;
    const bool by_step = team->reduces && s->reduces_columns;
    const uint64_t number = (uint64_t)(by_step ? step : block);
    const int64_t down =
        number < s->across ? 0 : (int64_t)gpu_divide64(number, s->across, s->across_reciprocal);
    const int column_bits = s->serial ? 0 : s->column_bits;
    const int64_t start =
        ((int64_t)(number - (uint64_t)down * s->across) << column_bits) - schedule_lack(s);
    struct pass_tile tile = {
        .column = max64(start, 0), .kept = (by_step ? block : down) << s->kept_bits, .terms = 1};
    tile.columns = (uint32_t)(min64(s->columns, start + (1 << column_bits)) - tile.column);
    tile.kepts = (uint32_t)min64(s->kept - tile.kept, 1 << s->kept_bits);
    if (team->reduces) {
        tile.term = (by_step ? down : step) << s->term_bits;
        tile.terms = (uint32_t)min64(s->terms - tile.term, 1 << s->term_bits);
    }
    return tile;
}

INLINE int row_bits(const struct team *team)
{
    return team->schedule.kept_bits + (team->reduces ? team->schedule.term_bits : 0);
}

INLINE int64_t column_stride(const struct team *team, uint32_t port)
{
    return ENTRY(int64_t, team, team->schedule.strides_at, port);
}

/* Of a position of some of the message's axes. */
INLINE int64_t row_offset(const struct team *team, uint32_t port, uint32_t first_axis,
                          uint32_t axes, uint64_t position)
{
    const struct pass_schedule *const s = &team->schedule;
    const uint32_t entries = AXIS_STRIDES + s->ports;
    uint32_t at = s->strides_at + s->ports + first_axis * entries;
    int64_t offset = 0;
    GPU_ROLLED
    for (; axes > 0; axes--, at += entries) {
        const uint64_t extent = ENTRY(uint64_t, team, at, AXIS_EXTENT);
        const uint64_t rest =
            axes > 1 ? gpu_divide64(position, extent, ENTRY(uint64_t, team, at, AXIS_RECIPROCAL))
                     : 0;
        offset +=
            (int64_t)(position - rest * extent) * ENTRY(int64_t, team, at + AXIS_STRIDES, port);
        position = rest;
    }
    return offset;
}

/* A function or a fetch, on single numbers. */
INLINE double run_extension(const struct team *team, const struct instruction *step, bool single,
                            double a, double b)
{
    const struct fetch from = fetch_of(*step);
    if (single)
        return function_of_floats(step->op, (float)a, (float)b);
    if (step->op != OP_FETCH)
        return function_of_doubles(step->op, a, b);
    return fetch_number(ENTRY(uintptr_t, team, SCHEDULE_ENTRIES, (uint32_t)from.port), a, from.type,
                        from.part,
                        ENTRY(uintptr_t, team, SCHEDULE_ENTRIES, (uint32_t)from.failure));
}

INLINE uintptr_t port_address(const struct team *team, uint32_t port, int64_t column, int64_t kept)
{
    return ENTRY(uintptr_t, team, SCHEDULE_ENTRIES, port) +
           (uintptr_t)(column * column_stride(team, port) +
                       row_offset(team, port, 0, team->schedule.kept_axes, (uint64_t)kept));
}

#endif
