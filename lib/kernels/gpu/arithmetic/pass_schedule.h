/* How a pass is cut into tiles, and the message that tells a kernel of both.

   A tile is some columns, along axis 0, of some rows. Rows count the positions of the other axes:
   first of the kept ones, then of the reduced. Each of the program's registers holds a whole tile,
   in the memory that a team shares, so a program with more registers has smaller tiles.

   The work is dealt to lanes and chunks, however many threads and teams stand in for them, so the
   grid has no bearing on the bits. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_PASS_SCHEDULE_H
#define FERRY_KERNELS_GPU_ARITHMETIC_PASS_SCHEDULE_H

#include "formula/pass.h"
#include "kernels/gpu/arithmetic/reals.h"

enum {
    LANE_WORDS = 4, /* of each register; they spread the cost of decoding an instruction */
    LANE_BYTES = LANE_WORDS * GPU_WORD,
    /* Six teams fit an H100's multiprocessor, and two an AMD compute unit. */
    PASS_SHARED_BYTES = (32 << 10) - 256,
    PASS_ARGUMENTS = 60, /* so many entries of the message travel as kernel arguments */
};

/* Many results, each of one short row, would spend their time on joining totals. So their tiles are
   narrow. For the shortest rows a tile has four columns, which one thread of a kernel can join. */
enum { SHORT_ROW_TERMS = 64, LANE_ROW_TERMS = 16, LANE_ROW_BITS = 2 };

/* How a team's lanes share a port's elements. */
enum route {
    BY_ELEMENT,
    BY_WORD,    /* 16 bytes at a time, but by element in a tile whose rows end within a word */
    SPREAD,     /* the port stands still along a row, so one element fills a word of its register */
    BY_COLUMN,  /* the port is transposed, so neighbouring lanes take neighbouring rows */
    BY_ADDRESS, /* it is a PORT_POSITION, and nothing is loaded */
};

/* Up to LANE_BYTES for each lane, between a port and its registers. */
struct feed {
    uint32_t port : 5, first_register : 7;
    uint32_t type : 4, size_bits : 3, route : 3;
    uint32_t turn : 1;      /* elements that are wider than a register's take two feeds */
    uint32_t imaginary : 1; /* it is that part of a complex port, as a real one */
    uint32_t zero : 8;      /* so that equal messages have equal bytes */
};

/* The message's first entries, of 8 bytes each. The others are, in order: the ports' addresses,
   the factors, the ports' strides along axis 0, the other axes, the feeds, the ports of the finish,
   the kinds of the reductions, and the cells. What changes from call to call thus comes first. Each
   team copies it all to its shared memory. */
struct pass_schedule {
    int64_t columns, kept, terms;       /* positions of axis 0, and of the two kinds of row */
    uint64_t across, across_reciprocal; /* tiles along axis 0 */
    uintptr_t partials;                 /* scratch, if there is more than one chunk */

    /* In the message, counting entries. */
    uint16_t strides_at, feeds_at, finish_ports_at, kinds_at, cells_at, entries;
    /* In shared memory, counting bytes. */
    uint16_t scalars_at, rows_at, totals_at, registers_at;

    uint16_t loop_cell, loop_instructions, finish_cell, finish_instructions;
    uint16_t ratios; /* a bit for each factor that is sent whole; the others are two numbers */
    uint16_t chunks; /* that share the terms of a tile of results */
    uint8_t ports, loop_ports, scalars, reductions, loads, stores, kept_axes, term_axes;

    /* Base-2 logarithms: of a tile's lanes and sides; of the running totals of one reduction; and
       of the most chunks that one team joins. */
    uint8_t lane_bits, column_bits, kept_bits, term_bits, total_bits, fan_bits;
    uint8_t head;      /* if not 0, the columns of the first tile, after which rows are aligned */
    uint8_t swizzle;   /* the bits of a column that its row flips, against bank conflicts */
    uint8_t parts;     /* doubles in a total */
    uint8_t finishers; /* results that have room to be finished at once */
    uint8_t counters;  /* the row of arrival counters */
    bool reduces_columns, serial;
};

/* The entries of an axis. */
enum { AXIS_EXTENT, AXIS_RECIPROCAL, AXIS_STRIDES };

enum {
    SCHEDULE_ENTRIES = sizeof(struct pass_schedule) / sizeof(uint64_t),
    CONSTANT_ENTRIES = 2,
    MAX_FEEDS = 8 * MAX_PORTS, /* two parts, in two turns, both ways */
    MAX_SENT_CELLS = 128,      /* any others are read from a copy of the program */
    MAX_ENTRIES_BEFORE_CELLS = SCHEDULE_ENTRIES + MAX_PASS_WORDS + MAX_AXES +
                               (MAX_FEEDS + MAX_PORTS) / 2 + MAX_REDUCTIONS / 8,
};

union pass_message {
    struct pass_schedule schedule;
    uint64_t entry[MAX_ENTRIES_BEFORE_CELLS + MAX_SENT_CELLS];
};

void gpu_schedule_pass(union pass_message *message, const struct pass *pass);

INLINE int64_t tiles_over(int64_t positions, int bits)
{
    return (positions + ((int64_t)1 << bits) - 1) >> bits;
}

/* The columns that the first tile lacks. */
INLINE int schedule_lack(const struct pass_schedule *s)
{
    return s->head ? (1 << s->column_bits) - s->head : 0;
}

/* A block is a tile of results, and a step is one tile of its terms. A map's blocks have one. */
INLINE int64_t schedule_blocks(const struct pass_schedule *s)
{
    return tiles_over(s->kept, s->kept_bits) * (s->reduces_columns ? 1 : (int64_t)s->across);
}

INLINE int64_t schedule_steps(const struct pass_schedule *s)
{
    return tiles_over(s->terms, s->term_bits) * (s->reduces_columns ? (int64_t)s->across : 1);
}

INLINE int schedule_result_bits(const struct pass_schedule *s)
{
    return s->kept_bits + (s->reduces_columns ? 0 : s->column_bits);
}

/* Of what one chunk has found. */
INLINE int64_t schedule_chunk_bytes(const struct pass_schedule *s)
{
    return (int64_t)sizeof(double) * s->reductions * s->parts << schedule_result_bits(s);
}

#endif
