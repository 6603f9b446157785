#include "kernels/model.h"

#include "core/arithmetic.h"
#include "support/support.h"

#define WATCHED "kernels/model_hooks.h"
#include "kernels/gpu/move/contiguous.h"
#include "kernels/gpu/move/strided.h"
#include "kernels/gpu/move/tiled.h"

#include <stdlib.h>
#include <string.h>

enum { WARP = 32, SECTOR_BYTES = 32, BANKS = 32, MAX_ACCESSES = 1 << 16 };

enum kind { LOAD, STORE, CELL };

/* Accesses of a warp with the same `when` are one instruction. */
struct access {
    uint64_t when;
    uintptr_t address;
    int lane, bytes;
    enum kind kind;
};

static struct {
    const struct move *move;
    uintptr_t src_low, src_end;
    uint8_t *written; /* a flag for each byte of the destination's elements, or null */
    struct tally tally;
    struct tile tile;

    int pass;  /* a pass lets each thread run up to one more barrier */
    int phase; /* the barriers that this thread has passed */
    int lane;
    uint64_t branches, accesses; /* since its last barrier, and since its last branch */
    struct access log[MAX_ACCESSES];
    size_t logged;
} model;

static bool model_branch(bool taken)
{
    model.branches++;
    model.accesses = 0;
    return taken && model.phase == model.pass;
}

static void model_barrier(void)
{
    model.phase++;
    model.branches = 0;
}

static void record(enum kind kind, uintptr_t address, int bytes)
{
    if (address % bytes != 0)
        fail_msg("an access of %d bytes at %#jx is misaligned", bytes, (uintmax_t)address);
    assert_true(model.logged < MAX_ACCESSES);
    model.log[model.logged++] =
        (struct access){model.branches << 32 | model.accesses++, address, model.lane, bytes, kind};
}

static void model_cell(uint32_t offset, int bytes)
{
    assert_true(offset + bytes <= sizeof model.tile.cells);
    record(CELL, offset, bytes);
}

static uint8_t source_byte(uintptr_t address)
{
    return (uint8_t)((address ^ address >> 29) * UINT64_C(0x9E3779B97F4A7C15) >> 56);
}

static word load(uintptr_t address, int unit)
{
    record(LOAD, address, unit);
    if (address < model.src_low || address + unit > model.src_end)
        fail_msg("a load at %#jx is outside the source", (uintmax_t)address);
    word value = {0};
    for (int i = 0; i < unit; i++)
        ((uint8_t *)&value)[i] = source_byte(address + i);
    return value;
}

/* Works back from the address to the element, with plain divisions. Returns the bytes checked. */
static int check_element(uintptr_t address, const uint8_t *bytes, int count)
{
    const struct move *const move = model.move;
    int64_t rest = (int64_t)(address - (uintptr_t)move->nest.data[DST]);
    uintptr_t from = (uintptr_t)move->nest.data[SRC];
    int64_t element = 0;
    bool inside = rest >= 0;
    for (int i = move->nest.rank - 1; i >= 0; i--) {
        const struct axis *const axis = &move->nest.axis[i];
        const int64_t index = rest / axis->stride[DST];
        inside = inside && index < axis->extent;
        rest -= index * axis->stride[DST];
        from += (uintptr_t)(index * axis->stride[SRC]);
        element = element * axis->extent + index;
    }
    if (!inside || rest >= move->width)
        fail_msg("a store at %#jx is outside the destination's elements", (uintmax_t)address);

    count = (int)min64(count, move->width - rest);
    for (int i = 0; i < count; i++) {
        const uint8_t source = move_is_fill(move) ? 0 : source_byte(from + rest + i);
        if (bytes[i] != (source ^ ((const uint8_t *)move->pattern)[rest + i]))
            fail_msg("the byte stored at %#jx is wrong", (uintmax_t)address + i);
        if (model.written && model.written[element * move->width + rest + i]++)
            fail_msg("the byte at %#jx is stored twice", (uintmax_t)address + i);
    }
    return count;
}

static void store(uintptr_t address, int unit, word value)
{
    record(STORE, address, unit);
    for (int done = 0; done < unit;)
        done += check_element(address + done, (const uint8_t *)&value + done, unit - done);
    model.tally.bytes_written += unit;
}

