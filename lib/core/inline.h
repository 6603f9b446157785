#ifndef FERRY_CORE_INLINE_H
#define FERRY_CORE_INLINE_H

/* For all that a kernel calls, and for code that must see its caller's constants. On a GPU a real
   call would put its arguments in a stack frame. */
#define INLINE static inline __attribute__((always_inline))

#endif
