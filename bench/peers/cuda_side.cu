/* The vendor's side: the CUDA runtime and cuBLAS, waited for as Ferry's FERRY_NOW is. */
#include "side.h"

#include <cublas_v2.h>
#include <cuda_runtime.h>

const bool side_is_ferry = false;

static cublasHandle_t blas;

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

void side_prepare(const work *)
{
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
    case WORK_CONJUGATE:
    case WORK_COMBINATION:
    case WORK_COMPLEX_STEP:
    case WORK_ADD_TURNED:
    case WORK_SUM_OF_PRODUCTS:
        bench_fail("CUDA has no conjugation, and no formulas");
    }
    check(cudaStreamSynchronize(nullptr));
    return result;
}
