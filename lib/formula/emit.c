#include "formula/emit.h"

#include "formula/steps.h"
#include "layout/view.h"

#include <ctype.h>
#include <math.h>

struct emitter {
    FILE *out;
    const struct program *program;
    const struct stage *stage;
    int32_t holds[PREVIOUS + 1]; /* the instruction that last set each register, or -1 */
};

static struct instruction instruction_at(const struct emitter *emitter, int i)
{
    return emitter->program->cell[emitter->stage->first_cell + i].instruction;
}

static const char *part_type(struct port port)
{
    return type_is_single(port.type) ? "float"
           : port.type == FERRY_I32  ? "int32_t"
           : port.type == FERRY_I64  ? "int64_t"
                                     : "double";
}

static int parts_of(struct port port)
{
    return 1 + type_is_complex(port.type);
}

static void print_input(const struct emitter *emitter, int input)
{
    FILE *const out = emitter->out;
    if (input >= FIRST_LITERAL) {
        const double literal = emitter->program->cell[input - FIRST_LITERAL].literal;
        if (isfinite(literal))
            fprintf(out, "NUMBER(%a)", literal);
        else
            fprintf(out, "NUMBER(%s%s)", signbit(literal) ? "-" : "",
                    isnan(literal) ? "__builtin_nan(\"\")" : "__builtin_inf()");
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
    for (const char *at = value; *at; at++) {
        const bool alone = (at == value || !isalpha(at[-1])) && !isalpha(at[1]);
        if (alone && *at >= 'a' && *at <= 'c')
            print_input(emitter, instruction_input(instruction, *at - 'a'));
        else
            fputc(*at, emitter->out);
    }
}

static void print_instruction(struct emitter *emitter, int i)
{
    FILE *const out = emitter->out;
    const struct instruction instruction = instruction_at(emitter, i);
    if (instruction.op < OP_TAKE) {
        fprintf(out, "    const lane v%d = ", i);
        print_value(emitter, instruction);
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

/* Whether an instruction reads what the register or scalar's part holds at the start. */
static bool is_read(const struct emitter *emitter, int number)
{
    for (int i = 0; i < emitter->stage->instructions; i++) {
        const struct instruction instruction = instruction_at(emitter, i);
        for (int k = 0; k < inputs_of((enum opcode)instruction.op); k++)
            if (instruction_input(instruction, k) == number)
                return true;
        if (instruction.op < OP_TAKE && instruction.to == number)
            return false;
    }
    return false;
}

static void print_heading(const struct emitter *emitter, struct step_heading heading)
{
#define KIND_TEXT(name, ...) #name,
    static const char *const kinds[] = {REDUCTIONS(KIND_TEXT)};
    const struct program *const program = emitter->program;
    int scalars = 0;
    for (int part = 0; part < 2 * program->scalars; part++)
        scalars = is_read(emitter, FIRST_SCALAR + part) ? part / 2 + 1 : scalars;
    fprintf(emitter->out,
            "#define STEP_NAME %s\n#define STEP_NUMBER %d\n#define STEP_BYTES %d\n"
            "#define STEP_SCALARS %d\n#define STEP_REDUCTIONS %d\n#define STEP_KIND REDUCE_%s\n"
            "#define STEP_PARTS %d\n#define STEP_SEARCHES %d\n#define STEP_FOR_MATRICES "
            "%d\n#define STEP_PORTS(X)",
            heading.name, heading.number,
            emitter->stage == &program->loop && program->single ? 4 : 8, scalars,
            program->reductions, kinds[program->reduction[0]], program_parts(program),
            program->reduction[0] == REDUCE_LARGEST, heading.for_matrices);
    for (int p = 0; p < emitter->stage->ports; p++) {
        const struct port port = program->port[emitter->stage->first_port + p];
        fprintf(emitter->out, " X(%d, %s, %d, %d, %d)", p, part_type(port), parts_of(port),
                port.reads, port.writes);
    }
}

static void print_loads(const struct emitter *emitter)
{
    const struct program *const program = emitter->program;
    fputs("\n#define STEP_LOAD(k)", emitter->out);
    for (int r = 0; emitter->stage == &program->finish && r < program->reductions; r++)
        if (is_read(emitter, r))
            fprintf(emitter->out, " \\\n    const lane r%d_##k = TOTAL(%d);", r, r);
    for (int p = 0; p < emitter->stage->ports; p++) {
        const struct port port = program->port[emitter->stage->first_port + p];
        for (int part = 0; part < parts_of(port); part++)
            if (is_read(emitter, port.first_register + part))
                fprintf(emitter->out, " \\\n    const lane r%d_##k = LOAD(k, %d, %s, %d, %d);",
                        port.first_register + part, p, part_type(port), parts_of(port), part);
    }
}

/* Port 0 goes last: it decides a swap of an array with itself. */
static void print_stores(const struct emitter *emitter)
{
    for (int p = emitter->stage->ports - 1; p >= 0; p--) {
        const struct port port = emitter->program->port[emitter->stage->first_port + p];
        if (!port.writes)
            continue;
        fprintf(emitter->out, "    STORE(k, %d, %s, %d, ", p, part_type(port), parts_of(port));
        print_input(emitter, port.first_register);
        fputs(", ", emitter->out);
        print_input(emitter, port.first_register + parts_of(port) - 1);
        fputs("); \\\n", emitter->out);
    }
}

void emit_step(FILE *out, const struct program *program, const struct stage *stage,
               struct step_heading heading)
{
    static const char *const macros[] = {"NAME",         "NUMBER", "BYTES", "SCALARS",
                                         "REDUCTIONS",   "KIND",   "PARTS", "SEARCHES",
                                         "FOR_MATRICES", "PORTS",  "LOAD",  "WORK"};
    struct emitter emitter = {out, program, stage, {0}};
    for (int r = 0; r <= PREVIOUS; r++)
        emitter.holds[r] = -1;
    print_heading(&emitter, heading);
    print_loads(&emitter);
    fputs("\n#define STEP_WORK(k) { \\\n", out);
    for (int i = 0; i < stage->instructions; i++)
        print_instruction(&emitter, i);
    print_stores(&emitter);
    fputs("}\n#include SKELETON // NOLINT\n", out);
    for (size_t i = 0; i < sizeof macros / sizeof *macros; i++)
        fprintf(out, "#undef STEP_%s\n", macros[i]);
    fputc('\n', out);
}
