/* Checking, planning and submitting a batch of copies. */
#include "api/batch.h"

#include "api/observed.h"
#include "core/entry.h"
#include "layout/regions.h"
#include "layout/view.h"
#include "stream/stream.h"

#include <ferry/copy.h>

#include <stdio.h>
#include <stdlib.h>

enum { MAX_BLOCKS = 1 << 20 };

static ferry_status check_block(const ferry_view *dst, const ferry_view *src, int i)
{
    /* Formatting the names costs more than the checks, so only a failure does it. */
    if (check_copy("dst", &dst[i], "src", &src[i]) != FERRY_OK) {
        char dst_name[24];
        char src_name[24];
        (void)snprintf(dst_name, sizeof dst_name, "dst[%d]", i);
        (void)snprintf(src_name, sizeof src_name, "src[%d]", i);
        TRY(check_copy(dst_name, &dst[i], src_name, &src[i]));
    }
    if (dst[i].device != dst[0].device || src[i].device != src[0].device)
        return FAIL(FERRY_ERR_DEVICE,
                    "dst[%d] and src[%d] are on devices %d and %d, but dst[0] and src[0] are on %d "
                    "and %d; a batch goes one way",
                    i, i, dst[i].device, src[i].device, dst[0].device, src[0].device);
    return FERRY_OK;
}

static ferry_status check_regions(struct region *regions, int count)
{
    const struct region *pair[2];
    const enum overlap overlap = regions_overlap(regions, count, pair);
    if (overlap == APART)
        return FERRY_OK;
    if (overlap == UNDECIDED)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to find out whether the blocks overlap");
    return FAIL(FERRY_ERR_OVERLAP, "%s[%d] overlaps %s[%d]", pair[0]->written ? "dst" : "src",
                pair[0]->block, pair[1]->written ? "dst" : "src", pair[1]->block);
}

ferry_status check_blocks_apart(int count, const ferry_view *dst, const ferry_view *src)
{
    if (count < 2)
        return FERRY_OK;
    struct region *const regions = malloc(2 * (size_t)count * sizeof *regions);
    if (!regions)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to check %d blocks", count);
    int used = 0;
    for (int i = 0; i < 2 * count; i++) {
        const bool written = i < count;
        const ferry_view *const view = written ? &dst[i] : &src[i - count];
        const struct span span = view_span(view);
        const uintptr_t start = (uintptr_t)span.start;
        /* A source that is its own destination is counted as that. */
        if (span.bytes && (written || !views_identical(view, &dst[i - count])))
            regions[used++] = (struct region){view, written ? i : i - count, written, start,
                                              .end = start + (uintptr_t)span.bytes};
    }
    const ferry_status status = check_regions(regions, used);
    free(regions);
    return status;
}

ferry_status check_blocks(int count, const ferry_view *dst, const ferry_view *src)
{
    if (count < 0 || count > MAX_BLOCKS)
        return FAIL(FERRY_ERR_ARGUMENT, "count is %d; a batch has 0 to %d blocks", count,
                    MAX_BLOCKS);
    for (int i = 0; i < count; i++) {
        NEED(dst);
        NEED(src);
        TRY(check_block(dst, src, i));
    }
    return FERRY_OK;
}

static size_t batch_size(int count)
{
    return sizeof(struct batch) + (size_t)count * sizeof(struct move);
}

ferry_status batch_create(int count, const ferry_view *dst, const ferry_view *src, bool conjugate,
                          struct batch **out)
{
    struct batch *const batch = *out = malloc(batch_size(count));
    if (!batch)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to plan %d blocks", count);
    *batch = (struct batch){
        .route = {{count ? dst->device : FERRY_HOST, count ? src->device : FERRY_HOST}}};
    for (int i = 0; i < count; i++)
        if (plan_copy(&batch->moves[batch->count], &dst[i], &src[i], conjugate))
            batch->bytes += move_bytes(&batch->moves[batch->count++]);
    return FERRY_OK;
}

static ferry_status run_batch(const void *op)
{
    return batch_run(op);
}

static void note_batch(struct step *step, const void *op)
{
    const struct batch *const batch = op;
    for (int i = 0; i < batch->count; i++)
        note_move(step, &batch->moves[i], batch->route.device, NULL);
}

ferry_status batch_submit(const struct batch *batch, ferry_stream *stream)
{
    const int device = route_device_for(batch->route, stream);
    if (batch->count == 0)
        return stream_check(stream, device);
    return submit_operation(stream, device, run_batch, batch, batch_size(batch->count),
                            batch->bytes, note_batch, batch);
}

ferry_status ferry_copy_batch(int count, const ferry_view *dst, const ferry_view *src,
                              ferry_stream *stream)
{
    TRY(enter(__func__));
    TRY(check_blocks(count, dst, src));
    TRY(check_blocks_apart(count, dst, src));
    struct batch *batch = NULL;
    TRY(batch_create(count, dst, src, false, &batch));
    const ferry_status status = batch_submit(batch, stream);
    free(batch);
    return status;
}
