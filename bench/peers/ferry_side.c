#include "cg.h"

#include <ferry.h>

#define CHECK(call) ((call) == FERRY_OK ? (void)0 : bench_fail("%s", ferry_last_error()))

enum { FLOAT = sizeof(float) };

const bool side_is_ferry = true;

static int device;

/* Of the prepared work. */
static ferry_view dst[HALO_BLOCKS], src[HALO_BLOCKS];
static int blocks;
static ferry_plan *plan;
static ferry_stream *streams[QUEUES] = {[QUEUE_NONE] = FERRY_NOW};
static double *rr, *next_rr;

const char *side_start(bool rehearsal)
{
    int64_t kind = 0;
    device = ferry_default_device();
    CHECK(ferry_device_get(device, FERRY_DEVICE_KIND, &kind));
    if (rehearsal ? kind != FERRY_KIND_CPU : kind != FERRY_KIND_NVIDIA && kind != FERRY_KIND_AMD)
        bench_fail("this would time the %s, and not %s; ferry-info says why",
                   ferry_device_name(device), rehearsal ? "the CPU device" : "a GPU");
    CHECK(ferry_stream_create(device, FERRY_STREAM_TASKS, &streams[QUEUE_TASKS]));
    CHECK(ferry_stream_create(device, FERRY_STREAM_SHARED, &streams[QUEUE_SHARED]));
    return ferry_device_name(device);
}

float *side_alloc(int64_t count, bool pinned)
{
    void *memory = NULL;
    CHECK(ferry_alloc(device, pinned ? FERRY_MEM_PINNED : FERRY_MEM_DEVICE, (size_t)count * FLOAT,
                      &memory));
    return memory;
}

static ferry_view on_device(float *data, int type, int rank, const int64_t *extent,
                            const int64_t *stride)
{
    ferry_view view;
    CHECK(ferry_view_init(&view, data, device, type, rank, extent, stride));
    return view;
}

void side_prepare(const struct work *work)
{
    const int64_t pitches[] = {FLOAT, work->pitch * FLOAT, work->pitch * work->pitch * FLOAT};
    blocks = work->kind == WORK_HALO ? HALO_BLOCKS : 1;
    if (work->kind == WORK_PERMUTE) {
        const ferry_view input = on_device(work->x, FERRY_F32, work->rank, work->extent, NULL);
        CHECK(ferry_view_permute(src, &input, work->axes));
        CHECK(ferry_view_like(dst, src, work->y, device));
    } else if (work->kind == WORK_DOWNLOAD_ROWS) {
        src[0] = on_device(work->x, FERRY_F32, 2, (int64_t[]){work->row, work->count / work->row},
                           pitches);
        CHECK(ferry_view_like(dst, src, work->host, FERRY_HOST));
    } else if (work->kind == WORK_HALO) {
        for (int b = 0; b < HALO_BLOCKS; b++) {
            const struct box *const box = &work->boxes[b];
            const int64_t extent[] = {box->extent[0], box->extent[1], box->extent[2]};
            src[b] = on_device(work->x + box->from, FERRY_F32, 3, extent, pitches);
            dst[b] = on_device(work->y + box->to, FERRY_F32, 3, extent, NULL);
        }
    } else if (work->kind == WORK_CG) {
        const struct cg_vectors v = cg_vectors_at(work->y, work->count);
        rr = v.scalars + 1;
        next_rr = v.scalars + 2;
        CHECK(ferry_ddot(device, work->count, v.r, 1, v.r, 1, rr, device, FERRY_NOW));
    }
    CHECK(ferry_plan_destroy(plan));
    plan = NULL;
    if (work->planned)
        CHECK(ferry_plan_create(blocks, dst, src, FERRY_PLAN_MEASURE, &plan));
}

static ferry_status combine(const struct work *work)
{
    static const char *const formulas[MAX_TERMS + 1] = {
        [2] = "y = a*p + b*q", [MAX_TERMS] = "y = a*p + b*q + c*r + d*s + e*t + f*u + g*v"};
    const ferry_scalar factor = {.real = work->scalar};
    const ferry_view y = on_device(work->y, FERRY_F32, 1, &work->count, NULL);
    ferry_view parts[MAX_TERMS];
    ferry_operand operands[1 + 2 * MAX_TERMS] = {{.view = &y}};
    for (int t = 0; t < work->terms; t++) {
        parts[t] = on_device(work->x + t * work->count, FERRY_F32, 1, &work->count, NULL);
        operands[1 + 2 * t].scalar = &factor;
        operands[2 + 2 * t].view = &parts[t];
    }
    return ferry_eval(formulas[work->terms], 1 + 2 * work->terms, operands, FERRY_NOW);
}

struct product {
    double *out;
    const double *in;
    int side, count;
};

static int multiply(void *args)
{
    const struct product *const product = args;
    double *const out = product->out;
    const double *const in = product->in;
    const int side = product->side, count = product->count;
#pragma omp target teams distribute parallel for is_device_ptr(out, in)
    for (int at = 0; at < count; at++)
        out[at] = laplacian(in, side, count, at);
    return 0;
}

