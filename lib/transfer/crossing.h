/* Copies between two different memories. They block until done. */
#ifndef FERRY_TRANSFER_CROSSING_H
#define FERRY_TRANSFER_CROSSING_H

#include "memory/memory.h"
#include "transfer/packing.h"

/* Where a copy's two sides are, indexed by DST and SRC. */
struct route {
    int device[2];
};

static inline bool route_crosses(struct route route)
{
    return route.device[DST] != route.device[SRC];
}

ferry_status cross(struct route route, const struct move *move);

/* Whether or not the route crosses. */
ferry_status route_run(struct route route, const struct move *move);

void cross_describe(struct route route, const struct move *move, char *text, size_t capacity);

void route_packing(struct packing *packing, struct route route, const struct move *move);

/* The size of a chunk, and the most that route_take_buffer may be asked for. */
int64_t staging_buffer_bytes(void);

/* A staging buffer on one side: pinned on the host, or else in the device's memory. */
ferry_status route_take_buffer(struct route route, int side, int64_t bytes, struct scratch *buffer);

#endif
