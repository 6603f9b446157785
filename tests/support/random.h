/* A small seeded generator (SplitMix64), the same on every platform. Give each thread its own. */
#ifndef FERRY_TESTS_RANDOM_H
#define FERRY_TESTS_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct rng {
    uint64_t state;
};

/* FERRY_TEST_SEED, or 1. */
uint64_t test_seed(void);

/* So many trials, times FERRY_TEST_REPEAT, rounded up. */
int scaled_trials(int trials);

/* For a case with billions of elements: skips it if FERRY_TEST_REPEAT asks for a short run. */
void require_full_run(void);

/* A generator that depends on test_seed() and on a number of the caller's choice. */
struct rng rng_seeded(uint64_t which);

void rng_fill(struct rng *rng, void *memory, size_t bytes);

static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
    return bits ^ (bits >> 31);
}

/* From low to high, both included. */
static inline int64_t rng_between(struct rng *rng, int64_t low, int64_t high)
{
    const uint64_t choices = (uint64_t)high - (uint64_t)low + 1, bits = rng_next(rng);
    return (int64_t)((uint64_t)low + (choices ? bits % choices : bits));
}

/* In [-1, 1). */
static inline double rng_real(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-52 - 1;
}

#endif
