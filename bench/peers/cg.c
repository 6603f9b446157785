#include "cg.h"

static double dot(const double *x, const double *y, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += x[i] * y[i];
    return sum;
}

double cg_on_host(const struct work *work, struct cg_vectors v)
{
    const int count = (int)work->count;
    double rr = dot(v.r, v.r, count);
    for (int call = 0; call < work->calls; call++) {
        for (int i = 0; i < count; i++)
            v.ap[i] = laplacian(v.p, (int)work->row, count, i);
        const double alpha = rr / dot(v.p, v.ap, count), last_rr = rr;
        for (int i = 0; i < count; i++)
            v.r[i] -= alpha * v.ap[i];
        rr = dot(v.r, v.r, count);
        for (int i = 0; i < count; i++) {
            v.x[i] += alpha * v.p[i];
            v.p[i] = v.r[i] + rr / last_rr * v.p[i];
        }
    }
    return rr;
}
