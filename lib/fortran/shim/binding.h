/* The Fortran compiler's ISO_Fortran_binding.h, by its full path: each compiler lays descriptors
 * out in its own way, and the C compiler has a header of the same name. */
#pragma GCC system_header
#include FERRY_FORTRAN_BINDING_H
