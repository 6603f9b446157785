/* The reduction kernels for one `REAL`. All sums are in double precision. */
#include "kernels/blas/gpu_pack.inc"

/* Joins the terms of one pack, whose first element is number `element`, to `sum`. */
INLINE struct partial TYPED(add_terms)(union gpu_mode mode, struct partial sum, PACK x, PACK y,
                                       int64_t element)
{
    const bool is_complex = type_is_complex(mode.type);
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i += 2) {
        const double a = y[i], b = y[i + 1];
        if (mode.kind == JOB_IAMAX) {
            const REAL even = (REAL)__builtin_fabs(a), odd = (REAL)__builtin_fabs(b);
            sum = with_magnitude(sum, is_complex ? even + odd : even, element + (i >> is_complex));
            sum = with_magnitude(sum, is_complex ? 0 : odd, element + i + 1);
        } else if (mode.kind == JOB_NRM2 && sizeof(REAL) == sizeof(double)) {
            sum = with_square(with_square(sum, a), b);
        } else if (mode.kind == JOB_NRM2 || mode.kind == JOB_AXPY_SQNORM) {
            sum.first += a * a + b * b;
        } else if (mode.kind == JOB_ASUM) {
            sum.first += __builtin_fabs(a) + __builtin_fabs(b);
        } else if (mode.kind == JOB_SUM) {
            sum.first += is_complex ? a : a + b;
            sum.second += b;
        } else {
            sum.first += x[i] * a + (is_complex ? -x[i + 1] : x[i + 1]) * b;
            sum.second += x[i] * b + x[i + 1] * a;
        }
    }
    return sum;
}

/* One lane's positions are `step` apart. */
INLINE struct partial TYPED(reduce_lane)(const struct gpu_work *work, int64_t positions,
                                         int64_t first, int64_t step)
{
    const union gpu_mode mode = work->mode;
    const bool updates =
        mode.kind == JOB_AXPY_SQNORM && term_of(work->alpha, JOB_AXPY_SQNORM) != TERM_ABSENT;
    const int elements = !work->nest || mode.whole ? PACK_REALS >> type_is_complex(mode.type) : 1;
    struct partial sum = {0};
    for (; first < positions; first += REDUCE_UNROLL * step) {
        struct gpu_slot slot[REDUCE_UNROLL];
        PACK x[REDUCE_UNROLL] = {0}, y[REDUCE_UNROLL];
        GPU_UNROLL
        for (int u = 0; u < REDUCE_UNROLL; u++) {
            slot[u] = TYPED(slot_at)(work, first + u * step);
            y[u] = TYPED(fetch)(work, slot[u], LEAD);
            if (updates || mode.kind == JOB_DOT)
                x[u] = TYPED(fetch)(work, slot[u], SECOND);
        }
        GPU_UNROLL
        for (int u = 0; u < REDUCE_UNROLL; u++) {
            x[u] = TYPED(conjugated)(x[u], mode.flags & FERRY_CONJ_X);
            if (updates) {
                y[u] = TYPED(plus_scaled)(y[u], work->alpha, x[u]);
                TYPED(put)(work, slot[u], LEAD, y[u]);
                /* Past the end, an infinite alpha has made NaNs. */
                GPU_UNROLL
                for (int i = 0; i < PACK_REALS; i++)
                    y[u][i] = i < slot[u].reals ? y[u][i] : 0;
            }
            sum = TYPED(add_terms)(mode, sum, x[u], y[u], (first + u * step) * elements);
        }
    }
    return sum;
}

INLINE void TYPED(reduce_chunks)(const struct gpu_work *work, int64_t positions,
                                 struct partial *lanes, struct outputs out)
{
    const struct gpu_thread self = gpu_this_thread();
    for (int64_t chunk = self.team; chunk < out.chunks; chunk += self.teams) {
        for (uint32_t lane = self.thread; lane < LANES; lane += self.threads)
            lanes[lane] = TYPED(reduce_lane)(work, positions, chunk * LANES + lane,
                                             (int64_t)out.chunks * LANES);
        const struct partial total = join_lanes(work->mode.kind, lanes, self);
        if (self.thread == 0 && out.result)
            store_result(out.result, work->mode.result_type, work->mode.kind, total);
        else if (self.thread == 0)
            out.partials[chunk] = total;
    }
}

/* Both return the number of chunks. */
static int TYPED(reduce_contiguous)(const struct job *job, struct partial *partials)
{
    const uint64_t word = gpu_mode_of(job, true).word;
    const int64_t reals = job_reals(job);
    const int chunks = chunks_for(divide_up(reals, PACK_REALS), REDUCE_UNROLL);
    const struct gpu_grid grid = gpu_launch_grid(job->device, chunks, gpu_team_size(LANES));
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND];
    void *const result = result_at_once(job, chunks);
    FACTOR_SPLIT(job, alpha);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, alpha_top, alpha_bottom, partials, result)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) shared(lanes)
        {
            const union gpu_mode mode = {.word = word};
            const struct gpu_work work = {
                mode, FACTOR_VALUE(mode, alpha), {1, 0}, {lead, second}, NULL, reals};
            TYPED(reduce_chunks)(&work, divide_up(reals, PACK_REALS), lanes,
                                 (struct outputs){chunks, partials, result});
        }
    }
    return chunks;
}

static int TYPED(reduce_strided)(const struct job *job, struct partial *partials)
{
    const struct gpu_walk walk = gpu_walk_of(job);
    const struct gpu_nest *const nest = &walk.nest;
    const uint64_t word = gpu_mode_of(job, walk.whole).word;
    const int64_t positions = walk.positions;
    const int chunks = chunks_for(positions, REDUCE_UNROLL);
    const struct gpu_grid grid = gpu_launch_grid(job->device, chunks, gpu_team_size(LANES));
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND];
    void *const result = result_at_once(job, chunks);
    FACTOR_SPLIT(job, alpha);
    GPU_NEST_SPLIT_2(nest);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, alpha_top, alpha_bottom, partials, result)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) shared(lanes)
        {
            const union gpu_mode mode = {.word = word};
            const struct gpu_nest here = GPU_NEST_JOIN_2(nest);
            const struct gpu_work work = {
                mode, FACTOR_VALUE(mode, alpha), {1, 0}, {lead, second}, &here, positions};
            TYPED(reduce_chunks)(&work, positions, lanes,
                                 (struct outputs){chunks, partials, result});
        }
    }
    return chunks;
}

#undef REAL
