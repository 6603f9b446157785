#include "layout/nest.h"

#include <stdbool.h>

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

static bool continues(const struct axis *inner, const struct axis *outer)
{
    for (int k = 0; k < NEST_OPERANDS; k++)
        if (outer->stride[k] != inner->stride[k] * inner->extent)
            return false;
    return true;
}

void nest_simplify(struct nest *nest)
{
    struct axis *const axes = nest->axis;
    int sorted = 0;
    for (int i = 0; i < nest->rank; i++) {
        if (axes[i].extent == 1)
            continue;
        if (axes[i].stride[0] < 0)
            nest_reverse_axis(nest, &axes[i]);
        int at = sorted++;
        if (at == i && (at == 0 || axes[at - 1].stride[0] <= axes[i].stride[0]))
            continue;
        const struct axis moved = axes[i];
        for (; at > 0 && axes[at - 1].stride[0] > moved.stride[0]; at--)
            axes[at] = axes[at - 1];
        axes[at] = moved;
    }
    if (sorted == 0)
        axes[0] = (struct axis){.extent = 1};

    int last = 0;
    for (int i = 1; i < sorted; i++) {
        if (continues(&axes[last], &axes[i]))
            axes[last].extent *= axes[i].extent;
        else
            axes[++last] = axes[i];
    }
    nest->rank = last + 1;
}

int64_t nest_count(const struct nest *nest)
{
    int64_t count = 1;
    for (int i = 0; i < nest->rank; i++)
        count *= nest->axis[i].extent;
    return count;
}
