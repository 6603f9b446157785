/* Functions that formulas lack, whose calls must not be taken for arrays. */
#include "formula/parser.h"

/* Of <math.h> and <complex.h>. Each has forms that end in f and l. */
static const char c_functions[] =
    "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cabs cacos cacosh carg "
    "casin casinh catan catanh cbrt ccos ccosh ceil cexp cimag clog clog10 compoundn conj "
    "copysign cos cosh cospi cpow cproj creal csin csinh csqrt ctan ctanh drem erf erfc exp exp10 "
    "exp10m1 exp2 exp2m1 expm1 fabs fdim floor fma fmax fmaximum fmin fminimum fmod frexp hypot "
    "ilogb ldexp lgamma llogb llrint llround log log10 log10p1 log1p log2 log2p1 logb logp1 lrint "
    "lround modf nearbyint nextafter nextdown nexttoward nextup pow pow10 pown powr remainder "
    "remquo rint rootn round roundeven rsqrt scalbln scalbn significand sin sincos sinh sinpi "
    "sqrt tan tanh tanpi tgamma trunc";

static const char other_functions[] =
    /* C */
    "fpclassify gammaf gammal imaxabs isfinite isgreater isinf isless isnan isnormal labs llabs "
    "signbit "
    /* Fortran */
    "acosd aint algama alog alog10 amax0 amax1 amin0 amin1 amod anint asind atan2d atand besj0 "
    "besj1 besjn bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn besy0 besy1 besyn "
    "btest cdabs cdcos cdexp cdlog cdsin cdsqrt ceiling cosd cotan cotand cshift dabs dacos "
    "dacosd dacosh dasin dasind dasinh datan datan2 datand datanh dbesj0 dbesj1 dbesy0 dbesy1 "
    "dcmplx dconjg dcos dcosd dcosh dcotan ddim derf derfc dexp dfloat dgamma dimag dint dlgama "
    "dlog dlog10 dmax1 dmin1 dmod dnint dot_product dprod dreal dsign dsin dsind dsinh dsqrt dtan "
    "dtand dtanh eoshift erfc_scaled findloc float gamma iabs iand idint idnint ieee_is_finite "
    "ieee_is_nan ieor ifix imagpart int ior ishft isign log_gamma matmul max0 max1 maxloc merge "
    "min0 min1 minloc mod modulo nint norm2 popcnt product realpart reshape rrspacing "
    "set_exponent sign sind sngl tand transpose zabs zcos zexp zlog zsin zsqrt "
    /* NumPy */
    "absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh argmax argmin around "
    "bitwise_and bitwise_not bitwise_or bitwise_xor conjugate cumprod cumsum cumulative_prod "
    "cumulative_sum deg2rad divmod ediff1d float32 float64 float_power floor_divide greater_equal "
    "heaviside isclose iscomplex isneginf isposinf isreal left_shift less_equal logaddexp "
    "logaddexp2 logical_and logical_not logical_or logical_xor nan_to_num nanargmax nanargmin "
    "nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar not_equal "
    "rad2deg real_if_close reciprocal right_shift sinc true_divide vdot";

/* Functions whose names arrays often have. */
static const char doubtful_functions[] =
    "add all amax amin angle any arg average clip complex convolve cot count cross csc cube "
    "degrees diff digits dim divide dot double epsilon equal erfcinv erfcx erfinv expit exponent "
    "finite fix fraction gammaln gcd gradient greater huge i0 inner interp invert j0 j0f j0l j1 "
    "j1f j1l jn kron lcm len less lg ln maximum mean median minimum multiply nearest negative "
    "norm not outer phase positive power precision prod ptp radians range relu scale sec sgn "
    "sigmoid size sort spacing spread sqr square std subtract tiny trace trapezoid trapz unwrap "
    "var y0 y0f y0l y1 y1f y1l yn";

static bool names_missing_function(const struct formula *formula, struct word name)
{
    const int last = lower_case(formula->text[name.start + name.length - 1]);
    const struct word stem = {name.start, (uint16_t)(name.length - (last == 'f' || last == 'l'))};
    return word_is_among(formula, name, c_functions) || word_is_among(formula, stem, c_functions) ||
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
        if (memchr(other->index, reference->index[0], other->rank) &&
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
        if (reference->subscripts && !is_target(formula, reference->operand) &&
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
