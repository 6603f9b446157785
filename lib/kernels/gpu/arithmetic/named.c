/* Special kernels for the commonest named calls, on one dense row. They need a third of the
   interpreter's registers, and no shared memory for the elements. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "formula/partial.h"
#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/arithmetic/arrival.h"
#include "kernels/gpu/arithmetic/factor.h"
#include "kernels/gpu/arithmetic/reals.h"

#include <ferry/blas.h>

enum {
    LANES = 256,
    WORDS_IN_FLIGHT = 4, /* that a thread loads before it uses any */
    GROUPS = 16,         /* lanes are joined in this many groups, and then the groups */
    MAX_CHUNKS = 1024,
};

/* A call's dense operands, as real numbers: a head, the aligned words of y, and a tail. */
struct vectors {
    uintptr_t y, x; /* past the head */
    int64_t words;
    int32_t head, tail;
    bool single, is_complex, conjugates_x, conjugates_y;
};

static struct vectors vectors_of(const struct pass *pass, bool has_x)
{
    const uintptr_t y = (uintptr_t)pass_address(pass, 0), x = (uintptr_t)pass_address(pass, has_x);
    const bool single = pass->program->single;
    const bool is_complex = type_is_complex(pass->program->port[0].type);
    const int64_t reals = pass_axis(pass, 0)->extent << is_complex;
    const int32_t head = (int32_t)min64(reals, (int64_t)(-y % GPU_WORD) / real_bytes(single));
    const uintptr_t skipped = (uintptr_t)head * real_bytes(single);
    return (struct vectors){.y = y + skipped,
                            .x = x + skipped,
                            .words = (reals - head) / reals_in_word(single),
                            .head = head,
                            .tail = (int32_t)((reals - head) % reals_in_word(single)),
                            .is_complex = is_complex};
}

#define VECTORS_SPLIT(pass, has_x)                                                                 \
    const struct vectors cut = vectors_of(pass, has_x);                                            \
    const uintptr_t y = cut.y, x = cut.x;                                                          \
    const int64_t words = cut.words;                                                               \
    const int32_t head = cut.head, tail = cut.tail;                                                \
    const bool is_complex = cut.is_complex;                                                        \
    const uint32_t flags = is_complex ? (pass)->program->flags : 0
#define VECTORS_JOIN(single)                                                                       \
    ((struct vectors){y, x, words, head, tail, single, is_complex, flags & FERRY_CONJ_X,           \
                      flags & FERRY_CONJ_Y})

/* The head or the tail. */
struct end {
    int64_t first; /* counting from the end of the head */
    int reals;
};

enum { ENDS = 2 };

INLINE struct end end_of(const struct vectors *v, uint32_t number)
{
    return number ? (struct end){v->words * reals_in_word(v->single), v->tail}
                  : (struct end){-v->head, v->head};
}

/* One by one. The rest of the word is zero. */
INLINE word load_reals(uintptr_t vector, int64_t first, int reals, bool single)
{
    const int bytes = real_bytes(single);
    word out = {0};
    GPU_UNROLL
    for (int i = 0; i < reals_in_word(single); i++)
        if (i < reals) {
            const word one = load(vector + (uintptr_t)((first + i) * bytes), bytes);
            out = with_real(out, i, single, real_in(one, 0, single));
        }
    return out;
}

INLINE void store_reals(uintptr_t vector, int64_t first, int reals, bool single, word value)
{
    const int bytes = real_bytes(single);
    GPU_UNROLL
    for (int i = 0; i < reals_in_word(single) - 1; i++)
        if (i < reals)
            store(vector + (uintptr_t)((first + i) * bytes), bytes,
                  word_of(real_in(value, i, single), single));
}

/* An x that is out of step with y takes narrow loads. They share their sectors in the cache, and
   put as many bytes in flight in as few registers. `aligned` is a constant. */
INLINE word load_word(uintptr_t vector, int64_t at, bool aligned, bool single)
{
    const int together = reals_in_word(single);
    return aligned ? load(vector + (uintptr_t)at * GPU_WORD, GPU_WORD)
                   : load_reals(vector, at * together, together, single);
}

INLINE word conjugated(word value, bool single, bool wanted)
{
    const uint32_t sign = (uint32_t)wanted << 31;
    return value ^ (word) { 0, single ? sign : 0, 0, sign };
}

/* y = alpha x + beta y */

