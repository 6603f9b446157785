/* An axis of two to four elements mostly counts components, as of a force. Such a row would fill no
   vector, and its sum would cost more to join than to take. So the program is written out for each
   component, as its user could have done, and the axis goes. */
#ifndef FERRY_FORMULA_UNROLL_H
#define FERRY_FORMULA_UNROLL_H

#include "formula/pass.h"

#include <ferry/base.h>

/* Changes the pass, which has no scalars yet, and the operand of each of its ports. `program` is
   the pass's, and is the caller's to free whether or not this succeeds. */
ferry_status unroll_components(union pass_storage *storage, struct program **program,
                               uint8_t *port_operand);

#endif
