/* What all sides share of conjugate gradients, as examples/cg.c does them. */
#ifndef FERRY_BENCH_PEERS_CG_H
#define FERRY_BENCH_PEERS_CG_H

#include "side.h"

#ifdef __CUDACC__
#define ON_EITHER_SIDE __host__ __device__
#else
#define ON_EITHER_SIDE
#endif

/* The seven-point stencil on planes of n by n, with zeros beyond the boundary. */
ON_EITHER_SIDE static inline double laplacian(const double *u, int n, int count, int at)
{
    const int x = at % n, y = at / n % n, plane = n * n;
    return 6 * u[at] - (x > 0 ? u[at - 1] : 0) - (x < n - 1 ? u[at + 1] : 0) -
           (y > 0 ? u[at - n] : 0) - (y < n - 1 ? u[at + n] : 0) -
           (at >= plane ? u[at - plane] : 0) - (at + plane < count ? u[at + plane] : 0);
}

/* They lie end to end in a work's y, and three scalars follow. */
struct cg_vectors {
    double *x, *r, *p, *ap, *scalars;
};

static inline struct cg_vectors cg_vectors_at(void *memory, int64_t count)
{
    double *const x = (double *)memory;
    const struct cg_vectors vectors = {x, x + count, x + 2 * count, x + 3 * count, x + 4 * count};
    return vectors;
}

/* Does the work's iterations with plain loops, and returns r . r */
double cg_on_host(const struct work *work, struct cg_vectors v);

#endif
