/* Launches a pass: one kernel, with the start of its message for arguments. */
#include "core/error.h"
#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/arithmetic/delivery.h"
#include "kernels/gpu/arithmetic/pass_loop.h"

enum {
    WARP = 32,
    MAX_THREADS = 256,
    /* A team has a message to read first, so in a large pass it does several tiles. */
    ENOUGH_TEAMS = 4096,
    MAX_TEAM_TILES = 8,
};

#define RUN_TEAM(team, number, teams)                                                              \
    (REDUCES ? run_reduce(team, number, teams) : run_map(team, number, teams))

#define LAUNCH_PASS map_tiled_words_float
#define SINGLE      true
#define REDUCES     false
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc"

#define LAUNCH_PASS map_tiled_words_double
#define SINGLE      false
#define REDUCES     false
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS reduce_tiled_words_float
#define SINGLE      true
#define REDUCES     true
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS reduce_tiled_words_double
#define SINGLE      false
#define REDUCES     true
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS map_tiled_words_float_extended
#define SINGLE      true
#define REDUCES     false
#define EXTENDED    true
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS map_tiled_words_double_extended
#define SINGLE      false
#define REDUCES     false
#define EXTENDED    true
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS reduce_tiled_words_float_extended
#define SINGLE      true
#define REDUCES     true
#define EXTENDED    true
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#define LAUNCH_PASS reduce_tiled_words_double_extended
#define SINGLE      false
#define REDUCES     true
#define EXTENDED    true
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)

#if FERRY_OFFLOAD_CPU
#undef RUN_TEAM
#define RUN_TEAM(team, number, teams)                                                              \
    ((kernel_code *)code)(&(struct team_call){team, number, teams})
#define LAUNCH_PASS reduce_by_formula_kernel
#define SINGLE      false
#define REDUCES     true
#define EXTENDED    false
#include "kernels/gpu/arithmetic/pass.inc" // NOLINT(readability-duplicate-include)
#endif

static int64_t shares_of_a_team(int64_t shares)
{
    return max64(1, min64(shares / ENOUGH_TEAMS, MAX_TEAM_TILES));
}

/* It has a thread for each quarter of a tile's elements. */
static void launch_formula_kernel(const struct pass *pass, const struct delivery *delivery)
{
    const struct pass_schedule *const s = &delivery->message.schedule;
    const int strands = 1 << (s->column_bits + s->kept_bits + s->term_bits - 2);
    const int64_t shares = schedule_blocks(s) * s->chunks;
    const int threads = (int)min64(max64(strands, WARP), MAX_THREADS);
    const struct gpu_grid grid =
        gpu_launch_grid(pass->device, divide_up(shares, shares_of_a_team(shares)),
                        (int)min64(gpu_team_size(threads), threads));
#if FERRY_OFFLOAD_CPU
    reduce_by_formula_kernel(pass->device, grid, delivery);
#else
    IN_CONSTRUCT;
    pass->code(&(struct gpu_call){pass->device, grid, delivery});
#endif
}

static ferry_status prepare(struct delivery *delivery, const struct pass *pass,
                            struct lender *lender)
{
    const struct program *const program = pass->program;
    gpu_schedule_pass(&delivery->message, pass);
    const int later = delivery->message.schedule.entries - PASS_ARGUMENTS;
    delivery->later_entries = delivery->cells = NULL;
    delivery->code = pass->code;
    if (later > 0)
        TRY(lender->constant(lender, pass->device, delivery->message.entry + PASS_ARGUMENTS,
                             (size_t)later * sizeof(uint64_t), &delivery->later_entries));
    if (program_cells(program) > MAX_SENT_CELLS && !pass->code)
        TRY(lender->constant(lender, pass->device, program->cell,
                             (size_t)program_cells(program) * sizeof(union cell),
                             &delivery->cells));
    return FERRY_OK;
}

static struct gpu_grid grid_for(int device, const struct pass_schedule *s)
{
    if (s->serial)
        return gpu_launch_grid(device, 1, 1);
    const int64_t shares = schedule_blocks(s) * s->chunks;
    const int lanes = (int)max64(WARP, 1 << s->lane_bits);
    return gpu_launch_grid(device, divide_up(shares, shares_of_a_team(shares)),
                           (int)min64(gpu_team_size(lanes), lanes));
}

static void launch(const struct pass *pass, const struct delivery *delivery)
{
    static void (*const kernels[2][2][2])(int, struct gpu_grid, const struct delivery *) = {
        {{map_tiled_words_double, map_tiled_words_float},
         {reduce_tiled_words_double, reduce_tiled_words_float}},
        {{map_tiled_words_double_extended, map_tiled_words_float_extended},
         {reduce_tiled_words_double_extended, reduce_tiled_words_float_extended}}};
    const struct program *const program = pass->program;
    const bool extended = program->functions || program->has_positions || program->fetches;
    kernels[extended][program->reductions > 0][program->single](
        pass->device, grid_for(pass->device, &delivery->message.schedule), delivery);
}

ferry_status gpu_interpret_map(const struct pass *pass, struct lender *lender)
{
    struct delivery delivery;
    TRY(prepare(&delivery, pass, lender));
    launch(pass, &delivery);
    return FERRY_OK;
}

ferry_status gpu_reduce_in_tiles(const struct pass *pass, struct lender *lender)
{
    struct delivery delivery;
    struct pass_schedule *const s = &delivery.message.schedule;
    TRY(prepare(&delivery, pass, lender));
    if (s->chunks > 1) {
        void *partials;
        const int64_t bytes = schedule_blocks(s) * s->chunks * schedule_chunk_bytes(s);
        TRY(lender->scratch(lender, pass->device, (size_t)bytes, &partials));
        s->partials = (uintptr_t)partials;
        s->counters = (uint8_t)take_counters();
    }
    (pass->code ? launch_formula_kernel : launch)(pass, &delivery);
    if (s->chunks > 1)
        return_counters(s->counters);
    return FERRY_OK;
}
