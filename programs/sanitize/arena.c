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
#include <unistd.h>

#include "sanitize/threads.h"
#include "sanitize/tool.h"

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
    GUARD_BYTE = 0xA5,
    /* So many slots have pages of their own, which lets arena_admit tell them apart. */
    PAGED_SLOTS = 1024,
    /* A freed slot waits behind so many, so that a stale pointer meets no other block. */
    QUARANTINED_SLOTS = 32,
    QUARANTINED_BYTES = 4 << 20
};

struct slot {
    char *block;
    size_t bytes; /* 0 while free */
    struct slot *next_free;
};

struct free_line {
    struct slot *first, *last;
    size_t count;
};

static struct arena {
    struct slot *slots;
    size_t slot_count, cut_bytes, live_bytes;
    size_t front_bytes; /* the part that is ever opened, which holds the slots and some more */
    struct free_line free_lines[SIZE_CLASSES];
    int users;
    enum opening { CLOSED, AJAR, WIDE } opening;
} arenas[ARENA_DEVICES];

static THREAD_LOCAL int opened_here[ARENA_DEVICES];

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
    fputs("ferry-sanitize: error: ", stderr);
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

static _Atomic int loans[ARENA_DEVICES];

static void protect(char *start, size_t bytes, int protection)
{
    if (mprotect(start, bytes, protection))
        violation("cannot change the protection of device memory");
}

static void set_opening(int device, enum opening opening)
{
    if (!arenas_start)
        reserve_arenas();
    if (arenas[device].opening != opening)
        protect(start_of(device), arenas[device].front_bytes,
                opening == WIDE ? PROT_READ | PROT_WRITE : PROT_NONE);
    arenas[device].opening = opening;
}

static void add_user(int device, bool wide)
{
    arenas[device].users++;
    opened_here[device]++;
    if (wide)
        set_opening(device, WIDE);
}

static void remove_user(int device)
{
    opened_here[device]--;
    if (--arenas[device].users == 0 ? arenas[device].opening != CLOSED
                                    : arenas[device].opening == WIDE && !host_is_still())
        set_opening(device, CLOSED);
}

static void lock_and_add_user(int device, bool always_wide)
{
    if (device == NO_ARENA)
        return;
    lock();
    add_user(device, always_wide || host_is_still());
    unlock();
}

void arena_open(int device)
{
    lock_and_add_user(device, false);
}

void arena_inspect(int device)
{
    lock_and_add_user(device, true);
}

void arena_lend(int device, int change)
{
    if (device != NO_ARENA)
        loans[device] += change;
}

void arena_close(int device)
{
    if (device == NO_ARENA)
        return;
    lock();
    remove_user(device);
    unlock();
}

bool arena_is_opened_by_this_thread(void)
{
    int count = 0;
    for (int device = 0; device < ARENA_DEVICES; device++)
        count += opened_here[device];
    return count > 0;
}

void arena_narrow(void)
{
    if (options.overlap)
        return;
    lock();
    for (int device = 0; device < ARENA_DEVICES; device++)
        if (arenas[device].opening == WIDE)
            set_opening(device, CLOSED);
    unlock();
}

/* Poison at every offset from a word's start, so that a copy of it keeps words aligned. */
#define POISON_4  STRICT_POISON, STRICT_POISON, STRICT_POISON, STRICT_POISON
#define POISON_16 POISON_4, POISON_4, POISON_4, POISON_4
static const uint32_t poison_words[] = {POISON_16, POISON_16, POISON_16, POISON_16, STRICT_POISON};
enum { POISON_BYTES = sizeof poison_words - sizeof *poison_words };

static const char *poison_for(const void *address)
{
    return (const char *)poison_words + (uintptr_t)address % sizeof *poison_words;
}

static void poison_all(char *memory, size_t bytes)
{
    enum { CACHED_BYTES = 16 << 10 };
    size_t done = bytes < POISON_BYTES ? bytes : POISON_BYTES;
    memcpy(memory, poison_for(memory), done);
    for (size_t part = 0; done < bytes; done += part) {
        part = done < CACHED_BYTES ? done : CACHED_BYTES;
        part = part < bytes - done ? part : bytes - done;
        memcpy(memory + done, memory, part);
    }
}

/* Tests of very large blocks, which run with --overlap, touch only a few of their pages. */
static size_t poisoned_end(void)
{
    return options.overlap ? POISONED_END : 16 * POISONED_END;
}

bool arena_poisons_all(size_t bytes)
{
    return bytes <= 2 * poisoned_end();
}

