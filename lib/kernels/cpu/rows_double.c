typedef double real;
typedef float other_real;
#define REAL_BYTES 8
#define ROWS       double_rows

#include "kernels/cpu/rows.inc"
