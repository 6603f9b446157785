/* Gives a pass to its step's loop, or else to its own kernel or the interpreter. */
#include "core/error.h"
#include "emitted/steps.h"
#include "kernels/arrivals.h"
#include "kernels/plain/job.h"

enum {
    MAX_TOTALS = 1 << 17,                      /* in one launch, for each plane */
    LEAST_CHUNK = PLAIN_FOR_GPU ? 512 : 16384, /* terms along a row */
    CHUNK_UNIT = 512,
    LEAST_CHUNK_ACROSS = 32,
    SEARCH_BLOCK = 2048,                        /* it stays in the cache */
    BLOCK_ACROSS = PLAIN_FOR_GPU ? LANES : 512, /* results */
    FEW_RESULTS = 16,
};

_Static_assert(ENOUGH_BLOCKS *BLOCK_ACROSS <= MAX_TOTALS, "scratch holds all chunks' totals");
_Static_assert(SHARERS == 1 || MAX_TOTALS / SHARERS <= PLAIN_COUNTERS, "each result has a counter");

#define NOT_FOR_MATRICES(...)
#define FOR_MATRICES(number, ...) [number] = true,
static const bool is_for_matrices[STEP_NUMBERS] = {
    EACH_STEP(NOT_FOR_MATRICES, NOT_FOR_MATRICES, FOR_MATRICES)};

static struct block_axis axis_of(const struct pass *pass, int axis)
{
    struct block_axis own = {.extent = pass_axis(pass, axis)->extent};
    for (int p = 0; p < pass->program->loop.ports; p++)
        own.stride[p] = pass_axis(pass, axis)->stride[p];
    return own;
}

static struct job job_of(const struct pass *pass)
{
    struct job job = {.device = pass->device, .step = pass->program->step};
    for (int p = 0; p < pass->program->loop.ports; p++)
        job.blocks.data[p] = pass_address(pass, p);
    for (int k = 0; k < pass->program->scalars && k < STEP_MAX_SCALARS; k++)
        job.factor[k] = pass_factor(pass, k);
    return job;
}

/* The ports from `first_still` on must stand still. */
static bool is_dense(const struct program *program, const struct block_axis *axis, int first_still)
{
    bool is = true;
    for (int p = 0; p < program->loop.ports; p++)
        is &= axis->stride[p] == (p < first_still ? type_width(program->port[p].type) : 0);
    return is;
}

/* A CPU vectorises a step only where it is dense, and a formula's own kernel wherever it can. */
static bool suits_steps(const struct pass *pass)
{
    enum { LONG_ROW = 256 };
    const struct block_axis row = axis_of(pass, 0);
    const bool across = pass->program->reductions && !pass_reduces_axis(pass, 0);
    return PLAIN_FOR_GPU || !pass->is_formula ||
           (is_dense(pass->program, &row, across ? 1 : STEP_MAX_PORTS) &&
            (!across || is_for_matrices[pass->program->step]) &&
            (pass->rank == 1 || row.extent >= LONG_ROW));
}

static bool uses_step(const struct pass *pass)
{
    const int reduced = __builtin_popcount(pass->reduced);
    if (!pass->program->step || !suits_steps(pass))
        return false;
    if (!pass->program->reductions)
        return pass->rank <= BLOCK_DIGITS && !pass->serial;
    return has_compiled_finish(pass) && reduced >= 1 && reduced < BLOCK_DIGITS &&
           pass->rank <= reduced + 1 && pass_positions(pass, pass->reduced);
}

enum skeleton plain_skeleton_for(const struct pass *pass)
{
    return uses_step(pass) ? HAS_STEP : SKELETON_PLAIN;
}

ferry_status plain_map(const struct pass *pass, struct lender *lender)
{
    if (!uses_step(pass))
        return (pass->code ? plain_run_kernel : plain_interpret)(pass, lender);
    struct job job = job_of(pass);
    struct block_axis axes[BLOCK_DIGITS];
    for (int i = 0; i < pass->rank; i++)
        axes[i] = axis_of(pass, i);
    const int along = has_short_rows(axes, pass->rank);
    blocks_cut(&job.blocks, axes, pass->rank, along,
               along ? SHORT_ROWS_TOGETHER : plain_block_length(pass_positions(pass, ~0U)));
    job.blocks.dense = is_dense(pass->program, &job.blocks.row, STEP_MAX_PORTS);
    plain_map_steps(&job);
    return FERRY_OK;
}

