typedef double real;
#define REAL_BYTES  8
#define REAL_TYPE   FERRY_F64
#define INTERPRETER double_interpreter

#include "kernels/cpu/arithmetic/vector.inc"

#include "kernels/cpu/arithmetic/interpreter.inc"

#include "kernels/cpu/arithmetic/blocks.inc"
