/* Random layouts, and arrays that have a model on the host which plain loops update. */
#ifndef FERRY_TESTS_LAYOUTS_H
#define FERRY_TESTS_LAYOUTS_H

#include "support/support.h"

static inline bool one_in(struct rng *rng, int64_t n)
{
    return rng_between(rng, 1, n) == 1;
}

/* A view with only a type, a rank and extents, whose elements take at most about `bytes`. */
ferry_view random_shape(struct rng *rng, int64_t bytes, int max_rank);

/* A view's place in an array that is yet to be allocated. */
struct layout {
    ferry_view view; /* its data and device are not set */
    int64_t offset;  /* of element (0, 0, ...) */
};

/* Lays a shape out from `*end` on, and moves `*end` past it. Only a source may repeat elements. */
struct layout random_layout(struct rng *rng, const ferry_view *shape, bool is_source, int64_t *end);

struct array {
    int device;
    size_t bytes;
    unsigned char *data, *model;
};

/* Of random bytes. */
struct array array_new(struct rng *rng, int device, int64_t bytes);
void array_free(const struct array *array);

ferry_view view_in(const struct array *array, const struct layout *layout);

/* The first byte that differs from the model, or -1. */
int64_t array_first_difference(const struct array *array);

void model_copy(const struct array *dst, const struct layout *to, const unsigned char *src,
                const struct layout *from, bool conjugate);

void print_layout(const char *name, const struct array *array, const struct layout *layout);

#endif
