/* The CPU shape's driver for programs with reductions. The results are cut into groups and their
   terms into chunks, by the layout alone. A group's chunks are joined in order by whichever thread
   does the last, so the threads have no bearing on the bits. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/arithmetic/products.h"
#include "kernels/cpu/arithmetic/room.h"
#include "kernels/cpu/arithmetic/sweep.h"
#include "kernels/cpu/kernels.h"
#include "kernels/plain/kernels.h"

#include <stdatomic.h>

enum {
    MAX_PIECES = 512,            /* groups times chunks, if there are several chunks */
    MAX_PIECES_ACROSS = 64,      /* those have many totals each */
    CHUNK_UNIT = 1024,           /* terms along a row */
    GROUP_TOTALS = 2048,         /* they stay in the first-level cache */
    FEW_RESULTS = 16,            /* the widest vector of floats */
    FEW_TERMS = 48,              /* too few to fill vectors */
    SCALAR_SEARCH = 32,          /* elements, which take as long as one more halving */
    FEW_PARTIAL_BYTES = 4 << 10, /* they stay on the caller's stack */
    COMPILED_TOTALS = sizeof(struct partial) / sizeof(double),
};

struct reducing {
    _Alignas(128) struct compiled compiled; /* if it is dense */
    const struct pass *pass;
    int64_t terms, results;
    int64_t chunk_length, chunks, group_size, groups;
    int64_t pitch,
        piece_totals; /* from one reduction's totals to the next's, and all of a piece's */
    double *partials; /* of all pieces, if there are several chunks */
    struct room room; /* a thread's slots, and then its own totals */
    bool across;      /* a vector holds one term each of several results */
    _Alignas(64) atomic_int arrived[MAX_PIECES / 2];
};

/* A thread's state. The compiled kernels of dense arrays need only the first two. */
struct reducer {
    struct reducing *shared;
    const struct compiled *compiled; /* or null */
    struct pass_thread *thread;
    struct space kept, reduced;
    struct sweep loop, finish;
    struct products products;
};

static struct partial compiled_range(struct reducer *reducer, int64_t first, int64_t end)
{
    if (!reducer->thread || reducer->compiled->dense)
        return compiled_dense(reducer->compiled, first, end);
    struct pass_cursor cursor;
    cursor_seek(&cursor, &reducer->reduced, reducer->thread->origin, first);
    return sweep_compiled(&reducer->loop, &cursor, first, end - first);
}

/* From `start` on, where the compiled kernel's sums of two parts have overflowed. */
static int64_t find_largest_of_huge(struct reducer *reducer, int64_t start)
{
    const struct pass *const pass = reducer->shared->pass;
    const int type = pass->program->port[LEAD].type;
    char *const origin[MAX_PORTS] = {pass_address(pass, LEAD)};
    struct space space;
    struct pass_cursor cursor;
    space_of(&space, pass, pass->reduced);
    cursor_seek(&cursor, &space, origin, start);
    struct partial best = {0};
    for (; start < reducer->shared->terms; start++, cursor_advance(&cursor, &space, 1)) {
        const struct number value = number_at(cursor.at[LEAD], type);
        best = partial_take(REDUCE_LARGEST, best,
                            size_key(value.re, value.im, type_is_single(type)), start);
    }
    return (int64_t)best.second;
}

/* The compiled kernel knows the largest magnitude, and the run that has it first. */
static int64_t find_largest(struct reducer *reducer, struct partial run)
{
    const struct pass *const pass = reducer->shared->pass;
    const int64_t terms = reducer->shared->terms;
    int64_t start = (int64_t)run.second;
    if (reducer->compiled->is_complex && __builtin_isinf(run.first))
        return find_largest_of_huge(reducer, start);
    /* Halving leaves most of the search to the vector code. */
    for (int64_t half = REREAD_BYTES / 2 >> __builtin_ctz(reducer->compiled->width[LEAD]);
         half >= SCALAR_SEARCH; half /= 2) {
        if (start + half >= terms)
            continue;
        const double largest = compiled_range(reducer, start, start + half).first;
        if (largest != run.first && !__builtin_isnan(largest))
            start += half;
    }
    const int type = pass->program->port[LEAD].type;
    const struct pass_axis *const inner = pass_axis(pass, 0);
    while (start < terms - 1) {
        const char *at = reducer->compiled->data[LEAD];
        int64_t end = terms - 1;
        if (reducer->compiled->dense) {
            at += start * inner->stride[LEAD];
        } else {
            struct pass_cursor cursor;
            cursor_seek(&cursor, &reducer->reduced, reducer->thread->origin, start);
            at = cursor.at[LEAD];
            end = min64(end, start + inner->extent - cursor.index[0]);
        }
        for (; start < end; start++, at += inner->stride[LEAD]) {
            const struct number value = number_at(at, type);
            const double sum = __builtin_fabs(value.re) + __builtin_fabs(value.im);
            if ((type_is_single(type) ? (float)sum : sum) == run.first || __builtin_isnan(sum))
                return start;
        }
    }
    return start;
}

