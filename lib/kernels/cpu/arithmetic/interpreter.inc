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

/* Where a register is. An array of `real` is read where it lies, and so moves on with the block. */
struct home {
    char *base;
    int32_t pace; /* 0 in a slot, 1 in an array of reals, and 2 in one of pairs */
    int32_t part; /* of each pair */
};

/* The elements that one vector has. */
struct piece {
    int64_t place[BOX_AXES], count;
    double *totals;
    bool closes; /* they are the last terms of a total */
};

/* A whole block is part of one row. Any other is gathered into the slots, a piece for each vector.
 */
struct run {
    const struct interpreter *interpreter;
    const struct box *box;
    const union cell *cells;
    struct home *home;
    int64_t done;   /* of a whole block: the elements of its row before it */
    double *totals; /* of that row */
    int pieces;     /* 0 in a whole block */
    struct piece piece[BLOCK_VECTORS];
    struct strands along[MAX_REDUCTIONS];
};

enum source { CONSTANT, ADJACENT, PAIRS };

struct input {
    const real *at;
    vector constant;
    int part;
};

INLINE enum source source_of(const struct run *run, int number)
{
    return number > PREVIOUS ? CONSTANT : run->home[number].pace == 2 ? PAIRS : ADJACENT;
}

INLINE struct input input_of(const struct run *run, int number, int64_t offset, enum source source)
{
    if (source == CONSTANT)
        return (struct input){.constant = splat(number < FIRST_LITERAL
                                                    ? run->box->scalar[number - FIRST_SCALAR]
                                                    : run->cells[number - FIRST_LITERAL].literal)};
    const struct home *const home = &run->home[number];
    return (struct input){(const real *)(home->base + offset * home->pace), .part = home->part};
}

INLINE vector vector_of(struct input input, int64_t i, enum source source)
{
    if (source == PAIRS)
        return part_of_pairs(load(input.at + 2 * i * lanes, lanes),
                             load(input.at + (2 * i + 1) * lanes, lanes), input.part);
    return source == CONSTANT ? input.constant : load(input.at + i * lanes, lanes);
}

INLINE void apply_as(const struct run *run, enum opcode op, struct instruction step, int64_t offset,
                     vector *a, enum source b_source, enum source c_source)
{
    const struct input none = {0};
    const struct input b = inputs_of(op) > 1 ? input_of(run, step.b, offset, b_source) : none;
    const struct input c = inputs_of(op) > 2 ? input_of(run, step.c, offset, c_source) : none;
    EACH_VECTOR (i)
        a[i] = operate(op, a[i], vector_of(b, i, b_source), vector_of(c, i, c_source));
}

/* Calls a function whose last argument is a source, with a constant there. */
#define BY_SOURCE(source, function, ...)                                                           \
    ((source) == ADJACENT   ? function(__VA_ARGS__, ADJACENT)                                      \
     : (source) == CONSTANT ? function(__VA_ARGS__, CONSTANT)                                      \
                            : function(__VA_ARGS__, PAIRS))

INLINE void apply_with(const struct run *run, enum opcode op, struct instruction step,
                       int64_t offset, vector *a, enum source b_source)
{
    if (inputs_of(op) < 3)
        apply_as(run, op, step, offset, a, b_source, CONSTANT);
    else
        BY_SOURCE(source_of(run, step.c), apply_as, run, op, step, offset, a, b_source);
}

/* `op` is a constant here, so each way of reading the inputs is a few straight instructions. */
INLINE void apply(const struct run *run, enum opcode op, struct instruction step, int64_t offset,
                  vector *a)
{
    if (inputs_of(op) < 2)
        apply_with(run, op, step, offset, a, CONSTANT);
    else
        BY_SOURCE(source_of(run, step.b), apply_with, run, op, step, offset, a);
}

INLINE void fetch_as(const struct run *run, int number, int64_t offset, vector *a,
                     enum source source)
{
    const struct input input = input_of(run, number, offset, source);
    EACH_VECTOR (i)
        a[i] = vector_of(input, i, source);
}

