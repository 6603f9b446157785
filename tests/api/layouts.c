#include "api/layouts.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void shuffle(struct rng *rng, int *order, int count)
{
    for (int i = count - 1; i > 0; i--) {
        const int64_t other = rng_between(rng, 0, i);
        const int kept = order[i];
        order[i] = order[other];
        order[other] = kept;
    }
}

/* Short, around a power of two, or about `typical`. */
static int64_t random_extent(struct rng *rng, int64_t typical)
{
    switch (rng_between(rng, 0, 4)) {
    case 0:
        return rng_between(rng, 1, 4);
    case 1:
        return INT64_C(1) << rng_between(rng, 1, 7);
    case 2:
        return (INT64_C(1) << rng_between(rng, 2, 7)) + (one_in(rng, 2) ? 1 : -1);
    default:
        return rng_between(rng, typical / 2 + 1, 2 * typical);
    }
}

ferry_view random_shape(struct rng *rng, int64_t bytes, int max_rank)
{
    ferry_view shape = {.type = (int)rng_between(rng, FERRY_I8, FERRY_C64)};
    shape.rank = (int)(one_in(rng, 2) ? rng_between(rng, 1, 3) : rng_between(rng, 0, max_rank));
    int order[] = {0, 1, 2, 3, 4, 5, 6, 7};
    shuffle(rng, order, shape.rank);
    int64_t room = bytes / (int64_t)ferry_type_size(shape.type) + 1;
    for (int i = 0; i < shape.rank; i++) {
        const int left = shape.rank - i;
        const int64_t wanted =
            left == 1 ? room : random_extent(rng, (int64_t)pow((double)room, 1.0 / left));
        shape.extent[order[i]] = wanted < room ? wanted : room;
        room /= shape.extent[order[i]];
    }
    if (shape.rank > 0 && one_in(rng, 60))
        shape.extent[order[0]] = 0;
    return shape;
}

struct layout random_layout(struct rng *rng, const ferry_view *shape, bool is_source, int64_t *end)
{
    const int64_t width = (int64_t)ferry_type_size(shape->type);
    const bool dense = one_in(rng, 3), misaligned = one_in(rng, 4);
    const int64_t grain = misaligned ? 1 : width;
    int order[] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (one_in(rng, 2))
        shuffle(rng, order, shape->rank);

    const int64_t alignment = one_in(rng, 2) ? 64 : grain;
    const int64_t start = (*end + rng_between(rng, 0, 70) + alignment - 1) / alignment * alignment;
    struct layout layout = {*shape, start};
    int64_t pitch = width, span = width;
    int steps_left = 2; /* which bounds the array's size */
    for (int i = 0; i < shape->rank; i++) {
        const int64_t extent = shape->extent[order[i]] ? shape->extent[order[i]] : 1;
        if (!dense && is_source && one_in(rng, 12))
            continue; /* a stride of 0 */
        if (!dense && one_in(rng, 6) && steps_left-- > 0)
            pitch *= rng_between(rng, 2, 3);
        if (!dense && one_in(rng, i ? 3 : 10))
            pitch += grain * rng_between(rng, 1, i ? 5 : 2);
        const bool reversed = !dense && one_in(rng, 6);
        layout.view.stride[order[i]] = reversed ? -pitch : pitch;
        layout.offset += reversed ? (extent - 1) * pitch : 0;
        span += (extent - 1) * pitch;
        pitch *= extent;
    }
    *end = start + span;
    return layout;
}

struct array array_new(struct rng *rng, int device, int64_t bytes)
{
    struct array array = {device, (size_t)bytes, .model = malloc((size_t)bytes)};
    assert_non_null(array.model);
    rng_fill(rng, array.model, array.bytes);
    /* Host arrays are of the exact size, so that AddressSanitizer sees a read past the end. */
    array.data = device == FERRY_HOST ? malloc(array.bytes) : device_alloc(device, array.bytes);
    upload(device, array.data, array.model, array.bytes);
    return array;
}

void array_free(const struct array *array)
{
    free(array->model);
    if (array->device == FERRY_HOST)
        free(array->data);
    else
        assert_ok(ferry_free(array->data));
}

ferry_view view_in(const struct array *array, const struct layout *layout)
{
    ferry_view view;
    assert_ok(ferry_view_init(&view, array->data + layout->offset, array->device, layout->view.type,
                              layout->view.rank, layout->view.extent, layout->view.stride));
    return view;
}

int64_t array_first_difference(const struct array *array)
{
    unsigned char *const found = test_malloc(array->bytes);
    download(array->device, found, array->data, array->bytes);
    int64_t first = -1;
    if (memcmp(found, array->model, array->bytes) != 0)
        for (first = 0; found[first] == array->model[first];)
            first++;
    test_free(found);
    return first;
}

static void negate_imaginary_part(unsigned char *element, int type)
{
    const size_t part = ferry_type_size(type) / 2;
    const bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    element[little_endian ? 2 * part - 1 : part] ^= 0x80;
}

void model_copy(const struct array *dst, const struct layout *to, const unsigned char *src,
                const struct layout *from, bool conjugate)
{
    const ferry_view *const shape = &to->view;
    const size_t width = ferry_type_size(shape->type);
    conjugate &= shape->type == FERRY_C32 || shape->type == FERRY_C64;
    int64_t count = 1, index[FERRY_MAX_RANK] = {0}, out = to->offset, in = from->offset;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= shape->extent[axis];

    for (int64_t i = 0; i < count; i++) {
        memmove(dst->model + out, src + in, width);
        if (conjugate)
            negate_imaginary_part(dst->model + out, shape->type);
        for (int axis = 0; axis < shape->rank; axis++) {
            const int64_t move = index[axis] + 1 < shape->extent[axis] ? 1 : -index[axis];
            index[axis] += move;
            out += move * to->view.stride[axis];
            in += move * from->view.stride[axis];
            if (move == 1)
                break;
        }
    }
}

void print_layout(const char *name, const struct array *array, const struct layout *layout)
{
    fprintf(stderr, "%s: device %d, type %d, at %p + %" PRId64 ", extent:stride", name,
            array->device, layout->view.type, (void *)array->data, layout->offset);
    for (int axis = 0; axis < layout->view.rank; axis++)
        fprintf(stderr, " %" PRId64 ":%" PRId64, layout->view.extent[axis],
                layout->view.stride[axis]);
    fputc('\n', stderr);
}
