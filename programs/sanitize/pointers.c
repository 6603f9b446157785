/* Pointers that a call must not be given. */
#include <string.h>

#include "sanitize/blocks.h"
#include "sanitize/device.h"

static void report_freed(const struct step *step, const struct access *access,
                         const struct block *block)
{
    const char *const verb = access->writes ? "writes" : "reads";
    if (!report(FINDING_POINTER, &step->site, block ? &block->died : NULL,
                "%s %s %s after it was %s", step_name(step), verb,
                block ? block_name(block) : "device memory",
                block && block->mapped ? "unmapped" : "freed"))
        return;
    report_step(step, verb);
    report_end(block, access->span.start,
               block
                   ? "release it after its last use, and keep no pointer or view of it beyond that"
                   : "keep no view of a managed array beyond its release, nor a pointer beyond "
                     "its free");
}

static void report_host_memory(const struct step *step, const struct access *access)
{
    if (!report(FINDING_POINTER, &step->site, NULL,
                "%s is given host memory, at %p, as memory of device %d", step_name(step),
                (void *)access->span.start, access->view.device))
        return;
    const struct block *const copy = mapping_at(access->span.start);
    report_step(step, access->writes ? "writes" : "reads");
    report_end(copy, NULL,
               copy
                   ? "that is the host's side of a mapped array, so pass what ferry_mapped_address "
                     "or ferry_mapped_view gives, or in Fortran `on=ferry_mapped(device)`"
                   : "give FERRY_HOST as its device, or allocate it with ferry_alloc, or map it");
}

/* LLVM's CPU device loads its image, with the `declare target` variables, from such a file. */
static bool is_in_device_image(const void *address)
{
    Dl_info object;
    return dladdr(address, &object) && strstr(object.dli_fname, "/tmpfile_");
}

bool is_host_memory(const void *address)
{
    if (!FERRY_OFFLOAD_CPU || !heap_is_plain || arena_of(address) != NO_ARENA ||
        is_runtime_memory(address))
        return false;
    /* The loader and the runtime have locks of their own, under which they allocate. */
    tool_unlock();
    const bool is_usable = is_in_device_image(address) || devices_share_host_memory();
    tool_lock();
    return !is_usable;
}

void blocks_resolve(const struct step *step, struct access *access)
{
    const char *const start = access->span.start;
    const bool on_host = access->view.device == FERRY_HOST;
    struct block *const block = block_at(start);
    /* Ferry orders the uses of a managed array, and moves its data in ways that are no steps. */
    access->is_ignored |= (on_host && is_managed_home(access->span)) ||
                          (step->from_callback && (!this_callback || !block)) ||
                          (!on_host && !block);
    if (!block) {
        if (arena_of(start) != NO_ARENA && !arena_holds(start, 1))
            report_freed(step, access, NULL);
        else if (!on_host && is_host_memory(start))
            report_host_memory(step, access);
        return;
    }
    /* A callback may use a pool's block that the host has since freed behind it, and taken again.
     */
    if (step->from_callback && (!this_callback || step->serial <= block->serial)) {
        access->is_ignored = true;
        unseen_writes++;
        return;
    }
    if (block->is_freed &&
        !(step->from_callback && block->freeing && step->serial < block->freeing->serial)) {
        access->is_ignored = true;
        report_freed(step, access, block);
        return;
    }
    access->block = block_hold(block);
}

/* A question uses no memory, and the Fortran module asks these of any array. */
static bool refusal_matters(const char *call)
{
    return checks_are_on() && !kind_is_skipped(FINDING_REFUSED) &&
           strcmp(call, "ferry_is_mapped") != 0 && strcmp(call, "ferry_mapped_address") != 0;
}

void blocks_report_refusal(const char *call, const void *address)
{
    if (!refusal_matters(call))
        return;
    const struct site site = site_here();
    LOCKED;
    const struct block *const block = block_at(address);
    if (block && block->is_freed &&
        report(FINDING_REFUSED, &site, &block->died, "%s is given %s after it was freed, and fails",
               call, block_name(block))) {
        report_place("it is called", &site);
        report_end(block, address,
                   "free a block once, after its last use, and then set the pointer to null");
    }
}

void blocks_report_wrong_device(const char *call, const void *address, int device)
{
    if (!refusal_matters(call))
        return;
    const struct site site = site_here();
    LOCKED;
    const struct block *const block = block_at(address);
    if (block && !block->is_freed &&
        report(FINDING_REFUSED, &site, &block->born,
               "%s is given %s as memory of %s, which it is not, and fails", call,
               block_name(block), device_name(device))) {
        report_place("it is called", &site);
        report_end(block, address,
                   block->kind == FERRY_MEM_PINNED
                       ? "give FERRY_HOST as the device of pinned memory"
                       : "give the device that it was allocated for, or copy the data first");
    }
}

void refuse_host_free(const void *address)
{
    const struct site site = site_here();
    LOCKED;
    const struct block *const block = block_at(address);
    if (block && report(FINDING_HOST_ACCESS, &site, NULL,
                        "the C library's free is given %s, which is memory of device %d",
                        block_name(block), block->device)) {
        report_place("it is called", &site);
        report_end(block, NULL, "call ferry_free, in place of free, delete or deallocate");
    }
    violation("free has %p, which is device memory", address);
}
