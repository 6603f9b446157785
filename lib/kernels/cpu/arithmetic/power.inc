/* x**y for AVX-512's doubles, within about one unit in the last place. That of libmvec takes over
   twice as long, as it gathers from tables in memory. These tables fit in registers. */

/* A sum of two numbers, of which the second holds what the first lacks. */
struct long_vector {
    vector high, low;
};

/* Of 16 entries, the one that each lane's sixteenths count to, modulo 16. */
INLINE vector by_sixteenths(const double *table, vector number)
{
    return _mm512_permutex2var_pd(load(table, lanes), (__m512i)(number + 0x1.8p48),
                                  load(table + lanes, lanes));
}

INLINE vector to_sixteenths(vector v)
{
    return _mm512_roundscale_pd(v, 4 << 4 | _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

/* To 61 bits, for a finite x over 0. It is 2**e (1 + z) / r, where r is 11 to 21 sixteenths. */
INLINE struct long_vector long_logarithm(vector x)
{
    /* -log(r). Like that of log(2), the high part is a multiple of 2**-42, so their sum is exact.
     */
    static const double log_high[16] = {0,
                                        -0x1.f0a30c0118p-5,
                                        -0x1.e27076e2bp-4,
                                        -0x1.5ff3070a7ap-3,
                                        -0x1.c8ff7c79aap-3,
                                        -0x1.1675cababap-2,
                                        0,
                                        0,
                                        0,
                                        0,
                                        0,
                                        0x1.7fafa3bd81p-2,
                                        0x1.269621134ep-2,
                                        0x1.a93ed3c8aep-3,
                                        0x1.1178e8227ep-3,
                                        0x1.08598b59e4p-4};
    static const double log_low[16] = {0,
                                       0x1.d599e83368e91p-45,
                                       0x1.a342c2af0003cp-45,
                                       0x1.8586f183bebf2p-44,
                                       0x1.7794f689f8434p-45,
                                       -0x1.8380e731f55c4p-44,
                                       0,
                                       0,
                                       0,
                                       0,
                                       0,
                                       0x1.46fb79bf6d4cbp-44,
                                       -0x1.1b61f10522625p-44,
                                       -0x1.8724350562169p-45,
                                       0x1.1ef78ce2d07f2p-45,
                                       -0x1.7e5dd7009902cp-46};
    const vector m = _mm512_getmant_pd(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_zero);
    const vector e = _mm512_getexp_pd(x) - _mm512_getexp_pd(m);
    const vector r = to_sixteenths(_mm512_rcp14_pd(m)), z = multiply_add(m, r, splat(-1));
    const vector coarse = multiply_add(e, splat(0x1.62e42fefa38p-1), by_sixteenths(log_high, r));
    const vector fine = multiply_add(e, splat(0x1.ef35793c7673p-45), by_sixteenths(log_low, r));

    /* log(1 + z) is z - z**2/2 + z**3 series. The first two are added with their errors kept. */
    const vector square = z * z, linear = coarse + z, half = z * -0.5, second = z * half;
    const vector high = linear + second;
    const vector errors =
        (coarse - linear + z + fine) + (linear - high + second + multiply_add(z, half, -second));
    vector series = splat(1.0 / 15);
    EACH_OF (i, 6)
        series = multiply_add(
            series, square,
            multiply_add(z, splat(-1.0 / (double)(14 - 2 * i)), splat(1.0 / (double)(13 - 2 * i))));
    const vector low = multiply_add(series, square * z, errors), sum = high + low;
    return (struct long_vector){sum, high - sum + low};
}

/* It is 2**k exp(f), where k is a number of sixteenths. */
INLINE vector long_exponential(struct long_vector x)
{
    /* 2 to the power of each sixteenth. */
    static const double two_high[16] = {0x1p0,
                                        0x1.0b5586cf9890fp0,
                                        0x1.172b83c7d517bp0,
                                        0x1.2387a6e756238p0,
                                        0x1.306fe0a31b715p0,
                                        0x1.3dea64c123422p0,
                                        0x1.4bfdad5362a27p0,
                                        0x1.5ab07dd485429p0,
                                        0x1.6a09e667f3bcdp0,
                                        0x1.7a11473eb0187p0,
                                        0x1.8ace5422aa0dbp0,
                                        0x1.9c49182a3f09p0,
                                        0x1.ae89f995ad3adp0,
                                        0x1.c199bdd85529cp0,
                                        0x1.d5818dcfba487p0,
                                        0x1.ea4afa2a490dap0};
    static const double two_low[16] = {0,
                                       0x1.8a62e4adc610bp-54,
                                       -0x1.19041b9d78a76p-55,
                                       0x1.9b07eb6c70573p-54,
                                       0x1.6f46ad23182e4p-55,
                                       0x1.ada0911f09ebcp-55,
                                       0x1.d4397afec42e2p-56,
                                       0x1.6324c054647adp-54,
                                       -0x1.bdd3413b26456p-54,
                                       -0x1.41577ee04992fp-55,
                                       0x1.6e9f156864b27p-54,
                                       0x1.c7c46b071f2bep-56,
                                       0x1.7a1cd345dcc81p-54,
                                       0x1.11065895048ddp-55,
                                       0x1.2ed02d75b3707p-55,
                                       -0x1.e9c23179c2893p-54};
    const vector k = to_sixteenths(x.high * 0x1.71547652b82fep0);
    const vector f = multiply_add(k, splat(-0x1.62e42fefa39efp-1), x.high) +
                     multiply_add(k, splat(-0x1.abc9e3b39803fp-56), x.low);
    const vector square = f * f, coarse = by_sixteenths(two_high, k);
    vector series = multiply_add(f, splat(1.0 / 5040), splat(1.0 / 720));
    series = multiply_add(series, square, multiply_add(f, splat(1.0 / 120), splat(1.0 / 24)));
    series = multiply_add(series, square, multiply_add(f, splat(1.0 / 6), splat(0.5)));
    const vector more =
        multiply_add(coarse, multiply_add(series, square, f), by_sixteenths(two_low, k));
    return _mm512_scalef_pd(coarse + more, k);
}

/* The library has the lanes whose base is not over 0, or whose result is far out of range. */
INLINE vector SCOPED(vector_pow)(vector x, vector y)
{
    const struct long_vector logarithm = long_logarithm(x);
    const vector high = y * logarithm.high;
    const vector low = multiply_add(y, logarithm.low, multiply_add(y, logarithm.high, -high));
    const vector result = long_exponential((struct long_vector){high, low});
    const __mmask8 is_usual = _mm512_mask_cmp_pd_mask(_mm512_cmp_pd_mask(x, splat(0), _CMP_GT_OQ),
                                                      absolute(high), splat(1024), _CMP_LT_OQ);
    if (__builtin_expect(is_usual == 0xFF, 1))
        return result;
    return _mm512_mask_blend_pd(is_usual, IN_LIBMVEC(vv_pow)(x, y), result);
}
