#include "memory/waitlist.h"

static struct stream_point point_of(const struct tree_node *node)
{
    return (struct stream_point){(void *)(uintptr_t)node->first, (uint64_t)node->end};
}

struct stream_point waitlist_first(const struct waitlist *list)
{
    const struct tree_node *const node = tree_from(&list->points, INT64_MIN, 0);
    return node ? point_of(node) : (struct stream_point){0};
}

void waitlist_sweep(struct waitlist *list, enum sweep sweep,
                    void (*reached)(struct tree_node *node, void *context), void *context)
{
    const int64_t start = list->resume_at;
    const int64_t laps[2][2] = {{start, INT64_MAX}, {INT64_MIN, start}};
    int left = (int)sweep;
    for (int lap = 0; lap < 2; lap++) {
        struct tree_node *node = tree_from(&list->points, laps[lap][0], 0);
        while (node && node->first < laps[lap][1]) {
            if (left == 0) {
                list->resume_at = node->first;
                return;
            }
            if (!point_reached(point_of(node))) {
                left--;
                node = tree_from(&list->points, node->first + 1, 0);
                continue;
            }
            struct tree_node *const next = tree_after(node);
            waitlist_drop(list, node);
            reached(node, context);
            node = next;
        }
    }
}
