/* planted CASE [mended]: commits one mistake, or does the same work rightly. Mended, it exits with
   0 only if its result is right. A comment `in CASE` marks each line that the report must name. */
#include <ferry.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if FERRY_OFFLOAD
#include <omp.h>
#endif

enum { N = 4096 };

static int device;
static bool mended;
static ferry_stream *first, *second;

static void must(ferry_status status)
{
    if (status != FERRY_OK) {
        (void)fprintf(stderr, "%s\n", ferry_last_error());
        exit(3);
    }
}

static double *allocate(int kind, const char *label)
{
    void *memory = NULL;
    must(ferry_alloc(device, kind, N * sizeof(double), &memory)); /* in all */
    must(ferry_pointer_set_label(memory, label));
    return memory;
}

static double *filled(double value)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "psi");
    must(FERRY_FILL(x, device, N, value, FERRY_NOW));
    return x;
}

static double fetch(const double *x)
{
    double value = 0;
    must(FERRY_COPY(&value, FERRY_HOST, x, device, 1, FERRY_NOW));
    return value;
}

/* Frees it too. */
static bool holds(double *x, int at, double value)
{
    must(ferry_device_sync(device));
    const bool right = fetch(x + at) == value;
    must(ferry_free(x));
    return right;
}

static void second_follows_first(void)
{
    ferry_event *event = NULL;
    must(ferry_event_create(0, &event));
    must(ferry_event_record(event, first));
    must(ferry_stream_wait(second, event));
    must(ferry_event_destroy(event));
}

/* The host and device memory */

static bool host_read(void)
{
    double *const x = filled(2);
    const double value = mended ? fetch(x) : *(volatile double *)x; /* in host-read */
    return holds(x, 0, value);
}

static bool host_write_in_flight(void)
{
    double *const x = filled(1);
    for (int i = 0; i < 20; i++)
        must(ferry_dscal(device, N, 1, x, 1, first));
    if (mended)
        must(FERRY_FILL(x, device, 1, 5, first));
    else
        *(volatile double *)x = 5; /* in host-write-in-flight */
    return holds(x, 0, 5);
}

static atomic_int stage;

struct held_kernel {
    double *x;
    uintptr_t stage;
};

/* Only a CPU device can run this kernel, which stays in flight until the host lets it go. */
static int run_held_kernel(void *argument)
{
    double *const x = ((struct held_kernel *)argument)->x;
    const uintptr_t address = ((struct held_kernel *)argument)->stage;
#pragma omp target is_device_ptr(x)
    {
        x[0] = 7;
        *(volatile int *)address = 1;
        while (*(volatile int *)address != 2)
            ;
    }
    return 0;
}

static bool host_read_beside_kernel(void)
{
    double *const other = filled(1), *const x = filled(2);
    const struct held_kernel kernel = {other, (uintptr_t)&stage};
    must(ferry_stream_call(run_held_kernel, &kernel, sizeof kernel, first));
    while (stage != 1)
        usleep(100);
    const double value = mended ? fetch(x) : *(volatile double *)x; /* in host-read-beside-kernel */
    stage = 2;
    return holds(x, 0, value) && holds(other, 0, 7);
}

static bool host_read_of_managed(void)
{
    ferry_managed *array = NULL;
    ferry_view view;
    const int side = mended ? FERRY_HOST : device;
    must(ferry_managed_create(FERRY_F64, N, &array)); /* in host-read-of-managed */
    must(ferry_managed_set_label(array, "rho"));
    must(ferry_managed_acquire(array, side, FERRY_READ, &view, FERRY_NOW));
    const double value = *(volatile double *)view.data; /* in host-read-of-managed */
    must(ferry_managed_release(array, &view, FERRY_NOW));
    must(ferry_managed_destroy(array));
    return value == 0;
}

static bool host_free(void)
{
    double *const x = filled(1);
    if (!mended)
        free(x); /* in host-free */
    return !mended || holds(x, 0, 1);
}

/* Pointers */

static bool host_as_device_in_kernel(void)
{
    double on_stack = 0;
    double *const x = mended ? allocate(FERRY_MEM_UNIFIED, "psi") : &on_stack;
    const int64_t count = INT64_C(5) << 32;
#pragma omp target is_device_ptr(x) firstprivate(count) /* in host-as-device-in-kernel */
    x[0] = (double)count;
    const bool right = x[0] == (double)count;
    if (mended)
        must(ferry_free(x));
    return right;
}

static bool device_as_host(void)
{
    double *const x = filled(1);
    (void)ferry_dscal(mended ? device : FERRY_HOST, N, 2, x, 1, FERRY_NOW); /* in device-as-host */
    return holds(x, 0, 2);
}

