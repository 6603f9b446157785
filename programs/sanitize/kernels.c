#include "sanitize/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "sanitize/blocks.h"
#include "sanitize/faults.h"
#include "sanitize/poison.h"

/* A close call costs a fault for one page, so a kernel has only so many. */
enum { CLOSE_CALLS_WITH_STRIDES = 32, MAX_CLOSE_CALLS = 256 };

static THREAD_LOCAL struct kernel *this_kernel;
static struct kernel *latest_kernel[ARENA_DEVICES];

/* A helper does not say whom it helps, so that is known only if there is no other. */
static struct kernel *users_kernel_on(int device)
{
    uint64_t entries = 0;
    if (arena_is_entered(device))
        return this_kernel && this_kernel->device == device ? this_kernel : NULL;
    return arena_users(device, &entries) == 1 ? latest_kernel[device] : NULL;
}

const struct site *running_kernels_site(void)
{
    const struct kernel *kernel = this_kernel;
    for (int device = 0; device < ARENA_DEVICES && !kernel && this_thread_is_openmps(); device++)
        kernel = users_kernel_on(device);
    return kernel && !kernel->is_stand_in ? &kernel->site : NULL;
}

static const char *name_of(const struct kernel *kernel)
{
    return kernel->is_stand_in ? "a stand-in" : "a target region";
}

/* Bounds, and freed blocks */

/* A write has spoilt what lay there, so it ends the program. The block and address may be null. */
static void report_outside(const struct kernel *kernel, const struct block *block,
                           const char *address, bool writes)
{
    if (report(FINDING_BOUNDS, &kernel->site, block ? &block->born : NULL, "%s %s outside %s",
               name_of(kernel), writes ? "writes" : "reads",
               block ? block_name(block) : "every block")) {
        report_place("the region is", &kernel->site);
        report_end(block, address,
                   "check the loop's subscripts against the size that was allocated");
    }
    if (writes && !kind_is_skipped(FINDING_BOUNDS))
        abort();
}

/* A callback, or a construct on a token, may come before a pool's free that was called earlier. */
static bool follows_free(const struct kernel *kernel, const struct block *block)
{
    if (!block->freeing)
        return true;
    if (kernel->callback)
        return kernel->callback->serial > block->freeing->serial;
    return !may_serve_callback() && !block->freeing->lane->has_token;
}

static void report_freed(const struct kernel *kernel, const struct block *block)
{
    if (!report(FINDING_POINTER, &kernel->site, &block->died, "%s is given %s after it was %s",
                name_of(kernel), block_name(block), block->mapped ? "unmapped" : "freed"))
        return;
    report_place("the region is", &kernel->site);
    report_end(block, NULL, "release it after its last use, and keep no pointer to it beyond that");
}

static bool are_alike(uint32_t a, uint32_t b)
{
    return !((a ^ b) & INT32_MAX & ~(uint32_t)(QUIET_FLOAT | QUIET_DOUBLE));
}

/* The word of a fence that a loop has read and stored near either end, or 0. Arithmetic may have
   changed the sign, and made it quiet. It takes two in a row, as over enough launches one word of
   real data looks like anything. Only at first does one at the very end count. */
static uint32_t find_fence_word(struct span range)
{
    enum { NEAR_WORDS = 512, TRUSTED_SEARCHES = 1 << 13 };
    static int64_t searches;
    const int64_t count = range.bytes / 4, near = min64(count, NEAR_WORDS);
    if (count == 0 || (range.bytes | (intptr_t)range.start) % 4)
        return 0;
    for (int end = 0; end < 2; end++) {
        const uint32_t *const words = (uint32_t *)range.start + end * (count - near);
        arena_open((struct span){(char *)words, 4 * near}, true);
        const uint32_t outermost = words[end * (near - 1)];
        if (searches++ / 2 < TRUSTED_SEARCHES && are_alike(outermost & ~0xFFU, FENCE_POISON))
            return outermost;
        for (int64_t i = 1; i < near; i += 2)
            if (are_alike(words[i] & ~0xFFU, FENCE_POISON) && are_alike(words[i - 1], words[i]))
                return words[i];
    }
    return 0;
}

static void check_result(const struct kernel *kernel, struct span result)
{
    const uint32_t word = kernel->touched_count > 0 ? find_fence_word(result) : 0;
    for (int i = 0; word && i < kernel->touched_count; i++)
        if (are_alike(word, arena_fence_word(kernel->touched[i].block->range.start)))
            report_outside(kernel, kernel->touched[i].block, NULL, false);
}

void kernel_returns(struct span result)
{
    if (!this_kernel || this_kernel->is_stand_in)
        return;
    LOCKED;
    check_result(this_kernel, result);
}

