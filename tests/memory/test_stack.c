/* The stack that calls take from their thread, which docs/threads.md states. */
#include "support/support.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 600, STATED_BYTES = 48 << 10, STACK_BYTES = 1 << 20, UNTOUCHED = 0xA5 };

struct trial {
    int device;
    double *x, *y, total;
    ferry_stream *stream;
    char *stack;
    size_t room, used;
    ferry_status status;
};

__attribute__((noinline)) static ferry_status make_calls(struct trial *trial)
{
    const ferry_view x = *FERRY_ARRAY(trial->x, trial->device, N, N);
    ferry_view y = *FERRY_ARRAY(trial->y, trial->device, N, N);
    ferry_stream *const stream = trial->stream;
    return FERRY_FILL(trial->x, trial->device, N * N, 3.0, stream) ||
           ferry_view_permute(&y, &y, (int[]){1, 0}) || ferry_copy(&y, &x, stream) ||
           ferry_copy_batch(1, &y, &x, stream) ||
           ferry_dgemv(trial->device, 'T', N, N, 0, trial->y, N, trial->y, 1, 1, trial->x, 1,
                       stream) ||
           FERRY_EVAL(stream, "x = x*y + x/3; t = sum(x)", &x, &y,
                      FERRY_ARRAY(&trial->total, FERRY_HOST, 1)) ||
           ferry_stream_sync(stream);
}

/* The thread's own data is at the top of its stack, so the room is counted from here. */
static void *call_with_little_room(void *argument)
{
    struct trial *const trial = argument;
    const char *const here = __builtin_frame_address(0);
    volatile char filler[(size_t)(here - trial->stack) - trial->room];
    filler[0] = 0;
    trial->status = make_calls(trial) + filler[0];
    size_t untouched = 0;
    while ((unsigned char)trial->stack[untouched] == UNTOUCHED)
        untouched++;
    trial->used = trial->room - untouched;
    return NULL;
}

static void calls_fit_the_stated_stack(void **state)
{
    (void)state;
#ifdef INSTRUMENTED
    skip_because("a sanitizer makes frames larger");
#endif
    const int sides[] = {test_device(), FERRY_HOST};
    char *const stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(stack != MAP_FAILED);
    for (int i = 0; i < 4; i++) {
        /* A little more room than is stated, so that too deep a call is measured. */
        struct trial trial = {.device = sides[i % 2], .stack = stack, .room = 62 << 10};
        trial.x = device_alloc(trial.device, sizeof(double[N][N]));
        trial.y = device_alloc(trial.device, sizeof(double[N][N]));
        if (i >= 2)
            assert_ok(ferry_stream_create(trial.device, FERRY_STREAM_SHARED, &trial.stream));
        memset(stack, UNTOUCHED, STACK_BYTES);
        pthread_attr_t attributes;
        pthread_t thread;
        assert_int_equal(pthread_attr_init(&attributes), 0);
        assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
        assert_int_equal(pthread_create(&thread, &attributes, call_with_little_room, &trial), 0);
        assert_int_equal(pthread_join(thread, NULL), 0);
        pthread_attr_destroy(&attributes);
        assert_int_equal(trial.status, FERRY_OK);
        assert_true(trial.total == 10.0 * N * N);
        print_message("it took %zu bytes\n", trial.used);
        assert_in_range(trial.used, 1, STATED_BYTES);
        assert_ok(ferry_stream_destroy(trial.stream));
        assert_ok(ferry_free(trial.x));
        assert_ok(ferry_free(trial.y));
    }
    assert_int_equal(munmap(stack, STACK_BYTES), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_fit_the_stated_stack)};
    return RUN_TESTS(tests);
}
