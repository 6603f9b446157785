typedef float real;
#define REAL_BYTES  4
#define REAL_TYPE   FERRY_F32
#define INTERPRETER float_interpreter

#include "kernels/cpu/arithmetic/vector.inc"

#include "kernels/cpu/arithmetic/interpreter.inc"

#include "kernels/cpu/arithmetic/blocks.inc"
