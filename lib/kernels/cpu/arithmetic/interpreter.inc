/* The interpreter, for one type `real` and this compilation's vectors. */
#include "formula/partial.h"
#include "kernels/cpu/arithmetic/interpreter.h"
#include "kernels/cpu/arithmetic/vector_lanes.inc"

#include <float.h>

enum {
    BLOCK = BLOCK_VECTORS * VECTOR_BYTES / REAL_BYTES,
};

#define EACH_VECTOR(i) _Pragma("GCC unroll 8") for (int64_t i = 0; (i) < BLOCK_VECTORS; (i)++)

// NOLINTBEGIN(bugprone-branch-clone,misc-redundant-expression)
DEFINE_OPERATE(operate, vector)
DEFINE_OPERATE(fold_doubles, doubles) /* only for the operators of REDUCTIONS */
// NOLINTEND(bugprone-branch-clone,misc-redundant-expression)

/* Where a register is. An array of `real` is read where it lies, and so moves on with the block. */
struct home {
    char *base;
    int32_t pace; /* 0 in a slot, 1 in an array of reals, and 2 in one of pairs */
    int32_t part; /* of each pair */
};

struct run {
    const struct interpreter *interpreter;
    const union cell *cells;
    char *const *at;
    int64_t done, count; /* elements before this block, and in it */
    struct home home[MAX_REGISTERS];
    doubles along[MAX_REDUCTIONS]; /* the totals so far, if they are not across */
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
        return (struct input){.constant =
                                  splat(number < FIRST_LITERAL
                                            ? run->interpreter->scalars[number - FIRST_SCALAR]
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

#define FOLD(x, y) operate(op, x, y, x)

/* A float lane folds the 8 terms of a block before they join the doubles. */
INLINE vector fold_block(enum opcode op, const vector *term)
{
    return FOLD(FOLD(FOLD(term[0], term[1]), FOLD(term[2], term[3])),
                FOLD(FOLD(term[4], term[5]), FOLD(term[6], term[7])));
}

INLINE void fold_terms(struct run *run, int reduction, enum opcode op, vector *term)
{
    const struct interpreter *const interpreter = run->interpreter;
    if (interpreter->across) {
        double *const totals = interpreter->totals + reduction * interpreter->pitch + run->done;
        EACH_VECTOR (i)
            for (int half = 0; half < 8 / REAL_BYTES; half++) {
                double *const at = totals + i * lanes + half * lanes / 2;
                doubles total;
                memcpy(&total, at, sizeof total);
                total = fold_doubles(op, total, half_widened(term[i], half), total);
                memcpy(at, &total, sizeof total);
            }
        return;
    }
    const vector all = fold_block(op, term);
    doubles wide = half_widened(all, 0);
    if (REAL_BYTES == 4)
        wide = fold_doubles(op, wide, half_widened(all, 1), wide);
    run->along[reduction] = fold_doubles(op, run->along[reduction], wide, wide);
}

#define FOLD_CASE(name, spelling, empty, op, method)                                               \
    case REDUCE_##name:                                                                            \
        if (reduction_folds(REDUCE_##name))                                                        \
            fold_terms(run, step.to, OP_##op, term);                                               \
        break;

/* Gives the lanes past the end of a short block another value. */
INLINE void pad(const struct run *run, vector *term, double value)
{
    if (__builtin_expect(run->count == BLOCK, 1))
        return;
    EACH_VECTOR (i) {
        const bits inside = (bits){EACH_PAIR(IN_ORDER)} < (real_bits)(run->count - i * lanes);
        term[i] = (vector)(((bits)term[i] & inside) | ((bits)splat(value) & ~inside));
    }
}

INLINE vector sum_products(const struct run *run, int number, int64_t offset, const vector *a,
                           enum source source)
{
    const struct input b = input_of(run, number, offset, source);
    vector sum[2] = {a[0] * vector_of(b, 0, source), a[1] * vector_of(b, 1, source)};
    EACH_VECTOR (i)
        if (i >= 2)
            sum[i % 2] = multiply_add(a[i], vector_of(b, i, source), sum[i % 2]);
    return sum[0] + sum[1];
}

/* Whether all lanes are finite, and one's magnitude is at least `least`. */
INLINE bool is_in_range(doubles v, double least)
{
#if VECTOR_BYTES == 64
    const doubles size = _mm512_abs_pd(v);
    return !_mm512_cmp_pd_mask(size, _mm512_set1_pd(DBL_MAX), _CMP_NLE_UQ) &&
           _mm512_cmp_pd_mask(size, _mm512_set1_pd(least), _CMP_GE_OQ);
#elif VECTOR_BYTES == 32
    const doubles size = _mm256_andnot_pd(_mm256_set1_pd(-0.0), v);
    return !_mm256_movemask_pd(_mm256_cmp_pd(size, _mm256_set1_pd(DBL_MAX), _CMP_NLE_UQ)) &&
           _mm256_movemask_pd(_mm256_cmp_pd(size, _mm256_set1_pd(least), _CMP_GE_OQ));
#else
    const double size = __builtin_fabs(v[0]) + __builtin_fabs(v[1]);
    return size <= DBL_MAX && size >= least;
#endif
}

/* Adds a whole block in floats, unless that overflows, or the total is so small that products which
   underflow could matter. */
INLINE bool add_in_floats(struct run *run, struct instruction step, int64_t offset, const vector *a)
{
    const vector all = step.op == OP_TAKE ? fold_block(OP_ADD, a)
                                          : BY_SOURCE(source_of(run, step.b), sum_products, run,
                                                      step.b, offset, a);
    const doubles wide = half_widened(all, 0) + half_widened(all, 1), sofar = run->along[step.to];
    const doubles total = step.op == OP_TAKE_MINUS_PRODUCT ? sofar - wide : sofar + wide;
    if (__builtin_expect(!is_in_range(total, step.op == OP_TAKE ? 0 : 0x1p-80), 0))
        return false;
    run->along[step.to] = total;
    return true;
}

/* Floats, or their products, which doubles hold exactly. */
INLINE void add_in_doubles(struct run *run, struct instruction step, int64_t offset, vector *a)
{
    const struct interpreter *const interpreter = run->interpreter;
    vector b[BLOCK_VECTORS];
    EACH_VECTOR (i)
        b[i] = splat(1);
    if (step.op != OP_TAKE)
        fetch(run, step.b, offset, b);
    if (step.op == OP_TAKE_MINUS_PRODUCT) {
        EACH_VECTOR (i)
            b[i] = -b[i];
    }
    pad(run, a, 0);
    pad(run, b, 0);
    if (interpreter->across) {
        double *const totals = interpreter->totals + step.to * interpreter->pitch + run->done;
        EACH_VECTOR (i)
            for (int half = 0; half < 2; half++) {
                double *const at = totals + i * lanes + half * lanes / 2;
                doubles total;
                memcpy(&total, at, sizeof total);
                total += half_widened(a[i], half) * half_widened(b[i], half);
                memcpy(at, &total, sizeof total);
            }
        return;
    }
    doubles sum[2] = {{0}, {0}};
    EACH_VECTOR (i)
        for (int half = 0; half < 2; half++)
            sum[half] += half_widened(a[i], half) * half_widened(b[i], half);
    run->along[step.to] += sum[0] + sum[1];
}

INLINE void take(struct run *run, struct instruction step, int64_t offset, vector *term)
{
    const enum reduction kind = (enum reduction)run->interpreter->program->reduction[step.to];
    __attribute__((unused)) const bool across = run->interpreter->across;
    if (REAL_BYTES == 4 && kind == REDUCE_SUM && !(across && step.op == OP_TAKE)) {
        if (across || run->count < BLOCK || !add_in_floats(run, step, offset, term))
            add_in_doubles(run, step, offset, term);
        return;
    }
    if (REAL_BYTES == 8 && step.op == OP_TAKE_MINUS_PRODUCT) {
        EACH_VECTOR (i)
            term[i] = -term[i];
    }
    if (REAL_BYTES == 8 && step.op != OP_TAKE)
        apply(run, OP_MULTIPLY, step, offset, term);
    pad(run, term, partial_empty(kind).first);
    switch (kind) {
        REDUCTIONS(FOLD_CASE)
    }
}

#define APPLY_CASE(name, ...)                                                                      \
    case OP_##name:                                                                                \
        apply(run, OP_##name, step, offset, a);                                                    \
        break;

#define FUNCTION_CASE(name, spellings, inputs, rule, value)                                        \
    case OP_##name:                                                                                \
        for (int64_t i = 0; i * lanes < run->count; i++) {                                         \
            __attribute__((unused)) const vector a = x[i], b = (inputs) > 1 ? y[i] : a;            \
            x[i] = (value);                                                                        \
        }                                                                                          \
        break;

/* `x` has input a, and gets the result. It is out of line, so that the other instructions keep
   their vectors in registers. */
static __attribute__((noinline)) void apply_function(const struct run *run, struct instruction step,
                                                     int64_t offset, vector *x)
{
    typedef vector lane;
    vector y[BLOCK_VECTORS];
    if (inputs_of(step.op) > 1)
        BY_SOURCE(source_of(run, step.b), fetch_as, run, step.b, offset, y);
    switch (step.op) {
        FUNCTIONS(FUNCTION_CASE)
    default:
        __builtin_unreachable();
    }
}

INLINE void look_up_as(const struct run *run, struct fetch from, real *x, int type)
{
    char *const *const at = run->at;
    const int first = run->interpreter->stage->first_port;
    const uintptr_t array = (uintptr_t)at[from.port - first];
    const uintptr_t failure = (uintptr_t)at[from.failure - first];
    for (int64_t i = 0, count = run->count; i < count; i++)
        x[i] = (real)fetch_number(array, x[i], type, from.part, failure);
}

static __attribute__((noinline)) void look_up(const struct run *run, struct fetch from, vector *x)
{
    if (from.type == FERRY_F64)
        look_up_as(run, from, (real *)x, FERRY_F64);
    else
        look_up_as(run, from, (real *)x, from.type);
}

INLINE void apply_out_of_line(const struct run *run, struct instruction step, int64_t offset,
                              vector *a)
{
    vector x[BLOCK_VECTORS];
    EACH_VECTOR (i)
        x[i] = a[i];
    if (REAL_BYTES == 8 && step.op == OP_FETCH)
        look_up(run, fetch_of(step), x);
    else
        apply_function(run, step, offset, x);
    EACH_VECTOR (i)
        a[i] = x[i];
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

INLINE void execute(struct run *run, const union cell *cell, const union cell *end,
                    struct ahead *ahead)
{
    const int64_t offset = run->done * REAL_BYTES;
    vector a[BLOCK_VECTORS] = {{0}};
    for (; cell < end; cell++) {
        const struct instruction step = cell->instruction;
        prefetch_some(ahead);
        fetch(run, step.a, offset, a);
        switch (step.op) {
            ARITHMETIC(APPLY_CASE) // NOLINT(bugprone-branch-clone)
        default:
            if (step.op < OP_TAKE) {
                apply_out_of_line(run, step, offset, a);
                break;
            }
            take(run, step, offset, a);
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
}

INLINE real *slot_of(const struct interpreter *interpreter, const struct channel *channel, int part)
{
    return (real *)interpreter->slots[channel->port.first_register + part].bytes;
}

/* A stage in floats has only arrays of floats. */
INLINE bool is_own_precision(int type)
{
    return REAL_BYTES == 4 || type == FERRY_F64 || type == FERRY_C64;
}

INLINE void load_pairs(real *re, real *im, const char *from, int type)
{
    EACH_VECTOR (i) {
        const vector low = load_as(from, 2 * i, type), high = load_as(from, 2 * i + 1, type);
        store(re + i * lanes, MERGE(low, high, EVEN_LANES), lanes);
        store(im + i * lanes, MERGE(low, high, ODD_LANES), lanes);
    }
}

INLINE void load_reals(real *to, const char *from, int type)
{
    EACH_VECTOR (i)
        store(to + i * lanes, load_as(from, i, type), lanes);
}

INLINE void load_doubled_as(real *to, const char *from, int type)
{
    for (int64_t i = 0; i < BLOCK_VECTORS; i += 2) {
        const vector v = load_as(from, i / 2, type);
        store(to + i * lanes, SHUFFLE(v, LOW_JOINED), lanes);
        store(to + (i + 1) * lanes, SHUFFLE(v, HIGH_JOINED), lanes);
    }
}

INLINE void load_doubled(real *to, const char *from, int type)
{
    if (is_own_precision(type))
        load_doubled_as(to, from, REAL_TYPE);
    else
        load_doubled_as(to, from, type);
}

// NOLINTBEGIN(bugprone-branch-clone): some branches are alike in floats

/* From an array to the port's slots, and back. */
INLINE void load_block(const struct interpreter *interpreter, const struct channel *channel,
                       const char *from)
{
    real *const re = slot_of(interpreter, channel, 0), *const im = slot_of(interpreter, channel, 1);
    const int type = channel->port.type;
    if (channel->doubled)
        load_doubled(re, from, type);
    else if (type_is_complex(type) && is_own_precision(type))
        load_pairs(re, im, from, REAL_TYPE);
    else if (is_own_precision(type))
        load_reals(re, from, REAL_TYPE);
    else if (type == FERRY_C32)
        load_pairs(re, im, from, FERRY_F32);
    else if (type == FERRY_F32)
        load_reals(re, from, FERRY_F32);
    else if (type == FERRY_I32)
        load_reals(re, from, FERRY_I32);
    else
        load_reals(re, from, FERRY_I64);
}

INLINE void store_block_as(const struct interpreter *interpreter, const struct channel *channel,
                           char *to, int type, bool streaming)
{
    const real *const re = slot_of(interpreter, channel, 0), *const im =
                                                                 slot_of(interpreter, channel, 1);
    if (!type_is_complex(channel->port.type)) {
        EACH_VECTOR (i)
            store_as(to, i, load(re + i * lanes, lanes), type, streaming);
        return;
    }
    EACH_VECTOR (i) {
        const vector a = load(re + i * lanes, lanes), b = load(im + i * lanes, lanes);
        store_as(to, 2 * i, MERGE(a, b, LOW_JOINED), type, streaming);
        store_as(to, 2 * i + 1, MERGE(a, b, HIGH_JOINED), type, streaming);
    }
}

INLINE void store_block(const struct interpreter *interpreter, const struct channel *channel,
                        char *to, bool streaming)
{
    if (!is_own_precision(channel->port.type))
        store_block_as(interpreter, channel, to, FERRY_F32, false);
    else if (streaming)
        store_block_as(interpreter, channel, to, REAL_TYPE, true);
    else
        store_block_as(interpreter, channel, to, REAL_TYPE, false);
}

// NOLINTEND(bugprone-branch-clone)

/* The rest of a short block repeats an element, so that it raises no exception of its own. */
static __attribute__((noinline)) void load_short(const struct interpreter *interpreter,
                                                 const struct channel *channel, const char *from,
                                                 int64_t count)
{
    typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
    _Alignas(VECTOR_BYTES) char whole[BLOCK * 16];
    uint32_t element[4];
    for (int i = 0; i < 4; i++)
        memcpy(&element[i], from + (4 * i & (channel->width - 1)), sizeof *element);
    words repeated;
    for (int i = 0; i < VECTOR_BYTES / 4; i++)
        repeated[i] = element[i % 4];
    for (int64_t at = count * channel->width / VECTOR_BYTES * VECTOR_BYTES;
         at < (int64_t)BLOCK * channel->width >> interpreter->is_twin; at += VECTOR_BYTES)
        memcpy(whole + at, &repeated, sizeof repeated);
    memcpy(whole, from, (size_t)count * channel->width);
    load_block(interpreter, channel, whole);
}

static __attribute__((noinline)) void store_short(const struct interpreter *interpreter,
                                                  const struct channel *channel, char *to,
                                                  int64_t count)
{
    _Alignas(VECTOR_BYTES) char whole[BLOCK * 16];
    store_block(interpreter, channel, whole, false);
    memcpy(to, whole, (size_t)count * channel->width);
}

static void load_still(const struct interpreter *interpreter, const struct channel *channel,
                       const char *from)
{
    const struct number number = port_number((uintptr_t)from, channel->port);
    for (int part = 0; part <= type_is_complex(channel->port.type); part++)
        EACH_VECTOR (i)
            store(slot_of(interpreter, channel, part) + i * lanes,
                  splat(part ? number.im : number.re), lanes);
}

/* What must be done at each block beside the instructions. */
struct chores {
    int loads, stores, fetches;
    uint8_t load[MAX_PORTS + MAX_REDUCTIONS], store[MAX_PORTS]; /* channels */
    uint64_t streaming, in_place;                               /* a bit for each */
    const char *fetch[2 * MAX_PORTS];
    int32_t fetch_step[2 * MAX_PORTS];
};

INLINE void read_in_place(struct run *run, const struct channel *channel, char *at)
{
    const int parts = 1 + type_is_complex(channel->port.type);
    for (int part = 0; part < parts; part++)
        run->home[channel->port.first_register + part] = (struct home){at, parts, part};
}

static void plan_chores(struct run *run, struct chores *chores, char *const *at, bool whole_blocks)
{
    const struct interpreter *const interpreter = run->interpreter;
    chores->loads = chores->stores = chores->fetches = 0;
    chores->streaming = chores->in_place = 0;
    for (int r = 0; r < interpreter->stage->registers; r++)
        run->home[r] = (struct home){interpreter->slots[r].bytes, 0, 0};
    for (int c = interpreter->channels - 1; c >= 0; c--) {
        const struct channel *const channel = &interpreter->channel[c];
        if (channel->still)
            continue;
        const bool streams = channel->streamed && (uintptr_t)at[c] % VECTOR_BYTES == 0;
        const bool in_place =
            whole_blocks && is_own_precision(channel->port.type) && !streams && !channel->doubled;
        chores->streaming |= (uint64_t)streams << c;
        chores->in_place |= (uint64_t)in_place << c;
        for (int byte = 0; channel->ahead && whole_blocks && !streams &&
                           byte < channel->width >> interpreter->is_twin;
             byte += REAL_BYTES) {
            chores->fetch[chores->fetches] =
                (const char *)((uintptr_t)at[c] + (uintptr_t)channel->ahead +
                               (uintptr_t)byte * BLOCK);
            chores->fetch_step[chores->fetches++] = channel->width * BLOCK >> interpreter->is_twin;
        }
        if (in_place)
            read_in_place(run, channel, at[c]);
        else if (channel->port.reads)
            chores->load[chores->loads++] = (uint8_t)c;
        if (channel->port.writes && (!in_place || type_is_complex(channel->port.type)))
            chores->store[chores->stores++] = (uint8_t)c;
    }
}

static void run_blocks(struct run *run, char *const *at, int64_t end, bool whole_blocks)
{
    const struct interpreter *const interpreter = run->interpreter;
    const struct channel *const channel = interpreter->channel;
    const union cell *code = run->cells + interpreter->stage->first_cell;
    const union cell *const varying =
        code + (interpreter->hoists ? interpreter->stage->invariant : 0);
    const union cell *const last = code + interpreter->stage->instructions;
    struct chores chores;
    plan_chores(run, &chores, at, whole_blocks);
    run->count = whole_blocks ? BLOCK : end - run->done;
#define ELEMENTS(c) (at[c] + (run->done >> interpreter->is_twin) * channel[c].width)
    for (code = run->done ? varying : code; run->done < end;
         run->done += run->count, code = varying) {
        struct ahead ahead = {chores.fetch, chores.fetch + chores.fetches};
        for (int i = 0; i < chores.loads; i++) {
            const int c = chores.load[i];
            if (whole_blocks)
                load_block(interpreter, &channel[c], ELEMENTS(c));
            else
                load_short(interpreter, &channel[c], ELEMENTS(c),
                           run->count >> interpreter->is_twin);
        }
        execute(run, code, last, &ahead);
        for (int i = 0; i < chores.stores; i++) {
            const int c = chores.store[i];
            prefetch_some(&ahead);
            if (whole_blocks)
                store_block(interpreter, &channel[c], ELEMENTS(c), chores.streaming >> c & 1);
            else
                store_short(interpreter, &channel[c], ELEMENTS(c),
                            run->count >> interpreter->is_twin);
            if (chores.in_place >> c & 1)
                read_in_place(run, &channel[c], at[c]);
        }
        while (ahead.next != ahead.end)
            prefetch_some(&ahead);
        for (int i = 0; i < chores.fetches; i++)
            chores.fetch[i] += chores.fetch_step[i];
    }
}

void ISA_NAME(INTERPRETER)(const struct interpreter *interpreter, char *const *at, int64_t count)
{
    const struct program *const program = interpreter->program;
    const int reductions = interpreter->totals && !interpreter->across ? program->reductions : 0;
    struct run run;
    run.interpreter = interpreter;
    run.cells = program->cell;
    run.at = at;
    run.done = 0;
    for (int r = 0; r < reductions; r++)
        run.along[r] = partial_empty((enum reduction)program->reduction[r]).first - (doubles){0};
    for (int c = 0; c < interpreter->channels; c++)
        if (interpreter->channel[c].still && interpreter->channel[c].port.reads)
            load_still(interpreter, &interpreter->channel[c], at[c]);

    if (count >= BLOCK)
        run_blocks(&run, at, count / BLOCK * BLOCK, true);
    if (run.done < count)
        run_blocks(&run, at, count, false);

    for (int r = 0; r < reductions; r++) {
        struct partial total = {interpreter->totals[r * interpreter->pitch], 0, 0};
        for (size_t i = 0; i < VECTOR_BYTES / sizeof(double); i++)
            total = partial_join((enum reduction)program->reduction[r], total,
                                 (struct partial){run.along[r][i], 0, 0});
        interpreter->totals[r * interpreter->pitch] = total.first;
    }
}
