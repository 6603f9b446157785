/** @file */
#ifndef FERRY_POOL_H
#define FERRY_POOL_H

#include "view.h"

#endif