INLINE void fetch(const struct run *run, int number, int64_t offset, vector *a)
{
    if (number != PREVIOUS)
        BY_SOURCE(source_of(run, number), fetch_as, run, number, offset, a);
}

/* Each element has `terms` terms, which are a, or a b. The last three arguments are constants. */
INLINE void take_as(struct run *run, int r, const vector *a, const vector *b, int terms,
                    bool is_whole, enum reduction kind, bool is_product)
{
    const int64_t own = r * run->box->pitch, vectors = is_whole ? BLOCK_VECTORS : run->pieces;
    if (run->box->totalling == TOTAL_A_COLUMN) {
        for (int64_t i = 0; i < vectors; i++) {
            double *const at =
                own + (is_whole ? run->totals + run->done + i * lanes : run->piece[i].totals);
            struct strands totals = load_across(at);
            for (int64_t k = i; k < (int64_t)terms * BLOCK_VECTORS; k += BLOCK_VECTORS)
                totals = take_terms(kind, totals, a[k], b[k], is_product,
                                    is_whole ? lanes : run->piece[i].count);
            store_across(at, totals);
        }
        return;
    }
    struct strands strands = run->along[r];
    for (int64_t i = 0; i < vectors; i++) {
        const bool is_odd = !is_whole && run->piece[i].place[COLUMNS] & lanes;
        strands = is_odd ? in_turn(strands) : strands;
        for (int64_t k = i; k < (int64_t)terms * BLOCK_VECTORS; k += BLOCK_VECTORS)
            strands = take_terms(kind, strands, a[k], b[k], is_product,
                                 is_whole ? lanes : run->piece[i].count);
        strands = is_odd || is_whole ? in_turn(strands) : strands;
        if (!is_whole && run->piece[i].closes) {
            close_along(kind, strands, run->piece[i].totals + own);
            strands = open_along(kind);
        }
    }
    run->along[r] = strands;
}

INLINE void take_in(struct run *run, int r, const vector *a, const vector *b, int terms,
                    enum reduction kind, bool is_product)
{
    if (run->pieces)
        take_as(run, r, a, b, terms, false, kind, is_product);
    else
        take_as(run, r, a, b, terms, true, kind, is_product);
}

/* Does all the takes of one reduction, an element after another as a kernel does. `first` has
   the first one's input a. Gives the last. */
static __attribute__((noinline)) const union cell *take(struct run *run, const union cell *cell,
                                                        const union cell *end, const vector *first)
{
    const int r = cell->instruction.to;
    const enum reduction kind = (enum reduction)run->interpreter->program->reduction[r];
    const int64_t offset = run->done * REAL_BYTES;
    int terms = 1;
    while (cell + terms < end && cell[terms].instruction.op >= OP_TAKE &&
           cell[terms].instruction.to == r)
        terms++;
    if (terms == 1 && cell->instruction.op == OP_TAKE) {
        if (kind == REDUCE_SUM)
            take_in(run, r, first, first, 1, REDUCE_SUM, false);
        else if (kind == REDUCE_MINVAL)
            take_in(run, r, first, first, 1, REDUCE_MINVAL, false);
        else
            take_in(run, r, first, first, 1, REDUCE_MAXVAL, false);
        return cell;
    }
    vector a[terms * BLOCK_VECTORS], b[terms * BLOCK_VECTORS];
    EACH_VECTOR (i)
        a[i] = first[i];
    for (int64_t k = 0; k < terms; k++) {
        const struct instruction step = cell[k].instruction;
        vector *const factor = b + k * BLOCK_VECTORS;
        if (k > 0)
            fetch(run, step.a, offset, a + k * BLOCK_VECTORS);
        if (step.op == OP_TAKE) {
            EACH_VECTOR (i)
                factor[i] = splat(1);
        } else {
            BY_SOURCE(source_of(run, step.b), fetch_as, run, step.b, offset, factor);
        }
        if (step.op == OP_TAKE_MINUS_PRODUCT) {
            EACH_VECTOR (i)
                factor[i] = -factor[i];
        }
    }
    if (terms == 1)
        take_in(run, r, a, b, 1, REDUCE_SUM, true);
    else
        take_in(run, r, a, b, terms, REDUCE_SUM, true);
    return cell + terms - 1;
}

