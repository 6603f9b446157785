/*
 * Command-line options for the examples, as a table for getopt_long_only:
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
 * A list is several words, or one that is split at spaces, commas, colons and `x`. A number may be
 * written 1000000 or 1e6.
 */
#ifndef FERRY_EXAMPLES_OPTIONS_H
#define FERRY_EXAMPLES_OPTIONS_H

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MOST_OPTIONS = 16 };

/* A double holds every integer up to this exactly. */
#define OPTION_LIMIT ((INT64_C(1) << 53) - 1)

struct option_spec {
    const char *name, *argument, *help;
    int64_t *values;
    int most;         /* how many values it takes at most; 0 means 1 */
    int64_t min, max; /* of each value; a max of 0 means OPTION_LIMIT */
    bool positional;  /* its name may be left out; only for the first option */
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

static inline int64_t number_of(const struct option_spec *option, const char *word)
{
    char *end;
    const double value = strtod(word, &end);
    const int64_t max = option->max ? option->max : OPTION_LIMIT;
    const int64_t whole = fabs(value) <= (double)OPTION_LIMIT ? (int64_t)value : 0;
    if (*end || (double)whole != value || whole < option->min || whole > max)
        usage_error("--%s: '%s' is not a whole number from %" PRId64 " to %" PRId64, option->name,
                    word, option->min, max);
    return whole;
}

static inline int64_t choice_of(const struct option_spec *option, const char *word)
{
    const char *choice = option->argument;
    for (int64_t index = 0; *choice; index++) {
        const size_t size = strcspn(choice, "|");
        if (size == strlen(word) && strncmp(choice, word, size) == 0)
            return index;
        choice += size + (choice[size] == '|');
    }
    usage_error("--%s: '%s' is not one of %s", option->name, word, option->argument);
}

static inline void take_values(struct option_spec *option, char *text)
{
    const int most = option->most ? option->most : 1;
    const char *const separators = most > 1 ? " \t,:x" : " \t";
    for (const char *word = strtok(text, separators); word; word = strtok(NULL, separators)) {
        if (option->given == most)
            usage_error("--%s takes at most %d value%s", option->name, most, most > 1 ? "s" : "");
        option->values[option->given++] =
            (strchr(option->argument, '|') ? choice_of : number_of)(option, word);
    }
    if (option->given == 0)
        usage_error("--%s needs a value: %s", option->name, option->argument);
}

static inline bool is_value(const char *word)
{
    return word[0] != '-' || isdigit((unsigned char)word[1]);
}

/* `options` ends with a null name. Exits after --help, and on a mistake. */
static inline void parse_options(int argc, char **argv, const char *about,
                                 struct option_spec *options)
{
    enum { POSITIONAL = 1, FIRST_OPTION = 256 };
    struct option known[MOST_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < MOST_OPTIONS && options[i].name; i++)
        known[1 + i] =
            (struct option){options[i].name, options[i].argument ? required_argument : no_argument,
                            NULL, FIRST_OPTION + i};

    /* The "-" keeps the words in their order, so that a list can take those that follow it. */
    for (int code; (code = getopt_long_only(argc, argv, "-h", known, NULL)) != -1;) {
        if (code == 'h')
            print_help(argv[0], about, options);
        if (code == '?')
            exit(EXIT_USAGE);
        if (code == POSITIONAL && !options[0].positional)
            usage_error("unknown argument '%s'", optarg);
        struct option_spec *const option = &options[code == POSITIONAL ? 0 : code - FIRST_OPTION];
        if (code != POSITIONAL)
            option->given = 0; /* the last mention wins */
        if (option->argument)
            take_values(option, optarg);
        else
            option->values[option->given++] = 1;
        while (option->most > 1 && optind < argc && is_value(argv[optind]))
            take_values(option, argv[optind++]);
    }
    if (optind < argc)
        usage_error("unknown argument '%s'", argv[optind]);
}

#endif
