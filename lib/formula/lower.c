/* From trees of real and complex numbers to lists of real values. A real number never gains an
   imaginary part of zero, so it never turns an infinity into a NaN. Values that nothing needs, such
   as the other half of real(x * y), are left for the assembler to drop. */
#include "core/arithmetic.h"
#include "formula/compile.h"

#include <stdlib.h>
#include <string.h>

#ifndef FERRY_DEVICE_MATHS /* as in the generator of steps, which has no config.h */
#define FERRY_DEVICE_MATHS 1
#endif

enum { MAX_VALUES = 1 << 17 };

struct term {
    int32_t re, im; /* values; `im` is NO_VALUE in a real number */
    bool may_be_real;
};

/* A port's content, until a statement of the pass wrote to it. */
struct overwritten {
    uint16_t start; /* of that statement in the text */
    uint8_t port;
    struct term content;
};

/* What a node gave, for those that have several parents. */
struct lowered {
    bool is_known;
    struct term term;
};

/* What a temporary's node last gave, in one of the lists, and from which inputs. */
struct remembered {
    const struct value_list *list;
    struct term in[3], term;
};

struct lowering {
    const struct blueprint *blueprint;
    const struct node *node; /* the one in hand, for messages */
    struct program *header;
    struct value_list lists[2], *list; /* of the loop and the finish, and the one in hand */
    struct term content[MAX_PORTS];    /* what a read of each port gives */
    struct overwritten *overwritten;   /* in order */
    int writes;
    struct lowered *lowered;       /* for each node of the statement in hand */
    struct remembered *remembered; /* for each `origin` */
    /* The first failure. After it the values are nonsense, but safe to go on with. */
    ferry_status status;
};

enum { LOOP, FINISH };

#define GIVE_UP(lowering, ...)                                                                     \
    ((lowering)->status = (lowering)->status ? (lowering)->status                                  \
                                             : REFUSE((lowering)->blueprint->formula,              \
                                                      (lowering)->node->word, __VA_ARGS__))
#define NODE_WORD(lowering) SPELL((lowering)->blueprint->formula, (lowering)->node->word)

/* Value 0 is always there, and stands in for any that cannot be made. */
static int32_t append(struct lowering *lowering, struct value value)
{
    struct value_list *const list = lowering->list;
    if (list->count == MAX_VALUES)
        GIVE_UP(lowering, "this needs more operations than one pass can hold; split the formula");
    if (!lowering->status && list->count == list->capacity) {
        const int32_t capacity = 2 * list->capacity + 1;
        struct value *const larger = realloc(list->value, (size_t)capacity * sizeof value);
        if (larger)
            list->value = larger, list->capacity = capacity;
        else
            lowering->status = FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
    }
    if (lowering->status)
        return 0;
    list->value[list->count] = value;
    return list->count++;
}

static int32_t literal(struct lowering *lowering, double number)
{
    return append(lowering, (struct value){VALUE_LITERAL, .invariant = true, .literal = number});
}

static int32_t emit_as_is(struct lowering *lowering, enum opcode op, int32_t a, int32_t b,
                          int32_t c)
{
    struct value value = {(uint8_t)op, .invariant = op < OP_TAKE, .input = {a, b, c}};
    for (int i = 0; i < 3; i++) /* an input that it lacks is value 0, a literal */
        value.invariant &= lowering->list->value[value.input[i]].invariant;
    const struct value *const left = &lowering->list->value[a], *const right =
                                                                    &lowering->list->value[b];
    if (op == OP_MULTIPLY)
        value.squares = a == b;
    if (op == OP_ADD && left->squares && right->squares &&
        left->squares + right->squares <= MAX_SQUARES)
        value.squares = left->squares + right->squares;
    return append(lowering, value);
}

/* Takes the sign off a value that is a negation. */
static bool strip_sign(const struct lowering *lowering, int32_t *number)
{
    const struct value *const value = &lowering->list->value[*number];
    if (value->code == OP_NEGATE)
        *number = value->input[0];
    return value->code == OP_NEGATE;
}

static int32_t emit1(struct lowering *lowering, enum opcode op, int32_t a)
{
    return op == OP_NEGATE && strip_sign(lowering, &a) ? a : emit_as_is(lowering, op, a, 0, 0);
}

/* Signs move out of products and into sums, where they cost nothing. That is exact. */
static int32_t emit2(struct lowering *lowering, enum opcode op, int32_t a, int32_t b)
{
    if (op == OP_MULTIPLY) {
        const bool a_negative = strip_sign(lowering, &a), b_negative = strip_sign(lowering, &b);
        const int32_t product = emit_as_is(lowering, op, a, b, 0);
        return a_negative != b_negative ? emit1(lowering, OP_NEGATE, product) : product;
    }
    if ((op == OP_ADD || op == OP_SUBTRACT) && strip_sign(lowering, &b))
        op = op == OP_ADD ? OP_SUBTRACT : OP_ADD;
    if (op == OP_ADD && strip_sign(lowering, &a))
        return emit_as_is(lowering, OP_SUBTRACT, b, a, 0);
    return emit_as_is(lowering, op, a, b, 0);
}

