/* From Fortran's descriptors to views. No data is touched. */
#ifndef FERRY_FORTRAN_SHIM_DESCRIPTOR_H
#define FERRY_FORTRAN_SHIM_DESCRIPTOR_H

#include <string.h>

#include "fortran/shim/shim.h"

enum { BOX_RANK = 4 };

/* deviceXlib's range1, lbound1 and so on. Any of them may be null. */
struct box {
    const int *range[BOX_RANK], *lbound[BOX_RANK];
};

#define BOX_PARAMETERS                                                                             \
    const int *range1, const int *lbound1, const int *range2, const int *lbound2,                  \
        const int *range3, const int *lbound3, const int *range4, const int *lbound4
#define BOX (&(struct box){{range1, range2, range3, range4}, {lbound1, lbound2, lbound3, lbound4}})

/* type(new_block): what the module makes a pointer of. */
struct new_block {
    void *address;
    int64_t extent[FERRY_MAX_RANK], lower[FERRY_MAX_RANK];
};

static inline bool is_logical(const CFI_cdesc_t *array)
{
#ifdef CFI_type_Logical
    return (array->type & CFI_type_mask) == CFI_type_Logical;
#else
    return array->type == CFI_type_Bool ||
           (array->type >= CFI_type_int_least8_t && array->type <= CFI_type_int_least64_t);
#endif
}

/* The FERRY_ type of real or complex elements, or 0. */
static inline int floating_type(const CFI_cdesc_t *array)
{
    switch (array->type) {
    case CFI_type_float:
        return FERRY_F32;
    case CFI_type_double:
        return FERRY_F64;
    case CFI_type_float_Complex:
        return FERRY_C32;
    case CFI_type_double_Complex:
        return FERRY_C64;
    default:
        return 0;
    }
}

/* Whether the elements, if there are any, lie side by side and in order. */
static inline bool is_dense(const CFI_cdesc_t *array)
{
    int64_t bytes = (int64_t)array->elem_len;
    for (int axis = 0; axis < array->rank; bytes *= array->dim[axis++].extent)
        if (array->dim[axis].extent > 1 && array->dim[axis].sm != bytes)
            return false;
    return true;
}

/* Sets all but the axes. GCC would clear a whole view with a string instruction, which is slow. */
static inline void view_start(ferry_view *view, void *data, int device, int type, int rank)
{
    view->data = data;
    view->device = device;
    view->type = type;
    view->rank = rank;
    view->reserved32 = 0;
    memset(view->reserved, 0, sizeof view->reserved);
}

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

static inline bool is_empty(const ferry_view *view)
{
    for (int axis = 0; axis < view->rank; axis++)
        if (view->extent[axis] == 0)
            return true;
    return false;
}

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