static bool plan_after_free(void)
{
    double *const x = filled(1), *const y = filled(0);
    ferry_plan *plan = NULL;
    must(ferry_plan_create(1, FERRY_ARRAY(y, device, N), FERRY_ARRAY(x, device, N), 0, &plan));
    if (!mended)
        must(ferry_free(x));           /* in plan-after-free */
    (void)ferry_plan_run(plan, first); /* in plan-after-free */
    must(ferry_plan_destroy(plan));
    return holds(y, 0, 1) && (!mended || holds(x, 0, 1));
}

static bool host_as_device(void)
{
    static double x[N];
    must(ferry_dscal(mended ? FERRY_HOST : device, N, 2, x, 1, FERRY_NOW)); /* in host-as-device */
    return true;
}

static bool use_after_free(void)
{
    double *const x = filled(1);
    if (!mended)
        must(ferry_free(x)); /* in use-after-free */
    double *const y = filled(2);
    must(ferry_daxpy(device, N, 1, x, 1, y, 1, FERRY_NOW)); /* in use-after-free */
    return holds(y, 0, 3) && (!mended || holds(x, 0, 1));
}

static bool pinned_after_free(void)
{
    volatile double *const x = allocate(FERRY_MEM_PINNED, "psi");
    if (!mended)
        must(ferry_free((void *)x)); /* in pinned-after-free */
    x[0] = 1;                        /* in pinned-after-free */
    must(ferry_free((void *)x));
    return true;
}

static bool use_after_pool_free(void)
{
    void *x = NULL;
    must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 64, &x, first)); /* in use-after-pool-free */
    if (!mended)
        must(ferry_pool_free(x, first));                /* in use-after-pool-free */
    must(FERRY_FILL((double *)x, device, 8, 1, first)); /* in use-after-pool-free */
    if (mended)
        must(ferry_pool_free(x, first));
    return true;
}

static bool pinned_after_pool_free(void)
{
    void *x = NULL;
    must(ferry_pool_alloc(device, FERRY_MEM_PINNED, 64, &x, FERRY_NOW));
    if (!mended)
        must(ferry_pool_free(x, first)); /* in pinned-after-pool-free */
    *(volatile double *)x = 1;           /* in pinned-after-pool-free */
    must(ferry_pool_free(x, FERRY_NOW));
    return true;
}

static int double_first(void *argument)
{
    double *const x = argument;
#pragma omp target is_device_ptr(x) /* in kernel-after-pool-free */
    x[0] *= 2;
    return 0;
}

static bool kernel_after_pool_free(void)
{
    void *x = NULL;
    must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 64, &x, first));
    if (!mended)
        must(ferry_pool_free(x, first)); /* in kernel-after-pool-free */
    must(ferry_stream_call(double_first, x, 0, first));
    if (mended)
        must(ferry_pool_free(x, first));
    return ferry_stream_sync(first) == FERRY_OK;
}

/* Races */

static bool race(void)
{
    double *const x = filled(0);
    must(FERRY_FILL(x, device, N, 1, first)); /* in race */
    if (mended)
        second_follows_first();
    must(ferry_dscal(device, N, 2, x, 1, second)); /* in race */
    return holds(x, 0, 2);
}

static bool race_with_now(void)
{
    double *const x = filled(0);
    must(FERRY_FILL(x, device, N, 1, first)); /* in race-with-now */
    if (mended)
        must(ferry_stream_sync(first));
    must(ferry_dscal(device, 4, 2, x, 1, FERRY_NOW)); /* in race-with-now */
    return holds(x, 0, 2);
}

static bool race_of_sections(void)
{
    double *const x = filled(1);
    must(ferry_dscal(device, N / 4, 2, x, 2, first));                   /* in race-of-sections */
    must(ferry_dscal(device, N / 8, 3, x + 1, mended ? 4 : 3, second)); /* in race-of-sections */
    return holds(x, 1, 3);
}

/* The stencil reads the first ghost cell of each row only if it is not mended. */
static bool race_of_stencil_and_halo(void)
{
    enum { SIDE = 64 };
    double *const u = filled(1), *const v = filled(0);
    const ferry_view *const field = FERRY_ARRAY(u, device, SIDE, SIDE);
    const ferry_view *const result = FERRY_ARRAY(v, device, SIDE, SIDE);
    const char *const stencil = "with v, u, edge; j = 1:62; i = edge:62\n"
                                "v(j,i) = u(j,i-1) + u(j,i+1) + u(j-1,i) + u(j+1,i)";
    ferry_view ghosts, edge;
    must(ferry_view_slice(&ghosts, field, 1, 0, 1, 1));
    must(ferry_view_slice(&edge, field, 1, SIDE - 2, 1, 1));
    must(ferry_copy(&ghosts, &edge, first));                          /* in race-of-halo */
    must(FERRY_EVAL(second, stencil, result, field, mended ? 2 : 1)); /* in race-of-halo */
    return holds(v, SIDE + 2, 4) && holds(u, 0, 1);
}

