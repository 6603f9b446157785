/* The elementwise kernels for one `REAL`, whose counterpart in a conversion is `OTHER_REAL`. */
#include "kernels/blas/gpu_pack.inc"

INLINE PACK TYPED(fetch_converted)(const struct gpu_work *work, struct gpu_slot slot)
{
    const OTHER_REAL *const from = (const void *)(work->data[SECOND] + slot.offsets.of[SECOND]);
    PACK pack = {0};
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i++)
        if (i < slot.reals)
            pack[i] = (REAL)from[i];
    return pack;
}

INLINE PACK TYPED(product)(union gpu_mode mode, PACK x, PACK y)
{
    if (!type_is_complex(mode.type))
        return x * y;
    PACK product;
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i += 2) {
        const bool weighs = mode.kind == JOB_WEIGHT;
        product[i] = weighs ? x[i] * y[i / 2] : x[i] * y[i] - x[i + 1] * y[i + 1];
        product[i + 1] = weighs ? x[i + 1] * y[i / 2] : x[i] * y[i + 1] + x[i + 1] * y[i];
    }
    return product;
}

/* Each thread loads `unroll` positions before it stores any, to keep more loads in flight. */
INLINE void TYPED(map)(const struct gpu_work *work, int64_t positions, int unroll)
{
    const enum job_kind kind = work->mode.kind;
    const bool combines = kind == JOB_AXPBY || kind == JOB_SCAL;
    const bool has_x = kind != JOB_SCAL && (!combines || term_of(work->alpha, kind) != TERM_ABSENT);
    const bool has_y = !combines || term_of(work->beta, kind) != TERM_ABSENT;
    const bool conj_x = work->mode.flags & FERRY_CONJ_X, conj_y = work->mode.flags & FERRY_CONJ_Y;
    if (combines && !has_x && work->beta.re == 1 && work->beta.im == 0 && !conj_y)
        return;

    const struct gpu_thread self = gpu_this_thread();
    const int64_t team_span = (int64_t)self.threads * unroll;
    for (int64_t first = self.team * team_span + self.thread; first < positions;
         first += self.teams * team_span) {
        struct gpu_slot slot[MAP_UNROLL];
        PACK x[MAP_UNROLL] = {0}, y[MAP_UNROLL] = {0};
        GPU_UNROLL
        for (int u = 0; u < MAP_UNROLL; u++) {
            slot[u] =
                TYPED(slot_at)(work, u < unroll ? first + (int64_t)u * self.threads : positions);
            if (work->nest && kind == JOB_CONVERT)
                x[u] = TYPED(fetch_converted)(work, slot[u]);
            else if (has_x)
                x[u] = TYPED(fetch)(work, slot[u], SECOND);
            if (kind == JOB_WEIGHT)
                y[u] = TYPED(load)(work->data[THIRD] + slot[u].offsets.of[THIRD], slot[u].reals / 2,
                                   false);
            else if (kind == JOB_MULTIPLY)
                y[u] = TYPED(fetch)(work, slot[u], THIRD);
            else if (has_y && kind != JOB_CONVERT)
                y[u] = TYPED(fetch)(work, slot[u], LEAD);
        }
        GPU_UNROLL
        for (int u = 0; u < MAP_UNROLL; u++) {
            const PACK left = TYPED(conjugated)(x[u], conj_x);
            const PACK right = TYPED(conjugated)(y[u], conj_y);
            PACK out = left;
            if (combines) {
                out = has_y ? TYPED(scaled)(work->beta, right) : has_x ? -(PACK){0} : (PACK){0};
                if (has_x)
                    out = TYPED(plus_scaled)(out, work->alpha, left);
            } else if (kind == JOB_SWAP) {
                TYPED(put)(work, slot[u], SECOND, right);
            } else if (kind != JOB_CONVERT) {
                out = TYPED(product)(work->mode, left, right);
            }
            TYPED(put)(work, slot[u], LEAD, out);
        }
    }
}

static void TYPED(map_contiguous)(const struct job *job)
{
    const uint64_t word = gpu_mode_of(job, true).word;
    const int64_t reals = job_reals(job);
    const struct gpu_grid grid = gpu_grid_over(job, divide_up(reals, PACK_REALS), MAP_UNROLL);
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND],
                *const third = job->nest.data[THIRD];
    FACTOR_SPLIT(job, alpha);
    FACTOR_SPLIT(job, beta);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, third, alpha_top, alpha_bottom, beta_top, beta_bottom)
#pragma omp parallel default(firstprivate)
    {
        const union gpu_mode mode = {.word = word};
        const struct gpu_work work = {
            mode, FACTOR_VALUE(mode, alpha), FACTOR_VALUE(mode, beta), {lead, second, third}, NULL,
            reals};
        TYPED(map)(&work, divide_up(reals, PACK_REALS), MAP_UNROLL);
    }
}

static void TYPED(map_strided)(const struct job *job)
{
    const struct gpu_walk walk = gpu_walk_of(job);
    const struct gpu_nest *const nest = &walk.nest;
    const uint64_t word = gpu_mode_of(job, walk.whole).word;
    const int64_t positions = walk.positions;
    const int unroll = job->serial ? 1 : MAP_UNROLL;
    const struct gpu_grid grid = gpu_grid_over(job, positions, unroll);
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND],
                *const third = job->nest.data[THIRD];
    FACTOR_SPLIT(job, alpha);
    FACTOR_SPLIT(job, beta);
    GPU_NEST_SPLIT(nest);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, third, alpha_top, alpha_bottom, beta_top, beta_bottom)
#pragma omp parallel default(firstprivate)
    {
        const union gpu_mode mode = {.word = word};
        const struct gpu_nest here = GPU_NEST_JOIN(nest);
        const struct gpu_work work = {mode,
                                      FACTOR_VALUE(mode, alpha),
                                      FACTOR_VALUE(mode, beta),
                                      {lead, second, third},
                                      &here,
                                      positions};
        TYPED(map)(&work, positions, unroll);
    }
}

#undef REAL
#undef OTHER_REAL
