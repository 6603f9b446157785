/* Turns the x-pencils of a distributed 3D array into y-pencils, z-pencils and back, as FFTs do. */
#include "mpi_common.h"

enum { X, Y, Z };

struct grid {
    int64_t n[3];
    int size[2], at[2]; /* the 2D grid of ranks, and this rank's place in it */
    MPI_Comm line[2];   /* the ranks whose places differ only in that coordinate */
};

/* A rank's part of the array. It has all of one axis, which is the fastest in memory. */
struct pencil {
    int along;
    struct box box;
    ferry_view view; /* indexed (x, y, z), whatever the order in memory */
};

static struct box box_of(const struct grid *grid, int along, const int *at)
{
    struct box box;
    share_axis(&box, along, grid->n[along], 0, 1);
    const int split[2] = {along == X ? Y : X, along == Z ? Y : Z};
    for (int i = 0; i < 2; i++)
        share_axis(&box, split[i], grid->n[split[i]], at[i], grid->size[i]);
    return box;
}

static struct pencil new_pencil(const struct grid *grid, int along, int device)
{
    struct pencil p = {.along = along, .box = box_of(grid, along, grid->at)};
    int64_t stored[3];
    int axes[3];
    for (int i = 0; i < 3; i++) {
        stored[i] = p.box.count[(along + i) % 3];
        axes[(along + i) % 3] = i;
    }
    void *const data = allocate(device, FERRY_MEM_DEVICE, volume(&p.box), sizeof(double));
    CHECK(ferry_view_init(&p.view, data, device, FERRY_F64, 3, stored, NULL));
    CHECK(ferry_view_permute(&p.view, &p.view, axes));
    return p;
}

/* The part of a pencil that lies in a box of the whole array. */
static ferry_view part_in(const struct pencil *p, struct box box)
{
    for (int i = 0; i < 3; i++) {
        const int64_t first = box.start[i] - p->box.start[i], end = first + box.count[i];
        box.start[i] = first > 0 ? first : 0;
        box.count[i] = (end < p->box.count[i] ? end : p->box.count[i]) - box.start[i];
    }
    ferry_view part;
    CHECK(ferry_view_box(&part, &p->view, box.start, box.count));
    return part;
}

/* A pencil cut into a block for each peer, and the blocks' places in a message buffer. */
struct messages {
    double *buffer;
    ferry_view *in_pencil, *in_buffer;
    int *count, *offset;
};

static struct messages new_messages(const struct process *self, const struct grid *grid, int line,
                                    const struct pencil *mine, int theirs_along)
{
    const int peers = grid->size[line];
    const struct messages m = {
        new_message_buffer(self, volume(&mine->box)),
        allocate(FERRY_HOST, FERRY_MEM_DEVICE, peers, sizeof(ferry_view)),
        allocate(FERRY_HOST, FERRY_MEM_DEVICE, peers, sizeof(ferry_view)),
        allocate(FERRY_HOST, FERRY_MEM_DEVICE, peers, sizeof(int)),
        allocate(FERRY_HOST, FERRY_MEM_DEVICE, peers, sizeof(int)),
    };
    for (int peer = 0, offset = 0; peer < peers; offset += m.count[peer++]) {
        int at[2] = {grid->at[0], grid->at[1]};
        at[line] = peer;
        m.in_pencil[peer] = part_in(mine, box_of(grid, theirs_along, at));
        CHECK(ferry_view_like(&m.in_buffer[peer], &m.in_pencil[peer], m.buffer + offset,
                              self->buffer_device));
        int64_t count;
        CHECK(ferry_view_count(&m.in_pencil[peer], &count));
        m.count[peer] = (int)count;
        m.offset[peer] = offset;
    }
    return m;
}

static void free_messages(const struct messages *m)
{
    void *const blocks[] = {m->buffer, m->in_pencil, m->in_buffer, m->count, m->offset};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        CHECK(ferry_free(blocks[i]));
}

