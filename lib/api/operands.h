/* The checks that all arithmetic shares. Each name is the argument's, for messages. */
#ifndef FERRY_API_OPERANDS_H
#define FERRY_API_OPERANDS_H

#include <ferry/elementwise.h>

struct operand {
    const char *name;
    const ferry_view *view;
};

ferry_status check_flags(unsigned flags, unsigned allowed);
ferry_status check_floating(struct operand operand);
ferry_status check_aligned(const char *name, const ferry_view *view);

/* Each is valid, aligned, and on the first one's device. `written` has a bit for each output. */
ferry_status check_operands(const struct operand *operands, int count, unsigned written);

ferry_status check_scalar_alone(const char *name, const ferry_scalar *scalar);

/* As that, and it suits the first operand's type and device, and lies in no output. */
ferry_status check_scalar(const char *name, const ferry_scalar *scalar,
                          const struct operand *operands, unsigned written);

#endif
