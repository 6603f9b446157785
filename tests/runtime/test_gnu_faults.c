/* The faults of libgomp that Ferry works round, each shown in plain OpenMP and then absent from
 * Ferry. The log says if a newer libgomp no longer needs a workaround. */
#include "support/support.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

static void a_copy_between_devices_is_refused(void **state)
{
    (void)state;
    const int first = test_device(), second = second_test_device();
    enum { MOST = (3 << 20) + 5 };
    unsigned char *const data = malloc(MOST);
    assert_non_null(data);
    for (size_t i = 0; i < MOST; i++)
        data[i] = (unsigned char)(i % 251);
    void *const src = device_clone(first, data, MOST);

    static const size_t sizes[] = {1, 4096, 4097, 1 << 20, MOST};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const size_t bytes = sizes[i / 2];
        void *const dst = device_alloc(second, bytes);
        const int refusal = omp_target_memcpy(dst, src, bytes, 0, 0, second, first);
        if (refusal)
            assert_int_equal(refusal, EINVAL);
        else
            print_message("mended: libgomp copies between devices\n");

        strict_fail(STRICT_HOST_ALLOC, (int64_t)(i % 2));
        assert_ok(ferry_memcpy(dst, second, src, first, bytes, FERRY_NOW));
        strict_fail(STRICT_HOST_ALLOC, 0);
        assert_device_equal(second, dst, data, bytes);
        assert_ok(ferry_free(dst));
    }
    assert_ok(ferry_free(src));
    free(data);
}

static volatile bool ran;

static int note_run(void *unused)
{
    (void)unused;
    ran = true;
    return 0;
}

static void a_deferred_task_waits_for_its_creator(void **state)
{
    (void)state;
    ran = false;
#pragma omp target nowait map(tofrom : ran) if (0)
    ran = true;
    usleep(20000);
    if (ran)
        print_message("mended: libgomp runs a task before its creator waits\n");
#pragma omp taskwait
    assert_true(ran);

    ran = false;
    ferry_stream *stream;
    assert_ok(ferry_stream_create(test_device(), FERRY_STREAM_TASKS, &stream));
    assert_ok(ferry_stream_call(note_run, NULL, 0, stream));
    for (int i = 0; i < 10000 && !ran; i++)
        usleep(1000);
    assert_true(ran);
    assert_ok(ferry_stream_destroy(stream));
}

/* no-image.test provides such devices. */
static void a_device_with_no_image_is_counted(void **state)
{
    (void)state;
    int count = -1;
    assert_ok(ferry_device_count(&count));
    int without_image = 0;
    for (int device = 0; device < omp_get_num_devices(); device++) {
        bool on_host = true;
#pragma omp target map(tofrom : on_host) device(device)
        on_host = omp_is_initial_device();
        without_image += on_host;
    }
    print_message("%d devices have no image\n", without_image);
    assert_int_equal(count, without_image ? 0 : omp_get_num_devices());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_between_devices_is_refused),
        cmocka_unit_test(a_deferred_task_waits_for_its_creator),
        cmocka_unit_test(a_device_with_no_image_is_counted),
    };
    return RUN_TESTS(tests);
}
