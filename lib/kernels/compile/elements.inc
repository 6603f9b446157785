/* What emit.h asks of a skeleton that works on single numbers. The skeleton has `one`, which no
   compiler knows to be 1, and at_p for each port. It defines OFFSET(k, p, width), the bytes from
   there to an element, and OBJECT(type, address). */
#include "formula/scalar_lanes.inc"

// NOLINTBEGIN(bugprone-macro-parentheses): they are names and types
#define PLACE_OF(k, p, width) (at_##p + (uintptr_t)OFFSET(k, p, width))
#if GPU_CODE
#define PART_AT(k, p, type, parts, part)                                                           \
    OBJECT(type, PLACE_OF(k, p, (parts) * (int64_t)sizeof(type)) + (part) * sizeof(type))
#else
/* Clang would gather a dense row whose addresses are sums of integers. */
#define PART_AT(k, p, type, parts, part)                                                           \
    OBJECT(type, (char *)at_##p + (OFFSET(k, p, (parts) * (int64_t)sizeof(type))) +                \
                     (part) * sizeof(type))
#endif

#define SCALAR(part)                  ((lane)scalar_##part)
#define LOAD(k, p, type, parts, part) (lane) PART_AT(k, p, type, parts, part)
#define STORE(k, p, type, parts, re, im)                                                           \
    if ((parts) == 2)                                                                              \
        PART_AT(k, p, type, parts, 1) = (type)(im);                                                \
    PART_AT(k, p, type, parts, 0) = (type)(re)
#define POSITION(k, p)                       ((lane)(int64_t)PLACE_OF(k, p, 0))
#define FETCH(p, failure, type, part, place) fetch_number(at_##p, place, type, part, at_##failure)
#define FETCH_LISTED(p, failure, type, part, place, list, list_type, value, origin, extent,        \
                     stride)                                                                       \
    (sizeof(list_type) == 4 ? fetch_element(at_##p, (int64_t)(int32_t)(value) - (origin),          \
                                            at_##extent, stride, type, part, at_##failure)         \
                            : FETCH(p, failure, type, part, place))
#define ARGUMENT(x) ((x) * (lane)one)

/* GCC leaves NVIDIA's assembler free to fuse, whatever it is told itself. */
#if FERRY_OFFLOAD_NVIDIA && !defined(__clang__)
#define ROUNDED(product) ((product) * (lane)one)
#else
#define ROUNDED(product) (product)
#endif

#define NAME_KIND(r, kind)  const enum reduction kind_##r = kind;
#define OPEN_TOTAL(r, kind) double total_##r = partial_empty(kind).first;
#define JOINED(kind, total, more)                                                                  \
    partial_join(kind, (struct partial){total, 0, 0}, (struct partial){more, 0, 0}).first
#define TOTAL(r) total_##r
// NOLINTEND(bugprone-macro-parentheses)
