/* The compiled loops for programs with reductions. Totals are doubles, which hold any product of
   floats. */
#include "kernels/plain/join.h"
#include "kernels/plain/step.h"

/* Where lanes go along the terms, each thread has a chunk of one result's blocks. */
#define FIND_CHUNK(chunk)                                                                          \
    const int64_t result = quotient(chunk, here->chunks);                                          \
    const int64_t first =                                                                          \
        result * here->terms + ((chunk) - result * here->chunks) * here->chunk_terms;              \
    const int64_t end = min64(first + here->chunk_terms, (result + 1) * here->terms)

/* The terms that a CPU adds one after another. The error grows with them. */
enum { RUN_DEPTH = 256 };

/* Clang would take only as many floats at a time as it takes doubles. */
#if PLAIN_FOR_GPU
#define WHOLE_VECTORS
#else
#define WHOLE_VECTORS simdlen(4)
#endif

/* A CPU would spend half its time on making doubles of floats. So it first adds the terms in flight
   as floats, and goes over the block again if the sum shows that they left their range. */
#define TRIES_FLOATS (!PLAIN_FOR_GPU && STEP_BYTES == 4 && !STEP_WRITES)

/* A lane first adds up the terms that it has in flight. Adding to minus zero costs nothing. */
#define OPEN_TERMS(type)         __attribute__((unused)) type term_0 = -0.0F, term_1 = -0.0F, term_2 = -0.0F
#define TAKE_PRODUCT(k, r, a, b) (term_##r += (__typeof__(term_0))(a) * (b))
#define TAKE_TERM(k, r, a)                                                                         \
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
#define TAKE            TAKE_TERM
#define EACH_PART(F)    STEP_EXPAND(EACH_PART, STEP_PARTS)(F)
#define EACH_PART_1(F)  F(0)
#define EACH_PART_2(F)  F(0) F(1)
#define EACH_PART_3(F)  F(0) F(1) F(2)
#define RUNS            STEP_EXPAND(RUNS, STEP_PARTS)
#define RUNS_1          run_0
#define RUNS_2          run_0, run_1
#define RUNS_3          run_0, run_1, run_2
#define OPEN_RUN(n)     double run_##n = 0;
#define ADD_TO_RUN(n)   run_##n += term_##n;
#define ADD_TO_SUM(n)   sum_##n += run_##n;
#define OPEN_TOTAL(n)   own[(n) * plane + i] = 0;
#define ADD_TO_TOTAL(n) own[(n) * plane + i] += term_##n;

void plain_sum_steps(const struct job *job)
{
    const int device = job->device;
    const int64_t threads = job->plane;
    SEND(struct job, job, sizeof *job);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) PLAIN_THREADS(threads) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct job, here);
        ENTER_FP;
        READ_SCALARS;
        FIND_CHUNK(thread / SHARERS);
        double total_0 = 0, total_1 = 0, total_2 = 0;
        for (int64_t number = first; number < end; number++) {
            FIND_BLOCK(number);
            FIND_PORTS;
            const int64_t farthest = flight_distance(&here->blocks, count, TERMS_IN_FLIGHT);
            double sum_0 = 0, sum_1 = 0, sum_2 = 0;
            switch (here->step) {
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
        join_and_finish(here, result, thread, (struct partial){total_0, total_1, total_2});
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
    const int device = job->device;
    const int64_t threads = job->plane;
    SEND(struct job, job, sizeof *job);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct job, here);
        ENTER_FP;
        READ_SCALARS;
        FIND_CHUNK(thread / SHARERS);
        uint64_t largest = 0;
        int64_t position = 0;
        for (int64_t number = first; number < end; number++) {
            FIND_BLOCK(number);
            FIND_PORTS;
            const int64_t distance = flight_distance(&here->blocks, count, TERMS_IN_FLIGHT);
            const uint64_t before = largest;
            int64_t place = count;
            switch (here->step) {
#define SKELETON "kernels/plain/search.inc"
#include "emitted/loops.inc" // NOLINT(readability-duplicate-include)
#undef SKELETON
            default:
                break;
            }
            if (place < count)
                position =
                    quotient(number, here->blocks.digit[0].extent) * here->blocks.row.extent +
                    block.start + place;
        }
        join_and_finish(here, result, thread,
                        (struct partial){key_of_rank(largest), (double)position, 0});
        LEAVE_FP;
    }
}

/* Element k is in row `row + k`, along which only port 0 moves from lane to lane. */
#undef OFFSET
#undef TAKE
#define OFFSET(k, p, width)                                                                        \
    (((p) ? 0 : LANE_OFFSET(i, GCC_FOR_AMD ? step_0 : (width))) + (row + (k)) * down_##p)
#define TAKE TAKE_TERM

/* A block's second digit is its chunk, and its third has the stride of the terms. */
void plain_sum_steps_across(const struct job *job)
{
    const int device = job->device;
    const int64_t threads = job->blocks.count * SHARERS;
    SEND(struct job, job, sizeof *job);
    SEND_FP;
    PLAIN_LAUNCH(device);
#pragma omp target teams distribute parallel for PLAIN_CLAUSES(device) SENT
    for (int64_t thread = 0; thread < threads; thread++) {
        RECEIVE(struct job, here);
        ENTER_FP;
        READ_SCALARS;
        FIND_BLOCK(thread / SHARERS);
        FIND_PORTS;
        double *const own = here->totals + block.second * here->results + block.start;
        const int64_t plane = here->plane, chunk_terms = here->chunk_terms;
        const int64_t down_0 = here->blocks.digit[2].stride[0],
                      down_1 = here->blocks.digit[2].stride[1];
        const int64_t end = min64(chunk_terms, here->terms - block.second * chunk_terms);
        int64_t row = 0;
        switch (here->step) {
#define SKELETON "kernels/plain/sum_across.inc"
#include "emitted/loops.inc" // NOLINT(readability-duplicate-include)
        default:
            break;
        }
        const int64_t start = block.start;
        if (here->chunks == 1 ||
            arrives_last(here, block.first * SHARERS + thread % SHARERS, here->chunks))
            FOR_ANY_LANES (i, 0, count)
                finish_across(here, start + i);
        LEAVE_FP;
    }
}
