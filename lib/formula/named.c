#include "formula/named.h"

#include "formula/compile.h"
#include "formula/steps.h"

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static enum knowledge knowledge_of(const struct factor *factor)
{
    if (!factor)
        return FACTOR_ZERO;
    if (is_constant(factor))
        return knowledge_of_constant((struct number){factor->real, factor->imag});
    return is_real(factor) ? REAL_RATIO : COMPLEX_RATIO;
}

/* Too large for a float, or so small that it would lose digits. Converting it to find out would
   raise a flag in the caller. */
static bool is_beyond_floats(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int power = (int)(bits >> 52 & 0x7ff) - 1023;
    const int last_digit = power - 52 + __builtin_ctzll(bits | UINT64_C(1) << 52);
    if (power < FLT_MIN_EXP - 1)
        return bits << 1 && last_digit < FLT_MIN_EXP - FLT_MANT_DIG;
    return power < DBL_MAX_EXP && __builtin_fabs(value) > FLT_MAX;
}

/* Rounded to a float it might become infinite or zero, though its products are in range. */
static bool needs_doubles(const struct factor *factor)
{
    return factor && (!is_constant(factor) || is_beyond_floats(factor->real) ||
                      is_beyond_floats(factor->imag));
}

/* Capital letters are short for what long_form says. A term whose factor is zero is left out, so
   that its NaNs do not spread. */
static const char *text_of(const struct named_variant *variant, enum knowledge a, enum knowledge b)
{
    const bool has_ratio = a >= REAL_RATIO || b >= REAL_RATIO;
    const bool is_complex = type_is_complex(variant->type);
    switch (variant->name) {
    case NAMED_AXPY:
        return has_ratio ? "y = where(a != 0, y + a*X, y)" : a ? "y = y + A" : "y = y";
    case NAMED_AXPBY:
        return has_ratio ? "y = where(b != 0, where(a != 0, b*Y + a*X, b*Y), where(a != 0, a*X, 0))"
               : b       ? (a ? "y = b*Y + A" : "y = b*Y")
                         : (a ? "y = a*X" : "y = 0");
    case NAMED_SCAL:
        return "x = a*X";
    case NAMED_SWAP:
        return "y = X; x = Y";
    case NAMED_MULTIPLY:
        return "d = X*Y";
    case NAMED_CONVERT:
        return "y = x";
    case NAMED_AXPY_SQNORM:
        return has_ratio ? "y = where(a != 0, y + a*X, y); r = sum(abs2(y))"
               : a       ? "y = y + A; r = sum(abs2(y))"
                         : "r = sum(abs2(y))";
    case NAMED_DOT:
        return "r = sum(X*y)";
    case NAMED_SUM:
        return "r = sum(x)";
    case NAMED_ASUM:
        return is_complex ? "r = sum(abs(real(x))) + sum(abs(imag(x)))" : "r = sum(abs(x))";
    case NAMED_NRM2:
        return "r = $norm(x)";
    case NAMED_IAMAX: /* A size that overflows is kept as its half, negated: see rank_of_key. */
        return !is_complex ? "r = $largest(abs(x))"
               : variant->type == FERRY_C32
                   ? "r = $largest(where(S > 3.4028234663852886e38, H, S))"
                   : "r = $largest(where(S > 1.7976931348623157e308, H, S))";
    case NAMED_CALLS:
        break;
    }
    __builtin_unreachable();
}

const char *gemv_text(bool conjugates, bool reads_y)
{
    static const char *const texts[2][2] = {
        {"y(i) = alpha*sum(a(i,j)*x(j))", "y(i) = alpha*sum(a(i,j)*x(j)) + beta*y(i)"},
        {"y(i) = alpha*sum(conj(a(i,j))*x(j))", "y(i) = alpha*sum(conj(a(i,j))*x(j)) + beta*y(i)"}};
    return texts[conjugates][reads_y];
}

