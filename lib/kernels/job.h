/* One arithmetic operation, checked and planned: what a stream queues and both shapes run. */
#ifndef FERRY_KERNELS_JOB_H
#define FERRY_KERNELS_JOB_H

#include "layout/nest.h"

#include <ferry/elementwise.h>

#include <stdbool.h>

enum { LEAD, SECOND, THIRD }; /* a job's operands in its nest */

/* Beside each, its operands in that order. */
enum job_kind {
    JOB_AXPBY,       /* y, x; AXPY has a beta of 1 */
    JOB_SCAL,        /* y, which beta scales */
    JOB_SWAP,        /* y, x */
    JOB_MULTIPLY,    /* dst, x, y */
    JOB_WEIGHT,      /* dst, x, y: a complex x times a real y */
    JOB_CONVERT,     /* dst, src */
    JOB_GATHER,      /* dst, src, index */
    JOB_SCATTER,     /* src, dst, index */
    JOB_AXPY_SQNORM, /* y, x; the reductions start here */
    JOB_DOT,         /* y, x */
    JOB_SUM,         /* x */
    JOB_ASUM,        /* x */
    JOB_NRM2,        /* x */
    JOB_IAMAX,       /* x, in the order of its positions */
};

/* The part of a ferry_scalar that kernels need. */
struct factor {
    double real, imag;
    const void *numerator, *denominator;
    int32_t numerator_type, denominator_type;
};

static inline bool is_constant(const struct factor *factor)
{
    return !factor->numerator && !factor->denominator;
}

/* The indexed axis of the second operand, whose stride in the nest is 0. */
struct lookup {
    const char *index; /* entry 0 */
    int64_t index_count, index_stride;
    int64_t base, extent, pitch;
    int32_t index_width;
    bool scaled;
};

struct job {
    enum job_kind kind;
    int32_t device;
    int32_t type;   /* of the lead */
    uint32_t flags; /* FERRY_CONJ_; none for real types */
    bool serial;    /* an output repeats one element, so the steps go in order */
    bool result_on_host;
    int32_t result_type;
    void *result;
    struct factor alpha;
    union {
        struct factor beta;
        struct lookup lookup;
    };
    struct nest nest;
};

static inline bool type_is_complex(int type)
{
    return type == FERRY_C32 || type == FERRY_C64;
}

static inline bool type_is_single(int type)
{
    return type == FERRY_F32 || type == FERRY_C32;
}

static inline bool job_reduces(enum job_kind kind)
{
    return kind >= JOB_AXPY_SQNORM;
}

static inline bool job_writes(enum job_kind kind, int operand)
{
    if (operand == LEAD)
        return kind <= JOB_AXPY_SQNORM && kind != JOB_SCATTER;
    return operand == SECOND && (kind == JOB_SWAP || kind == JOB_SCATTER);
}

/* The bytes in an element of an operand; 0 if there is no such operand. */
static inline int32_t job_width(const struct job *job, int operand)
{
    const int32_t width = (type_is_single(job->type) ? 4 : 8) << type_is_complex(job->type);
    switch (job->kind) {
    case JOB_AXPBY:
    case JOB_SWAP:
    case JOB_AXPY_SQNORM:
    case JOB_DOT:
        return operand == THIRD ? 0 : width;
    case JOB_MULTIPLY:
        return width;
    case JOB_WEIGHT:
        return operand == THIRD ? width / 2 : width;
    case JOB_CONVERT:
        if (operand == SECOND)
            return type_is_single(job->type) ? 2 * width : width / 2;
        return operand == LEAD ? width : 0;
    case JOB_GATHER:
    case JOB_SCATTER:
        return operand == THIRD ? job->lookup.index_width : width;
    default:
        return operand == LEAD ? width : 0;
    }
}

/* The bytes of one element of each operand. */
static inline int32_t job_footprint(const struct job *job)
{
    return job_width(job, LEAD) + job_width(job, SECOND) + job_width(job, THIRD);
}

/* An entry less the base: unsigned, so that one comparison tests both ends of the range. */
static inline uint64_t index_offset(const char *entry, int32_t width, int64_t base)
{
    const int64_t value = width == 4 ? *(const int32_t *)entry : *(const int64_t *)entry;
    return (uint64_t)value - (uint64_t)base;
}

#endif
