/**
 * @file
 * Level-1 arithmetic, reductions, gather and scatter.
 */
#ifndef FERRY_BLAS_H
#define FERRY_BLAS_H

#include "view.h"

#endif
