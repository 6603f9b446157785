/* Running many copies along one route. */
#ifndef FERRY_TRANSFER_BATCH_RUN_H
#define FERRY_TRANSFER_BATCH_RUN_H

#include "kernels/shape.h"
#include "transfer/crossing.h"

/* Blocks with nothing to do are left out. */
struct batch {
    struct route route;
    int count;
    int64_t bytes;
    struct move moves[];
};

/* Blocks until done. */
ferry_status batch_run(const struct batch *batch);

/* Whether one of its blocks is small enough to cross the bus together with others. */
bool shares_transfer(const struct batch *batch, const struct move *move);

/* What some shapes read to run a batch, in the device's memory. */
struct device_table {
    struct move_batch batch;
    struct scratch memory;
};

bool batch_needs_table(struct route route, int count);

/* Give `table->memory` back afterwards, whether or not this succeeds. */
ferry_status table_upload(struct device_table *table, int device, const struct move *moves,
                          int count);
void table_launch(const struct device_table *table, int device, int64_t dst_shift,
                  int64_t src_shift);

#endif
