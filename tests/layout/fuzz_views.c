/* A libFuzzer target for the checking and planning of views.

   Wild views are only checked and explained. Views that lie in the arena are also compared with a
   byte-by-byte account of their overlap, and copied. */
#include <ferry.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ARENA_BYTES = 1 << 14, MOST_ELEMENTS = 1 << 12 };

static _Alignas(64) unsigned char arena[ARENA_BYTES];

struct input {
    const uint8_t *data;
    size_t size;
};

static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "%s (last error: %s)\n", what, ferry_last_error());
    abort();
}

static int64_t take(struct input *input, size_t bytes)
{
    uint64_t value = 0;
    for (; bytes > 0 && input->size > 0; bytes--, input->size--)
        value = value << 8 | *input->data++;
    return (int64_t)value;
}

/* Mostly small, sometimes anything. */
static int64_t take_number(struct input *input)
{
    const int64_t first = take(input, 1);
    return first < 224 ? first - 96 : first < 248 ? (int16_t)take(input, 2) : take(input, 8);
}

static void take_pair(struct input *input, ferry_view views[2])
{
    views[0] = (ferry_view){.device = FERRY_HOST};
    views[0].type = (int32_t)take(input, 1) % 10;
    views[0].rank = (int32_t)take(input, 1) % 10;
    const int axes = views[0].rank < FERRY_MAX_RANK ? views[0].rank : FERRY_MAX_RANK;
    for (int i = 0; i < axes; i++) {
        const int64_t first = take(input, 1);
        views[0].extent[i] = first < 240 ? first % 20 : take_number(input);
    }
    views[1] = views[0];
    for (int side = 0; side < 2; side++) {
        views[side].data = arena + take(input, 2) % ARENA_BYTES;
        for (int i = 0; i < axes; i++)
            views[side].stride[i] = take_number(input);
    }
}

static int64_t offset_of(const ferry_view *view, int64_t element)
{
    int64_t offset = (unsigned char *)view->data - arena;
    for (int i = 0; i < view->rank; i++) {
        offset += element % view->extent[i] * view->stride[i];
        element /= view->extent[i];
    }
    return offset;
}

static bool in_arena(const ferry_view *view, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t offset = offset_of(view, i);
        if (offset < 0 || offset + (int64_t)ferry_type_size(view->type) > ARENA_BYTES)
            return false;
    }
    return true;
}

static bool really_overlap(const ferry_view *dst, const ferry_view *src, int64_t count)
{
    static bool written[ARENA_BYTES];
    const size_t width = ferry_type_size(dst->type);
    bool identical = true;
    memset(written, 0, sizeof written);
    for (int64_t i = 0; i < count; i++) {
        if (memchr(written + offset_of(dst, i), 1, width))
            return true;
        memset(written + offset_of(dst, i), 1, width);
        identical &= offset_of(dst, i) == offset_of(src, i);
    }
    for (int64_t i = 0; i < count && !identical; i++)
        if (memchr(written + offset_of(src, i), 1, width))
            return true;
    return false;
}

static void check_copy(const ferry_view *dst, const ferry_view *src, int64_t count)
{
    static unsigned char expected[ARENA_BYTES];
    for (int i = 0; i < ARENA_BYTES; i++)
        arena[i] = expected[i] = (unsigned char)(i + i / 251);
    for (int64_t i = 0; i < count; i++)
        memcpy(expected + offset_of(dst, i), arena + offset_of(src, i), ferry_type_size(dst->type));
    require(ferry_copy(dst, src, FERRY_NOW) == FERRY_OK, "a sound copy was refused");
    require(memcmp(arena, expected, sizeof arena) == 0, "a copy gave a wrong result");
}

static void check_slice(struct input *input, const ferry_view *view)
{
    const int axis = (int)take(input, 1) % 10 - 1;
    const int64_t start = take_number(input);
    const int64_t count = take_number(input);
    const int64_t step = take_number(input);
    ferry_view slice;
    int64_t elements = 0;
    if (ferry_view_slice(&slice, view, axis, start, count, step) == FERRY_OK)
        require(ferry_view_count(&slice, &elements) == FERRY_OK && slice.extent[axis] == count,
                "a slice is not a valid view");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    ferry_view views[2];
    take_pair(&input, views);
    check_slice(&input, &views[0]);

    char text[512];
    const ferry_status status = ferry_copy_explain(&views[0], &views[1], text, sizeof text);
    require(status == FERRY_OK || status == FERRY_ERR_ARGUMENT || status == FERRY_ERR_OVERLAP,
            "an unexpected status");
    int64_t count = 0;
    if (ferry_view_count(&views[0], &count) != FERRY_OK ||
        ferry_view_count(&views[1], &count) != FERRY_OK || count > MOST_ELEMENTS ||
        !in_arena(&views[0], count) || !in_arena(&views[1], count))
        return 0;

    if (!really_overlap(&views[0], &views[1], count))
        check_copy(&views[0], &views[1], count);
    else
        require(status == FERRY_ERR_OVERLAP, "an overlap was not seen");
    return 0;
}
