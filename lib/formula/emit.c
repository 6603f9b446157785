#include "formula/emit.h"

#include "core/count.h"
#include "formula/steps.h"
#include "layout/view.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

/* A value that is an integer port's element less `origin`. With an `extent` port, it is the place
   of that subscript on an axis whose elements are `stride` bytes apart. */
struct listed {
    int port, origin, extent, stride;
};

enum { NO_PORT = -1 };
static const struct listed unlisted = {NO_PORT, 0, NO_PORT, 0};

struct emitter {
    FILE *out;
    const struct program *program;
    const struct stage *stage;
    bool is_kernel;              /* so its bits must be those of an interpreter */
    int32_t holds[PREVIOUS + 1]; /* the instruction that last set each register, or -1 */
    struct listed listed[PREVIOUS + 1];
};

static struct instruction instruction_at(const struct emitter *emitter, int i)
{
    return emitter->program->cell[emitter->stage->first_cell + i].instruction;
}

static const char *part_type(int type)
{
    return type_is_single(type) ? "float"
           : type == FERRY_I32  ? "int32_t"
           : type == FERRY_I64  ? "int64_t"
                                : "double";
}

static int parts_of(struct port port)
{
    return 1 + type_is_complex(port.type);
}

/* Not by %a, whose point is the locale's. */
static void print_literal(FILE *out, double literal)
{
    int power = 0;
    const double digits = ldexp(frexp(fabs(literal), &power), __DBL_MANT_DIG__);
    fprintf(out, "NUMBER(%s", signbit(literal) ? "-" : "");
    if (isfinite(literal))
        fprintf(out, "0x%" PRIx64 "p%d)", (uint64_t)digits, power - __DBL_MANT_DIG__);
    else
        fputs(isnan(literal) ? "__builtin_nan(\"\"))" : "__builtin_inf())", out);
}

static void print_input(const struct emitter *emitter, int input)
{
    FILE *const out = emitter->out;
    if (input >= FIRST_LITERAL) {
        print_literal(out, emitter->program->cell[input - FIRST_LITERAL].literal);
    } else if (input >= FIRST_SCALAR) {
        fprintf(out, "SCALAR(%d)", input - FIRST_SCALAR);
    } else if (emitter->holds[input] >= 0) {
        fprintf(out, "v%d", emitter->holds[input]);
    } else {
        fprintf(out, "r%d_##k", input);
    }
}

#define VALUE_TEXT(name, spellings, inputs, rule, value) #value,

/* The operator's value, with its inputs in place of the words a, b and c. */
static void print_value(const struct emitter *emitter, struct instruction instruction)
{
    static const char *const values[] = {OPERATORS(VALUE_TEXT)};
    const char *const value = values[instruction.op];
    const bool hides = is_function((enum opcode)instruction.op);
    const bool rounds =
        emitter->is_kernel && (instruction.op == OP_MULTIPLY || instruction.op == OP_ABS2);
    fputs(rounds ? "ROUNDED(" : "", emitter->out);
    for (const char *at = value; *at; at++) {
        const bool alone = (at == value || !isalpha(at[-1])) && !isalpha(at[1]);
        if (!alone || *at < 'a' || *at > 'c') {
            fputc(*at, emitter->out);
            continue;
        }
        fputs(hides ? "ARGUMENT(" : "", emitter->out);
        print_input(emitter, instruction_input(instruction, *at - 'a'));
        fputs(hides ? ")" : "", emitter->out);
    }
    fputs(rounds ? ")" : "", emitter->out);
}

static struct listed listed_in(const struct emitter *emitter, int input)
{
    return input <= PREVIOUS ? emitter->listed[input] : unlisted;
}

/* Or 0, if the input is none. */
static double literal_in(const struct emitter *emitter, int input)
{
    return input >= FIRST_LITERAL ? emitter->program->cell[input - FIRST_LITERAL].literal : 0;
}

static struct listed listed_after(const struct emitter *emitter, struct instruction instruction)
{
    const struct listed from = listed_in(emitter, instruction.a);
    if (from.port == NO_PORT || from.stride || emitter->program->port[from.port].kind != PORT_ARRAY)
        return unlisted;
    if (instruction.op == OP_SUBTRACT && literal_in(emitter, instruction.b) == 1)
        return (struct listed){from.port, from.origin + 1, NO_PORT, 0};
    if (instruction.op == OP_PLACE && literal_in(emitter, instruction.c) != 0)
        return (struct listed){from.port, from.origin, listed_in(emitter, instruction.b).port,
                               (int)literal_in(emitter, instruction.c)};
    return unlisted;
}

