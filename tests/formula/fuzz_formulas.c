/* A libFuzzer target for the parser, the planner and the compiler of formulas.

   The input is the text. A name's first letter says what it stands for, so the fuzzer soon finds
   texts that fit their operands. It runs as it is, and then after a `with` that lists such letters.
   A formula that is refused must write nothing. One that is accepted after the list must give what
   its statements give when each is a call of its own. */
#include <ferry.h>

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAMES = 33, MAX_TEXT = 16500 };

/* No two types share a byte, so the sign of a NaN is never read as another number's. */
static struct memory {
    double doubles[96], pairs[64];
    float floats[32], float_pairs[32];
    int32_t integers[8];
} memory;

#define VIEW(member, first, type_, rank_, ...)                                                     \
    {.data = &memory.member[first],                                                                \
     .device = FERRY_HOST,                                                                         \
     .type = (type_),                                                                              \
     .rank = (rank_),                                                                              \
     __VA_ARGS__}
#define VECTOR(member, first, type, count, step)                                                   \
    VIEW(member, first, type, 1, .extent = {count}, .stride = {step})

static const ferry_view views[26] = {
    ['x' - 'a'] = VECTOR(doubles, 0, FERRY_F64, 3, 8),
    ['y' - 'a'] = VECTOR(doubles, 4, FERRY_F64, 3, 16),
    ['u' - 'a'] = VECTOR(doubles, 0, FERRY_F64, 3, 8),  /* x itself */
    ['v' - 'a'] = VECTOR(doubles, 2, FERRY_F64, 3, -8), /* x backwards */
    ['l' - 'a'] = VECTOR(doubles, 10, FERRY_F64, 2, 8),
    ['o' - 'a'] = VECTOR(doubles, 12, FERRY_F64, 0, 8),
    ['s' - 'a'] = VECTOR(doubles, 13, FERRY_F64, 1, 8),
    ['t' - 'a'] = VIEW(doubles, 14, FERRY_F64, 0, .extent = {0}),
    ['m' - 'a'] = VIEW(doubles, 16, FERRY_F64, 2, .extent = {3, 3}, .stride = {8, 32}),
    ['r' - 'a'] = VECTOR(doubles, 16, FERRY_F64, 3, 32), /* a row of m */
    ['p' - 'a'] = VIEW(doubles, 32, FERRY_F64, 3, .extent = {2, 3, 3}, .stride = {72, 24, 8}),
    ['z' - 'a'] = VECTOR(pairs, 0, FERRY_C64, 3, 16),
    ['q' - 'a'] = VIEW(pairs, 8, FERRY_C64, 2, .extent = {3, 2}, .stride = {16, 48}),
    ['h' - 'a'] = VIEW(pairs, 30, FERRY_C64, 0, .extent = {0}),
    ['f' - 'a'] = VECTOR(floats, 0, FERRY_F32, 3, 4),
    ['g' - 'a'] = VIEW(floats, 4, FERRY_F32, 0, .extent = {0}),
    ['w' - 'a'] = VECTOR(float_pairs, 0, FERRY_C32, 3, 8),
    ['n' - 'a'] = VECTOR(integers, 0, FERRY_I32, 3, 4), /* from -1, which is no subscript */
    ['d' - 'a'] = VECTOR(integers, 1, FERRY_I32, 3, 4),
};

static ferry_operand operand_named(char first)
{
    static const ferry_scalar real = {.real = 2}, imaginary = {.real = 1, .imag = -1};
    static const ferry_scalar over_s = {.real = 2,
                                        .denominator = &memory.doubles[13],
                                        .denominator_type = FERRY_F64,
                                        .device = FERRY_HOST};
    const int letter = isalpha((unsigned char)first) ? tolower((unsigned char)first) - 'a' : 0;
    if (views[letter].data)
        return (ferry_operand){&views[letter], NULL};
    return (ferry_operand){NULL, first == 'b' ? &over_s : first == 'c' ? &imaginary : &real};
}

static bool is_function(const char *name, size_t length)
{
    static const char *const functions[] = {
        "abs",   "abs2",  "sqrt",    "conj", "conjg", "real", "dble",   "imag",
        "aimag", "cmplx", "min",     "max",  "where", "sum",  "minval", "maxval",
        "exp",   "log",   "log10",   "sin",  "cos",   "tan",  "asin",   "acos",
        "atan",  "atan2", "sinh",    "cosh", "tanh",  "erf",  "erfc",   "hypot",
        "pow",   "floor", "ceiling", "ceil", "mod",   "fmod", "sign",   "copysign"};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        if (strlen(functions[i]) == length && strncasecmp(functions[i], name, length) == 0)
            return true;
    return false;
}