static bool race_of_scatters(void)
{
    double *const x = filled(0), *const y = filled(4);
    const int32_t entries[] = {0, 5, 2, 1, mended ? 3 : 5, 4};
    const int64_t n = N, three = 3;
    ferry_view dst, src, index;
    void *on_device = NULL;
    must(ferry_alloc(device, FERRY_MEM_DEVICE, sizeof entries, &on_device));
    must(ferry_memcpy(on_device, device, entries, FERRY_HOST, sizeof entries, FERRY_NOW));
    must(ferry_view_init(&dst, x, device, FERRY_F64, 1, &n, NULL));
    must(ferry_view_init(&src, y, device, FERRY_F64, 1, &three, NULL));
    must(ferry_view_init(&index, on_device, device, FERRY_I32, 1, &three, NULL));
    must(ferry_scatter(&dst, &src, 0, &index, 0, NULL, 0, first)); /* in race-of-scatters */
    index.data = (int32_t *)on_device + 3;
    must(ferry_scatter(&dst, &src, 0, &index, 0, NULL, 0, second)); /* in race-of-scatters */
    must(ferry_free(on_device));
    return holds(x, 4, 4) && holds(y, 0, 4);
}

static bool race_with_pool_free(void)
{
    void *x = NULL;
    must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 64, &x, FERRY_NOW));
    must(FERRY_FILL((double *)x, device, 8, 1, first)); /* in race-with-pool-free */
    if (mended)
        second_follows_first();
    must(ferry_pool_free(x, second)); /* in race-with-pool-free */
    return true;
}

static bool race_with_exit_data(void)
{
    static double x[N];
    void *copy = NULL;
#pragma omp target enter data map(to : x[0 : N])
    must(ferry_mapped_address(device, x, &copy));
    must(FERRY_FILL((double *)copy, device, N, 1, first)); /* in race-with-exit-data */
    if (mended) {
        must(FERRY_COPY(x, FERRY_HOST, (double *)copy, device, 1, first));
        must(ferry_stream_sync(first));
    }
#pragma omp target exit data map(release : x[0 : N])
    return x[0] == 1;
}

static bool race_with_update(void)
{
    static double x[N];
    void *copy = NULL;
    must(ferry_map(device, x, sizeof x, FERRY_TO_DEVICE));
    must(ferry_mapped_address(device, x, &copy));
    must(FERRY_FILL((double *)copy + 1, device, N - 1, 1, first)); /* in race-with-update */
#pragma omp target update from(x[0 : 1])
    if (mended)
        must(ferry_stream_sync(first));
#pragma omp target update from(x[1 : 2])
    must(ferry_unmap(device, x, sizeof x, FERRY_NO_COPY));
    return x[1] == 1;
}

static int tell_host(void *unused)
{
    (void)unused;
    stage = 1;
    return 0;
}

/* No mistake: the callback orders the update, as omp_fulfill_event would. */
static bool update_after_signal(void)
{
    static double x[N];
    void *copy = NULL;
    must(ferry_map(device, x, sizeof x, FERRY_NO_COPY));
    must(ferry_mapped_address(device, x, &copy));
    must(FERRY_FILL((double *)copy, device, N, 1, first));
    must(ferry_stream_call(tell_host, NULL, 0, first));
    while (stage == 0)
        usleep(100);
#pragma omp target update from(x[0 : N])
    must(ferry_unmap(device, x, sizeof x, FERRY_NO_COPY));
    must(ferry_stream_sync(first));
    return x[0] == 1;
}

static int scale_now(void *x)
{
    if (mended)
        must(ferry_stream_sync(first));
    return ferry_dscal(device, N, 2, x, 1, FERRY_NOW) != FERRY_OK; /* in race-in-callback */
}

static bool race_in_callback(void)
{
    double *const x = filled(0);
    must(FERRY_FILL(x, device, N, 1, first)); /* in race-in-callback */
    must(ferry_stream_call(scale_now, x, 0, second));
    if (mended)
        must(ferry_dscal(device, N, 2, x, 1, second));
    return holds(x, 0, 4);
}

static void *fill_and_perhaps_sync(void *x)
{
    must(FERRY_FILL((double *)x, device, N, 1, first)); /* in race-of-threads */
    if (mended)
        must(ferry_stream_sync(first));
    return NULL;
}

static bool race_of_threads(void)
{
    double *const x = filled(0);
    pthread_t thread; // NOLINT(cppcoreguidelines-init-variables): opaque
    if (pthread_create(&thread, NULL, fill_and_perhaps_sync, x) || pthread_join(thread, NULL))
        return false;
    must(ferry_dscal(device, N, 2, x, 1, second)); /* in race-of-threads */
    return holds(x, 0, 2);
}

/* The program's own kernels */

