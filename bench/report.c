#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool as_csv;
static const char *suite;
static int met, missed, rows;

static void clear_progress(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void say(const char *prefix, const char *format, va_list arguments)
{
    clear_progress();
    fputs(prefix, stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void bench_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("ferry-bench: ", format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

bool bench_begin(const char *name)
{
    if (options.match && !strstr(name, options.match))
        return false;
    clear_progress();
    /* A table on its way to a log is its own progress. */
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s: %s ...", suite, name);
    else if (as_csv)
        fprintf(stderr, "%s: %s\n", suite, name);
    return true;
}

void bench_start_output(bool csv)
{
    as_csv = csv;
    if (csv)
        puts("suite,case,place,versus,unit,ferry,peer,ratio,goal,target,verdict");
}

void bench_start_suite(const char *name)
{
    suite = name;
    if (!as_csv)
        printf("\n%-50s %-5s %-22s %9s %9s %-5s %6s  %s\n", name, "place", "versus", "ferry",
               "peer", "unit", "ratio", "target");
}

/* Quoted, and never a spreadsheet's formula. */
static void put_field(const char *text)
{
    fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", stdout);
    for (; *text; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    fputs("\",", stdout);
}

static const char *place_of(int device)
{
    return device == FERRY_HOST ? "host" : bench_shares_memory(device) ? "cpu" : "gpu";
}

void bench_report(struct row row)
{
    const double ratio = row.ferry / row.peer;
    const bool judged = row.goal != NO_GOAL && !options.quick;
    const bool holds = row.goal == AT_LEAST ? ratio >= row.target : ratio <= row.target;
    const char *const verdict = !judged ? "" : holds ? "met" : "MISSED";
    const char *const goal = row.goal == AT_LEAST ? "at least" : "at most";
    rows++;
    met += judged && holds;
    missed += judged && !holds;

    clear_progress();
    if (as_csv) {
        const char *const texts[] = {suite, row.name, place_of(row.device), row.versus, row.unit};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            put_field(texts[i]);
        printf("%.6g,%.6g,%.4g,", row.ferry, row.peer, ratio);
        if (judged)
            printf("%s,%g,%s\n", goal, row.target, verdict);
        else
            puts(",,");
    } else {
        printf("%-50s %-5s %-22s %9.4g %9.4g %-5s %6.2f", row.name, place_of(row.device),
               row.versus, row.ferry, row.peer, row.unit, ratio);
        if (judged)
            printf("  %s %g %s", row.goal == AT_LEAST ? ">=" : "<=", row.target, verdict);
        putchar('\n');
    }
    fflush(stdout);
}

double bench_report_speed(const char *name, int device, const char *versus, double bytes,
                          double ferry_seconds, double peer_seconds, double at_least)
{
    bench_report((struct row){name, device, versus, "GB/s", bytes * 1e-9 / ferry_seconds,
                              bytes * 1e-9 / peer_seconds, at_least > 0 ? AT_LEAST : NO_GOAL,
                              at_least});
    return peer_seconds / ferry_seconds;
}

double bench_compare(const char *name, int device, struct contender both[2], const char *versus,
                     double bytes, double target)
{
    bench_in_turns(both, both[1].run ? 2 : 1);
    if (both[1].run)
        return bench_report_speed(name, device, versus, bytes, both[0].seconds, both[1].seconds,
                                  target);
    bench_note("%s: %.4g GB/s", name, bytes * 1e-9 / both[0].seconds);
    return 0;
}

void bench_report_cost(const char *name, int device, const char *versus, double ferry_seconds,
                       double peer_seconds, double at_most)
{
    bench_report((struct row){name, device, versus, "ns", ferry_seconds * 1e9, peer_seconds * 1e9,
                              at_most > 0 ? AT_MOST : NO_GOAL, at_most});
}

int bench_finish_output(void)
{
    if (rows == 0)
        bench_fail("no case was run");
    if (options.quick)
        bench_note("\n%d rows; a quick run judges no target", rows);
    else
        bench_note("\n%d targets met, %d missed", met, missed);
    return missed;
}
