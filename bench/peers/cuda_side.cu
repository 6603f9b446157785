/* The vendor's side: the CUDA runtime and cuBLAS, waited for as Ferry's FERRY_NOW is. */
#include "cg.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>

const bool side_is_ferry = false;

static cublasHandle_t blas;
static double rr; /* of the prepared WORK_CG */

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        bench_fail("CUDA: %s", cudaGetErrorString(error));
}

static void check(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        bench_fail("cuBLAS: %s", cublasGetStatusString(status));
}

const char *side_start(bool)
{
    static cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, 0));
    check(cublasCreate(&blas));
    return properties.name;
}

float *side_alloc(int64_t count, bool pinned)
{
    void *memory;
    const size_t bytes = count * sizeof(float);
    check(pinned ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes));
    return static_cast<float *>(memory);
}

void side_prepare(const work *work)
{
    const unsigned wanted = work->sleeps ? cudaDeviceScheduleBlockingSync : cudaDeviceScheduleSpin;
    unsigned flags;
    check(cudaSetDeviceFlags(wanted));
    check(cudaGetDeviceFlags(&flags));
    if ((flags & cudaDeviceScheduleMask) != wanted)
        bench_fail("CUDA did not change its way of waiting");
    if (work->kind == WORK_CG) {
        const double *const r = cg_vectors_at(work->y, work->count).r;
        check(cublasDdot(blas, work->count, r, 1, r, 1, &rr));
    }
}

static __global__ void multiply(double *out, const double *in, int side, int count)
{
    const int at = blockIdx.x * blockDim.x + threadIdx.x;
    if (at < count)
        out[at] = laplacian(in, side, count, at);
}

/* With its scalars on the host, as cuBLAS has them by default. */
static double iterate(const work *work)
{
    const int n = work->count, threads = 256;
    const cg_vectors v = cg_vectors_at(work->y, n);
    for (int call = 0; call < work->calls; call++) {
        multiply<<<(n + threads - 1) / threads, threads>>>(v.ap, v.p, work->row, n);
        double pap;
        check(cublasDdot(blas, n, v.p, 1, v.ap, 1, &pap));
        const double alpha = rr / pap, minus_alpha = -alpha, last_rr = rr, one = 1;
        check(cublasDaxpy(blas, n, &alpha, v.p, 1, v.x, 1));
        check(cublasDaxpy(blas, n, &minus_alpha, v.ap, 1, v.r, 1));
        check(cublasDdot(blas, n, v.r, 1, v.r, 1, &rr));
        const double beta = rr / last_rr;
        check(cublasDscal(blas, n, &beta, v.p, 1));
        check(cublasDaxpy(blas, n, &one, v.r, 1, v.p, 1));
    }
    check(cudaGetLastError());
    return rr;
}

static double run_in_doubles(const work *work)
{
    const double *const x = reinterpret_cast<double *>(work->x), alpha = work->scalar;
    double *const y = reinterpret_cast<double *>(work->y), result = 0;
    if (work->kind == WORK_CG)
        result = iterate(work);
    else if (work->kind == WORK_AXPY)
        check(cublasDaxpy(blas, work->count, &alpha, x, 1, y, 1));
    else if (work->kind == WORK_DOT)
        check(cublasDdot(blas, work->count, x, 1, y, 1, &result));
    else
        check(cublasDnrm2(blas, work->count, x, 1, &result));
    check(cudaStreamSynchronize(nullptr));
    return result;
}

static __global__ void pack_box(float *y, const float *x, box part, int pitch)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = i / part.extent[0];
    const int plane = row / part.extent[1];
    if (plane < part.extent[2])
        y[part.to + i] =
            x[part.from + i % part.extent[0] + pitch * (row % part.extent[1] + pitch * plane)];
}

static void pack_halo(const work *work)
{
    const int threads = 256;
    for (const box &part : work->boxes) {
        const int count = part.extent[0] * part.extent[1] * part.extent[2];
        pack_box<<<(count + threads - 1) / threads, threads>>>(work->y, work->x, part, work->pitch);
    }
    check(cudaGetLastError());
}

static void transpose(const work *work)
{
    const float one = 1, zero = 0;
    const int rows = work->extent[1], columns = work->extent[0];
    check(cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, &one, work->x, columns, &zero,
                      work->y, rows, work->y, rows));
}

static void multiply_vector(const work *work)
{
    const float one = 1, zero = 0;
    const int side = work->count;
    check(cublasSgemv(blas, work->kind == WORK_GEMV ? CUBLAS_OP_N : CUBLAS_OP_T, side, side, &one,
                      work->x, side, work->x, 1, &zero, work->y, 1));
}

double side_run(const work *work)
{
    if (work->doubles)
        return run_in_doubles(work);
    const int n = work->count;
    const size_t bytes = n * sizeof(float), row_bytes = work->row * sizeof(float);
    float result = 0;
    switch (work->kind) {
    case WORK_COPY:
        check(cudaMemcpy(work->y, work->x, bytes, cudaMemcpyDeviceToDevice));
        break;
    case WORK_FILL:
        check(cudaMemset(work->y, 0, bytes));
        break;
    case WORK_AXPY:
        for (int call = 0; call < work->calls; call++)
            check(cublasSaxpy(blas, n, &work->scalar, work->x, 1, work->y, 1));
        break;
    case WORK_DOT:
        check(cublasSdot(blas, n, work->x, 1, work->y, 1, &result));
        break;
    case WORK_NRM2:
        check(cublasSnrm2(blas, n, work->x, 1, &result));
        break;
    case WORK_PERMUTE:
        transpose(work);
        break;
    case WORK_UPLOAD:
        check(cudaMemcpy(work->y, work->host, bytes, cudaMemcpyHostToDevice));
        break;
    case WORK_DOWNLOAD:
        check(cudaMemcpy(work->host, work->x, bytes, cudaMemcpyDeviceToHost));
        break;
    case WORK_DOWNLOAD_ROWS:
        check(cudaMemcpy2D(work->host, row_bytes, work->x, work->pitch * sizeof(float), row_bytes,
                           n / work->row, cudaMemcpyDeviceToHost));
        break;
    case WORK_HALO:
        pack_halo(work);
        break;
    case WORK_GEMV:
    case WORK_GEMV_TURNED:
        multiply_vector(work);
        break;
    case WORK_CG:
    case WORK_CONSTRUCT:
    case WORK_CONJUGATE:
    case WORK_COMBINATION:
    case WORK_COMPLEX_STEP:
    case WORK_ADD_TURNED:
    case WORK_SUM_OF_PRODUCTS:
        bench_fail("that work is not for CUDA's side");
    }
    check(cudaStreamSynchronize(nullptr));
    return result;
}