static void check_fences(const struct kernel *kernel, const struct block *written)
{
    const char *const changed = arena_fence(written->range, false);
    if (changed) {
        report_outside(kernel, written, changed, true);
        (void)arena_fence(written->range, true);
    }
    check_result(kernel, written->range);
}

static void note_touched(struct kernel *kernel, struct block *block, bool may_be_written)
{
    int i = 0;
    while (i < kernel->touched_count && kernel->touched[i].block != block)
        i++;
    if (i == kernel->touched_count && i < MAX_TOUCHED_BLOCKS)
        kernel->touched[kernel->touched_count++].block = block_hold(block);
    if (i < MAX_TOUCHED_BLOCKS)
        kernel->touched[i].may_be_written |= may_be_written;
}

/* Races */

static struct step *step_of_touch(const struct kernel *kernel, struct block *block,
                                  struct span range, bool writes)
{
    struct step *const step = step_within(kernel->callback, name_of(kernel), &kernel->site);
    step->is_kernel = true;
    (void)step_add_range(step, block, range, writes);
    return step;
}

/* Only the first write to a page faults, so the others are found by what they change. */
static void save_page(struct kernel *kernel, struct span range)
{
    for (int i = 0; i < kernel->saved_count; i++)
        if (kernel->saved[i].range.start == range.start)
            return;
    if (kernel->saved_count == MAX_SAVED_PAGES)
        return;
    arena_open(range, false);
    kernel->saved[kernel->saved_count++] = (struct saved_page){
        range, memcpy(tool_resize(NULL, (size_t)range.bytes), range.start, (size_t)range.bytes)};
}

/* Halves the part for as long as it has changed, and meets work that the step does not follow. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the logarithm of a page's size
static bool changes_race(struct step *step, struct block *block, struct span part,
                         const char *saved)
{
    const int64_t half = part.bytes / 2;
    access_init_range(step->accesses, part, block->device, true);
    step->accesses->block = block;
    if (memcmp(part.start, saved, (size_t)part.bytes) == 0 ||
        !check_access(step, step->accesses, half == 0))
        return false;
    return half == 0 || changes_race(step, block, (struct span){part.start, half}, saved) ||
           changes_race(step, block, (struct span){part.start + half, part.bytes - half},
                        saved + half);
}

static void check_changes(const struct kernel *kernel, struct saved_page page)
{
    struct block *const block = block_at(page.range.start);
    if (!block)
        return;
    struct step *const step = step_of_touch(kernel, block, page.range, true);
    (void)changes_race(step, block, page.range, page.bytes);
    step_release(step);
}

/* Returns whether the window may be opened for writing, and narrows it to keep other work's pages
   closed. */
static bool judge_touch(struct kernel *kernel, struct block *block, char *address, bool writes,
                        struct span *window)
{
    if (kernel->close_calls > MAX_CLOSE_CALLS || options.skipped >> FINDING_RACE & 1)
        return true;
    struct step *const step = step_of_touch(kernel, block, (struct span){address, 1}, writes);
    const enum company company =
        check_touch(step, window, kernel->close_calls < CLOSE_CALLS_WITH_STRIDES);
    kernel->close_calls += company == RACES ? MAX_CLOSE_CALLS + 1 : company == SHARES_PAGE;
    writes |= !FAULTS_TELL_WRITES;
    if (company == SHARES_PAGE && writes)
        save_page(kernel, span_common(*window, block->range));
    /* Any later work follows a kernel of the host's, and a stand-in may signal at any time. */
    const bool is_recorded = kernel->callback && !kernel->is_stand_in;
    if (is_recorded)
        history_add(&block->history, step, step->accesses);
    step->accesses->block = NULL;
    step_release(step);
    return writes || (company == ALONE && !is_recorded);
}

static bool judge_fault(struct kernel *kernel, char *address, bool writes, struct span *window)
{
    struct block *block = window->bytes > 0 ? block_in(arena_slot(address)) : NULL;
    /* The guard page of one block is also just before the next. */
    enum { NEAR_BYTES = 2048 };
    struct block *const next = block_in((struct span){address, NEAR_BYTES});
    if (next && !next->is_freed && !arena_holds(address, 1) &&
        pages_around(next->range).start > address)
        block = next;
    /* A managed array's copy has no record. A vector may start before it. */
    if (!block && (writes || !kernel->is_stand_in) && !arena_holds(address, 1) &&
        !arena_holds(address + FENCE_BYTES - 1, 1))
        report_outside(kernel, NULL, address, writes);
    if (block && block->is_freed && follows_free(kernel, block))
        report_freed(kernel, block);
    /* It may be using a pool's block that the host has since freed behind it, and taken again. */
    if (!block || block->is_freed ||
        (kernel->callback ? kernel->callback->serial <= block->serial : block->may_be_shared))
        return true;
    const struct span pages = pages_around(block->range), byte = {address, 1};
    if (!spans_meet(pages, byte)) {
        /* A library's tuned loop may load more than it uses. */
        if (writes || !kernel->is_stand_in)
            report_outside(kernel, block, address, writes);
        *window = byte;
        return writes || !FAULTS_TELL_WRITES;
    }
    *window = span_common(pages_around(*window), pages);
    const bool opens_for_writing = judge_touch(kernel, block, address, writes, window);
    note_touched(kernel, block, opens_for_writing);
    return opens_for_writing;
}

