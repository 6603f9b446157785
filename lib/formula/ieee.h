/* Stops a build whose options would change results. */
#if __FINITE_MATH_ONLY__ || defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) ||             \
    defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "Ferry needs IEEE arithmetic: it would give wrong results with fast-math options."
#endif