/* Gives the seconds that packing, the exchange and unpacking took. */
static double transpose(const struct process *self, const struct grid *grid,
                        const struct pencil *to, const struct pencil *from)
{
    const int line = to->along == Z || from->along == Z, peers = grid->size[line];
    const struct messages out = new_messages(self, grid, line, from, to->along);
    const struct messages in = new_messages(self, grid, line, to, from->along);

    /* The same two calls serve whether the buffers are on the device or on the host. */
    const double start = seconds_now();
    CHECK(ferry_copy_batch(peers, out.in_buffer, out.in_pencil, FERRY_NOW));
    MPI_Alltoallv(out.buffer, out.count, out.offset, MPI_DOUBLE, in.buffer, in.count, in.offset,
                  MPI_DOUBLE, grid->line[line]);
    CHECK(ferry_copy_batch(peers, in.in_pencil, in.in_buffer, FERRY_NOW));
    const double seconds = seconds_now() - start;

    free_messages(&out);
    free_messages(&in);
    return seconds;
}

/* What the i-th element in a pencil's memory must be: its index in the whole array. */
static double value_of(const struct grid *grid, const struct pencil *p, int64_t i)
{
    int64_t at[3];
    for (int k = 0; k < 3; k++) {
        const int axis = (p->along + k) % 3;
        at[axis] = p->box.start[axis] + i % p->box.count[axis];
        i /= p->box.count[axis];
    }
    return (double)(at[X] + grid->n[X] * (at[Y] + grid->n[Y] * at[Z]));
}

static void initialise(const struct grid *grid, const struct pencil *p)
{
    const int64_t n = volume(&p->box);
    double *const host = allocate(p->view.device, FERRY_MEM_PINNED, n, sizeof(double));
    for (int64_t i = 0; i < n; i++)
        host[i] = value_of(grid, p, i);
    CHECK(FERRY_COPY((double *)p->view.data, p->view.device, host, FERRY_HOST, n, FERRY_NOW));
    CHECK(ferry_free(host));
}

static int64_t count_wrong(const struct grid *grid, const struct pencil *p)
{
    const int64_t n = volume(&p->box);
    double *const host = allocate(p->view.device, FERRY_MEM_PINNED, n, sizeof(double));
    CHECK(FERRY_COPY(host, FERRY_HOST, (double *)p->view.data, p->view.device, n, FERRY_NOW));
    int64_t wrong = 0;
    for (int64_t i = 0; i < n; i++)
        wrong += host[i] != value_of(grid, p, i);
    CHECK(ferry_free(host));
    return wrong;
}

int main(int argc, char **argv)
{
    struct grid grid = {.n = {19, 35, 157}};
    int64_t gpu_aware = 0;
    struct option_spec options[] = {
        {"dims", "NX NY NZ", "the whole array's extents (19 35 157)", grid.n, .most = 3, .min = 1,
         .max = 1 << 17},
        {"gpu-aware", NULL, "give MPI device pointers", .values = &gpu_aware},
        {0}};
    parse_options(argc, argv, "Transposes an array across MPI ranks: x to y to z and back.",
                  options);
    const struct process self = start_process(gpu_aware);

    MPI_Dims_create(self.ranks, 2, grid.size);
    grid.at[0] = self.rank % grid.size[0];
    grid.at[1] = self.rank / grid.size[0];
    for (int i = 0; i < 2; i++)
        MPI_Comm_split(MPI_COMM_WORLD, grid.at[1 - i], grid.at[i], &grid.line[i]);

    struct pencil pencil[3];
    for (int along = X; along <= Z; along++)
        pencil[along] = new_pencil(&grid, along, self.device);
    initialise(&grid, &pencil[X]);

    static const int route[] = {X, Y, Z, Y, X};
    static const char *const steps[] = {"x to y", "y to z", "z to y", "y to x"};
    int passed = 0;
    for (int i = 0; i < 4; i++) {
        const struct pencil *const from = &pencil[route[i]], *const to = &pencil[route[i + 1]];
        CHECK(ferry_fill(&to->view, &(double){-1}, FERRY_NOW)); /* so that old values cannot pass */
        const double seconds = transpose(&self, &grid, to, from);
        passed += all_right(&self, steps[i], count_wrong(&grid, to), seconds);
    }

    for (int along = X; along <= Z; along++)
        CHECK(ferry_free(pencil[along].view.data));
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&grid.line[i]);
    return finish_process(&self, passed, 4 - passed);
}
