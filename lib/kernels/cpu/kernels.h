/* The CPU shape's entries in the table of shape.h. */
#ifndef FERRY_KERNELS_CPU_KERNELS_H
#define FERRY_KERNELS_CPU_KERNELS_H

#include "kernels/cpu/launch.h"
#include "kernels/shape.h"

enum {
    THREAD_BYTES = 96 << 10,      /* a thread repays its start with this many bytes of operands */
    PIECE_BYTES = 64 << 10,       /* a reduction is not cut into less of its lead than this */
    FROM_MEMORY_BYTES = 16 << 20, /* larger operands are in no cache, and are prefetched */
};

/* In bytes of operands. An instruction of the machine costs about as much as a byte. */
static inline int64_t cpu_work(const struct pass *pass, int64_t positions)
{
    int64_t each = pass->program->named ? 0 : pass->program->loop.instructions;
    for (int p = 0; p < pass->program->loop.ports; p++)
        each += type_width(pass->program->port[p].type);
    return (positions < INT32_MAX ? positions : INT32_MAX) * each;
}

void cpu_move(int device, const struct move *move);
void cpu_move_batch(int device, const struct move_batch *batch);
int cpu_move_variants(const struct move *move);
void cpu_move_describe(const struct move *move, char *text, size_t capacity);

ferry_status cpu_map(const struct pass *pass, struct lender *lender);
ferry_status cpu_reduce(const struct pass *pass, struct lender *lender);

ferry_status cpu_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad);
void cpu_indexed(const struct indexed *op);

#endif