static void tally_sectors(struct traffic *traffic, const struct access *lanes, int count)
{
    traffic->requests++;
    for (int i = 0; i < count; i++) {
        int same = 0;
        while (lanes[same].address / SECTOR_BYTES != lanes[i].address / SECTOR_BYTES)
            same++;
        traffic->sectors += same == i;
        traffic->bytes += lanes[i].bytes;
    }
}

/* Shared memory serves 128 bytes a pass: a warp of 4-byte cells, half a warp of 8, a quarter of 16.
 */
static void tally_banks(const struct access *lanes, int count)
{
    const int lanes_a_pass = BANKS * GPU_BANK_BYTES / lanes[0].bytes;
    int users[WARP][BANKS] = {{0}};
    int passes[WARP] = {0};
    for (int i = 0; i < count; i++) {
        const int group = lanes[i].lane / lanes_a_pass;
        const int sharing = ++users[group][lanes[i].address / GPU_BANK_BYTES % BANKS];
        if (sharing > passes[group])
            model.tally.bank_conflicts += passes[group]++ > 0;
    }
    model.tally.tile_requests++;
}

static int by_time(const void *first, const void *second)
{
    const struct access *const a = first, *const b = second;
    return a->when != b->when ? (a->when < b->when ? -1 : 1) : a->lane - b->lane;
}

static void tally_warp(void)
{
    qsort(model.log, model.logged, sizeof *model.log, by_time);
    for (size_t first = 0, end = 0; first < model.logged; first = end) {
        const struct access *const lanes = &model.log[first];
        while (end < model.logged && model.log[end].when == lanes->when)
            end++;
        if (lanes->kind == CELL)
            tally_banks(lanes, (int)(end - first));
        else
            tally_sectors(lanes->kind == LOAD ? &model.tally.loads : &model.tally.stores, lanes,
                          (int)(end - first));
    }
    model.logged = 0;
}

static void run_thread(const struct gpu_schedule *schedule, struct gpu_thread self)
{
    model.lane = (int)(self.thread % WARP);
    model.phase = 0;
    model.branches = model.accesses = 0;
    if (schedule->kernel == GPU_CONTIGUOUS)
        run_contiguous(&schedule->operands, &schedule->contiguous, self);
    else if (schedule->kernel == GPU_TILED)
        run_tiled(&model.tile, &schedule->operands, &schedule->tiled, &schedule->nest, self,
                  schedule->operands.unit == GPU_WORD);
    else
        run_strided(&schedule->operands, &schedule->strided, &schedule->nest, self);
}

static void run_team(const struct gpu_schedule *schedule, int64_t team)
{
    const int passes = schedule->kernel == GPU_TILED ? 3 : 1;
    const uint32_t threads = (uint32_t)schedule->threads;
    memset(&model.tile, 0xFF, sizeof model.tile);
    for (model.pass = 0; model.pass < passes; model.pass++)
        for (uint32_t thread = 0; thread < threads; thread++) {
            run_thread(schedule, (struct gpu_thread){(uint32_t)team, (uint32_t)schedule->teams,
                                                     thread, threads});
            if (thread % WARP == WARP - 1 || thread == threads - 1)
                tally_warp();
        }
}

struct tally model_run(const struct move *move, const struct gpu_schedule *schedule, int64_t sample)
{
    model.move = move;
    model.tally = (struct tally){0};
    model.logged = 0;
    free(model.written);
    model.written = sample ? NULL : calloc((size_t)move_bytes(move), 1);
    assert_true(sample || model.written);

    model.src_low = (uintptr_t)move->nest.data[SRC];
    model.src_end = model.src_low + move->width;
    for (int i = 0; i < move->nest.rank; i++) {
        const int64_t reach = (move->nest.axis[i].extent - 1) * move->nest.axis[i].stride[SRC];
        *(reach < 0 ? &model.src_low : &model.src_end) += (uintptr_t)reach;
    }

    struct rng rng = rng_seeded(0);
    const bool all = sample == 0 || sample >= schedule->teams;
    for (int64_t i = 0; i < (all ? schedule->teams : sample); i++)
        run_team(schedule, all || i == 0 ? i
                           : i == 1      ? schedule->teams - 1
                                         : rng_between(&rng, 0, schedule->teams - 1));
    return model.tally;
}
