/* The elementwise kernels for one `REAL`, whose counterpart in a conversion is `OTHER_REAL`. */
#include "kernels/gpu/pack.inc"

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

INLINE struct INPUTS TYPED(read)(const struct gpu_work *work, enum job_kind kind,
                                 struct gpu_slot slot)
{
    struct INPUTS in = {{0}, {0}};
    if (kind == JOB_CONVERT)
        in.x = TYPED(fetch_converted)(work, slot);
    else if (reads_x(work, kind))
        in.x = TYPED(fetch)(work, slot, SECOND);
    if (kind == JOB_WEIGHT)
        in.y = TYPED(load)(work->data[THIRD] + slot.offsets.of[THIRD], slot.reals / 2, false);
    else if (kind == JOB_MULTIPLY)
        in.y = TYPED(fetch)(work, slot, THIRD);
    else if (reads_lead(work, kind))
        in.y = TYPED(fetch)(work, slot, LEAD);
    return in;
}

INLINE void TYPED(write)(const struct gpu_work *work, enum job_kind kind, struct gpu_slot slot,
                         PACK x, PACK y)
{
    x = TYPED(conjugated)(x, work->mode.flags & FERRY_CONJ_X);
    y = TYPED(conjugated)(y, work->mode.flags & FERRY_CONJ_Y);
    PACK out = x;
    if (kind == JOB_AXPBY || kind == JOB_SCAL) {
        const bool has_x = reads_x(work, kind);
        out = reads_lead(work, kind) ? TYPED(scaled)(work->beta, y)
              : has_x                ? -(PACK){0}
                                     : (PACK){0};
        if (has_x)
            out = TYPED(plus_scaled)(out, work->alpha, x);
    } else if (kind == JOB_SWAP) {
        TYPED(put)(work, slot, SECOND, y);
    } else if (kind != JOB_CONVERT) {
        out = TYPED(product)(work->mode, x, y);
    }
    TYPED(put)(work, slot, LEAD, out);
}

INLINE void TYPED(map_one)(const struct gpu_work *work, int64_t position)
{
    const struct gpu_slot slot = TYPED(slot_at)(work, position);
    const struct INPUTS in = TYPED(read)(work, work->mode.kind, slot);
    TYPED(write)(work, work->mode.kind, slot, in.x, in.y);
}

/* Does whole tiles of whole packs, and gives the position at which this thread's first other tile
   starts. A constant kind saves registers. */
INLINE int64_t TYPED(map_packs)(const struct gpu_work *work, enum job_kind kind,
                                struct gpu_thread self)
{
    ROLLED
    for (int64_t tile = self.team;; tile += self.teams) {
        const int64_t step = opaque(self.threads);
        const int64_t first = tile * MAP_UNROLL * step + self.thread;
        if (first + (MAP_UNROLL - 1) * step >= work->reals / PACK_REALS)
            return first;
        struct INPUTS in[MAP_UNROLL];
        GPU_UNROLL
        for (int u = 0; u < MAP_UNROLL; u++)
            in[u] = TYPED(read)(work, kind, TYPED(whole_slot)(kind, first + u * step));
        GPU_UNROLL
        for (int u = 0; u < MAP_UNROLL; u++)
            TYPED(write)(work, kind, TYPED(whole_slot)(kind, first + u * step), in[u].x, in[u].y);
    }
}

INLINE void TYPED(map_tiles)(const struct gpu_work *work)
{
    const struct gpu_thread self = gpu_this_thread();
    const enum job_kind kind = work->mode.kind;
    int64_t first = kind == JOB_AXPBY      ? TYPED(map_packs)(work, JOB_AXPBY, self)
                    : kind == JOB_SCAL     ? TYPED(map_packs)(work, JOB_SCAL, self)
                    : kind == JOB_SWAP     ? TYPED(map_packs)(work, JOB_SWAP, self)
                    : kind == JOB_MULTIPLY ? TYPED(map_packs)(work, JOB_MULTIPLY, self)
                                           : TYPED(map_packs)(work, JOB_WEIGHT, self);
    ROLLED
    for (; first * PACK_REALS < work->reals; first += opaque(self.threads))
        TYPED(map_one)(work, first);
}

static void TYPED(map_contiguous)(const struct job *job)
{
    const uint64_t word = gpu_mode_of(job, true).word;
    const int64_t reals = job_reals(job);
    const struct gpu_grid grid FOR_CLAUSES =
        gpu_grid_over(job, divide_up(reals, PACK_REALS), MAP_UNROLL);
    char *const lead = job->nest.data[LEAD], *const second = job->nest.data[SECOND],
                *const third = job->nest.data[THIRD];
    FACTOR_SPLIT(job, alpha);
    FACTOR_SPLIT(job, beta);
#pragma omp target teams GPU_GRID(job->device, grid)                                               \
    is_device_ptr(lead, second, third, alpha_top, alpha_bottom, beta_top, beta_bottom)
#pragma omp parallel default(firstprivate)
    {
        const union gpu_mode mode = {.word = word};
        const struct gpu_work work = {mode,
                                      FACTOR_VALUE(mode, alpha),
                                      FACTOR_VALUE(mode, beta),
                                      {lead, second, third},
                                      .contiguous = true,
                                      .reals = reals};
        if (!changes_nothing(&work))
            TYPED(map_tiles)(&work);
    }
}

static void TYPED(map_strided)(const struct job *job)
{
    const struct gpu_walk walk = gpu_walk_of(job);
    const struct gpu_nest *const nest = &walk.nest;
    const uint64_t word = gpu_mode_of(job, walk.whole).word;
    const int64_t positions = walk.positions;
    const struct gpu_grid grid FOR_CLAUSES = gpu_grid_over(job, positions, 1);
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
        const struct gpu_work work = {mode,
                                      FACTOR_VALUE(mode, alpha),
                                      FACTOR_VALUE(mode, beta),
                                      {lead, second, third},
                                      .nest = GPU_NEST_JOIN(nest)};
        const struct gpu_thread self = gpu_this_thread();
        const int64_t end = changes_nothing(&work) ? 0 : positions;
        ROLLED
        for (int64_t at = (int64_t)self.team * self.threads + self.thread; at < end;
             at += (int64_t)self.teams * self.threads)
            TYPED(map_one)(&work, at);
    }
}

#undef REAL
#undef OTHER_REAL
