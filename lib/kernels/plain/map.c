/* The compiled loop for programs without reductions. */
#include "kernels/plain/step.h"

void plain_map_steps(const struct job *job)
{
    SEND_JOB(job);
    const int64_t threads = job->blocks.count * SHARERS;
    const bool in_flights = PLAIN_FOR_GPU || job->blocks.dense;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < threads; thread++) {
        ENTER_FP;
        SCALARS_JOIN;
        FIND_BLOCK(thread / SHARERS);
        FIND_PORTS;
        const int64_t distance = in_flights ? flight_distance(count, IN_FLIGHT) : 0;
        switch (step) {
#define SKELETON "kernels/plain/map.inc"
#include "emitted/loops.inc"
        default:
            break;
        }
        LEAVE_FP;
    }
}
