/* From statements to a program, in two steps: lower.c makes a list of real values for each stage,
   and assemble.c turns those into instructions on registers. */
#ifndef FERRY_FORMULA_COMPILE_H
#define FERRY_FORMULA_COMPILE_H

#include "formula/parse.h"

#include <ferry/formula.h>

enum scalar_form {
    SCALAR_REAL,
    SCALAR_COMPLEX,
    SCALAR_EITHER, /* a complex ratio, which multiplies as a real number if it turns out to be one
                    */
};

static inline enum scalar_form form_of(const struct factor *factor)
{
    if (is_constant(factor))
        return factor->imag != 0 ? SCALAR_COMPLEX : SCALAR_REAL;
    return factor->imag != 0 || (factor->numerator && type_is_complex(factor->numerator_type)) ||
                   (factor->denominator && type_is_complex(factor->denominator_type))
               ? SCALAR_EITHER
               : SCALAR_REAL;
}

static inline bool operand_is_complex(ferry_operand operand)
{
    if (!operand.scalar)
        return type_is_complex(operand.view->type);
    const struct factor factor = factor_of(operand.scalar);
    return form_of(&factor) != SCALAR_REAL;
}

/* Statements that are to be one pass. Their references have been given their ports and scalars. */
struct blueprint {
    const struct formula *formula;
    int first_statement, statements;
    bool single;
    bool simultaneous; /* each statement reads what was there before the first */
    uint8_t loop_ports, finish_ports, scalars;
    uint8_t port_type[MAX_PORTS], port_kind[MAX_PORTS];
    uint32_t still_ports; /* a bit for each that stands still along axis 0 */
    uint8_t scalar_form[MAX_SCALARS];
};

/* It refuses types that do not go together. The caller frees the program. */
ferry_status program_compile(const struct blueprint *blueprint, struct program **out);

/* Between the two steps. */

enum { VALUE_REGISTER = OP_TAKE_MINUS_PRODUCT + 1, VALUE_SCALAR, VALUE_LITERAL, NO_VALUE = -1 };

/* An opcode with the values that it reads, which are earlier in the list; or one of the above. */
struct value {
    uint8_t code;
    uint8_t number;   /* of the register, the scalar's part, or the reduction that takes a term */
    bool invariant;   /* see struct stage */
    bool of_products; /* it adds or subtracts two parts of one complex product */
    uint8_t squares;  /* how many it is the sum of, if that is all it is */
    bool was_stored;  /* so later statements need it rounded, and may not fuse it */
    int32_t input[3];
    uint16_t fetch[2]; /* an OP_FETCH's b and c */
    double literal;
};

struct value_list {
    struct value *value;
    int32_t count, capacity;
    int port_registers;
    int32_t stored[MAX_REGISTERS]; /* what each port's register holds at the end, or NO_VALUE */
};

/* Fills in the stage's instructions and registers, appends to the program's cells, and says which
   ports are read. The program has its literals, and room for a cell for each value and register. */
ferry_status stage_assemble(struct program *program, struct stage *stage, struct value_list *list);

#endif
