#include "formula/named.h"

#include "core/fp_state.h"
#include "formula/compile.h"

#include <ferry/elementwise.h>

#include <float.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* What is known of a factor before the work runs. */
enum knowledge { ZERO, REAL_CONSTANT, COMPLEX_CONSTANT, REAL_RATIO, COMPLEX_RATIO, KNOWLEDGES };

/* Only a tiny number needs the conversion, which must not trap or leave a flag in the caller. */
static bool is_zero(double value, bool single)
{
    if (value == 0 || !single || !__builtin_isless(__builtin_fabs(value), FLT_MIN))
        return value == 0;
    const struct fp_state callers = fp_hold();
    const volatile double wide = value;
    const volatile bool vanishes = (float)wide == 0;
    fp_restore(callers);
    return vanishes;
}

static enum knowledge knowledge_of(const struct factor *factor, int type)
{
    if (!factor)
        return ZERO;
    if (!is_constant(factor))
        return form_of(factor) == SCALAR_REAL ? REAL_RATIO : COMPLEX_RATIO;
    const bool single = type_is_single(type);
    return !is_zero(factor->imag, single)   ? COMPLEX_CONSTANT
           : !is_zero(factor->real, single) ? REAL_CONSTANT
                                            : ZERO;
}

/* X and Y stand for x and y, conjugated if the flags say so. A term whose factor is zero is left
   out, so that its NaNs do not spread. */
static const char *text_of(const struct named_variant *variant, enum knowledge a, enum knowledge b)
{
    const bool has_ratio = a >= REAL_RATIO || b >= REAL_RATIO;
    const bool is_complex = type_is_complex(variant->type);
    switch (variant->name) {
    case NAMED_AXPY:
        return has_ratio ? "y = where(a != 0, y + a*X, y)" : a ? "y += a*X" : "y = y";
    case NAMED_AXPBY:
        return has_ratio ? "y = where(b != 0, where(a != 0, b*Y + a*X, b*Y), where(a != 0, a*X, 0))"
               : b       ? (a ? "y = b*Y + a*X" : "y = b*Y")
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
               : a       ? "y += a*X; r = sum(abs2(y))"
                         : "r = sum(abs2(y))";
    case NAMED_DOT:
        return "r = sum(X*y)";
    case NAMED_SUM:
        return "r = sum(x)";
    case NAMED_ASUM:
        return is_complex ? "r = sum(abs(real(x))) + sum(abs(imag(x)))" : "r = sum(abs(x))";
    case NAMED_NRM2:
        return "r = $norm(x)";
    case NAMED_IAMAX:
        return is_complex ? "r = $largest(where(abs(real(x)) + abs(imag(x)) < 1/0,"
                            "abs(real(x)) + abs(imag(x)), -(abs(real(x))/2 + abs(imag(x))/2)))"
                          : "r = $largest(abs(x))"; /* as size_key does */
    case NAMED_NONE:
    case NAMED_CALLS:
        break;
    }
    __builtin_unreachable();
}

static void spell_out(char *text, const char *pattern, unsigned flags)
{
    for (; *pattern; pattern++) {
        const char own[] = {*pattern, '\0'};
        text = stpcpy(text, *pattern == 'X'   ? (flags & FERRY_CONJ_X ? "conj(x)" : "x")
                            : *pattern == 'Y' ? (flags & FERRY_CONJ_Y ? "conj(y)" : "y")
                                              : own);
    }
}

static int with_precision(bool is_complex, bool single)
{
    return is_complex ? (single ? FERRY_C32 : FERRY_C64) : single ? FERRY_F32 : FERRY_F64;
}

static void describe_ports(struct blueprint *blueprint, const struct named_variant *variant)
{
    const enum named name = variant->name;
    const bool is_complex = type_is_complex(variant->type), single = type_is_single(variant->type);
    blueprint->loop_ports = (uint8_t)named_arrays(name);
    blueprint->finish_ports = named_reduces(name);
    blueprint->single = single && name != NAMED_CONVERT;
    memset(blueprint->port_type, variant->type, blueprint->loop_ports);
    if (name == NAMED_CONVERT)
        blueprint->port_type[1] = (uint8_t)with_precision(is_complex, !single);
    if (name == NAMED_MULTIPLY && variant->other)
        blueprint->port_type[2] = (uint8_t)with_precision(false, single);
    blueprint->port_type[blueprint->loop_ports] =
        (uint8_t)(name == NAMED_IAMAX
                      ? FERRY_I64
                      : with_precision(is_complex && (name == NAMED_DOT || name == NAMED_SUM),
                                       variant->other));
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
    const char *const ports = blueprint.loop_ports == 3   ? "dxy"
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
    (*out)->named = (uint8_t)variant->name;
    (*out)->flags = (uint8_t)variant->flags;
    return FERRY_OK;
}

__attribute__((cold, noinline)) static ferry_status
compile_variant(const struct named_variant *variant, const enum knowledge *known,
                struct program *_Atomic *slot)
{
    char text[160];
    spell_out(text, text_of(variant, known[0], known[1]), variant->flags);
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
    static struct program *_Atomic programs[NAMED_CALLS][TYPES][FLAGS][2][KNOWLEDGES][KNOWLEDGES];
    const enum knowledge known[] = {knowledge_of(variant->alpha, variant->type),
                                    knowledge_of(variant->beta, variant->type)};
    struct program *_Atomic *const slot =
        &programs[variant->name][variant->type - FERRY_F32][variant->flags][variant->other]
                 [known[0]][known[1]];
    if (!*slot)
        TRY(compile_variant(variant, known, slot));
    *out = *slot;
    return FERRY_OK;
}
