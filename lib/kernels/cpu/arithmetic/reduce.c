/* The CPU shape's driver for programs with reductions. The results are cut into groups and their
   terms into chunks, by the layout alone. A group's chunks are joined in order by whichever thread
   does the last, so the threads have no bearing on the bits. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/cpu/arithmetic/room.h"
#include "kernels/cpu/arithmetic/sweep.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/streaming.h"
#include "kernels/finish.h"

#include <stdatomic.h>

enum {
    MAX_PIECES = 512,            /* groups times chunks, if there are several chunks */
    MAX_PIECES_ACROSS = 64,      /* those have many totals each */
    CHUNK_UNIT = 128,            /* terms along a row */
    GROUP_TOTALS = 2048,         /* they stay in the first-level cache */
    FEWEST_TERMS = 4,            /* that are worth joining the lanes of a vector for */
    FEW_PARTIAL_BYTES = 4 << 10, /* they stay on the caller's stack */
    PARTIAL_TOTALS = sizeof(struct partial) / sizeof(double),
};

struct reducing {
    _Alignas(128) struct dense_row row; /* if its finish is compiled too */
    const struct program *program;
    const struct pass *pass;
    int64_t terms, results;
    int64_t chunk_length, chunks, group_size, groups;
    int64_t pitch,
        piece_totals; /* from one reduction's totals to the next's, and all of a piece's */
    double *partials; /* of all pieces, if there are several chunks */
    struct room room; /* a thread's slots, and then its own totals */
    bool across;      /* a vector holds one term each of several results */
    bool by_rows;     /* a row is all the terms of one result, so many rows make a box */
    bool finish_is_compiled;
    bool caller_finishes; /* a dense row's chunks, which saves cache lines a trip to another core */
    double *in_place;     /* the results, if each is a row's total as it is */
    bool backwards;
    _Alignas(64) atomic_int arrived[MAX_PIECES / 2];
};

/* A thread's state. A dense row needs only the first. */
struct reducer {
    struct reducing *shared;
    struct pass_thread *thread;
    struct space kept, reduced, all; /* the last has the reduced axis, and then the kept ones */
    struct sweep loop, finish;
    matrix_kernel *matrix; /* or null */
};

static int64_t results_in(const struct reducing *shared, int64_t group)
{
    return min64(shared->group_size, shared->results - group * shared->group_size);
}

/* As sweep_totals, but for several rows at once. */
static void sweep_matrix(const struct reducer *reducer, struct pass_cursor *cursor, int64_t count,
                         int64_t rows, double *totals)
{
    const bool across = reducer->shared->across;
    const struct space *const space = reducer->loop.space;
    struct matrix_rows matrix = {
        .at = cursor->at,
        .step = (across ? &reducer->reduced : &reducer->kept)->axis[0]->stride,
        .rows = rows,
        .totals = totals,
        .pitch = reducer->shared->pitch,
        .prefetches = reducer->loop.box.ahead && !settings.spares_first_cache,
        .others_are_still = !space->axis[0]->stride[reducer->shared->program->loop.ports - 1]};
    for (; count > 0; count -= matrix.count, matrix.totals += across ? matrix.count : 0) {
        matrix.count = min64(count, space->axis[0]->extent - cursor->index[0]);
        reducer->matrix(&reducer->loop.inputs, &matrix);
        cursor_advance(cursor, space, matrix.count);
    }
}

static matrix_kernel *matrix_kernel_for(const struct reducer *reducer)
{
    const struct program *const program = reducer->shared->program;
    const bool across = reducer->shared->across;
    const int64_t *const inner = reducer->loop.space->axis[0]->stride;
    if (!cpu_uses_step(reducer->shared->pass) || reducer->shared->results == 1)
        return NULL;
    for (int p = 0; p < program->loop.ports; p++) {
        const bool is_dense = inner[p] == type_width(program->port[p].type);
        if (across ? !is_dense && (p == 0 || inner[p])
                   : !is_dense || (p > 0 && reducer->kept.axis[0]->stride[p]))
            return NULL;
    }
    const struct step_kernels *const kernels = step_kernels_of(program, settings.isa);
    return across ? kernels->across : kernels->along;
}

