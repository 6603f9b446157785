/* All that a loop reads is firstprivate, as a shared variable would be loaded again after each
   store. Complex numbers are pairs, as C's own product checks for NaNs and calls a library. */
#include "fused_loops.h"

#include <math.h>

struct pair {
    double re, im;
};

void loop_copy(const struct loop_operands *operands)
{
    double *restrict const c = operands->array[0];
    const double *restrict const a = operands->array[1];
    const int64_t n = operands->n;
#pragma omp parallel for simd firstprivate(c, a, n)
    for (int64_t i = 0; i < n; i++)
        c[i] = a[i];
}

void loop_mul(const struct loop_operands *operands)
{
    double *restrict const b = operands->array[0];
    const double s = operands->scalar[1], *restrict const c = operands->array[2];
    const int64_t n = operands->n;
#pragma omp parallel for simd firstprivate(b, s, c, n)
    for (int64_t i = 0; i < n; i++)
        b[i] = s * c[i];
}

void loop_add(const struct loop_operands *operands)
{
    double *restrict const c = operands->array[0];
    const double *restrict const a = operands->array[1], *restrict const b = operands->array[2];
    const int64_t n = operands->n;
#pragma omp parallel for simd firstprivate(c, a, b, n)
    for (int64_t i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

void loop_triad(const struct loop_operands *operands)
{
    double *restrict const a = operands->array[0];
    const double *restrict const b = operands->array[1], *restrict const c = operands->array[3];
    const double s = operands->scalar[2];
    const int64_t n = operands->n;
#pragma omp parallel for simd firstprivate(a, b, s, c, n)
    for (int64_t i = 0; i < n; i++)
        a[i] = b[i] + s * c[i];
}

void loop_dot(const struct loop_operands *operands)
{
    const double *restrict const a = operands->array[1], *restrict const b = operands->array[2];
    const int64_t n = operands->n;
    double sum = 0;
#pragma omp parallel for simd firstprivate(a, b, n) reduction(+ : sum)
    for (int64_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    *(double *)operands->array[0] = sum;
}

/* A block of the density stays in the cache while the bands go by. */
void loop_density(const struct loop_operands *operands)
{
    enum { BLOCK = 2048 };
    double *restrict const rho = operands->array[0];
    const struct pair *restrict const psi = operands->array[1];
    const int64_t rows = operands->n / BANDS;
#pragma omp parallel for firstprivate(rho, psi, rows)
    for (int64_t first = 0; first < rows; first += BLOCK) {
        const int64_t end = first + BLOCK < rows ? first + BLOCK : rows;
        for (int64_t b = 0; b < BANDS; b++) {
            const struct pair *const band = psi + b * rows;
#pragma omp simd
            for (int64_t i = first; i < end; i++)
                rho[i] += band[i].re * band[i].re + band[i].im * band[i].im;
        }
    }
}

void loop_kinetic(const struct loop_operands *operands)
{
    struct pair *restrict const h = operands->array[0];
    const double *restrict const t = operands->array[1];
    const struct pair *restrict const psi = operands->array[2];
    const int64_t rows = operands->n / BANDS;
#pragma omp parallel for firstprivate(h, t, psi, rows)
    for (int64_t b = 0; b < BANDS; b++) {
#pragma omp simd
        for (int64_t i = 0; i < rows; i++) {
            const int64_t at = i + b * rows;
            const double re = h[at].re + t[i] * psi[at].re, im = h[at].im + t[i] * psi[at].im;
            h[at].re = re;
            h[at].im = im;
        }
    }
}

/* The real part of conj(psi) h is the real dot product of their parts. */
void loop_energies(const struct loop_operands *operands)
{
    double *restrict const e = operands->array[0];
    const double *restrict const psi = operands->array[1], *restrict const h = operands->array[2];
    const int64_t parts = 2 * (operands->n / BANDS);
#pragma omp parallel for firstprivate(e, psi, h, parts)
    for (int64_t b = 0; b < BANDS; b++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = b * parts; i < (b + 1) * parts; i++)
            sum += psi[i] * h[i];
        e[b] = sum;
    }
}

void loop_step(const struct loop_operands *operands)
{
    struct pair *restrict const psi = operands->array[0];
    const struct pair *restrict const h = operands->array[2];
    const double *restrict const e = operands->array[3], *restrict const d = operands->array[4];
    const double s = operands->scalar[1];
    const int64_t rows = operands->n / BANDS;
#pragma omp parallel for firstprivate(psi, s, h, e, d, rows)
    for (int64_t b = 0; b < BANDS; b++) {
        const double energy = e[b];
#pragma omp simd
        for (int64_t i = 0; i < rows; i++) {
            const int64_t at = i + b * rows;
            const double re = psi[at].re - s * (h[at].re - energy * psi[at].re) / d[i];
            const double im = psi[at].im - s * (h[at].im - energy * psi[at].im) / d[i];
            psi[at].re = re;
            psi[at].im = im;
        }
    }
}

void loop_linear_sum(const struct loop_operands *operands)
{
    double *restrict const z = operands->array[0];
    const double *restrict const x = operands->array[2], *restrict const y = operands->array[4];
    const double a = operands->scalar[1], b = operands->scalar[3];
    const int64_t n = operands->n;
#pragma omp parallel for simd firstprivate(z, a, x, b, y, n)
    for (int64_t i = 0; i < n; i++)
        z[i] = a * x[i] + b * y[i];
}

void loop_masked_norm(const struct loop_operands *operands)
{
    const double *restrict const id = operands->array[1], *restrict const x = operands->array[2];
    const double *restrict const w = operands->array[3];
    const int64_t n = operands->n;
    double sum = 0;
#pragma omp parallel for simd firstprivate(id, x, w, n) reduction(+ : sum)
    for (int64_t i = 0; i < n; i++) {
        const double square = (x[i] * w[i]) * (x[i] * w[i]);
        sum += id[i] > 0 ? square : 0;
    }
    *(double *)operands->array[0] = sqrt(sum / operands->scalar[4]);
}

void loop_inverse_test(const struct loop_operands *operands)
{
    double *restrict const z = operands->array[0];
    const double *restrict const x = operands->array[1];
    const int64_t n = operands->n;
    int64_t any = 0;
#pragma omp parallel for simd firstprivate(z, x, n) reduction(| : any)
    for (int64_t i = 0; i < n; i++) {
        const double inverse = 1 / x[i], old = z[i];
        z[i] = x[i] != 0 ? inverse : old;
        any |= x[i] == 0;
    }
    *(double *)operands->array[2] = (double)any;
}
