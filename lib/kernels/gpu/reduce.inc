/* The reduction kernels for one `REAL`. All sums are in double precision. */
#include "kernels/gpu/pack.inc"

/* Joins the terms of one pack, whose first element is number `element`, to `sum`. */
INLINE struct partial TYPED(add_terms)(union gpu_mode mode, enum job_kind kind, struct partial sum,
                                       PACK x, PACK y, int64_t element)
{
    const bool is_complex = type_is_complex(mode.type);
    GPU_UNROLL
    for (int i = 0; i < PACK_REALS; i += 2) {
        const double a = y[i], b = y[i + 1];
        if (kind == JOB_IAMAX) {
            const REAL even = __builtin_elementwise_abs(y[i]),
                       odd = __builtin_elementwise_abs(y[i + 1]);
            sum = with_magnitude(sum, is_complex ? even + odd : even, element + (i >> is_complex));
            sum = with_magnitude(sum, is_complex ? 0 : odd, element + i + 1);
        } else if (kind == JOB_NRM2 && PACK_REALS == 2) {
            sum = with_square(with_square(sum, a), b); /* only doubles can leave a double's range */
        } else if (kind == JOB_NRM2 || kind == JOB_AXPY_SQNORM) {
            sum.first += a * a + b * b;
        } else if (kind == JOB_ASUM) {
            sum.first += __builtin_fabs(a) + __builtin_fabs(b);
        } else if (kind == JOB_SUM) {
            sum.first += is_complex ? a : a + b;
            sum.second += b;
        } else {
            sum.first += x[i] * a + (is_complex ? -x[i + 1] : x[i + 1]) * b;
            sum.second += x[i] * b + x[i + 1] * a;
        }
    }
    return sum;
}

INLINE struct INPUTS TYPED(read)(const struct gpu_work *work, enum job_kind kind,
                                 struct gpu_slot slot)
{
    const bool has_x = kind == JOB_DOT || updates(work, kind);
    return (struct INPUTS){has_x ? TYPED(fetch)(work, slot, SECOND) : (PACK){0},
                           TYPED(fetch)(work, slot, LEAD)};
}

INLINE struct partial TYPED(consume)(const struct gpu_work *work, enum job_kind kind,
                                     struct partial sum, struct gpu_slot slot, PACK x, PACK y,
                                     int64_t position)
{
    const union gpu_mode mode = work->mode;
    x = TYPED(conjugated)(x, mode.flags & FERRY_CONJ_X);
    if (updates(work, kind)) {
        y = TYPED(plus_scaled)(y, work->alpha, x);
        TYPED(put)(work, slot, LEAD, y);
        /* Past the end, an infinite alpha has made NaNs. */
        GPU_UNROLL
        for (int i = 0; i < PACK_REALS; i++)
            y[i] = i < slot.reals ? y[i] : 0;
    }
    const int elements =
        work->contiguous || mode.whole ? PACK_REALS >> type_is_complex(mode.type) : 1;
    return TYPED(add_terms)(mode, kind, sum, x, y, position * elements);
}

/* Takes whole packs, several at once, for as long as there are enough, and moves `*first` on. A
   constant kind saves registers, and so lets more threads wait for memory together. */
INLINE struct partial TYPED(reduce_packs)(const struct gpu_work *work, enum job_kind kind,
                                          int64_t *first, uint32_t distance)
{
    const int unroll = kind == JOB_DOT || kind == JOB_AXPY_SQNORM ? PACKS / 2 : PACKS;
    struct partial sum = {0};
    ROLLED
    for (;;) {
        const int64_t step = opaque(distance);
        if (*first + (unroll - 1) * step >= work->reals / PACK_REALS)
            return sum;
        struct INPUTS in[PACKS];
        GPU_UNROLL
        for (int u = 0; u < PACKS; u++)
            if (u < unroll)
                in[u] = TYPED(read)(work, kind, TYPED(whole_slot)(kind, *first + u * step));
        GPU_UNROLL
        for (int u = 0; u < PACKS; u++)
            if (u < unroll)
                sum = TYPED(consume)(work, kind, sum, TYPED(whole_slot)(kind, *first + u * step),
                                     in[u].x, in[u].y, *first + u * step);
        *first += unroll * step;
    }
}

/* One lane's positions are `step` apart. */
INLINE struct partial TYPED(reduce_lane)(const struct gpu_work *work, int64_t positions,
                                         int64_t first, uint32_t step)
{
    const enum job_kind kind = work->mode.kind;
    struct partial sum = {0};
    if (work->contiguous)
        sum = kind == JOB_DOT           ? TYPED(reduce_packs)(work, JOB_DOT, &first, step)
              : kind == JOB_AXPY_SQNORM ? TYPED(reduce_packs)(work, JOB_AXPY_SQNORM, &first, step)
              : kind == JOB_SUM         ? TYPED(reduce_packs)(work, JOB_SUM, &first, step)
              : kind == JOB_ASUM        ? TYPED(reduce_packs)(work, JOB_ASUM, &first, step)
              : kind == JOB_NRM2        ? TYPED(reduce_packs)(work, JOB_NRM2, &first, step)
                                        : TYPED(reduce_packs)(work, JOB_IAMAX, &first, step);
    ROLLED
    for (; first < positions; first += opaque(step)) {
        const struct gpu_slot slot = TYPED(slot_at)(work, first);
        const struct INPUTS in = TYPED(read)(work, kind, slot);
        sum = TYPED(consume)(work, kind, sum, slot, in.x, in.y, first);
    }
    return sum;
}

INLINE void TYPED(reduce_chunks)(const struct gpu_work *work, int64_t positions,
                                 struct partial *lanes, struct outputs out)
{
    const struct gpu_thread self = gpu_this_thread();
    ROLLED
    for (int64_t chunk = self.team; chunk < out.chunks; chunk += self.teams) {
        ROLLED
        for (uint32_t lane = self.thread; lane < LANES; lane += self.threads)
            lanes[lane] =
                TYPED(reduce_lane)(work, positions, opaque((uint32_t)chunk * LANES + lane),
                                   (uint32_t)out.chunks * LANES);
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
    const int chunks = chunks_for(divide_up(reals, PACK_REALS), PACKS);
    const struct gpu_grid grid FOR_CLAUSES =
        gpu_launch_grid(job->device, chunks, gpu_team_size(LANES));
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND];
    void *const result = result_at_once(job, chunks);
    FACTOR_SPLIT(job, alpha);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, alpha_top, alpha_bottom, partials, result)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const union gpu_mode mode = {.word = word};
            const struct gpu_work work = {
                mode,           FACTOR_VALUE(mode, alpha), {1, 0},
                {lead, second}, .contiguous = true,        .reals = reals};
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
    const int chunks = chunks_for(positions, PACKS);
    const struct gpu_grid grid FOR_CLAUSES =
        gpu_launch_grid(job->device, chunks, gpu_team_size(LANES));
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND];
    void *const result = result_at_once(job, chunks);
    FACTOR_SPLIT(job, alpha);
    GPU_NEST_SPLIT_2(nest);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, alpha_top, alpha_bottom, partials, result)
    {
        struct partial lanes[LANES];
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const union gpu_mode mode = {.word = word};
            const struct gpu_work work = {mode,
                                          FACTOR_VALUE(mode, alpha),
                                          {1, 0},
                                          {lead, second},
                                          .nest = GPU_NEST_JOIN_2(nest)};
            TYPED(reduce_chunks)(&work, positions, lanes,
                                 (struct outputs){chunks, partials, result});
        }
    }
    return chunks;
}

#undef REAL
