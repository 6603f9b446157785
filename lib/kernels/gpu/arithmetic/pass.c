/* Launches a pass: one kernel, with the start of its message for arguments. */
#include "core/error.h"
#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/arithmetic/pass_loop.h"

enum {
    WARP = 32,
    /* A team has a message to read first, so in a large map it does several tiles. */
    ENOUGH_TEAMS = 4096,
    MAX_TEAM_TILES = 8,
};

/* For AMD, Clang would leave registers for 1,024 threads in a team, and spill. */
#ifdef __AMDGCN__
#define REGISTER_BUDGET ompx_attribute(__attribute__((amdgpu_flat_work_group_size(1, 256))))
#else
#define REGISTER_BUDGET
#endif

/* A message, and what of it is on the device. Small programs need neither pointer. */
struct delivery {
    union pass_message message;
    const void *later_entries, *cells;
};

union pass_arguments {
    struct pass_schedule schedule;
    uint64_t entry[PASS_ARGUMENTS];
};

_Static_assert(PASS_ARGUMENTS == 60, "these macros spell out every argument");
#define TEN_ARGUMENTS(F, n)                                                                        \
    F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define EACH_ARGUMENT(F)                                                                           \
    TEN_ARGUMENTS(F, )                                                                             \
    TEN_ARGUMENTS(F, 1)                                                                            \
    TEN_ARGUMENTS(F, 2) TEN_ARGUMENTS(F, 3) TEN_ARGUMENTS(F, 4) TEN_ARGUMENTS(F, 5)
#define ARGUMENT_SPLIT(i) const uint64_t entry##i = delivery->message.entry[i];
#define ARGUMENT_JOIN(i)  entry##i,

/* Arguments cannot be indexed where they arrive. */
INLINE void share_arguments(const struct team *team, const union pass_arguments *arguments)
{
    GPU_UNROLL
    for (uint32_t i = 0; i < PASS_ARGUMENTS; i++)
        ENTRY(uint64_t, team, i, 0) = arguments->entry[i];
}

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

static ferry_status prepare(struct delivery *delivery, const struct pass *pass,
                            struct lender *lender)
{
    const struct program *const program = pass->program;
    gpu_schedule_pass(&delivery->message, pass);
    const int later = delivery->message.schedule.entries - PASS_ARGUMENTS;
    delivery->later_entries = delivery->cells = NULL;
    if (later > 0)
        TRY(lender->constant(lender, pass->device, delivery->message.entry + PASS_ARGUMENTS,
                             (size_t)later * sizeof(uint64_t), &delivery->later_entries));
    if (program_cells(program) > MAX_SENT_CELLS)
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
    const int64_t each = s->reductions ? 1 : max64(1, min64(shares / ENOUGH_TEAMS, MAX_TEAM_TILES));
    const int lanes = (int)max64(WARP, 1 << s->lane_bits);
    return gpu_launch_grid(device, divide_up(shares, each),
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

ferry_status gpu_interpret_reduce(const struct pass *pass, struct lender *lender)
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
    launch(pass, &delivery);
    if (s->chunks > 1)
        return_counters(s->counters);
    return FERRY_OK;
}
