/* Steps: the stages of programs that Ferry's build has compiled. generate.c chooses them, and
   emit.h says how a shape's skeleton takes one. Any program with such a stage runs compiled,
   whatever its text was. */
#ifndef FERRY_FORMULA_STEPS_H
#define FERRY_FORMULA_STEPS_H

#include "formula/program.h"

/* A finish step has one port. */
/* A kernel's text names port p by this character plus p. None of those needs escaping in a string.
 */
enum { FIRST_LEADER = ']' };

enum { STEP_MAX_PORTS = 3, STEP_MAX_SCALARS = 2, STEP_MAX_REDUCTIONS = 2 };

/* All that a stage's step depends on. The first word is the number of words, itself included. */
struct step_key {
    uint64_t word[64];
};

/* False if the stage is too long to be a step. */
bool step_key_of(struct step_key *key, const struct program *program, const struct stage *stage);

/* The keys of all loops' steps, one after another, and then a zero; those of all finishes' too.
   Steps are numbered from 1 in that order. */
extern const uint64_t *const loop_keys, *const finish_keys;

/* Sets the program's step, finish_step and finish_reads_scalars. */
void program_find_steps(struct program *program);

/* The doubles that the totals of one result take, in a program that has a step. */
INLINE int program_parts(const struct program *program)
{
    return program->reduction[0] == REDUCE_LARGEST                    ? 2
           : program->reduction[0] == REDUCE_NORM && !program->single ? 3
                                                                      : program->reductions;
}

/* For skeletons: STEP_NAMED(map) is map_axpy_f32, in the step of that name. */
#define STEP_PASTE(prefix, name)  prefix##_##name
#define STEP_EXPAND(prefix, name) STEP_PASTE(prefix, name)
#define STEP_NAMED(prefix)        STEP_EXPAND(prefix, STEP_NAME)

/* The scalar type of STEP_BYTES. */
#define LANE_TYPE(bytes) STEP_EXPAND(LANE_OF, bytes)
#define LANE_OF_4        float
#define LANE_OF_8        double

#endif
