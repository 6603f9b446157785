/* Moves a box of an array to the device, across it and back, for five types in ranks 1 to 4. */
#include "common.h"

enum { AXES = 4, DEFAULT_EXTENT = 20 };

struct shape {
    int64_t extent[AXES];
    int64_t start[AXES], count[AXES]; /* of the box; start is from 0 */
};

union element {
    int32_t i32;
    float f32[2];
    double f64[2];
};

static const struct type {
    const char *name;
    int code;
    union element background; /* what lies outside the box */
} types[] = {
    {"int32", FERRY_I32, {.i32 = -7}},
    {"float", FERRY_F32, {.f32 = {-7}}},
    {"double", FERRY_F64, {.f64 = {-7}}},
    {"float complex", FERRY_C32, {.f32 = {-7, 9}}},
    {"double complex", FERRY_C64, {.f64 = {-7, 9}}},
};

static bool is_complex(int type)
{
    return type == FERRY_C32 || type == FERRY_C64;
}

static union element random_element(int type)
{
    const double re = drand48(), im = drand48();
    if (type == FERRY_I32)
        return (union element){.i32 = (int32_t)(re * INT32_MAX)};
    if (type == FERRY_F32 || type == FERRY_C32)
        return (union element){.f32 = {(float)re, (float)im}};
    return (union element){.f64 = {re, im}};
}

static bool in_box(const struct shape *shape, int rank, int64_t element)
{
    for (int axis = 0; axis < rank; element /= shape->extent[axis++]) {
        const int64_t index = element % shape->extent[axis] - shape->start[axis];
        if (index < 0 || index >= shape->count[axis])
            return false;
    }
    return true;
}

/* Counts the elements that are not the source's conjugate inside the box, or background outside. */
static int64_t count_wrong(const struct shape *shape, const struct type *type, int rank, int64_t n,
                           const char *source, const char *result)
{
    const size_t size = ferry_type_size(type->code);
    int64_t wrong = 0;
    for (int64_t i = 0; i < n; i++) {
        union element expected = type->background;
        if (in_box(shape, rank, i)) {
            memcpy(&expected, source + i * size, size);
            if (type->code == FERRY_C32)
                expected.f32[1] = -expected.f32[1];
            if (type->code == FERRY_C64)
                expected.f64[1] = -expected.f64[1];
        }
        wrong += memcmp((const char *)&expected, result + i * size, size) != 0;
    }
    return wrong;
}

static bool run_case(int device, ferry_stream *stream, const struct shape *shape,
                     const struct type *type, int rank)
{
    enum { SOURCE, FIRST, SECOND, RESULT, ARRAYS };
    const size_t size = ferry_type_size(type->code);
    ferry_view whole[ARRAYS], box[ARRAYS];
    int64_t n = 1;
    for (int axis = 0; axis < rank; axis++)
        n *= shape->extent[axis];

    for (int i = 0; i < ARRAYS; i++) {
        const bool on_host = i == SOURCE || i == RESULT;
        void *data = allocate(device, on_host ? FERRY_MEM_PINNED : FERRY_MEM_DEVICE, n, size);
        CHECK(ferry_view_init(&whole[i], data, on_host ? FERRY_HOST : device, type->code, rank,
                              shape->extent, NULL));
        CHECK(ferry_view_box(&box[i], &whole[i], shape->start, shape->count));
        CHECK(ferry_fill(&whole[i], &type->background, FERRY_NOW));
    }
    char *const source = whole[SOURCE].data;
    for (int64_t i = 0; i < n; i++) {
        const union element value = random_element(type->code);
        memcpy(source + i * size, &value, size);
    }

    const double start = seconds_now();
    CHECK(ferry_copy(&box[FIRST], &box[SOURCE], stream));
    CHECK(ferry_stream_sync(stream));
    CHECK(ferry_copy(&box[SECOND], &box[FIRST], FERRY_NOW));
    if (is_complex(type->code))
        CHECK(ferry_conj(&box[SECOND], &box[SECOND], FERRY_NOW));
    CHECK(ferry_copy(&box[RESULT], &box[SECOND], stream));
    CHECK(ferry_stream_sync(stream));
    const double seconds = seconds_now() - start;

    /* Nothing outside the box may have changed, on the host or on the device. */
    int64_t wrong = count_wrong(shape, type, rank, n, source, whole[RESULT].data);
    CHECK(ferry_copy(&whole[RESULT], &whole[SECOND], FERRY_NOW));
    wrong += count_wrong(shape, type, rank, n, source, whole[RESULT].data);

    int64_t moved;
    CHECK(ferry_view_count(&box[SOURCE], &moved));
    printf("%-14s rank %d  %9" PRId64 " of %9" PRId64 " elements  %9.3f ms  %s\n", type->name, rank,
           moved, n, 1e3 * seconds, wrong ? "FAILED" : "passed");
    for (int i = 0; i < ARRAYS; i++)
        CHECK(ferry_free(whole[i].data));
    return wrong == 0;
}

