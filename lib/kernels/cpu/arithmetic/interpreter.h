/* The CPU's interpreter. It takes a block of elements through a stage at a time. A block is a few
   vectors, so the latest result stays in registers, and all the arrays advance together as they do
   in a compiled loop. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_INTERPRETER_H
#define FERRY_KERNELS_CPU_ARITHMETIC_INTERPRETER_H

#include "formula/pass.h"
#include "kernels/cpu/arithmetic/box.h"
#include "kernels/cpu/launch.h"

enum { BLOCK_VECTORS = 8, MAX_VECTOR_BYTES = 64, MAX_BLOCK = BLOCK_VECTORS * MAX_VECTOR_BYTES / 4 };

/* One register's values for a block. */
struct slot {
    _Alignas(MAX_VECTOR_BYTES) char bytes[BLOCK_VECTORS * MAX_VECTOR_BYTES];
};

struct interpreter {
    const struct program *program;
    const struct stage *stage;
    struct slot *slots; /* one for each of the stage's registers, then two for each reduction */
    bool hoists;        /* the stage's invariant instructions hold for a whole row */
};

typedef void interpreter_kernel(const struct interpreter *interpreter, const struct box *box);

interpreter_kernel ISA_ALL(float_interpreter), ISA_ALL(double_interpreter);

static inline void interpreter_run(const struct interpreter *interpreter, const struct box *box)
{
    const struct program *const program = interpreter->program;
    const bool single = program->single && interpreter->stage == &program->loop;
    (single ? ISA_PICK(float_interpreter) : ISA_PICK(double_interpreter))(interpreter, box);
}

#endif
