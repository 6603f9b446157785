/* Exchanges the halo of a periodic 3D field with all 26 neighbours, using two reusable plans. */
#include "mpi_common.h"

enum { NEIGHBOURS = 26 };

struct field {
    int64_t n[3], width;
    struct box owned; /* in the whole grid */
    struct box held;  /* the same with its halo */
    ferry_view view;  /* of what is held */
};

struct exchange {
    MPI_Comm grid;
    ferry_plan *pack, *unpack;
    double *outgoing, *incoming;
    int neighbour[NEIGHBOURS], count[NEIGHBOURS], offset[NEIGHBOURS];
};

/* Neighbour i's direction along an axis: -1, 0 or 1. Neighbour 25 - i is opposite. */
static int direction(int i, int axis)
{
    static const int place_value[] = {1, 3, 9};
    return (i < NEIGHBOURS / 2 ? i : i + 1) / place_value[axis] % 3 - 1;
}

/* The cells next to neighbour i: the owned ones that it needs, or the halo that it supplies. */
static ferry_view border(const struct field *f, int i, bool halo)
{
    struct box box;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t w = f->width, n = f->owned.count[axis], d = direction(i, axis);
        box.count[axis] = d ? w : n;
        box.start[axis] = (d > 0 ? n : w) + (halo ? d * w : 0);
    }
    ferry_view view;
    CHECK(ferry_view_box(&view, &f->view, box.start, box.count));
    return view;
}

static struct exchange plan_exchange(const struct process *self, const struct field *f,
                                     MPI_Comm grid, const int *at)
{
    const int64_t cells = volume(&f->held) - volume(&f->owned);
    struct exchange e = {grid, .outgoing = new_message_buffer(self, cells),
                         .incoming = new_message_buffer(self, cells)};
    ferry_view edge[NEIGHBOURS], sent[NEIGHBOURS], halo[NEIGHBOURS], received[NEIGHBOURS];
    for (int i = 0, offset = 0; i < NEIGHBOURS; offset += e.count[i++]) {
        const int there[] = {at[0] + direction(i, 0), at[1] + direction(i, 1),
                             at[2] + direction(i, 2)};
        MPI_Cart_rank(grid, there, &e.neighbour[i]);
        edge[i] = border(f, i, false);
        halo[i] = border(f, i, true);
        CHECK(ferry_view_like(&sent[i], &edge[i], e.outgoing + offset, self->buffer_device));
        CHECK(ferry_view_like(&received[i], &halo[i], e.incoming + offset, self->buffer_device));
        int64_t count;
        CHECK(ferry_view_count(&edge[i], &count));
        e.count[i] = (int)count;
        e.offset[i] = offset;
    }
    CHECK(ferry_plan_create(NEIGHBOURS, sent, edge, 0, &e.pack));
    CHECK(ferry_plan_create(NEIGHBOURS, halo, received, 0, &e.unpack));
    return e;
}

static void exchange_halo(const struct exchange *e)
{
    MPI_Request requests[2 * NEIGHBOURS];
    /* A tag is the direction of travel, since one rank can be several neighbours. */
    for (int i = 0; i < NEIGHBOURS; i++)
        MPI_Irecv(e->incoming + e->offset[i], e->count[i], MPI_DOUBLE, e->neighbour[i],
                  NEIGHBOURS - 1 - i, e->grid, &requests[i]);
    CHECK(ferry_plan_run(e->pack, FERRY_NOW));
    for (int i = 0; i < NEIGHBOURS; i++)
        MPI_Isend(e->outgoing + e->offset[i], e->count[i], MPI_DOUBLE, e->neighbour[i], i, e->grid,
                  &requests[NEIGHBOURS + i]);
    MPI_Waitall(2 * NEIGHBOURS, requests, MPI_STATUSES_IGNORE);
    CHECK(ferry_plan_run(e->unpack, FERRY_NOW));
}

