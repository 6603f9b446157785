/* Checks and measures of views. `name` is the argument's name in messages. */
#ifndef FERRY_LAYOUT_VIEW_H
#define FERRY_LAYOUT_VIEW_H

#include <ferry/view.h>

#include <stdbool.h>

/* No view spans or holds more bytes, so sums of a few offsets cannot overflow. */
#define VIEW_MAX_BYTES ((int64_t)1 << 60)

static inline bool type_is_unsigned(int type)
{
    return type >= FERRY_U8 && type <= FERRY_U64;
}

static inline bool type_is_valid(int type)
{
    return (type >= FERRY_I8 && type <= FERRY_C64) || type_is_unsigned(type);
}

/* The signed twin of an unsigned type, and any other as it is. Kernels know only these. */
static inline int type_as_signed(int type)
{
    return type & (FERRY_U8 - FERRY_I8 - 1);
}

/* Of a valid type. */
static inline int32_t type_width(int type)
{
    static const int8_t widths[] = {0, 1, 2, 4, 8, 4, 8, 8, 16};
    return widths[type_as_signed(type)];
}

static inline bool type_is_floating(int type)
{
    return type >= FERRY_F32 && type <= FERRY_C64;
}

static inline bool type_is_complex(int type)
{
    return type == FERRY_C32 || type == FERRY_C64;
}

static inline bool type_is_single(int type)
{
    return type == FERRY_F32 || type == FERRY_C32;
}

/* Of a floating type. */
static inline int type_of_parts(int type)
{
    return type_is_single(type) ? FERRY_F32 : FERRY_F64;
}

const char *type_name(int type);

/* All that can be known without asking about its device. The rest need checked views. */
ferry_status view_check(const char *name, const ferry_view *view);

/* Signed and unsigned pass for one another. */
ferry_status view_check_same_type(const char *a_name, const ferry_view *a, const char *b_name,
                                  const ferry_view *b);
ferry_status view_check_same_extents(const char *a_name, const ferry_view *a, const char *b_name,
                                     const ferry_view *b);

int64_t view_count(const ferry_view *view);

/* The bytes from a view's lowest address to its highest; none if it is empty. */
struct span {
    char *start;
    int64_t bytes;
};

struct span view_span(const ferry_view *view);

#endif