static void finish_compiled(struct reducer *reducer, const struct partial *partials)
{
    const struct pass *const pass = reducer->shared->pass;
    struct partial total = {0};
    for (int64_t chunk = 0; chunk < reducer->shared->chunks; chunk++)
        total = compiled_join(reducer->compiled, total, partials[chunk]);
    struct number result = {total.first, total.second};
    if (reducer->compiled->name == NAMED_NRM2)
        result.re = norm_result(total);
    if (reducer->compiled->name == NAMED_IAMAX)
        result.re = (double)find_largest(reducer, total);
    const int port = pass->program->finish.first_port;
    number_store(pass_address(pass, port), pass->program->port[port].type, result);
}

static int64_t results_in(const struct reducing *shared, int64_t group)
{
    return min64(shared->group_size, shared->results - group * shared->group_size);
}

/* As sweep_totals, by the compiled kernel. It takes several rows at once. */
static void sweep_products(const struct reducer *reducer, struct pass_cursor *cursor, int64_t count,
                           int64_t rows, double *totals)
{
    const struct product_kernels *const kernels =
        product_kernels_of(reducer->shared->pass->program);
    const struct products *const products = &reducer->products;
    const struct space *const space = reducer->loop.space;
    for (int64_t done = 0, run; done < count; done += run) {
        run = min64(count - done, space->axis[0]->extent - cursor->index[0]);
        if (reducer->shared->across)
            kernels->across(products, cursor->at[0], cursor->at[products->other],
                            reducer->reduced.axis[0]->stride, rows, run, totals + done);
        else
            kernels->along(products, cursor->at[0], cursor->at[products->other],
                           reducer->kept.axis[0]->stride, rows, run, totals);
        cursor_advance(cursor, space, run);
    }
}

static void take_terms(struct reducer *reducer, int64_t group, int64_t first, int64_t end,
                       double *totals)
{
    const struct reducing *const shared = reducer->shared;
    const struct program *const program = shared->pass->program;
    const int64_t results = results_in(shared, group);
    for (int r = 0; r < program->reductions; r++) {
        const double nothing = partial_empty((enum reduction)program->reduction[r]).first;
        for (int64_t i = 0; i < shared->pitch; i++)
            totals[r * shared->pitch + i] = nothing;
    }
    struct pass_cursor outer, inner;
    if (shared->across) {
        cursor_seek(&outer, &reducer->reduced, reducer->thread->origin, first);
        for (int64_t rows = 1; first < end;
             first += rows, cursor_advance(&outer, &reducer->reduced, rows)) {
            cursor_seek(&inner, &reducer->kept, outer.at, group * shared->group_size);
            if (reducer->products.takes) {
                rows = min64(min64(product_kernels_of(program)->rows, end - first),
                             reducer->reduced.axis[0]->extent - outer.index[0]);
                sweep_products(reducer, &inner, results, rows, totals);
            } else {
                sweep_totals(&reducer->loop, &inner, results, totals, shared->pitch);
            }
        }
        return;
    }
    cursor_seek(&outer, &reducer->kept, reducer->thread->origin, group * shared->group_size);
    const struct pass_axis *const next = reducer->kept.axis[0];
    for (int64_t i = 0, rows; i < results;
         i += rows, cursor_advance(&outer, &reducer->kept, rows)) {
        const bool together = reducer->products.takes &&
                              next->stride[reducer->products.other] == 0 &&
                              min64(results - i, next->extent - outer.index[0]) >= PRODUCT_RESULTS;
        rows = together ? PRODUCT_RESULTS : 1;
        cursor_seek(&inner, &reducer->reduced, outer.at, first);
        if (reducer->products.takes)
            sweep_products(reducer, &inner, end - first, rows, totals + i);
        else
            sweep_totals(&reducer->loop, &inner, end - first, totals + i, shared->pitch);
    }
}

