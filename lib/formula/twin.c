/* Sums of complex arrays with real weights are most of what plane-wave codes do. Such a formula is
   the same formula on real arrays, and a CPU runs that without taking the pairs apart. */
#include "formula/compile.h"

#include <stdlib.h>
#include <string.h>

/* Of a node: it is real; or complex, with each part made from that part of the arrays; or neither.
 */
enum parts { ONE_PART, PARTS_ALIKE, PARTS_MIXED };

static enum parts parts_of(const struct blueprint *blueprint, const struct statement *statement,
                           const struct node *node, const uint8_t *known)
{
    if (node->kind == NODE_REFERENCE) {
        const struct reference *const reference = &statement->reference[node->reference];
        if (reference->is_scalar)
            return blueprint->scalar_form[reference->scalar] == SCALAR_REAL ? ONE_PART
                                                                            : PARTS_MIXED;
        return type_is_complex(blueprint->port_type[reference->loop_port]) ? PARTS_ALIKE : ONE_PART;
    }
    unsigned alike = 0;
    for (int i = 0; i < node->children; i++) {
        if (known[node->child[i]] == PARTS_MIXED)
            return PARTS_MIXED;
        alike |= (unsigned)(known[node->child[i]] == PARTS_ALIKE) << i;
    }
    const int op = node->kind == NODE_OPERATOR ? node->code : OP_MOVE;
    if (!alike)
        return op == OP_CMPLX ? PARTS_MIXED : ONE_PART;
    const bool stays_alike = op == OP_NEGATE ||
                             ((op == OP_ADD || op == OP_SUBTRACT) && alike == 3) ||
                             (op == OP_MULTIPLY && alike != 3) || (op == OP_DIVIDE && alike == 1) ||
                             (op == OP_WHERE && alike == 6);
    return stays_alike ? PARTS_ALIKE : PARTS_MIXED;
}

static bool treats_parts_alike(const struct blueprint *blueprint)
{
    uint8_t known[MAX_TEXT_BYTES + 1];
    const struct formula *const formula = blueprint->formula;
    for (int s = blueprint->first_statement; s < blueprint->first_statement + blueprint->statements;
         s++) {
        const struct statement *const statement = &formula->statement[s];
        enum parts parts = PARTS_MIXED;
        for (int n = first_node(formula, statement); n <= statement->root; n++)
            known[n] = parts = parts_of(blueprint, statement, &formula->node[n], known);
        if (parts != PARTS_ALIKE)
            return false;
    }
    return true;
}

ferry_status program_add_twin(const struct blueprint *blueprint, struct program **program)
{
    if ((*program)->reductions || (*program)->has_positions || (*program)->fetches ||
        !treats_parts_alike(blueprint))
        return FERRY_OK;
    struct blueprint real = *blueprint;
    for (int p = 0; p < real.loop_ports; p++)
        if (type_is_complex(real.port_type[p]))
            real.port_type[p] = type_is_single(real.port_type[p]) ? FERRY_F32 : FERRY_F64;
    struct program *twin = NULL;
    TRY(program_compile(&real, &twin));
    const size_t own = (size_t)program_bytes(*program), more = (size_t)program_bytes(twin);
    struct program *const both = realloc(*program, own + more);
    if (both) {
        memcpy((char *)both + own, twin, more);
        both->twin = (uint32_t)own;
        *program = both;
    }
    free(twin);
    return both ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
}
