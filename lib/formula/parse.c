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

struct temporary {
    struct word name;
    uint16_t root; /* among the nodes aside */
};

struct parser {
    struct formula *formula;
    struct statement *statement; /* null in a range or a temporary, whose nodes go aside */
    struct position *position;   /* the one in hand, whose nodes go aside too */
    struct subscript *subscript; /* the one in hand */
    bool internal, in_reduction;
    bool has_list; /* the text starts with `with` */
    int nodes, nodes_aside, subscripts, ranges, nesting, powers;

    enum token_kind kind; /* the next token; TOKEN_END is the end of a statement */
    struct word token;
    int consumed;    /* where the token before it ends */
    int parentheses; /* that are open before it */

    /* Only for a text that has a colon. */
    struct temporary *temporary;
    struct reference *read; /* by the nodes of temporaries */
    int temporaries, reads;
    uint16_t *copy_of; /* for each node aside: 1 more than its copy's number, or 0 */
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

uint32_t formula_targets(const struct formula *formula)
{
    uint32_t targets = 0;
    for (int s = 0; s < formula->statements; s++)
        if (formula->statement[s].references)
            targets |= 1U << formula->statement[s].reference->operand;
    return targets;
}

static bool is_target(const struct formula *formula, int operand)
{
    return formula_targets(formula) >> operand & 1;
}

/* Whether its first index is also one of something that is surely an array. */
static bool shares_index(const struct formula *formula, const struct statement *statement,
                         const struct reference *reference)
{
    for (int r = 0; reference->rank && r < statement->references; r++) {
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
        if (reference->subscripts && !is_target(formula, reference->operand) &&
            (names_missing_function(formula, reference->name) ||
             (is_among(formula, reference->name, doubtful_functions) &&
              !shares_index(formula, statement, reference))))
            return REFUSE(formula, reference->name,
                          "formulas have no function %.*s; if it is an array, list it in `with` "
                          "or give it another name",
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

/* Of an operator such as .gt., or 0 if there is none here. */
static int dotted_length(const char *at)
{
    if (*at != '.')
        return 0;
    int length = 1;
    while (is_letter(at[length]))
        length++;
    return length > 2 && at[length] == '.' ? length + 1 : 0;
}

static const char *skip_number(const char *at)
{
    at = skip_digits(at);
    if (*at == '.' && !dotted_length(at))
        at = skip_digits(at + 1);
    if (lower_case(*at) != 'e' && lower_case(*at) != 'd')
        return at;
    const char *const digits = at + 1 + (at[1] == '+' || at[1] == '-');
    return is_digit(*digits) ? skip_digits(digits) : at;
}

static const char *skip_blanks(const char *at, bool goes_on)
{
    for (;;) {
        at += strspn(at, goes_on ? " \t\r\n" : " \t\r");
        if (*at != '&' || at[1 + strspn(at + 1, " \t\r")] != '\n')
            return at;
        at += 1 + strspn(at + 1, " \t\r\n");
        at += *at == '&' && at[1] != '&'; /* as in Fortran, the next line may start with one too */
    }
}

static void advance(struct parser *parser)
{
    const char *const text = parser->formula->text;
    parser->consumed = parser->token.start + parser->token.length;
    const int symbol = parser->kind == TOKEN_SYMBOL ? text[parser->token.start] : 0;
    parser->parentheses += (symbol == '(') - (symbol == ')');
    const char *const start =
        skip_blanks(text + parser->consumed, parser->parentheses > 0 || (symbol && symbol != ')'));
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
    } else if (dotted_length(start)) {
        parser->kind = TOKEN_SYMBOL;
        end = start + dotted_length(start);
    } else {
        parser->kind = TOKEN_SYMBOL;
        end += (*end == '=' && strchr("+-*/<>=!:", *start)) ||
               (*end == *start && strchr("*&|", *start));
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

static bool is_aside(const struct parser *parser)
{
    return parser->position || !parser->statement;
}

static struct node *nodes_in_hand(const struct parser *parser)
{
    return is_aside(parser) ? parser->formula->aside : parser->formula->node;
}

static uint16_t add_node(struct parser *parser, struct node node)
{
    struct node *const nodes = nodes_in_hand(parser);
    int *const count = is_aside(parser) ? &parser->nodes_aside : &parser->nodes;
    for (int i = 0; i < node.children; i++) {
        const int own = nodes[node.child[i]].need;
        int earlier = 0;
        for (int k = 0; k < node.children; k++)
            earlier +=
                nodes[node.child[k]].need > own || (nodes[node.child[k]].need == own && k < i);
        if (own + earlier > node.need)
            node.need = (uint8_t)(own + earlier);
    }
    nodes[*count] = node;
    return (uint16_t)(*count)++;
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
        input[i] = nodes_in_hand(parser)[child[i]].number;
        constant &= nodes_in_hand(parser)[child[i]].kind == NODE_LITERAL;
    }
    if (constant && !(op == OP_DIVIDE && input[1] == 0) && !(op == OP_SQRT && input[0] < 0))
        return add_literal(parser, word, operate_double(op, input[0], input[1], input[2]));
    return add_node(parser, node);
}

static uint16_t compare_with_zero(struct parser *parser, enum opcode op, struct word word,
                                  uint16_t node)
{
    return add_operator(parser, op, word, (uint16_t[3]){node, add_literal(parser, word, 0)});
}

/* 0 or 1. Logic needs no operators of its own: `and` is the lesser of two such, `or` the greater.
 */
static uint16_t truth_of(struct parser *parser, struct word word, uint16_t number)
{
    const struct node *const node = &nodes_in_hand(parser)[number];
    const bool is_truth =
        node->kind == NODE_OPERATOR && ((node->code >= OP_LESS && node->code <= OP_UNEQUAL) ||
                                        is_among(parser->formula, node->word, "&& || .and. .or."));
    return is_truth ? number : compare_with_zero(parser, OP_UNEQUAL, word, number);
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

static int find_operand(const struct formula *formula, struct word name)
{
    for (int k = 0; k < formula->operands; k++)
        if (same_word(formula, name, formula->operand[k]))
            return k;
    return -1;
}

static bool is_listed(const struct parser *parser, struct word name)
{
    return parser->has_list && find_operand(parser->formula, name) >= 0;
}

/* Whether a name that stands bare as a subscript is an operand, and so no index. */
static bool is_number(const struct parser *parser, struct word name)
{
    const int operand = find_operand(parser->formula, name);
    return operand >= 0 && (parser->has_list || parser->formula->numbers >> operand & 1);
}

static const struct range *find_range(const struct parser *parser, struct word name)
{
    for (int i = parser->ranges - 1; i >= 0; i--)
        if (same_word(parser->formula, name, parser->formula->range[i].index))
            return &parser->formula->range[i];
    return NULL;
}

static const struct temporary *find_temporary(const struct parser *parser, struct word name)
{
    for (int i = parser->temporaries - 1; i >= 0; i--)
        if (same_word(parser->formula, name, parser->temporary[i].name))
            return &parser->temporary[i];
    return NULL;
}

/* In any subscript or range so far. */
static bool was_index(const struct parser *parser, struct word name)
{
    for (int i = 0; i < parser->subscripts; i++)
        if (same_word(parser->formula, name, parser->formula->subscript[i].index))
            return true;
    return find_range(parser, name);
}

static ferry_status take_operand(struct parser *parser, struct word name, int *operand)
{
    struct formula *const formula = parser->formula;
    if (find_temporary(parser, name))
        return REFUSE(formula, name, "%.*s is a temporary, so only := can give it a value",
                      SPELL(formula, name));
    const bool is_unlisted = parser->has_list && !is_listed(parser, name);
    if (find_range(parser, name) || (is_unlisted && was_index(parser, name)))
        return REFUSE(formula, name, "%.*s is an index, which can only be used in a subscript",
                      SPELL(formula, name));
    if (is_unlisted)
        return REFUSE(formula, name, "%.*s is not among the operands that `with` lists%s",
                      SPELL(formula, name),
                      parser->subscript ? "; if it is an index, it needs a range" : "");
    *operand = number_of(formula, name, formula->operand, formula->operands, MAX_OPERANDS);
    if (*operand < 0)
        return REFUSE(formula, name, "%.*s is one name more than the limit of %d operands",
                      SPELL(formula, name), MAX_OPERANDS);
    if (*operand == formula->operands && (parser->subscript || was_index(parser, name)) &&
        !formula->doubt.length)
        formula->doubt = name;
    formula->operands += *operand == formula->operands;
    return FERRY_OK;
}

/* After a name in a subscript, or in the end of a range. */
static ferry_status add_name_to_position(struct parser *parser, struct word name, uint16_t *out)
{
    struct formula *const formula = parser->formula;
    struct subscript *const subscript = parser->subscript;
    const struct range *const range = find_range(parser, name);
    int operand = THE_INDEX;
    if (at_symbol(parser, "(") || find_temporary(parser, name))
        return REFUSE(formula, name,
                      "%.*s is %s, but a subscript or a range takes only plain numbers",
                      SPELL(formula, name),
                      at_symbol(parser, "(") ? "an array or a function" : "a temporary");
    if (range && subscript) {
        if (subscript->range && subscript->range != range)
            return REFUSE(formula, name, "a subscript has at most one index, but %.*s is a second",
                          SPELL(formula, name));
        subscript->index = name;
        subscript->range = range;
    } else if (was_index(parser, name) && !is_number(parser, name)) {
        return REFUSE(formula, name, "the index %.*s %s; if it is a number, list it in `with`",
                      SPELL(formula, name),
                      subscript ? "needs a range, unless it stands bare" : "cannot end a range");
    } else {
        TRY(take_operand(parser, name, &operand));
        formula->numbers |= 1U << operand;
    }
    *out = add_node(parser,
                    (struct node){NODE_REFERENCE, .reference = (uint16_t)operand, .word = name});
    return FERRY_OK;
}

static bool same_subscript(const struct formula *formula, const struct subscript *a,
                           const struct subscript *b)
{
    const int last = a->position.root - a->position.first;
    if (!same_word(formula, a->index, b->index) || last != b->position.root - b->position.first)
        return false;
    for (int n = 0; (a->range || !a->index.length) && n <= last; n++) {
        const struct node *const x = &formula->aside[a->position.first + n];
        const struct node *const y = &formula->aside[b->position.first + n];
        if (x->kind != y->kind || x->code != y->code || x->reference != y->reference ||
            x->number != y->number)
            return false;
    }
    return true;
}

static bool same_reference(const struct formula *formula, const struct reference *a,
                           const struct reference *b)
{
    bool same = a->operand == b->operand && a->subscripts == b->subscripts;
    for (int i = 0; same && i < a->subscripts; i++)
        same = same_subscript(formula, &a->subscript[i], &b->subscript[i]);
    return same;
}

/* Its number in the statement, which gains it and its indices if they are new. */
static ferry_status add_reference(struct parser *parser, struct reference made, int *number)
{
    const struct formula *const formula = parser->formula;
    struct statement *const statement = parser->statement;
    for (int i = 0; i < made.subscripts; i++) {
        const struct word name = made.subscript[i].index;
        if (!name.length)
            continue;
        const struct range *const range = find_range(parser, name);
        if (range != made.subscript[i].range)
            return REFUSE(formula, name,
                          "a temporary has the index %.*s, which gets a new range before its use",
                          SPELL(formula, name));
        const int index = number_of(formula, name, statement->index, statement->indices, MAX_AXES);
        if (index < 0)
            return REFUSE(formula, name, "a statement has a limit of %d indices", MAX_AXES);
        statement->indices += index == statement->indices;
        made.index[made.rank++] = (uint8_t)index;
    }
    for (*number = 0; *number < statement->references; ++*number)
        if (same_reference(formula, &statement->reference[*number], &made))
            return FERRY_OK;
    if (statement->references == MAX_REFERENCES)
        return REFUSE(formula, made.name,
                      "a statement has a limit of %d different array references", MAX_PORTS);
    made.first_read = UINT16_MAX;
    statement->reference[statement->references++] = made;
    return FERRY_OK;
}

static uint16_t add_read(struct parser *parser, struct word name, int number)
{
    if (parser->statement) {
        struct reference *const reference = &parser->statement->reference[number];
        *(parser->in_reduction ? &reference->read_inside : &reference->read_outside) = true;
        if (name.start < reference->first_read)
            reference->first_read = name.start;
    }
    return add_node(parser, (struct node){NODE_REFERENCE, .need = 1, .reference = (uint16_t)number,
                                          .word = name});
}

/* A statement and each of its reductions have their own copies of a temporary's nodes. */
static void forget_copies(const struct parser *parser)
{
    if (parser->copy_of)
        memset(parser->copy_of, 0, (size_t)parser->nodes_aside * sizeof *parser->copy_of);
}

/* Gives the statement the nodes of a temporary that it lacks. */
static ferry_status copy_temporary(struct parser *parser, struct word name, int root, uint16_t *out)
{
    enum { WANTED = UINT16_MAX };
    const struct node *const aside = parser->formula->aside;
    uint16_t *const copy_of = parser->copy_of;
    copy_of[root] = copy_of[root] ? copy_of[root] : WANTED;
    for (int n = root; n >= 0; n--)
        for (int i = 0; copy_of[n] == WANTED && i < aside[n].children; i++)
            if (!copy_of[aside[n].child[i]])
                copy_of[aside[n].child[i]] = WANTED;
    for (int n = 0; n <= root; n++) {
        if (copy_of[n] != WANTED)
            continue;
        if (parser->nodes >= MAX_NODES - NODES_PER_BYTE * MAX_TEXT_BYTES)
            return REFUSE(parser->formula, name,
                          "with its temporaries, the formula passes the limit of %d operations",
                          MAX_NODES - NODES_PER_BYTE * MAX_TEXT_BYTES);
        struct node node = aside[n];
        for (int i = 0; i < node.children; i++)
            node.child[i] = copy_of[node.child[i]] - 1;
        int number = 0;
        if (node.kind == NODE_REFERENCE)
            TRY(add_reference(parser, parser->read[node.reference], &number));
        copy_of[n] = 1 + (node.kind == NODE_REFERENCE ? add_read(parser, node.word, number)
                                                      : add_node(parser, node));
    }
    *out = copy_of[root] - 1;
    return FERRY_OK;
}

// NOLINTBEGIN(misc-no-recursion): MAX_NESTING bounds it

static ferry_status parse_expression(struct parser *parser, uint16_t *out);

static ferry_status parse_position(struct parser *parser, struct position *position)
{
    const uint16_t start = parser->token.start;
    parser->position = position;
    position->first = (uint16_t)parser->nodes_aside;
    TRY(parse_expression(parser, &position->root));
    parser->position = NULL;
    position->word = (struct word){start, (uint16_t)(parser->consumed - start)};
    return FERRY_OK;
}

static ferry_status parse_subscript(struct parser *parser, struct subscript *subscript)
{
    const struct word name = parser->token;
    struct parser ahead = *parser;
    advance(&ahead);
    if (parser->kind == TOKEN_NAME && at_symbol(&ahead, ", )") && !find_range(parser, name) &&
        !is_number(parser, name) && !find_temporary(parser, name)) {
        *subscript = (struct subscript){name, .position = {.word = name}};
        advance(parser);
        return FERRY_OK;
    }
    if (at_symbol(parser, ", )"))
        return refuse_token(parser, "an index or a position");
    parser->subscript = subscript;
    if (!at_symbol(parser, ":"))
        TRY(parse_position(parser, &subscript->position));
    parser->subscript = NULL;
    if (at_symbol(parser, ":"))
        return REFUSE(parser->formula, parser->token,
                      "a subscript takes no ':'; give an index a range first, as in i = 1:n");
    return FERRY_OK;
}

/* After its name. */
static ferry_status parse_operand(struct parser *parser, struct reference *reference)
{
    const struct formula *const formula = parser->formula;
    int operand = 0;
    TRY(take_operand(parser, reference->name, &operand));
    reference->operand = (uint8_t)operand;
    if (!accept(parser, "("))
        return FERRY_OK;
    reference->subscript = &formula->subscript[parser->subscripts];
    do {
        if (reference->subscripts++ == FERRY_MAX_RANK)
            return REFUSE(formula, parser->token, "%.*s has more than the limit of %d indices",
                          SPELL(formula, reference->name), FERRY_MAX_RANK);
        TRY(parse_subscript(parser, &formula->subscript[parser->subscripts++]));
    } while (accept(parser, ","));
    return accept(parser, ")") ? FERRY_OK : refuse_token(parser, "',' or ')' after a subscript");
}

/* After its name, in an expression. */
static ferry_status parse_read(struct parser *parser, struct word name, uint16_t *out)
{
    const struct formula *const formula = parser->formula;
    const struct temporary *const temporary = find_temporary(parser, name);
    const bool has_subscripts = at_symbol(parser, "(");
    if (temporary && has_subscripts)
        return REFUSE(formula, name,
                      "the temporary %.*s takes no subscripts; it has its expression's indices",
                      SPELL(formula, name));
    if (temporary) {
        *out = temporary->root;
        return parser->statement ? copy_temporary(parser, name, temporary->root, out) : FERRY_OK;
    }
    struct reference made = {.name = name};
    const int known = find_operand(formula, name);
    if (parse_operand(parser, &made) != FERRY_OK) {
        if (has_subscripts && (known < 0 || !(parser->has_list || is_target(formula, known))) &&
            (names_missing_function(formula, name) || is_among(formula, name, doubtful_functions)))
            describe_at(formula, name, "formulas have no function %.*s", SPELL(formula, name));
        return FERRY_ERR_ARGUMENT;
    }
    int number = parser->reads;
    if (parser->statement)
        TRY(add_reference(parser, made, &number));
    else
        parser->read[parser->reads++] = made;
    *out = add_read(parser, name, number);
    return FERRY_OK;
}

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
    if (is_aside(parser))
        return REFUSE(parser->formula, name, "%s cannot hold a reduction; give %.*s a target",
                      parser->position ? "a subscript or a range" : "a temporary",
                      SPELL(parser->formula, name));
    if (parser->in_reduction)
        return REFUSE(parser->formula, name,
                      "reductions do not nest; give %.*s a statement of its own",
                      SPELL(parser->formula, name));
    if (!parser->statement->reduction.length)
        parser->statement->reduction = name;
    struct node node = {NODE_REDUCTION, 1, (uint8_t)kind, .first = (uint16_t)parser->nodes,
                        .word = name};
    parser->in_reduction = true;
    forget_copies(parser);
    TRY(open_parenthesis(parser));
    TRY(parse_expression(parser, &node.child[0]));
    if (at_symbol(parser, ","))
        return refuse_arguments(parser, name, 1, false);
    TRY(close_parenthesis(parser));
    parser->in_reduction = false;
    forget_copies(parser);
    *out = add_node(parser, node);
    return FERRY_OK;
}

/* At the parenthesis after a function's name: whether that is an array all the same. A target is
   one if what follows can be its subscripts, so abs(i) = abs(x(i)) calls the function. */
static bool is_array(const struct parser *parser, struct word name)
{
    const struct formula *const formula = parser->formula;
    if (is_listed(parser, name))
        return true;
    bool is_indexed_target = false;
    for (int s = 0; s < formula->statements; s++)
        is_indexed_target |= formula->statement[s].references &&
                             formula->statement[s].reference->subscripts &&
                             same_word(formula, name, formula->statement[s].reference->name);
    if (!is_indexed_target)
        return false;

    struct parser ahead = *parser;
    advance(&ahead);
    bool has_index = false, has_operand = false;
    for (int i = 0; parser->statement && i < parser->statement->indices; i++)
        has_index |= same_word(formula, ahead.token, parser->statement->index[i]);
    for (int seen = 0; ahead.kind != TOKEN_END && ahead.parentheses > parser->parentheses; seen++) {
        if (seen == 1 && has_index && at_symbol(&ahead, ", )"))
            return true;
        has_operand |= ahead.kind == TOKEN_NAME && !is_number(parser, ahead.token) &&
                       !find_range(parser, ahead.token) &&
                       (find_operand(formula, ahead.token) >= 0 || !was_index(parser, ahead.token));
        advance(&ahead);
    }
    return !has_operand;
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
    if (at_symbol(parser, "(") && !is_array(parser, name)) {
        const int op = find_spelling(parser->formula, name, operator_spellings, OPERATOR_COUNT);
        if (op >= 0)
            return parse_call(parser, name, (enum opcode)op, out);
        const int kind = find_spelling(parser->formula, name, reduction_spellings, REDUCTION_COUNT);
        if (kind >= 0)
            return parse_reduction(parser, name, (enum reduction)kind, out);
    }
    return parser->position ? add_name_to_position(parser, name, out)
                            : parse_read(parser, name, out);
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
    const struct node base = nodes_in_hand(parser)[*out], exponent = nodes_in_hand(parser)[right];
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
    const struct word mark = parser->token;
    int nots = 0;
    while (accept(parser, "!"))
        nots++;
    if (nots && at_symbol(parser, "+ -"))
        return refuse_token(parser, "a name, a number or '(' after '!'");
    TRY(parse_power(parser, out));
    if (nots)
        *out = compare_with_zero(parser, nots % 2 ? OP_EQUAL : OP_UNEQUAL, mark, *out);
    if (negative)
        *out = add_operator(parser, OP_NEGATE, word, (uint16_t[3]){*out});
    return FERRY_OK;
}

static const char *const binary_levels[] = {
    "|| .or.", "&& .and.", "< <= > >= == != /= .lt. .le. .gt. .ge. .eq. .ne.", "+ -", "* /"};
enum { EITHER, BOTH, COMPARISONS, LEVELS = sizeof binary_levels / sizeof *binary_levels };

static ferry_status parse_level(struct parser *parser, int level, uint16_t *out)
{
    if (level == LEVELS)
        return parse_signed(parser, out);
    /* Fortran's takes a whole comparison, where C's ! is as tight as a sign. */
    const struct word mark = parser->token;
    int nots = 0;
    while (level == COMPARISONS && accept(parser, ".not."))
        nots++;
    TRY(parse_level(parser, level + 1, out));
    for (bool again = false; at_symbol(parser, binary_levels[level]); again = true) {
        const struct word word = parser->token;
        if (again && level == COMPARISONS)
            return REFUSE(parser->formula, word,
                          "comparisons do not chain; write a < b && b < c for both");
        const int op = level == EITHER ? OP_MAX
                       : level == BOTH ? OP_MIN
                                       : find_spelling(parser->formula, word, operator_spellings,
                                                       OPERATOR_COUNT);
        uint16_t child[3] = {*out};
        advance(parser);
        TRY(parse_level(parser, level + 1, &child[1]));
        for (int i = 0; level < COMPARISONS && i < 2; i++)
            child[i] = truth_of(parser, word, child[i]);
        *out = add_operator(parser, (enum opcode)op, word, child);
    }
    if (nots)
        *out = compare_with_zero(parser, nots % 2 ? OP_EQUAL : OP_UNEQUAL, mark, *out);
    return FERRY_OK;
}

static ferry_status parse_expression(struct parser *parser, uint16_t *out)
{
    return parse_level(parser, 0, out);
}

// NOLINTEND(misc-no-recursion)

/* This and the next three start after the statement's first name. */
static ferry_status parse_list(struct parser *parser)
{
    do {
        if (parser->kind != TOKEN_NAME)
            return refuse_token(parser, "the name of an operand");
        if (find_operand(parser->formula, parser->token) >= 0)
            return REFUSE(parser->formula, parser->token, "`with` lists %.*s twice",
                          SPELL(parser->formula, parser->token));
        int operand;
        TRY(take_operand(parser, parser->token, &operand));
        advance(parser);
    } while (accept(parser, ","));
    parser->has_list = true;
    return parser->kind == TOKEN_END ? FERRY_OK
                                     : refuse_token(parser, "',' or the end of the statement");
}

static ferry_status parse_range(struct parser *parser, struct word name)
{
    const struct formula *const formula = parser->formula;
    struct range range = {.index = name};
    advance(parser);
    TRY(parse_position(parser, &range.end[0]));
    if (!accept(parser, ":"))
        return refuse_token(parser, "an operator or ':'");
    TRY(parse_position(parser, &range.end[1]));
    if (at_symbol(parser, ":"))
        return REFUSE(formula, parser->token,
                      "a range has no step; scale the subscript, as in x(2*i)");
    if (find_operand(formula, name) >= 0 || find_temporary(parser, name))
        return REFUSE(formula, name, "%.*s is %s, but only an index takes a range",
                      SPELL(formula, name),
                      find_temporary(parser, name) ? "a temporary" : "an operand");
    formula->range[parser->ranges++] = range;
    return FERRY_OK;
}

static ferry_status parse_temporary(struct parser *parser, struct word name)
{
    struct temporary temporary = {.name = name};
    advance(parser);
    TRY(parse_expression(parser, &temporary.root));
    if (find_operand(parser->formula, name) >= 0 || was_index(parser, name))
        return REFUSE(parser->formula, name, "%.*s is an %s, so it cannot be a temporary too",
                      SPELL(parser->formula, name), was_index(parser, name) ? "index" : "operand");
    parser->temporary[parser->temporaries++] = temporary;
    return FERRY_OK;
}

static ferry_status parse_assignment(struct parser *parser, struct word name)
{
    struct formula *const formula = parser->formula;
    struct statement *const statement = &formula->statement[formula->statements++];
    statement->reference = statement == formula->statement
                               ? formula->reference
                               : statement[-1].reference + statement[-1].references;
    parser->statement = statement;
    forget_copies(parser);
    struct reference made = {.name = name};
    int target = 0;
    TRY(parse_operand(parser, &made));
    TRY(add_reference(parser, made, &target));

    const struct word assignment = parser->token;
    if (!accept(parser, "= += -= *= /="))
        return refuse_token(parser, "=, +=, -=, *= or /= after the target");
    TRY(parse_expression(parser, &statement->root));
    if (assignment.length == 2) {
        const struct word symbol = {assignment.start, 1};
        const int op = find_spelling(parser->formula, symbol, operator_spellings, OPERATOR_COUNT);
        statement->root =
            add_operator(parser, (enum opcode)op, symbol,
                         (uint16_t[3]){add_read(parser, name, target), statement->root});
    }
    statement->whole = (struct word){name.start, (uint16_t)(parser->consumed - name.start)};
    parser->statement = NULL;
    return FERRY_OK;
}

/* After a statement's first name. */
static bool is_range(const struct parser *parser)
{
    if (!parser->formula->range || !at_symbol(parser, "="))
        return false;
    struct parser ahead = *parser;
    while (ahead.kind != TOKEN_END && (ahead.parentheses || !at_symbol(&ahead, ":")))
        advance(&ahead);
    return ahead.kind != TOKEN_END;
}

static ferry_status parse_statement(struct parser *parser, bool is_first)
{
    const struct word name = parser->token;
    if (parser->kind != TOKEN_NAME)
        return refuse_token(parser, "the name of a target");
    advance(parser);
    if (parser->kind == TOKEN_NAME && is_among(parser->formula, name, "with"))
        return is_first ? parse_list(parser)
                        : REFUSE(parser->formula, name, "`with` must be the first statement");
    TRY(at_symbol(parser, ":=") ? parse_temporary(parser, name)
        : is_range(parser)      ? parse_range(parser, name)
                                : parse_assignment(parser, name));
    return parser->kind == TOKEN_END
               ? FERRY_OK
               : refuse_token(parser, "an operator or the end of the statement");
}

static ferry_status allocate(struct parser *parser)
{
    /* A reference or a subscript takes two bytes with what follows it, and a statement four. */
    struct formula *const formula = parser->formula;
    const size_t length = strlen(formula->text), own_nodes = NODES_PER_BYTE * length + 1;
    const bool copies = strstr(formula->text, ":=");
    formula->statement = calloc(length / 4 + 2, sizeof *formula->statement);
    formula->node = malloc((copies ? MAX_NODES : own_nodes) * sizeof *formula->node);
    formula->aside = malloc((own_nodes + 1) * sizeof *formula->aside);
    formula->reference = malloc((copies ? MAX_NODES : length / 2 + 1) * sizeof *formula->reference);
    formula->subscript = calloc(length / 2 + 1, sizeof *formula->subscript);
    bool enough = formula->statement && formula->node && formula->aside && formula->reference &&
                  formula->subscript;
    if (strchr(formula->text, ':')) {
        formula->range = malloc((length / 4 + 1) * sizeof *formula->range);
        parser->temporary = malloc((length / 4 + 1) * sizeof *parser->temporary);
        parser->read = malloc((length / 2 + 1) * sizeof *parser->read);
        parser->copy_of = calloc(own_nodes + 1, sizeof *parser->copy_of);
        enough = enough && formula->range && parser->temporary && parser->read && parser->copy_of;
    }
    return enough ? FERRY_OK : FAIL(FERRY_ERR_MEMORY, "no host memory to read a formula");
}

static ferry_status parse_text(struct parser *parser)
{
    const struct formula *const formula = parser->formula;
    TRY(allocate(parser));
    bool is_first = true;
    do {
        advance(parser);
        if (parser->kind == TOKEN_END)
            continue;
        TRY(parse_statement(parser, is_first));
        is_first = false;
    } while (parser->token.length);
    if (formula->statements == 0)
        return REFUSE(formula, parser->token, "the formula is empty: it has no target");
    for (int s = 0; s < formula->statements && !parser->has_list; s++)
        TRY(refuse_missing_functions(formula, &formula->statement[s]));
    return FERRY_OK;
}

/* The constants are worked out once for all callers, so no caller's rounding or traps apply. */
ferry_status formula_parse(struct formula *formula, const char *text, bool internal)
{
    const struct fp_state before = fp_save();
    (void)fesetenv(FE_DFL_ENV);
    *formula = (struct formula){.text = text};
    struct parser parser = {formula, .internal = internal};
    const ferry_status status = parse_text(&parser);
    free(parser.temporary);
    free(parser.read);
    free(parser.copy_of);
    fp_restore(before);
    return status;
}

void formula_free(struct formula *formula)
{
    free(formula->statement);
    free(formula->node);
    free(formula->reference);
    free(formula->aside);
    free(formula->subscript);
    free(formula->range);
}
