typedef float real;
typedef double other_real;
#define REAL_BYTES 4
#define ROWS       float_rows

#include "kernels/cpu/rows.inc"
