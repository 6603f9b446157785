/* Plain threads copy on streams and add vectors on the default stream, which orders the two. */
#include "common.h"

#include <pthread.h>

struct vectors {
    int device;
    int64_t n;
    float *a, *b, *c;
};

struct job {
    int device, id;
    int64_t n, iterations;
    ferry_stream *stream; /* for the copies */
    bool blocking;
    int64_t wrong;
};

static int add(void *args)
{
    const struct vectors *const v = args;
    const float *const a = v->a, *const b = v->b;
    float *const c = v->c;
    const int64_t n = v->n;
#pragma omp target teams distribute parallel for is_device_ptr(a, b, c)                            \
    device(v->device) if (target : v->device != FERRY_HOST)
    for (int64_t i = 0; i < n; i++)
        c[i] = a[i] + b[i];
    return 0;
}

static struct vectors new_vectors(const struct job *job, int kind)
{
    return (struct vectors){.device = kind == FERRY_MEM_PINNED ? FERRY_HOST : job->device,
                            .n = job->n,
                            .a = allocate(job->device, kind, job->n, sizeof(float)),
                            .b = allocate(job->device, kind, job->n, sizeof(float)),
                            .c = allocate(job->device, kind, job->n, sizeof(float))};
}

static void free_vectors(const struct vectors *v)
{
    CHECK(ferry_free(v->a));
    CHECK(ferry_free(v->b));
    CHECK(ferry_free(v->c));
}

static void copy(const struct job *job, float *dst, int dst_device, const float *src,
                 int src_device)
{
    CHECK(FERRY_COPY(dst, dst_device, src, src_device, job->n, job->stream));
    /* This is hipMemcpy. FERRY_NOW would not do: it does not wait for the default stream. */
    if (job->blocking)
        CHECK(ferry_stream_sync(job->stream));
}

static void *run_job(void *argument)
{
    struct job *const job = argument;
    const struct vectors host = new_vectors(job, FERRY_MEM_PINNED);
    const struct vectors there = new_vectors(job, FERRY_MEM_DEVICE);
    ferry_stream *default_stream;
    CHECK(ferry_stream_default(job->device, &default_stream));

    for (int64_t iteration = 0; iteration < job->iterations; iteration++) {
        /* New values each time, so that work out of order gives a wrong sum. */
        const float offset = (float)(2 * (iteration % 1000) + job->id);
        for (int64_t i = 0; i < host.n; i++) {
            host.a[i] = (float)(int)(i & 0xFFFF) + offset;
            host.b[i] = (float)(int)(i & 0xFF) + offset;
        }
        copy(job, there.a, there.device, host.a, FERRY_HOST);
        copy(job, there.b, there.device, host.b, FERRY_HOST);
        CHECK(ferry_stream_call(add, &there, sizeof there, default_stream));
        copy(job, host.c, FERRY_HOST, there.c, there.device);
        CHECK(ferry_device_sync(job->device));

        int64_t wrong = 0;
        for (int64_t i = 0; i < host.n; i++)
            wrong += host.c[i] != host.a[i] + host.b[i];
        job->wrong += wrong;
    }
    free_vectors(&host);
    free_vectors(&there);
    return NULL;
}

struct test_case {
    const char *name;
    int threads;
    bool at_once, blocking;
    ferry_stream *stream[2];
};

static bool run_case(const struct test_case *test, struct job job)
{
    pthread_t threads[2];
    struct job jobs[2] = {job, job};
    const double start = seconds_now();
    for (int i = 0; i < test->threads; i++) {
        jobs[i].id = i;
        jobs[i].stream = test->stream[i];
        jobs[i].blocking = test->blocking;
        if (pthread_create(&threads[i], NULL, run_job, &jobs[i]) != 0) {
            fputs("cannot create a thread\n", stderr);
            exit(EXIT_FAILURE);
        }
        if (!test->at_once)
            pthread_join(threads[i], NULL);
    }
    for (int i = 0; test->at_once && i < test->threads; i++)
        pthread_join(threads[i], NULL);

    const bool passed = jobs[0].wrong + jobs[1].wrong == 0;
    printf("%-40s %9.1f ms  %s\n", test->name, 1e3 * (seconds_now() - start),
           passed ? "passed" : "FAILED");
    return passed;
}

int main(int argc, char **argv)
{
    struct job job = {.n = 8000000, .iterations = 10};
    struct option_spec options[] = {
        {"length", "N", "floats in each vector (8000000)", &job.n, .min = 1},
        {"iterations", "N", "additions by each thread (10)", &job.iterations, .min = 1},
        {0}};
    parse_options(argc, argv, "Adds vectors from several threads, on shared streams.", options);
    job.device = choose_device();
    CHECK(ferry_device_reset(job.device));

    ferry_stream *by_default, *first, *second;
    CHECK(ferry_stream_default(job.device, &by_default));
    CHECK(ferry_stream_create(job.device, FERRY_STREAM_SHARED, &first));
    CHECK(ferry_stream_create(job.device, FERRY_STREAM_SHARED, &second));
    const struct test_case cases[] = {
        {"one thread, blocking copies", 1, .blocking = true, .stream = {by_default}},
        {"one thread, queued copies", 1, .stream = {first}},
        {"two threads in turn", 2, .stream = {first, second}},
        {"two threads at once, default stream", 2, .at_once = true,
         .stream = {by_default, by_default}},
        {"two threads at once, two streams", 2, .at_once = true, .stream = {first, second}},
        {"two threads at once, one shared stream", 2, .at_once = true, .stream = {first, first}},
    };
    const int count = sizeof cases / sizeof *cases;
    int passed = 0;
    for (int i = 0; i < count; i++)
        passed += run_case(&cases[i], job);

    CHECK(ferry_stream_destroy(first));
    CHECK(ferry_stream_destroy(second));
    return report(passed, count - passed);
}
