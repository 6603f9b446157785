/* From a line of nvdisasm's, such as "@!P0 IADD3 R4, P1, -R8, 0x1, RZ", to a struct instruction. */
#include "machine.h"

#include <ctype.h>
#include <fenv.h>

static const struct operand none = {ZERO, ZERO, UINT64_MAX, 0, 0};

static void take_modifier(struct instruction *op, const char *word)
{
    static const struct {
        const char *pattern;
        uint32_t modifiers, bytes, shift;
        int rounding;
    } meanings[] = {
        // clang-format off
        {"@(@(LT|LE|NE)?(U)|NUM|MIN)", .modifiers = LESS},
        {"@(@(EQ|LE|GE)?(U)|NUM)", .modifiers = EQUAL},
        {"@(@(GT|GE|NE)?(U)|NUM|MAX)", .modifiers = GREATER}, {"@(??U|NAN)", .modifiers = UNORDERED},
        {"OR", .modifiers = OR}, {"XOR", .modifiers = XOR}, {"@(AND|ALL)", .modifiers = AND},
        {"U[0-9]*", .modifiers = UNSIGNED}, {"S[0-9]*", .modifiers = SIGNED},
        {"HI", .modifiers = HIGH}, {"W", .modifiers = WRAP},
        {"FTZ", .modifiers = FLUSH}, {"SAT", .modifiers = SATURATE},
        {"E", .modifiers = LONG_ADDRESS}, {"D[248]", .modifiers = DIVIDED},
        {"[DM]2", .shift = 2}, {"[DM]4", .shift = 4}, {"[DM]8", .shift = 8}, {"128", .bytes = 16},
        {"[SU]8", .bytes = 1}, {"[SU]16", .bytes = 2}, {"?([SU])64", .bytes = 8},
        {"B1", .shift = 8}, {"@(B2|H1)", .shift = 16}, {"B3", .shift = 24},
        {"@(RM|FLOOR)", .rounding = FE_DOWNWARD}, {"@(RP|CEIL)", .rounding = FE_UPWARD},
        {"@(RZ|TRUNC)", .rounding = FE_TOWARDZERO},
        // clang-format on
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (matches(meanings[i].pattern, word)) {
            op->modifiers |= meanings[i].modifiers;
            op->bytes = meanings[i].bytes ? meanings[i].bytes : op->bytes;
            op->shift |= meanings[i].shift;
            op->rounding |= meanings[i].rounding;
        }
    if (strcmp(word, "F64") == 0 && IS(LONG_ADDRESS))
        op->bytes = 8;
}

static int register_named(const char *name)
{
    static const struct {
        const char *pattern;
        int first;
    } kinds[] = {
        // clang-format off
        {"R+([0-9])", 0}, {"UR+([0-9])", UNIFORM}, {"B+([0-9])", CONVERGENCE},
        {"P[0-6]", PREDICATE}, {"UP[0-6]", UNIFORM_PREDICATE},
        {"@(?([US])RZ|?(U)P[TR]|SR_TID.Z|SR_CTAID.[YZ]|SR_CgaCtaId)", ZERO},
        {"SR_TID.X", TID_X}, {"SR_TID.Y", TID_Y}, {"SR_CTAID.X", CTAID_X}, {"SR_LANEID", LANE_ID},
        {"SR_LTMASK", LOWER_LANES}, {"SR_SWINHI", WINDOW},
        // clang-format on
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (matches(kinds[i].pattern, name))
            return kinds[i].first + (int)strtol(name + strcspn(name, "0123456789"), NULL, 10);
    return -1;
}

static bool take_register(struct operand *x, int number, bool wide)
{
    x->low = (uint16_t)number;
    x->high = wide && number != ZERO ? (uint16_t)(number + 1) : ZERO;
    return number >= 0;
}

/* The last brackets of "desc[UR4][R2.64+0x8]", "[R2.U32+UR4]" or "c[0x3][R2+-0x4]". */
static bool take_address(struct instruction *op, char *text)
{
    bool known = true;
    for (char *rest = strrchr(text, '[') + 1, *term; (term = strtok_r(rest, "+]", &rest));) {
        char *suffix = term;
        strsep(&suffix, ".");
        known &= !suffix || matches("@(64|U32)", suffix);
        if (isalpha(*term))
            known &= take_register(*term == 'U' ? &op->index : &op->base, register_named(term),
                                   suffix ? *suffix == '6' : IS(LONG_ADDRESS));
        else
            op->base.plus = (uint64_t)strtoll(term, NULL, 0);
    }
    return known;
}

static bool take_value(struct instruction *op, struct operand *x, char kind, char *text,
                       struct line *line)
{
    const bool wide = kind == 'l' || kind == 'd' || (kind == 'x' && op->bytes > 4);
    const uint64_t all = wide ? UINT64_MAX : UINT32_MAX, sign = all ^ all >> 1;
    if (kind == '0' || kind == 'm')
        return kind == '0' ? matches("@(?(-)RZ|?(U)PR)", text)
                           : strchr(text, '[') && take_address(op, text);
    if (matches("?(-)0x*", text)) {
        x->plus = ((uint64_t)strtoll(text, NULL, 0) + line->relocation) & all;
        line->relocation = 0;
        return true;
    }
    if (matches("?([-+])@([0-9]*|INF|[QS]NAN)", text)) { /* the text lacks a NaN's bits */
        x->plus = (uint64_t)line->words[1] << (wide ? 32 : 0);
        return kind == 'f' || kind == 'd';
    }
    for (; strchr("-~!|", *text); text++) {
        const bool real = kind == 'f' || kind == 'd';
        x->keep ^= *text == '|' ? sign : 0;
        x->flip ^= *text == '|' ? 0 : kind == 'p' ? 1 : real ? sign : all;
        x->plus += *text == '-' && !real;
    }
    if (text[0] == 'c') {
        op->bank = (int8_t)strtol(text + 2, NULL, 0);
        return take_address(op, strsep(&text, "|")) && take_register(x, CONSTANT, wide);
    }
    char *const name = *text == 'S' ? strsep(&text, "") : strsep(&text, ".|");
    for (const char *suffix; text && (suffix = strtok_r(text, ".|", &text));)
        if (kind == 'x' && matches("@(B[0-3]|H[01])", suffix))
            take_modifier(op, suffix);
        else if (strcmp(suffix, "reuse") != 0)
            return false;
    x->flip ^= matches("?(U)PT", name);
    return take_register(x, register_named(name), wide) && !(kind == 'h' && x->plus);
}

/* Predicates and results can be left out, and so can the last sources of a branch or an atomic. */
static bool take_operands(struct instruction *op, const char *kinds, char *text, struct line *line)
{
    struct operand results[3] = {none, none, none}, *value = results, *predicate = results + 1;
    const char *kind = kinds;
    char *word = strtok_r(text, ", ", &text);
    for (; *kind && word; kind++)
        if (*kind == '=') {
            value = op->source, predicate = op->predicate;
        } else if ((*kind == 'p') == matches("?(!)?(U)P[0-6T]", word) &&
                   !(value == results && strchr(word, '['))) {
            struct operand *const x = *kind == 'p' ? predicate++ : *kind == 'm' ? NULL : value++;
            if (!take_value(op, x, *kind, word, line))
                return false;
            word = strtok_r(text, ", ", &text);
        }
    const uint16_t target[] = {results[0].low, results[0].high, results[1].low, results[2].low};
    memcpy(op->target, target, sizeof target);
    op->conditional = matches("=p*", kinds) && predicate == op->predicate + 1;
    return !word && !line->relocation && (matches("*([p=])", kind) || matches("@(=*|*m*)", kinds));
}

bool decode(struct instruction *op, const struct line *original)
{
    struct line line = *original;
    *op = (struct instruction){.bytes = 4,
                               .bank = -1,
                               .target = {ZERO, ZERO, ZERO, ZERO},
                               .guard = none,
                               .source = {none, none, none, none},
                               .predicate = {none, none, none},
                               .base = none,
                               .index = none};
    op->board = line.words ? line.words[3] >> 14 & 7 : 7;
    op->waits = line.words ? line.words[3] >> 20 & 63 : 0;
    char text[256], always[] = "PT", *rest = text;
    (void)snprintf(text, sizeof text, "%.*s", (int)strcspn(line.text, ";"), line.text);
    const bool known =
        take_value(op, &op->guard, 'p', *text == '@' ? strtok_r(rest, "@ ", &rest) : always, &line);

    char *name = strtok_r(rest, " ", &rest);
    const struct form *form = forms;
    while (form->act && !matches(form->pattern, name))
        form++;
    op->act = form->act;
    if (!form->act || *form->operands == '*')
        return known && form->act;
    const char *const stem = strsep(&name, ".");
    op->space = matches("@(LD|ST|ATOM|RED)[GSL]", stem) ? stem[strlen(stem) - 1] : 0;
    while (name)
        take_modifier(op, strsep(&name, "."));

    return take_operands(op, form->operands, rest, &line) && known;
}
