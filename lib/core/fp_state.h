/* A thread's floating-point environment: rounding, flushing to zero, traps and raised flags. Work
   carries its caller's to whichever thread runs it. */
#ifndef FERRY_CORE_FP_STATE_H
#define FERRY_CORE_FP_STATE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__

/* fegetenv also stores the x87 unit's whole state, which takes longer than a short AXPY. */
struct fp_state {
    uint32_t sse;
    uint16_t x87;
};

enum { SSE_ROUNDING = 0x6000, SSE_TRAPS_MASKED = 0x1f80, X87_TRAPS_MASKED = 0x3f };

static inline struct fp_state fp_save(void)
{
    struct fp_state state;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(state.sse), "=m"(state.x87) : : "memory");
    return state;
}

static inline void fp_restore(struct fp_state state)
{
    const struct fp_state now = fp_save();
    if (now.sse != state.sse)
        __asm__ volatile("ldmxcsr %0" : : "m"(state.sse) : "memory");
    /* An old x87 flag would trap as soon as it is unmasked. */
    if (now.x87 != state.x87)
        __asm__ volatile("fnclex; fldcw %0" : : "m"(state.x87) : "memory");
}

/* Turns the traps off, and gives the state to restore. */
static inline struct fp_state fp_hold(void)
{
    const struct fp_state before = fp_save();
    if (~before.sse & SSE_TRAPS_MASKED || ~before.x87 & X87_TRAPS_MASKED)
        fp_restore((struct fp_state){before.sse | SSE_TRAPS_MASKED,
                                     (uint16_t)(before.x87 | X87_TRAPS_MASKED)});
    return before;
}

static inline bool fp_rounds_to_nearest(void)
{
    return !(fp_save().sse & SSE_ROUNDING);
}

#else

#include <fenv.h>

struct fp_state {
    fenv_t environment;
};

static inline struct fp_state fp_save(void)
{
    struct fp_state state;
    (void)fegetenv(&state.environment);
    return state;
}

static inline void fp_restore(struct fp_state state)
{
    (void)fesetenv(&state.environment);
}

static inline struct fp_state fp_hold(void)
{
    struct fp_state before;
    (void)feholdexcept(&before.environment);
    return before;
}

static inline bool fp_rounds_to_nearest(void)
{
    return fegetround() == FE_TONEAREST;
}

#endif

/* Takes on another thread's state, and gives this one's to restore. */
static inline struct fp_state fp_adopt(struct fp_state state)
{
    const struct fp_state own = fp_save();
    fp_restore(state);
    return own;
}

#endif
