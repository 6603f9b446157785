/* Makes one call after another on an NVIDIA build, and names each on stderr, where the emulator's
 * driver logs what it is asked. launches.awk judges the log. No kernel runs. */
#include <ferry.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGE = 1 << 26, SMALL = 64, BLOCKS = 26 };

static void must(ferry_status status)
{
    if (status == FERRY_OK)
        return;
    (void)fprintf(stderr, "launches: %s\n", ferry_last_error());
    exit(EXIT_FAILURE);
}

/* The first call of a kind may set something up; the rule is for the second. */
#define EXPECT(rule, name, call)                                                                   \
    do {                                                                                           \
        must(call);                                                                                \
        (void)fprintf(stderr, "begin %s %s\n", rule, name);                                        \
        must(call);                                                                                \
        (void)fprintf(stderr, "end\n");                                                            \
    } while (0)

static ferry_view matrix(void *data, int device, int type, int64_t rows, int64_t columns,
                         int64_t row_step, int64_t column_step)
{
    ferry_view view;
    must(ferry_view_init(&view, data, device, type, 2, (int64_t[]){rows, columns},
                         (int64_t[]){row_step, column_step}));
    return view;
}

/* x and y have room for 2 * n * n floats. */
static void operations(const char *rule, int device, float *x, float *y, int64_t n)
{
    const float one = 1;
    const ferry_view dense = matrix(y, device, FERRY_F32, n, n, 4, 4 * n);
    const ferry_view source = matrix(x, device, FERRY_F32, n, n, 4, 4 * n);
    const ferry_view padded = matrix(x, device, FERRY_F32, n, n, 4, 8 * n);
    const ferry_view spaced = matrix(x, device, FERRY_F32, n, n, 8, 8 * n);
    const ferry_view turned = matrix(x, device, FERRY_F32, n, n, 4 * n, 4);
    const ferry_view complex_x = matrix(x, device, FERRY_C32, n, n, 8, 8 * n);
    const ferry_view complex_y = matrix(y, device, FERRY_C32, n, n, 8, 8 * n);

    EXPECT(rule, "fill", ferry_fill(&dense, &one, FERRY_NOW));
    EXPECT(rule, "copy", ferry_copy(&dense, &source, FERRY_NOW));
    EXPECT(rule, "rows", ferry_copy(&dense, &padded, FERRY_NOW));
    EXPECT(rule, "elements", ferry_copy(&dense, &spaced, FERRY_NOW));
    EXPECT(rule, "transpose", ferry_copy(&dense, &turned, FERRY_NOW));
    EXPECT(rule, "conjugation", ferry_conj(&complex_y, &complex_x, FERRY_NOW));
    EXPECT(rule, "saxpy", ferry_saxpy(device, n * n, 2, x, 1, y, 1, FERRY_NOW));
    EXPECT(rule, "strided-saxpy", ferry_saxpy(device, n * n, 2, x, 2, y, 1, FERRY_NOW));
    EXPECT(rule, "caxpy", ferry_caxpy(device, n * n, (float[]){1, 2}, x, 1, y, 1, FERRY_NOW));
}

/* No two calls have the same addresses, factors or extents. x and y are as above. */
static ferry_status formula(int number, int device, float *x, float *y, int64_t n)
{
    static int calls;
    const int64_t shift = 4 * (int64_t)(++calls % 2), columns = n + calls % 2;
    const ferry_view w = matrix(y + shift, device, FERRY_F32, n, columns, 4, 4 * n);
    const ferry_view p = matrix(x + shift, device, FERRY_F32, n, columns, 4, 4 * n);
    const ferry_view q = matrix(x + 8 + shift, device, FERRY_F32, n, columns, 4, 4 * n);
    const ferry_view turned = matrix(x + shift, device, FERRY_F32, n, columns, 4 * columns, 4);
    const ferry_view *const sum = FERRY_ARRAY(y + 2 * n * n - 1, device, 1);
    static float on_host;
    const double a = calls;
    switch (number) {
    case 0:
        return FERRY_EVAL(FERRY_NOW, "w = a*p + b*q", &w, a, &p, -a, &q);
    case 1:
        return FERRY_EVAL(FERRY_NOW, "w = a*p + b*w", &w, a, &turned, -a);
    case 2:
        return FERRY_EVAL(FERRY_NOW, "w -= a*p; r = sum(abs2(w)) / maxval(q)", &w, a, &p, sum, &q);
    case 5:
        return FERRY_EVAL(FERRY_NOW, "r = sum(abs2(p)); w = p / sqrt(r)", sum, &p, &w);
    case 6:
        return FERRY_EVAL(FERRY_NOW, "w -= a*p; r = sum(abs2(w))", &w, a, &p,
                          FERRY_ARRAY(&on_host, FERRY_HOST, 1));
    default:
        return ferry_sgemv(device, number == 3 ? 'N' : 'T', n, columns, (float)a, x + shift, n, x,
                           1, 2, y + shift, 1, FERRY_NOW);
    }
}

static void formulas(bool large, int device, float *x, float *y, int64_t n)
{
    EXPECT(large ? "tiles" : "small", "formula", formula(0, device, x, y, n));
    EXPECT(large ? "tiles" : "small", "turned-formula", formula(1, device, x, y, n));
    EXPECT(large ? "tiles" : "small", "formula-sums", formula(2, device, x, y, n));
    EXPECT(large ? "reduction" : "small", "sgemv", formula(3, device, x, y, n));
    EXPECT(large ? "reduction" : "small", "turned-sgemv", formula(4, device, x, y, n));
    EXPECT("any", "formula-two-passes", formula(5, device, x, y, n));
    EXPECT("any", "formula-sum-to-host", formula(6, device, x, y, n));
}