static int32_t choose(struct lowering *lowering, int32_t condition, int32_t a, int32_t b)
{
    return emit_as_is(lowering, OP_WHERE, condition, a, b);
}

/* a b + c d, or a b - c d. */
static int32_t two_products(struct lowering *lowering, int32_t a, int32_t b, enum opcode op,
                            int32_t c, int32_t d)
{
    const int32_t first = emit2(lowering, OP_MULTIPLY, a, b);
    const int32_t sum = emit2(lowering, op, first, emit2(lowering, OP_MULTIPLY, c, d));
    lowering->list->value[sum].of_products = true;
    return sum;
}

/* Whether the stage in hand computes in floats. */
static bool in_floats(const struct lowering *lowering)
{
    return lowering->blueprint->single && lowering->list == &lowering->lists[LOOP];
}

static struct term real(int32_t value)
{
    return (struct term){value, NO_VALUE, false};
}

static struct term pair(int32_t re, int32_t im)
{
    return (struct term){re, im, false};
}

static bool is_complex(struct term term)
{
    return term.im != NO_VALUE;
}

static int32_t imag_or_zero(struct lowering *lowering, struct term term)
{
    return is_complex(term) ? term.im : literal(lowering, 0);
}

static void need_real(struct lowering *lowering, struct term term)
{
    if (is_complex(term))
        GIVE_UP(lowering, "%.*s needs a real number here, but has a complex one; use real or abs",
                NODE_WORD(lowering));
}

/* The rules that OPERATORS names. `in` has the inputs. */
#define RULE(name)                                                                                 \
    static struct term name(struct lowering *lowering, enum opcode op, const struct term *in)

RULE(reals_only)
{
    int32_t input[3] = {0};
    for (int i = 0; i < inputs_of(op); i++) {
        need_real(lowering, in[i]);
        input[i] = in[i].re;
    }
    return real(emit_as_is(lowering, op, input[0], input[1], input[2]));
}

RULE(by_parts)
{
    const int32_t re = emit1(lowering, op, in->re);
    return (struct term){re, is_complex(*in) ? emit1(lowering, op, in->im) : NO_VALUE,
                         in->may_be_real};
}

RULE(add)
{
    const int32_t re = emit2(lowering, op, in[0].re, in[1].re);
    if (!is_complex(in[1]))
        return pair(re, in[0].im);
    if (!is_complex(in[0]))
        return pair(re, op == OP_ADD ? in[1].im : emit1(lowering, OP_NEGATE, in[1].im));
    return pair(re, emit2(lowering, op, in[0].im, in[1].im));
}

/* Each part of `term`, times or over a real number. */
static struct term by_real(struct lowering *lowering, enum opcode op, struct term term, int32_t by)
{
    const int32_t re = emit2(lowering, op, term.re, by);
    return pair(re, is_complex(term) ? emit2(lowering, op, term.im, by) : NO_VALUE);
}

/* `full`, unless the imaginary part of `factor` turns out to be zero. */
static struct term unless_real(struct lowering *lowering, enum opcode op, struct term term,
                               struct term factor, struct term full)
{
    if (!factor.may_be_real)
        return full;
    const struct term simple = by_real(lowering, op, term, factor.re);
    const int32_t re = choose(lowering, factor.im, full.re, simple.re);
    return pair(re, choose(lowering, factor.im, full.im, imag_or_zero(lowering, simple)));
}

RULE(multiply)
{
    const struct term a = in[in[0].may_be_real], b = in[!in[0].may_be_real];
    if (!is_complex(b))
        return by_real(lowering, op, a, b.re);
    if (!is_complex(a))
        return unless_real(lowering, op, a, b, by_real(lowering, op, b, a.re));
    const int32_t re = two_products(lowering, a.re, b.re, OP_SUBTRACT, a.im, b.im);
    const int32_t im = two_products(lowering, a.re, b.im, OP_ADD, a.im, b.re);
    return unless_real(lowering, op, a, b, pair(re, im));
}

static int32_t larger_part(struct lowering *lowering, struct term term)
{
    const int32_t re = emit1(lowering, OP_ABS, term.re);
    return emit2(lowering, OP_MAX, re, emit1(lowering, OP_ABS, term.im));
}

/* Smith's method. Numbers so large that a sum of two could overflow are halved first, and small
   ones are lifted clear of the subnormals. */
