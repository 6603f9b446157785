! The four ranks of one type. BOX gives each axis its range and its lower bound.

#define RANK 1
#define AXES :
#define BOX box(:, 1), lower(1)
#include "memcpy_case.inc"

#define RANK 2
#define AXES :, :
#define BOX box(:, 1), lower(1), box(:, 2), lower(2)
#include "memcpy_case.inc"

#define RANK 3
#define AXES :, :, :
#define BOX box(:, 1), lower(1), box(:, 2), lower(2), box(:, 3), lower(3)
#include "memcpy_case.inc"

#define RANK 4
#define AXES :, :, :, :
#define BOX box(:, 1), lower(1), box(:, 2), lower(2), box(:, 3), lower(3), box(:, 4), lower(4)
#include "memcpy_case.inc"

#undef ELEMENT
#undef FROM
#undef NAME
