/* The plain shape against the loops that its users would have written, as the textbook has them.
   The shape is chosen when a process starts, so run it as FERRY_SHAPE=plain ferry-bench plain. */
#include "harness.h"
#include "textbook.h"

#include <stdio.h>

enum operation { SAXPY, DAXPY, SSCAL, DSCAL, SDOT, DDOT, COPY, CONJ, FILL, TRANSPOSE, OPERATIONS };

static const struct {
    const char *name;
    int64_t width;
    double arrays_moved, target;
} operations[] = {
    [SAXPY] = {"saxpy", 4, 3, 0.9},   [DAXPY] = {"daxpy", 8, 3, 0.9},
    [SSCAL] = {"sscal", 4, 2, 0.9},   [DSCAL] = {"dscal", 8, 2, 0.9},
    [SDOT] = {"sdot", 4, 2, 0.9},     [DDOT] = {"ddot", 8, 2, 0.9},
    [COPY] = {"copy f64", 8, 2, 0.9}, [CONJ] = {"conj c64", 16, 2, 0.9},
    [FILL] = {"fill f32", 4, 1, 0.9}, [TRANSPOSE] = {"transpose f64", 8, 2, 0},
};

enum { ROWS = 256 }; /* of the transposed matrix */

struct work {
    enum operation operation;
    int device;
    int64_t n;
    void *x, *y;
    double factor, result; /* the first is hidden from the compiler, as a user's would be */
};

static ferry_status call_ferry(struct work *work)
{
    const int device = work->device;
    const int64_t n = work->n;
    const float value = (float)work->factor;
    float single = 0;
    ferry_view turned;
    switch (work->operation) {
    case SAXPY:
        return ferry_saxpy(device, n, value, work->x, 1, work->y, 1, FERRY_NOW);
    case DAXPY:
        return ferry_daxpy(device, n, work->factor, work->x, 1, work->y, 1, FERRY_NOW);
    case SSCAL:
        return ferry_sscal(device, n, value, work->y, 1, FERRY_NOW);
    case DSCAL:
        return ferry_dscal(device, n, work->factor, work->y, 1, FERRY_NOW);
    case SDOT:
        return ferry_sdot(device, n, work->x, 1, work->y, 1, &single, FERRY_HOST, FERRY_NOW);
    case DDOT:
        return ferry_ddot(device, n, work->x, 1, work->y, 1, &work->result, FERRY_HOST, FERRY_NOW);
    case COPY:
        return ferry_copy(FERRY_ARRAY((double *)work->y, device, n),
                          FERRY_ARRAY((double *)work->x, device, n), FERRY_NOW);
    case CONJ:
        return ferry_conj(FERRY_ARRAY((double _Complex *)work->y, device, n),
                          FERRY_ARRAY((double _Complex *)work->x, device, n), FERRY_NOW);
    case FILL:
        return ferry_fill(FERRY_ARRAY((float *)work->y, device, n), &value, FERRY_NOW);
    default:
        CHECK(ferry_view_permute(&turned, FERRY_ARRAY((double *)work->x, device, ROWS, n / ROWS),
                                 (int[]){1, 0}));
        return ferry_copy(FERRY_ARRAY((double *)work->y, device, n / ROWS, ROWS), &turned,
                          FERRY_NOW);
    }
}

static void run_ferry(void *work, int64_t repeats)
{
    for (; repeats > 0; repeats--)
        CHECK(call_ferry(work));
}

#define TEXTBOOK_LOOP(...) TEXTBOOK(simd device(work->device) is_device_ptr(x, y) __VA_ARGS__)

// NOLINTBEGIN(bugprone-branch-clone): it does not look inside OpenMP's loops
static void loop_on_floats(struct work *work)
{
    const int64_t n = work->n;
    const float *const x = work->x, a = (float)work->factor;
    float *const y = work->y, sum = 0;
    if (work->operation == SAXPY) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] += a * x[i];
    } else if (work->operation == SSCAL) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] *= a;
    } else if (work->operation == FILL) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] = a;
    } else {
        TEXTBOOK_LOOP(reduction(+ : sum) map(tofrom : sum))
        for (int64_t i = 0; i < n; i++)
            sum += x[i] * y[i];
    }
    work->result = sum;
}

static void loop_on_doubles(struct work *work)
{
    const int64_t n = work->n, columns = n / ROWS;
    const double *const x = work->x, a = work->factor;
    double *const y = work->y, sum = 0;
    if (work->operation == DAXPY) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] += a * x[i];
    } else if (work->operation == DSCAL) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] *= a;
    } else if (work->operation == DDOT) {
        TEXTBOOK_LOOP(reduction(+ : sum) map(tofrom : sum))
        for (int64_t i = 0; i < n; i++)
            sum += x[i] * y[i];
    } else if (work->operation == COPY) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] = x[i];
    } else if (work->operation == CONJ) {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++) {
            y[2 * i] = x[2 * i];
            y[2 * i + 1] = -x[2 * i + 1];
        }
    } else {
        TEXTBOOK_LOOP()
        for (int64_t i = 0; i < n; i++)
            y[i] = x[i % ROWS * columns + i / ROWS];
    }
    work->result = sum;
}
// NOLINTEND(bugprone-branch-clone)

static void run_textbook(void *context, int64_t repeats)
{
    struct work *const work = context;
    for (; repeats > 0; repeats--)
        (operations[work->operation].width == 4 ? loop_on_floats : loop_on_doubles)(work);
}

static void time_operation(enum operation operation, int64_t n)
{
    char name[64];
    snprintf(name, sizeof name, "plain %s %d", operations[operation].name, (int)n);
    if (!bench_begin(name))
        return;
    const size_t bytes = (size_t)(n * operations[operation].width);
    struct work work = {operation,
                        options.device,
                        n,
                        bench_alloc(options.device, bytes),
                        bench_alloc(options.device, bytes),
                        .factor = -1};
    /* As floats and as doubles, these bits are ordinary numbers. */
    CHECK(FERRY_FILL((float *)work.x, work.device, (int64_t)(bytes / sizeof(float)), 1.5F,
                     FERRY_NOW));
    CHECK(ferry_memcpy(work.y, work.device, work.x, work.device, bytes, FERRY_NOW));
    struct contender both[] = {{run_ferry, .context = &work}, {run_textbook, .context = &work}};
    bench_compare(name, work.device, both, "textbook loop",
                  operations[operation].arrays_moved * (double)bytes, operations[operation].target);
    CHECK(ferry_free(work.x));
    CHECK(ferry_free(work.y));
}

BENCH_SUITE(plain, 17)
{
    int64_t shape = 0;
    CHECK(ferry_device_get(options.device, FERRY_DEVICE_SHAPE, &shape));
    if (options.device == FERRY_HOST || shape != FERRY_SHAPE_PLAIN) {
        bench_note("The suite \"plain\" needs a device, and FERRY_SHAPE=plain");
        return;
    }
    const int64_t sizes[] = {1 << 16, 3 << 18, 1 << 23};
    for (int i = 0; i < (options.quick ? 1 : 3); i++)
        for (enum operation operation = 0; operation < OPERATIONS; operation++)
            time_operation(operation, sizes[i]);
}
