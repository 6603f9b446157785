/* Counts what the requests of warps would cost a GPU's memory, for a test that watches a block. */
#include "machine.h"

enum { SECTOR_BYTES = 32, BANKS = 32, BANK_WIDTH = 4 };

struct probe emulator_probe;

/* The lanes that are the first to touch their unit of memory. */
static uint32_t distinct(const struct warp *warp, const struct instruction *op, uint32_t mask,
                         uint32_t unit)
{
    FOR_LANES (lane, mask)
        for (uint32_t other = 0; other < lane; other++)
            if (mask >> other & 1 &&
                address_of(warp, op, other) / unit == address_of(warp, op, lane) / unit)
                mask &= ~(1U << lane);
    return mask;
}

/* Shared memory serves 128 bytes a pass: a warp of 4-byte cells, or a quarter of one of 16. */
static void count_conflicts(const struct warp *warp, const struct instruction *op, uint32_t mask)
{
    const uint32_t cell = MAX(op->bytes, BANK_WIDTH), together = BANKS * BANK_WIDTH / cell;
    for (uint64_t group = (UINT64_C(1) << together) - 1; (uint32_t)group; group <<= together) {
        int users[BANKS] = {0}, passes = 1;
        FOR_LANES (lane, distinct(warp, op, mask & group, cell))
            passes += ++users[address_of(warp, op, lane) / BANK_WIDTH % BANKS] > passes;
        emulator_probe.bank_conflicts += passes - 1;
    }
}

void count_request(struct warp *warp, const struct instruction *op, uint32_t mask,
                   struct traffic *traffic)
{
    if (op->space == 'S')
        count_conflicts(warp, op, mask);
    if (address_of(warp, op, __builtin_ctz(mask)) - emulator_probe.first >= emulator_probe.bytes)
        return;
    const int bytes = __builtin_popcount(distinct(warp, op, mask, op->bytes)) * op->bytes;
    traffic->requests++;
    traffic->addresses += bytes / op->bytes;
    traffic->bytes += bytes;
    traffic->sectors += __builtin_popcount(distinct(warp, op, mask, SECTOR_BYTES));
    if (traffic == &emulator_probe.loads) {
        warp->boards |= 1U << op->board;
        warp->flying += bytes;
        emulator_probe.in_flight =
            MAX(emulator_probe.in_flight, (int64_t)warp->flying * launch.resident_warps);
    }
}
