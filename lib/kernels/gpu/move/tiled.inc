/* Defines LAUNCH_TILED, for units that are whole words if WORDS is true, else for narrower ones. */
static void LAUNCH_TILED(int device, const struct gpu_schedule *schedule)
{
    const struct gpu_grid grid = gpu_launch_grid(device, schedule->teams, schedule->threads);
    const struct gpu_nest *const nest = &schedule->nest;
    const struct gpu_tiled *const t = &schedule->tiled;
    OPERANDS_SPLIT(schedule->operands);
    GPU_NEST_SPLIT_2(nest);
    const uint64_t tiles = t->tiles, columns = t->columns, rows = t->rows;
    const uint64_t across = t->across, across_reciprocal = t->across_reciprocal;
    const int64_t src_line = t->src_line, dst_line = t->dst_line;
    const int32_t src_step = t->src_step, pack = t->pack;
    const uint32_t tile_columns = t->tile_columns, tile_rows = t->tile_rows;
    const uint32_t per_column = t->per_column, per_row = t->per_row;
    const uint32_t column_pitch = t->column_pitch, row_pitch = t->row_pitch;
    const uint32_t column_skew = t->column_skew, row_skew = t->row_skew, plane = t->plane;

    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(device, grid)
    {
        struct tile tile;
        GPU_TEAM_SHARED(tile)
#pragma omp parallel default(firstprivate) GPU_SHARES(tile)
        {
            const struct gpu_operands operands = OPERANDS_JOIN;
            const struct gpu_nest here = GPU_NEST_JOIN_2(nest);
            const struct gpu_tiled tiled = {
                columns,  rows,         tiles,     across,       across_reciprocal, src_line,
                dst_line, src_step,     pack,      tile_columns, tile_rows,         per_column,
                per_row,  column_pitch, row_pitch, column_skew,  row_skew,          plane};
            run_tiled(&tile, &operands, &tiled, &here, gpu_this_thread(), WORDS);
        }
    }
}

#undef LAUNCH_TILED
#undef WORDS
