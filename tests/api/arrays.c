#include "arrays.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GAP_BYTE = 0xFF /* a NaN, if it is ever read */ };

const int floating_types[4] = {FERRY_F32, FERRY_F64, FERRY_C32, FERRY_C64};

bool is_complex(int type)
{
    return type == FERRY_C32 || type == FERRY_C64;
}

int real_type(int type)
{
    return type == FERRY_C32 ? FERRY_F32 : type == FERRY_C64 ? FERRY_F64 : type;
}

int other_precision(int type)
{
    if (is_complex(type))
        return type == FERRY_C32 ? FERRY_C64 : FERRY_C32;
    return type == FERRY_F32 ? FERRY_F64 : FERRY_F32;
}

long double epsilon(int type)
{
    return real_type(type) == FERRY_F32 ? FLT_EPSILON : DBL_EPSILON;
}

exact pair(long double re, long double im)
{
    return __builtin_complex(re, im);
}

exact rounded(int type, exact value)
{
    const long double im = is_complex(type) ? cimagl(value) : 0;
    return real_type(type) == FERRY_F32 ? pair((float)creall(value), (float)im)
                                        : pair((double)creall(value), (double)im);
}

long double magnitude(exact value)
{
    return fabsl(creall(value)) + fabsl(cimagl(value));
}

void on_host_and_device(void (*test)(int device))
{
    test(FERRY_HOST);
    if (test_device() != FERRY_HOST)
        test(test_device());
}

size_t edge_lengths(const int64_t **lengths)
{
    static int64_t table[64];
    size_t count = 0;
    for (int64_t n = 1; n <= 9; n++)
        table[count++] = n;
    for (int64_t edge = 16; edge <= 8192; edge *= 2)
        for (int64_t n = edge - 1; n <= edge + 1; n++)
            table[count++] = n;
    table[count++] = 16385;
    table[count++] = 49157;
    *lengths = table;
    return count;
}

struct shape random_shape(struct rng *rng)
{
    struct shape shape = {(int)rng_between(rng, 0, rng_next(rng) % 4 ? 3 : FERRY_MAX_RANK), {0}};
    const int64_t longest[] = {0, 700, 70, 20, 6, 4, 3, 3, 2};
    for (int i = 0; i < shape.rank; i++)
        shape.extent[i] = rng_between(rng, 1, longest[shape.rank]);
    return shape;
}

static char *image_of(const struct array *array, int64_t position)
{
    char *element = array->image + ((char *)array->view.data - array->block);
    for (int i = 0; i < array->view.rank - 1; position /= array->view.extent[i++])
        element += position % array->view.extent[i] * array->view.stride[i];
    return element + (array->view.rank ? position * array->view.stride[array->view.rank - 1] : 0);
}

exact array_get(const struct array *array, int64_t position)
{
    const void *const element = image_of(array, position);
    const float *const floats = element;
    const double *const doubles = element;
    switch (array->view.type) {
    case FERRY_I32:
        return *(const int32_t *)element;
    case FERRY_I64:
        return (long double)*(const int64_t *)element;
    case FERRY_F32:
        return floats[0];
    case FERRY_F64:
        return doubles[0];
    case FERRY_C32:
        return pair(floats[0], floats[1]);
    default:
        return pair(doubles[0], doubles[1]);
    }
}

void array_set(struct array *array, int64_t position, exact value)
{
    void *const element = image_of(array, position);
    const int type = array->view.type;
    const long double parts[] = {creall(value), cimagl(value)};
    for (int i = 0; i <= is_complex(type); i++) {
        if (type == FERRY_I32)
            *(int32_t *)element = (int32_t)parts[0];
        else if (type == FERRY_I64)
            *(int64_t *)element = (int64_t)parts[0];
        else if (real_type(type) == FERRY_F32)
            ((float *)element)[i] = (float)parts[i];
        else
            ((double *)element)[i] = (double)parts[i];
    }
}

void array_fill(struct array *array, exact value)
{
    for (int64_t i = 0; i < array->count; i++)
        array_set(array, i, value);
    array_upload(array);
}

