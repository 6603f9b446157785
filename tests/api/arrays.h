/* Arrays for the tests of arithmetic: a view on a device, and a host image of its whole block. */
#ifndef FERRY_TESTS_BLAS_ARRAYS_H
#define FERRY_TESTS_BLAS_ARRAYS_H

#include "support/support.h"

#include <complex.h>
#include <math.h>
#include <stdbool.h>

/* The type of the reference arithmetic. */
typedef long double complex exact;

struct shape {
    int rank;
    int64_t extent[FERRY_MAX_RANK];
};

struct array {
    ferry_view view;
    int64_t count;
    char *block, *image;
    size_t bytes;
};

extern const int floating_types[4];

bool is_complex(int type);
int real_type(int type);
int other_precision(int type);
long double epsilon(int type);

/* CMPLXL, which glibc defines only for GCC. Unlike re + im * I, it keeps infinities apart. */
exact pair(long double re, long double im);
exact rounded(int type, exact value);
long double magnitude(exact value);

/* Runs `test` on the host, and on the test device if that is another. */
void on_host_and_device(void (*test)(int device));

/* Defines the cmocka case that does so. */
#define ON_BOTH(name, test)                                                                        \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        on_host_and_device(test);                                                                  \
    }

/* Lengths on both sides of each edge of a vector, an unrolled loop, a block, a thread or a team. */
size_t edge_lengths(const int64_t **lengths);

struct shape random_shape(struct rng *rng);

/* Both are filled from [-1, 1), and uploaded. The first starts `skip` real numbers into an aligned
   block; the second has its axes shuffled, padded, stepped and reversed at random. */
struct array dense_array(struct rng *rng, int device, int type, int64_t count, int skip);
struct array strided_array(struct rng *rng, int device, int type, const struct shape *shape);
void array_free(struct array *array);

/* These use the image. Positions have axis 0 fastest. */
exact array_get(const struct array *array, int64_t position);
void array_set(struct array *array, int64_t position, exact value);
void array_fill(struct array *array, exact value);
void array_upload(const struct array *array);

/* Downloads the block into the image, and fails if a byte outside the elements has changed. */
void array_download(struct array *array);

/* Fails if the block differs from the image. */
void assert_unchanged(const struct array *array);

/* Each part is within `tolerance`, or is the same infinity, or both are NaN. */
#define assert_near(got, expected, tolerance)                                                      \
    check_near(got, expected, tolerance, __FILE__, __LINE__)
void check_near(exact got, exact expected, long double tolerance, const char *file, int line);

#endif
