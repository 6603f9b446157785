/* The words of a formula, and messages about them. Letters are ASCII's, whatever the locale. */
#include "formula/parser.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return (lower_case(c) >= 'a' && lower_case(c) <= 'z') || c == '_';
}

bool word_is_among(const struct formula *formula, struct word word, const char *list)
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

void next_token(struct parser *parser)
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

ferry_status refuse_token(const struct parser *parser, const char *expected)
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

/* strtod reads the locale's decimal point, so it is given none: 1.5d0 goes as 15e-1. */
ferry_status read_number_token(struct parser *parser, double *out)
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
    *out = number;
    next_token(parser);
    return FERRY_OK;
}
