#include "kernels/cpu/arithmetic/compiled.h"

#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

void compiled_for_pass(struct compiled *compiled, const struct pass *pass)
{
    const struct program *const program = pass->program;
    const enum named name = (enum named)program->named;
    compiled->kernel = NULL;
    if (name == NAMED_NONE)
        return;
    const int type = program->port[LEAD].type;
    const struct pass_axis *const inner = pass_axis(pass, 0);
    compiled->name = (uint8_t)name;
    compiled->is_complex = type_is_complex(type);
    compiled->dense = pass->rank == 1;
    for (int p = 0; p < COMPILED_PORTS; p++) {
        const bool has = p < program->loop.ports;
        compiled->width[p] = (uint8_t)(has ? type_width(program->port[p].type) : 0);
        compiled->data[p] = pass_address(pass, has ? p : LEAD);
        compiled->dense &= !has || inner->stride[p] == compiled->width[p];
    }

    struct factors *const factors = &compiled->factors;
    const bool from_memory =
        inner->extent >= from_memory_bytes() >> __builtin_ctz(compiled->width[LEAD]);
    *factors = (struct factors){{1, 0},
                                {1, 0},
                                program->flags,
                                compiled->dense && from_memory && !settings.spares_first_cache};
    if (program->scalars > 0)
        *(name == NAMED_SCAL ? &factors->beta : &factors->alpha) =
            factor_value(pass_factor(pass, 0), program->single);
    if (program->scalars > 1)
        factors->beta = factor_value(pass_factor(pass, 1), program->single);
    if (name == NAMED_SCAL && program->flags)
        factors->flags = FERRY_CONJ_Y;

    /* A sum's bits depend on the width, and must be those of a short call on the host. */
    const enum cpu_isa isa = compiled->dense && !named_reduces(name)
                                 ? isa_for_work(inner->extent * compiled->width[LEAD])
                                 : settings.isa;
    const struct row_kernels *const kernels = row_kernels_for(type, isa);
    compiled->kernel = row_kernel_for(kernels, name, type, factors,
                                      compiled->width[THIRD] < compiled->width[LEAD]);
    const bool is_axpy = compiled->kernel == kernels->axpy[TERM_REAL] ||
                         compiled->kernel == kernels->axpy[TERM_COMPLEX];
    compiled->strided = is_axpy             ? kernels->strided_axpy[compiled->is_complex]
                        : name == NAMED_DOT ? kernels->strided_dot[compiled->is_complex]
                                            : NULL;
}

void compiled_before_launch(struct compiled *compiled, const struct pass *pass)
{
    compiled->kernel = NULL;
    if (pass->rank > 1 ||
        pass_axis(pass, 0)->stride[LEAD] != type_width(pass->program->port[LEAD].type))
        return;
    for (int k = 0; pass->device != FERRY_HOST && k < pass->program->scalars; k++) {
        const struct factor factor = pass_factor(pass, k);
        if (!is_constant(&factor))
            return;
    }
    compiled_for_pass(compiled, pass);
    if (compiled->kernel && !compiled->dense)
        compiled->kernel = NULL;
}

struct partial compiled_dense(const struct compiled *compiled, int64_t first, int64_t end)
{
    const int64_t longest = compiled_longest_run(compiled);
    struct partial total = compiled_start(compiled, first);
    for (int64_t count; first < end; first += count) {
        count = min64(end - first, longest);
        char *at[COMPILED_PORTS];
        for (int p = 0; p < COMPILED_PORTS; p++)
            at[p] = compiled->data[p] + first * compiled->width[p];
        total = compiled_run(compiled, total, at, first, count);
    }
    return total;
}

struct partial sum_in_doubles(enum named name, bool is_complex, uint32_t flags, const float *lead,
                              const float *second, int64_t reals)
{
    struct partial sum = {0};
    for (int64_t i = 0; i < reals; i += 1 + is_complex) {
        const double re = lead[i], im = is_complex ? lead[i + 1] : 0;
        if (name == NAMED_DOT && is_complex) {
            const double x_im = flags & FERRY_CONJ_X ? -second[i + 1] : second[i + 1];
            sum.first += second[i] * re - x_im * im;
            sum.second += second[i] * im + x_im * re;
        } else {
            sum.first += name == NAMED_DOT    ? second[i] * re
                         : name == NAMED_SUM  ? re
                         : name == NAMED_ASUM ? __builtin_fabs(re) + __builtin_fabs(im)
                                              : re * re + im * im;
            sum.second += name == NAMED_SUM ? im : 0;
        }
    }
    return sum;
}
