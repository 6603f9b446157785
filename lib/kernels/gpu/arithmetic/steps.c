/* The compiled kernels: a map and a reduce, in which a lane's part of a row goes to its step's case
   of a switch. A kernel for each step would be as quick, but LLVM's time to link grows with the
   cube of their number. */
#include "emitted/steps.h"
#include "kernels/gpu/arithmetic/factor.h"
#include "kernels/gpu/arithmetic/step_totals.h"

#include "formula/scalar_lanes.inc"

/* One row, in a kernel. */
struct row {
    uintptr_t data[STEP_MAX_PORTS];
    int64_t stride[STEP_MAX_PORTS];
    int64_t length, head, groups;
    double scalar[2 * STEP_MAX_SCALARS];
};

/* The row is dealt to `shares` sets of `lanes` lanes, a flight at a time. This is one lane of one.
 */
struct place {
    uint32_t share, shares, lane, lanes;
};

#define JOB_SPLIT(job)                                                                             \
    const int32_t step = (job)->step;                                                              \
    const uintptr_t data_0 = (job)->data[0], data_1 = (job)->data[1], data_2 = (job)->data[2];     \
    const int64_t stride_0 = (job)->stride[0], stride_1 = (job)->stride[1],                        \
                  stride_2 = (job)->stride[2];                                                     \
    const int64_t length = (job)->length, head = (job)->head, groups = (job)->groups;              \
    SCALARS_SPLIT((job)->factor)
#define ROW_JOIN                                                                                   \
    ((struct row){{data_0, data_1, data_2},                                                        \
                  {stride_0, stride_1, stride_2},                                                  \
                  length,                                                                          \
                  head,                                                                            \
                  groups,                                                                          \
                  {scalar_0, scalar_1, scalar_2, scalar_3}})

// NOLINTBEGIN(bugprone-macro-parentheses): they are types, or terms of a sum

/* Facts of the step in hand. */
#define WIDTH(type, parts)              ((parts) * (int64_t)sizeof(type))
#define PORT_WIDTH(p, type, parts, ...) | WIDTH(type, parts)
#define PORT_COUNTS(...)                +1
#define GROUP_ELEMENTS                  STEP_NAMED(GROUP_OF)
#define PORT_BYTES(p, type, parts, ...) +WIDTH(type, parts)
#define GROUPS_IN_FLIGHT                items_in_flight(GROUP_ELEMENTS * (0 STEP_PORTS(PORT_BYTES)))
#define ELEMENTS_IN_FLIGHT              items_in_flight(0 STEP_PORTS(PORT_BYTES))

/* An item is a group if `in_words`, and else an element. These see item `u`, at `index`. */
#define HOLD_PORT(p, type, parts, ...)                                                             \
    union {                                                                                        \
        word words[GROUP_ELEMENTS * WIDTH(type, parts) / GPU_WORD];                                \
        type part[GROUP_ELEMENTS * (parts)];                                                       \
    } held_##p[MOST_IN_FLIGHT];
#define ADDRESS(p, type, parts)                                                                    \
    (row->data[p] + (uintptr_t)(index * (in_words ? WIDTH(type, parts) : row->stride[p])))
