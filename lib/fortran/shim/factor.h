/* Factors: numbers that the call copies, and ratios that the work reads when it runs. */
#ifndef FERRY_FORTRAN_SHIM_FACTOR_H
#define FERRY_FORTRAN_SHIM_FACTOR_H

#include "fortran/shim/operand.h"

/* The parts of a ratio are operands of the call, so their device is settled with the rest. */
struct factor {
    double real, imag;
    ferry_view *parts[2];
    ferry_scalar scalar;
};

/* Whether it is what ferry_ratio gave. */
bool is_ratio(const CFI_cdesc_t *given);

/* Comes before the host reads a number. It waits for a stream that may write the
 * number, and refuses a mapped one whose copies differ, unless `on` names the host. */
ferry_status await_number(const struct call *call, const char *name, const CFI_cdesc_t *given,
                          const struct place *on);

/* Takes a number that `type` can hold, or a ratio. `on` is the call's place, or null. */
ferry_status add_factor(struct call *call, const char *name, const CFI_cdesc_t *given, int type,
                        const struct place *on, struct factor *factor);

/* Sets `scalar`, after call_settle(). */
ferry_status make_scalar(struct factor *factor);

#endif
