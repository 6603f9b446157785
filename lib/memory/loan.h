/* The lender that kernels are given: it takes from the pools and the constants, and keeps count. */
#ifndef FERRY_MEMORY_LOAN_H
#define FERRY_MEMORY_LOAN_H

#include "kernels/shape.h"
#include "memory/constant.h"
#include "memory/memory.h"

struct loan {
    struct lender lender;
    struct scratch scratch;
    struct constant *constant[2];
};

/* Pinned scratch that both the host and the device's kernels can use, or none if the device has no
   such memory. For a few bytes, it saves a transfer and its wait. */
ferry_status scratch_take_visible(int device, size_t bytes, struct scratch *scratch);

extern const struct loan new_loan;

void loan_repay_all(struct loan *loan);

static inline void loan_repay(struct loan *loan)
{
    if (loan->scratch.block || loan->constant[0])
        loan_repay_all(loan);
}

#endif
