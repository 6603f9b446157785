/**
 * @file
 * Ferry for C++17: classes that own memory and streams, typed views, lambdas on streams, and
 * failures as exceptions. docs/cpp.md introduces them.
 *
 * All of it is inline, on top of ferry.h, and needs no OpenMP flag. Each call keeps the rules of
 * the C call beneath it. To make any other C call, pass it the object's `get()`, and give the
 * status that it returns to ferry::check().
 *
 * `pthread_cancel` does not interrupt these classes' destructors. It takes effect afterwards.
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
