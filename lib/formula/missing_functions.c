/* Functions that formulas lack, whose calls must not be taken for arrays. */
#include "formula/parser.h"

/* Of <math.h>, <complex.h> and <cmath>. Each has a form for each of `type_suffixes`. */
static const char c_functions[] =
    "acos acosh acospi asin asinh asinpi assoc_laguerre assoc_legendre atan atan2 atan2pi atanh "
    "atanpi cabs cacos cacosh carg casin casinh catan catanh cbrt ccos ccosh ceil cexp cimag clog "
    "clog10 comp_ellint_1 comp_ellint_2 comp_ellint_3 compoundn conj copysign cos cosh cospi cpow "
    "cproj creal csin csinh csqrt ctan ctanh cyl_bessel_i cyl_bessel_j cyl_bessel_k cyl_neumann "
    "drem ellint_1 ellint_2 ellint_3 erf erfc exp exp10 exp10m1 exp2 exp2m1 expint expm1 fabs "
    "fdim floor fma fmax fmaximum fmaximum_mag fmaximum_mag_num fmaximum_num fmaxmag fmin "
    "fminimum fminimum_mag fminimum_mag_num fminimum_num fminmag fmod frexp fromfp hypot ilogb "
    "isinf isnan ldexp lgamma llogb llrint llround log log10 log10p1 log1p log2 log2p1 logb logp1 "
    "lrint lround modf nearbyint nextafter nextdown nexttoward nextup pow pow10 pown powr "
    "remainder remquo riemann_zeta rint rootn round roundeven rsqrt scalb scalbln scalbn signbit "
    "significand sin sincos sinh sinpi sph_bessel sph_legendre sph_neumann sqrt tan tanh tanpi "
    "tgamma trunc ufromfp";

static const char type_suffixes[] = "f l f16 f32 f64 f128 f32x f64x d32 d64 d128";

static const char other_functions[] =
    /* C and C++ */
    "bit_ceil bit_floor bit_width countl_one countl_zero countr_one countr_zero finitef finitel "
    "fpclassify gamma_r gammaf gammal imaxabs iscanonical iseqsig isfinite isgreater "
    "isgreaterequal isless islessequal islessgreater isnormal issignaling issubnormal isunordered "
    "iszero jnf jnl labs lerp lgamma_r lgammaf_r lgammal_r llabs popcount ynf ynl "
    /* Fortran and BLAS */
    "abs1 abssq acosd aint algama alog alog10 amax0 amax1 amin0 amin1 amod anint asind atan2d "
    "atand besj0 besj1 besjn bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn besy0 "
    "besy1 besyn bge bgt bit_size ble blt btest cabs1 ccotan cdabs cdcos cdexp cdlog cdsin cdsqrt "
    "ceiling cosd cotan cotand cqabs cshift dabs dacos dacosd dacosh dasin dasind dasinh dasum "
    "datan datan2 datand datanh dbesj0 dbesj1 dbesy0 dbesy1 dcabs1 dcmplx dconjg dcos dcosd dcosh "
    "dcotan dcotand ddim derf derfc dexp dfloat dgamma dimag dint dlgama dlog dlog10 dmax1 dmin1 "
    "dmod dnint dnrm2 dot_product dprod dreal dshiftl dshiftr dsign dsin dsind dsinh dsqrt dtan "
    "dtand dtanh dznrm2 eoshift erfc_scaled findloc float gamma iabs iall iand iany ibclr ibits "
    "ibset idint idnint ieee_class ieee_copy_sign ieee_fma ieee_int ieee_is_finite ieee_is_nan "
    "ieee_is_negative ieee_is_normal ieee_logb ieee_max ieee_max_mag ieee_max_num "
    "ieee_max_num_mag ieee_min ieee_min_mag ieee_min_num ieee_min_num_mag ieee_next_after "
    "ieee_next_down ieee_next_up ieee_real ieee_rem ieee_rint ieee_scalb ieee_signbit "
    "ieee_unordered ieee_value ieor ifix imagpart int int8 ior iparity ishft ishftc isign leadz "
    "log_gamma lshift matmul max0 max1 maxexponent maxloc merge merge_bits min0 min1 minexponent "
    "minloc mod modulo nint norm2 nrm2 popcnt poppar product qsqrt realpart reshape rrspacing "
    "rshift sasum scabs1 scnrm2 set_exponent shifta shiftl shiftr sign sind sngl snrm2 tand "
    "trailz transpose xor zabs zcos zcotan zexp zlog zsin zsqrt "
    /* NumPy */
    "absolute allclose arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin "
    "argpartition argsort argwhere around asarray bincount bitwise_and bitwise_count "
    "bitwise_invert bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor "
    "bool cdouble complex128 complex64 conjugate count_nonzero csingle cumprod cumsum "
    "cumulative_prod cumulative_sum deg2rad divmod ediff1d empty_like flatnonzero flip fliplr "
    "flipud float128 float16 float32 float64 float_power floor_divide full_like greater_equal "
    "heaviside int16 int32 int64 isclose iscomplex isneginf isposinf isreal left_shift less_equal "
    "logaddexp logaddexp2 logical_and logical_not logical_or logical_xor longdouble nan_to_num "
    "nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanpercentile "
    "nanprod nanquantile nanstd nansum nanvar nonzero not_equal ones_like rad2deg real_if_close "
    "reciprocal right_shift rot90 sinc sort_complex square tensordot trim_zeros true_divide "
    "uint16 uint32 uint64 uint8 unique unique_values vdot vecdot zeros_like "
    /* Reciprocal, special and activation functions */
    "acot acoth acsc acsch arccot arccoth arccsc arccsch arcsec arcsech asec asech cotd coth cscd "
    "csch dawsn digamma ellipe ellipk erfcinv erfcx erfi erfinv expit exprel gammaln gammasgn "
    "gelu i0e i1e lambertw log_expit log_softmax loggamma logit logsumexp ndtr ndtri polygamma "
    "relu rgamma secd sech selu sigmoid silu softmax softplus softsign sqr trigamma xlogy";

