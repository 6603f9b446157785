/* What is live at exit, by the place that made it. */
#include <inttypes.h>
#include <stdlib.h>

#include "sanitize/blocks.h"
#include "sanitize/managed.h"
#include "sanitize/report.h"

struct leak {
    const struct block *first;
    int64_t count, bytes;
};

struct leaks {
    struct leak *leak;
    int count;
};

static void gather_leak(struct block *block, void *context)
{
    struct leaks *const leaks = context;
    if (block->is_freed)
        return;
    int i = 0;
    while (i < leaks->count && !sites_equal(&leaks->leak[i].first->born, &block->born))
        i++;
    if (i == leaks->count) {
        GROW(leaks->leak, leaks->count);
        leaks->leak[leaks->count++] = (struct leak){.first = block};
    }
    leaks->leak[i].count++;
    leaks->leak[i].bytes += block->range.bytes;
}

void blocks_report_leaks(void)
{
    struct leaks leaks = {0};
    blocks_visit(gather_leak, &leaks);
    int unwritten = 0;
    for (int i = 0; i < leaks.count; i++) {
        const struct leak *const leak = &leaks.leak[i];
        if (!report_begin(FINDING_LEAK, &leak->first->born, NULL)) {
            unwritten++;
            continue;
        }
        report_block_name(leak->first);
        report_text(" is still live at exit");
        if (leak->count > 1)
            report_text(", with %" PRId64 " more from the same place: %" PRId64 " bytes in all",
                        leak->count - 1, leak->bytes);
        report_block(leak->first, NULL);
        report_end(leak->first->is_foreign ? "call omp_target_free, or end it by `target exit data`"
                   : leak->first->mapped   ? "call ferry_unmap"
                                           : "call ferry_free, or ferry_pool_free");
    }
    free(leaks.leak);
    managed_report_leaks();
    if (unwritten)
        report_note("warning [leak]: what was allocated in %d more places is still live",
                    unwritten);
}
