/* How the lanes of a compiled reduction join their totals, in a fixed order. A total has `parts`
   doubles. */
#ifndef FERRY_KERNELS_GPU_ARITHMETIC_STEP_TOTALS_H
#define FERRY_KERNELS_GPU_ARITHMETIC_STEP_TOTALS_H

#include "kernels/gpu/arithmetic/arrival.h"
#include "kernels/gpu/arithmetic/job.h"

/* What a team shares. */
struct lane_totals {
    double part[3 * TEAM_LANES];
    bool last;
};

/* How a chunk's lanes are dealt to its results and their terms. */
struct dealing {
    uint32_t result_bits;
    bool across;
};

INLINE uint32_t term_lanes(struct dealing dealing)
{
    return TEAM_LANES >> dealing.result_bits;
}

/* From one of a result's lanes to the next. */
INLINE uint32_t term_pitch(struct dealing dealing)
{
    return dealing.across ? 1U << dealing.result_bits : 1;
}

INLINE uint32_t result_of_lane(struct dealing dealing, uint32_t lane)
{
    return dealing.across ? lane & (term_pitch(dealing) - 1)
                          : lane >> (TEAM_LANE_BITS - dealing.result_bits);
}

INLINE uint32_t term_of_lane(struct dealing dealing, uint32_t lane)
{
    return dealing.across ? lane >> dealing.result_bits : lane & (term_lanes(dealing) - 1);
}

/* Totals `first`, `first + step` and so on, before `end`. Sums add their parts as a norm does. */
INLINE struct partial join_every(enum reduction kind, int parts, const double *totals,
                                 uint32_t plane, uint32_t first, uint32_t step, uint32_t end)
{
    struct partial total = {0};
    GPU_ROLLED
    for (uint32_t i = first; i < end; i += step) {
        const struct partial next = partial_load(totals + i, plane, parts);
        total = kind == REDUCE_LARGEST ? partial_join(REDUCE_LARGEST, total, next)
                                       : partial_join(REDUCE_NORM, total, next);
    }
    return total;
}

/* All threads of a team call this once they have set their lanes. Each result's total is then in
   its first lane. */
INLINE void join_lanes(enum reduction kind, int parts, struct lane_totals *lanes,
                       struct dealing dealing, struct gpu_thread self)
{
    enum { FAN = 16 };
    const uint32_t pitch = term_pitch(dealing);
    TEAM_BARRIER();
    GPU_ROLLED
    for (uint32_t width = term_lanes(dealing), next; width > 1; width = next) {
        next = width > FAN ? width / FAN : 1;
        GPU_ROLLED
        for (uint32_t lane = self.thread; lane < TEAM_LANES; lane += self.threads)
            if (term_of_lane(dealing, lane) < next)
                partial_store(lanes->part + lane, TEAM_LANES, parts,
                              join_every(kind, parts, lanes->part + lane, TEAM_LANES, 0,
                                         next * pitch, width * pitch));
        TEAM_BARRIER();
    }
}

/* The chunks of one block of results. Chunk c's total for result r is at c << result_bits | r. */
struct block_totals {
    double *partials;
    uint32_t chunks, counters, block;
};

/* After join_lanes. In the block's last team to call it, this gives true, and the lanes then have
   the totals of all chunks. */
INLINE bool join_chunks(enum reduction kind, int parts, struct lane_totals *lanes,
                        struct dealing dealing, struct gpu_thread self, struct block_totals block,
                        uint32_t chunk)
{
    const uint32_t bits = dealing.result_bits, plane = block.chunks << bits;
    double *const partials = block.partials + (size_t)block.block * plane * (size_t)parts;
    GPU_ROLLED
    for (uint32_t lane = self.thread; lane < TEAM_LANES; lane += self.threads)
        if (term_of_lane(dealing, lane) == 0)
            partial_store(partials + (chunk << bits | result_of_lane(dealing, lane)), plane, parts,
                          partial_load(lanes->part + lane, TEAM_LANES, parts));
    if (!arrives_last((int)block.counters, block.block, block.chunks, &lanes->last, self.thread))
        return false;
    GPU_ROLLED
    for (uint32_t lane = self.thread; lane < TEAM_LANES; lane += self.threads)
        partial_store(
            lanes->part + lane, TEAM_LANES, parts,
            join_every(kind, parts, partials, plane,
                       term_of_lane(dealing, lane) << bits | result_of_lane(dealing, lane),
                       TEAM_LANES, plane));
    join_lanes(kind, parts, lanes, dealing, self);
    return true;
}

#endif
