#include "measure.h"

#include "../stopwatch.h"
#include "cg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD = 8191, /* a prime, so that no layout's strides are multiples of it */
    SAMPLES = 200,
    MAX_TURNS = 31,
};

static const double shortest_turn = 1e-3;

static float value_at(int64_t index)
{
    return (float)(1 + index % PERIOD);
}

static void set_host(float *host, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        host[i] = value_at(first + i);
}

static void upload_x(const struct work *arrays, int64_t host_count)
{
    const int64_t floats = floats_in_number(arrays), count = arrays->count * floats;
    const int64_t piece = host_count / floats / PERIOD * PERIOD;
    if (arrays->doubles)
        for (int64_t i = 0; i < piece; i++)
            memcpy(arrays->host + 2 * i, &(double){value_at(i)}, sizeof(double));
    else
        set_host(arrays->host, 0, piece);
    for (int64_t done = 0; done < count; done += piece * floats)
        side_run(
            &(struct work){.kind = WORK_UPLOAD,
                           .y = arrays->x + done,
                           .host = arrays->host,
                           .count = count - done < piece * floats ? count - done : piece * floats});
}

struct work measure_arrays(int64_t count, int64_t host_count)
{
    const struct work arrays = {.x = side_alloc(count, false),
                                .y = side_alloc(count, false),
                                .host = side_alloc(host_count, true),
                                .count = count,
                                .calls = 1};
    upload_x(&arrays, host_count);
    return arrays;
}

struct work measure_doubles(struct work arrays, int64_t host_count)
{
    arrays.x = side_alloc(arrays.count, false);
    arrays.count /= 2;
    arrays.doubles = true;
    upload_x(&arrays, host_count);
    return arrays;
}

static int64_t permuted_source(const struct work *work, int64_t index)
{
    int64_t source = 0;
    for (int i = 0; i < work->rank; i++) {
        int64_t stride = 1;
        for (int inner = 0; inner < work->axes[i]; inner++)
            stride *= work->extent[inner];
        source += index % work->extent[work->axes[i]] * stride;
        index /= work->extent[work->axes[i]];
    }
    return source;
}

static int64_t halo_source(const struct work *work, int64_t index)
{
    const struct box *box = &work->boxes[HALO_BLOCKS - 1];
    while (box->to > index)
        box--;
    const int64_t row = (index - box->to) / box->extent[0];
    return box->from + (index - box->to) % box->extent[0] +
           work->pitch * (row % box->extent[1] + work->pitch * (row / box->extent[1]));
}

static bool is_gemv(const struct work *work)
{
    return work->kind == WORK_GEMV || work->kind == WORK_GEMV_TURNED;
}

static float matrix_product_at(const struct work *work, int64_t i)
{
    const int64_t side = work->count;
    double sum = 0;
    for (int64_t j = 0; j < side; j++)
        sum +=
            (double)value_at(work->kind == WORK_GEMV ? i + j * side : j + i * side) * value_at(j);
    return (float)sum;
}

static float combination_at(const struct work *work, int64_t index)
{
    float sum = 0;
    for (int t = 0; t < work->terms; t++)
        sum += work->scalar * value_at(work->first + index + t * work->count);
    return sum;
}

/* Of one run on a y of zeros. */
static float expected_at(const struct work *work, int64_t index)
{
    switch (work->kind) {
    case WORK_FILL:
        return work->scalar;
    case WORK_CONJUGATE:
        return index % 2 ? -value_at(index) : value_at(index);
    case WORK_AXPY:
    case WORK_CONSTRUCT:
        return (float)work->calls * work->scalar * value_at(work->first + index);
    case WORK_PERMUTE:
        return value_at(permuted_source(work, index));
    case WORK_DOWNLOAD_ROWS:
        return value_at(index / work->row * work->pitch + index % work->row);
    case WORK_HALO:
        return value_at(halo_source(work, index));
    case WORK_GEMV:
    case WORK_GEMV_TURNED:
        return matrix_product_at(work, index);
    case WORK_COMBINATION:
        return combination_at(work, index);
    case WORK_COMPLEX_STEP:
        return value_at(index) + work->scalar * value_at(work->count + index) +
               (index % 2 ? value_at(work->count + index - 1) : -value_at(work->count + index + 1));
    case WORK_ADD_TURNED:
        return work->scalar * value_at(index % work->row * work->row + index / work->row);
    default:
        return value_at(work->first + index);
    }
}