static bool kernel_after_fill(void)
{
    double *const x = filled(0), sum = 0;
    must(FERRY_FILL(x + N / 2, device, N / 4, 1, first)); /* in kernel-after-fill */
    if (mended)
        must(ferry_stream_sync(first));
#pragma omp target is_device_ptr(x) map(sum) /* in kernel-after-fill */
    for (int i = 0; i < N; i++)
        sum += x[i];
    return holds(x, 0, 0) && 4 * sum == N;
}

static bool kernel_after_download(void)
{
    static double copy[N];
    double *const x = filled(1);
    must(FERRY_COPY(copy, FERRY_HOST, x, device, N, first)); /* in kernel-after-download */
    if (mended)
        must(ferry_stream_sync(first));
#pragma omp target teams distribute parallel for is_device_ptr(x) /* in kernel-after-download */
    for (int i = 0; i < N; i++)
        x[i] += 1;
    return holds(x, 0, 2);
}

static bool kernel_over_halo(void)
{
    double *const x = filled(0);
    const int count = mended ? N - 1 : N;
    must(FERRY_FILL(x + N - 1, device, 1, 7, first));             /* in kernel-over-halo */
#pragma omp target teams distribute parallel for is_device_ptr(x) /* in kernel-over-halo */
    for (int i = 0; i < count; i++)
        x[i] = 1;
    return holds(x, N - 1, 7);
}

static int fill_with_three(void *argument)
{
    double *const x = argument;
#pragma omp target teams distribute parallel for is_device_ptr(x) /* in callback */
    for (int i = 0; i < N; i++)
        x[i] = 3;
    return 0;
}

static bool callback_after_fill(void)
{
    double *const x = filled(0);
    must(FERRY_FILL(x, device, N, 1, first)); /* in callback-after-fill */
    if (mended)
        second_follows_first();
    must(ferry_stream_call(fill_with_three, x, 0, second));
    return holds(x, 0, 3);
}

static bool scale_after_callback(void)
{
    double *const x = filled(0);
    must(ferry_stream_call(fill_with_three, x, 0, first));
    if (mended)
        second_follows_first();
    must(ferry_dscal(device, N, 2, x, 1, second)); /* in scale-after-callback */
    return holds(x, 0, 6);
}

/* Unless it is mended, its loop is off by so many in the array that it reads, and that it writes.
 */
static bool shifts(int count, int from, int to)
{
    void *blocks[2];
    const size_t bytes = count * sizeof(double);
    for (int i = 0; i < 2; i++) {
        must(ferry_alloc(device, FERRY_MEM_DEVICE, bytes, &blocks[i])); /* in shift */
        must(FERRY_FILL((double *)blocks[i], device, count, i, FERRY_NOW));
    }
    double *const x = (double *)blocks[1] + (mended ? 0 : from);
    double *const y = (double *)blocks[0] + (mended ? 0 : to);
#pragma omp target teams distribute parallel for is_device_ptr(x, y) /* in shift */
    for (int i = 0; i < count; i++)
        y[i] = 2 * x[i];
    const bool right = holds(blocks[0], 0, 2);
    return holds(blocks[1], 0, 1) && right;
}

static bool read_past_end(void)
{
    return shifts(N, 1, 0);
}

static bool read_past_odd_end(void)
{
    return shifts(101, 1, 0);
}

static bool read_before_start(void)
{
    return shifts(101, -1, 0);
}

static bool read_row_before_start(void)
{
    return shifts(101, -30, 0);
}

static bool read_page_before_start(void)
{
    return shifts(N, -30, 0);
}

static bool write_row_before_start(void)
{
    return shifts(20, 0, -30);
}

static bool sum_past_end(void)
{
    void *memory = NULL;
    must(ferry_alloc(device, FERRY_MEM_DEVICE, 808, &memory)); /* in sum-past-end */
    double *const x = memory, sum = 0;
    const int count = mended ? 101 : 102;
    must(FERRY_FILL(x, device, 101, 1, FERRY_NOW));
#pragma omp target is_device_ptr(x) map(tofrom : sum) /* in sum-past-end */
    for (int i = 0; i < count; i++)
        sum += x[i];
    return holds(x, 0, 1) && sum == 101;
}

static bool write_past_end(void)
{
    return shifts(N, 0, 1);
}

static bool write_past_odd_end(void)
{
    return shifts(101, 0, 1);
}

static bool write_before_start(void)
{
    return shifts(101, 0, -1);
}

static bool write_in_place_past_end(void)
{
    void *x = NULL;
    must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 101 * sizeof(float), &x, FERRY_NOW));
    float *const numbers = x;
    const int count = mended ? 101 : 102;
    must(FERRY_FILL(numbers, device, 101, 1, FERRY_NOW));
#pragma omp target is_device_ptr(numbers) /* in write-in-place-past-end */
    for (int i = 0; i < count; i++)
        numbers[i] += 1;
    return ferry_free(x) == FERRY_OK;
}

