/* Prints a stage of a program as C. The text defines some macros, includes the file that SKELETON
 * names, and undefines them. No name or text of the formula's is in it. For AXPY of floats:
 *
 *     #define STEP_NAME axpy_f32
 *     #define STEP_NUMBER 1
 *     #define STEP_BYTES 4                    the size of a `lane`, in which it computes
 *     #define STEP_SCALARS 1
 *     #define STEP_REDUCTIONS 0
 *     #define STEP_KIND REDUCE_SUM            of all its reductions
 *     #define STEP_PARTS 0                    the doubles that their totals take
 *     #define STEP_SEARCHES 0                 1 if that is REDUCE_LARGEST
 *     #define STEP_FOR_MATRICES 0             1 if it is worth loops of its own for many results
 *     #define STEP_PORTS(X) X(0, float, 1, 1, 1) X(1, float, 1, 1, 0)
 *     #define STEP_WRITES 1
 *     #define STEP_LOAD(k) \
 *         const lane r0_##k = LOAD(k, 0, float, 1, 0); \
 *         const lane r1_##k = LOAD(k, 1, float, 1, 0);
 *     #define STEP_WORK(k) { \
 *         const lane v0 = FUSED(SCALAR(0), r1_##k, r0_##k); \
 *         STORE(k, 0, float, 1, v0, v0); \
 *     }
 *
 * A port is X(port, type of a part, parts, reads, writes). `k` tells apart the elements that a
 * skeleton has in flight, so that it can load several before it stores any. A skeleton defines the
 * type `lane`, the macros that operators.h lists, and these:
 *
 *     LOAD(k, port, type, parts, part)        STORE(k, port, type, parts, re, im)
 *     SCALAR(part)                            the scalars' parts are numbered in turn
 *     TAKE(k, reduction, a)                   TAKE_PRODUCT(k, reduction, a, b)
 *     TOTAL(reduction)                        in a finish
 */
#ifndef FERRY_FORMULA_EMIT_H
#define FERRY_FORMULA_EMIT_H

#include "formula/kernel.h"

#include <stdio.h>

struct step_heading {
    const char *name;
    int number;
    bool for_matrices;
};

void emit_step(FILE *out, const struct program *program, const struct stage *stage,
               struct step_heading heading);

/* A whole program, for one class of layout. It has STEP_BYTES, STEP_SCALARS and STEP_REDUCTIONS;
 * the loop's STEP_PORTS, STEP_WRITES, STEP_LOAD and STEP_WORK; the finish's, as FINISH_PORTS and so
 * on; and these:
 *
 *     KERNEL_RANK, KERNEL_REDUCED       as in struct layout_class
 *     KERNEL_FIXED, KERNEL_LEADERS      likewise
 *     KERNEL_ALONG, KERNEL_ACROSS       likewise
 *     KERNEL_RECORDS, KERNEL_COMPONENTS, KERNEL_WRITTEN_RECORDS      likewise
 *     KERNEL_RATIOS                     a bit for each scalar that is one
 *     KERNEL_LOADS, KERNEL_OPERATIONS   how long the loop is
 *     KERNEL_FUNCTIONS                  as in struct program
 *     KERNEL_SCALARS(X)                 X(scalar, real part, imaginary part)
 *     KERNEL_TOTALS(X)                  X(reduction, kind)
 *     KERNEL_TAKES(X)                   X(number, reduction) for each TAKE of the loop
 *
 * Its skeleton also defines:
 *
 *     POSITION(k, port)                 FETCH(port, failure, type, part, place)
 *     FETCH_LISTED(port, failure, type, part, place, list, its type, its value, origin, extent,
 *                  stride)              the same, where the place is (list - origin) * stride, and
 *                                       the address of the port `extent` is the axis's
 *     ROUNDED(product)                  no compiler may fuse it with a sum
 *     ARGUMENT(x)                       no compiler may work out a function of it in its own way
 */
void emit_kernel(FILE *out, const struct program *program, const struct layout_class *layout,
                 uint32_t ratios);

#endif