RULE(divide)
{
    if (!is_complex(in[1]))
        return by_real(lowering, op, in[0], in[1].re);
    struct term top = pair(in[0].re, imag_or_zero(lowering, in[0])), bottom = in[1];
    const int32_t top_size = larger_part(lowering, top);
    const int32_t size = emit2(lowering, OP_MAX, top_size, larger_part(lowering, bottom));
    const bool single = in_floats(lowering);
    const int32_t huge =
        emit2(lowering, OP_GREATER, size, literal(lowering, single ? 0x1p126 : 0x1p1022));
    const int32_t half = literal(lowering, 0.5), one = literal(lowering, 1);
    const int32_t small = emit2(lowering, OP_LESS, size, one);
    const int32_t unless_huge = choose(lowering, small, literal(lowering, 0x1p100), one);
    const int32_t scale = choose(lowering, huge, half, unless_huge);
    top = by_real(lowering, OP_MULTIPLY, top, scale);
    bottom = by_real(lowering, OP_MULTIPLY, bottom, scale);

    /* If the divisor is nearer the imaginary axis, both are first turned by a right angle. */
    const int32_t re_size = emit1(lowering, OP_ABS, bottom.re);
    const int32_t turn = emit2(lowering, OP_LESS, re_size, emit1(lowering, OP_ABS, bottom.im));
    struct term *const both[] = {&top, &bottom};
    for (int i = 0; i < 2; i++) {
        const struct term was = *both[i];
        both[i]->re = choose(lowering, turn, was.im, was.re);
        both[i]->im = choose(lowering, turn, emit1(lowering, OP_NEGATE, was.re), was.im);
    }
    const int32_t slope = emit2(lowering, OP_DIVIDE, bottom.im, bottom.re);
    const int32_t divisor =
        emit2(lowering, OP_ADD, bottom.re, emit2(lowering, OP_MULTIPLY, bottom.im, slope));
    const int32_t re = emit2(lowering, OP_ADD, top.re, emit2(lowering, OP_MULTIPLY, top.im, slope));
    const int32_t im =
        emit2(lowering, OP_SUBTRACT, top.im, emit2(lowering, OP_MULTIPLY, top.re, slope));
    return unless_real(lowering, op, in[0], in[1], by_real(lowering, op, pair(re, im), divisor));
}

RULE(equality)
{
    const int32_t re = emit2(lowering, op, in[0].re, in[1].re);
    if (!is_complex(in[0]) && !is_complex(in[1]))
        return real(re);
    const int32_t left = imag_or_zero(lowering, in[0]);
    const int32_t im = emit2(lowering, op, left, imag_or_zero(lowering, in[1]));
    return real(emit2(lowering, op == OP_EQUAL ? OP_MIN : OP_MAX, re, im));
}

RULE(squared)
{
    (void)op;
    return real(is_complex(*in) ? two_products(lowering, in->re, in->re, OP_ADD, in->im, in->im)
                                : emit2(lowering, OP_MULTIPLY, in->re, in->re));
}

/* A power of two brings the parts to where their squares are in range. */
RULE(magnitude)
{
    if (!is_complex(*in))
        return real(emit1(lowering, op, in->re));
    const bool single = in_floats(lowering);
    const double edge = single ? 0x1p50 : 0x1p450, shift = single ? 0x1p90 : 0x1p600;
    const int32_t size = larger_part(lowering, *in);
    const int32_t up = literal(lowering, shift), one = literal(lowering, 1);
    const int32_t down = literal(lowering, 1 / shift);
    const int32_t small = emit2(lowering, OP_LESS, size, literal(lowering, 1 / edge));
    const int32_t unless_large = choose(lowering, small, up, one);
    const int32_t large = emit2(lowering, OP_GREATER, size, literal(lowering, edge));
    const int32_t scale = choose(lowering, large, down, unless_large);
    const struct term scaled = by_real(lowering, OP_MULTIPLY, *in, scale);
    const int32_t root = emit1(lowering, OP_SQRT, squared(lowering, OP_ABS2, &scaled).re);
    return real(emit2(lowering, OP_DIVIDE, root, scale));
}

static int32_t with_number(struct lowering *lowering, enum opcode op, int32_t a, double number)
{
    return emit2(lowering, op, a, literal(lowering, number));
}

static int32_t choose_number(struct lowering *lowering, int32_t condition, double a, int32_t b)
{
    return choose(lowering, condition, literal(lowering, a), b);
}

/* The larger part is sqrt((|x| + |z|) / 2), in which nothing cancels. An even power of two keeps
   that sum clear of both ends of the range. */
