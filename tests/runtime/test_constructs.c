/* Which of OpenMP's constructs a call of Ferry's really is. This program takes over the functions
   that compilers turn them into, and counts. */
#include "memory/helpers.h"
#include "support/child.h"

#include <dlfcn.h>
#include <omp.h>

static struct {
    atomic_int enters, exits, nowait_updates, disassociations;
} seen;

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#if FERRY_LIBOMP
enum { MAP_HOLD = 0x2000 }; /* which no directive of Ferry's sets */

#define COUNT_DATA_CONSTRUCT(name, counter)                                                        \
    void name(void *, int64_t, int32_t, void **, void **, int64_t *, int64_t *, void **, void **); \
    void name(void *location, int64_t device, int32_t count, void **bases, void **starts,          \
              int64_t *bytes, int64_t *flags, void **names, void **mappers)                        \
    {                                                                                              \
        seen.counter += count == 1 && bytes[0] > 1 && !(flags[0] & MAP_HOLD);                      \
        NEXT(name)(location, device, count, bases, starts, bytes, flags, names, mappers);          \
    }

COUNT_DATA_CONSTRUCT(__tgt_target_data_begin_mapper, enters)
COUNT_DATA_CONSTRUCT(__tgt_target_data_end_mapper, exits)
/* Its further arguments, the dependences, are not read: the task around it has them. */
COUNT_DATA_CONSTRUCT(__tgt_target_data_update_nowait_mapper, nowait_updates)
#else
enum { TARGET_NOWAIT = 1, TARGET_EXIT_DATA = 2 };

typedef void data_construct(int device, size_t count, void **starts, size_t *bytes,
                            unsigned short *kinds, unsigned flags, void **dependences);
data_construct GOMP_target_enter_exit_data, GOMP_target_update_ext;

void GOMP_target_enter_exit_data(int device, size_t count, void **starts, size_t *bytes,
                                 unsigned short *kinds, unsigned flags, void **dependences)
{
    *(flags & TARGET_EXIT_DATA ? &seen.exits : &seen.enters) += bytes[0] > 1;
    NEXT(GOMP_target_enter_exit_data)(device, count, starts, bytes, kinds, flags, dependences);
}

void GOMP_target_update_ext(int device, size_t count, void **starts, size_t *bytes,
                            unsigned short *kinds, unsigned flags, void **dependences)
{
    seen.nowait_updates += (flags & TARGET_NOWAIT) && dependences;
    NEXT(GOMP_target_update_ext)(device, count, starts, bytes, kinds, flags, dependences);
}
#endif
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int omp_target_disassociate_ptr(const void *host, int device)
{
    seen.disassociations++;
    return NEXT(omp_target_disassociate_ptr)(host, device);
}

enum { N = 1000 };
static int numbers[N];

static void a_mapping_is_enter_data_and_exit_data(void **state)
{
    (void)state;
    require_own_memory();
    memset(&seen, 0, sizeof seen);
    const int64_t allocations = GET(ferry_counter_get, 0, FERRY_COUNT_ALLOCATIONS);
    assert_ok(ferry_map(0, numbers, sizeof numbers, FERRY_TO_DEVICE));
    assert_true(seen.enters == 1 && seen.exits == 0);
    assert_int_equal(GET(ferry_counter_get, 0, FERRY_COUNT_ALLOCATIONS), allocations + 1);
    assert_ok(ferry_unmap(0, numbers, sizeof numbers, FERRY_TO_HOST));
    assert_true(seen.enters == 1 && seen.exits == 1);
    assert_int_equal(seen.disassociations, !FERRY_RUNTIME_LLVM); /* of the trial */
}

static void only_a_contiguous_update_on_a_task_stream_is_nowait(void **state)
{
    (void)state;
    require_own_memory();
    ferry_stream *const tasks = new_stream(0, FERRY_STREAM_TASKS);
    ferry_stream *const shared = new_stream(0, FERRY_STREAM_SHARED);
    /* ferry-sanitize leaves a stream's constructs as they are once the program has its token. */
    assert_ok(ferry_stream_token(tasks, &(char *){NULL}));
    ferry_view all, backwards, odd;
    assert_ok(ferry_view_init(&all, numbers, FERRY_HOST, FERRY_I32, 1, &(int64_t){N}, NULL));
    assert_ok(ferry_view_slice(&backwards, &all, 0, N - 1, N, -1));
    assert_ok(ferry_view_slice(&odd, &all, 0, 1, N / 2, 2));
    assert_ok(ferry_map(0, numbers, sizeof numbers, FERRY_TO_DEVICE));

    memset(&seen, 0, sizeof seen);
    assert_ok(ferry_update(0, numbers, sizeof numbers, FERRY_TO_DEVICE, tasks));
    assert_ok(ferry_update_view(0, &odd, FERRY_TO_DEVICE, tasks));
    assert_ok(ferry_update(0, numbers + 1, 8, FERRY_TO_HOST, tasks));
    assert_ok(ferry_update_view(0, &backwards, FERRY_TO_HOST, tasks));
    assert_ok(ferry_stream_destroy(tasks));
    assert_int_equal(seen.nowait_updates, 3);

    assert_ok(ferry_update(0, numbers, sizeof numbers, FERRY_TO_DEVICE, FERRY_NOW));
    assert_ok(ferry_update(0, numbers, sizeof numbers, FERRY_TO_DEVICE, shared));
    assert_ok(ferry_stream_destroy(shared));
    assert_int_equal(seen.nowait_updates, 3);
    assert_ok(ferry_unmap(0, numbers, sizeof numbers, FERRY_NO_COPY));
}

static void the_shape_and_the_runtime_are_told(void **state)
{
    (void)state;
    const int64_t tuned = FERRY_RUNTIME_STANDARD ? FERRY_SHAPE_PLAIN : FERRY_SHAPE_CPU;
    assert_int_equal(GET(ferry_device_get, 0, FERRY_DEVICE_SHAPE),
                     is_child() ? FERRY_SHAPE_PLAIN : tuned);
    assert_int_equal(GET(ferry_device_get, FERRY_HOST, FERRY_DEVICE_SHAPE),
                     is_child() ? FERRY_SHAPE_PLAIN : FERRY_SHAPE_CPU);
    assert_int_equal(GET(ferry_device_get, 0, FERRY_DEVICE_RUNTIME),
                     FERRY_RUNTIME_LLVM * FERRY_OPENMP_LLVM + FERRY_RUNTIME_GNU * FERRY_OPENMP_GNU);
    if (!is_child())
        RUN_CHILD("FERRY_SHAPE= Plain");
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_is_enter_data_and_exit_data),
        cmocka_unit_test(only_a_contiguous_update_on_a_task_stream_is_nowait),
        cmocka_unit_test(the_shape_and_the_runtime_are_told),
    };
    return RUN_TESTS(tests);
}