/* What the i-th cell of a box must hold at a step: no other cell or step has the same value. */
static double value_of(const struct field *f, const struct box *box, int64_t i, int64_t step)
{
    double value = (double)step;
    for (int axis = 0; axis < 3; i /= box->count[axis++]) {
        const int64_t n = f->n[axis], index = (box->start[axis] + i % box->count[axis] + n) % n;
        value = value * (double)n + (double)index;
    }
    return value;
}

static bool run_step(const struct process *self, const struct field *f, const struct exchange *e,
                     int64_t step)
{
    double *const host = allocate(self->device, FERRY_MEM_PINNED, volume(&f->held), sizeof(double));
    ferry_view interior, on_host;
    CHECK(ferry_view_box(&interior, &f->view, (int64_t[]){f->width, f->width, f->width},
                         f->owned.count));
    for (int64_t i = 0; i < volume(&f->owned); i++)
        host[i] = value_of(f, &f->owned, i, step);
    CHECK(ferry_view_like(&on_host, &interior, host, FERRY_HOST));
    CHECK(ferry_copy(&interior, &on_host, FERRY_NOW));

    const double start = seconds_now();
    exchange_halo(e);
    const double seconds = seconds_now() - start;

    CHECK(ferry_view_like(&on_host, &f->view, host, FERRY_HOST));
    CHECK(ferry_copy(&on_host, &f->view, FERRY_NOW));
    int64_t wrong = 0;
    for (int64_t i = 0; i < volume(&f->held); i++)
        wrong += host[i] != value_of(f, &f->held, i, step);
    CHECK(ferry_free(host));
    return all_right(self, "exchange", wrong, seconds);
}

int main(int argc, char **argv)
{
    struct field f = {.n = {37, 29, 23}, .width = 2};
    int64_t steps = 3, gpu_aware = 0;
    struct option_spec options[] = {
        {"dims", "NX NY NZ", "the whole grid's extents (37 29 23)", f.n, .most = 3, .min = 1,
         .max = 1 << 17},
        {"width", "N", "the halo's depth in cells (2)", &f.width, .min = 1},
        {"steps", "N", "exchanges to make (3)", &steps, .min = 1, .max = INT_MAX},
        {"gpu-aware", NULL, "give MPI device pointers", .values = &gpu_aware},
        {0}};
    parse_options(argc, argv, "Exchanges a periodic 3D halo between MPI ranks.", options);
    const struct process self = start_process(gpu_aware);

    int size[3] = {0}, at[3];
    MPI_Comm grid;
    MPI_Dims_create(self.ranks, 3, size);
    MPI_Cart_create(MPI_COMM_WORLD, 3, size, (int[]){1, 1, 1}, 0, &grid);
    MPI_Cart_coords(grid, self.rank, 3, at);
    for (int axis = 0; axis < 3; axis++) {
        if (f.n[axis] / size[axis] < f.width)
            usage_error("--width: %" PRId64 " is more than the %" PRId64
                        " cells that a rank has along axis %d",
                        f.width, f.n[axis] / size[axis], axis + 1);
        share_axis(&f.owned, axis, f.n[axis], at[axis], size[axis]);
        f.held.start[axis] = f.owned.start[axis] - f.width;
        f.held.count[axis] = f.owned.count[axis] + 2 * f.width;
    }
    void *const data = allocate(self.device, FERRY_MEM_DEVICE, volume(&f.held), sizeof(double));
    CHECK(ferry_view_init(&f.view, data, self.device, FERRY_F64, 3, f.held.count, NULL));
    CHECK(ferry_fill(&f.view, &(double){-1}, FERRY_NOW));

    const struct exchange e = plan_exchange(&self, &f, grid, at);
    int passed = 0;
    for (int64_t step = 0; step < steps; step++)
        passed += run_step(&self, &f, &e, step);

    CHECK(ferry_plan_destroy(e.pack));
    CHECK(ferry_plan_destroy(e.unpack));
    CHECK(ferry_free(e.outgoing));
    CHECK(ferry_free(e.incoming));
    CHECK(ferry_free(data));
    MPI_Comm_free(&grid);
    return finish_process(&self, passed, (int)steps - passed);
}
