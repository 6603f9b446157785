#include "core/trace.h"

#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/entry.h"
#include "core/ranges.h"
#include "core/ranks.h"
#include "core/trace_file.h"

#include <ferry/memory.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static long process;
static int64_t origin; /* by clock_nanoseconds() */
static _Thread_local struct trace_slice *running;
static _Thread_local int64_t issued;

struct entry {
    size_t length;
    char text[TRACE_ENTRY_BYTES];
};

_Static_assert(6 * NAME_TEXT_BYTES + 330 < TRACE_ENTRY_BYTES &&
                   6 * FORMULA_TEXT_BYTES + KERNEL_TEXT_BYTES + 500 < TRACE_ENTRY_BYTES,
               "an entry holds a user's name, or else a formula and its kernel, and its numbers");

/* Numbers are printed as integers, which no locale changes. */
__attribute__((format(printf, 2, 3))) static void print(struct entry *entry, const char *format,
                                                        ...)
{
    const size_t room = sizeof entry->text - entry->length;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(entry->text + entry->length, room, format, arguments);
    va_end(arguments);
    entry->length += (size_t)min64(length, (int64_t)room - 1);
}

static void print_thousandths(struct entry *entry, const char *key, int64_t value)
{
    print(entry, "\"%s\":%" PRId64 ".%03d,", key, value / 1000, (int)(value % 1000));
}

/* The length of the well-formed UTF-8 sequence at `text`, or 0. */
static int utf8_length(const unsigned char *text)
{
    const unsigned lead = text[0];
    if (lead < 0xC2 || lead > 0xF4)
        return lead < 0x80;
    const int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (text[1] < least || text[1] > most)
        return 0;
    for (int i = 2; i < length; i++)
        if ((text[i] & 0xC0U) != 0x80)
            return 0;
    return length;
}

/* Prints the whole characters in the first `most` bytes, for inside a string. True if that is all.
 */
static bool print_text(struct entry *entry, const char *users_text, int most)
{
    const unsigned char *const text = (const unsigned char *)users_text;
    for (int at = 0; text[at];) {
        const int length = utf8_length(text + at);
        const int consumed = length ? length : 1;
        if (at + consumed > most)
            return false;
        if (!length || text[at] < ' ' || text[at] == '"' || text[at] == '\\') {
            print(entry, "\\u%04x", length ? text[at] : 0xFFFDU);
        } else {
            memcpy(entry->text + entry->length, text + at, (size_t)length);
            entry->length += (size_t)length;
        }
        at += consumed;
    }
    return true;
}

static void print_device(struct entry *entry, int device)
{
    if (device == FERRY_HOST)
        print(entry, "host");
    else
        print(entry, "device %d", device);
}

static void submit(const struct entry *entry)
{
    /* A callback that forks returns in the child too. */
    if (!process_was_forked())
        trace_file_append(entry->text, entry->length);
}

/* Times count from a round date, which processes agree on without talking. It is a recent one, as
   viewers read microseconds into doubles. Returns it, in seconds since 1970. */
static int64_t choose_origin(void)
{
    enum { ROUND_SECONDS = 1000000 };
    int64_t date = 0, narrowest = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) { /* the thread may lose its core in one */
        struct timespec now;
        const int64_t before = clock_nanoseconds();
        (void)clock_gettime(CLOCK_REALTIME, &now);
        const int64_t gap = clock_nanoseconds() - before;
        if (gap < narrowest) {
            narrowest = gap;
            date = now.tv_sec - now.tv_sec % ROUND_SECONDS;
            origin = before - (now.tv_sec - date) * 1000000000 - now.tv_nsec;
        }
    }
    return date;
}

/* ferry-trace-merge and ferry-trace-summary rely on this layout, and on one entry a line. */
ferry_status trace_open(const char *path)
{
    process = (long)getpid();
    const int rank = launcher_ranks().global;
    struct entry opening = {0};
    print(&opening,
          "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"origin\":%" PRId64 "},\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%ld,\"args\":{\"name\":",
          choose_origin(), process);
    if (rank == NO_RANK)
        print(&opening, "\"Ferry\"}}");
    else
        print(&opening,
              "\"rank %d\"}},\n{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":%ld,"
              "\"args\":{\"sort_index\":%d}}",
              rank, process, rank);

    static char last_words[160];
    (void)snprintf(last_words, sizeof last_words,
                   ",\n{\"ph\":\"M\",\"name\":\"process_labels\",\"pid\":%ld,\"args\":{\"labels\":"
                   "\"cut short: the file could not grow\"}}",
                   process);
    return trace_file_open(path, rank, opening.text, last_words);
}