static void take_across(struct reducer *reducer, int64_t group, int64_t first, int64_t end,
                        double *totals)
{
    const struct reducing *const shared = reducer->shared;
    const int64_t most_rows = pass_reduces_axis(shared->pass, 0)
                                  ? FEW_TERMS
                                  : matrix_rows_across(shared->program->single);
    struct pass_cursor outer, inner;
    cursor_seek(&outer, &reducer->reduced, reducer->thread->origin, first);
    for (int64_t rows = 1; first < end;
         first += rows, cursor_advance(&outer, &reducer->reduced, rows)) {
        cursor_seek(&inner, &reducer->kept, outer.at, group * shared->group_size);
        rows =
            min64(min64(most_rows, end - first), reducer->reduced.axis[0]->extent - outer.index[0]);
        reducer->loop.box.extent[ROWS] = rows;
        reducer->loop.box.stride[ROWS] = reducer->reduced.axis[0]->stride;
        if (reducer->matrix)
            sweep_matrix(reducer, &inner, results_in(shared, group), rows, totals);
        else
            sweep_totals(&reducer->loop, &inner, results_in(shared, group), totals, shared->pitch);
    }
}

static void take_along(struct reducer *reducer, int64_t group, int64_t first, int64_t end,
                       double *totals)
{
    const struct reducing *const shared = reducer->shared;
    const int64_t results = results_in(shared, group);
    struct pass_cursor outer, inner;
    if (shared->by_rows) {
        cursor_seek(&outer, &reducer->all, reducer->thread->origin,
                    group * shared->group_size * shared->terms);
        sweep_totals(&reducer->loop, &outer, results * shared->terms, totals, shared->pitch);
        return;
    }
    cursor_seek(&outer, &reducer->kept, reducer->thread->origin, group * shared->group_size);
    for (int64_t i = 0, rows; i < results;
         i += rows, cursor_advance(&outer, &reducer->kept, rows)) {
        const int64_t ahead = min64(results - i, reducer->kept.axis[0]->extent - outer.index[0]);
        rows = reducer->matrix && ahead >= MATRIX_RESULTS ? MATRIX_RESULTS : 1;
        cursor_seek(&inner, &reducer->reduced, outer.at, first);
        reducer->loop.position = first;
        if (rows > 1)
            sweep_matrix(reducer, &inner, end - first, rows, totals + i);
        else
            sweep_totals(&reducer->loop, &inner, end - first, totals + i, shared->pitch);
    }
}

static void take_terms(struct reducer *reducer, int64_t group, int64_t first, int64_t end,
                       double *totals)
{
    const struct reducing *const shared = reducer->shared;
    const struct program *const program = shared->program;
    for (int r = 0; !shared->by_rows && r < program->reductions; r++) {
        const double nothing = partial_empty((enum reduction)program->reduction[r]).first;
        for (int64_t i = 0; i < shared->pitch; i++)
            totals[r * shared->pitch + i] = nothing;
    }
    if (shared->row.kernel) {
        struct partial more[STEP_MAX_REDUCTIONS];
        dense_row_run(&shared->row, first, end, more);
        join_totals(program, totals, shared->pitch, more, first);
    } else {
        (shared->across ? take_across : take_along)(reducer, group, first, end, totals);
    }
}

/* For a pass with one result, it takes a tenth of the interpreter's time. */
static void finish_compiled(const struct reducing *shared, const double *totals)
{
    const struct program *const program = shared->program;
    const enum reduction kind = (enum reduction)program->reduction[0];
    const double first =
        reduction_folds(kind) ? totals[0] : partial_result(kind, *(const struct partial *)totals);
    finish_result(finish_of(shared->pass), program->reductions,
                  pass_address(shared->pass, program->finish.first_port), first,
                  totals[(program->reductions - 1) * shared->pitch]);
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
    const struct program *const program = shared->program;
    const enum reduction kind = (enum reduction)program->reduction[0];
    struct partial *const whole = (struct partial *)totals;
    for (int64_t chunk = 1; !reduction_folds(kind) && chunk < shared->chunks; chunk++)
        *whole = partial_join(kind, *whole, whole[chunk]);
    for (int64_t chunk = 1; reduction_folds(kind) && chunk < shared->chunks; chunk++)
        for (int r = 0; r < program->reductions; r++)
            join_rows((enum reduction)program->reduction[r], totals + r * shared->pitch,
                      totals + chunk * shared->piece_totals + r * shared->pitch,
                      results_in(shared, group));
    if (shared->finish_is_compiled) {
        finish_compiled(shared, totals);
        return;
    }
    struct pass_cursor cursor;
    cursor_seek(&cursor, &reducer->kept, reducer->thread->origin, group * shared->group_size);
    sweep_totals(&reducer->finish, &cursor, results_in(shared, group), totals, shared->pitch);
}

