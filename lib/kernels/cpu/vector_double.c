typedef double real;
typedef float other_real;
#define REAL_BYTES 8
#define REAL_TYPE  FERRY_F64
#define SPECIALS   double_specials
#define PRODUCTS   double_products
#define MACHINE    double_machine

#include "kernels/cpu/vector.inc"

#include "kernels/cpu/machine.inc"
#include "kernels/cpu/special.inc"

#include "kernels/cpu/products.inc"
