/* Gather and scatter: a thread for each element. */
#include "core/arithmetic.h"
#include "core/error.h"
#include "kernels/gpu/arithmetic/arithmetic.h"
#include "kernels/gpu/arithmetic/factor.h"
#include "kernels/gpu/arithmetic/reals.h"
#include "runtime/transfer.h"

enum { TEAM_THREADS = 256, CHECKS_A_THREAD = 8, MAX_CHECKING_TEAMS = 1024 };

/* Whether every element on both sides is aligned to its whole size. */
static bool elements_are_aligned(const struct indexed *op)
{
    uint64_t address_bits = (uint64_t)op->pitch;
    for (int k = IN_ORDER; k <= LOOKED_UP; k++) {
        address_bits |= (uintptr_t)op->nest.data[k];
        for (int i = 0; i < op->nest.rank; i++)
            address_bits |= (uint64_t)op->nest.axis[i].stride[k];
    }
    return address_bits % (uint64_t)element_bytes(op->type) == 0;
}

/* How each element moves. */
struct handling {
    struct number alpha;
    bool single, is_complex, aligned, scaled, conjugate, adds;
};

INLINE word load_element(const struct handling *how, uintptr_t address)
{
    const int bytes = real_bytes(how->single);
    if (!how->is_complex)
        return load(address, bytes);
    if (how->aligned)
        return load(address, 2 * bytes);
    const word re = load(address, bytes), im = load(address + (uintptr_t)bytes, bytes);
    return how->single ? (word){re[0], im[0]} : (word){re[0], re[1], im[0], im[1]};
}

INLINE void add_real(uintptr_t address, bool single, double term)
{
    if (single && is_tiny_float((float)term)) {
        add_tiny_float((void *)address, (float)term);
    } else if (single) {
#pragma omp atomic
        DEVICE_OBJECT(float, address) += (float)term;
    } else {
#pragma omp atomic
        DEVICE_OBJECT(double, address) += term;
    }
}

INLINE void store_element(const struct handling *how, uintptr_t address, word value)
{
    const int bytes = real_bytes(how->single);
    if (how->adds) {
        add_real(address, how->single, real_in(value, 0, how->single));
        if (how->is_complex)
            add_real(address + (uintptr_t)bytes, how->single, real_in(value, 1, how->single));
    } else if (how->is_complex && how->aligned) {
        store(address, 2 * bytes, value);
    } else {
        store(address, bytes, value);
        if (how->is_complex)
            store(address + (uintptr_t)bytes, bytes,
                  how->single ? (word){value[1]} : (word){value[2], value[3]});
    }
}

INLINE void move_element(const struct handling *how, uintptr_t to, uintptr_t from)
{
    word value = load_element(how, from);
    if (how->scaled) {
        const struct number alpha = how->alpha;
        const struct number element = {real_in(value, 0, how->single),
                                       real_in(value, 1, how->single)};
        const struct number product = scaled_element(alpha, element, how->conjugate);
        value = with_real(with_real(value, 0, how->single, product.re), 1, how->single, product.im);
    }
    store_element(how, to, value);
}

#define LAUNCH_INDEXED move_indexed_float
#define SINGLE         true
#include "kernels/gpu/arithmetic/indexed.inc"

#define LAUNCH_INDEXED move_indexed_double
#define SINGLE         false
#include "kernels/gpu/arithmetic/indexed.inc" // NOLINT(readability-duplicate-include)

void gpu_indexed(const struct indexed *op)
{
    const int threads = gpu_team_size(TEAM_THREADS);
    (type_is_single(op->type) ? move_indexed_float : move_indexed_double)(
        op, gpu_launch_grid(op->device, divide_up(nest_count(&op->nest), threads), threads));
}

/* Of a thread's entries, which are `step` apart. Gives `count` if all are in range. */
INLINE int64_t first_bad_entry(const char *index, int64_t stride, int32_t width, int64_t base,
                               int64_t extent, int64_t at, int64_t step, int64_t count)
{
    GPU_ROLLED
    for (; at < count; at += CHECKS_A_THREAD * step) {
        uint64_t entry[CHECKS_A_THREAD];
        GPU_UNROLL
        for (int k = 0; k < CHECKS_A_THREAD; k++)
            entry[k] = index_offset(index + min64(at + k * step, count - 1) * stride, width, base);
        int64_t first = count;
        GPU_UNROLL
        for (int k = CHECKS_A_THREAD - 1; k >= 0; k--)
            first = entry[k] >= (uint64_t)extent ? at + k * step : first;
        if (first < count)
            return first;
    }
    return count;
}

/* Each team finds the first among its entries, and the host the first of theirs. */
ferry_status gpu_find_bad_index(const struct indexed *op, struct lender *lender, int64_t *bad)
{
    int64_t fetched[MAX_CHECKING_TEAMS];
    void *visible, *scratch = NULL;
    TRY(lender->visible(lender, op->device, sizeof fetched, &visible));
    if (!visible)
        TRY(lender->scratch(lender, op->device, sizeof fetched, &scratch));
    int64_t *const firsts = visible ? visible : scratch;
    const char *const index = op->index;
    const int64_t count = op->index_count, stride = op->index_stride;
    const int64_t base = op->base, extent = op->extent;
    const int32_t width = op->index_width;
    const int64_t chunks =
        max64(1, min64(divide_up(count, TEAM_THREADS * CHECKS_A_THREAD), MAX_CHECKING_TEAMS));
    const struct gpu_grid grid = gpu_launch_grid(op->device, chunks, gpu_team_size(TEAM_THREADS));
    IN_CONSTRUCT;
#pragma omp target teams GPU_GRID(op->device, grid) is_device_ptr(index, firsts)
    {
        /* The bus has no atomic minimum. */
        struct {
            int64_t position;
        } least;
        GPU_TEAM_SHARED(least)
#pragma omp parallel default(firstprivate) GPU_SHARES(least)
        {
            const struct gpu_thread self = gpu_this_thread();
            for (int64_t chunk = self.team; chunk < chunks; chunk += self.teams) {
                if (self.thread == 0)
                    least.position = count;
                TEAM_BARRIER();
                const int64_t at = chunk * self.threads + self.thread, step = chunks * self.threads;
                const int64_t first =
                    width == 4 ? first_bad_entry(index, stride, 4, base, extent, at, step, count)
                               : first_bad_entry(index, stride, 8, base, extent, at, step, count);
                if (first < count)
                    __atomic_fetch_min(&least.position, first, __ATOMIC_RELAXED);
                TEAM_BARRIER();
                if (self.thread == 0)
                    firsts[chunk] = least.position;
            }
        }
    }
    if (!visible)
        TRY(raw_transfer(fetched, FERRY_HOST, firsts, op->device, (size_t)chunks * sizeof *firsts));
    const int64_t *const found = visible ? firsts : fetched;
    *bad = count;
    for (int64_t chunk = 0; chunk < chunks; chunk++)
        *bad = min64(*bad, found[chunk]);
    return FERRY_OK;
}