struct combination {
    struct number alpha, beta;
    bool reads_x, reads_y;
};

/* A real factor never mixes an element's two parts. */
INLINE word plus_scaled(word sum, const struct number *factor, word value, bool single)
{
    sum = operate_word(OP_PLUS_PRODUCT, single, sum, word_of(factor->re, single), value);
    if (factor->im == 0)
        return sum;
    const word flipped = conjugated(value, single, true);
    const word times_i = single ? __builtin_shufflevector(flipped, flipped, 1, 0, 3, 2)
                                : __builtin_shufflevector(flipped, flipped, 2, 3, 0, 1);
    return operate_word(OP_PLUS_PRODUCT, single, sum, word_of(factor->im, single), times_i);
}

INLINE word combined(const struct vectors *v, const struct combination *how, word x, word y)
{
    /* Adding to minus zero changes nothing, not even the sign of a zero. */
    word out = word_of(how->reads_x || how->reads_y ? -0.0 : 0.0, v->single);
    if (how->reads_y)
        out = plus_scaled(out, &how->beta, conjugated(y, v->single, v->conjugates_y), v->single);
    if (how->reads_x)
        out = plus_scaled(out, &how->alpha, conjugated(x, v->single, v->conjugates_x), v->single);
    return out;
}

INLINE void combine_words(const struct vectors *v, const struct combination *how,
                          struct gpu_thread self, bool x_aligned)
{
    enum { WORDS = WORDS_IN_FLIGHT / 2 };
    GPU_ROLLED
    for (int64_t share = self.team;; share += self.teams) {
        const int64_t step = opaque(self.threads), first = share * WORDS * step + self.thread;
        if (first >= v->words)
            return;
        word x[WORDS] = {{0}}, y[WORDS] = {{0}};
        GPU_UNROLL
        for (int w = 0; w < WORDS; w++) {
            const int64_t at = first + w * step;
            if (how->reads_x && at < v->words)
                x[w] = load_word(v->x, at, x_aligned, v->single);
            if (how->reads_y && at < v->words)
                y[w] = load_word(v->y, at, true, v->single);
        }
        GPU_UNROLL
        for (int w = 0; w < WORDS; w++)
            if (first + w * step < v->words)
                store(v->y + (uintptr_t)(first + w * step) * GPU_WORD, GPU_WORD,
                      combined(v, how, x[w], y[w]));
    }
}

INLINE void combine_end(const struct vectors *v, const struct combination *how, uint32_t number)
{
    const struct end end = end_of(v, number);
    const word x = load_reals(v->x, end.first, how->reads_x ? end.reals : 0, v->single);
    const word y = load_reals(v->y, end.first, how->reads_y ? end.reals : 0, v->single);
    store_reals(v->y, end.first, end.reals, v->single, combined(v, how, x, y));
}

INLINE void combine(const struct vectors *v, const struct combination *how)
{
    if (!how->reads_x && how->beta.re == 1 && how->beta.im == 0 && !v->conjugates_y)
        return;
    const struct gpu_thread self = gpu_this_thread();
    if (v->x % GPU_WORD == 0)
        combine_words(v, how, self, true);
    else
        combine_words(v, how, self, false);
    GPU_ROLLED
    for (uint32_t end = self.thread; self.team == 0 && end < ENDS; end += self.threads)
        combine_end(v, how, end);
}

/* Reductions. The work is dealt to chunks of LANES lanes, however many teams and threads stand in
   for them, so the grid has no bearing on the bits. */

/* A sum's parts are `first` and `second`, which add as those of a norm do. */
INLINE enum reduction joining_of(enum named call)
{
    return call == NAMED_IAMAX ? REDUCE_LARGEST : REDUCE_NORM;
}

/* A lane's positions ascend, so it keeps the first of equals, and its first NaN. */
INLINE void take_magnitude(struct partial *best, double magnitude, int64_t position)
{
    const bool beats = !__builtin_isnan(best->first) &&
                       (__builtin_isnan(magnitude) || key_beats(magnitude, best->first));
    best->first = beats ? magnitude : best->first;
    best->second = beats ? (double)position : best->second;
}

/* `first` is the word's first real number, counting from the end of the head. Zeros change no sum.
 */
