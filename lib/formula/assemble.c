/* From a list of values to instructions: it drops what is unused, fuses products into sums, puts
   the invariant values first, and gives the rest as few registers as it can. */
#include "formula/compile.h"

#include <stdlib.h>

enum { MAX_HOISTED = 8, NO_REGISTER = -1, NO_MIRROR = -1, FOR_EVER = INT32_MAX };

struct allocation {
    int32_t uses;
    int32_t step;      /* its place among the instructions */
    int32_t last_read; /* the last step that reads it from its register, or -1 */
    int32_t home;      /* its register */
    bool follows;      /* its input a is PREVIOUS */
};

struct assembly {
    struct value *value;
    struct allocation *of;
    int32_t *order; /* the value of each step */
    int32_t steps, invariant;
};

static int input_count(const struct value *value)
{
    return value->code >= VALUE_REGISTER ? 0 : inputs_of((enum opcode)value->code);
}

static bool is_take(const struct value *value)
{
    return value->code >= OP_TAKE && value->code < VALUE_REGISTER;
}

static void count_uses(struct assembly *assembly, const struct value_list *list)
{
    for (int r = 0; r < list->port_registers; r++)
        if (list->stored[r] != NO_VALUE)
            assembly->of[list->stored[r]].uses++;
    for (int32_t v = list->count - 1; v >= 0; v--) {
        assembly->of[v].uses += is_take(&list->value[v]);
        for (int i = 0; assembly->of[v].uses && i < input_count(&list->value[v]); i++)
            assembly->of[list->value[v].input[i]].uses++;
    }
}

static void fuse_product(struct assembly *assembly, struct value *sum)
{
    for (int i = 1; i >= (sum->code == OP_SUBTRACT); i--) {
        const int32_t number = sum->input[i];
        const struct value *const product = &assembly->value[number];
        if (product->code != OP_MULTIPLY || assembly->of[number].uses != 1 || product->was_stored ||
            product->invariant != sum->invariant)
            continue;
        sum->code = sum->code == OP_ADD ? OP_PLUS_PRODUCT : OP_MINUS_PRODUCT;
        sum->input[0] = sum->input[!i];
        sum->input[1] = product->input[0];
        sum->input[2] = product->input[1];
        assembly->of[number].uses = 0;
        return;
    }
}

static bool is_step(const struct assembly *assembly, int32_t v)
{
    return assembly->of[v].uses && assembly->value[v].code < VALUE_REGISTER;
}

/* Each invariant value that the rest reads keeps a register throughout, so there must be few. */
static void order_steps(struct assembly *assembly, int32_t count)
{
    int kept = 0;
    for (int32_t v = 0; v < count; v++) {
        const struct value *const value = &assembly->value[v];
        for (int i = 0; is_step(assembly, v) && !value->invariant && i < input_count(value); i++)
            kept +=
                is_step(assembly, value->input[i]) && assembly->value[value->input[i]].invariant;
    }
    const bool hoists = kept <= MAX_HOISTED;
    for (int32_t v = 0; hoists && v < count; v++)
        if (is_step(assembly, v) && assembly->value[v].invariant)
            assembly->order[assembly->steps++] = v;
    assembly->invariant = assembly->steps;
    for (int32_t v = 0; v < count; v++)
        if (is_step(assembly, v) && !(hoists && assembly->value[v].invariant))
            assembly->order[assembly->steps++] = v;
}

/* The operator that gives the same with its two inputs exchanged. */
static int mirror_of(int op)
{
    if (op == OP_ADD || op == OP_MULTIPLY || op == OP_TAKE_PRODUCT || op == OP_TAKE_MINUS_PRODUCT)
        return op;
    return op == OP_SUBTRACT ? OP_SUBTRACT_FROM : op == OP_DIVIDE ? OP_DIVIDE_INTO : NO_MIRROR;
}

static void find_last_reads(struct assembly *assembly)
{
    int32_t previous = NO_VALUE;
    for (int32_t step = 0; step < assembly->steps; step++) {
        const int32_t v = assembly->order[step];
        struct value *const value = &assembly->value[v];
        if (step == assembly->invariant)
            previous = NO_VALUE;
        if (value->input[1] == previous && mirror_of(value->code) != NO_MIRROR) {
            value->code = (uint8_t)mirror_of(value->code);
            value->input[1] = value->input[0];
            value->input[0] = previous;
        }
        assembly->of[v].step = step;
        assembly->of[v].follows = value->input[0] == previous;
        for (int i = assembly->of[v].follows; i < input_count(value); i++) {
            struct allocation *const input = &assembly->of[value->input[i]];
            const bool hoisted = is_step(assembly, value->input[i]) &&
                                 input->step < assembly->invariant && step >= assembly->invariant;
            input->last_read = hoisted ? FOR_EVER : step;
        }
        previous = is_take(value) ? NO_VALUE : v;
    }
}

/* A value goes straight to its port's register if the port's old value is no longer needed by then.
   The others are moved there at the end. */
