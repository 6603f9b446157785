#include "layout_peers.h"

#include "blas_peers.h"

#if HAVE_FFTW
#include <fftw3.h>
#endif
#if HAVE_OPENBLAS
#include <cblas.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

#if HAVE_FFTW || HAVE_OPENBLAS
/* The best of at least two runs, and of more if they are short. */
static double time_checked(void (*run)(const void *), const void *context, const struct pair *pair,
                           const char *name)
{
    static const double zero[2];
    CHECK(ferry_fill(&pair->dst, zero, FERRY_NOW));
    bench_rest();
    double best = 0;
    const double begin = bench_now();
    for (int runs = 0; runs < 2 || (!options.quick && bench_now() - begin < 0.03); runs++) {
        const double start = bench_now();
        run(context);
        const double seconds = bench_now() - start;
        best = runs == 0 || seconds < best ? seconds : best;
    }
    pair_verify(pair, name);
    return best;
}
#endif

#if HAVE_FFTW
static void run_single(const void *plan)
{
    fftwf_execute((fftwf_plan)plan);
}

static void run_double(const void *plan)
{
    fftw_execute((fftw_plan)plan);
}

/* A guru transform of rank 0 only moves data. Complex numbers are one more axis, of two reals. */
bool time_fftw(const struct pair *pair, double *seconds)
{
    const bool single = pair->dst.type == FERRY_F32;
    const int64_t real = single ? 4 : 8;
    fftw_iodim64 axes[FERRY_MAX_RANK + 1] = {
        {(int64_t)ferry_type_size(pair->dst.type) / real, 1, 1}};
    const int rank = pair->dst.rank + 1;
    for (int i = 1; i < rank; i++)
        axes[i] = (fftw_iodim64){pair->dst.extent[i - 1], pair->src.stride[i - 1] / real,
                                 pair->dst.stride[i - 1] / real};
    int threads = 1;
#ifdef _OPENMP
    threads = pair_bytes(pair) > 1e6 ? omp_get_max_threads() : 1;
#endif
    if (!fftw_init_threads() || !fftwf_init_threads())
        return false;
    fftw_plan_with_nthreads(threads);
    fftwf_plan_with_nthreads(threads);
    void *const plan = single ? (void *)fftwf_plan_guru64_r2r(0, NULL, rank, axes, pair->src.data,
                                                              pair->dst.data, NULL, FFTW_ESTIMATE)
                              : (void *)fftw_plan_guru64_r2r(0, NULL, rank, axes, pair->src.data,
                                                             pair->dst.data, NULL, FFTW_ESTIMATE);
    if (!plan)
        return false;
    *seconds = time_checked(single ? run_single : run_double, plan, pair, "FFTW");
    if (single)
        fftwf_destroy_plan(plan);
    else
        fftw_destroy_plan(plan);
    return true;
}
#else
bool time_fftw(const struct pair *pair, double *seconds)
{
    (void)pair;
    (void)seconds;
    return false;
}
#endif

#if HAVE_OPENBLAS
static void run_omatcopy(const void *context)
{
    static const double one[2] = {1, 0};
    const struct pair *const pair = context;
    const blasint rows = (blasint)pair->dst.extent[1];
    const blasint columns = (blasint)pair->dst.extent[0];
    if (pair->dst.type == FERRY_F32)
        CBLAS(somatcopy)(CblasColMajor, CblasTrans, rows, columns, 1, pair->src.data, rows,
                         pair->dst.data, columns);
    else if (pair->dst.type == FERRY_F64)
        CBLAS(domatcopy)(CblasColMajor, CblasTrans, rows, columns, 1, pair->src.data, rows,
                         pair->dst.data, columns);
    else
        CBLAS(zomatcopy)(CblasColMajor, CblasTrans, rows, columns, one, pair->src.data, rows,
                         pair->dst.data, columns);
}

static void *mkl_omatcopy;

/* MKL has its own names, and takes a complex factor by value. */
static void run_mkl_omatcopy(const void *context)
{
    const struct pair *const pair = context;
    const size_t rows = (size_t)pair->dst.extent[1], columns = (size_t)pair->dst.extent[0];
#define TRANSPOSE(factor)                                                                          \
    ((void (*)(char, char, size_t, size_t, factor, const void *, size_t, void *,                   \
               size_t))mkl_omatcopy)('C', 'T', rows, columns, 1, pair->src.data, rows,             \
                                     pair->dst.data, columns)
    if (pair->dst.type == FERRY_F32)
        TRANSPOSE(float);
    else if (pair->dst.type == FERRY_F64)
        TRANSPOSE(double);
    else
        TRANSPOSE(double _Complex);
}
#endif

bool time_omatcopy(const struct pair *pair, double *seconds)
{
    (void)pair;
    (void)seconds;
#if HAVE_OPENBLAS
    if (pair->dst.rank == 2 && pair->src.stride[0] > pair->src.stride[1] &&
        pair->dst.extent[0] < INT32_MAX && pair->dst.extent[1] < INT32_MAX) {
        for (int i = 0; blas_choose(i); i++) {
            mkl_omatcopy = blas_symbol(pair->dst.type == FERRY_F32   ? "MKL_Somatcopy"
                                       : pair->dst.type == FERRY_F64 ? "MKL_Domatcopy"
                                                                     : "MKL_Zomatcopy");
            const double taken = time_checked(mkl_omatcopy ? run_mkl_omatcopy : run_omatcopy, pair,
                                              pair, "omatcopy");
            *seconds = i == 0 || taken < *seconds ? taken : *seconds;
        }
        return blas_choose(0);
    }
#endif
    return false;
}
