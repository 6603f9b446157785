/* Many copies along one route, planned together. */
#ifndef FERRY_API_BATCH_H
#define FERRY_API_BATCH_H

#include "api/copy.h"
#include "kernels/gpu/move.h"

/* Blocks with nothing to do are left out. */
struct batch {
    struct route route;
    int count;
    int64_t bytes;
    struct move moves[];
};

/* batch.c. Blocks are checked against each other if they are contiguous, or if `thorough`. */
ferry_status check_batch(int count, const ferry_view *dst, const ferry_view *src, bool thorough);

/* From checked blocks. The caller frees it. */
ferry_status batch_create(int count, const ferry_view *dst, const ferry_view *src, bool conjugate,
                          struct batch **out);
ferry_status batch_submit(const struct batch *batch, ferry_stream *stream);

/* batch_run.c. Blocks until done. */
ferry_status batch_run(const struct batch *batch);

/* Whether one of its blocks is small enough to cross the bus together with others. */
bool shares_transfer(const struct batch *batch, const struct move *move);

/* What the GPU shape of a batch reads, in the device's memory. */
struct device_table {
    struct gpu_batch batch;
    struct scratch memory;
};

bool batch_needs_table(struct route route, int count);

/* Give `table->memory` back afterwards, whether or not this succeeds. */
ferry_status table_upload(struct device_table *table, int device, const struct move *moves,
                          int count);
void table_launch(const struct device_table *table, int device, int64_t dst_shift,
                  int64_t src_shift);

#endif
