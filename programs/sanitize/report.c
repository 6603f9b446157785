#include "sanitize/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/count.h"
#include "core/ranks.h"
#include "sanitize/blocks.h"
#include "sanitize/guards.h"

enum { MAX_REPORTS = 50, MAX_LEAK_REPORTS = 10 };

static struct written {
    enum finding_kind kind;
    struct site site, other;
} written[MAX_REPORTS + MAX_LEAK_REPORTS];

static int written_count, leak_reports;
static _Atomic int64_t errors;
static _Atomic pid_t failed_process; /* a child does not inherit its parent's errors */

/* A report leaves in one write, so that those of several ranks do not mix. */
static FILE *out;
static char *text;
static size_t length;

bool kind_is_skipped(enum finding_kind kind)
{
    return (options.skipped | strict_state.allowed) >> kind & 1;
}

static void name_process(char *name, size_t capacity)
{
    const int rank = launcher_ranks().global;
    (void)snprintf(name, capacity, rank == NO_RANK ? "ferry-sanitize" : "ferry-sanitize, rank %d",
                   rank);
}

void report_note(const char *format, ...)
{
    char name[48], note[512];
    name_process(name, sizeof name);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    (void)dprintf(STDERR_FILENO, "%s: %s\n", name, note);
}

static bool is_new(const struct written *finding)
{
    for (int i = 0; i < written_count; i++) {
        const struct written *const old = &written[i];
        if (old->kind == finding->kind && ((sites_equal(&old->site, &finding->site) &&
                                            sites_equal(&old->other, &finding->other)) ||
                                           (sites_equal(&old->site, &finding->other) &&
                                            sites_equal(&old->other, &finding->site))))
            return false;
    }
    return true;
}

bool report(enum finding_kind kind, const struct site *site, const struct site *other,
            const char *format, ...)
{
    strict_state.findings[kind]++;
    if (kind_is_skipped(kind))
        return false;
    const bool is_error = kind != FINDING_LEAK;
    if (is_error) {
        errors++;
        failed_process = getpid();
    }
    const struct written finding = {kind, *site, other ? *other : (struct site){.frame = {0}}};
    if ((is_error ? written_count - leak_reports == MAX_REPORTS
                  : leak_reports == MAX_LEAK_REPORTS) ||
        !is_new(&finding))
        return false;
    out = open_memstream(&text, &length);
    if (!out)
        return false;
    written[written_count++] = finding;
    leak_reports += !is_error;
    char name[48];
    name_process(name, sizeof name);
    (void)fprintf(out, "%s: %s [%s]: ", name, is_error ? "error" : "warning", finding_names[kind]);
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(out, format, arguments);
    va_end(arguments);
    (void)fputs(".\n", out);
    return true;
}

enum { PHRASE_BYTES = 1024 };

const char *phrase(const char *format, ...)
{
    static char phrases[16][PHRASE_BYTES];
    static size_t count;
    char *const words = phrases[count++ % COUNT_OF(phrases)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(words, PHRASE_BYTES, format, arguments);
    va_end(arguments);
    return words;
}

/* The user's text stays on its line, and sends the terminal no command. */
const char *quoted(const char *name)
{
    char plain[PHRASE_BYTES - 128] = "", *end = plain;
    for (const unsigned char *c = (const unsigned char *)name;
         c && *c && end + 5 < plain + sizeof plain; c++)
        end += snprintf(end, 5,
                        *c < ' ' || *c == 0x7F    ? "\\x%02x"
                        : *c == '"' || *c == '\\' ? "\\%c"
                                                  : "%c",
                        *c);
    return name ? phrase(" \"%s\"", plain) : "";
}

const char *device_name(int device)
{
    return device == FERRY_HOST ? "the host" : phrase("device %d", device);
}

const char *step_name(const struct step *step)
{
    const struct lane *const lane = step->lane;
    const char *const call =
        phrase("%s%s", step->call, step->is_now && step->run ? " with FERRY_NOW" : "");
    const char *const stream = lane->is_default
                                   ? phrase("the default stream of %s", device_name(lane->device))
                                   : phrase("stream %" PRId64, lane->number);
    return lane->stream ? phrase("%s %son %s%s", call, step->is_now ? "in a callback " : "", stream,
                                 quoted(lane->name))
                        : call;
}

const char *block_name(const struct block *block)
{
    return !block ? "host memory"
                  : phrase("%s%s",
                           block->mapped  ? "a mapped array"
                           : block->label ? "the block"
                                          : "a block",
                           quoted(block->label));
}

void report_place(const char *what, const struct site *site)
{
    (void)fprintf(out, "    %s\n", what);
    site_print(out, site);
}

void report_step(const struct step *step, const char *verb)
{
    report_place(phrase("%s %s", step_name(step), verb), &step->site);
}

void report_end(const struct block *block, const void *address, const char *cure)
{
    static const char *const kinds[] = {[FERRY_MEM_DEVICE] = "device",
                                        [FERRY_MEM_PINNED] = "pinned",
                                        [FERRY_MEM_UNIFIED] = "unified"};
    if (block) {
        const char *const name = block->mapped
                                     ? phrase("the copy of the array at %p", (void *)block->mapped)
                                     : "the block";
        const char *const byte =
            address ? phrase(", met at byte %td", (const char *)address - block->range.start) : "";
        report_place(phrase("%s%s is %" PRId64 " bytes of %s memory for %s at %p%s; it was %s",
                            name, quoted(block->label), block->range.bytes, kinds[block->kind],
                            device_name(block->device), (void *)block->range.start, byte,
                            block->mapped ? "mapped" : "allocated"),
                     &block->born);
        if (block->is_freed)
            report_place(block->mapped ? "and unmapped" : "and freed", &block->died);
    } else if (address) {
        (void)fprintf(out, "    the memory, at %p, is in no block of Ferry's\n", address);
    }
    (void)fprintf(out, "    To mend it: %s.\n", cure);
    (void)fclose(out);
    (void)!write(STDERR_FILENO, text, length);
    free(text);
}

static int final_status(int status)
{
    if (failed_process != getpid())
        return status;
    failed_process = 0;
    const int shown = written_count - leak_reports;
    report_note("%" PRId64 " error%s, in %s%d report%s", errors, errors == 1 ? "" : "s",
                shown == MAX_REPORTS ? "more than these " : "", shown, shown == 1 ? "" : "s");
    return status & 0xFF ? status : EXIT_FAILURE;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
EXPORT void _exit(int status)
{
    LIBC(_exit)(final_status(status));
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier) */

EXPORT void quick_exit(int status)
{
    LIBC(quick_exit)(final_status(status));
    __builtin_unreachable();
}

static void finish(int status, void *unused)
{
    (void)unused;
    if (!checks_are_on())
        return;
    tool_lock();
    guards_abandon(false);
    if (!kind_is_skipped(FINDING_LEAK))
        blocks_report_leaks();
    tool_unlock();
    if (failed_process == getpid()) {
        (void)fflush(NULL);
        _exit(status);
    }
}

/* A handler from so early runs after the destructors, which free blocks and flush Fortran's files.
 */
__attribute__((constructor)) static void prepare_for_exit(void)
{
    (void)LIBC(_exit); /* a signal handler, or a child of vfork, could not look it up */
    (void)on_exit(finish, NULL);
}