bool kernel_admit(struct span range, bool writes)
{
    const int device = arena_of(range.start);
    uint64_t entries = 0;
    if (!arena_is_entered(device) &&
        !((this_thread_is_openmps() || stand_ins[device] > 0) && arena_users(device, &entries) > 0))
        return false;
    struct span window = arena_window(range.start);
    const bool is_tools = holds_tool_lock;
    LOCKED;
    struct kernel *const kernel = is_tools ? NULL : users_kernel_on(device);
    const bool for_writing = !kernel || judge_fault(kernel, range.start, writes, &window);
    if (window.bytes == 0)
        violation("a kernel touches %p, which is far beyond every block", (void *)range.start);
    arena_open(span_hull(window, range), for_writing);
    return true;
}

/* Launches */

/* One call for neighbours costs less than two. A very large array opens by its faults, as one
   launch may use only a part of it. */
static void open_arrays(const struct step *step, int device)
{
    enum { NEAR_BYTES = 128 << 10, LARGEST = 64 << 20, MAX_RANGES = 32 };
    struct span ranges[MAX_RANGES];
    int count = 0;
    for (int i = 0; i < step->access_count && count < MAX_RANGES; i++) {
        const struct span span = step->accesses[i].span;
        if (arena_of(span.start) != device || span.bytes > LARGEST)
            continue;
        int k = 0;
        while (k < count &&
               span_hull(ranges[k], span).bytes > ranges[k].bytes + span.bytes + NEAR_BYTES)
            k++;
        ranges[k] = k < count ? span_hull(ranges[k], span) : span;
        count += k == count;
    }
    for (int k = 0; k < count; k++)
        arena_open(ranges[k], true);
}

void kernel_begin(struct kernel *kernel)
{
    const int device = kernel->device;
    unseen_writes += kernel->is_users;
    arena_enter(device);
    if (device == NO_ARENA || !checks_are_on())
        return;
    faults_expect(1);
    stand_ins[device] += kernel->is_stand_in;
    if (!kernel->is_users) {
        if (!this_operation || this_operation->arena == device)
            return;
        open_arrays(this_operation, device);
        /* They stay open for its next launches, unless the host may be running. */
        if (!options.overlap && this_operation->arena == NO_ARENA)
            arena_enter(this_operation->arena = device);
        return;
    }
    kernel->outer = this_kernel;
    kernel->callback = this_callback;
    LOCKED;
    if (arena_users(device, &kernel->entries) > 1)
        kernel->entries = 0;
    this_kernel = latest_kernel[device] = kernel;
}

static void judge_results(struct kernel *kernel)
{
    uint64_t entries = 0;
    const bool was_alone = arena_users(kernel->device, &entries) == 1 && entries == kernel->entries;
    for (int i = 0; i < kernel->saved_count; i++) {
        if (was_alone && kernel->close_calls <= MAX_CLOSE_CALLS)
            check_changes(kernel, kernel->saved[i]);
        free(kernel->saved[i].bytes);
    }
    for (int i = 0; i < kernel->touched_count; i++) {
        const struct block *const block = kernel->touched[i].block;
        if (kernel->touched[i].may_be_written && block->is_fenced && !block->is_freed)
            check_fences(kernel, block);
    }
    for (int i = 0; i < kernel->touched_count; i++)
        block_release(kernel->touched[i].block);
}

void kernel_end(struct kernel *kernel)
{
    const int device = kernel->device;
    if (device != NO_ARENA && checks_are_on()) {
        if (kernel->is_users) {
            LOCKED;
            this_kernel = kernel->outer;
            latest_kernel[device] = latest_kernel[device] == kernel ? NULL : latest_kernel[device];
            judge_results(kernel);
        }
        stand_ins[device] -= kernel->is_stand_in;
        faults_expect(-1);
    }
    arena_leave(device);
    unseen_writes += kernel->is_users; /* a block that was made meanwhile may be among its arrays */
}
