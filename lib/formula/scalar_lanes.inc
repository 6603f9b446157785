/* What the values of OPERATORS need, for single numbers of the type `lane`. */
#define NUMBER(constant)         ((lane)(constant))
#define CHOOSE(comparison, x, y) ((comparison) ? (x) : (y))
#define MAGNITUDE(x)             _Generic((x), float: __builtin_fabsf((float)(x)), double: __builtin_fabs(x))
#define ROOT(x)                  SQUARE_ROOT(x)
#define TO_SINGLE(x)             ((float)(x))
#ifdef LANES_FUSE
#define FUSED FUSED_EXACTLY
#else
#define FUSED(x, y, z) ((x) * (y) + (z))
#endif

#undef FUNCTION
#undef FUNCTION2
#ifdef DEVICE_FUNCTION
#define FUNCTION  DEVICE_FUNCTION
#define FUNCTION2 DEVICE_FUNCTION2
#else
#define FUNCTION(name, x)     _Generic((x), float: name##f, double: (name))(x)
#define FUNCTION2(name, x, y) _Generic((x), float: name##f, double: (name))(x, y)
#endif
