/**
 * @file
 * Scalars: the factors of arithmetic, given by the host or read from device memory.
 */
#ifndef FERRY_SCALAR_H
#define FERRY_SCALAR_H

#include "generic.h"

/**
 * The number (real + i imag) * numerator / denominator. It owns nothing, and may be copied.
 *
 * With a null numerator and denominator it is a *constant*, and `device` and the types are ignored.
 * Otherwise it is a *ratio*, in which a null pointer counts as 1.
 *
 * The numerator and the denominator are single elements on the device of the operation. They are
 * read in stream order when the work runs, so they may be the results of reductions that are still
 * queued. A call copies the struct itself.
 *
 * The value is worked out in double precision, and overflows or underflows only if the true value
 * does. A call on floats, such as ferry_axpy(), rounds a constant to a float and computes in
 * floats. It computes in doubles if it is given a ratio, or a constant outside the range of floats.
 * formula.h has the rule for formulas.
 *
 * A scalar whose imaginary part is zero multiplies as a real number. Operations on real arrays take
 * only real scalars.
 *
 * As in IEEE arithmetic, 0 / 0 is NaN. A solver meets that if it goes on iterating after its
 * residual is exactly zero.
 */
typedef struct ferry_scalar {
    double real;              /**< The real part of the constant factor. */
    double imag;              /**< Its imaginary part. */
    const void *numerator;    /**< One element on `device`, or null. */
    const void *denominator;  /**< One element on `device`, or null. */
    int32_t numerator_type;   /**< Any floating type. */
    int32_t denominator_type; /**< Any floating type. */
    int32_t device;           /**< Where the numerator and the denominator are. */
    int32_t reserved32;       /**< Must be zero. */
    int64_t reserved[2];      /**< Must be zero. */
} ferry_scalar;

/** Describes a constant. */
FERRY_API ferry_status ferry_scalar_init(ferry_scalar *scalar, double real, double imag);

/**
 * Describes `factor * numerator / denominator`, to be read when the work runs.
 *
 * Each view has one element, or is null and counts as 1.
 */
FERRY_API ferry_status ferry_scalar_ratio(ferry_scalar *scalar, double factor,
                                          const ferry_view *numerator,
                                          const ferry_view *denominator);

/**
 * The function behind #FERRY_SCALAR and #FERRY_RATIO. It sets `real` and `imag` from the two
 * doubles at `parts`, keeps the other fields, and returns `storage`.
 */
FERRY_API ferry_scalar *ferry_scalar_of(ferry_scalar *storage, const void *parts);

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/** @cond */
struct ferry_a_char_is_no_number {
    char unused;
};
#define FERRY_NO_CHAR(x) _Generic((x), char: (struct ferry_a_char_is_no_number){0}, default: (x))
#ifdef __STDC_NO_COMPLEX__
#define FERRY_PARTS(value) ((double[2]){FERRY_NO_CHAR(value), 0})
#else
#define FERRY_PARTS(value) (&(double _Complex){FERRY_NO_CHAR(value)})
#endif
/** @endcond */

/**
 * A pointer to a scalar that holds a real or complex constant. It is valid until the end of the
 * enclosing block. A value of type `char` does not compile.
 */
#define FERRY_SCALAR(value) ferry_scalar_of(&(ferry_scalar){.real = 0}, FERRY_PARTS(value))

/**
 * A pointer to the scalar `factor * *top / *bottom`, valid until the end of the enclosing block.
 *
 * `factor` is a real or complex number. `top` and `bottom` each point to one element on
 * `on_device`, and their types give the elements' types.
 */
#define FERRY_RATIO(factor, top, bottom, on_device)                                                \
    ferry_scalar_of(&(ferry_scalar){.numerator = (top),                                            \
                                    .denominator = (bottom),                                       \
                                    .numerator_type = FERRY_TYPE_OF(top),                          \
                                    .denominator_type = FERRY_TYPE_OF(bottom),                     \
                                    .device = (on_device)},                                        \
                    FERRY_PARTS(factor))

#endif
#endif
