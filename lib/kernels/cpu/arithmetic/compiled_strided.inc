/* Part of compiled.inc: AXPY and the dot product on elements that lie apart. Packing them first
   would cost more than their arithmetic does. */

static struct partial strided_axpy_reals(const struct factors *factors, char *y, const char *x,
                                         const int64_t *stride, int64_t count)
{
    const real alpha = (real)factors->alpha.re;
    const int64_t y_stride = stride[LEAD], x_stride = stride[SECOND];
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        *(real *)(y + i * y_stride) += alpha * *(const real *)(x + i * x_stride);
    return (struct partial){0};
}

static struct partial strided_axpy_complex(const struct factors *factors, char *y, const char *x,
                                           const int64_t *stride, int64_t count)
{
    typedef real pair __attribute__((vector_size(2 * REAL_BYTES)));
    const real re = (real)factors->alpha.re, im = (real)factors->alpha.im;
    const real sign = factors->flags & FERRY_CONJ_X ? -1 : 1;
    const pair direct = {re, sign * re}, cross = {-sign * im, im};
    const int64_t y_stride = stride[LEAD], x_stride = stride[SECOND];
    for (int64_t i = 0; i < count; i++) {
        pair term, sum;
        memcpy(&term, x + i * x_stride, sizeof term);
        memcpy(&sum, y + i * y_stride, sizeof sum);
        sum += direct * term;
        if (im != 0)
            sum += cross * (pair){term[1], term[0]};
        memcpy(y + i * y_stride, &sum, sizeof sum);
    }
    return (struct partial){0};
}

/* Sums are doubles at once, so those of floats cannot overflow. */
typedef double two_doubles __attribute__((vector_size(16)));

INLINE two_doubles two_reals(const char *first, int64_t apart)
{
    return (two_doubles){*(const real *)first, *(const real *)(first + apart)};
}

// NOLINTBEGIN(readability-non-const-parameter): they have AXPY's type
static struct partial strided_dot_reals(const struct factors *factors, char *y, const char *x,
                                        const int64_t *stride, int64_t count)
{
    (void)factors;
    const int64_t y_stride = stride[LEAD], x_stride = stride[SECOND];
    two_doubles sums[4] = {{0}};
    int64_t i = 0;
    for (; i + 8 <= count; i += 8)
#pragma GCC unroll 4
        for (int64_t k = 0; k < 4; k++)
            sums[k] += two_reals(x + (i + 2 * k) * x_stride, x_stride) *
                       two_reals(y + (i + 2 * k) * y_stride, y_stride);
    const two_doubles both = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double sum = both[0] + both[1];
    for (; i < count; i++)
        sum += (double)*(const real *)(x + i * x_stride) * *(const real *)(y + i * y_stride);
    return (struct partial){.first = sum};
}

static struct partial strided_dot_complex(const struct factors *factors, char *y, const char *x,
                                          const int64_t *stride, int64_t count)
{
    const int64_t y_stride = stride[LEAD], x_stride = stride[SECOND];
    two_doubles direct = {0}, cross = {0};
    for (int64_t i = 0; i < count; i++) {
        const two_doubles a = two_reals(x + i * x_stride, REAL_BYTES);
        const two_doubles b = two_reals(y + i * y_stride, REAL_BYTES);
        direct += a * b;
        cross += a * (two_doubles){b[1], b[0]};
    }
    const double sign = factors->flags & FERRY_CONJ_X ? -1 : 1;
    return (struct partial){.first = direct[0] - sign * direct[1],
                            .second = cross[0] + sign * cross[1]};
}
// NOLINTEND(readability-non-const-parameter)
