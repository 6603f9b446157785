/* Ordered sets of pairs of numbers, in nodes that lie inside their records, so that nothing here
   can fail. The pairs may repeat, and may be ranges that overlap. Each call takes logarithmic time,
   under its owner's lock. */
#ifndef FERRY_MEMORY_TREE_H
#define FERRY_MEMORY_TREE_H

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

#define FOR_EACH_MATCH(node, tree, query)                                                          \
    for (const struct tree_node *(node) = tree_first_match(tree, query); (node);                   \
         (node) = tree_next_match(node, query))

#endif