/* The host before the sync */

static bool early_read(void)
{
    double *const x = filled(2), *const result = allocate(FERRY_MEM_PINNED, "psi");
    must(FERRY_COPY(result, FERRY_HOST, x, device, N, first)); /* in early-read */
    if (mended)
        must(ferry_stream_sync(first));
    const double value = ((volatile double *)result)[1]; /* in early-read */
    must(ferry_free(result));
    return holds(x, 0, value);
}

static bool early_wide_read(void)
{
    enum { COUNT = 19 };
    double *const x = filled(2), copy[COUNT];
    void *result = NULL, *(*volatile const copy_bytes)(void *, const void *, size_t) = memcpy;
    must(ferry_alloc(device, FERRY_MEM_PINNED, sizeof copy, &result));
    double *const numbers = result;
    must(FERRY_COPY(numbers, FERRY_HOST, x, device, COUNT, first)); /* in early-wide-read */
    if (mended)
        must(ferry_stream_sync(first));
    copy_bytes(copy, result, sizeof copy); /* in early-wide-read */
    must(ferry_free(result));
    return holds(x, 0, copy[COUNT - 1]);
}

static bool early_write(void)
{
    double *const x = filled(0), *const source = allocate(FERRY_MEM_PINNED, "psi");
    source[0] = 2;
    must(FERRY_COPY(x, device, source, FERRY_HOST, N, first)); /* in early-write */
    const double read_is_no_harm = *(volatile double *)source;
    if (mended)
        must(ferry_stream_sync(first));
    *(volatile double *)source = 3; /* in early-write */
    must(ferry_free(source));
    return holds(x, 0, read_is_no_harm);
}

static bool early_write_of_part(void)
{
    double *const x = filled(2), *const result = allocate(FERRY_MEM_PINNED, "psi");
    must(FERRY_COPY(result + 1, FERRY_HOST, x, device, 1, first)); /* in early-write-of-part */
    result[0] = result[2] = 1;
    if (mended)
        must(ferry_stream_sync(first));
    result[1] = 3;
    must(ferry_free(result));
    return holds(x, 0, 2);
}

/* A sum, as the host finds it. */
static double queued_sum(const double *x)
{
    static double sum;
    must(ferry_dasum(device, 4, x, 1, &sum, FERRY_HOST, first)); /* in sum */
    if (mended)
        must(ferry_stream_sync(first));
    const double seen = *(volatile double *)&sum;
    must(ferry_stream_sync(first));
    return seen;
}

static bool early_factor(void)
{
    double *const x = filled(2);
    const float factor = (float)(-1 / queued_sum(x));
    must(ferry_dscal(device, N, factor, x, 1, first)); /* in early-factor */
    return holds(x, 0, -0.25);
}

static bool early_fill(void)
{
    double *const x = filled(2);
    const double sum = queued_sum(x);
    must(FERRY_FILL(x, device, N, sum, first)); /* in early-fill */
    return holds(x, 0, 8);
}

static bool early_upload(void)
{
    double *const x = filled(2);
    const double half = queued_sum(x) / 2;
    must(FERRY_COPY(x, device, &half, FERRY_HOST, 1, first)); /* in early-upload */
    return holds(x, 0, 4);
}

static bool early_argument(void)
{
    double *const x = filled(2);
    const double sum = queued_sum(x);
#pragma omp target is_device_ptr(x) /* in early-argument */
    x[0] = sum;
    return holds(x, 0, 8);
}

static bool early_kernel(void)
{
    double *const x = allocate(FERRY_MEM_UNIFIED, "psi");
    must(FERRY_FILL(x, device, N, 1, first)); /* in early-kernel */
    if (mended)
        must(ferry_stream_sync(first));
#pragma omp target teams distribute parallel for is_device_ptr(x) /* in early-kernel */
    for (int i = 0; i < N; i++)
        x[i] += 1;
    return holds(x, 0, 2);
}

static bool early_read_of_heap(void)
{
    double *const x = filled(2), *const result = malloc(N * sizeof *result);
    must(FERRY_COPY(result, FERRY_HOST, x, device, N, first)); /* in early-read-of-heap */
    if (mended)
        must(ferry_stream_sync(first));
    const double value = ((volatile double *)result)[N / 2]; /* in early-read-of-heap */
    must(ferry_stream_sync(first));
    const bool has_ends = result[0] == 2 && result[N - 1] == 2;
    free(result);
    return holds(x, 0, value) && has_ends;
}

static bool early_realloc(void)
{
    double *const x = filled(2), *const source = calloc(N, sizeof *source);
    must(FERRY_COPY(x, device, source, FERRY_HOST, N, first)); /* in early-realloc */
    if (mended)
        must(ferry_stream_sync(first));
    double *volatile const grown = realloc(source, sizeof *source * 2 * N); /* in early-realloc */
    free(grown);
    return holds(x, 0, 0);
}