static void print_fetch(const struct emitter *emitter, struct instruction instruction)
{
    const struct fetch from = fetch_of(instruction);
    const struct listed listed = listed_in(emitter, instruction.a);
    const bool is_listed = listed.stride && listed.extent != NO_PORT;
    fprintf(emitter->out, "FETCH%s(%d, %d, %d, %d, ", is_listed ? "_LISTED" : "", from.port,
            from.failure, from.type, from.part);
    print_input(emitter, instruction.a);
    if (is_listed) {
        const struct port list = emitter->program->port[listed.port];
        fprintf(emitter->out, ", %d, %s, r%d_##k, %d, %d, %d", listed.port, part_type(list.type),
                list.first_register, listed.origin, listed.extent, listed.stride);
    }
    fputc(')', emitter->out);
}

static void print_instruction(struct emitter *emitter, int i)
{
    FILE *const out = emitter->out;
    const struct instruction instruction = instruction_at(emitter, i);
    if (instruction.op < OP_TAKE) {
        fprintf(out, "    const lane v%d = ", i);
        (instruction.op == OP_FETCH ? print_fetch : print_value)(emitter, instruction);
        emitter->listed[instruction.to] = emitter->listed[PREVIOUS] =
            listed_after(emitter, instruction);
        emitter->holds[instruction.to] = emitter->holds[PREVIOUS] = i;
    } else {
        fprintf(out, "    TAKE%s(k, %d, %s", instruction.op == OP_TAKE ? "" : "_PRODUCT",
                instruction.to, instruction.op == OP_TAKE_MINUS_PRODUCT ? "-" : "");
        print_input(emitter, instruction.a);
        if (instruction.op != OP_TAKE) {
            fputs(", ", out);
            print_input(emitter, instruction.b);
        }
        fputc(')', out);
    }
    fputs("; \\\n", out);
}

/* Whether what the register or scalar's part holds at the start is read, or is left to be stored.
 */