RULE(root)
{
    if (!is_complex(*in))
        return real(emit1(lowering, op, in->re));
    const double edge = in_floats(lowering) ? 0x1p100 : 0x1p1000;
    const int32_t size = larger_part(lowering, *in), one = literal(lowering, 1);
    const int32_t small = with_number(lowering, OP_LESS, size, 1 / edge);
    const int32_t unless_large = choose_number(lowering, small, 0x1p30, one);
    const int32_t large = with_number(lowering, OP_GREATER, size, edge);
    const int32_t scale = choose_number(lowering, large, 0.5, unless_large);
    const struct term scaled =
        by_real(lowering, OP_MULTIPLY, *in, emit2(lowering, OP_MULTIPLY, scale, scale));
    const int32_t modulus = magnitude(lowering, OP_ABS, &scaled).re;
    const int32_t sum = emit2(lowering, OP_ADD, emit1(lowering, OP_ABS, scaled.re), modulus);
    const int32_t finite =
        emit2(lowering, OP_DIVIDE,
              emit1(lowering, op, with_number(lowering, OP_MULTIPLY, sum, 0.5)), scale);

    const int32_t height = emit1(lowering, OP_ABS, in->im);
    const int32_t infinite = with_number(lowering, OP_EQUAL, height, __builtin_inf());
    const int32_t quotient =
        emit2(lowering, OP_DIVIDE, height, emit2(lowering, OP_ADD, finite, finite));
    const int32_t larger = choose(lowering, infinite, height, finite);
    const int32_t smaller =
        choose(lowering, infinite, height, choose(lowering, finite, quotient, finite));
    const int32_t left = with_number(lowering, OP_LESS, in->re, 0);
    const int32_t re = choose(lowering, left, smaller, larger);
    return pair(re, emit2(lowering, OP_SIGN, choose(lowering, left, larger, smaller), in->im));
}

/* exp(x) may overflow where its product with a sine does not, so a large x is taken in two parts.
   The subtraction is exact. */
RULE(exponential)
{
    if (!is_complex(*in))
        return real(emit1(lowering, op, in->re));
    const struct value *const growth = &lowering->list->value[in->re];
    if (growth->code == VALUE_LITERAL && growth->literal == 0) {
        const int32_t cosine = emit1(lowering, OP_COS, in->im);
        return pair(cosine, emit1(lowering, OP_SIN, in->im));
    }
    const bool single = in_floats(lowering);
    const double edge = single ? 88 : 709;
    const double at_edge = single ? 1.6516362549940018e38 : 8.218407461554972e307;
    const int32_t large = with_number(lowering, OP_GREATER, in->re, edge);
    const int32_t rest = with_number(lowering, OP_SUBTRACT, in->re, edge);
    const int32_t size = emit1(lowering, OP_CLOSE_EXP, choose(lowering, large, rest, in->re));
    const int32_t cosine = emit1(lowering, OP_CLOSE_COS, in->im);
    const struct term turned =
        by_real(lowering, OP_MULTIPLY, pair(cosine, emit1(lowering, OP_CLOSE_SIN, in->im)), size);
    const struct term full = by_real(lowering, OP_MULTIPLY, turned,
                                     choose_number(lowering, large, at_edge, literal(lowering, 1)));
    return pair(full.re, choose(lowering, in->im, full.im, in->im));
}

/* log |z| is log l + log1p((s/l)^2) / 2, of the larger part and the smaller. That neither overflows
   nor loses the digits of a z near 1. */
RULE(logarithm)
{
    if (!is_complex(*in))
        return real(emit1(lowering, op, in->re));
    const int32_t x = emit1(lowering, OP_ABS, in->re), y = emit1(lowering, OP_ABS, in->im);
    const int32_t larger = emit2(lowering, OP_MAX, x, y);
    const int32_t quotient = emit2(lowering, OP_DIVIDE, emit2(lowering, OP_MIN, x, y), larger);
    const int32_t ratio = choose_number(lowering, emit2(lowering, OP_EQUAL, x, y), 1, quotient);
    const int32_t more = emit1(lowering, OP_LOG1P, emit2(lowering, OP_MULTIPLY, ratio, ratio));
    const int32_t most = emit1(lowering, OP_CLOSE_LOG, larger);
    const int32_t re = emit2(lowering, OP_ADD, most, with_number(lowering, OP_MULTIPLY, more, 0.5));
    return pair(re, emit2(lowering, OP_ATAN2, in->im, in->re));
}

RULE(place)
{
    const int origin = lowering->blueprint->formula->origin;
    const int32_t from_zero = origin ? with_number(lowering, OP_SUBTRACT, in->re, origin) : in->re;
    return real(emit_as_is(lowering, op, from_zero, in[1].re, in[2].re));
}

RULE(conjugate)
{
    (void)op;
    return (struct term){in->re, is_complex(*in) ? emit1(lowering, OP_NEGATE, in->im) : NO_VALUE,
                         in->may_be_real};
}

RULE(real_part)
{
    (void)lowering, (void)op;
    return real(in->re);
}

RULE(imag_part)
{
    (void)op;
    return real(imag_or_zero(lowering, *in));
}

RULE(from_parts)
{
    (void)op;
    need_real(lowering, in[0]);
    need_real(lowering, in[1]);
    return pair(in[0].re, in[1].re);
}

