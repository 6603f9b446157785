#include "formula/cases.h"

#include <stdio.h>
#include <string.h>

static struct array arrays[256];
static size_t array_count;

static struct array *array_of(const ferry_view *view)
{
    size_t i = 0;
    while (i + 1 < array_count && &arrays[i].view != view)
        i++;
    assert_ptr_equal(&arrays[i].view, view);
    return &arrays[i];
}

const ferry_view *whole_numbers(int device, int type, int rank, const int64_t *extent)
{
    assert_true(array_count < COUNT_OF(arrays));
    struct rng rng = rng_seeded(array_count);
    int64_t count = 1;
    for (int axis = 0; axis < rank; axis++)
        count *= extent[axis];
    struct array *const array = &arrays[array_count];
    *array = dense_array(&rng, device, type, count, 0);
    array_count++;
    for (int64_t i = 0; i < count; i++) {
        const long double re = rng_between(&rng, 1, 9);
        array_set(array, i, pair(re, rng_between(&rng, 1, 9)));
    }
    array_upload(array);
    assert_ok(ferry_view_init(&array->view, array->view.data, device, type, rank, extent, NULL));
    return &array->view;
}

const ferry_view *vector_of(int device, int type, int count, const exact *values)
{
    struct array *const array = array_of(ARRAY(device, type, count));
    for (int i = 0; i < count; i++)
        array_set(array, i, values[i]);
    array_upload(array);
    return &array->view;
}

void free_arrays(void)
{
    while (array_count > 0)
        array_free(&arrays[--array_count]);
}

exact at(const ferry_view *view, int64_t position)
{
    return array_get((const struct array *)view, position); /* the view is its first member */
}

void fetch(const ferry_view *view)
{
    array_download(array_of(view));
}

void set_element(const ferry_view *view, int64_t position, exact value)
{
    array_set(array_of(view), position, value);
    array_upload(array_of(view));
}

void check_values(const ferry_view *view, int count, const exact *values, const char *file,
                  int line)
{
    fetch(view);
    assert_int_equal(array_of(view)->count, count);
    for (int i = 0; i < count; i++)
        check_near(at(view, i), values[i], 0, file, line);
}

void assert_nothing_written(void)
{
    for (size_t i = 0; i < array_count; i++)
        assert_unchanged(&arrays[i]);
}

const ferry_view *slice_of(ferry_view *storage, const ferry_view *view, int64_t start,
                           int64_t count, int64_t step)
{
    assert_ok(ferry_view_slice(storage, view, 0, start, count, step));
    return storage;
}

int count_passes(const char *formula, int count, const ferry_operand *operands)
{
    char text[8192], start[32];
    assert_ok(ferry_eval_explain(formula, count, operands, text, sizeof text));
    int passes = 0;
    for (const char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"))
        assert_memory_equal(line, start, (size_t)sprintf(start, "pass %d:", ++passes));
    return passes;
}

bool has_maths(int device)
{
    void *const number = device_alloc(device, sizeof(double));
    char text[8];
    const ferry_status status = ferry_eval_explain(
        "x = exp(x)", OPERANDS(FERRY_ARRAY((double *)number, device, 1)), text, sizeof text);
    if (status != FERRY_OK) {
        assert_false(FERRY_DEVICE_MATHS);
        assert_fails(status, FERRY_ERR_UNSUPPORTED, "build Ferry again");
    }
    assert_ok(ferry_free(number));
    return status == FERRY_OK;
}

int64_t counter(int device, int key)
{
    int64_t value = 0;
    assert_ok(ferry_counter_get(device, key, &value));
    return value;
}
