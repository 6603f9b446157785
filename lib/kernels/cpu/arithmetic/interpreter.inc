/* The interpreter's instructions, for one type `real` and this compilation's vectors. blocks.inc
   brings them their elements. */
#include "formula/partial.h"
#include "kernels/cpu/arithmetic/interpreter.h"
#include "kernels/cpu/arithmetic/ports.inc"
#include "kernels/cpu/arithmetic/strands.inc"
#include "kernels/cpu/arithmetic/vector_lanes.inc"

enum {
    BLOCK = BLOCK_VECTORS * VECTOR_BYTES / REAL_BYTES,
};

#define EACH_VECTOR(i) _Pragma("GCC unroll 8") for (int64_t i = 0; (i) < BLOCK_VECTORS; (i)++)

// NOLINTNEXTLINE(bugprone-branch-clone,misc-redundant-expression)
DEFINE_OPERATE(operate, vector)

/* A block's vectors follow each other along one row, or down the same columns of several rows. */
struct block {
    uint8_t vectors;
    uint8_t columns; /* all that it covers */
    bool goes_down;
    bool is_whole;
};

INLINE int64_t elements_in(struct block block, int64_t i)
{
    return block.goes_down ? block.columns : min64(block.columns - i * lanes, lanes);
}

/* Where the block is in all the ports that have these strides. */
struct pace {
    int64_t offset, pitch;
    int64_t stride[BOX_AXES];
};

/* Where a register is: in its slot, or where it lies in an array. */
struct home {
    uintptr_t origin;
    const struct pace *pace;
};

/* A block's vectors in memory. */
struct spread {
    char *at;
    int64_t pitch;
};

INLINE struct spread spread_at(const struct home *home)
{
    return (struct spread){(char *)(home->origin + (uintptr_t)home->pace->offset),
                           home->pace->pitch};
}

struct run {
    const struct program *program;
    const struct box *box;
    struct block block;
    const struct home *home;
    uintptr_t constants[2]; /* where input 0 would be, among the scalars and among the literals */
    double *totals;         /* of the block's first vector */
    int64_t pitch;          /* from one reduction's totals to the next's */
};

INLINE vector constant_of(const struct run *run, int number)
{
    return splat(
        *(const double *)(run->constants[number >= FIRST_LITERAL] + number * sizeof(double)));
}

INLINE vector vector_at(struct spread spread, int64_t i)
{
    return load((const real *)(spread.at + i * spread.pitch), lanes);
}

/* `op` and the last two are constants, so this is a few straight instructions. */
INLINE void apply(const struct run *run, const struct home *home, enum opcode op,
                  struct instruction step, vector *a, bool b_varies, bool c_varies)
{
    const bool has_b = inputs_of(op) > 1, has_c = inputs_of(op) > 2;
    const struct spread none = {NULL, 0};
    const struct spread b = has_b && b_varies ? spread_at(&home[step.b]) : none;
    const struct spread c = has_c && c_varies ? spread_at(&home[step.c]) : none;
    const vector same_b = has_b && !b_varies ? constant_of(run, step.b) : (vector){0};
    const vector same_c = has_c && !c_varies ? constant_of(run, step.c) : (vector){0};
    EACH_VECTOR (i)
        a[i] = operate(op, a[i], has_b && b_varies ? vector_at(b, i) : same_b,
                       has_c && c_varies ? vector_at(c, i) : same_c);
}

/* The instructions below are out of line, so that the others keep their vectors in registers. They
   find PREVIOUS in memory. A constant is put in `spare`. */
INLINE struct spread spread_of(const struct run *run, int number, const vector *previous,
                               vector *spare)
{
    if (number < PREVIOUS)
        return spread_at(&run->home[number]);
    if (number == PREVIOUS)
        return (struct spread){(char *)previous, VECTOR_BYTES};
    *spare = constant_of(run, number);
    return (struct spread){(char *)spare, 0};
}

/* What one instruction gives a reduction: a, or a b, or that with its sign changed. */
struct term {
    struct spread a, b;
    real sign;
};

INLINE struct term term_of(const struct run *run, struct instruction step, const vector *previous,
                           vector *spare)
{
    spare[1] = splat(1);
    return (struct term){spread_of(run, step.a, previous, &spare[0]),
                         step.op == OP_TAKE ? (struct spread){(char *)&spare[1], 0}
                                            : spread_of(run, step.b, NULL, &spare[1]),
                         step.op == OP_TAKE_MINUS_PRODUCT ? -1 : 1};
}