static bool is_read(const struct emitter *emitter, int number, bool is_stored)
{
    for (int i = 0; i < emitter->stage->instructions; i++) {
        const struct instruction instruction = instruction_at(emitter, i);
        for (int k = 0; k < inputs_of((enum opcode)instruction.op); k++)
            if (instruction_input(instruction, k) == number)
                return true;
        if (instruction.op < OP_TAKE && instruction.to == number)
            return false;
    }
    return is_stored;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name
#define FOR_PORTS(p, stage)                                                                        \
    for (int p = (stage)->first_port; (p) < (stage)->first_port + (stage)->ports; (p)++)
// NOLINTEND(bugprone-macro-parentheses)

static void print_ports(const struct emitter *emitter, const char *prefix)
{
    bool writes = false;
    fprintf(emitter->out, "#define %s_PORTS(X)", prefix);
    FOR_PORTS(p, emitter->stage)
    {
        const struct port port = emitter->program->port[p];
        fprintf(emitter->out, " X(%d, %s, %d, %d, %d)", p, part_type(port.type), parts_of(port),
                port.reads && port.kind == PORT_ARRAY, port.writes);
        writes |= port.writes;
    }
    fprintf(emitter->out, "\n#define %s_WRITES %d\n", prefix, writes);
}

static void print_loads(const struct emitter *emitter)
{
    const struct program *const program = emitter->program;
    for (int r = 0; emitter->stage == &program->finish && r < program->reductions; r++)
        if (is_read(emitter, r, false))
            fprintf(emitter->out, " \\\n    const lane r%d_##k = TOTAL(%d);", r, r);
    FOR_PORTS(p, emitter->stage)
    {
        const struct port port = program->port[p];
        for (int part = 0; port.reads && part < parts_of(port); part++) {
            if (!is_read(emitter, port.first_register + part, port.writes))
                continue;
            fprintf(emitter->out, " \\\n    const lane r%d_##k = ", port.first_register + part);
            if (port.kind == PORT_POSITION)
                fprintf(emitter->out, "POSITION(k, %d);", p);
            else
                fprintf(emitter->out, "LOAD(k, %d, %s, %d, %d);", p, part_type(port.type),
                        parts_of(port), part);
        }
    }
}

/* Port 0 goes last: it decides a swap of an array with itself. */
static void print_stores(const struct emitter *emitter)
{
    const struct stage *const stage = emitter->stage;
    for (int p = stage->first_port + stage->ports - 1; p >= stage->first_port; p--) {
        const struct port port = emitter->program->port[p];
        if (!port.writes)
            continue;
        fprintf(emitter->out, "    STORE(k, %d, %s, %d, ", p, part_type(port.type), parts_of(port));
        print_input(emitter, port.first_register);
        fputs(", ", emitter->out);
        print_input(emitter, port.first_register + parts_of(port) - 1);
        fputs("); \\\n", emitter->out);
    }
}

static void print_stage(struct emitter emitter, const char *prefix)
{
    for (int r = 0; r <= PREVIOUS; r++) {
        emitter.holds[r] = -1;
        emitter.listed[r] = unlisted;
    }
    FOR_PORTS(p, emitter.stage)
    {
        const struct port port = emitter.program->port[p];
        if (port.reads && !type_is_floating(port.type))
            emitter.listed[port.first_register].port = p;
    }
    print_ports(&emitter, prefix);
    fprintf(emitter.out, "#define %s_LOAD(k)", prefix);
    print_loads(&emitter);
    fprintf(emitter.out, "\n#define %s_WORK(k) { \\\n", prefix);
    for (int i = 0; i < emitter.stage->instructions; i++)
        print_instruction(&emitter, i);
    print_stores(&emitter);
    fputs("}\n", emitter.out);
}

#define KIND_TEXT(name, ...) #name,
static const char *const kinds[] = {REDUCTIONS(KIND_TEXT)};

void emit_step(FILE *out, const struct program *program, const struct stage *stage,
               struct step_heading heading)
{
    static const char *const macros[] = {
        "NAME",     "NUMBER",       "BYTES", "SCALARS", "REDUCTIONS", "KIND", "PARTS",
        "SEARCHES", "FOR_MATRICES", "PORTS", "WRITES",  "LOAD",       "WORK"};
    const struct emitter emitter = {out, program, stage, .is_kernel = false};
    int scalars = 0;
    for (int part = 0; part < 2 * program->scalars; part++)
        scalars = is_read(&emitter, FIRST_SCALAR + part, false) ? part / 2 + 1 : scalars;
    fprintf(out,
            "#define STEP_NAME %s\n#define STEP_NUMBER %d\n#define STEP_BYTES %d\n"
            "#define STEP_SCALARS %d\n#define STEP_REDUCTIONS %d\n#define STEP_KIND REDUCE_%s\n"
            "#define STEP_PARTS %d\n#define STEP_SEARCHES %d\n#define STEP_FOR_MATRICES %d\n",
            heading.name, heading.number, stage == &program->loop && program->single ? 4 : 8,
            scalars, program->reductions, kinds[program->reduction[0]], program_parts(program),
            program->reduction[0] == REDUCE_LARGEST, heading.for_matrices);
    print_stage(emitter, "STEP");
    fputs("#include SKELETON // NOLINT\n", out);
    for (size_t i = 0; i < COUNT_OF(macros); i++)
        fprintf(out, "#undef STEP_%s\n", macros[i]);
    fputc('\n', out);
}

void emit_kernel(FILE *out, const struct program *program, const struct layout_class *layout,
                 uint32_t ratios)
{
    int loads = 0;
    FOR_PORTS(p, &program->loop)
    loads += program->port[p].reads * parts_of(program->port[p]);
    fprintf(out,
            "#define KERNEL_RANK %" PRId32 "\n#define KERNEL_REDUCED %" PRIu32
            "U\n#define KERNEL_ALONG \"%s\"\n#define KERNEL_ACROSS \"%s\"\n"
            "#define KERNEL_LEADERS \"%s\"\n#define KERNEL_RATIOS %" PRIu32
            "U\n#define KERNEL_LOADS %d\n#define KERNEL_OPERATIONS %d\n#define KERNEL_FUNCTIONS "
            "%d\n#define KERNEL_SCALARS(X)",
            layout->rank, layout->reduced, layout->along, layout->across, layout->leader, ratios,
            loads, program->loop.instructions, program->functions);
    for (int k = 0; k < program->scalars; k++)
        fprintf(out, " X(%d, %d, %d)", k, 2 * k, 2 * k + 1);
    fprintf(out, "\n#define KERNEL_FIXED %" PRIu32 "U\n#define KERNEL_TOTALS(X)", layout->fixed);
    for (int r = 0; r < program->reductions; r++)
        fprintf(out, " X(%d, REDUCE_%s)", r, kinds[program->reduction[r]]);
    fprintf(out,
            "\n#define KERNEL_RECORDS \"%s\"\n#define KERNEL_COMPONENTS \"%s\"\n"
            "#define KERNEL_WRITTEN_RECORDS %" PRIu32 "U",
            layout->record, layout->component, layout->written_records);
    const struct emitter loop = {out, program, &program->loop, .is_kernel = true};
    fputs("\n#define KERNEL_TAKES(X)", out);
    for (int i = 0, take = 0; i < program->loop.instructions; i++)
        if (instruction_at(&loop, i).op >= OP_TAKE)
            fprintf(out, " X(%d, %d)", take++, instruction_at(&loop, i).to);
    fprintf(out, "\n#define STEP_BYTES %d\n#define STEP_SCALARS %d\n#define STEP_REDUCTIONS %d\n",
            program->single ? 4 : 8, program->scalars, program->reductions);
    print_stage(loop, "STEP");
    if (program->reductions)
        print_stage((struct emitter){out, program, &program->finish, .is_kernel = true}, "FINISH");
}
