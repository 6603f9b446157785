/* The compiled loops for programs with reductions. They leave totals for join.c. Terms and totals
   are doubles, which hold any product of floats. */
#include "kernels/plain/step.h"

/* Where lanes go along the terms, each thread has a chunk of one result's blocks. */
#define SEND_CHUNKS(job)                                                                           \
    const int64_t plane = (job)->plane, chunks = (job)->chunks;                                    \
    const int64_t terms = (job)->terms, chunk_terms = (job)->chunk_terms;                          \
    const uintptr_t totals = (uintptr_t)(job)->totals
#define FIND_CHUNK(chunk)                                                                          \
    const int64_t result = quotient(chunk, chunks);                                                \
    const int64_t first = result * terms + ((chunk) - result * chunks) * chunk_terms;              \
    const int64_t end = min64(first + chunk_terms, (result + 1) * terms)

/* A lane first adds up the terms that it has in flight. Adding to minus zero costs nothing. */
#define OPEN_TERMS               __attribute__((unused)) double term_0 = -0.0, term_1 = -0.0, term_2 = -0.0
#define TAKE_PRODUCT(k, r, a, b) term_##r += (double)(a) * (b)
#define TAKE(k, r, a)                                                                              \
    if (STEP_KIND == REDUCE_SUM) {                                                                 \
        term_##r += (a);                                                                           \
    } else if (STEP_BYTES == 4) {                                                                  \
        TAKE_PRODUCT(k, r, a, a);                                                                  \
    } else {                                                                                       \
        const struct partial squares = norm_term(a, 0);                                            \
        term_0 += squares.first;                                                                   \
        term_1 += squares.second;                                                                  \
        term_2 += squares.third;                                                                   \
    }
#define EACH_PART(F)    STEP_EXPAND(EACH_PART, STEP_PARTS)(F)
#define EACH_PART_1(F)  F(0)
#define EACH_PART_2(F)  F(0) F(1)
#define EACH_PART_3(F)  F(0) F(1) F(2)
#define SUMS            STEP_EXPAND(SUMS, STEP_PARTS)
#define SUMS_1          sum_0
#define SUMS_2          sum_0, sum_1
#define SUMS_3          sum_0, sum_1, sum_2
#define ADD_TO_SUM(n)   sum_##n += term_##n;
#define OPEN_TOTAL(n)   own[(n) * plane + i] = 0;
#define ADD_TO_TOTAL(n) own[(n) * plane + i] += term_##n;

void plain_sum_steps(const struct job *job)
{
    SEND_JOB(job);
    SEND_CHUNKS(job);
    const int32_t parts = job->parts;
    const bool in_flights = PLAIN_FOR_GPU || job->blocks.dense;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < plane; thread++) {
        ENTER_FP;
        SCALARS_JOIN;
        FIND_CHUNK(thread / SHARERS);
        double total_0 = 0, total_1 = 0, total_2 = 0;
        for (int64_t block = first; block < end; block++) {
            FIND_BLOCK(block);
            FIND_PORTS;
            const int64_t distance = in_flights ? flight_distance(count, TERMS_IN_FLIGHT) : 0;
            double sum_0 = 0, sum_1 = 0, sum_2 = 0;
            switch (step) {
#define SKELETON "kernels/plain/sum.inc"
#include "emitted/loops.inc"
#undef SKELETON
            default:
                break;
            }
            total_0 += sum_0;
            total_1 += sum_1;
            total_2 += sum_2;
        }
        partial_store((double *)totals + thread, plane, parts,
                      (struct partial){total_0, total_1, total_2});
        LEAVE_FP;
    }
}

/* A block's second digit is its chunk, and its third has the stride of the terms. */
void plain_sum_steps_across(const struct job *job)
{
    SEND_JOB(job);
    const int64_t threads = job->blocks.count * SHARERS, plane = job->plane;
    const int64_t terms = job->terms, chunk_terms = job->chunk_terms;
    const uintptr_t totals = (uintptr_t)job->totals;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < threads; thread++) {
        ENTER_FP;
        SCALARS_JOIN;
        FIND_BLOCK(thread / SHARERS);
        FIND_PORTS;
        double *const own = (double *)totals + digits.second * row_length + start;
        const int64_t end = min64(chunk_terms, terms - digits.second * chunk_terms);
        int64_t distance = 0;
        switch (step) {
#define SKELETON "kernels/plain/sum_across.inc"
#include "emitted/loops.inc" // NOLINT(readability-duplicate-include)
#undef SKELETON
        default:
            break;
        }
        LEAVE_FP;
    }
}

#undef TAKE
#define TAKE(k, r, key)                                                                            \
    if (finding)                                                                                   \
        place = rank_of_key(key) == largest && i < place ? i : place;                              \
    else                                                                                           \
        largest = rank_of_key(key) > largest ? rank_of_key(key) : largest

/* For the place of the largest key. It has one result. */
void plain_search_steps(const struct job *job)
{
    SEND_JOB(job);
    SEND_CHUNKS(job);
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device)
    for (int64_t thread = 0; thread < plane; thread++) {
        ENTER_FP;
        SCALARS_JOIN;
        FIND_CHUNK(thread / SHARERS);
        uint64_t largest = 0;
        int64_t position = 0;
        for (int64_t block = first; block < end; block++) {
            FIND_BLOCK(block);
            FIND_PORTS;
            const int64_t distance = PLAIN_FOR_GPU ? flight_distance(count, TERMS_IN_FLIGHT) : 0;
            const uint64_t before = largest;
            int64_t place = count;
            switch (step) {
#define SKELETON "kernels/plain/search.inc"
#include "emitted/loops.inc" // NOLINT(readability-duplicate-include)
            default:
                break;
            }
            if (place < count)
                position = quotient(block, extent_0) * row_length + start + place;
        }
        partial_store((double *)totals + thread, plane, 2,
                      (struct partial){key_of_rank(largest), (double)position, 0});
        LEAVE_FP;
    }
}