/* The last axis is that of the results. */
static void cut_along(struct job *job, const struct block_axis *axes, int rank)
{
    const bool searches = job->kind == REDUCE_LARGEST;
    const int along = !searches && has_short_rows(axes, rank - 1);
    int64_t terms = 1;
    for (int i = 0; i < rank - 1; i++)
        terms *= axes[i].extent;
    const int64_t most = max64(min64(ENOUGH_BLOCKS / job->results, terms / LEAST_CHUNK), 1);
    /* A power of two of them divides evenly among a CPU's usual numbers of threads. */
    const int64_t wanted =
        PLAIN_FOR_GPU ? most : (int64_t)1 << (63 - __builtin_clzll((uint64_t)most));
    const int64_t share = round_up(divide_up(terms, wanted), CHUNK_UNIT);
    const int64_t length = searches ? SEARCH_BLOCK : along ? SHORT_ROWS_TOGETHER : share;
    blocks_cut(&job->blocks, axes, rank, along, length);
    job->terms = job->blocks.count / job->results;
    job->chunk_terms = divide_up(job->terms, wanted);
    job->chunks = divide_up(job->terms, job->chunk_terms);
    job->plane = job->results * job->chunks * SHARERS;
}

/* The axes are that of the terms, and that of the results. */
static void cut_across(struct job *job, const struct block_axis *axes)
{
    const int64_t wanted = max64(ENOUGH_BLOCKS / divide_up(job->results, BLOCK_ACROSS), 1);
    job->terms = axes[0].extent;
    job->chunk_terms = round_up(divide_up(job->terms, wanted), LEAST_CHUNK_ACROSS);
    job->chunks = divide_up(job->terms, job->chunk_terms);
    job->plane = job->results * job->chunks;
    struct block_axis digits[] = {axes[1], {.extent = job->chunks}, axes[0]};
    for (int p = 0; p < BLOCK_PORTS; p++)
        digits[1].stride[p] = min64(job->chunk_terms, job->terms) * axes[0].stride[p];
    digits[2].extent = 1;
    blocks_cut(&job->blocks, digits, 3, 0, BLOCK_ACROSS);
}

static char *moved(const char *address, int64_t bytes)
{
    return (char *)((uintptr_t)address + (uintptr_t)bytes);
}

ferry_status plain_reduce(const struct pass *pass, struct lender *lender)
{
    const struct program *const program = pass->program;
    const int reduced = __builtin_popcount(pass->reduced), port = program->finish.first_port;
    if (!uses_step(pass))
        return (pass->code ? plain_run_kernel : plain_interpret)(pass, lender);

    struct job job = job_of(pass);
    struct block_axis axes[BLOCK_DIGITS] = {{0}}, *const kept = &axes[reduced];
    kept->extent = 1;
    for (int i = 0, terms = 0; i < pass->rank; i++) {
        *(pass_reduces_axis(pass, i) ? &axes[terms++] : kept) = axis_of(pass, i);
        job.result_stride += pass_axis(pass, i)->stride[port];
    }
    void *scratch;
    TRY(lender->scratch(lender, pass->device, MAX_TOTALS * sizeof(struct partial), &scratch));
    job.totals = scratch;
    job.kind = program->reduction[0];
    job.parts = (uint8_t)program_parts(program);
    job.finish = finish_of(pass);
    job.result = pass_address(pass, port);
    job.blocks.dense = is_dense(program, axes, STEP_MAX_PORTS) && !has_short_rows(axes, reduced);
    job.counters = take_counters();

    const bool across = is_for_matrices[program->step] && reduced == 1 &&
                        kept->extent >= FEW_RESULTS && is_dense(program, kept, 1);
    /* A result that has one thread needs no scratch. The others go in turns, if it is too small. */
    const int64_t most = across ? MAX_TOTALS : SHARERS > 1 ? MAX_TOTALS / SHARERS : INT64_MAX;
    for (int64_t left = kept->extent; left > 0; left -= job.results) {
        kept->extent = job.results = min64(left, most);
        if (across) {
            cut_across(&job, axes);
            plain_sum_steps_across(&job);
        } else {
            cut_along(&job, axes, reduced + 1);
            (job.kind == REDUCE_LARGEST ? plain_search_steps : plain_sum_steps)(&job);
        }
        for (int p = 0; p < BLOCK_PORTS; p++)
            job.blocks.data[p] = moved(job.blocks.data[p], job.results * kept->stride[p]);
        job.result = moved(job.result, job.results * job.result_stride);
    }
    return_counters(job.counters);
    return FERRY_OK;
}
