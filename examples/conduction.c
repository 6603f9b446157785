/*
 * Implicit heat conduction by conjugate gradients: the benchmark problem of TeaLeaf. Formulas do
 * all the work, so the program has no kernel, and any C compiler can build it. With MPI, each rank
 * takes a band of rows.
 */
#ifdef WITH_MPI
#include "mpi_common.h"
#else
#include "common.h"
#endif

/* A field has one layer of ghost cells, so the rank's own cells are (1:ny, 1:nx). */
struct mesh {
    int rank, ranks, device;
    int64_t nx, ny, rows_below;
    double h;
    ferry_view rho, e, u, r, p, w, kx, ky;
    double *rows; /* pinned: one to send, and one to receive */
};

static const double time_step = 0.004;

#ifdef WITH_MPI
static double over_all_ranks(double sum)
{
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static bool is_rank(const struct mesh *m, int rank)
{
    return rank >= 0 && rank < m->ranks;
}

/* Sends the last row in one direction, and fills the ghost row on the other side. */
static void pass_row(const struct mesh *m, const ferry_view *field, int direction)
{
    const int to = m->rank + direction, from = m->rank - direction, n = (int)m->nx;
    double *const cells = (double *)field->data + 1;
    double *const edge = cells + (direction > 0 ? m->ny : 1) * (m->nx + 2);
    double *const ghosts = cells + (direction > 0 ? 0 : m->ny + 1) * (m->nx + 2);
    if (is_rank(m, to))
        CHECK(FERRY_COPY(m->rows, FERRY_HOST, edge, m->device, n, FERRY_NOW));
    MPI_Sendrecv(m->rows, n, MPI_DOUBLE, is_rank(m, to) ? to : MPI_PROC_NULL, 0, m->rows + n, n,
                 MPI_DOUBLE, is_rank(m, from) ? from : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (is_rank(m, from))
        CHECK(FERRY_COPY(ghosts, m->device, m->rows + n, FERRY_HOST, n, FERRY_NOW));
}
#else
static double over_all_ranks(double sum)
{
    return sum;
}
#endif

/* At a wall a ghost cell mirrors the cell inside. On a square, all four walls are one launch. */
static void refresh_ghosts(const struct mesh *m, const ferry_view *field)
{
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with f, nx, ny; j = 1:ny; i = 1:nx\n"
                     "f(j,0) = f(j,1); f(j,nx+1) = f(j,nx)\n"
                     "f(0,i) = f(1,i); f(ny+1,i) = f(ny,i)",
                     field, m->nx, m->ny));
#ifdef WITH_MPI
    pass_row(m, field, 1);
    pass_row(m, field, -1);
#endif
}

/* w = A p. Gives the product of p and w. */
static double apply_operator(const struct mesh *m)
{
    double pw = 0;
    refresh_ghosts(m, &m->p);
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with w, p, kx, ky, pw, nx, ny\n"
                     "j = 1:ny; i = 1:nx\n"
                     "c := p(j,i)\n"
                     "w(j,i) = c + kx(j,i)*(c - p(j,i-1)) + kx(j,i+1)*(c - p(j,i+1)) +\n"
                     "             ky(j,i)*(c - p(j-1,i)) + ky(j+1,i)*(c - p(j+1,i))\n"
                     "pw = sum(c*w(j,i))",
                     &m->w, &m->p, &m->kx, &m->ky, FERRY_ARRAY(&pw, FERRY_HOST, 1), m->nx, m->ny));
    return over_all_ranks(pw);
}

/* r -= alpha w. Gives the square of r. */
static double update_residual(const struct mesh *m, double alpha)
{
    double rr = 0;
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with r, w, alpha, rr, nx, ny; j = 1:ny; i = 1:nx\n"
                     "r(j,i) -= alpha*w(j,i)\n"
                     "rr = sum(r(j,i)**2)",
                     &m->r, &m->w, alpha, FERRY_ARRAY(&rr, FERRY_HOST, 1), m->nx, m->ny));
    return over_all_ranks(rr);
}

/* u takes its step here, where p is read anyway. */
static void step_and_turn(const struct mesh *m, double alpha, double beta)
{
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with u, p, r, alpha, beta, nx, ny; j = 1:ny; i = 1:nx\n"
                     "u(j,i) += alpha*p(j,i)\n"
                     "p(j,i) = r(j,i) + beta*p(j,i)",
                     &m->u, &m->p, &m->r, alpha, beta, m->nx, m->ny));
}

static int64_t launches(int device)
{
    int64_t count;
    CHECK(ferry_counter_get(device, FERRY_COUNT_LAUNCHES, &count));
    return count;
}

/* Solves A u = rho e, and tells whether it converged. */
static bool take_step(const struct mesh *m, int64_t step)
{
    enum { MOST_ITERATIONS = 100000 };
    CHECK(FERRY_EVAL(FERRY_NOW, "u = rho*e; r = u; p = u", &m->u, &m->rho, &m->e, &m->r, &m->p));
    apply_operator(m);
    double rr = update_residual(m, 1);
    step_and_turn(m, 0, 0);

    int iterations = 0;
    int64_t launched = 0;
    for (; sqrt(rr) >= 1e-15 && iterations < MOST_ITERATIONS; iterations++) {
        const int64_t before = launches(m->device);
        const double alpha = rr / apply_operator(m);
        const double next = update_residual(m, alpha);
        step_and_turn(m, alpha, next / rr);
        rr = next;
        launched = launches(m->device) - before;
    }
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with e, u, rho, nx, ny; j = 1:ny; i = 1:nx; e(j,i) = u(j,i)/rho(j,i)", &m->e,
                     &m->u, &m->rho, m->nx, m->ny));
    if (m->rank == 0)
        printf("Step %" PRId64 ": %d iterations of %" PRId64 " launches\n", step, iterations,
               launched);
    return sqrt(rr) < 1e-15;
}

