/* What the MPI examples share: a device for each rank, message buffers, and boxes of a grid. */
#ifndef FERRY_EXAMPLES_MPI_COMMON_H
#define FERRY_EXAMPLES_MPI_COMMON_H

#include "common.h"

#include <limits.h>
#include <mpi.h>

struct process {
    int rank, ranks, device;
    int buffer_device; /* where messages are: the device if MPI can read it, or else the host */
};

static inline struct process start_process(bool gpu_aware)
{
    struct process self;
    require_a_device_in_gpu_builds();
    CHECK(ferry_device_for_rank(&self.device));
    self.buffer_device = gpu_aware ? self.device : FERRY_HOST;

    int provided; /* OpenMP and Ferry have threads, though only this one calls MPI */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
    printf("Rank %d of %d: ", self.rank, self.ranks);
    print_device(self.device);
    if (self.rank == 0)
        puts(gpu_aware ? "MPI gets device pointers" : "Messages are staged through pinned memory");
    fflush(stdout);
    return self;
}

static inline double *new_message_buffer(const struct process *self, int64_t elements)
{
    if (elements > INT_MAX)
        usage_error("--dims: %" PRId64 " elements a rank are more than MPI can count", elements);
    const int kind = self->buffer_device == FERRY_HOST ? FERRY_MEM_PINNED : FERRY_MEM_DEVICE;
    return allocate(self->device, kind, elements, sizeof(double));
}

/* Prints on rank 0 whether all ranks were right, and tells them all. */
static inline bool all_right(const struct process *self, const char *step, int64_t wrong,
                             double seconds)
{
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (self->rank == 0)
        printf("%-12s %9.3f ms  %s\n", step, 1e3 * seconds, wrong ? "FAILED" : "passed");
    return wrong == 0;
}

static inline int finish_process(const struct process *self, int passed, int failed)
{
    if (self->rank == 0)
        report(passed, failed);
    MPI_Finalize();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

struct box {
    int64_t start[3], count[3];
};

static inline int64_t volume(const struct box *box)
{
    return box->count[0] * box->count[1] * box->count[2];
}

/* Gives the box one of `parts` nearly equal pieces of an axis of `n` points. */
static inline void share_axis(struct box *box, int axis, int64_t n, int part, int parts)
{
    box->start[axis] = n * part / parts;
    box->count[axis] = n * (part + 1) / parts - box->start[axis];
}

#endif
