#include "kernels/cpu/sweep.h"

#include "core/arithmetic.h"

#include <string.h>

enum {
    PACKED_ELEMENTS = 128, /* strided operands go through a buffer this long */
    SHORT_ROW = 16,        /* shorter rows share a buffer, rather than each making a call */
    MAX_WIDTH = 16,
};

static void resolve(struct sweep *sweep)
{
    const struct job *const job = sweep->job;
    const struct row_kernels *const kernels = row_kernels_for(job->type);
    const bool is_complex = sweep->is_complex;
    const struct number alpha = factor_value(job->alpha, job->type),
                        beta = factor_value(job->beta, job->type);
    const enum term x_term = job->kind == JOB_SCAL ? TERM_ABSENT : term_of(alpha, job->kind);
    const enum term y_term = term_of(beta, job->kind);

    sweep->factors = (struct factors){alpha, beta, job->flags,
                                      sweep->dense && sweep->count >= FROM_MEMORY_BYTES >>
                                                          __builtin_ctz(sweep->width[LEAD])};
    sweep->kernel = NULL;
    sweep->resolved = sweep->reads_lead = sweep->reads_second = true;
    switch (job->kind) {
    case JOB_AXPBY:
    case JOB_SCAL:
        sweep->kernel = combining_kernel(job->type, job->kind, &sweep->factors);
        sweep->reads_lead = y_term != TERM_ABSENT;
        sweep->reads_second = x_term != TERM_ABSENT;
        break;
    case JOB_AXPY_SQNORM:
        sweep->kernel = kernels->axpy_sqnorm[x_term];
        sweep->reads_second = x_term != TERM_ABSENT;
        break;
    case JOB_MULTIPLY:
    case JOB_WEIGHT:
    case JOB_CONVERT:
        sweep->kernel = job->kind == JOB_MULTIPLY ? kernels->multiply[is_complex]
                        : job->kind == JOB_WEIGHT ? kernels->weight
                                                  : kernels->convert;
        sweep->reads_lead = false;
        break;
    case JOB_SWAP:
        sweep->kernel = kernels->swap;
        break;
    case JOB_DOT:
        sweep->kernel = kernels->dot[is_complex];
        break;
    case JOB_SUM:
        sweep->kernel = kernels->sum[is_complex];
        break;
    case JOB_ASUM:
        sweep->kernel = kernels->asum;
        break;
    case JOB_NRM2:
        sweep->kernel = kernels->nrm2;
        break;
    case JOB_IAMAX:
        sweep->kernel = kernels->largest[is_complex];
        break;
    case JOB_GATHER:
    case JOB_SCATTER:
        break;
    }
}

void sweep_prepare(struct sweep *sweep, const struct job *job)
{
    sweep->job = job;
    sweep->count = nest_count(&job->nest);
    sweep->kind = (uint8_t)job->kind;
    sweep->is_complex = type_is_complex(job->type);
    sweep->dense = job->nest.rank == 1;
    for (int k = 0; k < NEST_OPERANDS; k++) {
        const int32_t width = job_width(job, k);
        sweep->width[k] = (uint8_t)width;
        sweep->data[k] = job->nest.data[width ? k : LEAD];
        sweep->dense &= job->nest.axis[0].stride[k] == width;
    }
    sweep->resolved = false;
    if (job->device == FERRY_HOST || (is_constant(&job->alpha) && is_constant(&job->beta)))
        resolve(sweep);
}

const struct sweep *sweep_resolved(const struct sweep *sweep, struct sweep *storage)
{
    if (sweep->resolved)
        return sweep;
    *storage = *sweep;
    resolve(storage);
    return storage;
}

INLINE void copy_elements_of(size_t width, char *to, int64_t to_stride, const char *from,
                             int64_t from_stride, int64_t count)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, width);
}

INLINE void copy_elements(int32_t width, char *to, int64_t to_stride, const char *from,
                          int64_t from_stride, int64_t count)
{
    if (width == 4)
        copy_elements_of(4, to, to_stride, from, from_stride, count);
    else if (width == 8)
        copy_elements_of(8, to, to_stride, from, from_stride, count);
    else
        copy_elements_of(16, to, to_stride, from, from_stride, count);
}

/* An element of the nest: its row, and its place in that. */
struct place {
    struct cursor row;
    int64_t column;
};

static void place_advance(struct place *place, const struct nest *nest, int64_t count)
{
    for (place->column += count; place->column >= nest->axis[0].extent;
         place->column -= nest->axis[0].extent)
        cursor_next(&place->row, nest, 1);
}

static char *place_address(const struct place *place, const struct nest *nest, int operand)
{
    return nest->data[operand] + place->row.offset[operand] +
           place->column * nest->axis[0].stride[operand];
}

/* Moves `count` elements of an operand to or from a buffer, over as many rows as that takes. */
static void exchange(const struct nest *nest, int operand, int32_t width, struct place place,
                     char *buffer, int64_t count, bool into_buffer)
{
    const int64_t stride = nest->axis[0].stride[operand];
    while (count > 0) {
        const int64_t run = min64(count, nest->axis[0].extent - place.column);
        char *const elements = place_address(&place, nest, operand);
        if (into_buffer)
            copy_elements(width, buffer, width, elements, stride, run);
        else
            copy_elements(width, elements, stride, buffer, width, run);
        buffer += run * width;
        count -= run;
        place.column = 0;
        cursor_next(&place.row, nest, 1);
    }
}

