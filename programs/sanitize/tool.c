#include "sanitize/tool.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sanitize/arena.h"
#include "sanitize/guards.h"

struct options options;
THREAD_LOCAL bool holds_tool_lock;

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
}

static void read_options(void)
{
    const char *rest = getenv(OPTIONS_VARIABLE);
    while (rest && *(rest += strspn(rest, " "))) {
        char word[256];
        const size_t length = strcspn(rest, " ");
        (void)snprintf(word, sizeof word, "%.*s", (int)length, rest);
        const char *const problem = option_parse(&options, word);
        if (problem) {
            (void)fprintf(stderr, "ferry-sanitize: %s in " OPTIONS_VARIABLE ": %s\n", word,
                          problem);
            _exit(EXIT_FAILURE);
        }
        rest += length;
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

void tool_lock(void)
{
    pthread_mutex_lock(&mutex);
    holds_tool_lock = true;
}

void tool_unlock(void)
{
    holds_tool_lock = false;
    pthread_mutex_unlock(&mutex);
}

void tool_await(int64_t deadline)
{
    const struct timespec until = {deadline / 1000000000, deadline % 1000000000};
    (void)pthread_cond_timedwait(&changed, &mutex, &until);
}

void tool_announce(void)
{
    pthread_cond_broadcast(&changed);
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
    *place = text ? memcpy(tool_alloc(strlen(text) + 1), text, strlen(text)) : NULL;
}
