/* A program, one element at a time: the definition of what the other shapes must do. It is for
   the programs and layouts that have no compiled loop. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "formula/partial.h"
#include "kernels/plain/any_nest.h"
#include "kernels/plain/fp.h"

/* The words of a pass that change from call to call: its addresses, and then its scalars. */
struct changing {
    int64_t word[SENT_WORDS];
};

/* What a kernel has. The words of the pass that are in `changing` are zero. */
struct context {
    const struct program *program;
    const struct pass *pass;
    const struct changing *changing;
    const double *scalar; /* their parts */
    bool has_functions;   /* a constant */
};

/* A lane's registers, and after them its totals. They are in scratch memory, since GCC gives a
   GPU's lane next to no stack. */
struct registers {
    double *first;
    int64_t pitch;
};

#define REGISTER(number) registers.first[(number) * registers.pitch]

INLINE int place_in_pass(const struct pass *pass, int changing)
{
    return changing < pass->ports ? changing : pass_factor_word(pass, 0) + changing - pass->ports;
}

INLINE int64_t changing_word(const struct context *context, int i)
{
    return i < SENT_WORDS ? context->changing->word[i]
                          : context->pass->word[place_in_pass(context->pass, i)];
}

/* `term` counts the positions of the reduced axes, and `result` those of the others. */
INLINE char *element_of(const struct context *context, int port, int64_t result, int64_t term)
{
    int64_t address = changing_word(context, port);
    for (int i = 0; i < context->pass->rank; i++) {
        const struct pass_axis *const axis = pass_axis(context->pass, i);
        const bool reduced = pass_reduces_axis(context->pass, i);
        const int64_t position = reduced ? term : result;
        const int64_t rest = position < axis->extent || !position ? 0 : position / axis->extent;
        address += (position - rest * axis->extent) * axis->stride[port];
        term = reduced ? rest : term;
        result = reduced ? result : rest;
    }
    return (char *)(uintptr_t)address;
}

INLINE void read_scalars(const struct context *context, double *parts)
{
    for (int k = 0; k < context->program->scalars; k++) {
        union {
            int64_t word[FACTOR_WORDS];
            struct factor factor;
        } both;
        for (int i = 0; i < FACTOR_WORDS; i++)
            both.word[i] = changing_word(context, context->pass->ports + k * FACTOR_WORDS + i);
        const struct number number = factor_value(both.factor);
        parts[2 * (ptrdiff_t)k] = number.re;
        parts[2 * k + 1] = number.im;
    }
}

INLINE double input(const struct context *context, struct registers registers, double previous,
                    int number, bool single)
{
    const double exact = number < PREVIOUS    ? REGISTER(number)
                         : number == PREVIOUS ? previous
                         : number < FIRST_LITERAL
                             ? context->scalar[number - FIRST_SCALAR]
                             : context->program->cell[number - FIRST_LITERAL].literal;
    return single ? (float)exact : exact;
}

enum { PARTIAL_DOUBLES = sizeof(struct partial) / sizeof(double) };

/* The register at which a reduction's total starts. */
INLINE int total_register(const struct program *program, int reduction)
{
    return (int)max64(program->loop.registers, program->finish.registers) +
           PARTIAL_DOUBLES * reduction;
}

INLINE struct partial total_in(struct registers registers, int at)
{
    return partial_load(&REGISTER(at), registers.pitch, PARTIAL_DOUBLES);
}

INLINE void keep_total(struct registers registers, int at, struct partial total)
{
    partial_store(&REGISTER(at), registers.pitch, PARTIAL_DOUBLES, total);
}

