/* Numbers that the caller gives by value, in whatever kind. */
#ifndef FERRY_FORTRAN_SHIM_NUMBER_H
#define FERRY_FORTRAN_SHIM_NUMBER_H

#include "fortran/shim/shim.h"

/* One element of any type. */
union element {
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32[2];
    double f64[2];
};

/* Converts a scalar in host memory to `type`, as an assignment would. It refuses to drop a
 * fraction or an imaginary part, and to overflow. */
ferry_status read_number(const char *routine, const char *name, const CFI_cdesc_t *scalar, int type,
                         union element *out);

/* The same for a logical of any kind, and the `type` that describe_data() gives another. */
ferry_status read_logical(const char *routine, const char *name, const CFI_cdesc_t *scalar,
                          int type, union element *out);

/* A count of bytes, in a number of any kind. huge(0_int64) stands for SIZE_MAX. */
ferry_status read_bytes(const char *routine, const char *name, const CFI_cdesc_t *scalar,
                        size_t *out);

/* Reads exactly `count` integers of any kind from a list in host memory, or one from a scalar. */
ferry_status read_integers(const char *routine, const char *name, const CFI_cdesc_t *list,
                           int count, int64_t *out);

/* Stores an integer in an integer type, if it fits. */
bool narrow_integer(int64_t value, int type, union element *out);

#endif
