/* Formulas and their arrays, for the suites that time them. */
#ifndef FERRY_BENCH_EVALUATION_H
#define FERRY_BENCH_EVALUATION_H

#include "fused_loops.h"
#include "harness.h"

enum { KI = 1024, MI = KI * KI };

extern const int types[4];
extern const char *const type_names[4];

int parts_of(int type);
size_t bytes_of(const ferry_view *view);

/* The real numbers of a new array: eighths from 0.5 to 1.375, of either sign. */
double first_value(int seed, int64_t position);

/* Dense, and a vector if it has 0 columns. Arrays of one seed start equal. */
ferry_view new_array(int device, int type, int64_t rows, int64_t columns, int seed);

/* Of doubles, with axis 0 the fastest. */
ferry_view new_box(int device, int64_t columns, int64_t rows, int64_t planes, int seed);

void verify_number(const char *name, const ferry_view *view, int64_t position, double expected);

/* The last real number, and some hundreds of others. */
void verify(const char *name, const ferry_view *got, const ferry_view *expected);

/* A formula and its operands. Those with no data are scalars. */
struct evaluation {
    const char *text;
    int count;
    ferry_view view[LOOP_OPERANDS];
    ferry_scalar scalar[LOOP_OPERANDS];
};

void run_formula(void *evaluation, int64_t repeats);

/* Runs it for as long as a kernel is on its way. False if a pass stays interpreted. */
bool warm_formula(struct evaluation *e);

void verify_and_free_twin(const char *name, const struct evaluation *e,
                          const struct evaluation *twin);
void free_arrays(const struct evaluation *e);

struct loop_call {
    fused_loop *loop;
    struct loop_operands operands;
};

struct loop_call loop_call_of(fused_loop *loop, const struct evaluation *e, int64_t n);
void run_loop(void *call, int64_t repeats);

#endif
