/* A host library with a thread of its own works on a CPU device's memory. With the argument
   "undeclared", it is queued as an ordinary callback. */
#include <ferry.h>

#include <pthread.h>
#include <string.h>

static void *add_one(void *data)
{
    *(double *)data += 1;
    return NULL;
}

static int library(void *args)
{
    double *const x = *(double **)args;
    pthread_t helper;
    x[0] = 2;
    x[1] = 5;
    return pthread_create(&helper, NULL, add_one, &x[1]) || pthread_join(helper, NULL);
}

int main(int argc, char **argv)
{
    const int device = ferry_default_device();
    const int undeclared = argc > 1 && strcmp(argv[1], "undeclared") == 0;
    void *x;
    double total = 0;
    ferry_stream *stream;
    if (ferry_alloc(device, FERRY_MEM_DEVICE, 2 * sizeof(double), &x) ||
        ferry_stream_create(device, FERRY_STREAM_SHARED, &stream))
        return 1;
    const ferry_view result = {.data = &total, .device = FERRY_HOST, .type = FERRY_F64};
    return (undeclared ? ferry_stream_call(library, &x, sizeof x, stream)
                       : ferry_stand_in(device, library, &x, sizeof x, stream)) ||
           ferry_sum(FERRY_ARRAY((double *)x, device, 2), &result, stream) ||
           ferry_stream_destroy(stream) || ferry_free(x) || total != 8;
}
