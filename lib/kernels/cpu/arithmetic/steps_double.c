typedef double real;
#define REAL_BYTES 8
#define REAL_TYPE  FERRY_F64
#define STEPS      double_steps

#include "kernels/cpu/arithmetic/steps.inc"
