/* The program's own OpenMP transfers, whose bytes are known as a kernel's are not. Each is a step
   where its caller is. */
#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/threads.h"

/* The host's side is left to the guards. */
static void add_side(struct step *step, const void *start, size_t bytes, bool writes)
{
    struct block *const block = arena_of(start) == NO_ARENA ? NULL : block_at(start);
    if (!block || block->is_freed)
        return;
    GROW(step->accesses, step->access_count);
    struct access *const access = &step->accesses[step->access_count++];
    access_init_range(access, (struct span){(char *)start, (int64_t)bytes}, block->device, writes);
    access->block = block;
}

static void judge(const void *dst, const void *src, size_t bytes, bool needs_written,
                  const struct site *site)
{
    struct step *const step = step_mark(NULL, "an OpenMP transfer", site);
    add_side(step, src, bytes, false);
    add_side(step, dst, bytes, true);
    clock_join(&step->clock, &signalled_clock);
    clock_add_gains(&step->clock);
    for (int i = 0; i < step->access_count && needs_written; i++)
        if (!step->accesses[i].block->is_foreign)
            check_written(step, &step->accesses[i]);
    check_races(step);
    for (int i = 0; i < step->access_count; i++)
        step->accesses[i].block = NULL;
    step_release(step);
}

/* It may be a task, whose dependences are not seen: on OpenMP's threads, or where a callback may
   fulfil its event or wait for it. */
void blocks_note_transfer(const void *dst, const void *src, size_t bytes, bool needs_written)
{
    if (!checks_are_on() || this_operation || this_callback || this_thread_is_openmps() ||
        bytes == 0 || (arena_of(dst) == NO_ARENA && arena_of(src) == NO_ARENA))
        return;
    const struct site site = site_here();
    tool_lock();
    if (!site.through_ferry && !awaits_step(NULL, true))
        judge(dst, src, bytes, needs_written, &site);
    tool_unlock();
}
