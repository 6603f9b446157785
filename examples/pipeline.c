/*
 * Sends an array through the device in chunks, so that one chunk's kernel overlaps the next one's
 * upload and the last one's download. Run it with FERRY_TRACE=pipeline.json to see that.
 */
#include "common.h"

enum { UPLOAD, KERNEL, DOWNLOAD, STAGES };
enum { BUFFERS = STAGES }; /* one for each stage to work on */

struct chunk {
    int device;
    int64_t n;
    double *x;
};

static int square(void *args)
{
    const struct chunk *const chunk = args;
    double *const x = chunk->x;
    const int64_t n = chunk->n;
#pragma omp target teams distribute parallel for is_device_ptr(x)                                  \
    device(chunk->device) if (target : chunk->device != FERRY_HOST)
    for (int64_t i = 0; i < n; i++)
        x[i] *= x[i];
    return 0;
}

/* On any stream, the user's kernel can go in a callback. */
static void queue_callback(struct chunk chunk, ferry_stream *stream)
{
    CHECK(ferry_stream_call(square, &chunk, sizeof chunk, stream));
}

/* On a task stream it may instead be a target task that depends on the stream's token. */
static void queue_target_task(struct chunk chunk, ferry_stream *stream)
{
    /* Where Ferry avoids target tasks, because the runtime mishandles them, so should we. */
    int64_t runtime, deferred;
    CHECK(ferry_device_get(chunk.device, FERRY_DEVICE_RUNTIME, &runtime));
    CHECK(ferry_stream_get(stream, FERRY_STREAM_DEFERRED, &deferred));
    if (runtime != FERRY_OPENMP_LLVM || !deferred) {
        queue_callback(chunk, stream);
        return;
    }
    char *token;
    CHECK(ferry_stream_token(stream, &token));
    double *const x = chunk.x;
    const int64_t n = chunk.n;
    const int device = chunk.device;
    int64_t kind;
    CHECK(ferry_device_get(device, FERRY_DEVICE_KIND, &kind));
    /* clang-format off */
    if (kind == FERRY_KIND_NVIDIA || kind == FERRY_KIND_AMD) {
        /* LLVM gives the task's thread its CUDA context only if something is transferred. */
#pragma omp target teams distribute parallel for is_device_ptr(x) device(device) \
    nowait depend(inout : token[0]) map(always, to : n)
        for (int64_t i = 0; i < n; i++)
            x[i] *= x[i];
        return;
    }
    /* On a CPU, libomp can lose a task while another one runs a team (docs/threads.md). */
#pragma omp target is_device_ptr(x) device(device) if (device != FERRY_HOST) \
    nowait depend(inout : token[0])
    for (int64_t i = 0; i < n; i++)
        x[i] *= x[i];
    /* clang-format on */
}

static void run_pipeline(int device, unsigned kind, double *data, int64_t n, int64_t chunk_length)
{
    static const char *const names[STAGES] = {"upload", "kernel", "download"};
    ferry_stream *stream[STAGES];
    ferry_event *done[BUFFERS]; /* the latest stage that was queued on each buffer */
    double *buffer[BUFFERS];
    for (int i = 0; i < STAGES; i++) {
        CHECK(ferry_stream_create(device, kind, &stream[i]));
        CHECK(ferry_stream_set_name(stream[i], names[i]));
        CHECK(ferry_event_create(0, &done[i]));
        buffer[i] = allocate(device, FERRY_MEM_DEVICE, chunk_length, sizeof(double));
    }

    for (int64_t first = 0, b = 0; first < n; first += chunk_length, b = (b + 1) % BUFFERS) {
        const struct chunk chunk = {device, n - first < chunk_length ? n - first : chunk_length,
                                    buffer[b]};
        for (int stage = 0; stage < STAGES; stage++) {
            ferry_stream *const s = stream[stage];
            CHECK(ferry_stream_wait(s, done[b]));
            if (stage == UPLOAD)
                CHECK(FERRY_COPY(chunk.x, device, data + first, FERRY_HOST, chunk.n, s));
            else if (stage == DOWNLOAD)
                CHECK(FERRY_COPY(data + first, FERRY_HOST, chunk.x, device, chunk.n, s));
            else if (kind == FERRY_STREAM_TASKS)
                queue_target_task(chunk, s);
            else
                queue_callback(chunk, s);
            CHECK(ferry_event_record(done[b], s));
        }
    }

    for (int i = 0; i < STAGES; i++)
        CHECK(ferry_stream_destroy(stream[i])); /* which waits */
    for (int i = 0; i < BUFFERS; i++) {
        CHECK(ferry_event_destroy(done[i]));
        CHECK(ferry_free(buffer[i]));
    }
}

static bool run_case(const char *name, int device, unsigned kind, int64_t n, int64_t chunks)
{
    double *const data = allocate(device, FERRY_MEM_PINNED, n, sizeof(double));
    for (int64_t i = 0; i < n; i++)
        data[i] = (double)i;

    const double start = seconds_now();
    run_pipeline(device, kind, data, n, (n + chunks - 1) / chunks);
    const double seconds = seconds_now() - start;

    int64_t wrong = 0;
    for (int64_t i = 0; i < n; i++)
        wrong += data[i] != (double)i * (double)i;
    printf("%-15s %9.1f ms  %s\n", name, 1e3 * seconds, wrong ? "FAILED" : "passed");
    CHECK(ferry_free(data));
    return wrong == 0;
}

int main(int argc, char **argv)
{
    int64_t n = 4000000, chunks = 16;
    struct option_spec options[] = {
        {"length", "N", "doubles in the array (4000000)", &n, .min = 1},
        {"chunks", "N", "pieces to cut it into (16)", &chunks, .min = 1},
        {0}};
    parse_options(argc, argv, "Overlaps upload, a kernel and download, on each kind of stream.",
                  options);
    const int device = choose_device();

    int passed = run_case("task streams", device, FERRY_STREAM_TASKS, n, chunks);
    passed += run_case("shared streams", device, FERRY_STREAM_SHARED, n, chunks);
    return report(passed, 2 - passed);
}
