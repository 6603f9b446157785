typedef float real;
typedef double other_real;
#define REAL_BYTES  4
#define REAL_TYPE   FERRY_F32
#define COMPILED    float_compiled
#define PRODUCTS    float_products
#define INTERPRETER float_interpreter

#include "kernels/cpu/arithmetic/vector.inc"

#include "kernels/cpu/arithmetic/compiled.inc"
#include "kernels/cpu/arithmetic/interpreter.inc"

#include "kernels/cpu/arithmetic/products.inc"
