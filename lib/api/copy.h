/* The parts of a copy that batches, plans and updates of mapped arrays share. */
#ifndef FERRY_API_COPY_H
#define FERRY_API_COPY_H

#include "transfer/crossing.h"

ferry_status check_copy(const char *dst_name, const ferry_view *dst, const char *src_name,
                        const ferry_view *src);

/* Plans the copy of two checked views; false if there is nothing to do. */
bool plan_copy(struct move *move, const ferry_view *dst, const ferry_view *src, bool conjugate);

/* The device that stream_submit should be told of: either end of the route will do. */
int route_device_for(struct route route, const ferry_stream *stream);

ferry_status route_describe(struct route route, const struct move *move, char *text,
                            size_t capacity);

/* ferry_copy or ferry_conj, under the name of the call that has been entered. */
ferry_status copy_views(const ferry_view *dst, const ferry_view *src, bool conjugate,
                        ferry_stream *stream);

#endif