INLINE void run_stage(const struct context *context, const struct stage *stage,
                      struct registers registers, int64_t result, int64_t term)
{
    const struct program *const program = context->program;
    const bool single = program->single && stage == &program->loop;
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        const struct port port = program->port[p];
        if (!port.reads)
            continue;
        const struct number number =
            port_number((uintptr_t)element_of(context, p, result, term), port);
        REGISTER(port.first_register) = number.re;
        if (type_is_complex(port.type))
            REGISTER(port.first_register + 1) = number.im;
    }
    double previous = 0;
    for (int i = 0; i < stage->instructions; i++) {
        const struct instruction step = program->cell[stage->first_cell + i].instruction;
        const enum opcode op = (enum opcode)step.op;
        const double a = input(context, registers, previous, step.a, single);
        const double b = inputs_of(op) > 1 ? input(context, registers, 0, step.b, single) : 1;
        const double c = inputs_of(op) > 2 ? input(context, registers, 0, step.c, single) : 1;
        if (op >= OP_TAKE) {
            const int at = total_register(program, step.to);
            keep_total(registers, at,
                       partial_take((enum reduction)program->reduction[step.to],
                                    total_in(registers, at),
                                    op == OP_TAKE_MINUS_PRODUCT ? -a * b : a * b, term));
            continue;
        }
        const struct fetch from = fetch_of(step);
        if (op == OP_FETCH)
            previous = fetch_number((uintptr_t)changing_word(context, from.port), a, from.type,
                                    from.part, (uintptr_t)changing_word(context, from.failure));
        else if (context->has_functions && is_function(op))
            previous =
                single ? function_of_floats(op, (float)a, (float)b) : function_of_doubles(op, a, b);
        else
            previous = single ? operate_float(op, (float)a, (float)b, (float)c)
                              : operate_double(op, a, b, c);
        if (step.to != NOWHERE)
            REGISTER(step.to) = previous;
    }
    /* Port 0 goes last: it decides a swap of an array with itself. */
    for (int p = stage->first_port + stage->ports - 1; p >= stage->first_port; p--) {
        const struct port port = program->port[p];
        if (port.writes)
            number_store(
                element_of(context, p, result, term), port.type,
                (struct number){REGISTER(port.first_register),
                                REGISTER(port.first_register + type_is_complex(port.type))});
    }
}

/* The program and the rest of the pass, on the device. */
struct tables {
    uintptr_t program, pass;
};

static ferry_status prepare(const struct pass *pass, struct lender *lender, struct tables *tables,
                            struct changing *changing)
{
    union pass_storage stable;
    memcpy(&stable, pass, pass_bytes(pass));
    memset(&stable, 0, offsetof(struct pass, word)); /* the padding would spoil a comparison */
    stable.pass.rank = pass->rank;
    stable.pass.ports = pass->ports;
    stable.pass.reduced = pass->reduced;
    *changing = (struct changing){{0}};
    for (int i = 0; i < min64(pass->ports + pass->program->scalars * FACTOR_WORDS, SENT_WORDS);
         i++) {
        changing->word[i] = pass->word[place_in_pass(pass, i)];
        stable.pass.word[place_in_pass(pass, i)] = 0;
    }
    const void *program = pass->program, *rest = pass;
    if (pass->device != FERRY_HOST) {
        TRY(lender->constant(lender, pass->device, program, (size_t)program_bytes(program),
                             &program));
        TRY(lender->constant(lender, pass->device, &stable, pass_bytes(pass), &rest));
    }
    *tables = (struct tables){(uintptr_t)program, (uintptr_t)rest};
    return FERRY_OK;
}

struct work {
    int64_t terms, chunks;
    struct partial *partials; /* of each reduction, of each chunk of each result */
};

INLINE void take_chunk(const struct context *context, struct work work, struct registers registers,
                       int64_t item)
{
    const struct program *const program = context->program;
    for (int r = 0; r < program->reductions; r++)
        keep_total(registers, total_register(program, r),
                   partial_empty((enum reduction)program->reduction[r]));
    const int64_t length = divide_up(work.terms, work.chunks), first = item % work.chunks * length;
    for (int64_t term = first; term < min64(first + length, work.terms); term++)
        run_stage(context, &program->loop, registers,
                  program->reductions ? item / work.chunks : item + term, term);
    for (int r = 0; work.chunks > 1 && r < program->reductions; r++)
        work.partials[item * program->reductions + r] =
            total_in(registers, total_register(program, r));
}