static double iterate(const struct work *work)
{
    ferry_stream *const stream = streams[work->queue];
    const int64_t n = work->count;
    const struct cg_vectors v = cg_vectors_at(work->y, n);
    const struct product product = {v.ap, v.p, (int)work->row, (int)n};
    double *const pap = v.scalars, result = 0;
    for (int call = 0; call < work->calls; call++) {
        CHECK(ferry_stream_call(multiply, &product, sizeof product, stream));
        CHECK(FERRY_EVAL(stream,
                         "pap = sum(p*ap);"
                         "r -= alpha*ap; next_rr = sum(r*r);"
                         "x += alpha*p; p = r + beta*p",
                         FERRY_ARRAY(pap, device, 1), FERRY_ARRAY(v.p, device, n),
                         FERRY_ARRAY(v.ap, device, n), FERRY_ARRAY(v.r, device, n),
                         FERRY_RATIO(1, rr, pap, device), FERRY_ARRAY(next_rr, device, 1),
                         FERRY_ARRAY(v.x, device, n), FERRY_RATIO(1, next_rr, rr, device)));
        double *const spare = rr;
        rr = next_rr;
        next_rr = spare;
    }
    CHECK(FERRY_COPY(&result, FERRY_HOST, rr, device, 1, stream));
    CHECK(ferry_stream_sync(stream));
    return result;
}

static double run_in_doubles(const struct work *work)
{
    double *const x = (void *)work->x, *const y = (void *)work->y, result = 0;
    const int64_t n = work->count;
    if (work->kind == WORK_CG)
        return iterate(work);
    CHECK(work->kind == WORK_AXPY ? ferry_daxpy(device, n, work->scalar, x, 1, y, 1, FERRY_NOW)
          : work->kind == WORK_DOT
              ? ferry_ddot(device, n, x, 1, y, 1, &result, FERRY_HOST, FERRY_NOW)
              : ferry_dnrm2(device, n, x, 1, &result, FERRY_HOST, FERRY_NOW));
    return result;
}

static void run_construct(const struct work *work)
{
    const float *const x = work->x, a = work->scalar;
    float *const y = work->y;
    const int n = (int)work->count;
    if (work->sleeps) {
#pragma omp target teams distribute parallel for is_device_ptr(x, y)
        for (int i = 0; i < n; i++)
            y[i] += a * x[i];
    } else {
#pragma omp target teams distribute parallel for is_device_ptr(x, y) nowait
        for (int i = 0; i < n; i++)
            y[i] += a * x[i];
#pragma omp taskwait
    }
}

static ferry_status run(const struct work *work, float *result)
{
    const int64_t n = work->count;
    const size_t bytes = (size_t)n * FLOAT;
    switch (work->kind) {
    case WORK_COPY:
        return ferry_memcpy(work->y, device, work->x, device, bytes, FERRY_NOW);
    case WORK_FILL: {
        const ferry_view y = on_device(work->y, FERRY_F32, 1, &n, NULL);
        return ferry_fill(&y, &work->scalar, FERRY_NOW);
    }
    case WORK_CONJUGATE: {
        const ferry_view x = on_device(work->x, FERRY_C32, 1, &(int64_t){n / 2}, NULL);
        const ferry_view y = on_device(work->y, FERRY_C32, 1, &(int64_t){n / 2}, NULL);
        return ferry_conj(&y, &x, FERRY_NOW);
    }
    case WORK_AXPY:
        for (int call = 0; call < work->calls; call++)
            CHECK(
                ferry_saxpy(device, n, work->scalar, work->x, 1, work->y, 1, streams[work->queue]));
        return work->queue == QUEUE_NONE ? FERRY_OK : ferry_stream_sync(streams[work->queue]);
    case WORK_CONSTRUCT:
        run_construct(work);
        return FERRY_OK;
    case WORK_DOT:
        return ferry_sdot(device, n, work->x, 1, work->y, 1, result, FERRY_HOST, FERRY_NOW);
    case WORK_NRM2:
        return ferry_snrm2(device, n, work->x, 1, result, FERRY_HOST, FERRY_NOW);
    case WORK_GEMV:
    case WORK_GEMV_TURNED:
        return ferry_sgemv(device, work->kind == WORK_GEMV ? 'N' : 'T', n, n, 1, work->x, n,
                           work->x, 1, 0, work->y, 1, FERRY_NOW);
    case WORK_COMBINATION:
        return combine(work);
    case WORK_COMPLEX_STEP: {
        const int64_t pairs = n / 2;
        const ferry_scalar factor = {.real = work->scalar, .imag = 1};
        const ferry_view y = on_device(work->y, FERRY_C32, 1, &pairs, NULL);
        const ferry_view p = on_device(work->x, FERRY_C32, 1, &pairs, NULL);
        const ferry_view q = on_device(work->x + n, FERRY_C32, 1, &pairs, NULL);
        return FERRY_EVAL(FERRY_NOW, "y = p + a*q", &y, &p, &factor, &q);
    }
    case WORK_ADD_TURNED:
        return FERRY_EVAL(FERRY_NOW, "y(j,i) = a*x(i,j) + y(j,i)",
                          FERRY_ARRAY(work->y, device, work->row, work->row), work->scalar,
                          FERRY_ARRAY(work->x, device, work->row, work->row));
    case WORK_SUM_OF_PRODUCTS:
        return FERRY_EVAL(FERRY_NOW, "r = sum(x*y)", FERRY_ARRAY(result, FERRY_HOST, 1),
                          FERRY_ARRAY(work->x, device, n), FERRY_ARRAY(work->y, device, n));
    case WORK_UPLOAD:
        return ferry_memcpy(work->y, device, work->host, FERRY_HOST, bytes, FERRY_NOW);
    case WORK_DOWNLOAD:
        return ferry_memcpy(work->host, FERRY_HOST, work->x, device, bytes, FERRY_NOW);
    default:
        return plan         ? ferry_plan_run(plan, FERRY_NOW)
               : blocks > 1 ? ferry_copy_batch(blocks, dst, src, FERRY_NOW)
                            : ferry_copy(dst, src, FERRY_NOW);
    }
}

double side_run(const struct work *work)
{
    if (work->doubles)
        return run_in_doubles(work);
    float result = 0;
    CHECK(run(work, &result));
    return result;
}
