/* From a planned job to the kernels of its device's shape. */
#ifndef FERRY_API_RUN_H
#define FERRY_API_RUN_H

#include "kernels/job.h"

ferry_status submit_job(const struct job *job, ferry_stream *stream);

/* For a job with no elements, whose nest is not set. A result, if there is one, becomes 0. */
ferry_status submit_empty_job(const struct job *job, ferry_stream *stream);

#endif
