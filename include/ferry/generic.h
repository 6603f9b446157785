/**
 * @file
 * Macros for C11 that make views, copy and fill in one line. They take the element type from the
 * pointer. The pointers that they give are valid until the end of the enclosing block.
 *
 * @code
 * ferry_copy(FERRY_ARRAY(on_device, device, ny, nx), FERRY_ARRAY(on_host, FERRY_HOST, ny, nx), s);
 * @endcode
 */
#ifndef FERRY_GENERIC_H
#define FERRY_GENERIC_H

#include "copy.h"

/** @cond */
/* GCC takes a const pointer to be read by the call, and would warn of an array not yet set. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define FERRY_NOT_READ(argument) __attribute__((access(none, argument)))
#else
#define FERRY_NOT_READ(argument)
#endif
/** @endcond */

/**
 * The function behind #FERRY_ARRAY. It fills in `storage` and returns it. If the rank or an extent
 * is not valid, the call that takes the view reports that.
 */
FERRY_API ferry_view *ferry_view_of(ferry_view *storage, const void *data, int device, int type,
                                    int rank, const int64_t *extent) FERRY_NOT_READ(2);

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

/** @cond */
#define FERRY_INTEGER_TYPE(c_type)                                                                 \
    (sizeof(c_type) == 2 ? FERRY_I16 : sizeof(c_type) == 4 ? FERRY_I32 : FERRY_I64)
#define FERRY_UNSIGNED_TYPE(c_type) (FERRY_INTEGER_TYPE(c_type) - FERRY_I8 + FERRY_U8)
#ifdef __STDC_NO_COMPLEX__
#define FERRY_COMPLEX_TYPES
#else
#define FERRY_COMPLEX_TYPES float _Complex : FERRY_C32, double _Complex : FERRY_C64,
#endif
/** @endcond */

/**
 * The type code, such as #FERRY_F64, of what a pointer points to. A type that has no code, such as
 * `long double`, does not compile.
 */
#define FERRY_TYPE_OF(ptr)                                                                         \
    _Generic(*(ptr),                                                                               \
        FERRY_COMPLEX_TYPES float: FERRY_F32,                                                      \
        double: FERRY_F64,                                                                         \
        char: FERRY_I8,                                                                            \
        signed char: FERRY_I8,                                                                     \
        unsigned char: FERRY_U8,                                                                   \
        short: FERRY_INTEGER_TYPE(short),                                                          \
        unsigned short: FERRY_UNSIGNED_TYPE(short),                                                \
        int: FERRY_INTEGER_TYPE(int),                                                              \
        unsigned: FERRY_UNSIGNED_TYPE(int),                                                        \
        long: FERRY_INTEGER_TYPE(long),                                                            \
        unsigned long: FERRY_UNSIGNED_TYPE(long),                                                  \
        long long: FERRY_I64,                                                                      \
        unsigned long long: FERRY_U64)

/** A pointer to the view of a dense row-major array. The last arguments are its extents. */
#define FERRY_ARRAY(ptr, device, ...)                                                              \
    ferry_view_of(&(ferry_view){.data = NULL}, (void *)(uintptr_t)(ptr), (device),                 \
                  FERRY_TYPE_OF(ptr), (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)),   \
                  (int64_t[]){__VA_ARGS__})

/**
 * Copies `n` elements, and evaluates `n` twice. The two element types must be the same, except that
 * one may be unsigned and the other signed.
 */
#define FERRY_COPY(dst, dst_device, src, src_device, n, stream)                                    \
    ferry_copy(FERRY_ARRAY(dst, dst_device, n), FERRY_ARRAY(src, src_device, n), (stream))

/** @cond */
#ifdef __STDC_NO_COMPLEX__
#define FERRY_COMPLEX_VALUES(value)
#else
#define FERRY_COMPLEX_VALUES(value)                                                                \
    float _Complex : &(float _Complex){(float _Complex)(value)},                                   \
                     double _Complex : &(double _Complex){(double _Complex)(value)},
#endif
/** @endcond */

/** A pointer to `value`, converted to the type that `ptr` points to. */
// clang-format off
#define FERRY_VALUE(ptr, value) \
    _Generic(*(ptr), FERRY_COMPLEX_VALUES(value) \
        float: &(float){(float)(value)}, \
        double: &(double){(double)(value)}, \
        char: &(char){(char)(value)}, \
        signed char: &(signed char){(signed char)(value)}, \
        unsigned char: &(unsigned char){(unsigned char)(value)}, \
        short: &(short){(short)(value)}, \
        unsigned short: &(unsigned short){(unsigned short)(value)}, \
        int: &(int){(int)(value)}, \
        unsigned: &(unsigned){(unsigned)(value)}, \
        long: &(long){(long)(value)}, \
        unsigned long: &(unsigned long){(unsigned long)(value)}, \
        long long: &(long long){(long long)(value)}, \
        unsigned long long: &(unsigned long long){(unsigned long long)(value)})
// clang-format on

/** Sets `n` elements to `value`. */
#define FERRY_FILL(ptr, device, n, value, stream)                                                  \
    ferry_fill(FERRY_ARRAY(ptr, device, n), FERRY_VALUE(ptr, value), (stream))

#endif
#endif
