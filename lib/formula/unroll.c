#include "formula/unroll.h"

#include "core/error.h"
#include "formula/compile.h"
#include "formula/partial.h"
#include "layout/view.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Within these, the registers cannot run out and a compiler stays quick. */
    MOST_OLD_REGISTERS = 32,
    MOST_PORT_REGISTERS = 40,
    MOST_INSTRUCTIONS = 512,
    VALUES_OF_INSTRUCTION = 8, /* itself, three constants, and a rounding of each */
};

struct unrolling {
    const struct pass *pass;
    const struct program *old;
    int axis, copies;
    bool sums_up; /* it is the only reduced axis, so a map is left, which ends with the finish */
    struct program *made;
    uint8_t first_copy[MAX_PORTS]; /* of each old port; its others follow */
    struct value_list loop, finish;
    int32_t total[MAX_REDUCTIONS]; /* so far, if it sums up */
};

static int copies_of(const struct unrolling *u, int port)
{
    return pass_axis(u->pass, u->axis)->stride[port] ? u->copies : 1;
}

static int copy_of(const struct unrolling *u, int port, int copy)
{
    return u->first_copy[port] + (copies_of(u, port) > 1 ? copy : 0);
}

static int registers_of(struct port port)
{
    return port.kind > PORT_POSITION ? 0 : 1 + type_is_complex(port.type);
}

/* It is marked as stored, so that nothing is fused that was not. */
static int32_t append(struct value_list *list, int code, int32_t a, int32_t b, int32_t c)
{
    list->value[list->count] =
        (struct value){(uint8_t)code, .was_stored = true, .input = {a, b, c}};
    return list->count++;
}

static int32_t append_numbered(struct value_list *list, int code, int number, int32_t a, int32_t b)
{
    list->value[append(list, code, a, b, NO_VALUE)].number = (uint8_t)number;
    return list->count - 1;
}

/* The list starts with its registers, so register r is value r. */
static void open_stage(struct value_list *list, struct program *made, const struct stage *stage,
                       int totals)
{
    list->port_registers = totals;
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        made->port[p].first_register = (uint8_t)list->port_registers;
        list->port_registers += registers_of(made->port[p]);
    }
    for (int r = 0; r < MAX_REGISTERS; r++)
        list->stored[r] = NO_VALUE;
    for (int r = 0; r < list->port_registers; r++)
        append_numbered(list, VALUE_REGISTER, r, NO_VALUE, NO_VALUE);
    append(list, VALUE_LITERAL, 0, NO_VALUE, NO_VALUE); /* so that no list is empty */
}

static void add_term(struct unrolling *u, struct instruction take, const int32_t *in)
{
    const enum reduction kind = (enum reduction)u->old->reduction[take.to];
    int32_t *const total = &u->total[take.to];
    if (take.op != OP_TAKE)
        *total = append(&u->loop, take.op == OP_TAKE_PRODUCT ? OP_PLUS_PRODUCT : OP_MINUS_PRODUCT,
                        *total, in[0], in[1]);
    else
        *total = append(&u->loop,
                        kind == REDUCE_SUM      ? OP_ADD
                        : kind == REDUCE_MINVAL ? OP_MIN
                                                : OP_MAX,
                        in[0], *total, NO_VALUE);
}

/* Sums are doubles, so a loop in floats that sums up is done in doubles, with each value rounded.
 */
static int32_t rounded_as(struct unrolling *u, const struct stage *stage, int32_t value)
{
    const bool rounds = u->sums_up && u->old->single && stage == &u->old->loop;
    return rounds ? append(&u->loop, OP_ROUND, value, NO_VALUE, NO_VALUE) : value;
}

static int32_t constant_in(struct value_list *list, int input)
{
    return input >= FIRST_LITERAL
               ? append(list, VALUE_LITERAL, input - FIRST_LITERAL, NO_VALUE, NO_VALUE)
               : append_numbered(list, VALUE_SCALAR, input - FIRST_SCALAR, NO_VALUE, NO_VALUE);
}