static bool early_munmap(void)
{
    const size_t bytes = N * sizeof(double);
    double *const x = filled(2);
    double *const source = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    must(FERRY_COPY(x, device, source + 1, FERRY_HOST, N - 1, first)); /* in early-munmap */
    if (mended)
        must(ferry_stream_sync(first));
    const int failure = munmap(source, bytes); /* in early-munmap */
    return holds(x, 0, 0) && !failure;
}

static bool early_change_of_scalar(void)
{
    double *const x = filled(0), source = 2;
    must(FERRY_COPY(x, device, &source, FERRY_HOST, 1, first)); /* in early-change-of-scalar */
    if (mended)
        must(ferry_stream_sync(first));
    *(volatile double *)&source = 3;
    return holds(x, 0, 2);
}

static bool early_output(void)
{
    double *const x = filled(2), *const result = allocate(FERRY_MEM_PINNED, "psi");
    FILE *const file = tmpfile();
    must(FERRY_COPY(result, FERRY_HOST, x, device, N, first)); /* in early-output */
    if (mended)
        must(ferry_stream_sync(first));
    const bool is_written =
        file && fwrite(result, sizeof *result, N, file) == N; /* in early-output */
    must(ferry_free(result));
    return file && fclose(file) == 0 && holds(x, 0, 2) && is_written;
}

/* No report: it only finds poison. */
static bool early_read_of_scalar(void)
{
    double *const x = filled(2), sum = 0;
    must(ferry_dasum(device, 4, x, 1, &sum, FERRY_HOST, first));
    if (mended)
        must(ferry_stream_sync(first));
    const double seen = *(volatile double *)&sum;
    return holds(x, 0, 2) && seen == 8;
}

/* Unwritten memory */

static bool unwritten(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "psi");
    must(FERRY_FILL(x, device, mended ? N : N - 1, 1, first));
    must(ferry_dscal(device, N, 2, x, 1, first)); /* in unwritten */
    return holds(x, N - 1, 2);
}

/* The first step of conjugate gradients, whose factor on the old direction is a ratio of zero. */
static bool unwritten_times_ratio(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "psi");
    double *const r = filled(2), *const top = filled(!mended);
    const ferry_view from = *FERRY_ARRAY(r, device, N), to = *FERRY_ARRAY(x, device, N);
    ferry_scalar beta, *const one = FERRY_SCALAR(1);
    must(ferry_scalar_ratio(&beta, 1, FERRY_ARRAY(top, device, 1), FERRY_ARRAY(r, device, 1)));
    double *const fresh = allocate(FERRY_MEM_DEVICE, "phi");
    must(ferry_axpby(&beta, &from, FERRY_SCALAR(0), FERRY_ARRAY(fresh, device, N), 0, first));
    must(ferry_free(fresh));
    must(ferry_axpby(one, &from, &beta, &to, 0, first)); /* in unwritten-times-ratio */
    must(ferry_free(r));
    must(ferry_free(top));
    return holds(x, 0, 2);
}

static bool unwritten_through_where(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "psi"), copy[N];
    double *const mask = filled(1);
    must(FERRY_FILL(mask + N - 1, device, 1, mended, FERRY_NOW));
    must(FERRY_EVAL(FERRY_NOW, "x = where(m, 1, x)", FERRY_ARRAY(x, device, N),
                    FERRY_ARRAY(mask, device, N)));
    must(ferry_free(mask));
    must(FERRY_COPY(copy, FERRY_HOST, x, device, N, FERRY_NOW)); /* in unwritten-through-where */
    return holds(x, 0, copy[N - 1]);
}

static bool unwritten_by_routine(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "psi"), value = 2;
#if FERRY_OFFLOAD
    const int host = omp_get_initial_device();
    (void)omp_target_memcpy(x, &value, 8, mended ? 8 : 0, 0, device, host);
    (void)omp_target_memcpy(&value, x, 8, 0, 8, host, device); /* in unwritten-by-routine */
#endif
    must(ferry_free(x));
    return value == 2;
}

/* All bits set is what much poison looks like, and a value that programs do write. */
static bool unwritten_by_kernel(void)
{
    int32_t *const x = (int32_t *)allocate(FERRY_MEM_DEVICE, "psi"), copy[N];
    const int count = mended ? N : N - 1;
#pragma omp target teams distribute parallel for is_device_ptr(x) if (target : device != FERRY_HOST)
    for (int i = 0; i < count; i++)
        x[i] = -1;
    const size_t size = sizeof copy;
    must(ferry_memcpy(copy, FERRY_HOST, x, device, size, FERRY_NOW)); /* in unwritten-by-kernel */
    must(ferry_free(x));
    return copy[N - 1] == -1;
}

