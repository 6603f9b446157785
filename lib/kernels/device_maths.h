/* Comes first in every file that has device code. It says where formula/scalar_lanes.h must not do
   as on a CPU. */
#ifndef FERRY_KERNELS_DEVICE_MATHS_H
#define FERRY_KERNELS_DEVICE_MATHS_H

#if FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU

#include "core/inline.h"

#include <math.h>

#define LANES_FUSE 1

#if defined(FERRY_WITHOUT_MATHS) || (defined(__AMDGCN__) && !FERRY_DEVICE_MATHS)
/* A formula that would come here is refused. */
#define DEVICE_FUNCTION(name, x)     ((void)(x), NO_PLACE)
#define DEVICE_FUNCTION2(name, x, y) ((void)(x), (void)(y), NO_PLACE)
#else
/* The GPUs' libraries promise more than 4 units in the last place for some functions of floats. */
#define DEVICE_FUNCTION(name, x)     ((lane)name((double)(x)))
#define DEVICE_FUNCTION2(name, x, y) ((lane)name((double)(x), (double)(y)))
#endif

#ifndef __clang__
/* The pow of GCC's newlib forgets the sign of a negative number if the exponent is huge. */
INLINE double signed_pow(double x, double y)
{
    const union {
        double value;
        long long bits;
    } base = {x};
    const double size = pow(fabs(x), y);
    if (floor(y) != y)
        return x < 0 && x > -__builtin_inf() ? __builtin_nan("") : size;
    return floor(y / 2) == y / 2 || base.bits >= 0 ? size : -size;
}
#define pow(x, y) signed_pow(x, y)
#endif

#endif
#endif
