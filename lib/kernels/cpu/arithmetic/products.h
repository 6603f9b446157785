/* The compiled kernel for formulas that only sum products of two arrays, or of one with itself: dot
   products, squared norms, and a matrix times a vector. It forms the four sums of a part of one
   array times a part of the other, and the program's instructions say which total gets each. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_PRODUCTS_H
#define FERRY_KERNELS_CPU_ARITHMETIC_PRODUCTS_H

#include "formula/pass.h"
#include "kernels/cpu/launch.h"

/* Rows that are read together. A core gets more from memory by several streams than by one. */
enum { MAX_PRODUCT_ROWS = 16, PRODUCT_RESULTS = 4 };

enum part_product { RE_RE, IM_IM, RE_IM, IM_RE, PART_PRODUCTS }; /* port 0's part first */

struct products {
    int takes; /* 0 if the kernel does not apply */
    struct {
        uint8_t reduction, product;
        bool negative;
    } take[PART_PRODUCTS];
    int other; /* the second array's port */
    bool is_complex, crosses;
    bool other_is_still; /* along a run */
    int64_t pitch;       /* as in struct interpreter */
};

/* Goes along `count` adjacent elements of some rows, which are `step` bytes apart in each port. */
typedef void product_kernel(const struct products *products, const char *a, const char *b,
                            const int64_t *step, int64_t rows, int64_t count, double *totals);

struct product_kernels {
    /* A row is the terms of one result. There is one, or PRODUCT_RESULTS that share the second
     * array. */
    product_kernel *along;
    /* A row is one term of each result. There are at most `rows`. */
    product_kernel *across;
    int rows;
};

extern const struct product_kernels ISA_ALL(float_products), ISA_ALL(double_products);

static inline const struct product_kernels *product_kernels_of(const struct program *program)
{
    return program->single ? ISA_PICK(float_products) : ISA_PICK(double_products);
}

/* For runs along `inner`. */
void products_of(struct products *products, const struct program *program,
                 const struct pass_axis *inner, bool across);

#endif
