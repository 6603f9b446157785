/* A formula's passes, for operands of given types and layouts at any addresses. */
#ifndef FERRY_FORMULA_PASSES_H
#define FERRY_FORMULA_PASSES_H

#include "formula/kernel.h"
#include "formula/split.h"

/* What changes from call to call, for each operand, and for the totals of each side. */
union argument {
    char *address;
    struct factor factor;
};

/* For ferry-sanitize: what a fetched port reads. The addresses count from those of operands. */
struct lookup {
    ferry_view array, index; /* the second is the first indirect subscript's */
    uint8_t array_operand, index_operand, axis;
    bool is_listed; /* `index` is not itself fetched, so it says what is read along `axis` */
    int base;
};

/* A pass whose addresses count from those of operands, and whose scalars are not set. */
struct pass_template {
    struct pass_template *next;
    struct program *program;
    struct kernel *kernel;  /* null if it is idle, or too long to compile */
    bool is_idle;           /* it has no element to write */
    struct word statements; /* its part of the text */
    uint8_t port_operand[MAX_PORTS], scalar_operand[MAX_SCALARS];
    int64_t total_bytes[SIDES]; /* that it needs */
    int lookups;
    struct lookup *lookup;
    struct pass *pass; /* it follows in the same block */
};

/* The operands are checked, and as many as the names. Free the list whether or not this succeeds.
 */
ferry_status passes_of_formula(struct formula *formula, const ferry_operand *operands,
                               struct pass_template **first);
void passes_free(struct pass_template *first);

void pass_instantiate(struct pass *pass, const struct pass_template *template,
                      const union argument *arguments);

#endif