/* Of the `count` cells that follow `skipped` others, those that meet [from, to] when that is shrunk
   a little. There are none if the last is before the first. */
struct cells {
    double first, last;
};

static struct cells cells_between(double from, double to, double h, int64_t skipped, int64_t count)
{
    return (struct cells){fmax(ceil(from / h + 0.01) - (double)skipped, 1),
                          fmin(ceil(to / h - 0.01) - (double)skipped, (double)count)};
}

static void set_up(const struct mesh *m)
{
    static const struct {
        double x0, x1, y0, y1, rho, e;
    } boxes[] = {{0, 1, 1, 2, 0.1, 25},
                 {1, 6, 1, 2, 0.1, 0.1},
                 {5, 6, 1, 8, 0.1, 0.1},
                 {5, 10, 7, 8, 0.1, 0.1}};
    CHECK(FERRY_EVAL(FERRY_NOW, "rho = 100; e = 1e-4", &m->rho, &m->e));
    for (size_t b = 0; b < sizeof boxes / sizeof *boxes; b++) {
        const struct cells x = cells_between(boxes[b].x0, boxes[b].x1, m->h, 0, m->nx);
        const struct cells y = cells_between(boxes[b].y0, boxes[b].y1, m->h, m->rows_below, m->ny);
        CHECK(FERRY_EVAL(FERRY_NOW,
                         "with rho, e, density, energy, i0, i1, j0, j1; j = j0:j1; i = i0:i1\n"
                         "rho(j,i) = density; e(j,i) = energy",
                         &m->rho, &m->e, boxes[b].rho, boxes[b].e, x.first, x.last, y.first,
                         y.last));
    }
    refresh_ghosts(m, &m->rho);
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with kx, ky, rho, c, nx, ny\n"
                     "j = 1:ny; i = 1:nx+1\n"
                     "kx(j,i) = c*(rho(j,i-1) + rho(j,i))/(2*rho(j,i-1)*rho(j,i))\n"
                     "j = 1:ny+1; i = 1:nx\n"
                     "ky(j,i) = c*(rho(j-1,i) + rho(j,i))/(2*rho(j-1,i)*rho(j,i))",
                     &m->kx, &m->ky, &m->rho, time_step / (m->h * m->h), m->nx, m->ny));
}

static double temperature(const struct mesh *m)
{
    double total = 0;
    CHECK(FERRY_EVAL(FERRY_NOW,
                     "with t, rho, u, h, nx, ny; j = 1:ny; i = 1:nx; t = h*h*sum(rho(j,i)*u(j,i))",
                     FERRY_ARRAY(&total, FERRY_HOST, 1), &m->rho, &m->u, m->h, m->nx, m->ny));
    return over_all_ranks(total);
}

int main(int argc, char **argv)
{
    int64_t n = 64, steps = 1;
    struct option_spec options[] = {
        {"size", "N", "cells along each axis (64)", &n, .min = 1, .max = 100000,
         .positional = true},
        {"steps", "N", "time steps (1); TeaLeaf publishes 1 for 64 cells, and 20 for 512", &steps,
         .min = 1},
        {0}};
    parse_options(argc, argv, "Conducts heat through a square, as TeaLeaf does.", options);
#ifdef WITH_MPI
    const struct process self = start_process(false);
    struct mesh m = {.rank = self.rank, .ranks = self.ranks, .device = self.device};
#else
    struct mesh m = {.ranks = 1, .device = choose_device()};
#endif
    if (n < m.ranks)
        usage_error("--size: %" PRId64 " rows are too few for %d ranks", n, m.ranks);
    m.nx = n;
    m.rows_below = n * m.rank / m.ranks;
    m.ny = n * (m.rank + 1) / m.ranks - m.rows_below;
    m.h = 10 / (double)n;
    m.rows = allocate(m.device, FERRY_MEM_PINNED, 2 * n, sizeof *m.rows);
    ferry_view *const fields[] = {&m.rho, &m.e, &m.u, &m.r, &m.p, &m.w, &m.kx, &m.ky};
    for (size_t f = 0; f < sizeof fields / sizeof(ferry_view *); f++) {
        double *const cells =
            allocate(m.device, FERRY_MEM_DEVICE, (m.ny + 2) * (n + 2), sizeof *cells);
        *fields[f] = *FERRY_ARRAY(cells, m.device, m.ny + 2, n + 2);
    }

    set_up(&m);
    const double start = seconds_now();
    bool right = true;
    for (int64_t step = 1; step <= steps; step++)
        right &= take_step(&m, step);
    const double found = temperature(&m);
    const double published = n == 64 && steps == 1     ? 108.4697720003111
                             : n == 512 && steps == 20 ? 103.4697091898282
                                                       : 0;
    right &= published == 0 || fabs(found / published - 1) < 1e-8; /* TeaLeaf accepts 1e-5 */
    if (m.rank == 0) {
        printf("Temperature %.13f after %.3g s\n", found, seconds_now() - start);
        if (published != 0)
            printf("Published   %.13f\n", published);
        else
            puts("No value is published for this case, so only convergence is checked");
    }

    for (size_t f = 0; f < sizeof fields / sizeof(ferry_view *); f++)
        CHECK(ferry_free(fields[f]->data));
    CHECK(ferry_free(m.rows));
#ifdef WITH_MPI
    return finish_process(&self, right, !right);
#else
    return report(right, !right);
#endif
}
