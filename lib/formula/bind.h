/* A statement with its operands: its loop axes, and where each of its arrays lies along them. */
#ifndef FERRY_FORMULA_BIND_H
#define FERRY_FORMULA_BIND_H

#include "formula/sections.h"

#include <ferry/formula.h>

/* One array, in one stage. The parts of a ratio are uses too, though they get no port. */
struct use {
    ferry_view view;          /* of the elements that it visits, each once */
    int64_t stride[MAX_AXES]; /* along the statement's axes */
    uint8_t operand, reference;
    uint8_t kind; /* of its port; a fetched array's view is of all that it may read */
    bool in_finish, in_ratio, reads, writes;
};

enum { MAX_USES = MAX_PORTS + 2 * MAX_OPERANDS };

/* Axes of extent 1 are left out. */
struct bound_statement {
    int device, rank, uses, ports;
    int64_t extent[MAX_AXES];
    unsigned reduced; /* a bit for each such axis */
    uint32_t scalars; /* a bit for each such operand */
    bool reduces;
    struct use use[MAX_USES]; /* the first is the target */
};

/* If not, the uses of the ports that are too many have been left out. */
static inline bool fits_a_pass(const struct bound_statement *bound)
{
    return bound->ports <= MAX_PORTS && __builtin_popcount(bound->scalars) <= MAX_SCALARS;
}

/* The operands are checked, and as many as the names. `roaming` has a bit for each that may be on
   the host while the work is on a device. */
ferry_status statement_bind(const struct formula *formula, const struct statement *statement,
                            const ferry_operand *operands, uint64_t roaming,
                            struct bound_statement *out);

static inline bool is_in_memory(const struct use *use)
{
    return use->kind == PORT_ARRAY || use->kind == PORT_FETCHED;
}

/* Whether two uses over the same axes are at the same element at every position. */
bool same_elements(const struct use *a, const struct use *b);

#endif
