/* Recursive descent, with Fortran's precedence. Letters are ASCII's, whatever the locale. */
#include "formula/parse.h"

#include "core/fp_state.h"
#include "formula/scalar_lanes.h"

#include <fenv.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPERATOR_SPELLING(name, spellings, ...) spellings,

static const char *const operator_spellings[] = {OPERATORS(OPERATOR_SPELLING)};
static const char *const reduction_spellings[] = {REDUCTIONS(OPERATOR_SPELLING)};

enum {
    OPERATOR_COUNT = sizeof operator_spellings / sizeof *operator_spellings,
    REDUCTION_COUNT = sizeof reduction_spellings / sizeof *reduction_spellings,
};

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_SYMBOL };

struct parser {
    struct formula *formula;
    struct statement *statement;
    bool internal, in_reduction;
    int nodes, nesting, powers;
    enum token_kind kind; /* the next token; TOKEN_END is the end of a statement */
    struct word token;
    int consumed; /* where the token before it ends */
};

void describe_at(const struct formula *formula, struct word word, const char *format, ...)
{
    char cause[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    int line = 1, line_start = 0;
    for (int i = 0; i < word.start; i++)
        if (formula->text[i] == '\n')
            line++, line_start = i + 1;
    if (strchr(formula->text, '\n'))
        error_describe("line %d, column %d: %s", line, word.start - line_start + 1, cause);
    else
        error_describe("column %d: %s", word.start + 1, cause);
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_';
}

/* Whether the word is one of a list that spaces divide, in either case. */
static bool is_among(const struct formula *formula, struct word word, const char *list)
{
    while (*list) {
        const int length = (int)strcspn(list, " ");
        int same = 0;
        while (length == word.length && same < length &&
               lower_case(formula->text[word.start + same]) == list[same])
            same++;
        if (same == length)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}

static int find_spelling(const struct formula *formula, struct word word,
                         const char *const *spellings, int count)
{
    for (int i = 0; i < count; i++)
        if (is_among(formula, word, spellings[i]))
            return i;
    return -1;
}

static bool same_word(const struct formula *formula, struct word a, struct word b)
{
    return a.length == b.length &&
           memcmp(formula->text + a.start, formula->text + b.start, a.length) == 0;
}

/* Of <math.h> and <complex.h>. Each has forms that end in f and l. */
static const char c_functions[] =
    "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cabs cacos cacosh carg "
    "casin casinh catan catanh cbrt ccos ccosh ceil cexp cimag clog clog10 compoundn conj "
    "copysign cos cosh cospi cpow cproj creal csin csinh csqrt ctan ctanh drem erf erfc exp exp10 "
    "exp10m1 exp2 exp2m1 expm1 fabs fdim floor fma fmax fmaximum fmin fminimum fmod frexp hypot "
    "ilogb ldexp lgamma llogb llrint llround log log10 log10p1 log1p log2 log2p1 logb logp1 lrint "
    "lround modf nearbyint nextafter nextdown nexttoward nextup pow pow10 pown powr remainder "
    "remquo rint rootn round roundeven rsqrt scalbln scalbn significand sin sincos sinh sinpi "
    "sqrt tan tanh tanpi tgamma trunc";

static const char other_functions[] =
    /* C */
    "fpclassify gammaf gammal imaxabs isfinite isgreater isinf isless isnan isnormal labs llabs "
    "signbit "
    /* Fortran */
    "acosd aint algama alog alog10 amax0 amax1 amin0 amin1 amod anint asind atan2d atand besj0 "
    "besj1 besjn bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn besy0 besy1 besyn "
    "btest cdabs cdcos cdexp cdlog cdsin cdsqrt ceiling cosd cotan cotand cshift dabs dacos "
    "dacosd dacosh dasin dasind dasinh datan datan2 datand datanh dbesj0 dbesj1 dbesy0 dbesy1 "
    "dcmplx dconjg dcos dcosd dcosh dcotan ddim derf derfc dexp dfloat dgamma dimag dint dlgama "
    "dlog dlog10 dmax1 dmin1 dmod dnint dot_product dprod dreal dsign dsin dsind dsinh dsqrt dtan "
    "dtand dtanh eoshift erfc_scaled findloc float gamma iabs iand idint idnint ieee_is_finite "
    "ieee_is_nan ieor ifix imagpart int ior ishft isign log_gamma matmul max0 max1 maxloc merge "
    "min0 min1 minloc mod modulo nint norm2 popcnt product realpart reshape rrspacing "
    "set_exponent sign sind sngl tand transpose zabs zcos zexp zlog zsin zsqrt "
    /* NumPy */
    "absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin around "
    "bitwise_and bitwise_not bitwise_or bitwise_xor conjugate cumprod cumsum cumulative_prod "
    "cumulative_sum deg2rad divmod ediff1d float32 float64 float_power floor_divide greater_equal "
    "heaviside isclose iscomplex isneginf isposinf isreal left_shift less_equal logaddexp "
    "logaddexp2 logical_and logical_not logical_or logical_xor nan_to_num nanargmax nanargmin "
    "nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar not_equal "
    "rad2deg real_if_close reciprocal right_shift sinc true_divide vdot";

/* Functions whose names arrays often have. */
static const char doubtful_functions[] =
    "add all amax amin angle any arg average clip complex convolve cot count cross csc cube "
    "degrees diff digits dim divide dot double epsilon equal erfcinv erfcx erfinv expit exponent "
    "finite fix fraction gammaln gcd gradient greater huge i0 inner interp invert j0 j0f j0l j1 "
    "j1f j1l jn kron lcm len less lg ln maximum mean median minimum multiply nearest negative "
    "norm not outer phase positive power precision prod ptp radians range relu scale sec sgn "
    "sigmoid size sort spacing spread sqr square std subtract tiny trace trapezoid trapz unwrap "
    "var y0 y0f y0l y1 y1f y1l yn";

static bool names_missing_function(const struct formula *formula, struct word name)
{
    const int last = lower_case(formula->text[name.start + name.length - 1]);
    const struct word stem = {name.start, (uint16_t)(name.length - (last == 'f' || last == 'l'))};
    return is_among(formula, name, c_functions) || is_among(formula, stem, c_functions) ||
           is_among(formula, name, other_functions);
}

static bool is_target(const struct formula *formula, int operand)
{
    for (int s = 0; s < formula->statements; s++)
        if (formula->statement[s].reference->operand == operand)
            return true;
    return false;
}

/* Whether its first index is also one of something that is surely an array. */
static bool shares_index(const struct formula *formula, const struct statement *statement,
                         const struct reference *reference)
{
    for (int r = 0; r < statement->references; r++) {
        const struct reference *const other = &statement->reference[r];
        if (memchr(other->index, reference->index[0], other->rank) &&
            (is_target(formula, other->operand) ||
             !is_among(formula, other->name, doubtful_functions)))
            return true;
    }
    return false;
}

/* sum(exp(x)) reads just as well as the sum of an array exp over an index x. */
static ferry_status refuse_missing_functions(const struct formula *formula,
                                             const struct statement *statement)
{
    for (int r = 1; r < statement->references; r++) {
        const struct reference *const reference = &statement->reference[r];
        if (reference->rank && !is_target(formula, reference->operand) &&
            (names_missing_function(formula, reference->name) ||
             (is_among(formula, reference->name, doubtful_functions) &&
              !shares_index(formula, statement, reference))))
            return REFUSE(formula, reference->name,
                          "formulas have no function %.*s; if it is an array, give it another name",
                          SPELL(formula, reference->name));
    }
    return FERRY_OK;
}

static const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

static const char *skip_number(const char *at)
{
    at = skip_digits(at);
    if (*at == '.')
        at = skip_digits(at + 1);
    if (lower_case(*at) != 'e' && lower_case(*at) != 'd')
        return at;
    const char *const digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return is_digit(*digits) ? skip_digits(digits) : at;
}

static void advance(struct parser *parser)
{
    const char *const text = parser->formula->text;
    parser->consumed = parser->token.start + parser->token.length;
    const char *const start = text + parser->consumed + strspn(text + parser->consumed, " \t\r");
    const char *end = start + (*start != '\0');
    if (!*start || *start == ';' || *start == '\n') {
        parser->kind = TOKEN_END;
    } else if (is_letter(*start) || (parser->internal && *start == '$')) {
        parser->kind = TOKEN_NAME;
        while (is_letter(*end) || is_digit(*end))
            end++;
    } else if (is_digit(*start) || (*start == '.' && is_digit(start[1]))) {
        parser->kind = TOKEN_NUMBER;
        end = skip_number(start);
    } else {
        parser->kind = TOKEN_SYMBOL;
        end += (*end == '=' && strchr("+-*/<>=!", *start)) || (*start == '*' && *end == '*');
    }
    parser->token = (struct word){(uint16_t)(start - text), (uint16_t)(end - start)};
}

static bool at_symbol(const struct parser *parser, const char *symbols)
{
    return parser->kind == TOKEN_SYMBOL && is_among(parser->formula, parser->token, symbols);
}

static bool accept(struct parser *parser, const char *symbol)
{
    const bool found = at_symbol(parser, symbol);
    if (found)
        advance(parser);
    return found;
}

static ferry_status refuse_token(const struct parser *parser, const char *expected)
{
    const struct formula *const formula = parser->formula;
    const unsigned char first = (unsigned char)formula->text[parser->token.start];
    if (parser->kind == TOKEN_END)
        return REFUSE(formula, parser->token, "expected %s, but the statement ends", expected);
    if (first < ' ' || first > '~')
        return REFUSE(formula, parser->token,
                      "expected %s, but found the byte 0x%02X; a formula is plain ASCII", expected,
                      first);
    return REFUSE(formula, parser->token, "expected %s, but found '%.*s'%s", expected,
                  SPELL(formula, parser->token), first == '^' ? "; a power is written **" : "");
}

static uint16_t add_node(struct parser *parser, struct node node)
{
    const struct node *const nodes = parser->formula->node;
    for (int i = 0; i < node.children; i++) {
        const int own = nodes[node.child[i]].need;
        int earlier = 0;
        for (int k = 0; k < node.children; k++)
            earlier +=
                nodes[node.child[k]].need > own || (nodes[node.child[k]].need == own && k < i);
        if (own + earlier > node.need)
            node.need = (uint8_t)(own + earlier);
    }
    parser->formula->node[parser->nodes] = node;
    return (uint16_t)parser->nodes++;
}

static uint16_t add_literal(struct parser *parser, struct word word, double number)
{
    return add_node(parser, (struct node){.kind = NODE_LITERAL, .word = word, .number = number});
}

/* Constants are worked out at once, which is how an exponent may be an expression. */
static uint16_t add_operator(struct parser *parser, enum opcode op, struct word word,
                             const uint16_t *child)
{
    struct node node = {NODE_OPERATOR, (uint8_t)inputs_of(op), (uint8_t)op, .word = word};
    double input[3] = {0};
    bool constant = op != OP_CMPLX;
    for (int i = 0; i < node.children; i++) {
        node.child[i] = child[i];
        input[i] = parser->formula->node[child[i]].number;
        constant &= parser->formula->node[child[i]].kind == NODE_LITERAL;
    }
    if (constant && !(op == OP_DIVIDE && input[1] == 0) && !(op == OP_SQRT && input[0] < 0))
        return add_literal(parser, word, operate_double(op, input[0], input[1], input[2]));
    return add_node(parser, node);
}

/* strtod reads the locale's decimal point, so it is given none: 1.5d0 goes as 15e-1. */
static ferry_status parse_number(struct parser *parser, uint16_t *out)
{
    const struct word word = parser->token;
    const char *at = parser->formula->text + word.start, *const end = at + word.length;
    char *const plain = malloc(word.length + 32U);
    if (!plain)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to read a formula");
    int digits = 0, whole_digits = -1;
    for (; at < end && (is_digit(*at) || *at == '.'); at++)
        if (*at == '.')
            whole_digits = digits;
        else
            plain[digits++] = *at;
    const long written = at < end ? strtol(at + 1, NULL, 10) : 0;
    const long exponent = written > 99999 ? 99999 : written < -99999 ? -99999 : written;
    (void)snprintf(plain + digits, 32, "e%ld",
                   exponent - (whole_digits < 0 ? 0 : digits - whole_digits));
    const double number = strtod(plain, NULL);
    const bool vanishes = number == 0 && plain[strspn(plain, "0")] != 'e';
    free(plain);
    if (__builtin_isinf(number) || vanishes)
        return REFUSE(parser->formula, word, "%.*s is too %s for a double",
                      SPELL(parser->formula, word), vanishes ? "small" : "large");
    *out = add_literal(parser, word, number);
    advance(parser);
    return FERRY_OK;
}

/* The number of a name in a list, which gains it if it is new. -1 if there is no room. */
static int number_of(const struct formula *formula, struct word name, struct word *list, int count,
                     int capacity)
{
    for (int i = 0; i < count; i++)
        if (same_word(formula, name, list[i]))
            return i;
    if (count == capacity)
        return -1;
    list[count] = name;
    return count;
}

static ferry_status parse_indices(struct parser *parser, struct reference *reference)
{
    const struct formula *const formula = parser->formula;
    struct statement *const statement = parser->statement;
    do {
        if (parser->kind != TOKEN_NAME)
            return refuse_token(parser, "the name of an index");
        if (reference->rank == FERRY_MAX_RANK)
            return REFUSE(formula, parser->token, "%.*s has more than the limit of %d indices",
                          SPELL(formula, reference->name), FERRY_MAX_RANK);
        const int index =
            number_of(formula, parser->token, statement->index, statement->indices, MAX_AXES);
        if (index < 0)
            return REFUSE(formula, parser->token, "a statement has a limit of %d indices",
                          MAX_AXES);
        statement->indices += index == statement->indices;
        reference->index[reference->rank++] = (uint8_t)index;
        advance(parser);
    } while (accept(parser, ","));
    return accept(parser, ")") ? FERRY_OK : refuse_token(parser, "',' or ')' after an index");
}

/* After its name. */
static ferry_status parse_reference(struct parser *parser, struct word name, int *number)
{
    struct formula *const formula = parser->formula;
    struct statement *const statement = parser->statement;
    const int operand = number_of(formula, name, formula->operand, formula->operands, MAX_OPERANDS);
    if (operand < 0)
        return REFUSE(formula, name, "%.*s is one name more than the limit of %d operands",
                      SPELL(formula, name), MAX_OPERANDS);
    formula->operands += operand == formula->operands;
    struct reference made = {name, .operand = (uint8_t)operand};
    if (accept(parser, "(") && parse_indices(parser, &made) != FERRY_OK) {
        if (names_missing_function(formula, name) || is_among(formula, name, doubtful_functions))
            describe_at(formula, name, "formulas have no function %.*s", SPELL(formula, name));
        return FERRY_ERR_ARGUMENT;
    }
    for (*number = 0; *number < statement->references; ++*number) {
        const struct reference *const known = &statement->reference[*number];
        if (known->operand == operand && known->rank == made.rank &&
            memcmp(known->index, made.index, made.rank) == 0)
            return FERRY_OK;
    }
    if (statement->references == MAX_REFERENCES)
        return REFUSE(formula, name, "a statement has a limit of %d different array references",
                      MAX_PORTS);
    statement->reference[statement->references++] = made;
    return FERRY_OK;
}

static uint16_t add_read(struct parser *parser, struct word name, int number)
{
    struct reference *const reference = &parser->statement->reference[number];
    *(parser->in_reduction ? &reference->read_inside : &reference->read_outside) = true;
    return add_node(parser, (struct node){NODE_REFERENCE, .need = 1, .reference = (uint16_t)number,
                                          .word = name});
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it

static ferry_status parse_expression(struct parser *parser, uint16_t *out);

static ferry_status open_parenthesis(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        return REFUSE(parser->formula, parser->token, "this passes the limit of nesting, %d deep",
                      MAX_NESTING);
    advance(parser);
    return FERRY_OK;
}

static ferry_status close_parenthesis(struct parser *parser)
{
    parser->nesting--;
    return accept(parser, ")") ? FERRY_OK : refuse_token(parser, "an operator or ')'");
}

static ferry_status refuse_arguments(const struct parser *parser, struct word name, int wanted,
                                     bool or_more)
{
    return REFUSE(parser->formula, name, "%.*s takes %d argument%s%s", SPELL(parser->formula, name),
                  wanted, wanted > 1 ? "s" : "", or_more ? " or more" : "");
}

static ferry_status parse_call(struct parser *parser, struct word name, enum opcode op,
                               uint16_t *out)
{
    const bool chains = op == OP_MIN || op == OP_MAX;
    const int wanted = inputs_of(op);
    uint16_t child[3] = {0};
    int given = 0;
    TRY(open_parenthesis(parser));
    do {
        if (given == wanted && !chains)
            return refuse_arguments(parser, name, wanted, chains);
        if (given == wanted)
            child[0] = add_operator(parser, op, name, child), given = 1;
        TRY(parse_expression(parser, &child[given++]));
    } while (accept(parser, ","));
    TRY(close_parenthesis(parser));
    if (given < wanted)
        return refuse_arguments(parser, name, wanted, chains);
    *out = add_operator(parser, op, name, child);
    return FERRY_OK;
}

static ferry_status parse_reduction(struct parser *parser, struct word name, enum reduction kind,
                                    uint16_t *out)
{
    if (parser->in_reduction)
        return REFUSE(parser->formula, name,
                      "reductions do not nest; give %.*s a statement of its own",
                      SPELL(parser->formula, name));
    if (!parser->statement->reduction.length)
        parser->statement->reduction = name;
    struct node node = {NODE_REDUCTION, 1, (uint8_t)kind, .first = (uint16_t)parser->nodes,
                        .word = name};
    parser->in_reduction = true;
    TRY(open_parenthesis(parser));
    TRY(parse_expression(parser, &node.child[0]));
    if (at_symbol(parser, ","))
        return refuse_arguments(parser, name, 1, false);
    TRY(close_parenthesis(parser));
    parser->in_reduction = false;
    *out = add_node(parser, node);
    return FERRY_OK;
}

/* At the parenthesis after a name: whether that is a target, with an index of this statement. */
static bool is_indexed_target(const struct parser *parser, struct word name)
{
    const struct formula *const formula = parser->formula;
    struct parser ahead = *parser;
    advance(&ahead);
    bool has_index = false;
    for (int i = 0; i < parser->statement->indices; i++)
        has_index |= same_word(formula, ahead.token, parser->statement->index[i]);
    advance(&ahead);
    for (int s = 0; has_index && at_symbol(&ahead, ", )") && s < formula->statements; s++)
        if (formula->statement[s].reference->rank &&
            same_word(formula, name, formula->statement[s].reference->name))
            return true;
    return false;
}

static ferry_status parse_primary(struct parser *parser, uint16_t *out)
{
    if (parser->kind == TOKEN_NUMBER)
        return parse_number(parser, out);
    if (at_symbol(parser, "(")) {
        TRY(open_parenthesis(parser));
        TRY(parse_expression(parser, out));
        return close_parenthesis(parser);
    }
    if (parser->kind != TOKEN_NAME)
        return refuse_token(parser, "a name, a number or '('");
    const struct word name = parser->token;
    advance(parser);
    if (at_symbol(parser, "(") && !is_indexed_target(parser, name)) {
        const int op = find_spelling(parser->formula, name, operator_spellings, OPERATOR_COUNT);
        if (op >= 0)
            return parse_call(parser, name, (enum opcode)op, out);
        const int kind = find_spelling(parser->formula, name, reduction_spellings, REDUCTION_COUNT);
        if (kind >= 0)
            return parse_reduction(parser, name, (enum reduction)kind, out);
    }
    int number;
    TRY(parse_reference(parser, name, &number));
    *out = add_read(parser, name, number);
    return FERRY_OK;
}

static ferry_status parse_signed(struct parser *parser, uint16_t *out);

static ferry_status parse_power(struct parser *parser, uint16_t *out)
{
    TRY(parse_primary(parser, out));
    const struct word word = parser->token;
    if (!accept(parser, "**"))
        return FERRY_OK;
    if (++parser->powers > MAX_NESTING)
        return REFUSE(parser->formula, word, "this passes the limit of nesting, %d deep",
                      MAX_NESTING);
    const struct word start = parser->token;
    uint16_t right = 0;
    TRY(parse_signed(parser, &right));
    parser->powers--;
    const struct node base = parser->formula->node[*out], exponent = parser->formula->node[right];
    if (exponent.kind != NODE_LITERAL || !(__builtin_fabs(exponent.number) <= INT32_MAX) ||
        exponent.number != (int32_t)exponent.number)
        return REFUSE(parser->formula, start,
                      "an exponent must be a whole constant, under 2^31 in size");
    *out = base.kind == NODE_LITERAL
               ? add_literal(parser, word, pow(base.number, exponent.number))
               : add_node(parser, (struct node){NODE_POWER, 1, .child = {*out}, .word = word,
                                                .number = exponent.number});
    return FERRY_OK;
}

static ferry_status parse_signed(struct parser *parser, uint16_t *out)
{
    const struct word word = parser->token;
    bool negative = false;
    for (; at_symbol(parser, "+ -"); advance(parser))
        negative ^= at_symbol(parser, "-");
    TRY(parse_power(parser, out));
    if (negative)
        *out = add_operator(parser, OP_NEGATE, word, (uint16_t[3]){*out});
    return FERRY_OK;
}

static const char *const binary_levels[] = {"< <= > >= == != /=", "+ -", "* /"};
enum { COMPARISONS, LEVELS = sizeof binary_levels / sizeof *binary_levels };

static ferry_status parse_level(struct parser *parser, int level, uint16_t *out)
{
    if (level == LEVELS)
        return parse_signed(parser, out);
    TRY(parse_level(parser, level + 1, out));
    for (bool again = false; at_symbol(parser, binary_levels[level]); again = true) {
        const struct word word = parser->token;
        if (again && level == COMPARISONS)
            return REFUSE(parser->formula, word,
                          "comparisons do not chain; write (a < b) * (b < c) for both");
        const int op = find_spelling(parser->formula, word, operator_spellings, OPERATOR_COUNT);
        uint16_t child[3] = {*out};
        advance(parser);
        TRY(parse_level(parser, level + 1, &child[1]));
        *out = add_operator(parser, (enum opcode)op, word, child);
    }
    return FERRY_OK;
}

static ferry_status parse_expression(struct parser *parser, uint16_t *out)
{
    return parse_level(parser, 0, out);
}

// NOLINTEND(misc-no-recursion)

static ferry_status parse_statement(struct parser *parser)
{
    struct statement *const statement = parser->statement;
    const struct word name = parser->token;
    if (parser->kind != TOKEN_NAME)
        return refuse_token(parser, "the name of a target");
    advance(parser);
    int target;
    TRY(parse_reference(parser, name, &target));

    const struct word assignment = parser->token;
    if (!accept(parser, "= += -= *= /="))
        return refuse_token(parser, "=, +=, -=, *= or /= after the target");
    TRY(parse_expression(parser, &statement->root));
    if (parser->kind != TOKEN_END)
        return refuse_token(parser, "an operator or the end of the statement");
    if (assignment.length == 2) {
        const struct word symbol = {assignment.start, 1};
        const int op = find_spelling(parser->formula, symbol, operator_spellings, OPERATOR_COUNT);
        statement->root =
            add_operator(parser, (enum opcode)op, symbol,
                         (uint16_t[3]){add_read(parser, name, target), statement->root});
    }
    statement->whole = (struct word){name.start, (uint16_t)(parser->consumed - name.start)};
    return FERRY_OK;
}

static ferry_status parse_text(struct formula *formula, const char *text, bool internal)
{
    /* A node takes a character, a reference two with what follows it, and a statement four. */
    const size_t length = strlen(text);
    *formula = (struct formula){.text = text,
                                .statement = calloc(length / 4 + 2, sizeof *formula->statement),
                                .node = calloc(length + 1, sizeof *formula->node),
                                .reference = calloc(length / 2 + 1, sizeof *formula->reference)};
    if (!formula->statement || !formula->node || !formula->reference)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to read a formula");

    struct parser parser = {formula, .internal = internal};
    struct reference *unused = formula->reference;
    do {
        advance(&parser);
        if (parser.kind == TOKEN_END)
            continue;
        parser.statement = &formula->statement[formula->statements++];
        parser.statement->reference = unused;
        TRY(parse_statement(&parser));
        unused += parser.statement->references;
    } while (parser.token.length);
    if (formula->statements == 0)
        return REFUSE(formula, parser.token, "the formula is empty: it has no statement");
    for (int s = 0; s < formula->statements; s++)
        TRY(refuse_missing_functions(formula, &formula->statement[s]));
    return FERRY_OK;
}

/* The constants are worked out once for all callers, so no caller's rounding or traps apply. */
ferry_status formula_parse(struct formula *formula, const char *text, bool internal)
{
    const struct fp_state before = fp_save();
    (void)fesetenv(FE_DFL_ENV);
    const ferry_status status = parse_text(formula, text, internal);
    fp_restore(before);
    return status;
}

void formula_free(struct formula *formula)
{
    free(formula->statement);
    free(formula->node);
    free(formula->reference);
}
