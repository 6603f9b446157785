/* Many copies along one route, planned together. */
#ifndef FERRY_API_BATCH_H
#define FERRY_API_BATCH_H

#include "api/copy.h"
#include "transfer/batch_run.h"

/* Each block by itself, and then, once that has passed, against the others. */
ferry_status check_blocks(int count, const ferry_view *dst, const ferry_view *src);
ferry_status check_blocks_apart(int count, const ferry_view *dst, const ferry_view *src);

/* From checked blocks. The caller frees it. */
ferry_status batch_create(int count, const ferry_view *dst, const ferry_view *src, bool conjugate,
                          struct batch **out);
ferry_status batch_submit(const struct batch *batch, ferry_stream *stream);

#endif