#define EACH_WORD(p)                                                                               \
    GPU_UNROLL for (size_t w = 0; in_words && w < sizeof held_##p->words / GPU_WORD; w++)
#define EACH_PART(parts) GPU_UNROLL for (size_t w = 0; !in_words && w < (parts); w++)
#define FETCH_PORT(p, type, parts, reads, writes)                                                  \
    if (reads) {                                                                                   \
        EACH_WORD(p)                                                                               \
        held_##p[u].words[w] = load(ADDRESS(p, type, parts) + w * GPU_WORD, GPU_WORD);             \
        EACH_PART(parts)                                                                           \
        held_##p[u].part[w] = DEVICE_OBJECT(type, ADDRESS(p, type, parts) + w * sizeof(type));     \
    }
#define FLUSH_PORT(p, type, parts, reads, writes)                                                  \
    if (writes) {                                                                                  \
        EACH_WORD(p)                                                                               \
        store(ADDRESS(p, type, parts) + w * GPU_WORD, GPU_WORD, held_##p[u].words[w]);             \
        EACH_PART(parts)                                                                           \
        DEVICE_OBJECT(type, ADDRESS(p, type, parts) + w * sizeof(type)) = held_##p[u].part[w];     \
    }

/* What emit.h asks for, of the item's element `e`. Totals are doubles, which hold any product of
   floats. */
#define SCALAR(part)                   ((lane)row->scalar[part])
#define LOAD(k, p, type, parts, part_) held_##p[u].part[e * (parts) + (part_)]
#define STORE(k, p, type, parts, re, im)                                                           \
    held_##p[u].part[e * (parts) + (parts) - 1] = (type)(im),                                      \
                                             held_##p[u].part[e * (parts)] = (type)(re)
#define SUM_0                    total->first
#define SUM_1                    total->second
#define TAKE_PRODUCT(k, r, a, b) SUM_##r += (double)(a) * (b)
#define TAKE(k, r, a)                                                                              \
    if (STEP_KIND == REDUCE_SUM)                                                                   \
        SUM_##r += (a);                                                                            \
    else if (STEP_KIND == REDUCE_NORM && STEP_BYTES == 4)                                          \
        TAKE_PRODUCT(k, r, a, a);                                                                  \
    else                                                                                           \
        *total = partial_take(STEP_KIND, *total, a, index + e)

// NOLINTEND(bugprone-macro-parentheses)

#define SKELETON "kernels/gpu/arithmetic/skeleton.inc"
#include "emitted/loops.inc"

/* Three teams must fit a multiprocessor. Left alone, the compiler spends registers on rare steps.
 */
#ifdef __NVPTX__
#define REGISTER_BUDGET ompx_attribute(__attribute__((launch_bounds(3 * TEAM_LANES, 1))))
#else
#define REGISTER_BUDGET
#endif

#define NO_CASE(...)
#define CASE(number, name, bytes)                                                                  \
    case number:                                                                                   \
        lane_##name(&row, place, &total);                                                          \
        break;

void gpu_map_words(const struct gpu_job *job)
{
    JOB_SPLIT(job);
    const struct gpu_grid grid = job->grid;
    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(job->device, grid)
#pragma omp parallel default(firstprivate)
    {
        SCALARS_JOIN;
        const struct gpu_thread self = gpu_this_thread();
        const struct place place = {self.team, self.teams, self.thread, self.threads};
        const struct row row = ROW_JOIN;
        struct partial total = {0};
        switch (step) {
            EACH_STEP(CASE, NO_CASE, NO_CASE)
        default:
            break;
        }
    }
}

/* It is one launch: the last team of a block of results finishes them. */
void gpu_reduce_words(const struct gpu_job *job)
{
    JOB_SPLIT(job);
    const int64_t result_stride_0 = job->result_stride[0], result_stride_1 = job->result_stride[1];
    const enum reduction kind = job->kind;
    const int32_t parts = job->parts;
    const struct gpu_grid grid = job->grid;
    const uintptr_t partials = job->partials, result = job->result;
    const int64_t results = job->results, result_pitch = job->result_pitch;
    const uint32_t chunks = (uint32_t)job->chunks, counters = (uint32_t)job->counters;
    const uint32_t result_bits = (uint32_t)job->result_bits;
    const bool across = job->across;
    FINISH_SPLIT(job->finish);
    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(job->device, grid) REGISTER_BUDGET
    {
        struct lane_totals lanes;
        GPU_TEAM_SHARED(lanes)
#pragma omp parallel default(firstprivate) GPU_SHARES(lanes)
        {
            const struct gpu_thread self = gpu_this_thread();
            const struct dealing dealing = {result_bits, across};
            GPU_ROLLED
            for (int64_t share = self.team;; share += self.teams) {
                const int64_t block = chunks > 1 ? (uint32_t)share / chunks : share;
                const uint32_t chunk = (uint32_t)(share - block * chunks);
                if (block << result_bits >= results)
                    break;
                GPU_ROLLED
                for (uint32_t own_lane = self.thread; own_lane < TEAM_LANES;
                     own_lane += self.threads) {
                    const int64_t own = (block << result_bits) + result_of_lane(dealing, own_lane);
                    SCALARS_JOIN;
                    struct row row = ROW_JOIN;
                    row.head += opaque(0); /* or all steps would keep what they make of it */
                    struct partial total = {0};
                    row.data[0] += (uintptr_t)(own * result_stride_0);
                    row.data[1] += (uintptr_t)(own * result_stride_1);
                    const struct place place = {chunk, chunks, term_of_lane(dealing, own_lane),
                                                term_lanes(dealing)};
                    switch (own < results ? step : 0) {
                        EACH_STEP(NO_CASE, CASE, CASE)
                    default:
                        break;
                    }
                    partial_store(lanes.part + own_lane, TEAM_LANES, parts, total);
                }
                join_lanes(kind, parts, &lanes, dealing, self);
                const struct block_totals all = {(double *)partials, chunks, counters,
                                                 (uint32_t)block};
                if (chunks > 1 && !join_chunks(kind, parts, &lanes, dealing, self, all, chunk))
                    continue;
                GPU_ROLLED
                for (uint32_t own_lane = self.thread; own_lane < TEAM_LANES;
                     own_lane += self.threads) {
                    const int64_t own = (block << result_bits) + result_of_lane(dealing, own_lane);
                    const struct partial total =
                        partial_load(lanes.part + own_lane, TEAM_LANES, parts);
                    if (own < results && term_of_lane(dealing, own_lane) == 0)
                        finish_result(FINISH_JOIN, kind == REDUCE_SUM ? parts : 1,
                                      (char *)result + own * result_pitch,
                                      partial_result(kind, total), total.second);
                }
            }
        }
    }
}
