#include "sanitize/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/ranks.h"
#include "sanitize/blocks.h"
#include "sanitize/guards.h"
#include "sanitize/step.h"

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
static bool in_sentence;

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

bool report_begin(enum finding_kind kind, const struct site *site, const struct site *other)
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
    in_sentence = true;
    return true;
}

void report_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(out, format, arguments);
    va_end(arguments);
}

static void begin_line(void)
{
    report_text(in_sentence ? ".\n    " : "    ");
    in_sentence = false;
}

/* The user's text stays on its line, and sends the terminal no command. */
void report_quoted(const char *name)
{
    if (!name)
        return;
    report_text(" \"");
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        report_text(*c < ' ' || *c == 0x7F    ? "\\x%02x"
                    : *c == '"' || *c == '\\' ? "\\%c"
                                              : "%c",
                    *c);
    report_text("\"");
}

void report_device(int device)
{
    if (device == FERRY_HOST)
        report_text("the host");
    else
        report_text("device %d", device);
}

void report_step_name(const struct step *step)
{
    const struct lane *const lane = step->lane;
    report_text(!step->is_now ? "%s " : step->run ? "%s with FERRY_NOW" : "%s", step->call);
    if (!lane->stream && step->is_now)
        return;
    report_text(step->is_now ? " in a callback on " : "on ");
    if (lane->is_default) {
        report_text("the default stream of ");
        report_device(lane->device);
    } else {
        report_text("stream %" PRId64, lane->number);
    }
    report_quoted(lane->name);
}

void report_block_name(const struct block *block)
{
    report_text(!block          ? "host memory"
                : block->mapped ? "a mapped array"
                : block->label  ? "the block"
                                : "a block");
    report_quoted(block ? block->label : NULL);
}

void report_place(const char *what, const struct site *site)
{
    begin_line();
    report_text("%s\n", what);
    site_print(out, site);
}

void report_step(const struct step *step, const char *verb)
{
    begin_line();
    report_step_name(step);
    report_text(" %s\n", verb);
    site_print(out, &step->site);
}

void report_block(const struct block *block, const void *address)
{
    begin_line();
    if (!block) {
        report_text("the memory, at %p, is in no block of Ferry's\n", address);
        return;
    }
    report_text(block->mapped ? "the copy of the array at %p" : "the block", (void *)block->mapped);
    report_quoted(block->label);
    report_text(" is %" PRId64 " bytes of %s memory for ", block->range.bytes,
                block->kind == FERRY_MEM_DEVICE   ? "device"
                : block->kind == FERRY_MEM_PINNED ? "pinned"
                                                  : "unified");
    report_device(block->device);
    report_text(" at %p", (void *)block->range.start);
    if (address)
        report_text(", met at byte %td", (const char *)address - block->range.start);
    report_text("; it was %s\n", block->mapped ? "mapped" : "allocated");
    site_print(out, &block->born);
    if (block->is_freed)
        report_place(block->mapped ? "and unmapped" : "and freed", &block->died);
}

void report_end(const char *cure)
{
    begin_line();
    report_text("To mend it: %s.\n", cure);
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
