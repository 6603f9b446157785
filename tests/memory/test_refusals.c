/* What a GPU's runtime may refuse and the CPU device never does. The allocator is compiled here as
   for a GPU, over a runtime that has no pinned and no unified memory. */
#include "support/support.h"

#include <stdio.h>
#include <string.h>

#undef FERRY_OFFLOAD_NVIDIA
#undef FERRY_OFFLOAD_CPU
#define FERRY_OFFLOAD_NVIDIA 1
#define FERRY_OFFLOAD_CPU    0

/* NOLINTBEGIN(bugprone-suspicious-include) */
#include "memory/block.c"
#include "runtime/raw_memory.c"
/* NOLINTEND(bugprone-suspicious-include) */

static int pinned_refusals;
static char message[ERROR_TEXT_BYTES];
static struct block record;

static void *refuse(int device, int kind, size_t bytes)
{
    (void)device, (void)bytes;
    pinned_refusals += kind == FERRY_MEM_PINNED;
    return NULL;
}

static void take_back(int device, int kind, void *base)
{
    fail_msg("%p was given back to device %d as of kind %d", base, device, kind);
}

const struct extensions extensions = {.alloc_host_visible = refuse, .free_host_visible = take_back};

/* The rest of the library, as far as those two files need it. */

void *standard_alloc(int device, size_t bytes)
{
    fail_msg("%zu bytes of device %d's own memory were asked for", bytes, device);
    return NULL;
}

void standard_free(int device, void *base)
{
    fail_msg("%p was freed as device %d's own memory", base, device);
}

bool constants_forget(int device)
{
    (void)device;
    return false;
}

bool mappings_forget_copies_in(struct span range)
{
    (void)range;
    return false;
}

bool mappings_end_users_in(const struct block *block)
{
    (void)block;
    return true;
}

bool device_is_lost(int device)
{
    (void)device;
    return false;
}

ferry_status device_check_refusal(int device)
{
    (void)device;
    return FERRY_OK;
}

void error_describe(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

void count_allocation(int device)
{
    (void)device;
}

struct settings settings;

int64_t trace_now(void)
{
    return 0;
}

void trace_allocated(int64_t start, int device, int kind, size_t bytes, uintptr_t block)
{
    (void)start, (void)device, (void)kind, (void)bytes, (void)block;
}

void trace_freed(int64_t start, int device, int kind, uintptr_t block)
{
    (void)start, (void)device, (void)kind, (void)block;
}

bool pool_release(int device, int kind, int64_t bytes, enum patience patience)
{
    (void)device, (void)kind, (void)bytes, (void)patience;
    return false;
}

struct block *registry_add(void *start, int64_t bytes, int device, int kind, enum block_use use,
                           struct raw_memory raw)
{
    record = (struct block){.start = (uintptr_t)start,
                            .bytes = bytes,
                            .device = (int16_t)device,
                            .kind = (uint8_t)kind,
                            .use = (uint8_t)use,
                            .raw = raw};
    return &record;
}

void registry_remove(struct block *block)
{
    (void)block;
}

static void missing_unified_memory_has_its_own_status(void **state)
{
    (void)state;
    struct block *block;
    assert_false(raw_memory_has_unified(0));
    assert_int_equal(block_create(0, FERRY_MEM_UNIFIED, 100, BLOCK_PLAIN, MAY_WAIT, &block),
                     FERRY_ERR_UNSUPPORTED);
    assert_non_null(strstr(message, "has none for device 0"));
}

static void refused_pinned_memory_becomes_pageable(void **state)
{
    (void)state;
    struct block *block;
    assert_int_equal(block_create(0, FERRY_MEM_PINNED, 100, BLOCK_PLAIN, MAY_WAIT, &block),
                     FERRY_OK);
    assert_int_equal(pinned_refusals, 1);
    assert_true(record.raw.from_libc);
    assert_int_equal(record.start % MEMORY_ALIGNMENT, 0);
    memset(block_data(&record), 1, 100);
    block_destroy(&record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(missing_unified_memory_has_its_own_status),
        cmocka_unit_test(refused_pinned_memory_becomes_pageable),
    };
    return RUN_TESTS(tests);
}
