#include "kernels/cpu/special.h"

#include "core/arithmetic.h"
#include "kernels/cpu/kernels.h"

void special_for_pass(struct special *special, const struct pass *pass)
{
    const struct program *const program = pass->program;
    const enum named name = (enum named)program->named;
    special->kernel = NULL;
    if (name == NAMED_NONE)
        return;
    const int type = program->port[LEAD].type;
    const struct pass_axis *const inner = pass_axis(pass, 0);
    special->name = (uint8_t)name;
    special->is_complex = type_is_complex(type);
    special->dense = pass->rank == 1;
    for (int p = 0; p < SPECIAL_PORTS; p++) {
        const bool has = p < program->loop.ports;
        special->width[p] = (uint8_t)(has ? type_width(program->port[p].type) : 0);
        special->data[p] = pass_address(pass, has ? p : LEAD);
        special->dense &= !has || inner->stride[p] == special->width[p];
    }

    struct factors *const factors = &special->factors;
    const bool from_memory =
        inner->extent >= from_memory_bytes() >> __builtin_ctz(special->width[LEAD]);
    *factors = (struct factors){{1, 0},
                                {1, 0},
                                program->flags,
                                special->dense && from_memory && !settings.spares_first_cache};
    if (program->scalars > 0)
        *(name == NAMED_SCAL ? &factors->beta : &factors->alpha) =
            factor_value(pass_factor(pass, 0), program->single);
    if (program->scalars > 1)
        factors->beta = factor_value(pass_factor(pass, 1), program->single);
    if (name == NAMED_SCAL && program->flags)
        factors->flags = FERRY_CONJ_Y;

    /* A sum's bits depend on the width, and must be those of a short call on the host. */
    const enum cpu_isa isa = special->dense && !named_reduces(name)
                                 ? isa_for_work(inner->extent * special->width[LEAD])
                                 : settings.isa;
    const struct row_kernels *const kernels = row_kernels_for(type, isa);
    special->kernel =
        row_kernel_for(kernels, name, type, factors, special->width[THIRD] < special->width[LEAD]);
    const bool is_axpy = special->kernel == kernels->axpy[TERM_REAL] ||
                         special->kernel == kernels->axpy[TERM_COMPLEX];
    special->strided = is_axpy             ? kernels->strided_axpy[special->is_complex]
                       : name == NAMED_DOT ? kernels->strided_dot[special->is_complex]
                                           : NULL;
}

void special_before_launch(struct special *special, const struct pass *pass)
{
    special->kernel = NULL;
    if (pass->rank > 1 ||
        pass_axis(pass, 0)->stride[LEAD] != type_width(pass->program->port[LEAD].type))
        return;
    for (int k = 0; pass->device != FERRY_HOST && k < pass->program->scalars; k++) {
        const struct factor factor = pass_factor(pass, k);
        if (!is_constant(&factor))
            return;
    }
    special_for_pass(special, pass);
    if (special->kernel && !special->dense)
        special->kernel = NULL;
}

struct partial special_dense(const struct special *special, int64_t first, int64_t end)
{
    const int64_t longest = special_longest_run(special);
    struct partial total = special_start(special, first);
    for (int64_t count; first < end; first += count) {
        count = min64(end - first, longest);
        char *at[SPECIAL_PORTS];
        for (int p = 0; p < SPECIAL_PORTS; p++)
            at[p] = special->data[p] + first * special->width[p];
        total = special_run(special, total, at, first, count);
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