void array_upload(const struct array *array)
{
    upload(array->view.device, array->block, array->image, array->bytes);
}

static struct array new_array(struct rng *rng, ferry_view view, int64_t origin, int64_t span)
{
    struct array array = {.view = view, .bytes = (size_t)span + 2 * (size_t)GUARD_BYTES};
    array.block = device_alloc(view.device, array.bytes);
    array.image = malloc(array.bytes);
    if (!array.image)
        abort();
    memset(array.image, GAP_BYTE, array.bytes);
    array.view.data = array.block + GUARD_BYTES + origin;
    assert_ok(ferry_view_count(&array.view, &array.count));
    for (int64_t i = 0; i < array.count; i++) {
        const double re = rng_real(rng);
        array_set(&array, i, pair(re, rng_real(rng)));
    }
    array_upload(&array);
    return array;
}

struct array dense_array(struct rng *rng, int device, int type, int64_t count, int skip)
{
    const int64_t width = (int64_t)ferry_type_size(type);
    const int64_t origin = skip * (int64_t)ferry_type_size(real_type(type));
    const ferry_view view = {
        .device = device, .type = type, .rank = 1, .extent = {count}, .stride = {width}};
    return new_array(rng, view, origin, origin + count * width);
}

struct array strided_array(struct rng *rng, int device, int type, const struct shape *shape)
{
    ferry_view view = {.device = device, .type = type, .rank = shape->rank};
    int order[FERRY_MAX_RANK] = {0};
    const bool wild = rng_next(rng) % 2; /* if not, rows stay dense, and often aligned */
    for (int i = 0; i < shape->rank; i++) {
        const int j = wild ? (int)rng_between(rng, 0, i) : i;
        order[i] = order[j];
        order[j] = i;
    }
    int64_t origin = 0, span = (int64_t)ferry_type_size(type);
    for (int i = 0; i < shape->rank; i++) {
        const int axis = order[i];
        view.extent[axis] = shape->extent[axis];
        view.stride[axis] = wild && rng_next(rng) % 3 == 0 ? 2 * span : span;
        span = view.stride[axis] * view.extent[axis];
        if (rng_next(rng) % 2)
            span = (span + 16) / 16 * 16;
        if (wild && rng_next(rng) % 3 == 0) {
            origin += view.stride[axis] * (view.extent[axis] - 1);
            view.stride[axis] = -view.stride[axis];
        }
    }
    return new_array(rng, view, origin, span);
}

void array_free(struct array *array)
{
    assert_ok(ferry_free(array->block));
    free(array->image);
}

void array_download(struct array *array)
{
    struct array now = *array;
    now.image = malloc(array->bytes);
    if (!now.image)
        abort();
    download(array->view.device, now.image, array->block, array->bytes);
    const size_t width = ferry_type_size(array->view.type);
    for (int64_t i = 0; i < array->count; i++) {
        char *const element = image_of(array, i);
        memcpy(element, now.image + (element - array->image), width);
    }
    const bool gaps_unchanged = memcmp(array->image, now.image, array->bytes) == 0;
    free(now.image);
    assert_true(gaps_unchanged);
}

void assert_unchanged(const struct array *array)
{
    assert_device_equal(array->view.device, array->block, array->image, array->bytes);
}

static bool part_is_near(long double got, long double expected, long double tolerance)
{
    return got == expected || (isnan(got) && isnan(expected)) ||
           (isfinite(expected) && fabsl(got - expected) <= tolerance);
}

void check_near(exact got, exact expected, long double tolerance, const char *file, int line)
{
    if (part_is_near(creall(got), creall(expected), tolerance) &&
        part_is_near(cimagl(got), cimagl(expected), tolerance))
        return;
    print_error("got (%.20Lg, %.20Lg), expected (%.20Lg, %.20Lg) within %Lg\n", creall(got),
                cimagl(got), creall(expected), cimagl(expected), tolerance);
    _fail(file, line);
}