#define JOIN_ROWS_CASE(name, ...)                                                                  \
    case REDUCE_##name:                                                                            \
        for (int64_t i = 0; i < count; i++)                                                        \
            totals[i] = partial_join(REDUCE_##name, (struct partial){totals[i], 0, 0},             \
                                     (struct partial){more[i], 0, 0})                              \
                            .first;                                                                \
        return;

static void join_rows(enum reduction kind, double *restrict totals, const double *restrict more,
                      int64_t count)
{
    FOR_REDUCTION(kind, JOIN_ROWS_CASE);
}

/* `totals` are those of the group's first chunk, which the others follow. */
static void finish_group(struct reducer *reducer, int64_t group, double *totals)
{
    const struct reducing *const shared = reducer->shared;
    if (reducer->compiled) {
        finish_compiled(reducer, (const struct partial *)totals);
        return;
    }
    const struct program *const program = shared->pass->program;
    for (int64_t chunk = 1; chunk < shared->chunks; chunk++)
        for (int r = 0; r < program->reductions; r++)
            join_rows((enum reduction)program->reduction[r], totals + r * shared->pitch,
                      totals + chunk * shared->piece_totals + r * shared->pitch,
                      results_in(shared, group));
    struct pass_cursor cursor;
    cursor_seek(&cursor, &reducer->kept, reducer->thread->origin, group * shared->group_size);
    sweep_totals(&reducer->finish, &cursor, results_in(shared, group), totals, shared->pitch);
}

/* `own` holds a piece's totals, if there is one chunk. */
static void do_pieces(struct reducer *reducer, int64_t piece, int64_t end, double *own)
{
    struct reducing *const shared = reducer->shared;
    const int64_t chunks = shared->chunks;

    while (piece < end) {
        const int64_t group = piece < chunks ? 0 : piece / chunks,
                      first_chunk = piece - group * chunks;
        const int64_t mine = min64(chunks - first_chunk, end - piece);
        double *const totals =
            chunks > 1 ? shared->partials + group * chunks * shared->piece_totals : own;
        for (int64_t chunk = first_chunk; chunk < first_chunk + mine; chunk++) {
            const int64_t first = chunk * shared->chunk_length;
            const int64_t last = min64(first + shared->chunk_length, shared->terms);
            if (reducer->compiled)
                ((struct partial *)totals)[chunk] = compiled_range(reducer, first, last);
            else
                take_terms(reducer, group, first, last, totals + chunk * shared->piece_totals);
        }
        if (mine == chunks || atomic_fetch_add(&shared->arrived[group], (int)mine) + mine == chunks)
            finish_group(reducer, group, totals);
        piece += mine;
    }
}

__attribute__((noinline)) static void sweep_pieces(struct reducer *reducer, int part, int64_t first,
                                                   int64_t end)
{
    const struct reducing *const shared = reducer->shared;
    const struct pass *const pass = shared->pass;
    THREAD_SLOTS(slots, shared->room, part);
    struct pass_thread thread;
    pass_thread_open(&thread, pass, slots);
    reducer->thread = &thread;
    reducer->compiled = thread.compiled.kernel ? &thread.compiled : NULL;
    space_of(&reducer->kept, pass, ~(unsigned)pass->reduced);
    space_of(&reducer->reduced, pass, pass->reduced);
    sweep_prepare(&reducer->loop, &thread, &pass->program->loop,
                  shared->across ? &reducer->kept : &reducer->reduced);
    if (!reducer->compiled)
        sweep_prepare(&reducer->finish, &thread, &pass->program->finish, &reducer->kept);
    products_of(&reducer->products, pass->program, reducer->loop.space->axis[0], shared->across);
    reducer->products.pitch = shared->pitch;
    if (reducer->loop.rows_share)
        reducer->products.takes = 0;
    reducer->loop.interpreter.across = shared->across;
    sweep_expect_memory(&reducer->loop);
    do_pieces(reducer, first, end, (double *)(slots + pass_thread_slots(pass->program)));
    reducer->thread = NULL;
    reducer->compiled = NULL;
}

