/* What the values of OPERATORS need, for single numbers of the type `lane`. */
#define NUMBER(constant)         ((lane)(constant))
#define CHOOSE(comparison, x, y) ((comparison) ? (x) : (y))
#define MAGNITUDE(x)             _Generic((x), float: __builtin_fabsf((float)(x)), double: __builtin_fabs(x))
#define ROOT(x)                  SQUARE_ROOT(x)
#define TO_SINGLE(x)             ((float)(x))
#define FUSED(x, y, z)           ((x) * (y) + (z))

#undef FUNCTION
#undef FUNCTION2
#if defined(FERRY_WITHOUT_MATHS) || (defined(__AMDGCN__) && !FERRY_DEVICE_MATHS)
/* A formula that would come here is refused. */
#define FUNCTION(name, x)     ((void)(x), NO_PLACE)
#define FUNCTION2(name, x, y) ((void)(x), (void)(y), NO_PLACE)
#elif FERRY_OFFLOAD && !FERRY_OFFLOAD_CPU
/* The GPUs' libraries promise more than 4 units in the last place for some functions of floats. */
#define FUNCTION(name, x)     ((lane)name((double)(x)))
#define FUNCTION2(name, x, y) ((lane)name((double)(x), (double)(y)))
#else
#define FUNCTION(name, x)     _Generic((x), float: name##f, double: (name))(x)
#define FUNCTION2(name, x, y) _Generic((x), float: name##f, double: (name))(x, y)
#endif
