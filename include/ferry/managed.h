/** @file */
#ifndef FERRY_MANAGED_H
#define FERRY_MANAGED_H

#include "view.h"

#endif
