/* All steps that compute in the type `real`, for this compilation's vectors. */
#include "core/arithmetic.h"
#include "kernels/cpu/arithmetic/compiled.h"
#include "kernels/cpu/arithmetic/vector.inc"
#include "kernels/cpu/direction.h"

typedef vector lane;

#include "kernels/cpu/arithmetic/ports.inc"
#include "kernels/cpu/arithmetic/step_terms.inc"
#include "kernels/cpu/arithmetic/vector_lanes.inc"

/* Facts of the step in hand. */
// NOLINTBEGIN(bugprone-macro-parentheses): each is one term of a sum
#define PORT_IS_COMPLEX(port, type, parts, reads, writes) || (parts) == 2
#define PORT_COUNTS(port, type, parts, reads, writes)     +1
#define LEAD_BYTES(port, type, parts, reads, writes)                                               \
    +((port) == 0) * (int64_t)sizeof(type) * (parts)
#define LEAD_STREAMS(port, type, parts, reads, writes)                                             \
    || ((port) == 0 && !(reads) && sizeof(type) == REAL_BYTES)
// NOLINTEND(bugprone-macro-parentheses)
#define HAS_PAIRS  (0 STEP_PORTS(PORT_IS_COMPLEX))
#define PORTS      (0 STEP_PORTS(PORT_COUNTS))
#define LEAD_WIDTH (0 STEP_PORTS(LEAD_BYTES))
#define CAN_STREAM (0 STEP_PORTS(LEAD_STREAMS))

/* What emit.h asks for. They see `row`, `terms`, and `count` elements from `first` on. */
#define ADDRESS(port, type, parts) (row->at[port] + first * (int64_t)sizeof(type) * (parts))
#define SCALAR(part)               row->scalar[part]
#define LOAD(k, port, type, parts, part)                                                           \
    ((port) && row->others_are_still                                                               \
         ? splat(((const type *)row->at[port])[part])                                              \
         : load_part(ADDRESS(port, type, parts), TYPE_CODE(type), parts, part, count, HAS_PAIRS))
#define STORE(k, port, type, parts, re, im)                                                        \
    store_parts(ADDRESS(port, type, parts), TYPE_CODE(type), parts, re, im, count, HAS_PAIRS,      \
                (port) == 0 && row->streams)
#define TAKE_AS(r, a, b, is_product)                                                               \
    take(row, terms, STEP_KIND, r, a, b, is_product, elements_of_lanes(HAS_PAIRS), first, count)
#define TAKE(k, r, a)            TAKE_AS(r, a, a, false)
#define TAKE_PRODUCT(k, r, a, b) TAKE_AS(r, a, b, true)

#define PREFETCH_PORT(port, type, parts, reads, writes)                                            \
    if (reads)                                                                                     \
        prefetch_ahead(ADDRESS(port, type, parts), count *(int64_t)sizeof(type) * (parts));

#define SKELETON "kernels/cpu/arithmetic/skeleton.inc"
#include "emitted/loops.inc"

#if REAL_BYTES == 4
#define OWN_4(...) __VA_ARGS__,
#define OWN_8(...)
#else
#define OWN_4(...)
#define OWN_8(...) __VA_ARGS__,
#endif
#define ROW_ENTRY(number, name, bytes) OWN_##bytes([number] = {.row = row_##name})
#define MATRIX_ENTRY(number, name, bytes)                                                          \
    OWN_##bytes([number] = {row_##name, along_##name, across_##name})

const struct step_kernels ISA_NAME(STEPS)[STEP_NUMBERS] = {
    EACH_STEP(ROW_ENTRY, ROW_ENTRY, MATRIX_ENTRY)};