/* This runs after the functions of atexit, one of which finishes the streams' work. */
__attribute__((destructor)) static void trace_close(void)
{
    if (!settings.trace_path)
        return;
    ranges_end_all();
    trace_file_close();
}

void trace_name_track(uint64_t track, const char *name)
{
    struct entry entry;
    entry.length = 0;
    print(&entry,
          ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%ld,\"tid\":%" PRIu64
          ",\"args\":{\"name\":\"",
          process, track);
    (void)print_text(&entry, name, NAME_TEXT_BYTES);
    print(&entry, "\"}}");
    submit(&entry);
}

uint64_t trace_new_track(const char *name)
{
    static _Atomic uint64_t last_track;
    const uint64_t track = ++last_track;
    trace_name_track(track, name);
    return track;
}

uint64_t trace_thread_track(void)
{
    static _Thread_local uint64_t track;
    if (running)
        return running->track;
    if (!track) {
        char name[48] = "helper thread";
        if (caller.id)
            (void)snprintf(name, sizeof name, "host thread %" PRIu64, caller.id);
        track = trace_new_track(name);
    }
    return track;
}

int64_t trace_now(void)
{
    static _Thread_local int64_t last;
    last = max64(clock_nanoseconds(), last + 1);
    return last;
}

/* Prints a slice that has just ended, up to the first of its arguments. Returns its duration. */
static int64_t print_slice(struct entry *entry, const char *category, const char *name,
                           int64_t start)
{
    const int64_t duration = max64(trace_now() - start, 1);
    entry->length = 0;
    print(entry, ",\n{\"ph\":\"X\",\"name\":\"");
    (void)print_text(entry, name ? name : "ferry", NAME_TEXT_BYTES);
    print(entry, "\",\"cat\":\"%s\",\"pid\":%ld,\"tid\":%" PRIu64 ",", category, process,
          trace_thread_track());
    print_thousandths(entry, "ts", start - origin);
    print_thousandths(entry, "dur", duration);
    print(entry, "\"args\":{");
    return duration;
}

void trace_operation_begin(struct trace_slice *slice, uint64_t track, int64_t start)
{
    *slice =
        (struct trace_slice){.outer = running, .track = track, .call = caller.call, .start = start};
    running = slice;
}

void trace_note_direction(int dst_device, int src_device)
{
    if (!running)
        return;
    const bool same = running->dst_device == dst_device && running->src_device == src_device;
    running->directions = running->directions == 0 || (running->directions == 1 && same) ? 1 : 2;
    running->dst_device = dst_device;
    running->src_device = src_device;
}

void trace_note_formula(const char *text)
{
    if (running)
        (void)snprintf(running->formula, sizeof running->formula, "%s", text);
}

void trace_note_issued(int64_t bytes)
{
    issued += bytes;
}

int64_t trace_issued(void)
{
    return issued;
}

static void print_counts(struct entry *entry, const struct trace_slice *slice)
{
    if (slice->launches)
        print(entry, "\"launches\":%" PRId64 ",", slice->launches);
    if (slice->transfers)
        print(entry, "\"transfers\":%" PRId64 ",\"transferred\":%" PRId64 ",", slice->transfers,
              slice->transferred);
}

static void add_counts(int launches, int transfers, int64_t transferred)
{
    struct trace_slice alone = {.launches = 0};
    struct trace_slice *const slice = running ? running : &alone;
    slice->launches += launches;
    slice->transfers += transfers;
    slice->transferred += transferred;
    if (running)
        return;
    struct entry entry;
    entry.length = 0;
    print(&entry, ",\n{\"ph\":\"i\",\"name\":\"%s\",\"pid\":%ld,\"tid\":%" PRIu64 ",",
          launches ? "launch" : "transfer", process, trace_thread_track());
    print_thousandths(&entry, "ts", trace_now() - origin);
    print(&entry, "\"args\":{");
    print_counts(&entry, slice);
    entry.length--;
    print(&entry, "}}");
    submit(&entry);
}