RULE(choice)
{
    (void)op;
    need_real(lowering, in[0]);
    /* The choice itself compares with zero. */
    const struct value *const values = lowering->list->value, *const test = &values[in[0].re];
    const bool tests_zero = test->code == OP_UNEQUAL &&
                            values[test->input[1]].code == VALUE_LITERAL &&
                            values[test->input[1]].literal == 0;
    const int32_t condition = tests_zero ? test->input[0] : in[0].re;
    const int32_t re = choose(lowering, condition, in[1].re, in[2].re);
    if (!is_complex(in[1]) && !is_complex(in[2]))
        return real(re);
    const int32_t then = imag_or_zero(lowering, in[1]);
    return pair(re, choose(lowering, condition, then, imag_or_zero(lowering, in[2])));
}

#define RULE_OF(name, spellings, inputs, rule, value) rule,
static struct term (*const rules[])(struct lowering *, enum opcode,
                                    const struct term *) = {OPERATORS(RULE_OF)};

static struct term power(struct lowering *lowering, struct term base, int32_t exponent)
{
    if (exponent == 0)
        return pair(literal(lowering, 1), is_complex(base) ? literal(lowering, 0) : NO_VALUE);
    /* Products stay within 4 units in the last place only so far. */
    if (FERRY_DEVICE_MATHS && !is_complex(base) && (exponent < -3 || exponent > 6))
        return real(with_number(lowering, OP_POW, base.re, exponent));
    /* The inverse goes first, since the power itself might overflow. */
    if (exponent < 0)
        base = divide(lowering, OP_DIVIDE, (struct term[]){real(literal(lowering, 1)), base});
    const uint32_t size = (uint32_t)abs(exponent);
    struct term result = base;
    for (int bit = 30 - __builtin_clz(size); bit >= 0; bit--) {
        result = multiply(lowering, OP_MULTIPLY, (struct term[]){result, result});
        if (size >> bit & 1)
            result = multiply(lowering, OP_MULTIPLY, (struct term[]){result, base});
    }
    return result;
}

struct takes {
    int count;
    struct {
        enum opcode op;
        int32_t a, b;
    } each[MAX_TAKES];
};

/* Products go to a sum as such, for the shapes that can add them exactly or at no cost. Nothing
   cancels among squares, so those go one by one, and none has to fit a float. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_TAKES bounds it
static void list_takes(struct lowering *lowering, struct takes *takes, bool is_sum, int32_t number,
                       bool negative, int room)
{
    negative ^= strip_sign(lowering, &number);
    const struct value value = lowering->list->value[number];
    const bool splits = is_sum && !value.was_stored;
    if (splits && room - takes->count > 1 &&
        (value.of_products || (value.squares > 1 && lowering->blueprint->single))) {
        list_takes(lowering, takes, is_sum, value.input[0], negative, room - 1);
        list_takes(lowering, takes, is_sum, value.input[1], negative != (value.code == OP_SUBTRACT),
                   room);
        return;
    }
    const bool is_product = splits && value.code == OP_MULTIPLY;
    const int i = takes->count++;
    takes->each[i].op = !is_product ? OP_TAKE : negative ? OP_TAKE_MINUS_PRODUCT : OP_TAKE_PRODUCT;
    takes->each[i].a = is_product ? value.input[0]
                       : negative ? emit1(lowering, OP_NEGATE, number)
                                  : number;
    takes->each[i].b = is_product ? value.input[1] : 0;
}

static void take(struct lowering *lowering, int reduction, int32_t number)
{
    struct takes takes = {0};
    if (!lowering->status)
        list_takes(lowering, &takes, lowering->header->reduction[reduction] == REDUCE_SUM, number,
                   false, MAX_TAKES);
    for (int i = 0; i < takes.count; i++) {
        const int32_t taken =
            emit_as_is(lowering, takes.each[i].op, takes.each[i].a, takes.each[i].b, 0);
        lowering->list->value[taken].number = (uint8_t)reduction;
    }
}

/* Gives the result as the finish sees it. */
static int32_t reduce_parts(struct lowering *lowering, enum reduction kind, struct term term)
{
    struct program *const header = lowering->header;
    if (header->reductions == MAX_REDUCTIONS) {
        GIVE_UP(lowering, "a statement has a limit of %d reductions, and a complex one is two",
                MAX_REDUCTIONS);
        return 0;
    }
    const int reduction = header->reductions++;
    header->reduction[reduction] = (uint8_t)kind;
    lowering->list = &lowering->lists[LOOP];
    take(lowering, reduction, term.re);
    if (is_complex(term))
        take(lowering, reduction, term.im);
    lowering->list = &lowering->lists[FINISH];
    return append(lowering, (struct value){VALUE_REGISTER, .number = (uint8_t)reduction});
}

