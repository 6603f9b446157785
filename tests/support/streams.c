#include "support/streams.h"

#include <stdlib.h>
#include <time.h>

ferry_stream *new_stream(int device, unsigned flags)
{
    ferry_stream *stream = NULL;
    assert_ok(ferry_stream_create(device, flags, &stream));
    return stream;
}

ferry_stream *default_stream(int device)
{
    ferry_stream *stream = NULL;
    assert_ok(ferry_stream_default(device, &stream));
    return stream;
}

ferry_event *new_event(void)
{
    ferry_event *event = NULL;
    assert_ok(ferry_event_create(0, &event));
    return event;
}

bool stream_is_deferred(const ferry_stream *stream)
{
    int64_t deferred;
    assert_ok(ferry_stream_get(stream, FERRY_STREAM_DEFERRED, &deferred));
    return deferred;
}

bool task_streams_are_deferred(void)
{
    ferry_stream *const stream = new_stream(FERRY_HOST, FERRY_STREAM_TASKS);
    const bool deferred = stream_is_deferred(stream);
    assert_ok(ferry_stream_destroy(stream));
    return deferred;
}

bool stream_is_done(ferry_stream *stream)
{
    int done;
    assert_ok(ferry_stream_query(stream, &done));
    return done;
}

bool event_is_done(ferry_event *event)
{
    int done;
    assert_ok(ferry_event_query(event, &done));
    return done;
}

void sleep_ms(int64_t milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

bool await(const atomic_int *number, int value)
{
    for (int waited = 0; *number < value && waited < 100000; waited++)
        sleep_ms(1);
    return *number >= value;
}

void settle(void)
{
    sleep_ms(15);
}

static int wait_at_gate(void *gate)
{
    return !await(gate, 1);
}

void queue_gate(ferry_stream *stream, atomic_int *gate)
{
    assert_ok(ferry_stream_call(wait_at_gate, gate, 0, stream));
}

static int doze(void *milliseconds)
{
    sleep_ms(*(int *)milliseconds);
    return 0;
}

void queue_sleep(ferry_stream *stream, int milliseconds)
{
    assert_ok(ferry_stream_call(doze, &milliseconds, sizeof milliseconds, stream));
}

static int increment(void *number)
{
    ++*(atomic_int *)number;
    return 0;
}

void queue_increment(ferry_stream *stream, atomic_int *number)
{
    assert_ok(ferry_stream_call(increment, number, 0, stream));
}

static int give_code(void *code)
{
    return *(int *)code;
}

void queue_failure(ferry_stream *stream, int code)
{
    assert_ok(ferry_stream_call(give_code, &code, sizeof code, stream));
}

struct turn {
    atomic_int *number;
    int value;
};

static int take_turn(void *argument)
{
    const struct turn *const turn = argument;
    return (*turn->number)++ != turn->value;
}

void queue_turn(ferry_stream *stream, atomic_int *number, int value)
{
    assert_ok(
        ferry_stream_call(take_turn, &(struct turn){number, value}, sizeof(struct turn), stream));
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static const char *last_error;
static struct request {
    bool started;
    int (*function)(void *); /* null when done */
    void *argument;
    int result;
} requests[OTHER_THREADS];

static void *serve(void *argument)
{
    struct request *const request = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!request->function)
            pthread_cond_wait(&changed, &lock);
        request->result = request->function(request->argument);
        request->function = NULL;
        last_error = ferry_last_error();
        pthread_cond_broadcast(&changed);
    }
    return NULL;
}

int on_thread(int thread, int (*function)(void *), void *argument)
{
    struct request *const request = &requests[thread];
    pthread_t id;
    if (!request->started)
        assert_int_equal(pthread_create(&id, NULL, serve, request), 0);
    pthread_mutex_lock(&lock);
    *request = (struct request){true, function, argument, 0};
    pthread_cond_broadcast(&changed);
    while (request->function)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return request->result;
}

const char *other_threads_error(void)
{
    return last_error;
}