/* The indices are the zeros that start x. */
static void indexed(int device, float *x, float *y)
{
    static const int32_t zeros[SMALL];
    must(ferry_memcpy(x, device, zeros, FERRY_HOST, sizeof zeros, FERRY_NOW));
    const ferry_view *const index = FERRY_ARRAY((int32_t *)x, device, SMALL);
    const ferry_view *const src = FERRY_ARRAY(x + SMALL, device, SMALL);
    const ferry_view *const dst = FERRY_ARRAY(y, device, SMALL);
    EXPECT("any", "gather", ferry_gather(dst, src, 0, index, 0, NULL, 0, FERRY_NOW));
    EXPECT("any", "scatter", ferry_scatter(dst, src, 0, index, 0, NULL, 0, FERRY_NOW));
    EXPECT("any", "scatter-add", ferry_scatter_add(dst, src, 0, index, 0, NULL, 0, FERRY_NOW));
    const unsigned trust = FERRY_TRUST_INDEX;
    EXPECT("any", "trusting-gather", ferry_gather(dst, src, 0, index, 0, NULL, trust, FERRY_NOW));
    EXPECT("any", "trusting-scatter", ferry_scatter(dst, src, 0, index, 0, NULL, trust, FERRY_NOW));
}

static void batches(int device, float *x, float *y)
{
    ferry_view dst[BLOCKS], src[BLOCKS];
    for (int64_t i = 0; i < BLOCKS; i++) {
        dst[i] = matrix(y + 4096 * i, device, FERRY_F32, 1 + i, 32, 4, 4 * (1 + i));
        src[i] = matrix(x + 4096 * i, device, FERRY_F32, 1 + i, 32, 4, 256);
    }
    ferry_plan *plan;
    must(ferry_plan_create(BLOCKS, dst, src, 0, &plan));
    EXPECT("any", "batch", ferry_copy_batch(BLOCKS, dst, src, FERRY_NOW));
    EXPECT("small", "planned-batch", ferry_plan_run(plan, FERRY_NOW));
    must(ferry_plan_destroy(plan));
    for (int64_t i = 0; i < 2; i++) {
        dst[i] = *FERRY_ARRAY(y + LARGE / 4 * i, device, LARGE / 4);
        src[i] = *FERRY_ARRAY(x + LARGE / 4 * i, device, LARGE / 4);
    }
    EXPECT("large", "large-batch", ferry_copy_batch(2, dst, src, FERRY_NOW));
}

static ferry_status fill_on(ferry_stream *stream, int device, float *y)
{
    const ferry_view view = matrix(y, device, FERRY_F32, SMALL, 1, 4, 4);
    must(ferry_fill(&view, &(float){1}, stream));
    return ferry_stream_sync(stream);
}

static void streams(int device, float *y)
{
    ferry_stream *tasks, *shared;
    must(ferry_stream_create(device, FERRY_STREAM_TASKS, &tasks));
    must(ferry_stream_create(device, FERRY_STREAM_SHARED, &shared));
    EXPECT("small", "task-stream", fill_on(tasks, device, y));
    EXPECT("small", "shared-stream", fill_on(shared, device, y));
    must(ferry_stream_destroy(tasks));
    must(ferry_stream_destroy(shared));
}

static ferry_status round_trip(int device, int kind, void *on_device)
{
    void *block;
    must(ferry_alloc(device, kind, LARGE, &block));
    if (kind == FERRY_MEM_PINNED)
        must(ferry_memcpy(on_device, device, block, FERRY_HOST, LARGE, FERRY_NOW));
    return ferry_free(block);
}

int main(void)
{
    int device;
    void *x, *y;
    must(ferry_device_for_rank(&device));
    (void)fprintf(stderr, "chosen %d\n", device);
    must(ferry_alloc(device, FERRY_MEM_DEVICE, 2 * (size_t)LARGE, &x));
    must(ferry_alloc(device, FERRY_MEM_DEVICE, 2 * (size_t)LARGE, &y));

    operations("large", device, x, y, 4096);
    operations("small", device, x, y, SMALL);
    formulas(true, device, x, y, 4096);
    formulas(false, device, x, y, SMALL);
    float sum = 0;
    EXPECT("reduction", "sdot",
           ferry_sdot(device, LARGE / 4, x, 1, y, 1, &sum, FERRY_HOST, FERRY_NOW));
    /* The interpreter would have too few threads for this rule. */
    EXPECT("reduction", "shifted-sdot",
           ferry_sdot(device, LARGE / 16, (float *)x + 1, 1, (float *)y + 2, 1, &sum, FERRY_HOST,
                      FERRY_NOW));
    EXPECT("reduction", "snrm2", ferry_snrm2(device, LARGE / 4, x, 1, &sum, FERRY_HOST, FERRY_NOW));
    EXPECT("reduction", "sdot-on-device",
           ferry_sdot(device, LARGE / 4, x, 1, x, 1, y, device, FERRY_NOW));
    indexed(device, x, y);
    batches(device, x, y);
    EXPECT("any", "upload", ferry_memcpy(x, device, &sum, FERRY_HOST, sizeof sum, FERRY_NOW));
    EXPECT("any", "download", ferry_memcpy(&sum, FERRY_HOST, x, device, sizeof sum, FERRY_NOW));
    streams(device, y);
    EXPECT("pinned", "pinned-memory", round_trip(device, FERRY_MEM_PINNED, x));
    EXPECT("unified", "unified-memory", round_trip(device, FERRY_MEM_UNIFIED, x));

    must(ferry_free(x));
    must(ferry_free(y));
    (void)fprintf(stderr, "finished\n");
    return EXIT_SUCCESS;
}