/* The number that is `turn` from the start of `first` to `end` - 1, or from their end. */
static int64_t in_turn_of(int64_t turn, int64_t first, int64_t end, bool backwards)
{
    return backwards ? end - 1 - turn : first + turn;
}

/* `own` holds a piece's totals, if there is one chunk. */
static void do_pieces(struct reducer *reducer, int64_t piece, int64_t end, double *own)
{
    struct reducing *const shared = reducer->shared;
    const int64_t chunks = shared->chunks;
    const int64_t top = piece < chunks ? 0 : piece / chunks;
    const int64_t bottom = end <= chunks ? 1 : divide_up(end, chunks);
    for (int64_t turn = 0; turn < bottom - top; turn++) {
        const int64_t group = in_turn_of(turn, top, bottom, shared->backwards);
        const int64_t first_chunk = max64(piece - group * chunks, 0);
        const int64_t mine = min64(end - group * chunks, chunks) - first_chunk;
        double *const totals = chunks > 1 ? shared->partials + group * chunks * shared->piece_totals
                               : shared->in_place ? shared->in_place + group * shared->group_size
                                                  : own;
        for (int64_t done = 0; done < mine; done++) {
            const int64_t chunk =
                in_turn_of(done, first_chunk, first_chunk + mine, shared->backwards);
            const int64_t first = chunk * shared->chunk_length;
            const int64_t last = min64(first + shared->chunk_length, shared->terms);
            take_terms(reducer, group, first, last, totals + chunk * shared->piece_totals);
        }
        if (shared->caller_finishes)
            return;
        if (mine == chunks ? !shared->in_place
                           : atomic_fetch_add(&shared->arrived[group], (int)mine) + mine == chunks)
            finish_group(reducer, group, totals);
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
    space_of(&reducer->kept, pass, ~(unsigned)pass->reduced);
    space_of(&reducer->reduced, pass, pass->reduced);
    if (shared->by_rows) {
        reducer->all = (struct space){1, pass->ports, {reducer->reduced.axis[0]}};
        for (int i = 0; i < reducer->kept.rank; i++)
            reducer->all.axis[reducer->all.rank++] = reducer->kept.axis[i];
    }
    sweep_prepare(&reducer->loop, &thread, &pass->program->loop,
                  shared->across    ? &reducer->kept
                  : shared->by_rows ? &reducer->all
                                    : &reducer->reduced,
                  shared->across    ? TOTAL_A_COLUMN
                  : shared->by_rows ? TOTAL_A_ROW
                                    : ONE_TOTAL);
    if (!shared->finish_is_compiled)
        sweep_prepare(&reducer->finish, &thread, &pass->program->finish, &reducer->kept, ONE_TOTAL);
    reducer->matrix = matrix_kernel_for(reducer);
    sweep_expect_memory(&reducer->loop);
    do_pieces(reducer, first, end, (double *)(slots + pass_thread_slots(pass->program)));
    reducer->thread = NULL;
    if (reducer->loop.box.streams)
        finish_streaming();
}

static void do_share(const void *args, int part, int parts)
{
    struct reducer reducer;
    reducer.shared = (struct reducing *)args;
    reducer.thread = NULL;
    const int64_t pieces = reducer.shared->groups * reducer.shared->chunks;
    const int64_t first = share_start(pieces, part, parts),
                  end = share_start(pieces, part + 1, parts);
    double own[PARTIAL_TOTALS];
    if (first == end)
        return;
    if (reducer.shared->row.kernel)
        do_pieces(&reducer, first, end, own);
    else
        sweep_pieces(&reducer, part, first, end);
}

static void cut_into_pieces(struct reducing *shared)
{
    const struct pass *const pass = shared->pass;
    const int reductions = pass->program->reductions;
    const int64_t terms = shared->terms, results = shared->results;
    const int64_t worthwhile =
        PIECE_BYTES >> __builtin_ctz(type_width(pass->program->port[0].type));
    const int64_t most = GROUP_TOTALS >> (32 - __builtin_clz(2 * reductions - 1) - 1);
    const bool terms_are_fast = pass_reduces_axis(pass, 0);
    const bool is_one_row = __builtin_popcount(pass->reduced) == 1;
    shared->across = results >= FEW_RESULTS &&
                     (!terms_are_fast || terms < (is_one_row ? FEWEST_TERMS : FEW_TERMS));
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
                        round_up(worthwhile / max64(terms, 1) + 1, MATRIX_RESULTS));
        shared->pitch = shared->group_size;
    }
    /* Only a named call has a reduction that does not fold. It is alone, and has one result. */
    if (!reduction_folds((enum reduction)pass->program->reduction[0]))
        shared->pitch = PARTIAL_TOTALS;
    shared->piece_totals = reductions * shared->pitch;
    shared->groups = results == 1 ? 1 : divide_up(results, shared->group_size);

    if (shared->across) {
        /* A chunk reads a hundred times the bytes of its totals, so that joining them costs little.
         */
        const int64_t least = max64(worthwhile / shared->group_size, worthwhile * reductions / 64);
        shared->chunk_length =
            round_up(max64(least, divide_up(terms, max64(MAX_PIECES_ACROSS / shared->groups, 1))),
                     MAX_MATRIX_ROWS);
    } else {
        const int64_t most_chunks =
            results == 1 ? MAX_PIECES : max64(MAX_PIECES / shared->groups, 1);
        /* A power of two of them divides evenly among the usual numbers of threads. */
        const int64_t wanted =
            terms <= worthwhile
                ? 1
                : (int64_t)2 << (63 - __builtin_clzll((uint64_t)((terms - 1) / worthwhile)));
        shared->chunk_length =
            wanted == 1 ? worthwhile
                        : round_up(divide_up(terms, min64(wanted, most_chunks)), CHUNK_UNIT);
    }
    shared->chunks = terms <= shared->chunk_length ? 1 : divide_up(terms, shared->chunk_length);
    shared->by_rows = !shared->across && is_one_row && results > 1 && terms > 0 &&
                      shared->chunks == 1 && !cpu_uses_step(pass);
}

