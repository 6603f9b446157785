#include "layout/nest.h"

#include "core/inline.h"

#include <stdbool.h>
#include <string.h>

void nest_of_views(struct nest *nest, const ferry_view *lead, const ferry_view *second,
                   const ferry_view *third)
{
    nest->data[0] = lead->data;
    nest->data[1] = second ? second->data : NULL;
    nest->data[2] = third ? third->data : NULL;
    nest->rank = lead->rank;
    for (int i = 0; i < lead->rank; i++)
        nest->axis[i] = (struct axis){
            lead->extent[i],
            {lead->stride[i], second ? second->stride[i] : 0, third ? third->stride[i] : 0}};
    nest_simplify(nest);
}

void nest_reverse_axis(struct nest *nest, struct axis *axis)
{
    for (int k = 0; k < NEST_OPERANDS; k++) {
        if (axis->stride[k])
            nest->data[k] += (axis->extent - 1) * axis->stride[k];
        axis->stride[k] = -axis->stride[k];
    }
}

static bool continues(const int64_t *inner, const int64_t *outer, int operands)
{
    for (int k = 1; k <= operands; k++)
        if (outer[k] != inner[k] * inner[0])
            return false;
    return true;
}

INLINE int simplify(int64_t *axes, int rank, int operands, int64_t *offset)
{
    const ptrdiff_t width = 1 + operands;
    const size_t bytes = (size_t)width * sizeof *axes;
    int sorted = 0;
    for (int i = 0; i < rank; i++) {
        int64_t *const axis = axes + i * width;
        if (axis[0] == 1)
            continue;
        for (int k = operands; k > 0 && axis[1] < 0; k--) {
            offset[k - 1] += (axis[0] - 1) * axis[k];
            axis[k] = -axis[k];
        }
        int64_t *at = axes + sorted++ * width;
        if (at == axis && (at == axes || at[1 - width] <= axis[1]))
            continue;
        int64_t moved[1 + AXES_MAX_OPERANDS];
        memcpy(moved, axis, bytes);
        for (; at > axes && at[1 - width] > moved[1]; at -= width)
            memcpy(at, at - width, bytes);
        memcpy(at, moved, bytes);
    }
    if (sorted == 0) {
        memset(axes, 0, bytes);
        axes[0] = 1;
    }

    int last = 0;
    for (int i = 1; i < sorted; i++) {
        if (continues(axes + last * width, axes + i * width, operands))
            axes[last * width] *= axes[i * width];
        else if (++last != i)
            memcpy(axes + last * width, axes + i * width, bytes);
    }
    return last + 1;
}

int axes_simplify(int64_t *axes, int rank, int operands, int64_t *offset)
{
    return simplify(axes, rank, operands, offset);
}

void nest_simplify(struct nest *nest)
{
    _Static_assert(sizeof(struct axis) == (1 + NEST_OPERANDS) * sizeof(int64_t), "it is a row");
    int64_t offset[NEST_OPERANDS] = {0};
    nest->rank = simplify((int64_t *)nest->axis, nest->rank, NEST_OPERANDS, offset);
    for (int k = 0; k < NEST_OPERANDS; k++)
        if (offset[k])
            nest->data[k] += offset[k];
}

int64_t nest_count(const struct nest *nest)
{
    int64_t count = 1;
    for (int i = 0; i < nest->rank; i++)
        count *= nest->axis[i].extent;
    return count;
}
