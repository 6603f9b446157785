#include "kernels/cpu/arithmetic/products.h"

void products_of(struct products *products, const struct program *program,
                 const struct pass_axis *inner, bool across)
{
    const struct stage *const loop = &program->loop;
    products->takes = 0;
    if (loop->ports < 1 || loop->ports > 2 || loop->instructions > PART_PRODUCTS)
        return;
    const int other = loop->ports - 1, type = program->port[0].type, width = type_width(type);
    const bool still = across && inner->stride[other] == 0;
    if (!type_is_floating(type) || type_is_single(type) != program->single ||
        program->port[other].type != type || inner->stride[0] != width ||
        (inner->stride[other] != width && !still))
        return;
    *products = (struct products){
        .other = other, .is_complex = type_is_complex(type), .other_is_still = still};
    for (int i = 0; i < loop->instructions; i++) {
        const struct instruction step = program->cell[loop->first_cell + i].instruction;
        /* Port 0 has the first registers. */
        const int a = step.a < step.b ? step.a : step.b;
        const int b = step.a + step.b - a - program->port[other].first_register;
        if (step.op <= OP_TAKE || a > products->is_complex || b < 0 || b > products->is_complex)
            return;
        products->take[i].reduction = step.to;
        products->take[i].product = a == b ? RE_RE + a : RE_IM + a;
        products->take[i].negative = step.op == OP_TAKE_MINUS_PRODUCT;
        products->crosses |= a != b;
    }
    products->takes = loop->instructions;
}
