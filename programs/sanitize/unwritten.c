/* Reads of device memory that nothing has written. Ferry's writes are known to the byte. What else
   may have written, such as the user's kernel, is known by whether the poison is still there. */
#include <stdlib.h>

#include "core/count.h"
#include "core/fp_state.h"
#include "sanitize/blocks.h"
#include "sanitize/poison.h"

enum { WORD_BITS = 64 };

_Atomic uint64_t unseen_writes;

void shadow_start(struct shadow *shadow, int64_t bytes, bool is_poisoned)
{
    *shadow = (struct shadow){bytes, NULL, unseen_writes, is_poisoned, .passes = 0};
}

void shadow_stop(struct shadow *shadow)
{
    free(shadow->written);
    *shadow = (struct shadow){0};
}

/* Returns false once all is written. */
static bool mark_written(struct span run, void *context)
{
    struct block *const block = context;
    struct shadow *const shadow = &block->shadow;
    if (run.bytes < block->range.bytes && !shadow->written)
        shadow->written = calloc((size_t)block->range.bytes / WORD_BITS + 1, sizeof(uint64_t));
    if (run.bytes >= block->range.bytes || !shadow->written)
        shadow->unwritten = 0;
    const int64_t end = span_end(run) - block->range.start;
    for (int64_t at = end - run.bytes; at < end && shadow->unwritten > 0;) {
        const int64_t room = WORD_BITS - at % WORD_BITS, count = end - at < room ? end - at : room;
        const uint64_t mask = UINT64_MAX >> (WORD_BITS - count) << at % WORD_BITS;
        uint64_t *const word = &shadow->written[at / WORD_BITS];
        const uint64_t fresh = mask & ~*word;
        shadow->unwritten -= fresh == mask ? count : __builtin_popcountll(fresh);
        *word |= mask;
        at += count;
    }
    if (shadow->unwritten == 0)
        shadow_stop(shadow);
    return shadow->unwritten > 0;
}

/* The first byte from `at` that is marked so, or `end`. */
static int64_t find_mark(const struct shadow *shadow, int64_t at, int64_t end, bool written)
{
    if (!shadow->written)
        return written == (shadow->unwritten == 0) ? at : end;
    for (; at < end; at += WORD_BITS - at % WORD_BITS) {
        const uint64_t word = shadow->written[at / WORD_BITS];
        const uint64_t matches = (written ? word : ~word) >> at % WORD_BITS;
        if (matches)
            return at + __builtin_ctzll(matches) < end ? at + __builtin_ctzll(matches) : end;
    }
    return end;
}

struct search {
    struct block *block;
    bool by_poison;
    bool has_short_elements; /* of 4 bytes, or of any size */
    const char *found;
};

/* Among a billion words of real data one would look like poison. So it takes two in a row, except
   at the ends of a run, where a loop that is off by one leaves its word. */
static const char *find_poison(struct span run, bool one_is_enough)
{
    const uint32_t *const first = (const uint32_t *)(run.start + -(uintptr_t)run.start % 4);
    const int64_t count = (span_end(run) - (const char *)first) / 4;
    for (int64_t i = 0; i < count; i++)
        if (first[i] == STRICT_POISON &&
            (one_is_enough || i == 0 || i == count - 1 || first[i + 1] == STRICT_POISON))
            return (const char *)&first[i];
    return NULL;
}

static bool run_is_written(struct span run, void *context)
{
    struct search *const search = context;
    struct block *const block = search->block;
    const int64_t end = span_end(run) - block->range.start;
    for (int64_t at = end - run.bytes; (at = find_mark(&block->shadow, at, end, false)) < end;) {
        const int64_t next = find_mark(&block->shadow, at, end, true);
        const struct span gap = {block->range.start + at, next - at};
        search->found =
            search->by_poison ? find_poison(gap, search->has_short_elements) : gap.start;
        if (search->found)
            return false;
        mark_written(gap, block);
        at = next;
    }
    return block->shadow.unwritten > 0;
}

static bool run_is_unwritten(struct span run, void *context)
{
    const struct search *const search = context;
    const int64_t end = span_end(run) - search->block->range.start;
    return find_mark(&search->block->shadow, end - run.bytes, end, true) == end &&
           (!search->by_poison || poisoned_prefix(STRICT_POISON, run) == run.bytes);
}

