typedef float real;
typedef double other_real;
#define REAL_BYTES 4
#define REAL_TYPE  FERRY_F32
#define SPECIALS   float_specials
#define PRODUCTS   float_products
#define MACHINE    float_machine

#include "kernels/cpu/vector.inc"

#include "kernels/cpu/machine.inc"
#include "kernels/cpu/special.inc"

#include "kernels/cpu/products.inc"
