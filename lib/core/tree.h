/* Ordered sets of pairs of numbers, in nodes that lie inside their records, so that nothing here
   can fail. The pairs may repeat, and may be ranges that overlap. Each call takes logarithmic time,
   under its owner's lock. */
#ifndef FERRY_CORE_TREE_H
#define FERRY_CORE_TREE_H

#include "core/list.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct tree_node {
    struct tree_node *child[2], *parent;
    int64_t first, end; /* the order is by `first`, then by `end` */
    int64_t reach;      /* the largest `end` here or below */
    uint64_t priority;
};

struct tree {
    struct tree_node *root;
    uint64_t additions;
};

void tree_add(struct tree *tree, struct tree_node *node, int64_t first, int64_t end);
void tree_drop(struct tree *tree, struct tree_node *node);

/* All that follow give null if there is no such node. */

/* The first that is not before the pair. */
struct tree_node *tree_from(const struct tree *tree, int64_t first, int64_t end);
/* The last whose `first` is not above the number. It alone needs no lock, if nodes are never freed
   and `*version` moves on from `seen` before any change. Its answer holds only if that has not. */
struct tree_node *tree_floor(const struct tree *tree, int64_t first,
                             const _Atomic uint64_t *version, uint64_t seen);
struct tree_node *tree_last(const struct tree *tree);
struct tree_node *tree_after(const struct tree_node *node);
struct tree_node *tree_before(const struct tree_node *node);

/* Selects the nodes whose `first` is below one number, and whose `end` is above another. */
struct tree_query {
    int64_t first_below, end_above;
};

static inline struct tree_query ranges_meeting(int64_t first, int64_t end)
{
    return (struct tree_query){end, first};
}

static inline struct tree_query ranges_covering(int64_t first, int64_t end)
{
    return (struct tree_query){first + 1, end - 1};
}

struct tree_node *tree_first_match(const struct tree *tree, struct tree_query query);
struct tree_node *tree_next_match(const struct tree_node *node, struct tree_query query);

/* Ranges of memory. A key is in the order of its address. */

static inline int64_t address_key(uintptr_t address)
{
    return (int64_t)((uint64_t)address + (UINT64_C(1) << 63));
}

static inline void tree_add_bytes(struct tree *tree, struct tree_node *node, const void *start,
                                  int64_t bytes)
{
    tree_add(tree, node, address_key((uintptr_t)start),
             address_key((uintptr_t)start + (uint64_t)bytes));
}

/* The first that shares a byte with the range. */
static inline struct tree_node *tree_find_bytes(const struct tree *tree, const void *start,
                                                int64_t bytes)
{
    return tree_first_match(tree, ranges_meeting(address_key((uintptr_t)start),
                                                 address_key((uintptr_t)start + (uint64_t)bytes)));
}

#define FOR_EACH_MATCH(node, tree, query)                                                          \
    for (const struct tree_node *(node) = tree_first_match(tree, query); (node);                   \
         (node) = tree_next_match(node, query))

#endif
