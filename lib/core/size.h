/* Sizes as users write them, in settings and in the sanitizer's options. */
#ifndef FERRY_CORE_SIZE_H
#define FERRY_CORE_SIZE_H

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static inline const char *skip_letter(const char *text, char letter)
{
    return text + (tolower((unsigned char)*text) == letter);
}

/* Reads "4096", "512M", "64 kb" or "1.5GiB". K, M, G and T are powers of 1024 in every spelling,
   and only they may follow a fraction. False if it is no such text, or does not fit. strtod would
   take its decimal point from the program's locale. */
static inline bool parse_size(const char *text, int64_t *size)
{
    static const char units[] = "kmgt";
    text = skip_letter(skip_spaces(text), '+');
    if (!isdigit((unsigned char)text[*text == '.']))
        return false;
    int64_t whole = 0;
    for (; isdigit((unsigned char)*text); text++)
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *text - '0', &whole))
            return false;
    double fraction = 0, place = 1;
    if (*text == '.')
        for (text++; isdigit((unsigned char)*text); text++)
            fraction += (*text - '0') * (place /= 10);
    text = skip_spaces(text);
    const char *const unit = *text ? strchr(units, tolower((unsigned char)*text)) : NULL;
    const int64_t factor = unit ? INT64_C(1) << 10 * (unit - units + 1) : 1;
    text = skip_letter(unit ? skip_letter(text + 1, 'i') : text, 'b');
    return !*skip_spaces(text) && (unit || fraction == 0) &&
           !__builtin_mul_overflow(whole, factor, &whole) &&
           !__builtin_add_overflow(whole, (int64_t)(fraction * (double)factor), size);
}

#endif