static struct term reduce(struct lowering *lowering, enum reduction kind, struct term term)
{
    if (kind == REDUCE_SUM && is_complex(term)) {
        const int32_t re = reduce_parts(lowering, kind, real(term.re));
        return pair(re, reduce_parts(lowering, kind, real(term.im)));
    }
    if (kind != REDUCE_NORM)
        need_real(lowering, term);
    return real(reduce_parts(lowering, kind, term));
}

static int port_of(const struct lowering *lowering, const struct reference *reference)
{
    return lowering->list == &lowering->lists[LOOP] ? reference->loop_port : reference->finish_port;
}

static struct term read_reference(struct lowering *lowering, const struct reference *reference)
{
    /* A small stride is the same at any size, and a kernel gains by knowing it. */
    const int64_t stride = reference->role == STRIDE ? (intptr_t)reference->section->data : 0;
    if (stride > 0 && stride <= 4 * (int64_t)sizeof(double))
        return real(literal(lowering, (double)stride));
    if (!reference->is_scalar) {
        /* A temporary reads what was there at its own place in the text. */
        const int port = port_of(lowering, reference);
        struct term content = lowering->content[port];
        for (int w = lowering->writes - 1;
             w >= 0 && lowering->overwritten[w].start > lowering->node->word.start; w--)
            if (lowering->overwritten[w].port == port)
                content = lowering->overwritten[w].content;
        return content;
    }
    const enum scalar_form form = lowering->blueprint->scalar_form[reference->scalar];
    struct value part = {VALUE_SCALAR, (uint8_t)(2 * reference->scalar), .invariant = true};
    const int32_t re = append(lowering, part);
    part.number++;
    return (struct term){re, form == SCALAR_REAL ? NO_VALUE : append(lowering, part),
                         form == SCALAR_EITHER};
}

/* The machine loads all integers as signed. */
static int32_t as_unsigned(struct lowering *lowering, int32_t loaded, int type)
{
    const int32_t wrapped = emit2(lowering, OP_LESS, loaded, literal(lowering, 0));
    const int32_t period = literal(lowering, type == FERRY_U32 ? 0x1p32 : 0x1p64);
    return emit2(lowering, OP_ADD, loaded, emit2(lowering, OP_MULTIPLY, wrapped, period));
}

static struct term fetch(struct lowering *lowering, const struct statement *statement, int32_t at)
{
    const struct node *const node = lowering->node;
    const struct node *const flag = &lowering->blueprint->formula->node[node->child[1]];
    const int port = port_of(lowering, &statement->reference[node->reference]);
    const int failure = port_of(lowering, &statement->reference[flag->reference]);
    const int type = lowering->blueprint->port_type[port];
    int32_t part[2] = {NO_VALUE, NO_VALUE};
    for (int i = 0; i <= type_is_complex(type); i++) {
        part[i] = emit1(lowering, OP_FETCH, at);
        struct value *const value = &lowering->list->value[part[i]];
        value->fetch[0] = (uint16_t)(failure << 8 | port);
        value->fetch[1] = (uint16_t)(i << 8 | type_as_signed(type));
    }
    return pair(type_is_unsigned(type) ? as_unsigned(lowering, part[0], type) : part[0], part[1]);
}

static struct term lower_node(struct lowering *lowering, const struct statement *statement,
                              const struct term *in)
{
    const struct node *const node = lowering->node;
    switch ((enum node_kind)node->kind) {
    case NODE_LITERAL:
        return real(literal(lowering, node->number));
    case NODE_REFERENCE:
        return node->children ? fetch(lowering, statement, in->re)
                              : read_reference(lowering, &statement->reference[node->reference]);
    case NODE_OPERATOR:
        return rules[node->code](lowering, (enum opcode)node->code, in);
    case NODE_POWER:
        return power(lowering, *in, (int32_t)node->number);
    case NODE_REDUCTION:
        return reduce(lowering, (enum reduction)node->code, *in);
    }
    __builtin_unreachable();
}

/* The statements of a pass share the values of a temporary. Only its ports may differ between them,
   so a node that has the same inputs has the same value. */
static struct term lower_or_recall(struct lowering *lowering, const struct statement *statement,
                                   const struct term *in)
{
    const struct node *const node = lowering->node;
    if (!node->origin || (node->kind == NODE_REFERENCE && !node->children &&
                          !statement->reference[node->reference].is_scalar))
        return lower_node(lowering, statement, in);
    struct remembered *const last = &lowering->remembered[node->origin];
    bool is_same = last->list == lowering->list;
    for (int i = 0; i < node->children; i++)
        is_same &= last->in[i].re == in[i].re && last->in[i].im == in[i].im;
    if (!is_same)
        *last = (struct remembered){
            lowering->list, {in[0], in[1], in[2]}, lower_node(lowering, statement, in)};
    return last->term;
}

/* A long sum is a tree as deep as it is long, so the walk has a stack of its own. */
struct frame {
    const struct node *node;
    int child;     /* the one that is being lowered */
    unsigned done; /* a bit for each child */
    struct term in[3];
};