/* To so many numbers into the work's y. */
static void copy_x(const struct work *work, int64_t offset)
{
    const int64_t floats = floats_in_number(work);
    side_run(&(struct work){.kind = WORK_COPY,
                            .x = work->x,
                            .y = work->y + offset * floats,
                            .count = work->count * floats});
}

static void clear_y(const struct work *work)
{
    side_run(&(struct work){
        .kind = WORK_FILL, .y = work->y, .count = work->count * floats_in_number(work)});
}

static double fetch_y(const struct work *work, int64_t index)
{
    const int64_t floats = floats_in_number(work);
    side_run(&(struct work){
        .kind = WORK_DOWNLOAD, .x = work->y + index * floats, .host = work->host, .count = floats});
    double wide;
    memcpy(&wide, work->host, sizeof wide);
    return work->doubles ? wide : work->host[0];
}

/* The right-hand side is the work's x. */
static void start_cg(const struct work *work)
{
    clear_y(work);
    copy_x(work, work->count);
    copy_x(work, 2 * work->count);
}

static void check_cg(const char *name, const struct work *work)
{
    double *const memory = calloc(4 * (size_t)work->count, sizeof *memory);
    if (!memory)
        bench_fail("out of memory");
    const struct cg_vectors vectors = cg_vectors_at(memory, work->count);
    for (int64_t i = 0; i < work->count; i++)
        vectors.r[i] = vectors.p[i] = value_at(i);
    const double expected = cg_on_host(work, vectors), result = side_run(work);
    const int64_t middle = work->count / 2;
    const double expected_x = vectors.x[middle], x = fetch_y(work, middle);
    free(memory);
    if (!(fabs(result - expected) <= 1e-8 * expected &&
          fabs(x - expected_x) <= 1e-8 * fabs(expected_x)))
        bench_fail("%s: r . r is %g, not %g, or an unknown is %g, not %g", name, result, expected,
                   x, expected_x);
}

static void check_reduction(const char *name, const struct work *work)
{
    copy_x(work, 0);
    double expected = 0;
    for (int64_t i = 0; i < PERIOD; i++) {
        const int64_t times = (work->count - i + PERIOD - 1) / PERIOD;
        expected += (double)times * value_at(work->first + i) * value_at(work->first + i);
    }
    expected = work->kind == WORK_NRM2 ? sqrt(expected) : expected;
    const double result = side_run(work);
    if (!(fabs(result - expected) <= 1e-3 * expected))
        bench_fail("%s: the result is %g, not %g", name, result, expected);
}

static void check_elements(const char *name, const struct work *work)
{
    const bool to_host = work->kind == WORK_DOWNLOAD || work->kind == WORK_DOWNLOAD_ROWS;
    if (to_host || work->kind == WORK_UPLOAD)
        set_host(work->host, to_host ? PERIOD / 2 : 0, work->count);
    clear_y(work);
    side_run(work);

    for (int64_t sample = 0; sample <= SAMPLES; sample++) {
        const int64_t index = (work->count - 1) * sample * sample / SAMPLES / SAMPLES;
        const double found = to_host ? work->host[index] : fetch_y(work, index);
        const float expected = expected_at(work, index);
        /* All other work is exact in floats. */
        if (!(fabs(found - expected) <= (is_gemv(work) ? 1e-4F * expected : 0)))
            bench_fail("%s: element %lld is %g, not %g", name, (long long)index, found, expected);
    }
}

static double seconds_for(const struct work *work, int repeats)
{
    const double start = bench_now();
    for (int i = 0; i < repeats; i++)
        side_run(work);
    return bench_now() - start;
}

double measure(const char *name, const struct work *work, int turns)
{
    if (work->kind == WORK_CG)
        start_cg(work);
    side_prepare(work);
    if (work->kind == WORK_CG)
        check_cg(name, work);
    else if (work->kind == WORK_DOT || work->kind == WORK_NRM2 ||
             work->kind == WORK_SUM_OF_PRODUCTS)
        check_reduction(name, work);
    else
        check_elements(name, work);

    int repeats = 1;
    while (seconds_for(work, repeats) < shortest_turn)
        repeats *= 2;
    double seconds[MAX_TURNS];
    turns = turns < MAX_TURNS ? turns : MAX_TURNS;
    for (int turn = 0; turn < turns; turn++)
        seconds[turn] = seconds_for(work, repeats) / repeats;
    return median(seconds, turns);
}
