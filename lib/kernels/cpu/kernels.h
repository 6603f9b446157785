/* The CPU shape's entries in the table of shape.h. */
#ifndef FERRY_KERNELS_CPU_KERNELS_H
#define FERRY_KERNELS_CPU_KERNELS_H

#include "core/arithmetic.h"
#include "kernels/cpu/launch.h"
#include "kernels/shape.h"

/* A reduction is not cut into less of its lead than this. It is the same on every processor, as
   the cuts decide the bits. */
enum { PIECE_BYTES = 64 << 10 };

/* What the slowest and the fastest cores read in a microsecond or two. */
enum { LEAST_THREAD_BYTES = 64 << 10, MOST_THREAD_BYTES = 512 << 10 };

/* A thread repays OpenMP's fork and join, about a microsecond, with this many bytes of operands.
   One core gets through a quarter of its second cache in that time, unless the cache is a shared
   one. */
static inline int64_t thread_bytes(void)
{
    return min64(max64(settings.caches.second / 4, LEAST_THREAD_BYTES), MOST_THREAD_BYTES);
}

/* Two operands of this size fill the last cache, so they come from memory and are prefetched. A
   lower threshold for streaming says that less of the cache is this process's. */
static inline int64_t from_memory_bytes(void)
{
    return min64(settings.caches.last / 8 * 3, settings.streaming_bytes) / 3 * 4;
}

/* In bytes of operands. An instruction of the interpreter costs about as much as a byte, and a
   function as 32. */
static inline int64_t cpu_work(const struct pass *pass, int64_t positions)
{
    int64_t each =
        pass->program->step ? 0 : pass->program->loop.instructions >> (pass->code ? 1 : 0);
    each += INT64_C(32) * pass->program->functions;
    for (int p = 0; p < pass->program->loop.ports; p++)
        each += type_width(pass->program->port[p].type);
    return (positions < INT32_MAX ? positions : INT32_MAX) * each;
}

void cpu_move(int device, const struct move *move);
void cpu_move_batch(int device, const struct move_batch *batch);
int cpu_move_variants(const struct move *move);
void cpu_move_describe(const struct move *move, char *text, size_t capacity);

enum skeleton cpu_skeleton_for(const struct pass *pass);
ferry_status cpu_map(const struct pass *pass, struct lender *lender);
ferry_status cpu_reduce(const struct pass *pass, struct lender *lender);

ferry_status cpu_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad);
void cpu_indexed(const struct indexed *op);

#endif