/* Functions whose names arrays often have. */
static const char doubtful_functions[] =
    "add all amax amin angle any arg asum average avg clamp clip complex convolve cot count cross "
    "csc cube cumulative degrees det diff digits dim divide dot double elu entr epsilon equal "
    "exp1 expi exponent factorial finite fix fraction gcd gradient greater hermite huge i0 inner "
    "int2 intc interp intp inv invert j0 j0f j0l j1 j1f j1l jn kron laguerre lcm legendre len "
    "less lg ln maskl maskr maximum mean median minimum multiply nearest negative norm norm1 not "
    "outer pack parity percentile phase polar positive power precision prod proj ptp qabs qcos "
    "qexp qlog qsin qtan quantile radians range ravel recip rms roll scale sec sgn size sort "
    "spacing spread sq squeeze std subtract tiny trace trapezoid trapz tril triu uint unwrap var "
    "y0 y0f y0l y1 y1f y1l yn zeta";

static bool names_missing_function(const struct formula *formula, struct word name)
{
    for (uint16_t length = 1; length < name.length && length < sizeof "f128"; length++) {
        const struct word stem = {name.start, (uint16_t)(name.length - length)};
        const struct word suffix = {(uint16_t)(stem.start + stem.length), length};
        if (word_is_among(formula, suffix, type_suffixes) &&
            word_is_among(formula, stem, c_functions))
            return true;
    }
    return word_is_among(formula, name, c_functions) ||
           word_is_among(formula, name, other_functions);
}

bool may_name_missing_function(const struct formula *formula, struct word name)
{
    return names_missing_function(formula, name) ||
           word_is_among(formula, name, doubtful_functions);
}

/* Whether its first index is also one of something that is surely an array. */
static bool shares_index(const struct formula *formula, const struct statement *statement,
                         const struct reference *reference)
{
    for (int r = 0; reference->rank && r < statement->references; r++) {
        const struct reference *const other = &statement->reference[r];
        if (other->role == AN_OPERAND && memchr(other->index, reference->index[0], other->rank) &&
            (is_target(formula, other->operand) ||
             !word_is_among(formula, other->name, doubtful_functions)))
            return true;
    }
    return false;
}

ferry_status refuse_missing_functions(const struct formula *formula,
                                      const struct statement *statement)
{
    for (int r = 1; r < statement->references; r++) {
        const struct reference *const reference = &statement->reference[r];
        if (reference->subscripts && reference->role <= FETCHED &&
            !is_target(formula, reference->operand) &&
            (names_missing_function(formula, reference->name) ||
             (word_is_among(formula, reference->name, doubtful_functions) &&
              !shares_index(formula, statement, reference))))
            return REFUSE(formula, reference->name,
                          "formulas have no function %.*s; if it is an array, list it in `with` "
                          "or give it another name",
                          SPELL(formula, reference->name));
    }
    return FERRY_OK;
}
