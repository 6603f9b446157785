/* The same small calls, made through each interface. from_fortran.f90 repeats these declarations.
 */
#ifndef FERRY_BENCH_CALLS_CALLS_H
#define FERRY_BENCH_CALLS_CALLS_H

#include <stdint.h>

// NOLINTNEXTLINE(performance-enum-size): C reads it too
enum { UPLOAD, COPY, AXPY, DOT, FORMULA, CALLS, ELEMENTS = 64 };

/* Each array has ELEMENTS double complex numbers. */
struct calls {
    void *host;
    void *x, *y; /* on the device; for the layer, mapped host arrays */
    int device, which;
    double result[2]; /* of the dot */
};

#ifdef __cplusplus
extern "C" {
#endif
void call_from_cpp(void *context, int64_t repeats);
void call_from_module(void *context, int64_t repeats);
void call_from_layer(void *context, int64_t repeats);
#ifdef __cplusplus
}
#endif

#endif
