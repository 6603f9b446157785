/**
 * @file
 * Ferry for C++17: owners, typed views, lambdas on streams, and failures as exceptions.
 *
 * It is all inline, on top of ferry.h, and needs no OpenMP flag. Each call keeps the rules of the C
 * call beneath it. For the rest of the C API, pass it `get()` and give its status to
 * ferry::check(). A thread that is cancelled in a destructor ends after it.
 */
#ifndef FERRY_HPP
#define FERRY_HPP

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "ferry.hpp needs C++17: compile with -std=c++17 or later, or include ferry.h"
#endif

#include "ferry.h"

#include "ferry/buffer.hpp"
#include "ferry/copy.hpp"
#include "ferry/error.hpp"
#include "ferry/formula.hpp"
#include "ferry/stream.hpp"
#include "ferry/view.hpp"

#endif
