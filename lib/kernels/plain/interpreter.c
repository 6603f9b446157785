/* A program, one element at a time: the definition of what the other shapes must do. It is for
   the programs and layouts that have no compiled loop. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "formula/partial.h"
#include "kernels/plain/any_nest.h"
#include "kernels/plain/fp.h"
#include "kernels/plain/partition.h"

/* What a kernel has. `changing` has the words of the pass that change from call to call, which are
   zero in `pass`: its addresses, and then its scalars. */
struct context {
    const struct program *program;
    const struct pass *pass;
    const struct sent_words *changing;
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

/* The register at which a reduction's total starts. After the last come as many more, for a CPU to
   join a chunk's strands in. */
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
            const struct partial sofar = total_in(registers, at);
            keep_total(
                registers, at,
                op == OP_TAKE
                    ? partial_take((enum reduction)program->reduction[step.to], sofar, a, term)
                    : partial_take_product(sofar, op == OP_TAKE_PRODUCT ? a : -a, b));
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

INLINE int registers_of_lane(const struct program *program)
{
    return total_register(program, (PLAIN_FOR_GPU ? 1 : 2) * program->reductions);
}

/* What does not change from call to call. */
struct stable {
    struct partition partition;
    union pass_storage rest;
};

/* The program and a struct stable, on the device. */
struct tables {
    uintptr_t program, stable;
};

/* The partition is set. */
static ferry_status prepare(const struct pass *pass, struct lender *lender, struct stable *stable,
                            struct tables *tables, struct sent_words *changing)
{
    struct pass *const rest = memcpy(&stable->rest, pass, pass_bytes(pass));
    memset(rest, 0, offsetof(struct pass, word)); /* the padding would spoil a comparison */
    rest->rank = pass->rank;
    rest->ports = pass->ports;
    rest->reduced = pass->reduced;
    *changing = (struct sent_words){{0}};
    for (int i = 0; i < min64(pass->ports + pass->program->scalars * FACTOR_WORDS, SENT_WORDS);
         i++) {
        changing->word[i] = pass->word[place_in_pass(pass, i)];
        rest->word[place_in_pass(pass, i)] = 0;
    }
    const void *program = pass->program, *copy = stable;
    if (pass->device != FERRY_HOST) {
        TRY(lender->constant(lender, pass->device, program, (size_t)program_bytes(program),
                             &program));
        TRY(lender->constant(lender, pass->device, stable,
                             offsetof(struct stable, rest) + pass_bytes(pass), &copy));
    }
    *tables = (struct tables){(uintptr_t)program, (uintptr_t)copy};
    return FERRY_OK;
}

INLINE void clear_totals(const struct program *program, struct registers registers, int first)
{
    for (int r = 0; r < program->reductions; r++)
        keep_total(registers, total_register(program, first + r),
                   partial_empty((enum reduction)program->reduction[r]));
}

INLINE void take_chunk(const struct context *context, struct partition partition,
                       struct registers registers, struct item item)
{
    const struct program *const program = context->program;
    const struct chunk chunk = chunk_of(partition, item);
    const int64_t columns =
        program->reductions ? columns_of_terms(context->pass) : partition.block_length;
    const bool joins = !PLAIN_FOR_GPU && chunk.strands > 1;
    const int count = program->reductions;
    if (joins)
        clear_totals(program, registers, count);
    for (int64_t strand = chunk.strand; strand < (joins ? chunk.strands : chunk.strand + 1);
         strand++) {
        clear_totals(program, registers, 0);
        for (int64_t number = chunk.first_block; number < chunk.end_block; number++) {
            const struct terms_block block = terms_block_at(partition, columns, number);
            const int64_t first = block.row * columns + block.first;
            for (int64_t term = first + strand; term < first + block.count; term += chunk.strands)
                run_stage(context, &program->loop, registers, item.result + (count ? 0 : term),
                          term);
        }
        for (int r = 0; joins && r < count; r++) {
            const int own = total_register(program, r), all = total_register(program, count + r);
            keep_total(registers, all,
                       partial_join((enum reduction)program->reduction[r], total_in(registers, all),
                                    total_in(registers, own)));
            keep_total(registers, own, total_in(registers, all));
        }
    }
}

/* Joins what the round before left, if there was one. Then leaves partials, or finishes. */
INLINE void settle(const struct context *context, struct partition partition, struct round round,
                   struct partial *partials, struct registers registers, struct item item)
{
    const struct program *const program = context->program;
    for (int r = 0; r < program->reductions; r++) {
        const enum reduction kind = (enum reduction)program->reduction[r];
        struct partial total =
            round.before ? partial_empty(kind) : total_in(registers, total_register(program, r));
        for (int64_t number = item.number; number < round.before; number += round.after) {
            const int64_t place = place_of_partials(partition, (struct item){item.result, number});
            const struct partial next = partials[place * program->reductions + r];
            total = partial_join(kind, total, next);
        }
        if (round.after > 1)
            partials[place_of_partials(partition, item) * program->reductions + r] = total;
        else
            REGISTER(r) = partial_result(kind, total);
    }
    if (round.after == 1)
        run_stage(context, &program->finish, registers, item.result, 0);
}

/* A GPU's neighbouring lanes take neighbouring items and registers, and a CPU's keep apart. */
INLINE void run_lane(const struct context *context, const struct stable *stable, double *file,
                     struct partial *partials, struct round round, int64_t items, int64_t lane,
                     int64_t lanes)
{
    const struct program *const program = context->program;
    const struct partition partition = stable->partition;
    const struct registers registers = {
        file + lane * (PLAIN_FOR_GPU ? 1 : registers_of_lane(program)), PLAIN_FOR_GPU ? lanes : 1};
    const int64_t each = PLAIN_FOR_GPU ? 1 : divide_up(items, lanes);
    const int64_t end = PLAIN_FOR_GPU ? items : min64((lane + 1) * each, items);
    for (int64_t position = lane * each; position < end; position += PLAIN_FOR_GPU ? lanes : 1) {
        const struct item item = item_at(partition, round, position);
        if (!round.before)
            take_chunk(context, partition, registers, item);
        if (program->reductions)
            settle(context, partition, round, partials, registers, item);
    }
}

/* Scratch for the lanes' registers. It is always as much, so that a warm call finds its block. */
enum {
    MAX_LANES = PLAIN_FOR_GPU ? 1 << 15 : ENOUGH_BLOCKS,
    REGISTER_BYTES = PLAIN_FOR_GPU ? 2 << 20 : 128 << 10
};

#define INTERPRET     plain_interpret_arithmetic
#define HAS_FUNCTIONS false
#include "kernels/plain/interpreter.inc"

#define INTERPRET     plain_interpret_functions
#define HAS_FUNCTIONS true
#include "kernels/plain/interpreter.inc" // NOLINT(readability-duplicate-include)

/* A map is taken for results that have one term each, or for one result if it is serial. */
ferry_status plain_interpret(const struct pass *pass, struct lender *lender)
{
    struct stable stable;
    struct tables tables;
    struct sent_words changing;
    char *scratch;
    const bool reduces = pass->program->reductions;
    const int64_t count = pass_positions(pass, ~0U), in_turn = pass->serial ? count : 1;
    if (reduces)
        partition_terms(&stable.partition, pass);
    else
        stable.partition = (struct partition){count / in_turn, 0, in_turn, 1, 1, 1, 1, 0};
    TRY(prepare(pass, lender, &stable, &tables, &changing));
    TRY(lender->scratch(lender, pass->device,
                        REGISTER_BYTES + (reduces ? MAX_PARTIALS * sizeof(struct partial) : 0),
                        (void **)&scratch));
    for (struct round round = first_round(&stable.partition); round.before != 1;
         round = next_round(round))
        (pass->program->functions ? plain_interpret_functions : plain_interpret_arithmetic)(
            pass, tables, &changing, scratch, round, stable.partition.results * round.after);
    return FERRY_OK;
}
