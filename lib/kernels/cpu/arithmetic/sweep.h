/* Takes one stage over any part of a pass's nest. A step of Ferry's build gets it row by row. A
   formula's kernel, or else the interpreter, gets it box by box. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_SWEEP_H
#define FERRY_KERNELS_CPU_ARITHMETIC_SWEEP_H

#include "kernels/cpu/arithmetic/compiled.h"
#include "kernels/cpu/arithmetic/interpreter.h"

/* Some of a pass's axes, the fastest first. There is at least one. */
struct space {
    int rank, ports;
    const struct pass_axis *axis[MAX_AXES];
};

/* Of the axes that have a bit in `axes`. */
void space_of(struct space *space, const struct pass *pass, unsigned axes);

/* A position in a space, and each port's address there. */
struct pass_cursor {
    int64_t index[MAX_AXES];
    char *at[MAX_PORTS];
};

/* `origin` has the addresses at position 0. */
void cursor_seek(struct pass_cursor *cursor, const struct space *space, char *const *origin,
                 int64_t position);
void cursor_advance(struct pass_cursor *cursor, const struct space *space, int64_t count);

/* What all of a thread's sweeps of one pass share. Inside the kernel, since it reads the scalars.
 */
struct pass_thread {
    const struct pass *pass;
    char *origin[MAX_PORTS];
    double scalars[2 * MAX_SCALARS];
    struct slot *slots;
};

static inline int pass_thread_slots(const struct program *program)
{
    const int loop = program->loop.registers + 2 * program->reductions;
    const int finish = program->finish.registers;
    return 1 + (loop > finish ? loop : finish);
}

void pass_thread_open(struct pass_thread *thread, const struct pass *pass, struct slot *slots);

struct sweep {
    const struct pass *pass;
    const struct space *space;
    struct interpreter interpreter;
    kernel_code *code; /* or null */
    struct box box;    /* what all its boxes share */
    int64_t ahead[MAX_PORTS];

    /* For a step, one of these is set. */
    row_kernel *row;
    strided_kernel *strided;
    struct step_inputs inputs;
    bool rows_share;  /* rows are so short that several make a run */
    uint32_t packed;  /* a bit for each port that goes through a buffer, to be dense */
    int64_t longest;  /* run */
    int64_t position; /* of the next term, for a search; the caller sets it with the cursor */
};

/* With TOTAL_A_COLUMN the space is that of the results, and the caller sets the box's ROWS. */
void sweep_prepare(struct sweep *sweep, const struct pass_thread *thread, const struct stage *stage,
                   const struct space *space, enum totalling totalling);

/* For a loop stage that goes through all of the pass: prefetches the arrays that no cache holds. */
void sweep_expect_memory(struct sweep *sweep);

/* Passes that outgrow a core's cache take their pieces forwards and backwards in turn. Each then
   starts on the elements that the one before ended with, which a cache still has. Far beyond the
   last cache that is a loss, as it keeps more of arrays that are always read in one order. */
bool goes_backwards(int64_t work, int threads);

/* Each does `count` positions from the cursor on, and uses the cursor up. */
void sweep_map(struct sweep *sweep, struct pass_cursor *cursor, int64_t count);

/* The totals are as struct box says. A finish reads them, one for each position. */
void sweep_totals(struct sweep *sweep, struct pass_cursor *cursor, int64_t count, double *totals,
                  int64_t pitch);

/* In step_rows.c, for those above. */
void choose_step_kernel(struct sweep *sweep);
void sweep_step_rows(struct sweep *sweep, struct pass_cursor *cursor, int64_t count, double *totals,
                     int64_t pitch);

#endif
