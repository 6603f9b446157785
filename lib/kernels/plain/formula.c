/* Runs a formula's own kernel. */
#include "core/error.h"
#include "kernels/cpu/kernels.h"
#include "kernels/plain/fp.h"
#include "kernels/plain/kernels.h"
#include "kernels/plain/message.h"
#include "runtime/loading.h"

union plan {
    struct partition partition;
    struct map_blocks blocks;
};

union message {
    struct sent_words sent;
    int64_t word[MAX_MESSAGE_WORDS];
};

static struct map_blocks cut_map(const struct pass *pass)
{
    const int64_t length = plain_block_length(pass_positions(pass, ~0U));
    const int64_t plane = pass_positions(pass, 3),
                  width = min64(pass_axis(pass, 0)->extent, length);
    /* The quotient is exact, and its product fits, for a dividend under 2 to the 13. */
    const int shift = 13 + 64 - __builtin_clzll((uint64_t)width);
    return (struct map_blocks){
        length, plane, divide_up(plane, length), width, divide_up((int64_t)1 << shift, width),
        shift};
}

/* Gives its words. */
static int write_message(union message *message, const struct pass *pass, const union plan *plan)
{
    const size_t ports = pass->ports, axes = pass->rank * (1 + ports);
    memset(&message->sent, 0, sizeof message->sent);
    int64_t *word = message->word;
    memcpy(word++, &(double){1}, sizeof(double));
    word = (int64_t *)memcpy(word, pass->word, ports * sizeof *word) + ports;
    for (int k = 0; k < pass->program->scalars; k++) {
        const struct factor factor = pass_factor(pass, k);
        const size_t words = is_constant(&factor) ? CONSTANT_WORDS : FACTOR_WORDS;
        word = (int64_t *)memcpy(word, &factor, words * sizeof *word) + words;
    }
    word = (int64_t *)memcpy(word, plan, sizeof *plan) + PLAN_WORDS;
    word = (int64_t *)memcpy(word, pass_axis(pass, 0), axes * sizeof *word) + axes;
    return (int)(word - message->word);
}

#if PLAIN_FOR_GPU

static void launch(const struct pass *pass, struct plain_call call, int64_t results)
{
    for (; call.round.before != 1; call.round = next_round(call.round)) {
        PLAIN_LAUNCH(call.device);
        call.on_nvidia = on_nvidia;
        call.end = results * call.round.after;
        pass->code(&call);
    }
}

#elif PLAIN_KERNELS_CAN_RUN

/* In a team, or alone. */
static void run_shares(kernel_code *code, struct plain_call own, int64_t results, int64_t shares)
{
    for (; own.round.before != 1; own.round = next_round(own.round)) {
        const int64_t items = results * own.round.after;
        if (shares == 1) {
            own.end = items;
            code(&own);
            continue;
        }
        if (own.round.before) {
#pragma omp barrier
        }
        const int64_t each = round_up(divide_up(items, shares), items > 1024 ? 64 : 1);
#pragma omp for schedule(static) nowait
        for (int64_t share = 0; share < shares; share++) {
            own.first = min64(share * each, items);
            own.end = min64(own.first + each, items);
            code(&own);
        }
    }
}

/* A CPU device is in this process, so its region can call the kernel. That needs no region of its
   own, and so can be loaded at any time. */
static void launch(const struct pass *pass, struct plain_call call, int64_t results)
{
    const int device = call.device;
    const uintptr_t code = (uintptr_t)pass->code, given = (uintptr_t)&call;
    const int64_t shares =
        cpu_threads_for(cpu_work(pass, pass_positions(pass, ~0U)), thread_bytes() / 2);
    SEND_FP;
    PLAIN_LAUNCH(device);
    if (shares == 1) {
#pragma omp target if (device != FERRY_HOST) device(device != FERRY_HOST ? device : 0)
        run_shares((kernel_code *)code, *(const struct plain_call *)given, results, 1);
        return;
    }
#pragma omp target teams PLAIN_CLAUSES(device)
#pragma omp parallel
    {
        ENTER_FP;
        run_shares((kernel_code *)code, *(const struct plain_call *)given, results, shares);
        LEAVE_FP;
    }
}

#else

/* No pass has code. */
#define launch(pass, call, results) (void)(results)

#endif

ferry_status plain_run_kernel(const struct pass *pass, struct lender *lender)
{
    union plan plan = {{0}};
    union message message;
    struct plain_call call = {&message.sent, .round = {0, 1}, .device = pass->device};
    int64_t results = pass_positions(pass, ~(unsigned)pass->reduced);
    if (pass->program->reductions) {
        partition_terms(&plan.partition, pass);
        call.round = first_round(&plan.partition);
    } else if (PLAIN_FOR_GPU) {
        plan.blocks = cut_map(pass);
        results = results / plan.blocks.plane_length * plan.blocks.plane_blocks;
    }
    const int later = write_message(&message, pass, &plan) - SENT_WORDS;
    call.table = message.word + SENT_WORDS;
    if (later > 0 && PLAIN_FOR_GPU && pass->device != FERRY_HOST)
        TRY(lender->constant(lender, pass->device, call.table, (size_t)later * sizeof(int64_t),
                             (const void **)&call.table));
    if (call.round.after > 1)
        TRY(lender->scratch(lender, pass->device, MAX_PARTIALS * sizeof(struct partial),
                            (void **)&call.partials));
    launch(pass, call, results);
    return FERRY_OK;
}
