#include "kernels/gpu/team.h"

/* Whether every element on both sides is one aligned pack. */
static bool elements_are_packs(const struct job *job)
{
    uint64_t address_bits = (uint64_t)job->lookup.pitch;
    for (int k = LEAD; k <= SECOND; k++) {
        address_bits |= (uintptr_t)job->nest.data[k];
        for (int i = 0; i < job->nest.rank; i++)
            address_bits |= (uint64_t)job->nest.axis[i].stride[k];
    }
    return job->type == FERRY_C64 && address_bits % PACK_BYTES == 0;
}

#define REAL float
#include "kernels/gpu/indexed.inc"

#define REAL double
#include "kernels/gpu/indexed.inc" // NOLINT(readability-duplicate-include)

void gpu_indexed(const struct job *job)
{
    (type_is_single(job->type) ? move_indexed_float : move_indexed_double)(job);
}

/* This is iamax, with a magnitude of 1 for a stray and 0 for the rest. */
ferry_status gpu_find_stray(const struct job *job, void *scratch, int64_t *stray)
{
    const char *const index = job->lookup.index;
    const int64_t count = job->lookup.index_count, stride = job->lookup.index_stride;
    const int64_t base = job->lookup.base, extent = job->lookup.extent;
    const int32_t width = job->lookup.index_width;
    const int chunks = chunks_for(count, 8);
    const struct gpu_grid grid FOR_CLAUSES =
        gpu_launch_grid(job->device, chunks, gpu_team_size(LANES));
    struct partial *const partials = scratch;
#pragma omp target teams GPU_GRID(job->device, grid) is_device_ptr(index, partials)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const struct gpu_thread self = gpu_this_thread();
            for (int64_t chunk = self.team; chunk < chunks; chunk += self.teams) {
                for (uint32_t lane = self.thread; lane < LANES; lane += self.threads) {
                    int64_t first = count;
                    for (int64_t at = chunk * LANES + lane; at < count;
                         at += (int64_t)chunks * LANES)
                        if (index_offset(index + at * stride, width, base) >= (uint64_t)extent)
                            first = min64(first, at);
                    lanes[lane] = (struct partial){.first = first < count, .position = first};
                }
                const struct partial total = join_lanes(JOB_IAMAX, lanes, self);
                if (self.thread == 0)
                    partials[chunk] = total;
            }
        }
    }
    struct partial total = {0};
    const ferry_status status = gpu_join_on_host(job->device, JOB_IAMAX, partials, chunks, &total);
    *stray = total.first != 0 ? total.position : count;
    return status;
}