static bool unwritten_through_copy(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, "half"), *const y =
                                                              allocate(FERRY_MEM_DEVICE, "psi");
    must(FERRY_FILL(x, device, mended ? N : N / 2, 1, first));
    must(FERRY_COPY(y, device, x, device, N, first));
    must(ferry_dscal(device, N, 2, y, 1, first)); /* in unwritten-through-copy */
    must(ferry_free(x));
    return holds(y, N - 1, 2);
}

static bool unwritten_in_pool(void)
{
    double sum = 0;
    for (int round = 0; round < 2; round++) {
        void *x = NULL;
        must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 64, &x, first)); /* in unwritten-in-pool */
        if (round == 0 || mended)
            must(FERRY_FILL((double *)x, device, 8, 1, first));
        must(ferry_dasum(device, 8, x, 1, &sum, FERRY_HOST, first)); /* in unwritten-in-pool */
        must(ferry_pool_free(x, first));
    }
    must(ferry_stream_sync(first));
    return sum == 8;
}

static bool unwritten_mapping(void)
{
    static double x[N];
    const unsigned direction = mended ? FERRY_TO_DEVICE : FERRY_NO_COPY;
    must(ferry_map(device, x, sizeof x, direction));       /* in unwritten-mapping */
    must(ferry_unmap(device, x, sizeof x, FERRY_TO_HOST)); /* in unwritten-mapping */
    return x[0] == 0;
}

/* Regions, and leaks */

static bool region_on_host(void)
{
    double *const x = calloc(N, sizeof *x);
    must(ferry_map(device, x, N * sizeof *x, FERRY_TO_DEVICE));       /* in region-on-host */
#pragma omp target teams distribute parallel for if (target : mended) /* in region-on-host */
    for (int i = 0; i < N; i++)
        x[i] = 1;
    must(ferry_unmap(device, x, N * sizeof *x, FERRY_TO_HOST));
    const bool right = x[0] == 1;
    free(x);
    return right;
}

static bool region_on_host_in_data_region(void)
{
    double *const x = calloc(N, sizeof *x);
#pragma omp target data map(x[0 : N])
#pragma omp target teams distribute parallel for if (target : mended) /* in region-in-data */
    for (int i = 0; i < N; i++)
        x[i] = 1;
    const bool right = x[0] == 1;
    free(x);
    return right;
}

static bool leak(void)
{
    double *const x = filled(1);
    return !mended || holds(x, 0, 1);
}

static bool leak_of_mapping(void)
{
    static double x[N];
    must(ferry_map(device, x, sizeof x, FERRY_TO_DEVICE)); /* in leak-of-mapping */
    if (mended)
        must(ferry_unmap(device, x, sizeof x, FERRY_NO_COPY));
    return true;
}

/* Right programs that once drew an alarm */

static bool pool_block_changes_stream(void)
{
    void *x = NULL;
    for (int i = 0; i < 2; i++) {
        must(ferry_pool_alloc(device, FERRY_MEM_DEVICE, 64, &x, first));
        must(ferry_pool_free(x, i ? second : first));
    }
    return true;
}

static int free_buffer(void *buffer)
{
    free(buffer);
    return 0;
}

static bool callbacks_free_buffers(void)
{
    double *const x = filled(1);
    for (int i = 0; i < 100; i++) {
        double *const buffer = malloc(N * sizeof *buffer);
        must(FERRY_COPY(buffer, FERRY_HOST, x, device, N, i % 2 ? first : second));
        must(ferry_stream_call(free_buffer, buffer, 0, i % 2 ? first : second));
    }
    return holds(x, 0, 1);
}

static bool beside_a_queued_result(void)
{
    double *const x = filled(2), *const result = allocate(FERRY_MEM_PINNED, "psi");
    FILE *const file = tmpfile();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    must(FERRY_COPY(result, FERRY_HOST, x, device, 1, first));
    ((volatile double *)result)[1] = 1;
    const bool is_written = file && setvbuf(file, NULL, _IONBF, 0) == 0 &&
                            (fwrite_unlocked)(result + 1, sizeof *result, N - 1, file) == N - 1;
    must(ferry_free(result));
    return file && fclose(file) == 0 && holds(x, 0, 2) && is_written;
}

static double last_result = 2;

static void check_last_result(void)
{
    if (last_result != 2)
        _exit(2);
}

static bool result_at_exit(void)
{
    static const double two = 2;
    return FERRY_COPY(&last_result, FERRY_HOST, &two, FERRY_HOST, 1, first) == FERRY_OK;
}

static bool race_then_quick_exit(void)
{
    quick_exit(race() ? EXIT_SUCCESS : 2);
}

