! Includes TEMPLATE once for each element type.

#define ELEMENT integer(c_int8_t)
#define NAMED(name) JOIN(name,_i8)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT integer(c_int16_t)
#define NAMED(name) JOIN(name,_i16)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT integer(c_int32_t)
#define NAMED(name) JOIN(name,_i32)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT integer(c_int64_t)
#define NAMED(name) JOIN(name,_i64)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT real(c_float)
#define NAMED(name) JOIN(name,_f32)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT real(c_double)
#define NAMED(name) JOIN(name,_f64)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT complex(c_float_complex)
#define NAMED(name) JOIN(name,_c32)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#define ELEMENT complex(c_double_complex)
#define NAMED(name) JOIN(name,_c64)
#include TEMPLATE
#undef ELEMENT
#undef NAMED

#undef TEMPLATE
