/* A treap, whose priorities are hashes of the count of additions. */
#include "core/tree.h"

#include <stddef.h>

/* For the fields that tree_floor reads without the lock. */
#define PUBLISH(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define PEEK(field)           __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

/* Not from the node's address: nodes that were freed root first come back from malloc in that
   order, and would then make a list. */
static uint64_t next_priority(struct tree *tree)
{
    const uint64_t bits = ++tree->additions * 0x9E3779B97F4A7C15U;
    return (bits ^ (bits >> 29)) * 0x9E3779B97F4A7C15U;
}

static bool is_before(const struct tree_node *node, int64_t first, int64_t end)
{
    return node->first < first || (node->first == first && node->end < end);
}

/* Says whether it changed. */
static bool update_reach(struct tree_node *node)
{
    int64_t reach = node->end;
    for (int side = 0; side < 2; side++)
        if (node->child[side] && node->child[side]->reach > reach)
            reach = node->child[side]->reach;
    const bool changed = reach != node->reach;
    node->reach = reach;
    return changed;
}

/* Hangs `heir`, which may be null, where `node` hangs. */
static void replace(struct tree *tree, const struct tree_node *node, struct tree_node *heir)
{
    struct tree_node *const parent = node->parent;
    PUBLISH(*(parent ? &parent->child[parent->child[1] == node] : &tree->root), heir);
    if (heir)
        heir->parent = parent;
}

static void rotate_up(struct tree *tree, struct tree_node *node)
{
    struct tree_node *const parent = node->parent;
    const bool side = parent->child[1] == node;
    struct tree_node *const inner = node->child[!side];
    replace(tree, parent, node);
    PUBLISH(parent->child[side], inner);
    if (inner)
        inner->parent = parent;
    PUBLISH(node->child[!side], parent);
    parent->parent = node;
    node->reach = parent->reach;
    update_reach(parent);
}

void tree_add(struct tree *tree, struct tree_node *node, int64_t first, int64_t end)
{
    struct tree_node *parent = NULL, **link = &tree->root;
    while (*link) {
        parent = *link;
        parent->reach = end > parent->reach ? end : parent->reach;
        link = &parent->child[is_before(parent, first, end)];
    }
    node->parent = parent;
    node->end = node->reach = end;
    node->priority = next_priority(tree);
    PUBLISH(node->first, first);
    PUBLISH(node->child[0], NULL);
    PUBLISH(node->child[1], NULL);
    PUBLISH(*link, node);
    while (node->parent && node->priority > node->parent->priority)
        rotate_up(tree, node);
}

void tree_drop(struct tree *tree, struct tree_node *node)
{
    while (node->child[0] && node->child[1])
        rotate_up(tree, node->child[node->child[1]->priority > node->child[0]->priority]);
    replace(tree, node, node->child[node->child[0] == NULL]);
    for (struct tree_node *above = node->parent; above && update_reach(above);)
        above = above->parent;
}

struct tree_node *tree_from(const struct tree *tree, int64_t first, int64_t end)
{
    struct tree_node *found = NULL;
    for (struct tree_node *node = tree->root; node;) {
        const bool before = is_before(node, first, end);
        found = before ? found : node;
        node = node->child[before];
    }
    return found;
}

struct tree_node *tree_floor(const struct tree *tree, int64_t first,
                             const _Atomic uint64_t *version, uint64_t seen)
{
    struct tree_node *found = NULL;
    for (struct tree_node *node = PEEK(tree->root); node && *version == seen;) {
        const bool right = PEEK(node->first) <= first;
        found = right ? node : found;
        node = PEEK(node->child[right]);
    }
    return found;
}

static struct tree_node *outermost(struct tree_node *node, bool side)
{
    while (node && node->child[side])
        node = node->child[side];
    return node;
}

struct tree_node *tree_last(const struct tree *tree)
{
    return outermost(tree->root, true);
}

/* The nearest node above that lies to that side. */
static struct tree_node *ancestor_to(const struct tree_node *node, bool side)
{
    while (node->parent && node->parent->child[side] == node)
        node = node->parent;
    return node->parent;
}

static struct tree_node *neighbour(const struct tree_node *node, bool side)
{
    return node->child[side] ? outermost(node->child[side], !side) : ancestor_to(node, side);
}

struct tree_node *tree_after(const struct tree_node *node)
{
    return neighbour(node, true);
}

struct tree_node *tree_before(const struct tree_node *node)
{
    return neighbour(node, false);
}

static bool reaches(const struct tree_node *node, struct tree_query query)
{
    return node && node->reach > query.end_above;
}

/* In a subtree that reaches: the first node that ends late enough, if it starts soon enough. */
static struct tree_node *match_under(struct tree_node *node, struct tree_query query)
{
    for (;;) {
        if (reaches(node->child[0], query))
            node = node->child[0];
        else if (node->first >= query.first_below)
            return NULL;
        else if (node->end > query.end_above)
            return node;
        else
            node = node->child[1];
    }
}

struct tree_node *tree_first_match(const struct tree *tree, struct tree_query query)
{
    return reaches(tree->root, query) ? match_under(tree->root, query) : NULL;
}

struct tree_node *tree_next_match(const struct tree_node *node, struct tree_query query)
{
    while (!reaches(node->child[1], query)) {
        struct tree_node *const above = ancestor_to(node, true);
        if (!above || above->first >= query.first_below)
            return NULL;
        if (above->end > query.end_above)
            return above;
        node = above;
    }
    return match_under(node->child[1], query);
}
