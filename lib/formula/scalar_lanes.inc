/* What the values of OPERATORS need, for single numbers of the type `lane`. */
#define NUMBER(constant)         ((lane)(constant))
#define CHOOSE(comparison, x, y) ((comparison) ? (x) : (y))
#define MAGNITUDE(x)             _Generic((x), float: __builtin_fabsf((float)(x)), double: __builtin_fabs(x))
#define ROOT(x)                  SQUARE_ROOT(x)
#define TO_SINGLE(x)             ((float)(x))
#define FUSED(x, y, z)           ((x) * (y) + (z))
