typedef float real;
#define REAL_BYTES 4
#define REAL_TYPE  FERRY_F32
#define STEPS      float_steps

#include "kernels/cpu/arithmetic/steps.inc"
