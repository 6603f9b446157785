/* A program, one element at a time: the definition of what the other shapes must do. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "formula/partial.h"
#include "kernels/plain/fp.h"
#include "kernels/plain/loop.h"

/* The words of a pass that change from call to call: its addresses, and then its scalars. */
struct changing {
    int64_t word[SENT_WORDS];
};

/* What a kernel has. The words of the pass that are in `changing` are zero. */
struct context {
    const struct program *program;
    const struct pass *pass;
    const struct changing *changing;
};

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

/* `value` has the registers, then the previous result, then the scalars' parts. */
INLINE void read_scalars(const struct context *context, double *value)
{
    for (int k = 0; k < context->program->scalars; k++) {
        union {
            int64_t word[FACTOR_WORDS];
            struct factor factor;
        } both;
        for (int i = 0; i < FACTOR_WORDS; i++)
            both.word[i] = changing_word(context, context->pass->ports + k * FACTOR_WORDS + i);
        const struct number number = factor_value(both.factor, false);
        value[FIRST_SCALAR + 2 * k] = number.re;
        value[FIRST_SCALAR + 2 * k + 1] = number.im;
    }
}

INLINE double input(const struct program *program, const double *value, int number, bool single)
{
    const double exact =
        number < FIRST_LITERAL ? value[number] : program->cell[number - FIRST_LITERAL].literal;
    return single ? (float)exact : exact;
}

/* `sums` is null in a finish. */
INLINE void run_stage(const struct context *context, const struct stage *stage, double *value,
                      int64_t result, int64_t term, struct partial *sums)
{
    const struct program *const program = context->program;
    const bool single = program->single && stage == &program->loop;
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        const struct port port = program->port[p];
        if (!port.reads)
            continue;
        const struct number number = number_at(element_of(context, p, result, term), port.type);
        value[port.first_register] = number.re;
        if (type_is_complex(port.type))
            value[port.first_register + 1] = number.im;
    }
    for (int i = 0; i < stage->instructions; i++) {
        const struct instruction step = program->cell[stage->first_cell + i].instruction;
        const enum opcode op = (enum opcode)step.op;
        const double a = input(program, value, step.a, single);
        const double b = inputs_of(op) > 1 ? input(program, value, step.b, single) : 1;
        const double c = inputs_of(op) > 2 ? input(program, value, step.c, single) : 1;
        if (op < OP_TAKE)
            value[step.to] = value[PREVIOUS] = single
                                                   ? operate_float(op, (float)a, (float)b, (float)c)
                                                   : operate_double(op, a, b, c);
        else if (sums)
            sums[step.to] = partial_take((enum reduction)program->reduction[step.to], sums[step.to],
                                         op == OP_TAKE_MINUS_PRODUCT ? -a * b : a * b, term);
    }
    /* Port 0 goes last: it decides a swap of an array with itself. */
    for (int p = stage->first_port + stage->ports - 1; p >= stage->first_port; p--) {
        const struct port port = program->port[p];
        if (port.writes)
            number_store(element_of(context, p, result, term), port.type,
                         (struct number){value[port.first_register],
                                         value[port.first_register + type_is_complex(port.type)]});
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

#define RECEIVE_CONTEXT                                                                            \
    ENTER_FP;                                                                                      \
    RECEIVE(struct changing, words);                                                               \
    const struct context context = {(const struct program *)program, (const struct pass *)rest,    \
                                    words};                                                        \
    double value[FIRST_LITERAL];                                                                   \
    read_scalars(&context, value)

ferry_status plain_map(const struct pass *pass, struct lender *lender)
{
    struct tables tables;
    struct changing changing;
    TRY(prepare(pass, lender, &tables, &changing));
    const int device = pass->device;
    const uintptr_t program = tables.program, rest = tables.pass;
    const int64_t count = pass_positions(pass, ~0U), in_turn = pass->serial ? count : 1;
    SEND(&changing, sizeof changing);
    SEND_FP;
    PLAIN_LOOP(device)
    for (int64_t i = 0; i < count / in_turn; i++) {
        RECEIVE_CONTEXT;
        for (int64_t k = 0; k < in_turn; k++)
            run_stage(&context, &context.program->loop, value, i + k, 0, NULL);
        LEAVE_FP;
    }
    return FERRY_OK;
}

INLINE void finish(const struct context *context, double *value, int64_t result,
                   const struct partial *sums, int64_t chunks)
{
    const int reductions = context->program->reductions;
    for (int r = 0; r < reductions; r++) {
        const enum reduction kind = (enum reduction)context->program->reduction[r];
        struct partial total = sums[r];
        for (int64_t chunk = 1; chunk < chunks; chunk++) {
            const struct partial next = sums[chunk * reductions + r];
            total = partial_join(kind, total, next);
        }
        value[r] = partial_result(kind, total);
    }
    run_stage(context, &context->program->finish, value, result, 0, NULL);
}

/* A result's terms are cut into chunks by the extents alone, so the bits do not depend on the
   threads. If there are several, a second loop joins them. */
ferry_status plain_reduce(const struct pass *pass, struct lender *lender)
{
    enum { ENOUGH_ITERATIONS = 1 << 14, LEAST_CHUNK = 64 };
    struct tables tables;
    struct changing changing;
    TRY(prepare(pass, lender, &tables, &changing));
    const int device = pass->device, reductions = pass->program->reductions;
    const int64_t terms = pass_positions(pass, pass->reduced);
    const int64_t results = pass_positions(pass, ~(unsigned)pass->reduced);
    const int64_t chunks =
        max64(min64(terms / LEAST_CHUNK, ENOUGH_ITERATIONS / reductions / results), 1);
    void *scratch = NULL;
    if (chunks > 1)
        TRY(lender->scratch(lender, device, ENOUGH_ITERATIONS * sizeof(struct partial), &scratch));

    const uintptr_t program = tables.program, rest = tables.pass, partials = (uintptr_t)scratch;
    SEND(&changing, sizeof changing);
    SEND_FP;
    PLAIN_LOOP(device)
    for (int64_t i = 0; i < results * chunks; i++) {
        RECEIVE_CONTEXT;
        const int count = context.program->reductions;
        struct partial own[MAX_REDUCTIONS];
        struct partial *const sums = partials ? (struct partial *)partials + i * count : own;
        for (int r = 0; r < count; r++)
            sums[r] = partial_empty((enum reduction)context.program->reduction[r]);
        const int64_t length = divide_up(terms, chunks), first = i % chunks * length;
        for (int64_t term = first; term < min64(first + length, terms); term++)
            run_stage(&context, &context.program->loop, value, i / chunks, term, sums);
        if (!partials)
            finish(&context, value, i, sums, 1);
        LEAVE_FP;
    }
    if (!partials)
        return FERRY_OK;
    PLAIN_LOOP(device)
    for (int64_t i = 0; i < results; i++) {
        RECEIVE_CONTEXT;
        finish(&context, value, i,
               (const struct partial *)partials + i * chunks * context.program->reductions, chunks);
        LEAVE_FP;
    }
    return FERRY_OK;
}