static void place_results(struct assembly *assembly, const struct value_list *list)
{
    for (int32_t v = 0; v < list->count; v++) {
        if (list->value[v].code != VALUE_REGISTER)
            continue;
        const int r = assembly->of[v].home = list->value[v].number;
        if (list->stored[r] == NO_VALUE)
            continue;
        struct allocation *const result = &assembly->of[list->stored[r]];
        if (result->home == NO_REGISTER && assembly->of[v].last_read <= result->step)
            result->home = r;
        result->last_read = FOR_EVER;
    }
}

static uint16_t operand_of(const struct assembly *assembly, int32_t v)
{
    const struct value *const value = &assembly->value[v];
    return (uint16_t)(value->code == VALUE_SCALAR    ? FIRST_SCALAR + value->number
                      : value->code == VALUE_LITERAL ? FIRST_LITERAL + value->input[0]
                                                     : assembly->of[v].home);
}

static ferry_status write_instructions(struct assembly *assembly, const struct value_list *list,
                                       struct stage *stage, union cell *cell)
{
    int32_t busy_until[MAX_REGISTERS] = {0}, count = 0;
    int registers = list->port_registers;
    for (; count < assembly->steps; count++) {
        const struct value *const value = &assembly->value[assembly->order[count]];
        struct allocation *const own = &assembly->of[assembly->order[count]];
        if (own->home == NO_REGISTER && own->last_read >= 0) {
            own->home = list->port_registers;
            while (own->home < registers && busy_until[own->home] > count)
                own->home++;
            if (own->home == MAX_REGISTERS)
                return FAIL(FERRY_ERR_ARGUMENT,
                            "a pass holds more than the limit of %d real values "
                            "at once; split the formula",
                            MAX_REGISTERS);
            registers += own->home == registers;
            busy_until[own->home] = own->last_read;
        }
        uint16_t input[3] = {0};
        for (int i = 0; i < input_count(value); i++)
            input[i] = i == 0 && own->follows ? PREVIOUS : operand_of(assembly, value->input[i]);
        if (value->code == OP_FETCH)
            input[1] = value->fetch[0], input[2] = value->fetch[1];
        const int to = is_take(value)             ? value->number
                       : own->home == NO_REGISTER ? NOWHERE
                                                  : own->home;
        cell[count].instruction =
            (struct instruction){value->code, (uint8_t)to, input[0], input[1], input[2]};
    }
    for (int r = 0; r < list->port_registers; r++)
        if (list->stored[r] != NO_VALUE && assembly->of[list->stored[r]].home != r)
            cell[count++].instruction = (struct instruction){
                OP_MOVE, (uint8_t)r, .a = operand_of(assembly, list->stored[r])};
    if (stage->first_cell + count > UINT16_MAX)
        return FAIL(FERRY_ERR_ARGUMENT,
                    "a pass has more than the limit of %d real operations; split the formula",
                    UINT16_MAX);
    stage->instructions = (uint16_t)count;
    stage->invariant = (uint16_t)assembly->invariant;
    stage->registers = (uint8_t)registers;
    return FERRY_OK;
}

static void mark_read_ports(struct program *program, const struct stage *stage,
                            const struct assembly *assembly, int32_t count)
{
    bool read[MAX_REGISTERS] = {false};
    for (int32_t v = 0; v < count; v++)
        if (assembly->value[v].code == VALUE_REGISTER && assembly->of[v].uses)
            read[assembly->value[v].number] = true;
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        struct port *const port = &program->port[p];
        port->reads = port->kind <= PORT_POSITION &&
                      (read[port->first_register] ||
                       read[port->first_register + type_is_complex(port->type)]);
        program->has_positions |= port->kind == PORT_POSITION;
        program->fetches |= port->kind == PORT_FETCHED;
    }
}

ferry_status stage_assemble(struct program *program, struct stage *stage, struct value_list *list)
{
    struct assembly assembly = {list->value, calloc((size_t)list->count, sizeof *assembly.of),
                                .order = calloc((size_t)list->count, sizeof *assembly.order)};
    ferry_status status;
    if (assembly.of && assembly.order) {
        for (int32_t v = 0; v < list->count; v++)
            assembly.of[v] = (struct allocation){.last_read = -1, .home = NO_REGISTER};
        count_uses(&assembly, list);
        for (int32_t v = 0; v < list->count; v++)
            if (assembly.of[v].uses &&
                (list->value[v].code == OP_ADD || list->value[v].code == OP_SUBTRACT))
                fuse_product(&assembly, &list->value[v]);
        /* With one input, a square can take the previous result as it is. */
        for (struct value *value = list->value; value < list->value + list->count; value++)
            if (value->code == OP_MULTIPLY && value->input[0] == value->input[1])
                value->code = OP_ABS2;
        order_steps(&assembly, list->count);
        find_last_reads(&assembly);
        place_results(&assembly, list);
        for (int32_t step = 0; step < assembly.steps; step++)
            program->functions += is_function((enum opcode)list->value[assembly.order[step]].code);
        mark_read_ports(program, stage, &assembly, list->count);
        status = write_instructions(&assembly, list, stage, &program->cell[stage->first_cell]);
    } else {
        status = FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
    }
    free(assembly.of);
    free(assembly.order);
    return status;
}
