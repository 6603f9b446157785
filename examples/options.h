/*
 * Command-line options for the examples:
 *
 *     int64_t steps = 100, dims[3] = {8, 8, 8}, mode = 0, verbose = 0;
 *     struct option_spec options[] = {
 *         {"steps", "N", "steps to take (100)", &steps, .min = 1},
 *         {"dims", "NX NY NZ", "extents (8 8 8)", dims, .most = 3},
 *         {"mode", "fast|safe", "how to do it (fast)", .values = &mode},   gives the word's index
 *         {"verbose", NULL, "say more", .values = &verbose},               a switch: gives 1
 *         {0}};
 *     parse_options(argc, argv, "What the program does.", options);
 *
 * Names take one dash or two, and any case. Values follow as words or after `=`, and a list is
 * split at spaces, commas, colons and `x`. A number may be written 1000000, 1_000_000, 1e6 or 1M;
 * K, M and G, or KB and so on, are powers of 1000, and Ki or KiB and so on are powers of 1024.
 */
#ifndef FERRY_EXAMPLES_OPTIONS_H
#define FERRY_EXAMPLES_OPTIONS_H

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { EXIT_USAGE = 2 };

/* A double holds every integer up to this exactly. */
#define OPTION_LIMIT ((INT64_C(1) << 53) - 1)

struct option_spec {
    const char *name, *argument, *help;
    int64_t *values;
    int most;         /* how many values it takes at most; 0 means 1 */
    int64_t min, max; /* of each value; a max of 0 means OPTION_LIMIT */
    bool positional;  /* its name may be left out */
    int given;        /* set by parse_options: how many values there were */
};

__attribute__((format(printf, 1, 2))) static inline _Noreturn void usage_error(const char *format,
                                                                               ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(" (see --help)\n", stderr);
    va_end(arguments);
    exit(EXIT_USAGE);
}

static inline _Noreturn void print_help(const char *program, const char *about,
                                        const struct option_spec *options)
{
    printf("Usage: %s [OPTION...]\n%s\n\n", program, about);
    for (const struct option_spec *o = options; o->name; o++) {
        const int width = printf(o->positional ? "  [--%s] %s" : "  --%s %s", o->name,
                                 o->argument ? o->argument : "");
        printf("%*s%s\n", width < 30 ? 30 - width : 2, "", o->help);
    }
    printf("%-30s%s\n", "  --help", "print this text");
    exit(EXIT_SUCCESS);
}

/* What a suffix such as "M" or "KiB" multiplies by; 0 if it is none. */
static inline double unit_of(const char *suffix)
{
    static const char *const units[][4] = {{"", "B", "", ""},
                                           {"K", "KB", "Ki", "KiB"},
                                           {"M", "MB", "Mi", "MiB"},
                                           {"G", "GB", "Gi", "GiB"}};
    double decimal = 1, binary = 1;
    for (int power = 0; power < 4; power++, decimal *= 1000, binary *= 1024)
        for (int form = 0; form < 4; form++)
            if (strcasecmp(suffix, units[power][form]) == 0)
                return form < 2 ? decimal : binary;
    return 0;
}

static inline int64_t number_of(const struct option_spec *option, const char *word, int length)
{
    char text[64] = "", *suffix;
    for (int i = 0, kept = 0; i < length && length < (int)sizeof text; i++)
        if (word[i] != '_')
            text[kept++] = word[i];
    const double mantissa = strtod(text, &suffix), value = mantissa * unit_of(suffix);
    const int64_t max = option->max ? option->max : OPTION_LIMIT;
    if (suffix == text || unit_of(suffix) == 0)
        usage_error("--%s: '%.*s' is not a number", option->name, length, word);
    if (!(value >= (double)option->min && value <= (double)max))
        usage_error("--%s: %.*s is not from %" PRId64 " to %" PRId64, option->name, length, word,
                    option->min, max);
    const int64_t whole = llround(value);
    if (fabs(value - (double)whole) > 1e-15 * fabs(value)) /* 8.2 * 1e6 is not exact */
        usage_error("--%s: %.*s is not a whole number", option->name, length, word);
    return whole;
}

static inline int64_t choice_of(const struct option_spec *option, const char *word, int length)
{
    const char *choice = option->argument;
    for (int64_t index = 0; *choice; index++) {
        const size_t size = strcspn(choice, "|");
        if (size == (size_t)length && strncasecmp(choice, word, size) == 0)
            return index;
        choice += size + (choice[size] == '|');
    }
    usage_error("--%s: '%.*s' is not one of %s", option->name, length, word, option->argument);
}

static inline void take_values(struct option_spec *option, const char *text)
{
    if (!option->argument)
        usage_error("--%s takes no value, but got '%s'", option->name, text);
    const bool is_choice = strchr(option->argument, '|');
    const int most = option->most ? option->most : 1;
    const char *const separators = most > 1 && !is_choice ? " \t,:xX" : " \t,";
    for (const char *word = text; *(word += strspn(word, separators));) {
        const int length = (int)strcspn(word, separators);
        if (option->given == most)
            usage_error("--%s takes at most %d value%s, and '%s' makes more", option->name, most,
                        most > 1 ? "s" : "", text);
        option->values[option->given++] = (is_choice ? choice_of : number_of)(option, word, length);
        word += length;
    }
}

static inline bool is_option(const char *word)
{
    return word[0] == '-' && (word[1] == '-' || isalpha((unsigned char)word[1]));
}

/* Whether a word such as "--GPU_aware=1" has a name such as "gpu-aware". */
static inline bool has_name(const char *word, const char *name)
{
    for (word += strspn(word, "-"); *name; word++, name++)
        if ((*word == '_' ? '-' : tolower((unsigned char)*word)) != *name)
            return false;
    return *word == '\0' || *word == '=';
}

/* `options` ends with a null name. Exits after --help, and on a mistake. */
static inline void parse_options(int argc, char **argv, const char *about,
                                 struct option_spec *options)
{
    for (int i = 1; i < argc; i++)
        if (is_option(argv[i]) && (has_name(argv[i], "help") || has_name(argv[i], "h")))
            print_help(argv[0], about, options);

    for (int i = 1; i < argc;) {
        const char *const word = argv[i++];
        struct option_spec *option = options;
        while (option->name &&
               !(is_option(word) ? has_name(word, option->name) : option->positional))
            option++;
        if (!option->name)
            usage_error("unknown %s '%s'", is_option(word) ? "option" : "argument", word);

        const char *const equals = strchr(word, '=');
        if (!is_option(word)) {
            take_values(option, word);
        } else {
            option->given = 0; /* the last mention wins */
            if (equals)
                take_values(option, equals + 1);
        }
        if (!option->argument) {
            option->values[option->given++] = 1;
            continue;
        }
        while (i < argc && !is_option(argv[i]) && (option->given == 0 || option->most > 1))
            take_values(option, argv[i++]);
        if (option->given == 0)
            usage_error("--%s needs a value: %s", option->name, option->argument);
    }
}

#endif
