/*
 * Conjugate gradients on the 3D Laplacian. The stencil is this program's own target region, and
 * one formula is the rest. The vectors and the scalars stay on the device; the host queues several
 * iterations, and then fetches one number to decide whether to go on.
 */
#include "common.h"

struct product {
    int device;
    int64_t n; /* points along each axis */
    double *out;
    const double *in;
};

#pragma omp declare target
/* The seven-point stencil, with zeros beyond the boundary. */
static double laplacian(const double *u, int64_t n, int64_t x, int64_t y, int64_t z)
{
    const int64_t at = x + n * (y + n * z);
    return 6 * u[at] - (x > 0 ? u[at - 1] : 0) - (x < n - 1 ? u[at + 1] : 0) -
           (y > 0 ? u[at - n] : 0) - (y < n - 1 ? u[at + n] : 0) - (z > 0 ? u[at - n * n] : 0) -
           (z < n - 1 ? u[at + n * n] : 0);
}
#pragma omp end declare target

/* out = A in. The stream runs this in its turn. */
static int multiply(void *args)
{
    const struct product *const product = args;
    const int64_t n = product->n;
    double *const out = product->out;
    const double *const in = product->in;
    const int device = product->device;
#pragma omp target teams distribute parallel for collapse(3)                                       \
    is_device_ptr(out, in) if (target : device != FERRY_HOST)                                      \
    device(device == FERRY_HOST ? 0 : device)
    for (int64_t z = 0; z < n; z++)
        for (int64_t y = 0; y < n; y++)
            for (int64_t x = 0; x < n; x++)
                out[x + n * (y + n * z)] = laplacian(in, n, x, y, z);
    (void)device;
    return 0;
}

static int64_t bytes_transferred(int device)
{
    int64_t bytes;
    CHECK(ferry_counter_get(device, FERRY_COUNT_BYTES, &bytes));
    return bytes;
}

/* |b - A x| / |b|, worked out on the host without Ferry. */
static double true_residual(const double *solution, const double *b, int64_t n)
{
    double error = 0, size = 0;
    for (int64_t at = 0; at < n * n * n; at++) {
        const double difference = b[at] - laplacian(solution, n, at % n, at / n % n, at / n / n);
        error += difference * difference;
        size += b[at] * b[at];
    }
    return sqrt(error / size);
}

int main(int argc, char **argv)
{
    int64_t n = 32, digits = 10, limit = 10000, interval = 10;
    struct option_spec options[] = {
        {"size", "N", "grid points along each axis (32)", &n, .min = 4, .max = 100000,
         .positional = true},
        {"digits", "D", "stop at a relative residual of 1e-D (10)", &digits, .min = 1, .max = 13},
        {"iterations", "N", "give up after this many (10000)", &limit, .min = 1},
        {"interval", "N", "iterations between looks at the residual (10)", &interval, .min = 1,
         .max = 100},
        {0}};
    parse_options(argc, argv, "Solves a Poisson problem by conjugate gradients.", options);
    const int device = choose_device();
    const int64_t points = n * n * n;
    const double tolerance = pow(10, (double)-digits);

    double *const b = allocate(device, FERRY_MEM_PINNED, 2 * points, sizeof *b);
    double *const solution = b + points;
    for (int64_t at = 0; at < points; at++)
        b[at] = sin((double)at * (double)at) + 1;

    double *const vectors = allocate(device, FERRY_MEM_DEVICE, 4 * points, sizeof *vectors);
    const ferry_view *const x = FERRY_ARRAY(vectors, device, points);
    const ferry_view *const r = FERRY_ARRAY(vectors + points, device, points);
    const ferry_view *const p = FERRY_ARRAY(vectors + 2 * points, device, points);
    const ferry_view *const ap = FERRY_ARRAY(vectors + 3 * points, device, points);
    const struct product ap_from_p = {device, n, ap->data, p->data};
    double *const scalars = allocate(device, FERRY_MEM_DEVICE, 3, sizeof *scalars);
    double *const pap = scalars, *rr = scalars + 1, *next_rr = scalars + 2;

    ferry_stream *stream;
    double first_rr = 0, last_rr;
    CHECK(ferry_stream_create(device, FERRY_STREAM_SHARED, &stream));
    CHECK(ferry_copy(r, FERRY_ARRAY(b, FERRY_HOST, points), stream));
    CHECK(FERRY_EVAL(stream, "x = 0; p = r; rr = sum(r*r)", x, p, r, FERRY_ARRAY(rr, device, 1)));
    CHECK(FERRY_COPY(&first_rr, FERRY_HOST, rr, device, 1, stream));
    CHECK(ferry_stream_sync(stream));

    int64_t bytes_before = bytes_transferred(device);
    const double start = seconds_now();
    int64_t iterations = 0, looks = 0;
    for (last_rr = first_rr; last_rr > tolerance * tolerance * first_rr && iterations < limit;) {
        CHECK(ferry_stream_call(multiply, &ap_from_p, sizeof ap_from_p, stream));
        /* Three passes, as each step needs the sum before it. x is updated in the last, which
           reads p anyway. */
        CHECK(FERRY_EVAL(stream,
                         "pap = sum(p*ap);"
                         "r -= alpha*ap; next_rr = sum(r*r);"
                         "x += alpha*p; p = r + beta*p",
                         FERRY_ARRAY(pap, device, 1), p, ap, r, FERRY_RATIO(1, rr, pap, device),
                         FERRY_ARRAY(next_rr, device, 1), x, FERRY_RATIO(1, next_rr, rr, device)));
        double *const spare = rr;
        rr = next_rr;
        next_rr = spare;

        if (iterations++ == 0) { /* a formula's first use may upload its program */
            CHECK(ferry_stream_sync(stream));
            bytes_before = bytes_transferred(device);
        }
        if (iterations % interval == 0 || iterations == limit) {
            CHECK(FERRY_COPY(&last_rr, FERRY_HOST, rr, device, 1, stream));
            CHECK(ferry_stream_sync(stream));
            looks++;
        }
    }
    const double seconds = seconds_now() - start;
    const int64_t crossed = bytes_transferred(device) - bytes_before;

    CHECK(ferry_copy(FERRY_ARRAY(solution, FERRY_HOST, points), x, stream));
    CHECK(ferry_stream_destroy(stream));
    const double residual = true_residual(solution, b, n);
    /* Rounding lets the true residual drift from the one that the iteration keeps. */
    const bool converged = residual <= tolerance + 1e-15 * (double)(n * n);
    const bool stayed = crossed <= looks * (int64_t)sizeof last_rr;
    printf("%" PRId64 " unknowns, %" PRId64 " iterations in %.3g s\n", points, iterations, seconds);
    printf("Relative residual %.2g, for a tolerance of %g: %s\n", residual, tolerance,
           converged ? "ok" : "FAILED");
    printf("%" PRId64 " bytes crossed the bus in the loop, for %" PRId64
           " looks at the residual: %s\n",
           crossed, looks, stayed ? "ok" : "FAILED");

    CHECK(ferry_free(scalars));
    CHECK(ferry_free(vectors));
    CHECK(ferry_free(b));
    return report(converged + stayed, !converged + !stayed);
}
