/* Takes the caller's floating-point environment into a plain loop whose threads are a CPU's.
   SEND_FP goes before the loop, and the other two round each block's arithmetic. */
#ifndef FERRY_KERNELS_PLAIN_FP_H
#define FERRY_KERNELS_PLAIN_FP_H

#include "kernels/plain/loop.h"

#if !PLAIN_FOR_GPU

#include "core/fp_state.h"

/* As scalars, for the reason that send.h gives. */
union fp_words {
    uint64_t word[2];
    struct fp_state state;
};

#define SEND_FP                                                                                    \
    _Static_assert(sizeof(union fp_words) == 2 * sizeof(uint64_t), "it must fit the scalars");     \
    union fp_words caller = {{0}};                                                                 \
    caller.state = fp_save();                                                                      \
    const uint64_t fp_0 = caller.word[0], fp_1 = caller.word[1]
#define ENTER_FP                                                                                   \
    const union fp_words sent_fp = {{fp_0, fp_1}};                                                 \
    const struct fp_state own_fp = fp_adopt(sent_fp.state)
#define LEAVE_FP fp_restore(own_fp)

#else

/* The loops are also compiled for a device that has no such environment. */
#define SEND_FP  (void)0
#define ENTER_FP (void)0
#define LEAVE_FP (void)0

#endif
#endif