static int neediest_child(const struct node *nodes, const struct frame *frame)
{
    int best = -1;
    for (int i = 0; i < frame->node->children; i++)
        if (!(frame->done >> i & 1) &&
            (best < 0 || nodes[frame->node->child[i]].need > nodes[frame->node->child[best]].need))
            best = i;
    return best;
}

static struct term lower_tree(struct lowering *lowering, const struct statement *statement,
                              struct frame *stack)
{
    const struct node *const nodes = lowering->blueprint->formula->node;
    const struct node *const first = &nodes[first_node(lowering->blueprint->formula, statement)];
    memset(lowering->lowered, 0,
           (size_t)(&nodes[statement->root] + 1 - first) * sizeof *lowering->lowered);
    struct frame *top = stack;
    *top = (struct frame){.node = &nodes[statement->root]};
    for (;;) {
        struct lowered *const lowered = &lowering->lowered[top->node - first];
        top->child = lowered->is_known ? -1 : neediest_child(nodes, top);
        if (top->child >= 0) {
            if (top->node->kind == NODE_REDUCTION)
                lowering->list = &lowering->lists[LOOP];
            top[1] = (struct frame){.node = &nodes[top->node->child[top->child]]};
            top++;
            continue;
        }
        lowering->node = top->node;
        if (!lowered->is_known)
            *lowered = (struct lowered){true, lower_or_recall(lowering, statement, top->in)};
        const struct term term = lowered->term;
        if (top == stack || lowering->status)
            return term;
        top--;
        top->in[top->child] = term;
        top->done |= 1U << top->child;
    }
}

static void lower_statement(struct lowering *lowering, const struct statement *statement,
                            struct frame *stack)
{
    const struct formula *const formula = lowering->blueprint->formula;
    const bool reduces = statement->reduction.length > 0;
    lowering->list = &lowering->lists[reduces ? FINISH : LOOP];
    struct term term = lower_tree(lowering, statement, stack);
    if (lowering->status)
        return;
    const struct reference *const target = statement->reference;
    struct port *const port = &lowering->header->port[port_of(lowering, target)];
    if (is_complex(term) && !type_is_complex(port->type)) {
        lowering->status =
            REFUSE(formula, target->name,
                   "%.*s is real, but its value is complex; use real(...) or abs(...)",
                   SPELL(formula, target->name));
        return;
    }
    if (type_is_complex(port->type))
        term = pair(term.re, imag_or_zero(lowering, term));

    port->writes = true;
    for (int part = 0; part <= is_complex(term); part++) {
        int32_t number = part ? term.im : term.re, without_sign = number;
        (void)strip_sign(lowering, &without_sign);
        lowering->list->value[without_sign].was_stored = true;
        /* A port's register must be the result of an instruction that runs at every element. */
        const struct value *const value = &lowering->list->value[number];
        if (value->code >= VALUE_REGISTER || value->invariant) {
            number = emit1(lowering, OP_MOVE, number);
            lowering->list->value[number].invariant = false;
        }
        lowering->list->stored[port->first_register + part] = number;
    }
    const bool rounds = type_is_single(port->type) && (reduces || !lowering->blueprint->single);
    if (lowering->blueprint->simultaneous)
        return;
    const int written = port_of(lowering, target);
    lowering->overwritten[lowering->writes++] =
        (struct overwritten){statement->whole.start, (uint8_t)written, lowering->content[written]};
    lowering->content[written] = rounds ? by_parts(lowering, OP_ROUND, &term) : term;
}

/* The finish's ports follow the registers of the reductions, which are not counted yet. So they are
   numbered from MAX_REDUCTIONS, and moved down afterwards. */
static void open_ports(struct lowering *lowering, int which, const struct stage *stage)
{
    struct value_list *const list = lowering->list = &lowering->lists[which];
    for (int i = 0; i < MAX_REGISTERS; i++)
        list->stored[i] = NO_VALUE;
    list->port_registers = which == FINISH ? MAX_REDUCTIONS : 0;
    (void)literal(lowering, 0);
    for (int p = stage->first_port; p < stage->first_port + stage->ports; p++) {
        const int type = lowering->blueprint->port_type[p];
        lowering->header->port[p] = (struct port){(uint8_t)type_as_signed(type),
                                                  .first_register = (uint8_t)list->port_registers};
        lowering->header->port[p].kind = lowering->blueprint->port_kind[p];
        if (lowering->header->port[p].kind > PORT_POSITION) {
            lowering->content[p] = real(0);
            continue;
        }
        struct value part = {VALUE_REGISTER, (uint8_t)list->port_registers++,
                             .invariant =
                                 which == LOOP && lowering->blueprint->still_ports >> p & 1};
        lowering->content[p] = real(append(lowering, part));
        if (type_is_unsigned(type))
            lowering->content[p].re = as_unsigned(lowering, lowering->content[p].re, type);
        if (type_is_complex(type)) {
            part.number = (uint8_t)list->port_registers++;
            lowering->content[p].im = append(lowering, part);
        }
    }
}

