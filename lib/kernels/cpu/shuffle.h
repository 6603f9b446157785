/* Lanes picked from two vectors. `type` is a vector of integers as wide as those lanes. */
#ifndef FERRY_KERNELS_CPU_SHUFFLE_H
#define FERRY_KERNELS_CPU_SHUFFLE_H

#ifdef __clang__
#define PICK_LANES(type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PICK_LANES(type, a, b, ...) __builtin_shuffle(a, b, (type){__VA_ARGS__})
#endif

#endif
