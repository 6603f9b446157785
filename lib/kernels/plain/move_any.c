/* The moves that move.c has no loop for, and batches. Each element finds its own place. */
#include "kernels/plain/any_nest.h"

typedef uint32_t __attribute__((may_alias)) four_bytes;

/* dst = src XOR pattern, in units of four bytes where the element allows it. */
INLINE void move_element(const struct move *move, int64_t position, int64_t dst_shift,
                         int64_t src_shift)
{
    const struct addresses at = locate(&move->nest, position);
    char *const dst = (char *)at.first + dst_shift;
    const char *const src = move_is_fill(move) ? NULL : (const char *)at.second + src_shift;
    const uint64_t low = move->pattern[0], high = move->pattern[1];
    const int unit = ((uintptr_t)dst | (uintptr_t)src | (uintptr_t)move->width) % 4 ? 1 : 4;
    for (int byte = 0; byte < move->width; byte += unit) {
        const int from_low_end =
            __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? byte % 8 : 8 - unit - byte % 8;
        const uint32_t pattern = (uint32_t)((byte < 8 ? low : high) >> 8 * from_low_end);
        if (unit == 4)
            *(four_bytes *)(dst + byte) = (src ? *(const four_bytes *)(src + byte) : 0) ^ pattern;
        else
            dst[byte] = (char)((src ? src[byte] : 0) ^ (char)pattern);
    }
}

void plain_move_any(int device, const struct move *move)
{
    const int64_t count = nest_count(&move->nest), threads = THREADS_FOR(count);
    SEND(struct move, move, move_size(move));
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct move, here);
        FOR_POSITIONS (i, count)
            move_element(here, i, 0, 0);
    }
}

/* A batch's elements are numbered through all its moves. */
struct table_entry {
    int64_t first;
    struct move move;
};

size_t plain_table_bytes(int count)
{
    return (size_t)count * sizeof(struct table_entry);
}

int64_t plain_fill_table(void *table, const struct move *moves, int count)
{
    struct table_entry *const entries = table;
    int64_t elements = 0;
    for (int i = 0; i < count; i++) {
        entries[i].first = elements;
        memcpy(&entries[i].move, &moves[i], move_size(&moves[i]));
        elements += nest_count(&moves[i].nest);
    }
    return elements;
}

void plain_move_batch(int device, const struct move_batch *batch)
{
    const uintptr_t table = (uintptr_t)batch->table;
    const int64_t count = batch->units, moves = batch->count, threads = THREADS_FOR(count);
    const int64_t dst_shift = batch->shift[DST], src_shift = batch->shift[SRC];
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < threads; thread++) {
        FOR_POSITIONS (i, count) {
            const struct table_entry *entry = (const struct table_entry *)table;
            for (int64_t left = moves; left > 1; left -= left / 2)
                entry += entry[left / 2].first <= i ? left / 2 : 0;
            move_element(&entry->move, i - entry->first, dst_shift, src_shift);
        }
    }
}
