/* Blocks of memory, and a warp's accesses, which must be aligned, in bounds and free of races. */
#include "machine.h"

#include "core/inline.h"
#include "core/tree.h"

#include <inttypes.h>

/* Each node lies just before its block. */
static struct tree blocks;
static struct block recent;

static struct tree_node *node_at(uint64_t address)
{
    return tree_first_match(&blocks, ranges_meeting((int64_t)address, (int64_t)(address + 1)));
}

uint64_t block_new(size_t bytes, bool on_device)
{
    enum { ALIGNMENT = 256, SLACK = 8 /* constants are read in pairs */, DIRTY_BYTES = 1 << 20 };
    void *memory;
    if (bytes > (size_t)80 << 30 || posix_memalign(&memory, ALIGNMENT, ALIGNMENT + bytes + SLACK))
        return 0;
    /* New memory is not zero. Where no kernel runs, a search then finds a position past any end. */
    memset(memory, 0x7f, ALIGNMENT + MIN(bytes, DIRTY_BYTES));
    const uint64_t first = ((uintptr_t)memory + ALIGNMENT) | (on_device ? DEVICE_BIT : 0);
    tree_add(&blocks, memory, (int64_t)first, (int64_t)(first + MAX(bytes, 1)));
    return first;
}

bool block_free(uint64_t address)
{
    struct tree_node *const node = node_at(address);
    if (!node || (uint64_t)node->first != address)
        return !address;
    tree_drop(&blocks, node);
    free(node);
    recent.bytes = 0;
    return true;
}

bool block_find(uint64_t address, struct block *found)
{
    const struct tree_node *const node = node_at(address);
    *found = node ? (struct block){(uint64_t)node->first, (uint64_t)(node->end - node->first)}
                  : (struct block){0};
    return node;
}

/* Two threads race if they touch a byte between the same barriers, and one of them changes it. In
   GCC's code a thread is a warp, whose lanes all do the same. */
INLINE void check_race(struct warp *warp, uint32_t lane, uint32_t at, uint32_t bytes, bool writes)
{
    enum { SEVERAL = MAX_WARPS * LANES };
    uint64_t *const writer = warp->team->writer + at, *const reader = warp->team->reader + at;
    const uint64_t phase = warp->team->phase * 2 * SEVERAL;
    const uint64_t self = phase + warp->first_thread + (launch.kernel->module->from_ptx ? 0 : lane);
    uint64_t race = 0;
    for (uint32_t k = 0; k < bytes; k++) {
        const uint64_t other_reader = (reader[k] >= phase) & (reader[k] != self);
        race |= ((writer[k] >= phase) & (writer[k] != self)) | (other_reader & writes);
        if (writes)
            writer[k] = self;
        else
            reader[k] = other_reader ? phase + SEVERAL : self;
    }
    if (race)
        stop(warp, "a race for shared memory at %#x, in lane %u", at, lane);
}

/* `stored` is null for a load. */
INLINE char *locate(struct warp *warp, const struct instruction *op, uint32_t lane,
                    uint64_t address, uint32_t bytes, const void *stored, bool atomic)
{
    const uint32_t at = (uint32_t)address, window = op->space ? 0 : address >> 32;
    if (at & (bytes - 1))
        stop(warp, "a misaligned access of %u bytes at %#" PRIx64, bytes, address);
    if (op->space == 'L' || window == STACK_WINDOW) {
        const uint32_t frame = warp->r[STACK_POINTER][lane];
        if (frame > launch.stack || (uint64_t)at + bytes > launch.stack)
            stop(warp, "an overrun of the stack of %u bytes, at %d, by frames of %u", launch.stack,
                 (int)at, launch.stack - frame);
        /* There ends the small stack that GCC keeps inside a frame, for a `simd` loop. */
        if (at < frame)
            stop(warp, "an access below the stack's last frame, at %u", at);
        return warp->stacks + (size_t)lane * launch.stack + at;
    }
    if (op->space == 'S' || window == SHARED_WINDOW) {
        if ((uint64_t)at + bytes > launch.shared)
            stop(warp, "an access outside the %u bytes of shared memory, at %#x", launch.shared,
                 at);
        if (!atomic && !(stored && memcmp(warp->team->shared + at, stored, bytes) == 0))
            check_race(warp, lane, at, bytes, stored);
        return warp->team->shared + at;
    }
    if ((address - recent.first >= recent.bytes && !block_find(address, &recent)) ||
        address - recent.first + bytes > recent.bytes)
        stop(warp, "an access outside all blocks, of %u bytes at %#" PRIx64, bytes, address);
    return backing(address);
}

char *reach(struct warp *warp, const struct instruction *op, uint32_t lane)
{
    return locate(warp, op, lane, address_of(warp, op, lane), op->bytes, NULL, true);
}

INLINE void move(struct warp *warp, const struct instruction *op, uint32_t mask, uint32_t bytes,
                 bool stores)
{
    const uint32_t first = stores ? op->source->low : *op->target;
    uint64_t address[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++)
        address[lane] = address_of(warp, op, lane);
    FOR_LANES (lane, mask) {
        uint32_t words[4] = {0};
        for (uint32_t k = 0; stores && first != ZERO && 4 * k < bytes; k++)
            words[k] = warp->r[first + k][lane];
        char *const place =
            locate(warp, op, lane, address[lane], bytes, stores ? words : NULL, false);
        memcpy(stores ? place : (char *)words, stores ? (char *)words : place, bytes);
        if (bytes < 4 && IS(SIGNED))
            *words = (uint32_t)(bytes == 1 ? (int8_t)*words : (int16_t)*words);
        for (uint32_t k = 0; !stores && first != ZERO && 4 * k < bytes; k++)
            warp->r[first + k][lane] = words[k];
    }
}

/* Each size gets a loop of its own. */
#define ACCESS(name, stores, traffic)                                                              \
    void name(struct warp *warp, const struct instruction *op, uint32_t mask)                      \
    {                                                                                              \
        if (emulator_probe.bytes)                                                                  \
            count_request(warp, op, mask, &emulator_probe.traffic);                                \
        op->bytes == 4    ? move(warp, op, mask, 4, stores)                                        \
        : op->bytes == 8  ? move(warp, op, mask, 8, stores)                                        \
        : op->bytes == 16 ? move(warp, op, mask, 16, stores)                                       \
        : op->bytes == 2  ? move(warp, op, mask, 2, stores)                                        \
                          : move(warp, op, mask, 1, stores);                                        \
    }
ACCESS(load, false, loads)
ACCESS(store, true, stores)
