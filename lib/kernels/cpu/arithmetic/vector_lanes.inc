/* What the values of OPERATORS need, for vectors of the type `lane`, of either precision. */
#define LANE_BITS        __typeof__((lane){0} == (lane){0})
#define NUMBER(constant) ((__typeof__((lane){0}[0]))(constant) - (lane){0})
#define CHOOSE(comparison, x, y)                                                                   \
    ((lane)(((LANE_BITS)(x) & (comparison)) | ((LANE_BITS)(y) & ~(comparison))))
#define MAGNITUDE(x)   ((lane)((LANE_BITS)(x) & ~(LANE_BITS) - NUMBER(0)))
#define ROOT(x)        ((lane)square_root((vector)(x)))
#define TO_SINGLE(x)   ((lane)to_single((vector)(x)))
#define FUSED(x, y, z) ((lane)multiply_add((vector)(x), (vector)(y), (vector)(z)))
#undef FUNCTION
#undef FUNCTION2
#define FUNCTION(name, x)     ((lane)SCOPED(vector_##name)((vector)(x)))
#define FUNCTION2(name, x, y) ((lane)SCOPED(vector_##name)((vector)(x), (vector)(y)))
