#include "memory/loan.h"

#include "core/error.h"
#include "memory/registry.h"

ferry_status scratch_take_visible(int device, size_t bytes, struct scratch *scratch)
{
    *scratch = (struct scratch){0};
    if (!raw_memory_pinned_is_visible(device))
        return FERRY_OK;
    TRY(scratch_take(device, FERRY_MEM_PINNED, bytes, scratch));
    const struct block *const block = scratch->block;
    if (block && block->raw.from_libc)
        scratch_give_back(scratch);
    return FERRY_OK;
}

static ferry_status lend_scratch(struct lender *self, int device, size_t bytes, void **out)
{
    struct loan *const loan = (struct loan *)self;
    TRY(scratch_take(device, FERRY_MEM_DEVICE, bytes, &loan->scratch));
    *out = loan->scratch.data;
    return FERRY_OK;
}

static ferry_status lend_visible(struct lender *self, int device, size_t bytes, void **out)
{
    struct loan *const loan = (struct loan *)self;
    TRY(scratch_take_visible(device, bytes, &loan->scratch));
    *out = loan->scratch.data;
    return FERRY_OK;
}

static ferry_status lend_constant(struct lender *self, int device, const void *data, size_t bytes,
                                  const void **out)
{
    struct loan *const loan = (struct loan *)self;
    return constant_hold(device, data, bytes, &loan->constant[loan->constant[0] != NULL], out);
}

const struct loan new_loan = {.lender = {lend_scratch, lend_visible, lend_constant}};

void loan_repay_all(struct loan *loan)
{
    scratch_give_back(&loan->scratch);
    for (int i = 0; i < 2 && loan->constant[i]; i++)
        constant_release(loan->constant[i]);
}