void poison(void *memory, size_t bytes)
{
    if (arena_poisons_all(bytes)) {
        poison_all(memory, bytes);
    } else {
        poison_all(memory, poisoned_end());
        poison_all((char *)memory + bytes - poisoned_end(), poisoned_end());
    }
}

size_t poisoned_prefix(const void *memory, size_t bytes)
{
    const char *const start = memory, *const expected = poison_for(memory);
    size_t done = 0;
    while (bytes - done >= POISON_BYTES && memcmp(start + done, expected, POISON_BYTES) == 0)
        done += POISON_BYTES;
    while (done < bytes && start[done] == expected[done % POISON_BYTES])
        done++;
    return done;
}

/* There are four classes to each power of two. */
static int size_class(size_t bytes, size_t *slot_bytes)
{
    const size_t last = GUARD_BEFORE + (bytes < 256 ? 256 : bytes) + GUARD_AFTER - 1;
    const int shift = 61 - __builtin_clzl(last);
    *slot_bytes = ((last >> shift) + 1) << shift;
    return 4 * shift + (int)((last >> shift) & 3);
}

/* While the arena is open. The advice changes nothing but keeps the front a mapping of its own,
   which Linux would otherwise split off and merge again at every opening. */
static void extend_front(int device)
{
    struct arena *const arena = &arenas[device];
    const size_t needed = (arena->cut_bytes / HUGE_PAGE + 2) * HUGE_PAGE;
    if (needed <= arena->front_bytes)
        return;
    arena->front_bytes = needed < ARENA_BYTES ? needed : ARENA_BYTES;
    madvise(start_of(device), arena->front_bytes, MADV_RANDOM);
    protect(start_of(device), arena->front_bytes, PROT_READ | PROT_WRITE);
}

static struct slot *take_slot(int device, size_t bytes)
{
    struct arena *arena = &arenas[device];
    size_t slot_bytes;
    struct free_line *line = &arena->free_lines[size_class(bytes, &slot_bytes)];
    const bool has_room =
        arena->slot_count < MAX_SLOTS && slot_bytes + HUGE_PAGE <= ARENA_BYTES - arena->cut_bytes;
    const size_t kept = options.overlap ? 0 : 1;
    const bool has_waited = line->count > QUARANTINED_SLOTS ||
                            (line->count > kept && line->count * slot_bytes > QUARANTINED_BYTES);
    struct slot *slot = has_waited || !has_room ? line->first : NULL;
    if (slot) {
        line->first = slot->next_free;
        line->count--;
    } else if (has_room) {
        if (arena->slot_count < PAGED_SLOTS)
            arena->cut_bytes += -arena->cut_bytes % (size_t)getpagesize();
        slot = &arena->slots[arena->slot_count++];
        slot->block = start_of(device) + arena->cut_bytes + GUARD_BEFORE;
        arena->cut_bytes += slot_bytes;
        extend_front(device);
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
    line->count++;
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
    add_user(device, true);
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
    remove_user(device);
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
    add_user(device, true);
    if (!guard_intact(slot->block - GUARD_BEFORE, GUARD_BEFORE) ||
        !guard_intact(slot->block + bytes, GUARD_AFTER))
        violation("a kernel wrote outside the block of %zu bytes at %p", bytes, pointer);
    discard(slot->block, bytes);
    remove_user(device);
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

static bool slot_holds(const struct slot *slot, const char *address)
{
    return slot && (size_t)(address - slot->block) < slot->bytes;
}

bool arena_holds(const void *address)
{
    lock();
    const bool holds = slot_holds(slot_at(arena_of(address), address), address);
    unlock();
    return holds;
}

bool arena_admit(const void *address, bool may_help)
{
    const int device = arena_of(address);
    lock();
    struct arena *const arena = &arenas[device];
    const bool admits =
        opened_here[device] > 0 || ((may_help || loans[device] > 0) && arena->users > 0);
    if (admits && (size_t)((const char *)address - start_of(device)) >= arena->front_bytes)
        violation("a kernel touches %p, which is far beyond every block", address);
    if (admits && arena->opening != WIDE) {
        const struct slot *const slot = slot_at(device, address);
        const bool is_live = slot_holds(slot, address);
        char *const start = is_live ? slot->block : (char *)address;
        const size_t lead = (uintptr_t)start % (size_t)getpagesize();
        protect(start - lead, lead + (is_live ? slot->bytes : 1), PROT_READ | PROT_WRITE);
        arena->opening = AJAR;
    }
    unlock();
    return admits;
}
