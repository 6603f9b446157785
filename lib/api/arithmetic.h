/* From a named call on views to its pass. */
#ifndef FERRY_API_ARITHMETIC_H
#define FERRY_API_ARITHMETIC_H

#include "api/operands.h"
#include "core/entry.h"
#include "formula/named.h"

/* A public call's arguments. Those that it does not have are zero. */
struct named_call {
    enum named name;
    struct operand operand[3]; /* in the order of its ports */
    unsigned flags;
    bool serial; /* as in a pass */
    const ferry_scalar *alpha, *beta;
    const ferry_view *result;
};

ferry_status submit_named(const struct named_call *call, ferry_stream *stream);

#endif
