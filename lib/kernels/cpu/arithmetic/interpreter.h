/* The CPU's interpreter. It takes a block of elements through a stage at a time. A block is a few
   vectors, so the latest result stays in registers, and all the arrays advance together as they do
   in a compiled loop. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_INTERPRETER_H
#define FERRY_KERNELS_CPU_ARITHMETIC_INTERPRETER_H

#include "formula/pass.h"
#include "kernels/cpu/launch.h"

enum { BLOCK_VECTORS = 8, MAX_VECTOR_BYTES = 64, MAX_BLOCK = BLOCK_VECTORS * MAX_VECTOR_BYTES / 4 };

/* One register's values for a block. */
struct slot {
    _Alignas(MAX_VECTOR_BYTES) char bytes[BLOCK_VECTORS * MAX_VECTOR_BYTES];
};

/* A port as the interpreter meets it. The totals of a reduction are one too, in a finish. */
struct channel {
    struct port port;
    uint8_t width; /* its bytes for each position */
    bool still;    /* it is one element for a whole run */
    bool doubled;  /* each of its elements serves two of a twin program */
    bool streamed; /* it is large and only written, so its lines need not pass through the cache */
    int64_t ahead; /* the bytes by which it is prefetched, or 0 */
};

struct interpreter {
    const struct program *program;
    const struct stage *stage;
    const double *scalars; /* their parts */
    struct slot *slots;    /* one for each of the stage's registers */
    bool single;
    bool is_twin; /* so a run has twice as many elements as positions */
    bool hoists;  /* the stage's invariant instructions hold for a whole run */
    int channels;
    struct channel channel[MAX_PORTS + MAX_REDUCTIONS];

    /* Reduction r joins all its terms to totals[r * pitch]. Or, if `across`, the term of each
       element goes to a total of its own, from there on, and a block past the last may be rewritten
       as it is. */
    double *totals;
    int64_t pitch;
    bool across;
};

/* Runs `count` elements, which are adjacent from at[c] on in each channel c that is not still. */
typedef void interpreter_kernel(const struct interpreter *interpreter, char *const *at,
                                int64_t count);

interpreter_kernel ISA_ALL(float_interpreter), ISA_ALL(double_interpreter);

static inline void interpreter_run(const struct interpreter *interpreter, char *const *at,
                                   int64_t count)
{
    (interpreter->single ? ISA_PICK(float_interpreter) : ISA_PICK(double_interpreter))(interpreter,
                                                                                       at, count);
}

#endif
