/* A user's program. With OWN_REGION it has a target region of its own; without, it uses its own
 * compiler's host OpenMP beside Ferry. Its argument says where the work must run: host or device.
 */
#include <ferry.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { N = 1000 };

static int failed(ferry_status status)
{
    if (status != FERRY_OK)
        fprintf(stderr, "%s\n", ferry_last_error());
    return status != FERRY_OK;
}

#ifdef OWN_REGION
/* The program's loop finds Ferry's mapping, and Ferry finds the program's. */
static int mappings_are_shared(int device)
{
    static float ferrys[N], mine[N];
    for (int i = 0; i < N; i++)
        ferrys[i] = (float)i, mine[i] = 1;
    if (failed(ferry_map(device, ferrys, sizeof ferrys, FERRY_TO_DEVICE)))
        return 0;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < N; i++)
        ferrys[i] *= 2;

#pragma omp target enter data map(to : mine)
    void *x, *y;
    if (failed(ferry_mapped_address(device, ferrys, &x)) ||
        failed(ferry_mapped_address(device, mine, &y)) ||
        failed(ferry_saxpy(device, N, 10, x, 1, y, 1, FERRY_NOW)) ||
        failed(ferry_unmap(device, ferrys, sizeof ferrys, FERRY_NO_COPY)))
        return 0;
    const int apart = ferrys[1] == 1 && mine[1] == 1;
#pragma omp target exit data map(from : mine)
    return apart == (device != FERRY_HOST) && mine[N - 1] == 20 * (N - 1) + 1;
}
#endif

int main(int argc, char **argv)
{
    const int device = ferry_default_device();
    if (argc != 2 || strcmp(argv[1], device == FERRY_HOST ? "host" : "device") != 0)
        return 2;

    float host[2 * N];
#pragma omp parallel for
    for (int i = 0; i < 2 * N; i++)
        host[i] = (float)(i % N);

    void *memory;
    if (failed(ferry_alloc(device, FERRY_MEM_DEVICE, sizeof host, &memory)) ||
        failed(ferry_memcpy(memory, device, host, FERRY_HOST, sizeof host, FERRY_NOW)))
        return 1;
    float *x = memory, *y = x + N;

#ifdef OWN_REGION
    int on_host = 0;
#pragma omp target is_device_ptr(x) map(from : on_host) if (device != FERRY_HOST)
    {
        on_host = omp_is_initial_device();
        for (int i = 0; i < N; i++)
            x[i] *= 2;
    }
    if (on_host != (device == FERRY_HOST))
        return 3;
    if (!mappings_are_shared(device))
        return 5;
    const float alpha = 1;
#else
    const float alpha = 2;
#endif

    ferry_stream *stream;
    if (failed(ferry_stream_create(device, FERRY_STREAM_TASKS, &stream)) ||
        failed(ferry_saxpy(device, N, alpha, x, 1, y, 1, stream)) ||
        failed(ferry_memcpy(host, FERRY_HOST, y, device, N * sizeof *y, stream)) ||
        failed(ferry_stream_sync(stream)) || failed(ferry_stream_destroy(stream)) ||
        failed(ferry_free(memory)))
        return 1;
    for (int i = 0; i < N; i++)
        if (host[i] != (float)(3 * i))
            return 4;
    return 0;
}