static struct shape read_shape(int argc, char **argv)
{
    struct shape shape = {
        .extent = {DEFAULT_EXTENT, DEFAULT_EXTENT, DEFAULT_EXTENT, DEFAULT_EXTENT}};
    int64_t lbound[AXES] = {1, 1, 1, 1}, range[2 * AXES] = {0};
    struct option_spec options[] = {
        {"range", "FIRST LAST ...", "each axis's first and last index in the box (all)", range,
         .most = 2 * AXES, .min = -OPTION_LIMIT},
        {"lbound", "INDEX ...", "each axis's first index (1)", lbound, .most = AXES,
         .min = -OPTION_LIMIT},
        {"dims", "EXTENT ...", "each axis's extent (20)", shape.extent, .most = AXES},
        {0}};
    parse_options(
        argc, argv,
        "Uploads a box of an array, copies and conjugates it on the device, downloads it\n"
        "and checks it, in ranks 1 to 4. Axes that an option leaves out keep the default.",
        options);
    const int64_t range_values = options[0].given;
    if (range_values % 2)
        usage_error("--range needs a first and a last index for each axis");

    double elements = 1;
    for (int64_t axis = 0; axis < AXES; axis++) {
        const int64_t low = lbound[axis], high = low + shape.extent[axis] - 1;
        const int64_t first = 2 * axis < range_values ? range[2 * axis] : low;
        const int64_t last = 2 * axis < range_values ? range[2 * axis + 1] : high;
        if (first <= last && (first < low || last > high))
            usage_error("--range: %" PRId64 " to %" PRId64 " is outside axis %" PRId64
                        ", whose indices are %" PRId64 " to %" PRId64,
                        first, last, axis + 1, low, high);
        shape.start[axis] = first - low;
        shape.count[axis] = last < first ? 0 : last - first + 1;
        elements *= (double)shape.extent[axis];
        if (elements > (double)OPTION_LIMIT)
            usage_error("--dims: %g elements are too many", elements);
    }
    return shape;
}

int main(int argc, char **argv)
{
    const struct shape shape = read_shape(argc, argv);
    setvbuf(stdout, NULL, _IOLBF, 0); /* large arrays are slow, and a job's log should show why */
    const int device = choose_device();
    printf("Extents %" PRId64 " x %" PRId64 " x %" PRId64 " x %" PRId64 "\n", shape.extent[0],
           shape.extent[1], shape.extent[2], shape.extent[3]);

    void *const probe = allocate(device, FERRY_MEM_PINNED, 1, 1);
    int64_t pinned;
    CHECK(ferry_pointer_get(probe, FERRY_POINTER_PINNED, &pinned));
    CHECK(ferry_free(probe));
    printf("Host memory is %s\n", pinned ? "pinned" : "not pinned");

    ferry_stream *stream;
    CHECK(ferry_stream_create(device, FERRY_STREAM_TASKS, &stream));
    int cases = 0, passed = 0;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
        for (int rank = 1; rank <= AXES; rank++, cases++)
            passed += run_case(device, stream, &shape, &types[t], rank);
    CHECK(ferry_stream_destroy(stream));
    return report(passed, cases - passed);
}
