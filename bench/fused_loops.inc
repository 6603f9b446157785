/* The includer defines LOOP(clauses), ARRAYS(names) and TOTAL(operator, name) for those, and
   LOOPS_TABLE.

   All that a loop reads is firstprivate, as a shared variable would be loaded again after each
   store. Complex numbers are pairs, as C's own product checks for NaNs and calls a library. */
#include "fused_loops.h"

#include <math.h>

struct pair {
    double re, im;
};

static void loop_copy(const struct loop_operands *operands)
{
    double *restrict const c = operands->array[0];
    const double *restrict const a = operands->array[1];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(c, a) firstprivate(n))
    for (int64_t i = 0; i < n; i++)
        c[i] = a[i];
}

static void loop_mul(const struct loop_operands *operands)
{
    double *restrict const b = operands->array[0];
    const double s = operands->scalar[1], *restrict const c = operands->array[2];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(b, c) firstprivate(s, n))
    for (int64_t i = 0; i < n; i++)
        b[i] = s * c[i];
}

static void loop_add(const struct loop_operands *operands)
{
    double *restrict const c = operands->array[0];
    const double *restrict const a = operands->array[1], *restrict const b = operands->array[2];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(c, a, b) firstprivate(n))
    for (int64_t i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}

static void loop_triad(const struct loop_operands *operands)
{
    double *restrict const a = operands->array[0];
    const double *restrict const b = operands->array[1], *restrict const c = operands->array[3];
    const double s = operands->scalar[2];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(a, b, c) firstprivate(s, n))
    for (int64_t i = 0; i < n; i++)
        a[i] = b[i] + s * c[i];
}

