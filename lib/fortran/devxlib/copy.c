/* The copies. They are in C, as each Fortran procedure on the way would remake the descriptors. */
#include "fortran/shim/copy.h"
#include "devxlib.h"

enum side { HOST_COPY, DEVICE_COPY, EITHER_COPY };

/* In the order of the constants in common.F90. */
static const struct {
    const char *routine;
    enum side out, in;
} kinds[] = {{"devxlib_memcpy_h2d", DEVICE_COPY, HOST_COPY},
             {"devxlib_memcpy_d2h", HOST_COPY, DEVICE_COPY},
             {"devxlib_memcpy_d2d", DEVICE_COPY, DEVICE_COPY},
             {"dev_memcpy", EITHER_COPY, EITHER_COPY},
             {"dev_memcpy_async", EITHER_COPY, EITHER_COPY}};

static struct place place_of(enum side side, const CFI_cdesc_t *array, int device)
{
    if (side == EITHER_COPY && !ferry_devxlib_is_mapped(array))
        return (struct place){PLACE_UNSTATED, FERRY_HOST};
    return side == HOST_COPY ? place_on_host : (struct place){PLACE_MAPPED, device};
}

static int64_t extent_of(const CFI_cdesc_t *array, int axis)
{
    return array->dim[axis].extent < 0 ? 0 : array->dim[axis].extent;
}

/* `number` is that of the stream, or null for a copy that is complete on return. */
void ferry_devxlib_copy(int kind, const CFI_cdesc_t *out, const CFI_cdesc_t *in, BOX_PARAMETERS,
                        const int64_t *number)
{
    /* Without a range, a dimension is as long as that of `out`. */
    struct box box = *BOX;
    int chosen[BOX_RANK][2];
    for (int axis = 0; axis < BOX_RANK && axis < out->rank && axis < in->rank; axis++) {
        if (box.range[axis] || extent_of(in, axis) <= extent_of(out, axis) ||
            (axis == out->rank - 1 && out->dim[axis].extent == -1))
            continue;
        chosen[axis][0] = box.lbound[axis] ? *box.lbound[axis] : 1;
        const int64_t last = chosen[axis][0] + extent_of(out, axis) - 1;
        if (last > INT32_MAX)
            stop(kinds[kind].routine, "in is longer than out, whose bounds pass 2^31");
        chosen[axis][1] = (int)last;
        box.range[axis] = chosen[axis];
    }

    struct numbered *const stream = number ? numbered_stream(*number) : NULL;
    ferry_stream *const handle = stream ? handle_of(stream) : FERRY_NOW;
    if (!stream)
        ferry_devxlib_wait();
    const int device = ferry_devxlib_device();
    const struct place out_on = place_of(kinds[kind].out, out, device);
    const struct place in_on = place_of(kinds[kind].in, in, device);
    int status;
    ferry_f_copy(out, in, box.range[0], lbound1, box.range[1], lbound2, box.range[2], lbound3,
                 box.range[3], lbound4, &out_on, &in_on, &handle, &status);
    if (status != FERRY_OK)
        stop(kinds[kind].routine, "%s", ferry_f_last_error());
    if (stream)
        stream_was_given_work(stream);
}
