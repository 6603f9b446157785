#include "core/trace.h"

#include "core/arithmetic.h"
#include "core/clock.h"
#include "core/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ESCAPED_BYTES = 6 * TRACK_NAME_BYTES + 1, ENTRY_BYTES = ESCAPED_BYTES + 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file;
static off_t end_of_entries;
static long process;
static int64_t origin;

/* Each entry overwrites the closing brackets and writes them again, so the file is whole JSON at
   any time, even after a crash. Numbers are printed as integers, which no locale changes. */
__attribute__((format(printf, 1, 2))) static bool append(const char *format, ...)
{
    static const char closing[] = "\n]}\n";
    char entry[ENTRY_BYTES + sizeof closing];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(entry, ENTRY_BYTES, format, arguments);
    va_end(arguments);
    memcpy(entry + length, closing, sizeof closing);
    const size_t total = (size_t)length + strlen(closing);

    pthread_mutex_lock(&lock);
    const bool written = pwrite(file, entry, total, end_of_entries) == (ssize_t)total;
    if (written)
        end_of_entries += length;
    pthread_mutex_unlock(&lock);
    return written;
}

ferry_status trace_open(const char *path)
{
    process = (long)getpid();
    origin = clock_nanoseconds();

    char name[4096];
    const char *const mark = strstr(path, "%p");
    const int length =
        mark ? snprintf(name, sizeof name, "%.*s%ld%s", (int)(mark - path), path, process, mark + 2)
             : snprintf(name, sizeof name, "%s", path);
    errno = ENAMETOOLONG;
    file = (size_t)length < sizeof name
               ? open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666)
               : -1;
    if (file < 0 || !append("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":"
                            "\"process_name\",\"pid\":%ld,\"args\":{\"name\":\"Ferry\"}}",
                            process))
        return FAIL(FERRY_ERR_SETTING, "FERRY_TRACE is \"%.300s\", which cannot be written: %s",
                    path, strerror(errno));
    return FERRY_OK;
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

static void escape(char *out, const char *name)
{
    const unsigned char *const text = (const unsigned char *)name;
    for (int at = 0; text[at];) {
        const int length = utf8_length(text + at);
        const int consumed = length ? length : 1;
        if (at + consumed > TRACK_NAME_BYTES)
            break;
        if (!length || text[at] < ' ' || text[at] == '"' || text[at] == '\\') {
            out += snprintf(out, 7, "\\u%04x", length ? text[at] : 0xFFFDU);
        } else {
            memcpy(out, text + at, (size_t)length);
            out += length;
        }
        at += consumed;
    }
    *out = '\0';
}

void trace_name_track(uint64_t track, const char *name)
{
    char escaped[ESCAPED_BYTES];
    escape(escaped, name);
    append(",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%ld,\"tid\":%" PRIu64
           ",\"args\":{\"name\":\"%s\"}}",
           process, track, escaped);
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
    if (!track) {
        char name[48];
        (void)snprintf(name, sizeof name, "FERRY_NOW on thread %" PRIu64, caller.id);
        track = trace_new_track(name);
    }
    return track;
}

void trace_operation(uint64_t track, const char *call, int64_t start, int64_t bytes,
                     ferry_status status)
{
    const int64_t duration = max64(clock_nanoseconds() - start, 1);
    const int64_t since = start - origin;
    const int64_t megabytes_a_second = (int64_t)((double)bytes * 1e3 / (double)duration);
    append(",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%ld,\"tid\":%" PRIu64 ",\"ts\":%" PRId64
           ".%03d,\"dur\":%" PRId64 ".%03d,\"args\":{\"bytes\":%" PRId64 ",\"GB/s\":%" PRId64
           ".%03d,\"status\":\"%s\"}}",
           call, process, track, since / 1000, (int)(since % 1000), duration / 1000,
           (int)(duration % 1000), bytes, megabytes_a_second / 1000,
           (int)(megabytes_a_second % 1000), ferry_status_name(status));
}