INLINE int vectors_in(const struct run *run)
{
    return run->pieces ? run->pieces : BLOCK_VECTORS;
}

INLINE int64_t elements_in(const struct run *run, int64_t i)
{
    return run->pieces ? run->piece[i].count : lanes;
}

#define APPLY_CASE(name, ...)                                                                      \
    case OP_##name:                                                                                \
        apply(run, OP_##name, step, offset, a);                                                    \
        break;

/* A zero in an idle lane could send a function down its slow path. */
#define FUNCTION_CASE(name, spellings, inputs, rule, value)                                        \
    case OP_##name:                                                                                \
        for (int64_t i = 0; i < vectors_in(run); i++) {                                            \
            const vector a = first_lanes(x[i], elements_in(run, i), splat(1));                     \
            __attribute__((unused)) const vector b =                                               \
                (inputs) > 1 ? first_lanes(y[i], elements_in(run, i), splat(1)) : a;               \
            x[i] = (value);                                                                        \
        }                                                                                          \
        break;

INLINE void look_up(const struct run *run, struct fetch from, vector *x, int type)
{
    for (int64_t i = 0; i < vectors_in(run); i++)
        x[i] = fetch_lanes((uintptr_t)run->box->at[from.port], x[i], type, from.part,
                           (uintptr_t)run->box->at[from.failure], elements_in(run, i));
}

/* `x` has input a, and gets the result. It is out of line, so that the other instructions keep
   their vectors in registers. */
static __attribute__((noinline)) void apply_slowly(const struct run *run, struct instruction step,
                                                   int64_t offset, vector *x)
{
    typedef vector lane;
    vector y[BLOCK_VECTORS];
    if (is_function(step.op) && inputs_of(step.op) > 1)
        BY_SOURCE(source_of(run, step.b), fetch_as, run, step.b, offset, y);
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
   never idle for long, and into the second-level cache, which can have more lines on their way. */
struct ahead {
    const char *const *next, *const *end;
};

INLINE void prefetch_some(struct ahead *ahead)
{
    if (ahead->next == ahead->end)
        return;
    for (int line = 0; line < BLOCK * REAL_BYTES; line += 64)
        __builtin_prefetch(*ahead->next + line, 0, 1);
    ahead->next++;
}

static void execute(struct run *run, const union cell *cell, const union cell *end,
                    struct ahead ahead)
{
    const int64_t offset = run->done * REAL_BYTES;
    vector a[BLOCK_VECTORS] = {{0}}, in_memory[BLOCK_VECTORS];
    for (; cell < end; cell++) {
        const struct instruction step = cell->instruction;
        prefetch_some(&ahead);
        fetch(run, step.a, offset, a);
        switch (step.op) {
            ARITHMETIC(APPLY_CASE) // NOLINT(bugprone-branch-clone)
        default:
            EACH_VECTOR (i)
                in_memory[i] = a[i];
            if (step.op >= OP_TAKE)
                cell = take(run, cell, end, in_memory);
            else
                apply_slowly(run, step, offset, in_memory);
            EACH_VECTOR (i)
                a[i] = in_memory[i];
            if (step.op >= OP_TAKE)
                continue;
        }
        if (step.to == NOWHERE)
            continue;
        /* A new part waits in its slot for the other. */
        struct home *const home = &run->home[step.to];
        if (home->pace == 2)
            *home = (struct home){run->interpreter->slots[step.to].bytes, 0, 0};
        real *const to = (real *)(home->base + offset * home->pace);
        EACH_VECTOR (i)
            store(to + i * lanes, a[i], lanes);
    }
    while (ahead.next != ahead.end)
        prefetch_some(&ahead);
}