INLINE void take_word(const struct vectors *v, enum named call, struct partial *sum, word x, word y,
                      int64_t first)
{
    x = conjugated(x, v->single, v->conjugates_x);
    GPU_UNROLL
    for (int i = 0; i < reals_in_word(v->single); i += 2) {
        const double a = real_in(y, i, v->single), b = real_in(y, i + 1, v->single);
        if (call == NAMED_DOT) {
            const double c = real_in(x, i, v->single), d = real_in(x, i + 1, v->single);
            sum->first += c * a + (v->is_complex ? -d : d) * b;
            sum->second += c * b + d * a;
        } else if (call == NAMED_SUM) {
            sum->first += v->is_complex ? a : a + b;
            sum->second += b;
        } else if (call == NAMED_ASUM) {
            sum->first += __builtin_fabs(a) + __builtin_fabs(b);
        } else if (call == NAMED_IAMAX) {
            const double even = __builtin_fabs(a), odd = __builtin_fabs(b);
            const double both = size_key(a, b, v->single);
            const int64_t real = v->head + first + i;
            take_magnitude(sum, v->is_complex ? both : even, real >> v->is_complex);
            take_magnitude(sum, v->is_complex ? 0 : odd, real + 1);
        } else if (v->single) {
            sum->first += a * a + b * b; /* only doubles can leave a double's range */
        } else {
            *sum = partial_take(REDUCE_NORM, partial_take(REDUCE_NORM, *sum, a, 0), b, 0);
        }
    }
}

/* A lane's words are `distance` apart. A constant call saves registers. */
INLINE struct partial reduce_lane(const struct vectors *v, enum named call, bool x_aligned,
                                  int64_t first, uint32_t distance)
{
    const int words = call == NAMED_DOT ? WORDS_IN_FLIGHT / 2 : WORDS_IN_FLIGHT;
    struct partial sum = {0};
    GPU_ROLLED
    while (first < v->words) {
        const int64_t step = opaque(distance);
        word x[WORDS_IN_FLIGHT] = {{0}}, y[WORDS_IN_FLIGHT] = {{0}};
        GPU_UNROLL
        for (int w = 0; w < words; w++) {
            if (first + w * step >= v->words)
                continue;
            if (call == NAMED_DOT)
                x[w] = load_word(v->x, first + w * step, x_aligned, v->single);
            y[w] = load_word(v->y, first + w * step, true, v->single);
        }
        /* Each moves up in its turn. Were this unrolled, ptxas would put each load off until its
           word is needed, to save registers. */
        GPU_ROLLED
        for (int w = 0; w < words; w++, first += step) {
            take_word(v, call, &sum, x[0], y[0], first * reals_in_word(v->single));
            GPU_UNROLL
            for (int next = 1; next < words; next++) {
                x[next - 1] = x[next];
                y[next - 1] = y[next];
            }
        }
    }
    return sum;
}

INLINE struct partial reduce_end(const struct vectors *v, enum named call, uint32_t number)
{
    const struct end end = end_of(v, number);
    struct partial sum = {0};
    take_word(v, call, &sum,
              load_reals(v->x, end.first, call == NAMED_DOT ? end.reals : 0, v->single),
              load_reals(v->y, end.first, end.reals, v->single), end.first);
    return sum;
}

/* Lanes are numbered across all chunks. The first two also take the ends. */
INLINE struct partial lane_total(const struct vectors *v, enum named call, uint32_t lane,
                                 uint32_t lanes)
{
    const struct partial sum =
        call == NAMED_SUM      ? reduce_lane(v, NAMED_SUM, true, lane, lanes)
        : call == NAMED_ASUM   ? reduce_lane(v, NAMED_ASUM, true, lane, lanes)
        : call == NAMED_NRM2   ? reduce_lane(v, NAMED_NRM2, true, lane, lanes)
        : call == NAMED_IAMAX  ? reduce_lane(v, NAMED_IAMAX, true, lane, lanes)
        : v->x % GPU_WORD == 0 ? reduce_lane(v, NAMED_DOT, true, lane, lanes)
                               : reduce_lane(v, NAMED_DOT, false, lane, lanes);
    if (lane >= ENDS)
        return sum;
    const struct partial end = reduce_end(v, call, lane);
    return partial_join(joining_of(call), sum, end);
}

struct lanes {
    struct partial of[LANES];
    bool last;
};

/* Where the chunks go, and then the result. */
struct outputs {
    struct partial *partials;
    void *result;
    int32_t chunks, counters, result_type;
};

