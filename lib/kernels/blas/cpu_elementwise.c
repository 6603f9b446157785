#include "core/arithmetic.h"
#include "kernels/blas/cpu_sweep.h"
#include "kernels/blas/shapes.h"

/* Shares are whole multiples of this many elements, so that each is aligned as the first is. */
enum { SHARE_UNIT = 64 };

static void do_share(const void *args, int part, int parts)
{
    const struct job *const job = args;
    struct sweep sweep;
    sweep_prepare(&sweep, job);
    if (!sweep.kernel)
        return;
    const int64_t count = nest_count(&job->nest), units = divide_up(count, SHARE_UNIT);
    sweep_range(&sweep, share_start(units, part, parts) * SHARE_UNIT,
                min64(count, share_start(units, part + 1, parts) * SHARE_UNIT));
}

void cpu_elementwise(const struct job *job)
{
    const int64_t bytes = nest_count(&job->nest) * job_footprint(job);
    cpu_launch(job->device, do_share, job, job->serial ? 1 : cpu_threads_for(bytes, THREAD_BYTES));
}