/* The last three arguments are constants. */
INLINE struct strands take_vector(struct strands totals, const struct term *term, int64_t terms,
                                  int64_t i, int64_t count, enum reduction kind, bool is_product,
                                  bool is_signed)
{
    for (int64_t k = 0; k < terms; k++) {
        const vector a = vector_at(term[k].a, i), b = is_product ? vector_at(term[k].b, i) : a;
        totals = take_terms(kind, totals, a, is_signed ? b * term[k].sign : b, is_product, count);
    }
    return totals;
}

INLINE void take_block(const struct run *run, double *totals, const struct term *term,
                       int64_t terms, enum reduction kind, bool is_product, bool is_signed)
{
#define TAKE_EACH(before, after)                                                                   \
    if (block.is_whole)                                                                            \
        EACH_VECTOR (i) {                                                                          \
            own = take_vector(before, term, terms, i, lanes, kind, is_product, is_signed);         \
            after;                                                                                 \
        }                                                                                          \
    else                                                                                           \
        for (int64_t i = 0; i < block.vectors; i++) {                                              \
            own = take_vector(before, term, terms, i, elements_in(block, i), kind, is_product,     \
                              is_signed);                                                          \
            after;                                                                                 \
        }
    const struct block block = run->block;
    const bool across = run->box->totalling == TOTAL_A_COLUMN;
    struct strands own;
    if (across != block.goes_down) { /* each vector has totals of its own */
        const int64_t apart = across ? lanes : (int64_t)(sizeof own / sizeof(double));
        TAKE_EACH(load_across(totals + i * apart), store_across(totals + i * apart, own))
    } else if (across) {
        own = load_across(totals);
        TAKE_EACH(own, (void)0)
        store_across(totals, own);
    } else {
        own = *(const struct strands *)totals;
        TAKE_EACH(own, own = in_turn(own))
        *(struct strands *)totals = block.vectors % 2 ? in_turn(own) : own;
    }
}

/* Does all the takes of one reduction, an element after another as a kernel does. Gives the last.
 */
static __attribute__((noinline)) const union cell *
take(const struct run *run, const union cell *cell, const union cell *end, const vector *previous)
{
    const struct instruction first = cell->instruction;
    const enum reduction kind = (enum reduction)run->program->reduction[first.to];
    double *const totals = run->totals + first.to * run->pitch;
    vector spare[MAX_TAKES][2];
    int64_t terms = 1;
    while (cell + terms < end && cell[terms].instruction.op >= OP_TAKE &&
           cell[terms].instruction.to == first.to)
        terms++;
    if (terms > 1 || first.op == OP_TAKE_MINUS_PRODUCT) {
        struct term term[MAX_TAKES];
        for (int64_t k = 0; k < terms; k++)
            term[k] = term_of(run, cell[k].instruction, previous, spare[k]);
        take_block(run, totals, term, terms, REDUCE_SUM, true, true);
        return cell + terms - 1;
    }
    const struct term only = term_of(run, first, previous, spare[0]);
    if (first.op == OP_TAKE_PRODUCT)
        take_block(run, totals, &only, 1, REDUCE_SUM, true, false);
    else if (kind == REDUCE_SUM)
        take_block(run, totals, &only, 1, REDUCE_SUM, false, false);
    else if (kind == REDUCE_MINVAL)
        take_block(run, totals, &only, 1, REDUCE_MINVAL, false, false);
    else
        take_block(run, totals, &only, 1, REDUCE_MAXVAL, false, false);
    return cell;
}

/* A zero in an idle lane could send a function down its slow path. */
#define FUNCTION_CASE(name, spellings, inputs, rule, value)                                        \
    case OP_##name:                                                                                \
        for (int64_t i = 0; i < block.vectors; i++) {                                              \
            const vector a = first_lanes(x[i], elements_in(block, i), splat(1));                   \
            __attribute__((unused)) const vector b =                                               \
                (inputs) > 1 ? first_lanes(vector_at(y, i), elements_in(block, i), splat(1)) : a;  \
            x[i] = (value);                                                                        \
        }                                                                                          \
        break;

