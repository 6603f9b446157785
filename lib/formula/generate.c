/* A program of the build's: `generate FILE` prints one of the files in emitted/. It makes the
   common variants' programs as the library does, and each new stage becomes a step. */
#include "core/count.h"
#include "core/error.h"
#include "formula/emit.h"
#include "formula/named.h"
#include "formula/passes.h"
#include "formula/steps.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STEPS = UINT8_MAX };

struct steps {
    uint64_t keys[MAX_STEPS * sizeof(struct step_key) / sizeof(uint64_t)];
    size_t words;
    int count;
};

static struct steps loops, finishes;
const uint64_t *const loop_keys = loops.keys, *const finish_keys = finishes.keys;

static const char *file; /* the one to print */

void error_describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

static void add_step(const struct program *program, const struct stage *stage, const char *name,
                     bool for_matrices)
{
    const bool is_loop = stage == &program->loop;
    struct steps *const steps = is_loop ? &loops : &finishes;
    struct step_key key;
    if (!step_key_of(&key, program, stage) || steps->count == MAX_STEPS ||
        stage->ports > (is_loop ? STEP_MAX_PORTS : 1) || program->scalars > STEP_MAX_SCALARS ||
        program->reductions > STEP_MAX_REDUCTIONS ||
        (program->reductions > 1 && program->reduction[0] != program->reduction[1]))
        error_describe("%s is beyond what the skeletons take", name);
    memcpy(steps->keys + steps->words, key.word, key.word[0] * sizeof *key.word);
    steps->words += key.word[0];
    steps->count++;
    if (strcmp(file, is_loop ? "loops.inc" : "finishes.inc") == 0)
        emit_step(stdout, program, stage, (struct step_heading){name, steps->count, for_matrices});
    if (is_loop && strcmp(file, "steps.h") == 0)
        printf(" \\\n    %s(%d, %s, %d)",
               !program->reductions ? "MAP"
               : for_matrices       ? "MATRIX"
                                    : "REDUCE",
               steps->count, name, program->single ? 4 : 8);
}

static void add_program(const struct program *program, const char *name, int type,
                        bool for_matrices)
{
    static const char *const suffixes[] = {"f32", "f64", "c32", "c64"};
    char full[64];
    snprintf(full, sizeof full, "%s_%s", name, suffixes[type - FERRY_F32]);
    if (!program->step)
        add_step(program, &program->loop, full, for_matrices);
    if (program->reductions && !program->finish_step)
        add_step(program, &program->finish, full, false);
}

/* A letter for each operand: `m` is a matrix and `v` a vector of the type, `w` a real vector, and
   `r` and `c` a real and a complex number. */
static void add_formula(const char *name, const char *text, int type, const char *letters)
{
    static char memory[MAX_OPERANDS][256];
    ferry_view views[MAX_OPERANDS];
    ferry_scalar scalars[MAX_OPERANDS];
    ferry_operand operands[MAX_OPERANDS];
    for (int k = 0; letters[k]; k++) {
        const int own = letters[k] == 'w' ? type_of_parts(type) : type;
        const int64_t width = type_width(own);
        views[k] = (ferry_view){.data = memory[k],
                                .device = FERRY_HOST,
                                .type = own,
                                .rank = 1 + (letters[k] == 'm'),
                                .extent = {2, 2},
                                .stride = {width, 2 * width}};
        scalars[k] = (ferry_scalar){.real = 1, .imag = letters[k] == 'c'};
        operands[k] = strchr("rc", letters[k]) ? (ferry_operand){.scalar = &scalars[k]}
                                               : (ferry_operand){.view = &views[k]};
    }
    struct formula formula;
    struct pass_template *pass = NULL;
    const bool is_parsed = formula_parse(&formula, text, false) == FERRY_OK;
    formula.is_named = true;
    if (is_parsed && passes_of_formula(&formula, operands, &pass) == FERRY_OK)
        add_program(pass->program, name, type, true);
    passes_free(pass);
    formula_free(&formula);
}

/* Sums of products. They come first, as they also serve the dot products and sums of squares. */
static void add_matrix_formulas(int type)
{
    static const char *const factors[] = {"vrmv", "vrmvr", "vcmv", "vcmvr", "vrmvc", "vcmvc"};
    const bool is_complex = type_is_complex(type);
    for (int i = 0; i < (is_complex ? 6 : 2); i++)
        add_formula("dot", gemv_text(false, factors[i][4]), type, factors[i]);
    add_formula("dotc", gemv_text(true, false), type, "vrmv");
    add_formula("squares", "y(i) = sum(abs2(a(i,j)))", type, "wm");
    add_formula("real_dotc", "y(i) = sum(real(conj(a(i,j))*b(i,j)))", type, "wmm");
}

