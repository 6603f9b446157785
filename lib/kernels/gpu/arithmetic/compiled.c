/* Gives a pass to its step's kernel, or else to its own or the interpreter. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/arithmetic/arrival.h"
#include "kernels/gpu/arithmetic/job.h"
#include "kernels/gpu/arithmetic/pass_schedule.h"
#include "kernels/plain/kernels.h"

enum {
    ENOUGH_CHUNKS = 3 * 132, /* in all: what an H100 holds at once */
    ACROSS_BITS = 6,         /* results in a block, where lanes go along them */
    WARP_BITS = 5,
    MAX_PARTIALS = ENOUGH_CHUNKS << ACROSS_BITS,
};

_Static_assert(MAX_ARRIVALS - ENOUGH_CHUNKS >= 0, "each block that has chunks needs a counter");

static int64_t width_of(const struct pass *pass, int port)
{
    return type_width(pass->program->port[port].type);
}

static struct gpu_job job_of(const struct pass *pass, const struct pass_axis *row,
                             const struct pass_axis *kept)
{
    const struct program *const program = pass->program;
    struct gpu_job job = {pass->device, program->step, .length = row->extent,
                          .results = kept ? kept->extent : 1};
    const int64_t head =
        (int64_t)(-(uintptr_t)pass_address(pass, 0) % GPU_WORD) / width_of(pass, 0);
    int64_t narrowest = GPU_WORD, bytes = 0;
    bool in_words = head < job.length;
    for (int p = 0; p < program->loop.ports; p++) {
        job.data[p] = (uintptr_t)pass_address(pass, p);
        job.stride[p] = row->stride[p];
        job.result_stride[p] = kept ? kept->stride[p] : 0;
        bytes += width_of(pass, p);
        narrowest = min64(narrowest, width_of(pass, p));
        in_words &= row->stride[p] == width_of(pass, p) && job.result_stride[p] % GPU_WORD == 0 &&
                    (job.data[p] + (uintptr_t)(head * row->stride[p])) % GPU_WORD == 0;
    }
    job.head = in_words ? head : job.length;
    job.groups = (job.length - job.head) / (GPU_WORD / narrowest);
    job.flights = job.groups ? divide_up(job.groups, items_in_flight(GPU_WORD / narrowest * bytes))
                             : divide_up(job.length, items_in_flight(bytes));
    for (int k = 0; k < program->scalars && k < STEP_MAX_SCALARS; k++)
        job.factor[k] = pass_factor(pass, k);
    return job;
}

static bool uses_step(const struct pass *pass)
{
    const int row = !pass_reduces_axis(pass, 0);
    if (!pass->program->step || !pass->program->reductions)
        return pass->program->step && pass->rank == 1 && !pass->serial;
    if (pass->is_formula && pass->rank == 2 && !row && pass_axis(pass, 0)->extent <= LANE_ROW_TERMS)
        return false;
    return has_compiled_finish(pass) && pass->rank <= 2 && pass->reduced == 1 << row &&
           pass_axis(pass, row)->extent;
}

/* A map needs no shared memory, so the plain loop is as good as any. But a transposition does, and
   the interpreter has that. */
enum skeleton gpu_skeleton_for(const struct pass *pass)
{
    enum { LEAST_SIDE = 8 };
    if (uses_step(pass) || pass->program->reductions)
        return uses_step(pass) ? HAS_STEP : SKELETON_GPU;
    for (int p = 0; p < pass->ports && pass_axis(pass, 0)->extent >= LEAST_SIDE; p++) {
        const int axis = pass_transposed_axis(pass, p);
        if (axis && pass_axis(pass, axis)->extent >= LEAST_SIDE &&
            pass_port_bytes(pass, p) >= pass_port_bytes(pass, 0) / 4)
            return BEST_INTERPRETED;
    }
    return SKELETON_PLAIN;
}

ferry_status gpu_map(const struct pass *pass, struct lender *lender)
{
    if (!uses_step(pass))
        return (pass->code ? plain_run_kernel : gpu_interpret_map)(pass, lender);
    struct gpu_job job = job_of(pass, pass_axis(pass, 0), NULL);
    const int threads = gpu_team_size(TEAM_LANES);
    job.grid = gpu_launch_grid(pass->device, divide_up(job.flights, threads), threads);
    gpu_map_words(&job);
    return FERRY_OK;
}

static int bits_to_hold(int64_t count)
{
    return count <= 1 ? 0 : 64 - __builtin_clzll((uint64_t)count - 1);
}

/* The results share the lanes of ENOUGH_CHUNKS, as far as their terms can keep those busy. Along
   the terms each has a warp at least, which then reads whole lines. */
static void cut_into_chunks(struct gpu_job *job)
{
    const int64_t share = (int64_t)ENOUGH_CHUNKS * TEAM_LANES / job->results;
    const int64_t lanes = min64(job->flights, max64(share, job->across ? 1 : 1 << WARP_BITS));
    const int64_t spare_bits = TEAM_LANE_BITS - min64(bits_to_hold(lanes + 1) - 1, TEAM_LANE_BITS);
    job->result_bits = (int32_t)min64(max64(spare_bits, job->across ? ACROSS_BITS : 0),
                                      bits_to_hold(job->results));
    const int64_t blocks = divide_up(job->results, 1 << job->result_bits);
    job->chunks =
        (int32_t)max64(1, min64(lanes / (TEAM_LANES >> job->result_bits), ENOUGH_CHUNKS / blocks));
}

ferry_status gpu_reduce(const struct pass *pass, struct lender *lender)
{
    const struct program *const program = pass->program;
    const int row = !pass_reduces_axis(pass, 0), port = program->finish.first_port;
    if (!uses_step(pass))
        return gpu_reduce_in_tiles(pass, lender);

    const struct pass_axis *const kept = pass->rank > 1 ? pass_axis(pass, !row) : NULL;
    struct gpu_job job = job_of(pass, pass_axis(pass, row), kept);
    job.kind = (enum reduction)program->reduction[0];
    job.parts = program_parts(program);
    job.across = row == 1;
    job.finish = finish_of(pass);
    job.result = (uintptr_t)pass_address(pass, port);
    job.result_pitch = kept ? kept->stride[port] : 0;
    cut_into_chunks(&job);
    if (job.chunks > 1) {
        void *scratch;
        TRY(lender->scratch(lender, pass->device,
                            (kept ? MAX_PARTIALS : ENOUGH_CHUNKS) * sizeof(struct partial),
                            &scratch));
        job.partials = (uintptr_t)scratch;
        job.counters = take_counters();
    }
    job.grid =
        gpu_launch_grid(pass->device, divide_up(job.results, 1 << job.result_bits) * job.chunks,
                        gpu_team_size(TEAM_LANES));
    gpu_reduce_words(&job);
    if (job.chunks > 1)
        return_counters(job.counters);
    return FERRY_OK;
}