/* Finds the names that are outside subscripts, and returns their count. */
static int bind(const char *text, ferry_operand operands[MAX_NAMES])
{
    static const char word_characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";
    struct {
        const char *start;
        size_t length;
    } names[MAX_NAMES];
    int count = 0;
    bool at_target = true;
    for (const char *at = text; *at && count < MAX_NAMES;) {
        const char *const word = at;
        const size_t length = strspn(word, word_characters);
        at_target |= *word == ';' || *word == '\n';
        at += length ? length : 1;
        if (length == 0 || isdigit((unsigned char)*word) || *word == '.')
            continue;
        const bool has_parenthesis = at[strspn(at, " \t\r")] == '(';
        if (has_parenthesis && !at_target && is_function(word, length))
            continue;
        at_target = false;
        at += has_parenthesis ? strcspn(at, ")") : 0;
        int known = 0;
        while (known < count &&
               (names[known].length != length || memcmp(names[known].start, word, length) != 0))
            known++;
        if (known == count) {
            names[count].start = word;
            names[count].length = length;
            operands[count++] = operand_named(*word);
        }
    }
    return count;
}

static const char list[] = "with a,b,c,d,f,g,h,l,m,n,o,p,q,r,s,t,u,v,w,x,y,z;";

static int bind_list(ferry_operand operands[MAX_NAMES])
{
    int count = 0;
    for (const char *letter = list + strlen("with "); *letter; letter += 2)
        operands[count++] = operand_named(*letter);
    return count;
}

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "%s (last error: %s)\n", what, ferry_last_error());
    abort();
}

#define FOR_EACH(member) for (size_t i = 0; i < sizeof memory.member / sizeof *memory.member; i++)

static void fill_memory(void)
{
    FOR_EACH(doubles)
    memory.doubles[i] = (double)(i % 5) - 1;
    FOR_EACH(pairs)
    memory.pairs[i] = (double)(i % 4) - 1;
    FOR_EACH(floats)
    memory.floats[i] = memory.float_pairs[i] = (float)(i % 3) + 1;
    FOR_EACH(integers)
    memory.integers[i] = (int32_t)i - 1;
}

static bool agree(double a, double b)
{
    /* A product may be fused in one and not in the other. */
    return !(__builtin_fabs(a) < 1e6) || !(__builtin_fabs(b) < 1e6) ||
           __builtin_fabs(a - b) < 1e-3 * (1 + __builtin_fabs(a));
}

/* Each statement follows the list, and the ranges before it. */
static void compare_with_single_statements(char *text)
{
    if (strstr(text, ":=") || (strchr(text, ':') && strchr(text, '\n')))
        return;
    const struct memory together = memory;
    fill_memory();
    ferry_operand operands[MAX_NAMES];
    const int count = bind_list(operands);
    char single[sizeof list + MAX_TEXT + 1], *end = stpcpy(single, list);
    for (const char *statement = strtok(text, ";"); statement; statement = strtok(NULL, ";")) {
        char *const after = stpcpy(end, statement);
        if (strchr(statement, ':'))
            end = stpcpy(after, ";");
        else if (ferry_eval(single, count, operands, FERRY_NOW) != FERRY_OK)
            require(strstr(ferry_last_error(), "is empty"), "a statement was refused on its own");
    }
    bool same = memcmp(memory.integers, together.integers, sizeof memory.integers) == 0;
    FOR_EACH(doubles)
    same &= agree(memory.doubles[i], together.doubles[i]);
    FOR_EACH(pairs)
    same &= agree(memory.pairs[i], together.pairs[i]);
    FOR_EACH(floats)
    same &= agree(memory.floats[i], together.floats[i]) &&
            agree(memory.float_pairs[i], together.float_pairs[i]);
    require(same, "the statements gave other results one at a time");
}

static bool is_accepted(const char *text, int count, const ferry_operand *operands)
{
    fill_memory();
    unsigned char before[sizeof memory];
    memcpy(before, &memory, sizeof memory);
    char passes[96];
    const ferry_status explained = ferry_eval_explain(text, count, operands, passes, sizeof passes);
    const ferry_status status = ferry_eval(text, count, operands, FERRY_NOW);
    if (status == FERRY_ERR_INDEX && explained == FERRY_OK)
        return false;
    require(status == explained, "the call and its explanation disagree");
    require(status == FERRY_OK || status == FERRY_ERR_ARGUMENT || status == FERRY_ERR_OVERLAP,
            "an unexpected status");
    require(status == FERRY_OK ||
                memcmp(before, (const unsigned char *)&memory, sizeof memory) == 0,
            "a refused formula wrote something");
    return status == FERRY_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *const text = strndup((const char *)data, size < MAX_TEXT ? size : MAX_TEXT);
    require(text, "no memory");
    ferry_operand operands[MAX_NAMES];
    is_accepted(text, bind(text, operands), operands);
    char listed[sizeof list + MAX_TEXT];
    stpcpy(stpcpy(listed, list), text);
    if (is_accepted(listed, bind_list(operands), operands))
        compare_with_single_statements(text);
    free(text);
    return 0;
}
