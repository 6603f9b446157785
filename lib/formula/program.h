/* A program: what one pass does at each element, for a machine of real numbers. It knows its
   arrays' types and nothing of their layout, holds no pointer, and may be copied to a device as it
   is.

   Each array has a port, with a register for each of its parts. At each position of its loop nest a
   stage loads the ports that it reads, runs its instructions, and stores the ports that it writes.
 */
#ifndef FERRY_FORMULA_PROGRAM_H
#define FERRY_FORMULA_PROGRAM_H

#include "formula/operators.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_OPERANDS = 32,   /* of a formula */
    MAX_SCALARS = 16,    /* of a pass: a kernel holds them all at once */
    MAX_PORTS = 32,      /* of both stages together */
    MAX_REDUCTIONS = 32, /* a complex sum is two */
    MAX_TAKES = 16,
    MAX_REGISTERS = 128, /* programs use the first few */
};

/* What an instruction reads: a register by its number, or one of these. */
enum {
    PREVIOUS = MAX_REGISTERS, /* the last operator's result; only as input a */
    FIRST_SCALAR,             /* the real part of scalar 0, its imaginary part, and so on */
    FIRST_LITERAL = FIRST_SCALAR + 2 * MAX_SCALARS,
};

/* As `to`: only the next instruction needs the result. */
enum { NOWHERE = PREVIOUS };

/* For the OP_TAKE codes `to` is the number of a reduction, and the next has no PREVIOUS. A sum may
   have up to MAX_TAKES of them, which then follow each other. */
struct instruction {
    uint8_t op, to;
    uint16_t a, b, c;
};

/* Input `i` of those that its operator has. */
INLINE int instruction_input(struct instruction instruction, int i)
{
    return i == 0 ? instruction.a : i == 1 ? instruction.b : instruction.c;
}

union cell {
    struct instruction instruction;
    double literal;
};

/* Only a stage in doubles has any but the first. */
enum port_kind {
    PORT_ARRAY,
    PORT_POSITION, /* it has no memory: its value is its address, as a FERRY_I64 */
    /* These stand still, have no register, and neither read nor write. OP_FETCH uses them. */
    PORT_FETCHED,
    PORT_FAILURE, /* an int32_t, which is set to 1 if a place is NO_PLACE */
};

/* A written port has all its registers set, and is stored whole. One that is not read has nothing
   in them before that. Only a finish writes an integer. */
struct port {
    uint8_t type;
    uint8_t first_register; /* of the real part; an imaginary part is in the next */
    bool reads : 1, writes : 1;
    uint8_t kind;
};

/* What an OP_FETCH has in b and c: its two ports, the array's type, and the part that it gives. */
struct fetch {
    int port, failure, type, part;
};

INLINE struct fetch fetch_of(struct instruction instruction)
{
    return (struct fetch){instruction.b & 0xff, instruction.b >> 8, instruction.c & 0xff,
                          instruction.c >> 8};
}

struct stage {
    uint16_t first_cell, instructions;
    /* The first so many instructions read only scalars, literals, and ports that stand still along
       axis 0. Nothing overwrites their results, so a shape may run them once for a row. */
    uint16_t invariant;
    uint8_t first_port, ports, registers;
};

struct program {
    /* `loop` runs at every position, in floats if `single`. `finish` runs once for each result,
       when all its terms are in, in doubles; reduction r's value is then in register r. */
    struct stage loop, finish;
    uint16_t literals;  /* they are the first cells */
    uint16_t functions; /* of its instructions, those that are rows of FUNCTIONS */
    bool has_positions, fetches;
    bool single;
    uint8_t scalars, reductions;
    uint8_t step, finish_step; /* the stages' numbers among the compiled ones of steps.h, or 0 */
    bool finish_reads_scalars;
    bool is_axpy; /* or of its kin, in which an array whose factor is zero has no effect */
    uint8_t reduction[MAX_REDUCTIONS];
    struct port port[MAX_PORTS];
    union cell cell[];
};

INLINE int program_cells(const struct program *program)
{
    return program->finish.first_cell + program->finish.instructions;
}

INLINE int64_t program_bytes(const struct program *program)
{
    return (int64_t)sizeof *program + program_cells(program) * (int64_t)sizeof(union cell);
}

#endif
