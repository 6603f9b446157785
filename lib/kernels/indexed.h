/* A gather or a scatter, checked and planned: what a stream queues and a shape runs. */
#ifndef FERRY_KERNELS_INDEXED_H
#define FERRY_KERNELS_INDEXED_H

#include "formula/factor.h"
#include "layout/nest.h"

/* The operands in the nest: the side that is visited in order, the side that is looked up, and the
   index. The looked-up side stands still along the indexed axis, and the index along the others. */
enum { IN_ORDER, LOOKED_UP, INDEX };

enum indexed_kind { GATHER, SCATTER, SCATTER_ADD };

struct indexed {
    enum indexed_kind kind;
    int32_t device, type; /* a floating type, which may stand in for an integer of its width */
    bool scaled;          /* if not, the bits of an element move unchanged */
    bool conjugate;
    bool trusted; /* the indices are not checked */
    struct factor alpha;

    const char *index; /* entry 0 */
    int64_t index_count, index_stride;
    int32_t index_width;
    int64_t base, extent, pitch; /* of the looked-up side's indexed axis */

    struct nest nest;
};

/* An entry less the base: unsigned, so that one comparison tests both ends of the range. */
INLINE uint64_t index_offset(const char *entry, int32_t width, int64_t base)
{
    const int64_t value = width == 4 ? *(const int32_t *)entry : *(const int64_t *)entry;
    return (uint64_t)value - (uint64_t)base;
}

/* NVIDIA's atomic addition of floats takes subnormal numbers for zero. That cannot change a sum
   with a larger term than this, and add_tiny_float is for the others. */
INLINE bool is_tiny_float(float term)
{
    return __builtin_fabsf(term) < 0x1p-100F;
}

INLINE void add_tiny_float(void *address, float term)
{
    uint32_t *const bits = address;
    for (uint32_t seen = 0, expected = 1; seen != expected;) {
        const union {
            uint32_t bits;
            float value;
        } before = {expected = seen}, after = {.value = before.value + term};
        seen = __sync_val_compare_and_swap(bits, expected, after.bits);
    }
}

/* A factor with no imaginary part never mixes an element's two parts. */
INLINE struct number scaled_element(struct number alpha, struct number value, bool conjugate)
{
    const double im = conjugate ? -value.im : value.im;
    if (alpha.im == 0)
        return (struct number){alpha.re * value.re, alpha.re * im};
    return (struct number){alpha.re * value.re - alpha.im * im,
                           alpha.re * im + alpha.im * value.re};
}

#endif
