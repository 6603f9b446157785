/* Gather and scatter for one `REAL`. */
#include "kernels/gpu/pack.inc"

static void TYPED(move_indexed)(const struct job *job)
{
    const struct gpu_nest plan = gpu_nest_of(&job->nest), *const nest = &plan;
    const uint64_t word = gpu_mode_of(job, elements_are_packs(job)).word;
    const int64_t positions = nest_count(&job->nest);
    const int64_t base = job->lookup.base, pitch = job->lookup.pitch;
    const struct gpu_grid grid FOR_CLAUSES = gpu_grid_over(job, positions, 1);
    char *const dense = job->nest.data[LEAD], *const sparse = job->nest.data[SECOND],
                *const index = job->nest.data[THIRD];
    FACTOR_SPLIT(job, alpha);
    GPU_NEST_SPLIT(nest);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(dense, sparse, index, alpha_top, alpha_bottom)
#pragma omp parallel default(firstprivate)
    {
        const union gpu_mode mode = {.word = word};
        const struct gpu_nest here = GPU_NEST_JOIN(nest);
        const struct gpu_thread self = gpu_this_thread();
        const struct number alpha = FACTOR_VALUE(mode, alpha);
        const int reals = 1 + type_is_complex(mode.type);
        for (int64_t at = (int64_t)self.team * self.threads + self.thread; at < positions;
             at += (int64_t)self.teams * self.threads) {
            const struct gpu_offsets offsets = gpu_locate(&here, (uint64_t)at);
            const uint64_t entry =
                index_offset(index + offsets.of[THIRD], mode.wide_index ? 8 : 4, base);
            char *const in_order = dense + offsets.of[LEAD];
            char *const looked_up = sparse + offsets.of[SECOND] + (int64_t)entry * pitch;
            const bool gathers = mode.kind == JOB_GATHER;
            PACK pack = TYPED(load)(gathers ? looked_up : in_order, reals, mode.whole);
            if (mode.scaled)
                pack = TYPED(scaled)(alpha, TYPED(conjugated)(pack, mode.flags & FERRY_CONJ_X));
            TYPED(store)(gathers ? in_order : looked_up, pack, reals, mode.whole);
        }
    }
}

#undef REAL