INLINE struct partial join_every(enum named call, const struct partial *partials, int first,
                                 int count, int step)
{
    struct partial total = {0};
    GPU_ROLLED
    for (int i = first; i < count; i += step) {
        /* For AMD, Clang 19 passes a struct by a pointer that must be to the stack. */
        const struct partial next = partials[i];
        total = partial_join(joining_of(call), total, next);
    }
    return total;
}

/* All threads of a team call this once they have set their lanes. Thread 0 gets the total. */
INLINE struct partial join_lanes(enum named call, struct lanes *lanes, struct gpu_thread self)
{
    TEAM_BARRIER();
    for (uint32_t group = self.thread; group < GROUPS; group += self.threads)
        lanes->of[group] = join_every(call, lanes->of, (int)group, LANES, GROUPS);
    TEAM_BARRIER();
    const struct partial total = join_every(call, lanes->of, 0, self.thread == 0 ? GROUPS : 0, 1);
    TEAM_BARRIER();
    return total;
}

INLINE void reduce(const struct vectors *v, enum named call, struct lanes *lanes,
                   const struct outputs *out)
{
    const struct gpu_thread self = gpu_this_thread();
    const uint32_t chunks = (uint32_t)out->chunks;
    struct partial total = {0};
    GPU_ROLLED
    for (uint32_t chunk = self.team; chunk < chunks; chunk += self.teams) {
        GPU_ROLLED
        for (uint32_t lane = self.thread; lane < LANES; lane += self.threads)
            lanes->of[lane] = lane_total(v, call, opaque(chunk * LANES + lane), chunks * LANES);
        total = join_lanes(call, lanes, self);
        if (self.thread == 0 && chunks > 1)
            out->partials[chunk] = total;
    }
    if (chunks > 1) {
        if (!arrives_last(out->counters, 0, self.teams, &lanes->last, self.thread))
            return;
        for (uint32_t lane = self.thread; lane < LANES; lane += self.threads)
            lanes->of[lane] = join_every(call, out->partials, (int)lane, out->chunks, LANES);
        total = join_lanes(call, lanes, self);
    }
    if (self.thread == 0) {
        const bool is_sum = call != NAMED_NRM2 && call != NAMED_IAMAX;
        const double re = is_sum ? total.first : partial_result(joining_of(call), total);
        number_store(out->result, out->result_type, (struct number){re, total.second});
    }
}

#define COMBINE combine_contiguous_float
#define REDUCE  reduce_contiguous_float
#define SINGLE  true
#include "kernels/gpu/arithmetic/named.inc"

#define COMBINE combine_contiguous_double
#define REDUCE  reduce_contiguous_double
#define SINGLE  false
#include "kernels/gpu/arithmetic/named.inc" // NOLINT(readability-duplicate-include)

static int64_t words_of(const struct pass *pass)
{
    const struct pass_axis *const row = pass_axis(pass, 0);
    return divide_up(row->extent * row->stride[0], GPU_WORD);
}

ferry_status gpu_combine_contiguous(const struct pass *pass, struct lender *lender)
{
    (void)lender;
    const int threads = gpu_team_size(LANES);
    const int64_t teams = divide_up(words_of(pass), threads * WORDS_IN_FLIGHT / 2);
    (pass->program->single ? combine_contiguous_float : combine_contiguous_double)(
        pass, gpu_launch_grid(pass->device, teams, threads));
    return FERRY_OK;
}

ferry_status gpu_reduce_contiguous(const struct pass *pass, struct lender *lender)
{
    const struct program *const program = pass->program;
    struct outputs out = {
        .result = pass_address(pass, program->finish.first_port),
        .result_type = program->port[program->finish.first_port].type,
        .chunks = (int32_t)min64(divide_up(words_of(pass), LANES * WORDS_IN_FLIGHT), MAX_CHUNKS)};
    if (out.chunks > 1) {
        void *scratch;
        TRY(lender->scratch(lender, pass->device, MAX_CHUNKS * sizeof *out.partials, &scratch));
        out.partials = scratch;
        out.counters = gpu_take_counters();
    }
    (program->single ? reduce_contiguous_float : reduce_contiguous_double)(
        pass, gpu_launch_grid(pass->device, out.chunks, gpu_team_size(LANES)), &out);
    if (out.chunks > 1)
        gpu_return_counters(out.counters);
    return FERRY_OK;
}
