#include "sanitize/tool.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/cancel.h"
#include "sanitize/guards.h"

struct options options;
THREAD_LOCAL volatile int holds_tool_lock;

static bool checking;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;

/* A child has none of the threads that would finish its parent's work. */
static void stop_in_child(void)
{
    if (checking && pthread_mutex_trylock(&mutex) == 0) {
        checking = false;
        guards_abandon(true);
    }
    checking = false;
    pthread_mutex_init(&mutex, NULL);
}

static void read_options(void)
{
    const char *rest = getenv(OPTIONS_VARIABLE);
    char word[256];
    for (int length = 0; rest && sscanf(rest, "%255s%n", word, &length) == 1; rest += length) {
        const char *const problem = option_parse(&options, word);
        if (problem) {
            (void)fprintf(stderr, "ferry-sanitize: %s in " OPTIONS_VARIABLE ": %s\n", word,
                          problem);
            _exit(EXIT_FAILURE);
        }
    }
}

/* Another library's constructor may call Ferry before this library's have run. */
__attribute__((constructor)) static void start(void)
{
    static bool started;
    if (started)
        return;
    started = true;
    read_options();
    strict_state.cap = options.device_memory;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_atfork(NULL, NULL, stop_in_child);
    checking = options.skipped != ALL_FINDINGS;
}

bool checks_are_on(void)
{
    start();
    return checking;
}

/* A signal's handler must never find the mutex held by its own thread with a count of 0. */
void tool_lock(void)
{
    if (holds_tool_lock++ == 0)
        pthread_mutex_lock(&mutex);
}

void tool_unlock(void)
{
    if (holds_tool_lock == 1)
        pthread_mutex_unlock(&mutex);
    holds_tool_lock--;
}

bool tool_await(int64_t deadline)
{
    const struct timespec until = {deadline / 1000000000, deadline % 1000000000};
    const int before = cancel_hold();
    const int error = pthread_cond_timedwait(&changed, &mutex, &until);
    cancel_restore(before);
    return !error;
}

void tool_announce(void)
{
    pthread_cond_broadcast(&changed);
}

void violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("ferry-sanitize: error: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *tool_resize(void *memory, size_t bytes)
{
    void *const resized = realloc(memory, bytes ? bytes : 1);
    if (!resized)
        violation("no memory is left for the checks' records");
    return resized;
}

void *tool_alloc(size_t bytes)
{
    return memset(tool_resize(NULL, bytes), 0, bytes);
}

void replace_text(char **place, const char *text)
{
    free(*place);
    *place = text && *text ? memcpy(tool_alloc(strlen(text) + 1), text, strlen(text)) : NULL;
}
