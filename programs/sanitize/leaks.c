/* What is live at exit, by the place that made it. */
#include <inttypes.h>
#include <stdlib.h>

#include "sanitize/blocks.h"

void blocks_report_leaks(void)
{
    struct leak {
        const struct block *first;
        int64_t count, bytes;
    } *leaks = NULL;
    int count = 0, unwritten = 0;
    const struct block *block = NULL;
    for (char *from = NULL; (block = next_block(&from));) {
        if (block->is_freed)
            continue;
        int i = 0;
        while (i < count && !sites_equal(&leaks[i].first->born, &block->born))
            i++;
        if (i == count) {
            GROW(leaks, count);
            leaks[count++] = (struct leak){.first = block};
        }
        leaks[i].count++;
        leaks[i].bytes += block->range.bytes;
    }
    for (int i = 0; i < count; i++) {
        block = leaks[i].first;
        const char *const more =
            phrase(", with %" PRId64 " more from the same place: %" PRId64 " bytes in all",
                   leaks[i].count - 1, leaks[i].bytes);
        if (report(FINDING_LEAK, &block->born, NULL, "%s is still live at exit%s",
                   block_name(block), leaks[i].count > 1 ? more : ""))
            report_end(block, NULL,
                       block->is_foreign ? "call omp_target_free, or end it by `target exit data`"
                       : block->mapped   ? "call ferry_unmap"
                                         : "call ferry_free, or ferry_pool_free");
        else
            unwritten++;
    }
    free(leaks);
    managed_report_leaks();
    if (unwritten)
        report_note("warning [leak]: what was allocated in %d more places is still live",
                    unwritten);
}