static int64_t longest_run(const struct sweep *sweep)
{
    const bool reads_again = sweep->kind == JOB_NRM2 || sweep->kind == JOB_IAMAX;
    return reads_again ? RUN_BYTES >> __builtin_ctz(sweep->width[LEAD]) : INT64_MAX;
}

/* Runs the kernel on `count` adjacent elements, of which the first is number `start`. */
INLINE void visit_run(const struct sweep *sweep, char *const *at, int64_t start, int64_t count,
                      struct partial *total)
{
    struct partial part;
    sweep->kernel(&sweep->factors, at[LEAD], at[SECOND], at[THIRD], count << sweep->is_complex,
                  &part);
    if (sweep->kind == JOB_IAMAX)
        part.position = start;
    if (job_reduces(sweep->kind))
        *total = partial_join(sweep->kind, *total, part);
}

static struct place place_at(const struct nest *nest, int64_t position)
{
    struct place place;
    cursor_start(&place.row, nest, 1, position / nest->axis[0].extent);
    place.column = position % nest->axis[0].extent;
    return place;
}

/* AXPY is common enough with increments to have a loop that needs no buffer. */
static bool is_strided_axpy(const struct sweep *sweep)
{
    const struct row_kernels *const kernels = row_kernels_for(sweep->job->type);
    const int64_t *const stride = sweep->job->nest.axis[0].stride;
    return (sweep->kernel == kernels->axpy[TERM_REAL] ||
            sweep->kernel == kernels->axpy[TERM_COMPLEX]) &&
           (stride[LEAD] != sweep->width[LEAD] || stride[SECOND] != sweep->width[SECOND]);
}

static void sweep_axpy(const struct sweep *sweep, int64_t start, int64_t end)
{
    const struct nest *const nest = &sweep->job->nest;
    strided_kernel *const kernel =
        row_kernels_for(sweep->job->type)->strided_axpy[sweep->is_complex];
    for (struct place place = place_at(nest, start); start < end;) {
        const int64_t count = min64(end - start, nest->axis[0].extent - place.column);
        kernel(&sweep->factors, place_address(&place, nest, LEAD),
               place_address(&place, nest, SECOND), &nest->axis[0], count);
        start += count;
        place_advance(&place, nest, count);
    }
}

static void sweep_strided(const struct sweep *sweep, int64_t start, int64_t end,
                          struct partial *total)
{
    const struct job *const job = sweep->job;
    const struct nest *const nest = &job->nest;
    const struct axis *const inner = &nest->axis[0];
    const uint8_t *const width = sweep->width;
    const bool rows_share = nest->rank > 1 && inner->extent < SHORT_ROW;
    const bool reads[NEST_OPERANDS] = {sweep->reads_lead, sweep->reads_second, true};

    bool packed[NEST_OPERANDS];
    int64_t longest = job->serial ? 1 : longest_run(sweep);
    for (int k = 0; k < NEST_OPERANDS; k++) {
        packed[k] = width[k] != 0 && !job->serial && (rows_share || inner->stride[k] != width[k]);
        if (packed[k])
            longest = PACKED_ELEMENTS;
    }

    struct place place = place_at(nest, start);
    _Alignas(64) char buffer[NEST_OPERANDS][PACKED_ELEMENTS * MAX_WIDTH];
    while (start < end) {
        const int64_t count =
            min64(min64(end - start, longest), rows_share ? longest : inner->extent - place.column);
        char *at[NEST_OPERANDS];
        for (int k = 0; k < NEST_OPERANDS; k++) {
            at[k] = packed[k] || width[k] == 0 ? buffer[k] : place_address(&place, nest, k);
            if (packed[k] && reads[k])
                exchange(nest, k, width[k], place, buffer[k], count, true);
        }
        visit_run(sweep, at, start, count, total);
        /* The lead goes last, as in the kernels: it decides a swap of an array with itself. */
        for (int k = SECOND; k >= LEAD; k--)
            if (packed[k] && job_writes(job->kind, k))
                exchange(nest, k, width[k], place, buffer[k], count, false);
        start += count;
        place_advance(&place, nest, count);
    }
}

struct partial sweep_range(const struct sweep *sweep, int64_t start, int64_t end)
{
    struct partial total = {.position = sweep->kind == JOB_IAMAX ? start : 0};
    if (!sweep->dense) {
        if (is_strided_axpy(sweep))
            sweep_axpy(sweep, start, end);
        else
            sweep_strided(sweep, start, end, &total);
        return total;
    }
    for (const int64_t longest = longest_run(sweep); start < end;) {
        const int64_t count = min64(end - start, longest);
        char *at[NEST_OPERANDS];
        for (int k = 0; k < NEST_OPERANDS; k++)
            at[k] = sweep->data[k] + start * sweep->width[k];
        visit_run(sweep, at, start, count, &total);
        start += count;
    }
    return total;
}