static void loop_dot(const struct loop_operands *operands)
{
    const double *restrict const a = operands->array[1], *restrict const b = operands->array[2];
    const int64_t n = operands->n;
    double sum = 0;
    LOOP(simd ARRAYS(a, b) firstprivate(n) TOTAL(+, sum))
    for (int64_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    *(double *)operands->array[0] = sum;
}

/* A block of the density stays in the cache while the bands go by. */
static void loop_density(const struct loop_operands *operands)
{
    enum { BLOCK = 2048 };
    double *restrict const rho = operands->array[0];
    const struct pair *restrict const psi = operands->array[1];
    const int64_t rows = operands->n / BANDS;
    LOOP(ARRAYS(rho, psi) firstprivate(rows))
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

static void loop_kinetic(const struct loop_operands *operands)
{
    struct pair *restrict const h = operands->array[0];
    const double *restrict const t = operands->array[1];
    const struct pair *restrict const psi = operands->array[2];
    const int64_t rows = operands->n / BANDS;
    LOOP(ARRAYS(h, t, psi) firstprivate(rows))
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
static void loop_energies(const struct loop_operands *operands)
{
    double *restrict const e = operands->array[0];
    const double *restrict const psi = operands->array[1], *restrict const h = operands->array[2];
    const int64_t parts = 2 * (operands->n / BANDS);
    LOOP(ARRAYS(e, psi, h) firstprivate(parts))
    for (int64_t b = 0; b < BANDS; b++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = b * parts; i < (b + 1) * parts; i++)
            sum += psi[i] * h[i];
        e[b] = sum;
    }
}

static void loop_step(const struct loop_operands *operands)
{
    struct pair *restrict const psi = operands->array[0];
    const struct pair *restrict const h = operands->array[2];
    const double *restrict const e = operands->array[3], *restrict const d = operands->array[4];
    const double s = operands->scalar[1];
    const int64_t rows = operands->n / BANDS;
    LOOP(ARRAYS(psi, h, e, d) firstprivate(s, rows))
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

static void loop_linear_sum(const struct loop_operands *operands)
{
    double *restrict const z = operands->array[0];
    const double *restrict const x = operands->array[2], *restrict const y = operands->array[4];
    const double a = operands->scalar[1], b = operands->scalar[3];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(z, x, y) firstprivate(a, b, n))
    for (int64_t i = 0; i < n; i++)
        z[i] = a * x[i] + b * y[i];
}

static void loop_masked_norm(const struct loop_operands *operands)
{
    const double *restrict const id = operands->array[1], *restrict const x = operands->array[2];
    const double *restrict const w = operands->array[3];
    const int64_t n = operands->n;
    double sum = 0;
    LOOP(simd ARRAYS(id, x, w) firstprivate(n) TOTAL(+, sum))
    for (int64_t i = 0; i < n; i++) {
        const double square = (x[i] * w[i]) * (x[i] * w[i]);
        sum += id[i] > 0 ? square : 0;
    }
    *(double *)operands->array[0] = sqrt(sum / operands->scalar[4]);
}

static void loop_inverse_test(const struct loop_operands *operands)
{
    double *restrict const z = operands->array[0];
    const double *restrict const x = operands->array[1];
    const int64_t n = operands->n;
    int64_t any = 0;
    LOOP(simd ARRAYS(z, x) firstprivate(n) TOTAL(|, any))
    for (int64_t i = 0; i < n; i++) {
        const double inverse = 1 / x[i], old = z[i];
        z[i] = x[i] != 0 ? inverse : old;
        any |= x[i] == 0;
    }
    *(double *)operands->array[2] = (double)any;
}

static void loop_dozen(const struct loop_operands *operands)
{
    double *restrict const z = operands->array[0];
    const double *restrict const x = operands->array[1], *restrict const y = operands->array[3];
    const double s = operands->scalar[2];
    const int64_t n = operands->n;
    LOOP(simd ARRAYS(z, x, y) firstprivate(s, n))
    for (int64_t i = 0; i < n; i++)
        z[i] = (x[i] * x[i] + s * y[i]) * (y[i] - s * x[i]) +
               (x[i] + y[i]) * (x[i] - 2 * y[i]) * s + 3 * x[i];
}

static void loop_short_rows(const struct loop_operands *operands)
{
    double *restrict const y = operands->array[0];
    const double *restrict const a = operands->array[1];
    const int64_t rows = operands->n / SHORT_ROW;
    LOOP(ARRAYS(y, a) firstprivate(rows))
    for (int64_t i = 0; i < rows; i++) {
        double sum = 0;
        for (int64_t k = 0; k < SHORT_ROW; k++)
            sum += a[i * SHORT_ROW + k];
        y[i] = sum;
    }
}

static void loop_sparse(const struct loop_operands *operands)
{
    double *restrict const y = operands->array[0];
    const double *restrict const a = operands->array[1], *restrict const x = operands->array[2];
    const int32_t *restrict const c = operands->array[3];
    const int64_t rows = operands->n / SPARSE_ROW;
    LOOP(ARRAYS(y, a, x, c) firstprivate(rows))
    for (int64_t i = 0; i < rows; i++) {
        double sum = 0;
        for (int64_t k = i * SPARSE_ROW; k < (i + 1) * SPARSE_ROW; k++)
            sum += a[k] * x[c[k]];
        y[i] = sum;
    }
}

static void loop_stencil(const struct loop_operands *operands)
{
    double *restrict const v = operands->array[0];
    const double *restrict const u = operands->array[1];
    const double s = operands->scalar[2];
    const int64_t n = operands->n, row = n + 2, plane = row * row;
    LOOP(ARRAYS(v, u) firstprivate(s, n, row, plane))
    for (int64_t k = 1; k <= n; k++)
        for (int64_t j = 1; j <= n; j++) {
            const int64_t first = k * plane + j * row;
#pragma omp simd
            for (int64_t i = first + 1; i <= first + n; i++)
                v[i] = u[i] + s * (u[i - 1] + u[i + 1] + u[i - row] + u[i + row] + u[i - plane] +
                                   u[i + plane] - 6 * u[i]);
        }
}

#define OPERATOR_AT(i)                                                                             \
    (p[i] + kx[i] * (p[i] - p[(i) - 1]) + kx[(i) + 1] * (p[i] - p[(i) + 1]) +                      \
     ky[i] * (p[i] - p[(i) - row]) + ky[(i) + row] * (p[i] - p[(i) + row]))

static void loop_operator(const struct loop_operands *operands)
{
    double *restrict const w = operands->array[0];
    const double *restrict const p = operands->array[1];
    const double *restrict const kx = operands->array[2], *restrict const ky = operands->array[3];
    const int64_t n = operands->n, row = n + 2;
    double sum = 0;
    LOOP(ARRAYS(w, p, kx, ky) firstprivate(n, row) TOTAL(+, sum))
    for (int64_t j = 1; j <= n; j++) {
#pragma omp simd reduction(+ : sum)
        for (int64_t i = j * row + 1; i <= j * row + n; i++) {
            const double own = OPERATOR_AT(i);
            w[i] = own;
            sum += p[i] * own;
        }
    }
    *(double *)operands->array[4] = sum;
}

static void loop_update(const struct loop_operands *operands)
{
    double *restrict const r = operands->array[0];
    const double *restrict const w = operands->array[1];
    const double a = operands->scalar[3];
    const int64_t n = operands->n, row = n + 2;
    double sum = 0;
    LOOP(ARRAYS(r, w) firstprivate(a, n, row) TOTAL(+, sum))
    for (int64_t j = 1; j <= n; j++) {
#pragma omp simd reduction(+ : sum)
        for (int64_t i = j * row + 1; i <= j * row + n; i++) {
            const double own = r[i] - a * w[i];
            r[i] = own;
            sum += own * own;
        }
    }
    *(double *)operands->array[2] = sum;
}

static void loop_direction(const struct loop_operands *operands)
{
    double *restrict const u = operands->array[0], *restrict const p = operands->array[1];
    const double *restrict const r = operands->array[2];
    const double a = operands->scalar[3], b = operands->scalar[4];
    const int64_t n = operands->n, row = n + 2;
    LOOP(ARRAYS(u, p, r) firstprivate(a, b, n, row))
    for (int64_t j = 1; j <= n; j++) {
#pragma omp simd
        for (int64_t i = j * row + 1; i <= j * row + n; i++) {
            u[i] += a * p[i];
            p[i] = r[i] + b * p[i];
        }
    }
}

/* Of component m, at the face before cell i, whose neighbours are `next` apart. */
#define CELL(m, shift) s[(m) * plane + i + (shift) * next]
#define VALUE(m)       ((7 * (CELL(m, -1) + CELL(m, 0)) - CELL(m, -2) - CELL(m, 1)) * (1.0 / 12))
#define DAMPING(m)     (nu * (CELL(m, 1) - CELL(m, -2) + 3 * (CELL(m, -1) - CELL(m, 0))))

/* No compiler has pow in vectors without fast-math options, so these two have no simd. */
static void loop_flux_x(const struct loop_operands *operands)
{
    double *restrict const f = operands->array[0];
    const double *restrict const s = operands->array[1];
    const double *restrict const r = operands->array[2], *restrict const t = operands->array[3];
    const double nu = operands->scalar[4];
    const int64_t n = operands->n, row = 2 * n + 4, plane = row * (n + 4);
    LOOP(ARRAYS(f, s, r, t) firstprivate(nu, n, row, plane))
    for (int64_t k = 2; k < n + 2; k++)
        for (int64_t i = k * row + 2, next = 1; i <= k * row + 2 * n + 2; i++) {
            const double ru = VALUE(1), rt = VALUE(3) + t[k], u = ru / (VALUE(0) + r[k]);
            f[i] = DAMPING(0) + ru;
            f[i + plane] = DAMPING(1) + ru * u + 27.56 * pow(rt, 1.4);
            f[i + 2 * plane] = DAMPING(2) + VALUE(2) * u;
            f[i + 3 * plane] = DAMPING(3) + rt * u;
        }
}

static void loop_flux_z(const struct loop_operands *operands)
{
    double *restrict const f = operands->array[0];
    const double *restrict const s = operands->array[1], *restrict const r = operands->array[2];
    const double *restrict const t = operands->array[3], *restrict const p = operands->array[4];
    const double nu = operands->scalar[5];
    const int64_t n = operands->n, next = 2 * n + 4, plane = next * (n + 4);
    LOOP(ARRAYS(f, s, r, t, p) firstprivate(nu, n, next, plane))
    for (int64_t k = 2; k <= n + 2; k++)
        for (int64_t i = k * next + 2; i < k * next + 2 * n + 2; i++) {
            const double inside = k > 2 && k < n + 2;
            const double rw = VALUE(2) * inside, rt = VALUE(3) + t[k], w = rw / (VALUE(0) + r[k]);
            f[i] = inside * DAMPING(0) + rw;
            f[i + plane] = DAMPING(1) + VALUE(1) * w;
            f[i + 2 * plane] = DAMPING(2) + rw * w + 27.56 * pow(rt, 1.4) - p[k];
            f[i + 3 * plane] = DAMPING(3) + rt * w;
        }
}

static void loop_advance_x(const struct loop_operands *operands)
{
    double *const made = operands->array[0];
    const double *const q = operands->array[1], *restrict const f = operands->array[2];
    const double rate = operands->scalar[3];
    const int64_t n = operands->n, row = 2 * n + 4, plane = row * (n + 4);
    LOOP(ARRAYS(made, q, f) firstprivate(rate, n, row, plane))
    for (int64_t k = 2; k < n + 2; k++)
        for (int64_t m = 0; m < 4; m++) {
            const int64_t first = m * plane + k * row + 2;
#pragma omp simd
            for (int64_t i = first; i < first + 2 * n; i++)
                made[i] = q[i] - rate * (f[i + 1] - f[i]);
        }
}

static void loop_advance_z(const struct loop_operands *operands)
{
    double *const made = operands->array[0];
    const double *const q = operands->array[1], *restrict const f = operands->array[2];
    const double *const s = operands->array[3];
    const double rate = operands->scalar[4], fall = operands->scalar[5];
    const int64_t n = operands->n, row = 2 * n + 4, plane = row * (n + 4);
    LOOP(ARRAYS(made, q, f, s) firstprivate(rate, fall, n, row, plane))
    for (int64_t k = 2; k < n + 2; k++) {
#define ADVANCED(i) (q[i] - rate * (f[(i) + row] - f[i]))
#pragma omp simd
        for (int64_t i = k * row + 2; i < k * row + 2 * n + 2; i++) {
            made[i] = ADVANCED(i);
            made[i + plane] = ADVANCED(i + plane);
            made[i + 2 * plane] = ADVANCED(i + 2 * plane) - fall * s[i];
            made[i + 3 * plane] = ADVANCED(i + 3 * plane);
        }
    }
}

fused_loop *const LOOPS_TABLE[] = {
    [LOOP_COPY] = loop_copy,
    [LOOP_MUL] = loop_mul,
    [LOOP_ADD] = loop_add,
    [LOOP_TRIAD] = loop_triad,
    [LOOP_DOT] = loop_dot,
    [LOOP_DENSITY] = loop_density,
    [LOOP_KINETIC] = loop_kinetic,
    [LOOP_ENERGIES] = loop_energies,
    [LOOP_STEP] = loop_step,
    [LOOP_LINEAR_SUM] = loop_linear_sum,
    [LOOP_MASKED_NORM] = loop_masked_norm,
    [LOOP_INVERSE_TEST] = loop_inverse_test,
    [LOOP_DOZEN] = loop_dozen,
    [LOOP_SHORT_ROWS] = loop_short_rows,
    [LOOP_SPARSE] = loop_sparse,
    [LOOP_STENCIL] = loop_stencil,
    [LOOP_OPERATOR] = loop_operator,
    [LOOP_UPDATE] = loop_update,
    [LOOP_DIRECTION] = loop_direction,
    [LOOP_FLUX_X] = loop_flux_x,
    [LOOP_FLUX_Z] = loop_flux_z,
    [LOOP_ADVANCE_X] = loop_advance_x,
    [LOOP_ADVANCE_Z] = loop_advance_z,
};
