/* How a job reaches a GPU kernel, as scalars, and how the kernel's threads share it. There is a
   kernel for each precision and layout, not for each operation: these kernels wait for memory, so a
   branch that all threads take alike costs nothing. */
#ifndef FERRY_KERNELS_GPU_JOB_H
#define FERRY_KERNELS_GPU_JOB_H

#include "core/arithmetic.h"
#include "kernels/gpu/access.h"
#include "kernels/gpu/launch.h"
#include "kernels/number.h"

enum { PACK_BYTES = 16, TEAM_THREADS = 256 };

/* The small fields of a job, as one kernel argument. */
union gpu_mode {
    struct {
        uint64_t kind : 4, type : 4, flags : 2, result_type : 4;
        uint64_t alpha_top : 4, alpha_bottom : 4, beta_top : 4, beta_bottom : 4;
        uint64_t whole : 1; /* a position is an aligned pack of the lead, and not one element */
        uint64_t scaled : 1, wide_index : 1;
    };
    uint64_t word;
};

static inline union gpu_mode gpu_mode_of(const struct job *job, bool whole)
{
    union gpu_mode mode = {.word = 0};
    mode.kind = job->kind;
    mode.type = (uint64_t)job->type;
    mode.flags = job->flags;
    mode.result_type = (uint64_t)job->result_type;
    mode.alpha_top = (uint64_t)job->alpha.numerator_type;
    mode.alpha_bottom = (uint64_t)job->alpha.denominator_type;
    mode.whole = whole;
    if (job->kind == JOB_GATHER || job->kind == JOB_SCATTER) {
        mode.scaled = job->lookup.scaled;
        mode.wide_index = job->lookup.index_width == 8;
    } else {
        mode.beta_top = (uint64_t)job->beta.numerator_type;
        mode.beta_bottom = (uint64_t)job->beta.denominator_type;
    }
    return mode;
}

/* `name` is alpha or beta. SPLIT declares its scalars, and VALUE works it out in the kernel. */
#define FACTOR_SPLIT(job, name)                                                                    \
    const double name##_real = (job)->name.real, name##_imag = (job)->name.imag;                   \
    const void *const name##_top = (job)->name.numerator;                                          \
    const void *const name##_bottom = (job)->name.denominator
#define FACTOR_VALUE(mode, name)                                                                   \
    factor_value((struct factor){name##_real, name##_imag, name##_top, name##_bottom,              \
                                 (mode).name##_top, (mode).name##_bottom},                         \
                 (mode).type)

/* Whether each row is dense in every operand, and starts on a pack's boundary. */
static inline bool rows_are_aligned(const struct job *job)
{
    const struct nest *const nest = &job->nest;
    uint64_t address_bits = 0;
    for (int k = 0; k < NEST_OPERANDS; k++) {
        if (nest->axis[0].stride[k] != job_width(job, k))
            return false;
        address_bits |= (uintptr_t)nest->data[k];
        for (int i = 1; i < nest->rank; i++)
            address_bits |= (uint64_t)nest->axis[i].stride[k];
    }
    return address_bits % PACK_BYTES == 0;
}

static inline bool job_is_contiguous(const struct job *job)
{
    return job->nest.rank == 1 && rows_are_aligned(job);
}

static inline int64_t job_reals(const struct job *job)
{
    return nest_count(&job->nest) << type_is_complex(job->type);
}

/* The positions of a job that is not contiguous: packs if every row is whole packs. */
struct gpu_walk {
    struct gpu_nest nest;
    int64_t positions;
    bool whole;
};

static inline struct gpu_walk gpu_walk_of(const struct job *job)
{
    struct nest nest = job->nest;
    const int64_t together = PACK_BYTES / job_width(job, LEAD);
    const bool whole = rows_are_aligned(job) && nest.axis[0].extent % together == 0;
    if (whole) {
        nest.axis[0].extent /= together;
        for (int k = 0; k < NEST_OPERANDS; k++)
            nest.axis[0].stride[k] *= together;
    }
    return (struct gpu_walk){gpu_nest_of(&nest), nest_count(&nest), whole};
}

/* What a thread needs at every position. */
struct gpu_work {
    union gpu_mode mode;
    struct number alpha, beta;
    char *data[NEST_OPERANDS];
    bool contiguous;
    int64_t reals; /* in the lead, if it is */
    /* If not. Given a pointer here, LLVM 19's OpenMP pass deletes the stores to the nest. */
    struct gpu_nest nest;
};

/* One position: up to a pack of real numbers. */
struct gpu_slot {
    struct gpu_offsets offsets;
    int reals;
};

static inline struct gpu_grid gpu_grid_over(const struct job *job, int64_t positions, int unroll)
{
    const int threads = job->serial ? 1 : gpu_team_size(TEAM_THREADS);
    const int64_t teams = job->serial ? 1 : divide_up(positions, (int64_t)threads * unroll);
    return gpu_launch_grid(job->device, teams, threads);
}

/* Clang's analyser does not see that a variable is used in OpenMP's clauses. */
#define FOR_CLAUSES __attribute__((unused))

/* For the loops round the general code, which would gain only registers from being unrolled. */
#define ROLLED _Pragma("nounroll")

#define PASTE(name, type)        name##_##type
#define PASTE_VALUES(name, type) PASTE(name, type)
/* In a template: the name for this `REAL`. */
#define TYPED(name) PASTE_VALUES(name, REAL)

#endif