static const char *long_form(char letter, unsigned flags, enum knowledge a)
{
    switch (letter) {
    case 'X':
        return flags & FERRY_CONJ_X ? "conj(x)" : "x";
    case 'Y':
        return flags & FERRY_CONJ_Y ? "conj(y)" : "y";
    case 'A': /* As two terms, each product fuses with an addition. */
        return a == COMPLEX_CONSTANT ? "real(a)*X + imag(a)*cmplx(-imag(X), real(X))" : "a*X";
    case 'S':
        return "abs(real(x)) + abs(imag(x))";
    case 'H':
        return "-0.5*abs(real(x)) - 0.5*abs(imag(x))";
    default:
        return NULL;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): two deep
static char *spell_out(char *text, const char *pattern, unsigned flags, enum knowledge a)
{
    for (; *pattern; pattern++) {
        const char *const longer = long_form(*pattern, flags, a);
        if (longer)
            text = spell_out(text, longer, flags, a);
        else
            *text++ = *pattern;
    }
    *text = '\0';
    return text;
}

int named_port_type(const struct named_variant *variant, int port)
{
    const enum named name = variant->name;
    bool is_complex = type_is_complex(variant->type), single = type_is_single(variant->type);
    if (port == named_arrays(name)) {
        if (name == NAMED_IAMAX)
            return FERRY_I64;
        is_complex &= name == NAMED_DOT || name == NAMED_SUM;
        single = variant->other;
    }
    single ^= name == NAMED_CONVERT && port == 1;
    is_complex &= !(name == NAMED_MULTIPLY && port == 2 && variant->other);
    return is_complex ? (single ? FERRY_C32 : FERRY_C64) : single ? FERRY_F32 : FERRY_F64;
}

static void describe_ports(struct blueprint *blueprint, const struct named_variant *variant)
{
    blueprint->loop_ports = (uint8_t)named_arrays(variant->name);
    blueprint->finish_ports = named_reduces(variant->name);
    blueprint->single = type_is_single(variant->type) && variant->name != NAMED_CONVERT &&
                        !needs_doubles(variant->alpha) && !needs_doubles(variant->beta);
    for (int p = 0; p < blueprint->loop_ports + blueprint->finish_ports; p++)
        blueprint->port_type[p] = (uint8_t)named_port_type(variant, p);
}

static ferry_status compile_text(struct formula *formula, const char *text,
                                 const struct named_variant *variant, const enum knowledge *known,
                                 struct program **out)
{
    TRY(formula_parse(formula, text, true));
    struct blueprint blueprint = {formula, 0, formula->statements,
                                  .simultaneous = variant->name == NAMED_SWAP,
                                  .scalars = (uint8_t)(!!variant->alpha + !!variant->beta)};
    describe_ports(&blueprint, variant);
    for (int k = 0; k < blueprint.scalars; k++)
        blueprint.scalar_form[k] = known[k] == COMPLEX_RATIO      ? SCALAR_EITHER
                                   : known[k] == COMPLEX_CONSTANT ? SCALAR_COMPLEX
                                                                  : SCALAR_REAL;
    const char *const ports = variant->name == NAMED_DOT  ? "xyr"
                              : blueprint.loop_ports == 3 ? "dxy"
                              : blueprint.loop_ports == 2 ? "yxr"
                                                          : "xr";
    for (int s = 0; s < formula->statements; s++)
        for (int r = 0; r < formula->statement[s].references; r++) {
            struct reference *const reference = &formula->statement[s].reference[r];
            const char letter = text[reference->name.start];
            reference->is_scalar = letter <= 'b';
            reference->scalar = letter == 'b';
            if (!reference->is_scalar)
                reference->loop_port = reference->finish_port =
                    (uint8_t)(strchr(ports, letter) - ports);
        }
    TRY(program_compile(&blueprint, out));
    (*out)->is_axpy = variant->alpha && variant->name != NAMED_SCAL;
    program_find_steps(*out);
    return FERRY_OK;
}

__attribute__((cold, noinline)) static ferry_status
compile_variant(const struct named_variant *variant, const enum knowledge *known,
                struct program *_Atomic *slot)
{
    char text[256];
    (void)spell_out(text, text_of(variant, known[0], known[1]), variant->flags, known[0]);
    struct formula formula;
    struct program *made = NULL, *none = NULL;
    const ferry_status status = compile_text(&formula, text, variant, known, &made);
    formula_free(&formula);
    if (status == FERRY_OK && !atomic_compare_exchange_strong(slot, &none, made))
        free(made);
    return status;
}

ferry_status named_program(const struct named_variant *variant, const struct program **out)
{
    enum { TYPES = 4, FLAGS = 4 };
    static struct program
        *_Atomic programs[NAMED_CALLS][TYPES][FLAGS][2][2][KNOWLEDGES][KNOWLEDGES];
    const enum knowledge known[] = {knowledge_of(variant->alpha), knowledge_of(variant->beta)};
    const bool widens = type_is_single(variant->type) &&
                        (needs_doubles(variant->alpha) || needs_doubles(variant->beta));
    struct program *_Atomic *const slot =
        &programs[variant->name][variant->type - FERRY_F32][variant->flags][variant->other][widens]
                 [known[0]][known[1]];
    if (!*slot)
        TRY(compile_variant(variant, known, slot));
    *out = *slot;
    return FERRY_OK;
}