static void do_share(const void *args, int part, int parts)
{
    struct reducer reducer;
    reducer.shared = (struct reducing *)args;
    reducer.compiled = &reducer.shared->compiled;
    reducer.thread = NULL;
    const int64_t pieces = reducer.shared->groups * reducer.shared->chunks;
    const int64_t first = share_start(pieces, part, parts),
                  end = share_start(pieces, part + 1, parts);
    struct partial own;
    if (reducer.compiled->kernel)
        do_pieces(&reducer, first, end, &own.first);
    else if (first < end)
        sweep_pieces(&reducer, part, first, end);
}

static void cut_into_pieces(struct reducing *shared)
{
    const struct pass *const pass = shared->pass;
    const int reductions = pass->program->named ? COMPILED_TOTALS : pass->program->reductions;
    const int64_t terms = shared->terms, results = shared->results;
    const int64_t worthwhile =
        PIECE_BYTES >> __builtin_ctz(type_width(pass->program->port[0].type));
    const int64_t most = GROUP_TOTALS >> (32 - __builtin_clz(2 * reductions - 1) - 1);
    const bool terms_are_fast = pass_reduces_axis(pass, 0);
    shared->across = results >= FEW_RESULTS && (!terms_are_fast || terms < FEW_TERMS);
    if (shared->across) {
        /* Short rows of terms are read once for each term, so a group's must stay in the cache. */
        const int64_t groups =
            divide_up(results, terms_are_fast ? min64(most, 2 * MAX_BLOCK) : most);
        shared->group_size = min64(results, round_up(divide_up(results, groups), FEW_RESULTS));
        shared->pitch = round_up(shared->group_size, MAX_BLOCK) + MAX_BLOCK;
    } else {
        shared->group_size =
            !terms_are_fast || results == 1
                ? results
                : min64(min64(results, most),
                        round_up(worthwhile / max64(terms, 1) + 1, PRODUCT_RESULTS));
        shared->pitch = shared->group_size;
    }
    shared->piece_totals = reductions * shared->pitch;
    shared->groups = results == 1 ? 1 : divide_up(results, shared->group_size);

    if (shared->across) {
        /* A chunk reads a hundred times the bytes of its totals, so that joining them costs little.
         */
        const int64_t least = max64(worthwhile / shared->group_size, worthwhile * reductions / 64);
        shared->chunk_length =
            round_up(max64(least, divide_up(terms, max64(MAX_PIECES_ACROSS / shared->groups, 1))),
                     MAX_PRODUCT_ROWS);
    } else {
        const int64_t most_chunks =
            results == 1 ? MAX_PIECES : max64(MAX_PIECES / shared->groups, 1);
        shared->chunk_length =
            terms <= worthwhile
                ? worthwhile
                : max64(worthwhile, round_up(divide_up(terms, most_chunks), CHUNK_UNIT));
    }
    shared->chunks = terms <= shared->chunk_length ? 1 : divide_up(terms, shared->chunk_length);
}

ferry_status cpu_reduce(const struct pass *pass, struct lender *lender)
{
    for (int r = 0; !pass->program->named && r < pass->program->reductions; r++)
        if (!reduction_folds((enum reduction)pass->program->reduction[r]))
            return plain_reduce(pass, lender);

    struct reducing shared;
    shared.pass = pass;
    shared.terms = pass_positions(pass, pass->reduced);
    shared.results = pass_positions(pass, ~(unsigned)pass->reduced);
    compiled_before_launch(&shared.compiled, pass);
    cut_into_pieces(&shared);

    const int64_t pieces = shared.groups * shared.chunks;
    const int threads = (int)min64(
        cpu_threads_for(cpu_work(pass, shared.terms * shared.results), thread_bytes()), pieces);
    const int64_t piece_bytes = shared.piece_totals * (int64_t)sizeof(double);
    const int64_t partial_bytes = shared.chunks > 1 ? pieces * piece_bytes : 0;
    shared.room.slots = pass_thread_slots(pass->program) +
                        (shared.chunks > 1 ? 0 : divide_up(piece_bytes, sizeof(struct slot)));
    _Alignas(64) double few[FEW_PARTIAL_BYTES / sizeof(double)];
    void *lent;
    TRY(room_borrow(&shared.room, threads, lender,
                    partial_bytes > FEW_PARTIAL_BYTES ? partial_bytes : 0, &lent));
    shared.partials = partial_bytes > FEW_PARTIAL_BYTES ? lent : few;
    for (int64_t group = 0; shared.chunks > 1 && group < shared.groups; group++)
        atomic_init(&shared.arrived[group], 0);
    cpu_launch(pass->device, do_share, &shared, threads);
    return FERRY_OK;
}
