typedef double real;
typedef float other_real;
#define REAL_BYTES  8
#define REAL_TYPE   FERRY_F64
#define COMPILED    double_compiled
#define PRODUCTS    double_products
#define INTERPRETER double_interpreter

#include "kernels/cpu/arithmetic/vector.inc"

#include "kernels/cpu/arithmetic/compiled.inc"
#include "kernels/cpu/arithmetic/interpreter.inc"

#include "kernels/cpu/arithmetic/products.inc"
