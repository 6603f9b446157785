/* From Fortran's descriptors to views. No data is touched. */
#ifndef FERRY_FORTRAN_DESCRIPTOR_H
#define FERRY_FORTRAN_DESCRIPTOR_H

#include "fortran/shim.h"

enum { BOX_RANK = 4 };

/* deviceXlib's range1, lbound1 and so on. Any of them may be null. */
struct box {
    const int *range[BOX_RANK], *lbound[BOX_RANK];
};

bool is_logical(const CFI_cdesc_t *array);

/* A type as a declaration would spell it. */
const char *type_text(int type);

static inline bool is_integer_type(int type)
{
    return type >= FERRY_I8 && type <= FERRY_I64;
}

static inline bool is_complex_type(int type)
{
    return type == FERRY_C32 || type == FERRY_C64;
}

bool is_empty(const ferry_view *view);

bool is_one_element(const ferry_view *view);

/* Describes an array as if it were on the host. Logicals get the type of a number of their width,
 * so the view may only be moved. */
ferry_status describe_data(const char *routine, const char *name, const CFI_cdesc_t *array,
                           ferry_view *view);

/* The same, for what must hold numbers. */
ferry_status describe(const char *routine, const char *name, const CFI_cdesc_t *array,
                      ferry_view *view);

/* As describe_data(), for the part of the array in a box. */
ferry_status describe_box(const char *routine, const char *name, const CFI_cdesc_t *array,
                          const struct box *box, ferry_view *view);

#endif