static void copy_instruction(struct unrolling *u, const struct stage *stage, int copy,
                             struct value_list *list, struct instruction step, int32_t *holds)
{
    int32_t in[3] = {NO_VALUE, NO_VALUE, NO_VALUE};
    for (int k = 0; k < inputs_of((enum opcode)step.op); k++) {
        const int input = instruction_input(step, k);
        in[k] = input <= PREVIOUS ? holds[input] : rounded_as(u, stage, constant_in(list, input));
    }
    if (step.op >= OP_TAKE && u->sums_up) {
        add_term(u, step, in);
    } else if (step.op >= OP_TAKE) {
        append_numbered(list, step.op, copy * u->old->reductions + step.to, in[0], in[1]);
    } else {
        const int32_t value = append(list, step.op, in[0], in[1], in[2]);
        if (step.op == OP_FETCH) {
            const struct fetch from = fetch_of(step);
            list->value[value].fetch[0] =
                (uint16_t)(u->first_copy[from.failure] << 8 | u->first_copy[from.port]);
            list->value[value].fetch[1] = step.c;
        }
        holds[step.to] = holds[PREVIOUS] = rounded_as(u, stage, value);
    }
}

/* Appends what the stage does for one component. */
static void copy_stage(struct unrolling *u, const struct stage *stage, int copy,
                       struct value_list *list)
{
    const struct program *const old = u->old;
    const int end = stage->first_port + stage->ports;
    int32_t holds[PREVIOUS + 1] = {0};
    for (int r = 0; stage == &old->finish && r < old->reductions; r++)
        holds[r] = u->sums_up ? u->total[r] : copy * old->reductions + r;
    for (int p = stage->first_port; p < end; p++)
        for (int part = 0; part < registers_of(old->port[p]); part++)
            holds[old->port[p].first_register + part] =
                u->made->port[copy_of(u, p, copy)].first_register + part;
    for (int i = 0; i < stage->instructions; i++)
        copy_instruction(u, stage, copy, list, old->cell[stage->first_cell + i].instruction, holds);
    for (int p = stage->first_port; p < end; p++)
        for (int part = 0; old->port[p].writes && part < registers_of(old->port[p]); part++)
            list->stored[u->made->port[copy_of(u, p, copy)].first_register + part] =
                holds[old->port[p].first_register + part];
}

static ferry_status write_program(struct unrolling *u)
{
    const struct program *const old = u->old;
    struct program *const made = u->made;
    for (int p = 0; p < u->pass->ports; p++)
        for (int copy = 0; copy < copies_of(u, p); copy++) {
            made->port[copy_of(u, p, copy)] = old->port[p];
            (p < old->loop.ports || u->sums_up ? &made->loop : &made->finish)->ports++;
        }
    made->finish.first_port = made->loop.ports;
    made->single = old->single && !u->sums_up;
    made->scalars = old->scalars;
    for (int r = 0; !u->sums_up && r < u->copies * old->reductions; r++)
        made->reduction[made->reductions++] = old->reduction[r % old->reductions];
    open_stage(&u->loop, made, &made->loop, 0);
    open_stage(&u->finish, made, &made->finish, made->reductions);

    made->literals = old->literals;
    memcpy(made->cell, old->cell, old->literals * sizeof *old->cell);
    for (int r = 0; u->sums_up && r < old->reductions; r++) {
        made->cell[made->literals].literal = partial_empty((enum reduction)old->reduction[r]).first;
        u->total[r] = constant_in(&u->loop, FIRST_LITERAL + made->literals++);
    }
    for (int copy = 0; copy < u->copies; copy++)
        copy_stage(u, &old->loop, copy, &u->loop);
    for (int copy = 0; copy < (u->sums_up ? 1 : u->copies); copy++)
        copy_stage(u, &old->finish, copy, u->sums_up ? &u->loop : &u->finish);

    made->loop.first_cell = made->literals;
    TRY(stage_assemble(made, &made->loop, &u->loop));
    made->finish.first_cell = made->literals + made->loop.instructions;
    return stage_assemble(made, &made->finish, &u->finish);
}

