/**
 * @file
 * Ferry: device memory, streams, copies and memory-bound kernels through OpenMP offload.
 *
 * The one header that programs include. It is C99 and C++11, and needs no OpenMP flag.
 */
#ifndef FERRY_H
#define FERRY_H

#include "ferry/base.h"
#include "ferry/blas.h"
#include "ferry/copy.h"
#include "ferry/counters.h"
#include "ferry/device.h"
#include "ferry/event.h"
#include "ferry/formula.h"
#include "ferry/generic.h"
#include "ferry/managed.h"
#include "ferry/map.h"
#include "ferry/memory.h"
#include "ferry/pool.h"
#include "ferry/stream.h"
#include "ferry/trace.h"
#include "ferry/view.h"

#endif