INLINE void finish(const struct context *context, struct work work, struct registers registers,
                   int64_t result)
{
    const struct program *const program = context->program;
    for (int r = 0; r < program->reductions; r++) {
        const enum reduction kind = (enum reduction)program->reduction[r];
        struct partial total =
            work.chunks > 1 ? partial_empty(kind) : total_in(registers, total_register(program, r));
        for (int64_t chunk = 0; work.chunks > 1 && chunk < work.chunks; chunk++) {
            const struct partial next =
                work.partials[(result * work.chunks + chunk) * program->reductions + r];
            total = partial_join(kind, total, next);
        }
        REGISTER(r) = partial_result(kind, total);
    }
    run_stage(context, &program->finish, registers, result, 0);
}

/* A GPU's neighbouring lanes take neighbouring items and registers, and a CPU's keep apart. */
INLINE void run_lane(const struct context *context, double *file, struct partial *partials,
                     int64_t terms, int64_t chunks, int64_t items, int64_t lane, int64_t lanes,
                     bool finishes)
{
    const struct program *const program = context->program;
    const struct work work = {terms, chunks, partials};
    const struct registers registers = {
        file + lane * (PLAIN_FOR_GPU ? 1 : total_register(program, program->reductions)),
        PLAIN_FOR_GPU ? lanes : 1};
    const int64_t each = PLAIN_FOR_GPU ? 1 : divide_up(items, lanes);
    const int64_t end = PLAIN_FOR_GPU ? items : min64((lane + 1) * each, items);
    for (int64_t item = lane * each; item < end; item += PLAIN_FOR_GPU ? lanes : 1) {
        if (!finishes)
            take_chunk(context, work, registers, item);
        if (finishes || (program->reductions && chunks == 1))
            finish(context, work, registers, item);
    }
}

/* Scratch for the lanes' registers. It is always as much, so that a warm call finds its block. */
enum {
    MAX_LANES = PLAIN_FOR_GPU ? 1 << 15 : ENOUGH_BLOCKS,
    REGISTER_BYTES = PLAIN_FOR_GPU ? 2 << 20 : 128 << 10
};
enum { MAX_PARTIALS = 1 << 14, LEAST_CHUNK = 64 };

#define INTERPRET     plain_interpret_arithmetic
#define HAS_FUNCTIONS false
#include "kernels/plain/interpreter.inc"

#define INTERPRET     plain_interpret_functions
#define HAS_FUNCTIONS true
#include "kernels/plain/interpreter.inc" // NOLINT(readability-duplicate-include)

static void plain_interpret(const struct pass *pass, struct tables tables,
                            const struct changing *changing, void *scratch, struct work work,
                            int64_t items, bool finishes)
{
    (pass->program->functions ? plain_interpret_functions : plain_interpret_arithmetic)(
        pass, tables, changing, scratch, work, items, finishes);
}

ferry_status plain_interpret_map(const struct pass *pass, struct lender *lender)
{
    struct tables tables;
    struct changing changing;
    void *scratch;
    TRY(prepare(pass, lender, &tables, &changing));
    TRY(lender->scratch(lender, pass->device, REGISTER_BYTES, &scratch));
    const int64_t count = pass_positions(pass, ~0U), in_turn = pass->serial ? count : 1;
    plain_interpret(pass, tables, &changing, scratch, (struct work){in_turn, 1, NULL},
                    count / in_turn, false);
    return FERRY_OK;
}

/* A result's terms are cut into chunks by the extents alone, so the bits do not depend on the
   threads. If there are several, a second launch joins them. */
ferry_status plain_interpret_reduce(const struct pass *pass, struct lender *lender)
{
    struct tables tables;
    struct changing changing;
    void *scratch;
    TRY(prepare(pass, lender, &tables, &changing));
    TRY(lender->scratch(lender, pass->device,
                        REGISTER_BYTES + MAX_PARTIALS * sizeof(struct partial), &scratch));
    const int64_t terms = pass_positions(pass, pass->reduced);
    const int64_t results = pass_positions(pass, ~(unsigned)pass->reduced);
    const struct work work = {
        terms,
        max64(min64(terms / LEAST_CHUNK, MAX_PARTIALS / pass->program->reductions / results), 1),
        (struct partial *)((char *)scratch + REGISTER_BYTES)};
    plain_interpret(pass, tables, &changing, scratch, work, results * work.chunks, false);
    if (work.chunks > 1)
        plain_interpret(pass, tables, &changing, scratch, work, results, true);
    return FERRY_OK;
}
