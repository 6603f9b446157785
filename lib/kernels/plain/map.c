/* The compiled loop for programs without reductions. */
#include "kernels/plain/step.h"

void plain_map_steps(const struct job *job)
{
    const int device = job->device;
    const int64_t threads = job->blocks.count * SHARERS;
    SEND(struct job, job, sizeof *job);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) PLAIN_THREADS(threads) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct job, here);
        ENTER_FP;
        READ_SCALARS;
        FIND_BLOCK(thread / SHARERS);
        FIND_PORTS;
        const int64_t distance = flight_distance(&here->blocks, count, IN_FLIGHT);
        switch (here->step) {
#define SKELETON "kernels/plain/map.inc"
#include "emitted/loops.inc"
        default:
            break;
        }
        LEAVE_FP;
    }
}
