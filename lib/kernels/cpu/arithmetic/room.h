/* Where each thread of a pass keeps its slots. A few are on its stack. More are borrowed, since
   OMP_STACKSIZE may be as low as 64K. */
#ifndef FERRY_KERNELS_CPU_ARITHMETIC_ROOM_H
#define FERRY_KERNELS_CPU_ARITHMETIC_ROOM_H

#include "core/error.h"
#include "kernels/cpu/arithmetic/interpreter.h"
#include "kernels/shape.h"

enum { MAX_STACK_SLOTS = 20 }; /* 10 KiB, which serves all but long formulas */

struct room {
    int64_t slots;     /* a thread's */
    struct slot *lent; /* all threads', or null */
};

/* A pass may borrow once, so this also gets the `extra_bytes` that it needs for other things. */
static inline ferry_status room_borrow(struct room *room, int threads, struct lender *lender,
                                       int64_t extra_bytes, void **extra)
{
    const int64_t slots = room->slots > MAX_STACK_SLOTS ? threads * room->slots : 0;
    room->lent = *extra = NULL;
    if (!slots && !extra_bytes)
        return FERRY_OK;
    TRY(lender->scratch(lender, FERRY_HOST,
                        (size_t)slots * sizeof(struct slot) + (size_t)extra_bytes, extra));
    room->lent = slots ? *extra : NULL;
    *extra = (struct slot *)*extra + slots;
    return FERRY_OK;
}

/* Declares `name`, the slots of the thread that has share `part`. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a name
#define THREAD_SLOTS(name, room, part)                                                             \
    struct slot on_stack[(room).lent ? 1 : (room).slots];                                          \
    struct slot *const name = (room).lent ? (room).lent + (part) * (room).slots : on_stack
// NOLINTEND(bugprone-macro-parentheses)

#endif