/* A right copy may take padding, ghost cells and spare room along. But it has some data, and an
   array of a round size that lacks only its last element is more likely a short loop's. */
static bool copy_is_mistaken(const struct access *access, struct search *search)
{
    enum { LARGE = 4096, ROUND = 32, ELEMENT = 8 };
    const struct span span = access->span,
                      rest = span_between((char *)search->found, span_end(span));
    if (access->is_dense && span.bytes >= LARGE && span.bytes % ROUND == 0 && rest.bytes <= ELEMENT)
        return rest.bytes % 4 == 0 && run_is_unwritten(rest, search);
    return access_each_run(access, run_is_unwritten, search);
}

static const char *find_unwritten(struct step *step, const struct access *access)
{
    struct block *const block = access->block;
    const int arena = arena_of(block->range.start);
    struct search search = {block,
                            arena == NO_ARENA || block->shadow.unseen_writes != unseen_writes,
                            access->view.type == FERRY_F32 || access->is_copied, NULL};
    if (search.by_poison && !block->shadow.is_poisoned) {
        shadow_stop(&block->shadow);
        return NULL;
    }
    const int64_t first = access->span.start - block->range.start, end = first + access->span.bytes;
    if (find_mark(&block->shadow, first, end, false) == end)
        return NULL;
    const int visited = search.by_poison ? arena_visit(access->span) : NO_ARENA;
    access_each_run(access, run_is_written, &search);
    const bool passes_on = search.found && access->is_copied && !copy_is_mistaken(access, &search);
    step->is_unsure |= passes_on;
    arena_leave(visited);
    return passes_on ? NULL : search.found;
}

static bool open_if_live(const void *number)
{
    arena_open((struct span){(char *)number, sizeof(struct number)}, true);
    return arena_of(number) == NO_ARENA || arena_holds(number, 1);
}

static bool is_scaled_by_zero(const struct access *access)
{
    const struct factor factor = access->factor;
    const int arena = arena_of(access->span.start);
    const struct fp_state programs = fp_hold();
    arena_enter(arena);
    const struct number value =
        access->has_factor && open_if_live(factor.numerator) && open_if_live(factor.denominator)
            ? factor_value(factor)
            : (struct number){1, 0};
    const volatile bool is_zero = value.re == 0 && value.im == 0;
    arena_leave(arena);
    fp_restore(programs);
    return is_zero;
}

static uint64_t digest_of(const struct access *access)
{
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    const ferry_view *const view = &access->view;
    uint64_t digest = (uintptr_t)view->data << 8 | (uint64_t)view->type << 1 | access->is_copied;
    for (int i = 0; i < 2 * view->rank; i++) {
        digest *= odd;
        digest ^= digest >> 32 ^ (uint64_t)(i % 2 ? view->stride : view->extent)[i / 2];
    }
    return digest;
}

void check_written(struct step *step, const struct access *access)
{
    struct block *const block = access->block;
    if (!block || block->shadow.unwritten == 0 || !span_covers(block->range, access->span))
        return;
    /* An array whose ghost cells stay unwritten would be searched at every call. */
    struct shadow *const shadow = &block->shadow;
    const size_t remembered = COUNT_OF(shadow->passed);
    const uint64_t digest = digest_of(access);
    for (size_t i = 0; i < remembered && !access->picks; i++)
        if (shadow->passed[i] == digest)
            return;
    const char *const found = access->reads ? find_unwritten(step, access) : NULL;
    if (found && !is_scaled_by_zero(access) &&
        report(FINDING_UNWRITTEN, &step->site, &block->born,
               "%s reads bytes of %s that nothing has written", step_name(step),
               block_name(block))) {
        report_step(step, "reads");
        report_end(block, found,
                   block->mapped
                       ? "map the array with FERRY_TO_DEVICE, or update or fill its copy first"
                       : "new device memory is not zeroed, so fill or copy to it first, or read "
                         "only the part that was written");
    }
    if (access->writes && block->shadow.unwritten > 0)
        access_each_run(access, mark_written, block);
    if (!found && !access->picks)
        shadow->passed[shadow->passes++ % remembered] = digest;
}
