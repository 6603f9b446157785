/* A product of matrices on a device, by the best means at hand. */
#ifndef FERRY_FORTRAN_DEVXLIB_GEMM_H
#define FERRY_FORTRAN_DEVXLIB_GEMM_H

/* A factor in each of the forms that BLAS takes. */
struct factor {
    float f32[2];
    double f64[2];
};

/* In the order of the vendors' codes. */
enum operation { PLAIN, TRANSPOSED, ADJOINT };

struct matrix {
    void *data;
    int leading;
    enum operation operation;
};

/* c = alpha a b + beta c. Neither `m` nor `n` is 0. */
struct product {
    int device, type;
    int m, n, k;
    struct factor alpha, beta;
    struct matrix a, b, c;
};

/* It is complete on return, and a failure stops the program. */
void multiply(const char *routine, const struct product *product);

#endif
