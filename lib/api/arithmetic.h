/* The checks and planning that arithmetic on views shares. */
#ifndef FERRY_API_ARITHMETIC_H
#define FERRY_API_ARITHMETIC_H

#include "core/entry.h"
#include "kernels/job.h"

/* A view, with its argument's name for messages. */
struct operand {
    const char *name;
    const ferry_view *view;
};

/* A public call's arguments. Those that its kind does not have are zero. */
struct request {
    enum job_kind kind;
    struct operand operand[NEST_OPERANDS]; /* in the job's order; an absent one has no name */
    unsigned flags;
    bool serial; /* as in a job */
    const ferry_scalar *alpha, *beta;
    const ferry_view *result;
};

/* Checks, plans and submits anything but a gather or a scatter. */
ferry_status submit_request(const struct request *request, ferry_stream *stream);

/* The steps of that, for those two. */
ferry_status check_flags(unsigned flags, unsigned allowed);
ferry_status check_floating(struct operand operand);
ferry_status check_operands(const struct request *request);
ferry_status check_scalar(const char *name, const ferry_scalar *scalar,
                          const struct request *request);
struct factor factor_of(const ferry_scalar *scalar);

static inline bool type_is_floating(int type)
{
    return type >= FERRY_F32 && type <= FERRY_C64;
}

/* Sets all but the nest, which is most of a job's bytes. Both factors are 1. */
static inline void job_start(struct job *job, enum job_kind kind, int device, int type,
                             unsigned flags)
{
    job->kind = kind;
    job->device = device;
    job->type = type;
    job->flags = type_is_complex(type) ? flags : 0;
    job->serial = job->result_on_host = false;
    job->result_type = 0;
    job->result = NULL;
    job->alpha = job->beta = (struct factor){.real = 1};
}

/* An alpha that is known to be 0 leaves nothing of an AXPY to do. */
static inline bool job_changes_nothing(const struct job *job)
{
    const struct factor *const alpha = &job->alpha, *const beta = &job->beta;
    return job->kind == JOB_AXPBY && is_constant(alpha) && alpha->real == 0 && alpha->imag == 0 &&
           is_constant(beta) && beta->real == 1 && beta->imag == 0 && !(job->flags & FERRY_CONJ_Y);
}

#endif