void trace_note_launch(void)
{
    add_counts(1, 0, 0);
}

void trace_note_transfer(int dst_device, int src_device, size_t bytes)
{
    trace_note_direction(dst_device, src_device);
    if (dst_device != FERRY_HOST || src_device != FERRY_HOST)
        add_counts(0, 1, (int64_t)bytes);
}

void trace_note_kernel(const char *text)
{
    if (!running || strncmp(running->kernel, "interpreted", strlen("interpreted")) == 0)
        return;
    (void)snprintf(running->kernel, sizeof running->kernel, "%s", text);
    /* It may quote a compiler, and there is no room for escapes. */
    for (char *at = running->kernel; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            *at = '?';
}

static void print_direction(struct entry *entry, const struct trace_slice *slice)
{
    print(entry, "\"direction\":\"");
    if (slice->directions > 1) {
        print(entry, "several");
    } else if (slice->src_device == slice->dst_device) {
        print(entry, "within ");
        print_device(entry, slice->dst_device);
    } else {
        print_device(entry, slice->src_device);
        print(entry, " to ");
        print_device(entry, slice->dst_device);
    }
    print(entry, "\",");
}

void trace_operation_end(struct trace_slice *slice, int64_t bytes, ferry_status status)
{
    struct entry entry;
    const int64_t duration = print_slice(&entry, "operation", slice->call, slice->start);
    running = slice->outer;
    if (slice->kernel[0])
        print(&entry, "\"kernel\":\"%s\",", slice->kernel);
    if (slice->formula[0]) {
        print(&entry, "\"formula\":\"");
        const bool whole = print_text(&entry, slice->formula, FORMULA_TEXT_BYTES);
        print(&entry, "%s\",", whole ? "" : "...");
    } else if (slice->directions) {
        print_direction(&entry, slice);
    }
    print(&entry, "\"bytes\":%" PRId64 ",", bytes);
    print_counts(&entry, slice);
    print_thousandths(&entry, "GB/s", (int64_t)((double)bytes * 1e3 / (double)duration));
    print(&entry, "\"status\":\"%s\"}}", ferry_status_name(status));
    submit(&entry);
}

void trace_range(int64_t start, const char *name, int64_t bytes)
{
    struct entry entry;
    (void)print_slice(&entry, "range", name, start);
    /* Some viewers would add arguments to the name, even empty ones. */
    entry.length -= strlen("\"args\":{");
    print(&entry, "\"bytes\":%" PRId64 "}", bytes);
    submit(&entry);
}

void trace_waited(int64_t start, const char *awaited)
{
    if (!start)
        return;
    struct entry entry;
    (void)print_slice(&entry, "wait", caller.call, start);
    print(&entry, "\"waits for\":\"%s\"}}", awaited);
    submit(&entry);
}

static void finish_memory_slice(struct entry *entry, int device, int kind, uintptr_t block)
{
    print(entry, "\"kind\":\"%s\",\"for\":\"",
          kind == FERRY_MEM_DEVICE   ? "device"
          : kind == FERRY_MEM_PINNED ? "pinned"
                                     : "unified");
    print_device(entry, device);
    if (block)
        print(entry, "\",\"block\":\"%#" PRIxPTR "\"}}", block);
    else
        print(entry, "\",\"block\":\"refused\"}}");
    submit(entry);
}

void trace_allocated(int64_t start, int device, int kind, size_t bytes, uintptr_t block)
{
    if (!start)
        return;
    struct entry entry;
    (void)print_slice(&entry, "allocate", caller.call, start);
    print(&entry, "\"allocates\":%zu,", bytes);
    finish_memory_slice(&entry, device, kind, block);
}

void trace_freed(int64_t start, int device, int kind, uintptr_t block)
{
    if (!start)
        return;
    struct entry entry;
    (void)print_slice(&entry, "free", caller.call, start);
    finish_memory_slice(&entry, device, kind, block);
}
