/* What single copies and batches share. */
#ifndef FERRY_FORTRAN_SHIM_COPY_H
#define FERRY_FORTRAN_SHIM_COPY_H

#include "fortran/shim/operand.h"

/* Makes `dst` and `src` the first two operands of a call, and checks that they match once `src` is
 * permuted by `dims`, which may be null. */
ferry_status call_add_pair(struct call *call, const CFI_cdesc_t *dst, const CFI_cdesc_t *src,
                           const CFI_cdesc_t *dims, const struct place *dst_on,
                           const struct place *src_on);

/* ferry_copy, which ferry-devxlib also calls from C. */
EXPORTED void ferry_f_copy(const CFI_cdesc_t *dst, const CFI_cdesc_t *src, BOX_PARAMETERS,
                           const struct place *dst_on, const struct place *src_on,
                           ferry_stream *const *stream, int *stat);

#endif
