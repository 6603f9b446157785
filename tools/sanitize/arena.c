/* Slots are cut from the front of an arena and never split or merged, so the table of them stays
 * sorted by address. A freed slot waits, in line, for a request of its size class. */
#include "sanitize/arena.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/strict.h"

#define MIB           ((size_t)1 << 20)
#define ARENA_BYTES   ((size_t)1 << 37)
#define LARGEST_BLOCK ((size_t)1 << 34)
#define POISONED_END  (32 * MIB)
#define HUGE_PAGE     (2 * MIB)

enum {
    MAX_SLOTS = 1 << 22,
    SIZE_CLASSES = 4 * 64,
    /* Slots are aligned to 64, so a block is aligned to 16 and no more, as malloc's may be. */
    GUARD_BEFORE = 16,
    GUARD_AFTER = 48,
    GUARD_BYTE = 0xA5
};

struct slot {
    char *block;
    size_t bytes; /* 0 while free */
    struct slot *next_free;
};

struct free_line {
    struct slot *first, *last;
};

static struct arena {
    struct slot *slots;
    size_t slot_count, cut_bytes, live_bytes;
    struct free_line free_lines[SIZE_CLASSES];
    int users;
} arenas[ARENA_DEVICES];

static char *_Atomic arenas_start;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* With these, AddressSanitizer sees a kernel read outside a block. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __asan_poison_memory_region(const void *address, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const void *address, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

void violation(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("strict device: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

static void *reserve(size_t bytes, int protection)
{
    void *memory =
        mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        violation("cannot reserve %zu bytes of address space", bytes);
    return memory;
}

static void reserve_arenas(void)
{
    for (int device = 0; device < ARENA_DEVICES; device++)
        arenas[device].slots = reserve(MAX_SLOTS * sizeof(struct slot), PROT_READ | PROT_WRITE);
    char *start = reserve(ARENA_DEVICES * ARENA_BYTES + HUGE_PAGE, PROT_NONE);
    start += -(uintptr_t)start % HUGE_PAGE;
    /* Opening an arena visits each of its pages that is in use: let them be few. */
    madvise(start, ARENA_DEVICES * ARENA_BYTES, MADV_HUGEPAGE);
    arenas_start = start;
}

static char *start_of(int device)
{
    return arenas_start + (size_t)device * ARENA_BYTES;
}

int arena_of(const void *address)
{
    const char *start = arenas_start;
    const uintptr_t index = ((uintptr_t)address - (uintptr_t)start) / ARENA_BYTES;
    return start && index < ARENA_DEVICES ? (int)index : NO_ARENA;
}

static void add_user(int device, int change)
{
    if (!arenas_start)
        reserve_arenas();
    const bool was_open = arenas[device].users > 0;
    arenas[device].users += change;
    if (was_open != (arenas[device].users > 0) &&
        mprotect(start_of(device), ARENA_BYTES, was_open ? PROT_NONE : PROT_READ | PROT_WRITE))
        violation("cannot change the protection of device %d", device);
}

static void lock_and_add_user(int device, int change)
{
    if (device == NO_ARENA)
        return;
    lock();
    add_user(device, change);
    unlock();
}

void arena_open(int device)
{
    lock_and_add_user(device, 1);
}

void arena_close(int device)
{
    lock_and_add_user(device, -1);
}

void poison(void *memory, size_t bytes)
{
    if (bytes <= 2 * POISONED_END) {
        memset(memory, STRICT_POISON, bytes);
    } else {
        memset(memory, STRICT_POISON, POISONED_END);
        memset((char *)memory + bytes - POISONED_END, STRICT_POISON, POISONED_END);
    }
}

/* There are four classes to each power of two. */
static int size_class(size_t bytes, size_t *slot_bytes)
{
    const size_t last = GUARD_BEFORE + (bytes < 256 ? 256 : bytes) + GUARD_AFTER - 1;
    const int shift = 61 - __builtin_clzl(last);
    *slot_bytes = ((last >> shift) + 1) << shift;
    return 4 * shift + (int)((last >> shift) & 3);
}

static struct slot *take_slot(int device, size_t bytes)
{
    struct arena *arena = &arenas[device];
    size_t slot_bytes;
    struct free_line *line = &arena->free_lines[size_class(bytes, &slot_bytes)];
    struct slot *slot = line->first;
    if (slot) {
        line->first = slot->next_free;
    } else if (arena->slot_count < MAX_SLOTS && slot_bytes <= ARENA_BYTES - arena->cut_bytes) {
        slot = &arena->slots[arena->slot_count++];
        slot->block = start_of(device) + arena->cut_bytes + GUARD_BEFORE;
        arena->cut_bytes += slot_bytes;
    }
    return slot;
}

static void return_slot(int device, struct slot *slot)
{
    size_t slot_bytes;
    struct free_line *line = &arenas[device].free_lines[size_class(slot->bytes, &slot_bytes)];
    *slot = (struct slot){.block = slot->block};
    *(line->first ? &line->last->next_free : &line->first) = slot;
    line->last = slot;
}

/* The last slot whose block starts at or before the address, or NULL. */
static struct slot *slot_at(int device, const char *address)
{
    const struct arena *arena = &arenas[device];
    size_t low = 0, high = arena->slot_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (arena->slots[middle].block <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &arena->slots[low - 1] : NULL;
}

static void show_to_sanitizer(const char *memory, size_t bytes, bool usable)
{
    if (__asan_poison_memory_region)
        (usable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(memory, bytes);
}

static void set_guard(char *guard, size_t bytes)
{
    show_to_sanitizer(guard, bytes, true);
    memset(guard, GUARD_BYTE, bytes);
    show_to_sanitizer(guard, bytes, false);
}

static bool guard_intact(const char *guard, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        if ((unsigned char)guard[i] != GUARD_BYTE)
            return false;
    return true;
}

void *arena_alloc(int device, size_t bytes, size_t cap)
{
    if (bytes > LARGEST_BLOCK)
        return NULL;
    lock();
    add_user(device, 1);
    struct arena *arena = &arenas[device];
    struct slot *slot = cap && arena->live_bytes + bytes > cap ? NULL : take_slot(device, bytes);
    if (slot) {
        slot->bytes = bytes;
        arena->live_bytes += bytes;
        show_to_sanitizer(slot->block, bytes, true);
        poison(slot->block, bytes);
        set_guard(slot->block - GUARD_BEFORE, GUARD_BEFORE);
        set_guard(slot->block + bytes, GUARD_AFTER);
    }
    add_user(device, -1);
    unlock();
    return slot ? slot->block : NULL;
}

static void discard(char *block, size_t bytes)
{
    if (bytes <= POISONED_END) {
        poison(block, bytes);
    } else {
        const size_t skipped = -(uintptr_t)block % HUGE_PAGE;
        madvise(block + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_DONTNEED);
    }
    show_to_sanitizer(block, bytes, false);
}

size_t arena_free(void *pointer)
{
    const int device = arena_of(pointer);
    lock();
    struct slot *slot = slot_at(device, pointer);
    if (!slot || slot->block != pointer || !slot->bytes)
        violation("%p is freed, and is not the start of a live block", pointer);
    const size_t bytes = slot->bytes;
    add_user(device, 1);
    if (!guard_intact(slot->block - GUARD_BEFORE, GUARD_BEFORE) ||
        !guard_intact(slot->block + bytes, GUARD_AFTER))
        violation("a kernel wrote outside the block of %zu bytes at %p", bytes, pointer);
    discard(slot->block, bytes);
    add_user(device, -1);
    arenas[device].live_bytes -= bytes;
    return_slot(device, slot);
    unlock();
    return bytes;
}

void arena_check_range(const void *address, size_t bytes)
{
    const int device = arena_of(address);
    if (device == NO_ARENA || bytes == 0)
        return;
    lock();
    const struct slot *slot = slot_at(device, address);
    if (!slot || bytes > slot->bytes ||
        (size_t)((const char *)address - slot->block) > slot->bytes - bytes)
        violation("a transfer of %zu bytes at %p is not within one live block", bytes, address);
    unlock();
}
