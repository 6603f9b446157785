/* Many copies along one route, planned together. */
#ifndef FERRY_API_BATCH_H
#define FERRY_API_BATCH_H

#include "api/copy.h"
#include "transfer/batch_run.h"

/* Blocks are checked against each other if they are contiguous, or if `thorough`. */
ferry_status check_batch(int count, const ferry_view *dst, const ferry_view *src, bool thorough);

/* From checked blocks. The caller frees it. */
ferry_status batch_create(int count, const ferry_view *dst, const ferry_view *src, bool conjugate,
                          struct batch **out);
ferry_status batch_submit(const struct batch *batch, ferry_stream *stream);

#endif