static void write_pass(const struct unrolling *u, struct pass *made, uint8_t *port_operand)
{
    const struct pass *const old = u->pass;
    const struct program *const program = u->made;
    *made = (struct pass){program, .device = old->device, .rank = old->rank - 1,
                          .ports = program->loop.ports + program->finish.ports, .is_formula = true};
    int result = -1;
    for (int p = old->ports - 1; p >= 0; p--)
        for (int copy = 0; copy < copies_of(u, p); copy++) {
            const int own = copy_of(u, p, copy);
            port_operand[own] = port_operand[p];
            made->word[own] = old->word[p] + copy * pass_axis(old, u->axis)->stride[p];
            made->host_ports |= (old->host_ports >> p & 1) << own;
            result = own >= program->loop.ports && program->port[own].writes ? own : result;
            for (int i = 0; i < made->rank; i++) {
                pass_axis(made, i)->extent = pass_axis(old, i + (i >= u->axis))->extent;
                pass_axis(made, i)->stride[own] = pass_axis(old, i + (i >= u->axis))->stride[p];
            }
        }
    pass_simplify(made, result);
}

/* Gives false if no axis is worth it, or if the program would not fit. */
static bool choose_axis(struct unrolling *u)
{
    const struct pass *const pass = u->pass;
    const struct program *const old = u->old;
    const int reduced = __builtin_ctz(pass->reduced | 1U << MAX_AXES);
    u->sums_up = pass->reduced == 1U << reduced && pass_axis(pass, reduced)->extent <= MOST_SPACING;
    u->axis = u->sums_up ? reduced : 0;
    const int64_t extent = pass_axis(pass, u->axis)->extent;
    if (pass->rank < 2 || extent > MOST_SPACING || (!u->sums_up && reduced == 0) ||
        !pass_positions(pass, ~0U))
        return false;
    u->copies = (int)extent;
    int ports = 0, registers = 0;
    for (int p = 0; p < pass->ports; p++) {
        /* A GPU would get a dense mirror of each component, which its kernel does not expect. */
        if (pass->host_ports >> p & 1 &&
            pass_port_bytes(pass, p) > (int64_t)copies_of(u, p) * type_width(old->port[p].type))
            return false;
        u->first_copy[p] = (uint8_t)ports;
        ports += copies_of(u, p);
        registers += copies_of(u, p) * registers_of(old->port[p]);
    }
    return ports <= MAX_PORTS && registers <= MOST_PORT_REGISTERS &&
           old->loop.registers + old->finish.registers <= MOST_OLD_REGISTERS &&
           u->copies * old->reductions <= MAX_REDUCTIONS &&
           u->copies * program_cells(old) <= MOST_INSTRUCTIONS;
}

ferry_status unroll_components(union pass_storage *storage, struct program **program,
                               uint8_t *port_operand)
{
    for (;;) {
        struct unrolling u = {&storage->pass, *program, .axis = 0};
        if (!choose_axis(&u))
            return FERRY_OK;
        const size_t values =
            (size_t)(VALUES_OF_INSTRUCTION * u.copies * program_cells(u.old)) + MAX_REGISTERS;
        u.loop.value = malloc(2 * values * sizeof(struct value));
        u.made = calloc(1, sizeof *u.made + 2 * values * sizeof(union cell));
        ferry_status status;
        if (u.loop.value && u.made) {
            u.finish.value = u.loop.value + values;
            status = write_program(&u);
        } else {
            status = FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
        }
        free(u.loop.value);
        if (status != FERRY_OK) {
            free(u.made);
            return status;
        }
        struct program *const fitted = realloc(u.made, (size_t)program_bytes(u.made));
        u.made = fitted ? fitted : u.made;
        union pass_storage made;
        write_pass(&u, &made.pass, port_operand);
        *storage = made;
        free(*program);
        *program = u.made;
    }
}