/* For the options: says which of four allocations of 1 MiB fail. */
static bool allocations(void)
{
    enum { MIB = 1 << 20 };
    void *blocks[4];
    for (int i = 0; i < 4; i++) {
        const ferry_status status =
            i % 2 ? ferry_pool_alloc(device, FERRY_MEM_DEVICE, MIB, &blocks[i], FERRY_NOW)
                  : ferry_alloc(device, FERRY_MEM_DEVICE, MIB, &blocks[i]);
        (void)putchar(status == FERRY_OK ? '+' : status == FERRY_ERR_MEMORY ? '-' : '?');
    }
    for (int i = 0; i < 4; i++)
        must(ferry_free(blocks[i]));
    return true;
}

static const struct {
    const char *name;
    bool (*run)(void);
} cases[] = {
    {"host-read", host_read},
    {"host-write-in-flight", host_write_in_flight},
    {"host-read-beside-kernel", host_read_beside_kernel},
    {"host-read-of-managed", host_read_of_managed},
    {"host-free", host_free},
    {"host-as-device", host_as_device},
    {"host-as-device-in-kernel", host_as_device_in_kernel},
    {"device-as-host", device_as_host},
    {"plan-after-free", plan_after_free},
    {"use-after-free", use_after_free},
    {"pinned-after-free", pinned_after_free},
    {"use-after-pool-free", use_after_pool_free},
    {"pinned-after-pool-free", pinned_after_pool_free},
    {"kernel-after-pool-free", kernel_after_pool_free},
    {"race", race},
    {"race-with-now", race_with_now},
    {"race-of-sections", race_of_sections},
    {"race-of-halo", race_of_stencil_and_halo},
    {"race-of-scatters", race_of_scatters},
    {"race-with-pool-free", race_with_pool_free},
    {"race-with-exit-data", race_with_exit_data},
    {"race-with-update", race_with_update},
    {"race-in-callback", race_in_callback},
    {"race-of-threads", race_of_threads},
    {"early-read", early_read},
    {"early-wide-read", early_wide_read},
    {"early-write", early_write},
    {"early-write-of-part", early_write_of_part},
    {"early-factor", early_factor},
    {"early-fill", early_fill},
    {"early-upload", early_upload},
    {"early-argument", early_argument},
    {"early-kernel", early_kernel},
    {"kernel-after-fill", kernel_after_fill},
    {"kernel-after-download", kernel_after_download},
    {"kernel-over-halo", kernel_over_halo},
    {"callback-after-fill", callback_after_fill},
    {"scale-after-callback", scale_after_callback},
    {"read-past-end", read_past_end},
    {"read-row-before-start", read_row_before_start},
    {"read-page-before-start", read_page_before_start},
    {"write-row-before-start", write_row_before_start},
    {"sum-past-end", sum_past_end},
    {"unwritten-through-copy", unwritten_through_copy},
    {"read-past-odd-end", read_past_odd_end},
    {"read-before-start", read_before_start},
    {"write-past-end", write_past_end},
    {"write-past-odd-end", write_past_odd_end},
    {"write-in-place-past-end", write_in_place_past_end},
    {"write-before-start", write_before_start},
    {"unwritten-through-where", unwritten_through_where},
    {"early-read-of-heap", early_read_of_heap},
    {"early-realloc", early_realloc},
    {"early-munmap", early_munmap},
    {"early-change-of-scalar", early_change_of_scalar},
    {"early-output", early_output},
    {"early-read-of-scalar", early_read_of_scalar},
    {"unwritten", unwritten},
    {"unwritten-times-ratio", unwritten_times_ratio},
    {"unwritten-by-kernel", unwritten_by_kernel},
    {"unwritten-by-routine", unwritten_by_routine},
    {"unwritten-in-pool", unwritten_in_pool},
    {"unwritten-mapping", unwritten_mapping},
    {"region-on-host", region_on_host},
    {"region-in-data", region_on_host_in_data_region},
    {"leak", leak},
    {"leak-of-mapping", leak_of_mapping},
    {"callbacks-free-buffers", callbacks_free_buffers},
    {"beside-a-queued-result", beside_a_queued_result},
    {"update-after-signal", update_after_signal},
    {"result-at-exit", result_at_exit},
    {"pool-block-changes-stream", pool_block_changes_stream},
    {"quick-exit", race_then_quick_exit},
    {"allocations", allocations},
};

int main(int argc, char **argv)
{
    enum { EXIT_WRONG_RESULT = 2, EXIT_USAGE = 4 };
    mended = argc > 2;
    device = ferry_default_device();
    (void)atexit(check_last_result); /* before Ferry's handler, and so it runs after it */
    must(ferry_stream_create(device, FERRY_STREAM_SHARED, &first));
    must(ferry_stream_create(device, FERRY_STREAM_SHARED, &second));
    must(ferry_stream_set_name(first, "up\nload"));
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            return cases[i].run() ? EXIT_SUCCESS : EXIT_WRONG_RESULT;
    return EXIT_USAGE;
}
