#include "core/arithmetic.h"
#include "kernels/cpu/sweep.h"
#include "kernels/shapes.h"

/* Shares are whole multiples of this many elements, so that each is aligned as the first is. */
enum { SHARE_UNIT = 64 };

static void do_share(const void *args, int part, int parts)
{
    struct sweep storage;
    const struct sweep *const sweep = sweep_resolved(args, &storage);
    const int64_t units = divide_up(sweep->count, SHARE_UNIT);
    const int64_t lead =
        parts > 1 ? LEAD_BYTES / SHARE_UNIT >> __builtin_ctz(sweep->width[LEAD]) : 0;
    const int64_t first = share_start_with_lead(units, min64(lead, units), part, parts);
    const int64_t end = share_start_with_lead(units, min64(lead, units), part + 1, parts);
    if (sweep->kernel)
        sweep_range(sweep, first * SHARE_UNIT, min64(sweep->count, end * SHARE_UNIT));
}

void cpu_elementwise(const struct job *job)
{
    _Alignas(128) struct sweep sweep;
    sweep_prepare(&sweep, job);
    cpu_launch(job->device, do_share, &sweep,
               job->serial ? 1 : cpu_threads_for(sweep.count * job_footprint(job), THREAD_BYTES));
}
