/* Defines LAUNCH_INDEXED, for floats if SINGLE is true. */
static void LAUNCH_INDEXED(const struct indexed *op, struct gpu_grid grid)
{
    enum { COMPLEX = 1, ALIGNED = 2, SCALED = 4, CONJUGATE = 8 };
    const uint32_t traits = COMPLEX * type_is_complex(op->type) |
                            ALIGNED * elements_are_aligned(op) | SCALED * op->scaled |
                            CONJUGATE * op->conjugate;
    const enum indexed_kind kind = op->kind;
    const int32_t width = op->index_width;
    const int64_t positions = nest_count(&op->nest), base = op->base, pitch = op->pitch;
    const uintptr_t dense = (uintptr_t)op->nest.data[IN_ORDER];
    const uintptr_t sparse = (uintptr_t)op->nest.data[LOOKED_UP];
    const char *const index = op->nest.data[INDEX];
    const struct factor alpha = op->alpha;
    const struct gpu_nest plan = gpu_nest_of(&op->nest), *const nest = &plan;
    FACTOR_SPLIT(alpha);
    GPU_NEST_SPLIT(nest);
    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(op->device, grid) is_device_ptr(index)
#pragma omp parallel default(firstprivate)
    {
        const struct gpu_nest here = GPU_NEST_JOIN(nest);
        const struct gpu_thread self = gpu_this_thread();
        const struct handling how = {FACTOR_VALUE(alpha), SINGLE,          traits & COMPLEX,
                                     traits & ALIGNED,    traits & SCALED, traits & CONJUGATE,
                                     kind == SCATTER_ADD};
        GPU_ROLLED
        for (int64_t at = (int64_t)self.team * self.threads + self.thread; at < positions;
             at += (int64_t)self.teams * self.threads) {
            const struct gpu_offsets offsets = gpu_locate(&here, (uint64_t)at);
            const uint64_t entry = index_offset(index + offsets.of[INDEX], width, base);
            const uintptr_t in_order = dense + (uintptr_t)offsets.of[IN_ORDER];
            const uintptr_t looked_up =
                sparse + (uintptr_t)(offsets.of[LOOKED_UP] + (int64_t)entry * pitch);
            move_element(&how, kind == GATHER ? in_order : looked_up,
                         kind == GATHER ? looked_up : in_order);
        }
    }
}

#undef LAUNCH_INDEXED
#undef SINGLE
