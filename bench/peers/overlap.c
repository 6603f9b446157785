/* Prints the median microseconds of a chunked upload, kernel and download: on one stream, then on
   three. A trace cannot tell work that overlaps from calls that wait for each other; this can. */
#include "../stopwatch.h"

#include <ferry.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STAGES = 3, CHUNKS = 16, TURNS = 5 };

static int device;
static int64_t chunk_length;
static float *on_host, *on_device;
static ferry_event *stage_done;

static void check(ferry_status status)
{
    if (status == FERRY_OK)
        return;
    (void)fprintf(stderr, "overlap: %s\n", ferry_last_error());
    exit(EXIT_FAILURE);
}

static void hand_over(ferry_stream *from, ferry_stream *to)
{
    if (from == to)
        return;
    check(ferry_event_record(stage_done, from));
    check(ferry_stream_wait(to, stage_done));
}

/* Doubles the host's array. */
static double time_pass(ferry_stream *upload, ferry_stream *kernel, ferry_stream *download)
{
    const double start = bench_now();
    for (int64_t at = 0; at < CHUNKS * chunk_length; at += chunk_length) {
        check(FERRY_COPY(on_device + at, device, on_host + at, FERRY_HOST, chunk_length, upload));
        hand_over(upload, kernel);
        check(ferry_sscal(device, chunk_length, 2, on_device + at, 1, kernel));
        hand_over(kernel, download);
        check(FERRY_COPY(on_host + at, FERRY_HOST, on_device + at, device, chunk_length, download));
    }
    check(ferry_stream_sync(download));
    return 1e6 * (bench_now() - start);
}

int main(int argc, char **argv)
{
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--rehearsal") != 0)) {
        printf("Usage: %s [--rehearsal]\n", argv[0]);
        return 2;
    }
    device = ferry_default_device();
    if (device == FERRY_HOST) {
        (void)fputs("overlap: there is no device\n", stderr);
        return EXIT_FAILURE;
    }
    chunk_length = argc == 2 ? 1 << 14 : 1 << 23;
    const int64_t count = CHUNKS * chunk_length;
    check(ferry_alloc(device, FERRY_MEM_PINNED, (size_t)count * sizeof(float), (void **)&on_host));
    check(
        ferry_alloc(device, FERRY_MEM_DEVICE, (size_t)count * sizeof(float), (void **)&on_device));
    check(ferry_event_create(0, &stage_done));
    ferry_stream *stream[STAGES];
    for (int i = 0; i < STAGES; i++)
        check(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream[i]));
    for (int64_t i = 0; i < count; i++)
        on_host[i] = (float)i;

    double on_one[TURNS], on_three[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        on_one[turn] = time_pass(stream[0], stream[0], stream[0]);
        on_three[turn] = time_pass(stream[0], stream[1], stream[2]);
    }
    for (int i = 0; i < STAGES; i++)
        check(ferry_stream_destroy(stream[i]));
    for (int64_t i = 0; i < count; i++)
        if (on_host[i] != (float)i * (1 << 2 * TURNS)) {
            (void)fprintf(stderr, "overlap: element %lld is wrong\n", (long long)i);
            return EXIT_FAILURE;
        }
    printf("%.1f %.1f\n", median(on_one, TURNS), median(on_three, TURNS));
    return 0;
}
