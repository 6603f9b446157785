typedef float real;
typedef double other_real;
#define REAL_BYTES 4
#define REAL_TYPE  FERRY_F32
#define SPECIALS   float_specials
#define MACHINE    float_machine

#include "kernels/cpu/vector.inc"

#include "kernels/cpu/machine.inc"
#include "kernels/cpu/special.inc"
