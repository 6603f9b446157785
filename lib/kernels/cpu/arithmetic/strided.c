/* The maps and sums on single elements, for arrays that are not dense. Packing those first would
   cost more than their arithmetic does. */
#include "kernels/cpu/arithmetic/compiled.h"

#include "formula/scalar_lanes.inc"

#define ELEMENT(port, type)              ((type *)(address[port] + i * step[port]))
#define SCALAR(part)                     scalar[part]
#define LOAD(k, port, type, parts, part) ELEMENT(port, const type)[part]
#define STORE(k, port, type, parts, re, im)                                                        \
    ELEMENT(port, type)[(parts) - 1] = (type)(im), ELEMENT(port, type)[0] = (type)(re)
/* Sums are doubles at once, so those of floats stay in range. */
#define TAKE(k, r, a)            sum[r] += (a)
#define TAKE_PRODUCT(k, r, a, b) sum[r] += (double)(a) * (b)
#define OPEN_PORT(port, ...)     address[port] = at[port], step[port] = stride[port];

#define SKELETON "kernels/cpu/arithmetic/strided.inc"
#include "emitted/loops.inc"

#define ENTRY(number, name, bytes) [number] = HAS_STRIDED_##name ? strided_##name : NULL,

strided_kernel *const ISA_NAME(strided_steps)[STEP_NUMBERS] = {EACH_STEP(ENTRY, ENTRY, ENTRY)};
