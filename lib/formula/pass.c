#include "formula/pass.h"

#include "core/arithmetic.h"
#include "layout/nest.h"

_Static_assert(AXES_MAX_OPERANDS - MAX_PORTS >= 0, "the normaliser takes any pass");

void pass_simplify(struct pass *pass, int result)
{
    if (pass->rank != 1 || pass_axis(pass, 0)->extent == 1 || pass_axis(pass, 0)->stride[0] < 0)
        pass->rank = (uint16_t)axes_simplify(&pass_axis(pass, 0)->extent, pass->rank, pass->ports,
                                             pass->word);
    pass->reduced = 0;
    for (int i = 0; result >= 0 && i < pass->rank; i++)
        pass->reduced |= (pass_axis(pass, i)->stride[result] == 0) << i;
}

int64_t pass_port_bytes(const struct pass *pass, int port)
{
    if (pass->program->port[port].kind != PORT_ARRAY)
        return 0;
    int64_t bytes = type_width(pass->program->port[port].type);
    for (int i = 0; i < pass->rank; i++)
        bytes *= pass_axis(pass, i)->stride[port] ? pass_axis(pass, i)->extent : 1;
    return bytes;
}

int64_t pass_traffic(const struct pass *pass)
{
    int64_t bytes = 0;
    for (int p = 0; p < pass->ports; p++) {
        const struct port port = pass->program->port[p];
        bytes =
            min64(bytes + pass_port_bytes(pass, p) * (port.reads + port.writes), VIEW_MAX_BYTES);
    }
    return bytes;
}

int pass_transposed_axis(const struct pass *pass, int port)
{
    const int64_t width = type_width(pass->program->port[port].type);
    if (abs64(pass_axis(pass, 0)->stride[port]) <= width ||
        pass->program->port[port].kind != PORT_ARRAY)
        return 0;
    for (int i = 1; i < pass->rank; i++)
        if (abs64(pass_axis(pass, i)->stride[port]) == width)
            return i;
    return 0;
}