static const struct factor zero = {.real = 0}, real = {.real = 2}, nonreal = {.real = 2, .imag = 1};
static const struct factor ratio = {.real = 1, .numerator = "", .numerator_type = FERRY_F64};
static const struct factor nonreal_ratio = {
    .real = 1, .numerator = "", .numerator_type = FERRY_C64};

/* The others are interpreted. A complex call that treats both parts alike takes the real step where
   its arrays are dense. The CPU's interpreter lacks nrm2 and iamax, so all of those are here. */
static const struct common {
    const char *name;
    enum { REALS = 1, COMPLEXES = 2, ALL = 3 } types;
    struct named_variant variant;
} commons[] = {
    {"axpy", ALL, {NAMED_AXPY, .alpha = &real}},
    {"axpy_by_complex", COMPLEXES, {NAMED_AXPY, .alpha = &nonreal}},
    {"axpy_by_ratio", REALS, {NAMED_AXPY, .alpha = &ratio}},
    {"axpy_by_ratio", COMPLEXES, {NAMED_AXPY, .alpha = &nonreal_ratio}},
    {"axpby", REALS, {NAMED_AXPBY, .alpha = &real, .beta = &real}},
    {"axpby", COMPLEXES, {NAMED_AXPBY, .alpha = &nonreal, .beta = &nonreal}},
    {"axpby_mixed", COMPLEXES, {NAMED_AXPBY, .alpha = &nonreal, .beta = &real}},
    {"axpby_by_ratio", REALS, {NAMED_AXPBY, .alpha = &real, .beta = &ratio}},
    {"scaled_copy", REALS, {NAMED_AXPBY, .alpha = &real, .beta = &zero}},
    {"scaled_copy", COMPLEXES, {NAMED_AXPBY, .alpha = &nonreal, .beta = &zero}},
    {"scal", REALS, {NAMED_SCAL, .alpha = &real}},
    {"scal", COMPLEXES, {NAMED_SCAL, .alpha = &nonreal}},
    {"scal_by_ratio", REALS, {NAMED_SCAL, .alpha = &ratio}},
    {"swap", REALS, {.name = NAMED_SWAP}},
    {"multiply", ALL, {.name = NAMED_MULTIPLY}},
    {"weight", COMPLEXES, {NAMED_MULTIPLY, .other = true}},
    {"convert", REALS, {.name = NAMED_CONVERT}},
    {"axpy_sqnorm", REALS, {NAMED_AXPY_SQNORM, .alpha = &real}},
    {"axpy_sqnorm", COMPLEXES, {NAMED_AXPY_SQNORM, .alpha = &nonreal}},
    {"axpy_sqnorm_by_ratio", REALS, {NAMED_AXPY_SQNORM, .alpha = &ratio}},
    {"named_dot", ALL, {.name = NAMED_DOT}},
    {"named_dotc", COMPLEXES, {NAMED_DOT, .flags = FERRY_CONJ_X}},
    {"sum", ALL, {.name = NAMED_SUM}},
    {"asum", REALS, {.name = NAMED_ASUM}},
    {"nrm2", ALL, {.name = NAMED_NRM2}},
    {"iamax", ALL, {.name = NAMED_IAMAX}},
};

static void add_named(const struct common *common, int type)
{
    struct named_variant variant = common->variant;
    const struct program *program;
    variant.type = type;
    if (common->types & (type_is_complex(type) ? COMPLEXES : REALS) &&
        named_program(&variant, &program) == FERRY_OK)
        add_program(program, common->name, type, false);
}

static void print_keys(const char *name, const struct steps *steps)
{
    printf("const uint64_t *const %s = (const uint64_t[]){", name);
    for (size_t at = 0; at < steps->words; at += steps->keys[at])
        for (size_t i = 0; i < steps->keys[at]; i++)
            printf("%s%#" PRIx64 ",", i ? " " : "\n    ", steps->keys[at + i]);
    puts("\n    0};");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        error_describe("usage: generate loops.inc|finishes.inc|steps.h|keys.c");
    file = argv[1];
    puts("/* Made by lib/formula/generate.c. */");
    if (strcmp(file, "steps.h") == 0)
        printf("/* Each is KIND(number, name, bytes of a lane). */\n"
               "#define EACH_STEP(MAP, REDUCE, MATRIX)");
    for (int type = FERRY_F32; type <= FERRY_C64; type++) {
        add_matrix_formulas(type);
        for (size_t i = 0; i < COUNT_OF(commons); i++)
            add_named(&commons[i], type);
    }
    if (strcmp(file, "steps.h") == 0)
        printf("\n#define STEP_NUMBERS %d\n", loops.count + 1);
    if (strcmp(file, "keys.c") == 0) {
        puts("#include \"formula/steps.h\"");
        print_keys("loop_keys", &loops);
        print_keys("finish_keys", &finishes);
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
