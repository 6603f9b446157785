#include "formula/pass.h"

#include "core/arithmetic.h"
#include "layout/nest.h"

_Static_assert((int)MAX_PORTS <= (int)AXES_MAX_OPERANDS, "the normaliser takes any pass");

void pass_simplify(struct pass *pass, int result)
{
    pass->rank =
        (uint16_t)axes_simplify(&pass_axis(pass, 0)->extent, pass->rank, pass->ports, pass->word);
    pass->reduced = 0;
    for (int i = 0; result >= 0 && i < pass->rank; i++)
        pass->reduced |= (pass_axis(pass, i)->stride[result] == 0) << i;
}

int64_t pass_traffic(const struct pass *pass)
{
    int64_t bytes = 0;
    for (int p = 0; p < pass->ports; p++) {
        const struct port port = pass->program->port[p];
        int64_t size = (int64_t)type_width(port.type) * (port.reads + port.writes);
        for (int i = 0; i < pass->rank; i++) {
            const struct pass_axis *const axis = pass_axis(pass, i);
            size *= axis->stride[p] ? axis->extent : 1;
        }
        bytes = min64(bytes + size, VIEW_MAX_BYTES);
    }
    return bytes;
}

int pass_transposed_axis(const struct pass *pass, int port)
{
    const int64_t width = type_width(pass->program->port[port].type);
    if (abs64(pass_axis(pass, 0)->stride[port]) <= width)
        return 0;
    for (int i = 1; i < pass->rank; i++)
        if (abs64(pass_axis(pass, i)->stride[port]) == width)
            return i;
    return 0;
}