static void close_gap_in_finish(struct program *header, struct value_list *list)
{
    const int gap = MAX_REDUCTIONS - header->reductions;
    for (int i = 0; i < list->count; i++)
        if (list->value[i].code == VALUE_REGISTER && list->value[i].number >= MAX_REDUCTIONS)
            list->value[i].number -= gap;
    for (int p = 0; p < header->finish.ports; p++)
        header->port[header->finish.first_port + p].first_register -= gap;
    list->port_registers -= gap;
    memmove(list->stored, list->stored + gap, (size_t)list->port_registers * sizeof *list->stored);
}

/* Each literal of the lists gets a cell, which equal ones share. `input[0]` then says which. */
static void gather_literals(struct program *program, struct value_list *list)
{
    for (struct value *value = list->value + 1; value < list->value + list->count; value++) {
        if (value->code != VALUE_LITERAL)
            continue;
        int cell = 0;
        while (cell < program->literals &&
               // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what counts
               memcmp(&program->cell[cell], &value->literal, sizeof value->literal) != 0)
            cell++;
        program->cell[cell].literal = value->literal;
        program->literals += cell == program->literals;
        value->input[0] = cell;
    }
}

static ferry_status assemble(struct lowering *lowering, struct program **out)
{
    struct value_list *const lists = lowering->lists;
    const size_t cells = (size_t)lists[LOOP].count + (size_t)lists[FINISH].count + MAX_REGISTERS;
    struct program *const program = *out = malloc(sizeof *program + cells * sizeof(union cell));
    if (!program)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
    close_gap_in_finish(lowering->header, &lists[FINISH]);
    memcpy(program, lowering->header, sizeof *program);
    gather_literals(program, &lists[LOOP]);
    gather_literals(program, &lists[FINISH]);
    program->loop.first_cell = program->literals;
    TRY(stage_assemble(program, &program->loop, &lists[LOOP]));
    program->finish.first_cell = program->literals + program->loop.instructions;
    TRY(stage_assemble(program, &program->finish, &lists[FINISH]));
    struct program *const fitted = realloc(program, (size_t)program_bytes(program));
    if (!fitted)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
    *out = fitted;
    return FERRY_OK;
}

ferry_status program_compile(const struct blueprint *blueprint, struct program **out)
{
    enum { FIRST_CAPACITY = 4 * MAX_PORTS };
    const struct statement *const first =
        &blueprint->formula->statement[blueprint->first_statement];
    struct program header;
    memset(&header, 0,
           sizeof header); /* its padding too, so that equal programs have equal bytes */
    header.loop.ports = header.finish.first_port = blueprint->loop_ports;
    header.finish.ports = blueprint->finish_ports;
    header.single = blueprint->single;
    header.scalars = blueprint->scalars;

    struct lowering lowering = {blueprint, &blueprint->formula->node[first->root],
                                .header = &header};
    for (int i = LOOP; i <= FINISH; i++) {
        lowering.lists[i].value = calloc(FIRST_CAPACITY, sizeof(struct value));
        lowering.lists[i].capacity = FIRST_CAPACITY;
    }
    const size_t nodes =
        first[blueprint->statements - 1].root + 1U - (size_t)first_node(blueprint->formula, first);
    struct frame *const stack = malloc(nodes * sizeof *stack);
    lowering.lowered = malloc(nodes * sizeof *lowering.lowered);
    lowering.overwritten = malloc((size_t)blueprint->statements * sizeof *lowering.overwritten);
    int64_t origins = 0;
    for (size_t n = 0; n < nodes; n++)
        origins = max64(origins,
                        blueprint->formula->node[first[blueprint->statements - 1].root - n].origin);
    lowering.remembered = calloc((size_t)origins + 1, sizeof *lowering.remembered);

    *out = NULL;
    if (!stack || !lowering.lowered || !lowering.remembered || !lowering.overwritten ||
        !lowering.lists[LOOP].value || !lowering.lists[FINISH].value) {
        lowering.status = FAIL(FERRY_ERR_MEMORY, "no host memory to compile a formula");
    } else {
        open_ports(&lowering, LOOP, &header.loop);
        open_ports(&lowering, FINISH, &header.finish);
    }
    for (int s = 0; s < blueprint->statements && !lowering.status; s++)
        lower_statement(&lowering, &first[s], stack);
    const ferry_status status = lowering.status ? lowering.status : assemble(&lowering, out);
    if (status != FERRY_OK) {
        free(*out);
        *out = NULL;
    }
    free(stack);
    free(lowering.lowered);
    free(lowering.remembered);
    free(lowering.overwritten);
    free(lowering.lists[LOOP].value);
    free(lowering.lists[FINISH].value);
    return status;
}