/* Or null, unless the finish would only copy its one total to adjacent doubles. */
static double *results_in_place(const struct pass *pass)
{
    const struct program *const program = pass->program;
    const struct instruction *const only = &program->cell[program->finish.first_cell].instruction;
    const int port = program->finish.first_port;
    const bool copies = program->reductions == 1 && program->finish.instructions == 1 &&
                        program->finish.ports == 1 && only->op == OP_MOVE && only->a == 0;
    return copies && program->port[port].type == FERRY_F64 && pass->rank == 2 &&
                   pass_axis(pass, pass->reduced & 1)->stride[port] == sizeof(double)
               ? (double *)pass_address(pass, port)
               : NULL;
}

ferry_status cpu_reduce(const struct pass *pass, struct lender *lender)
{
    struct reducing shared;
    shared.pass = pass;
    shared.terms = pass_positions(pass, pass->reduced);
    shared.results = pass_positions(pass, ~(unsigned)pass->reduced);
    shared.program = pass->program;
    shared.finish_is_compiled = shared.results == 1 && has_compiled_finish(pass);
    shared.row.kernel = NULL;
    if (shared.finish_is_compiled)
        dense_row_of(&shared.row, pass);
    cut_into_pieces(&shared);
    shared.in_place = shared.by_rows ? results_in_place(pass) : NULL;

    const int64_t pieces = shared.groups * shared.chunks;
    const int64_t work = cpu_work(pass, shared.terms * shared.results);
    const int threads = (int)min64(cpu_threads_for(work, thread_bytes()), pieces);
    shared.backwards = pieces > threads && goes_backwards(work, threads);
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
    shared.caller_finishes = shared.row.kernel && threads > 1 && pass->device == FERRY_HOST;
    cpu_launch(pass->device, do_share, &shared, threads);
    if (shared.caller_finishes)
        finish_group(&(struct reducer){&shared, .thread = NULL}, 0, shared.partials);
    return FERRY_OK;
}