INLINE void look_up(const struct run *run, struct fetch from, vector *x, int type)
{
    const uintptr_t array = (uintptr_t)run->box->at[from.port];
    const uintptr_t failure = (uintptr_t)run->box->at[from.failure];
    const struct block block = run->block;
    if (block.is_whole)
        for (int64_t i = 0; i < BLOCK_VECTORS; i++)
            x[i] = fetch_lanes(array, x[i], type, from.part, failure, lanes);
    else
        for (int64_t i = 0; i < block.vectors; i++)
            x[i] = fetch_lanes(array, x[i], type, from.part, failure, elements_in(block, i));
}

/* `x` has input a, and gets the result. */
static __attribute__((noinline)) void apply_slowly(const struct run *run, struct instruction step,
                                                   vector *x)
{
    typedef vector lane;
    const struct block block = run->block;
    vector spare;
    const struct spread y = spread_of(run, inputs_of(step.op) > 1 ? step.b : PREVIOUS, x, &spare);
    switch (step.op) {
        FUNCTIONS(FUNCTION_CASE)
    case OP_FETCH:
        if (REAL_BYTES == 8 && fetch_of(step).type == FERRY_F64)
            look_up(run, fetch_of(step), x, FERRY_F64);
        else if (REAL_BYTES == 8)
            look_up(run, fetch_of(step), x, fetch_of(step).type);
        break;
    default:
        __builtin_unreachable();
    }
}

/* What is still to be prefetched for this block. Each instruction does a part, so that memory is
   never idle for long. */
struct ahead {
    const struct home *next, *end;
};

INLINE void prefetch_some(struct ahead *ahead)
{
    if (__builtin_expect(ahead->next == ahead->end, 1))
        return;
    const char *const first = spread_at(ahead->next++).at;
    for (int line = 0; line < BLOCK * REAL_BYTES; line += 64)
        __builtin_prefetch(first + line);
}

/* Each jump costs as much as two vectors do, so one finds both the operator and its inputs' kinds.
 */
#define CODE_OF(op, b_varies, c_varies) (4 * (op) + 2 * (b_varies) + (c_varies))
#define APPLY_CASE(op, b_varies, c_varies)                                                         \
    case CODE_OF(op, b_varies, c_varies):                                                          \
        apply(run, home, op, step, a, b_varies, c_varies);                                         \
        break;
/* An input that an operator lacks is register 0. */
#define APPLY_CASES_1(op)                         APPLY_CASE(op, true, true)
#define APPLY_CASES_2(op)                         APPLY_CASES_1(op) APPLY_CASE(op, false, true)
#define APPLY_CASES_3(op)                         APPLY_CASES_2(op) APPLY_CASE(op, true, false) APPLY_CASE(op, false, false)
#define APPLY_CASES(name, spellings, inputs, ...) APPLY_CASES_##inputs(OP_##name)

INLINE void execute(const struct run *run, const union cell *cell, const union cell *end,
                    struct ahead ahead)
{
    const struct home *const home = run->home;
    vector a[BLOCK_VECTORS] = {{0}}, in_memory[BLOCK_VECTORS];
    for (; cell < end; cell++) {
        const struct instruction step = cell->instruction;
        if (step.a != PREVIOUS && step.op < OP_TAKE) {
            prefetch_some(&ahead);
            if (__builtin_expect(step.a < PREVIOUS, 1)) {
                const struct spread from = spread_at(&home[step.a]);
                EACH_VECTOR (i)
                    a[i] = vector_at(from, i);
            } else {
                EACH_VECTOR (i)
                    a[i] = constant_of(run, step.a);
            }
        }
        switch (CODE_OF(step.op, step.b < PREVIOUS, step.c < PREVIOUS)) {
            ARITHMETIC(APPLY_CASES) // NOLINT(bugprone-branch-clone)
        default:
            if (step.op < OP_TAKE || step.a == PREVIOUS)
                EACH_VECTOR (i)
                    in_memory[i] = a[i];
            if (step.op >= OP_TAKE) {
                cell = take(run, cell, end, in_memory);
                EACH_VECTOR (i)
                    a[i] = (vector){0};
                continue;
            }
            apply_slowly(run, step, in_memory);
            EACH_VECTOR (i)
                a[i] = in_memory[i];
        }
        if (step.to == NOWHERE)
            continue;
        prefetch_some(&ahead);
        const struct spread to = spread_at(&home[step.to]);
        EACH_VECTOR (i)
            store((real *)(to.at + i * to.pitch), a[i], lanes, false);
    }
    while (ahead.next != ahead.end)
        prefetch_some(&ahead);
}
