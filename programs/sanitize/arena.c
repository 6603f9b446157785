/* Slots are cut from the front of an arena and never split or merged, so the table of them stays
 * sorted by address. A freed slot waits, in line, for a request of its size class. A block lies at
 * the end of its slot, where a guard page follows. */
#include "sanitize/arena.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/arithmetic.h"
#include "sanitize/poison.h"
#include "sanitize/tool.h"

#define ARENA_BYTES   (INT64_C(1) << 37)
#define TIGHT_LIMIT   (UINT64_C(1) << 41)
#define LARGEST_BLOCK (INT64_C(1) << 36)

enum {
    HUGE_PAGE = 2 << 20,
    LARGE_SLOT = 32 << 20, /* it has memory only for a live block */
    SIZE_CLASSES = 4 * 64,
    BLOCK_ALIGNMENT = 16,  /* no more than malloc's */
    PAGED_SLOTS = 1 << 14, /* after so many, small slots share pages, and have no guard page */
    MAX_OPENINGS = 4096,   /* Linux allows a process some 65,000 mappings, and each makes two */
    /* A freed slot waits behind so many, so that a stale pointer meets no other block. */
    QUARANTINED_SLOTS = 32,
    QUARANTINED_BYTES = 4 << 20
};

struct slot {
    struct span room;  /* without the guard page */
    struct span block; /* of no bytes while it is free */
    int size_class, next_free;
    bool has_guard;
    int faults;
    uint64_t faults_in; /* which closing of the arena they precede */
};

static struct arena {
    struct slot *slots;
    int slot_count;
    int64_t cut_bytes, live_bytes;
    struct free_line {
        int first, last, count;
    } free_lines[SIZE_CLASSES];
    int users, openings;
    uint64_t entries, closings;
    struct span opened; /* holds every page that is open */
} arenas[ARENA_DEVICES];

_Atomic int stand_ins[ARENA_DEVICES];
static THREAD_LOCAL int entered[ARENA_DEVICES];

static char *_Atomic arenas_start;
static bool is_reserved, is_far;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

/* With these, AddressSanitizer sees a kernel read outside a block. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((weak)) void __asan_poison_memory_region(const void *address, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const void *address, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

static void show_to_sanitizer(struct span memory, bool usable)
{
    if (__asan_poison_memory_region)
        (usable ? __asan_unpoison_memory_region
                : __asan_poison_memory_region)(memory.start, (size_t)memory.bytes);
}

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

#define ARENAS_LOCKED UNTIL_END(lock, unlock)

__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* Address space */

static char *map(char *hint, size_t bytes)
{
    char *const start =
        mmap(hint, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (hint && start != hint) {
        (void)LIBC(munmap)(start, bytes);
        return NULL;
    }
    (void)madvise(start, bytes, MADV_HUGEPAGE); /* an opening visits each page: let them be few */
    (void)madvise(start, bytes, MADV_DONTDUMP);
    return start;
}

/* The arenas lie further below the libraries than a tight `ulimit -v` lets other mappings spread.
   Under one they are only a range of addresses, and each slot is mapped when it is needed. A
   sanitizer may refuse the place, but then it allows no such limit either. */
static void place_arenas(void)
{
    const size_t bytes = ARENA_DEVICES * ARENA_BYTES + HUGE_PAGE;
    char *const far = (char *)(((uintptr_t)&mutex - 8 * bytes) / HUGE_PAGE * HUGE_PAGE);
    struct rlimit limit;
    char *start = NULL;
    if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur >= TIGHT_LIMIT) {
        is_far = map(far, bytes) != NULL;
        start = is_far ? far : map(NULL, bytes);
    }
    is_reserved = start != NULL;
    arenas_start = start ? start + -(uintptr_t)start % HUGE_PAGE : far;
}

static bool claim(struct span pages)
{
    return is_reserved || pages.bytes == 0 || map(pages.start, (size_t)pages.bytes);
}

static void give_up(struct span pages)
{
    if (is_reserved)
        (void)madvise(pages.start, (size_t)pages.bytes, MADV_DONTNEED);
    else
        (void)LIBC(munmap)(pages.start, (size_t)pages.bytes);
}

static struct span cut_part(int device)
{
    return (struct span){arenas_start + device * ARENA_BYTES, arenas[device].cut_bytes};
}

int arena_of(const void *address)
{
    const char *const start = arenas_start;
    const uintptr_t index = ((uintptr_t)address - (uintptr_t)start) / ARENA_BYTES;
    return start && index < ARENA_DEVICES ? (int)index : NO_ARENA;
}

/* Slots */

static struct span with_guard(const struct slot *slot, char *from)
{
    return span_between(from, span_end(slot->room) + (slot->has_guard ? getpagesize() : 0));
}

static struct span used_pages(const struct slot *slot)
{
    return pages_around(with_guard(slot, slot->block.start - FENCE_BYTES));
}

/* The last that starts at or before the address, or one of no bytes. */
static struct slot *slot_at(const char *address)
{
    static struct slot none;
    const struct arena *const arena = &arenas[arena_of(address)];
    int low = 0, high = arena->slot_count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (arena->slots[middle].room.start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &arena->slots[low - 1] : &none;
}

bool arena_holds(const void *address, size_t bytes)
{
    ARENAS_LOCKED;
    const struct span block = slot_at(address)->block;
    return bytes <= (size_t)block.bytes &&
           span_covers(block, (struct span){(char *)address, (int64_t)bytes});
}

static struct span extent_at(const char *address)
{
    const struct slot *const slot = slot_at(address);
    const struct span extent = with_guard(slot, slot->room.start);
    return address < span_end(extent) ? extent : (struct span){0};
}

struct span arena_slot(const void *address)
{
    ARENAS_LOCKED;
    return extent_at(address);
}

void arena_mind_limit(uint64_t bytes)
{
    ARENAS_LOCKED;
    if (!is_reserved || !is_far || bytes >= TIGHT_LIMIT)
        return;
    is_reserved = false;
    for (int device = 0; device < ARENA_DEVICES; device++) {
        const struct span cut = pages_around(cut_part(device));
        give_up(span_between(span_end(cut), cut.start + ARENA_BYTES));
        for (int i = 0; i < arenas[device].slot_count; i++) {
            const struct slot *const slot = &arenas[device].slots[i];
            if (slot->room.bytes >= LARGE_SLOT)
                give_up(slot->block.bytes > 0
                            ? span_between(slot->room.start, used_pages(slot).start)
                            : with_guard(slot, slot->room.start));
        }
    }
}

/* Opening and closing */

static bool protect_mapped(struct span pages, int protection)
{
    return pages.bytes <= 0 || mprotect(pages.start, (size_t)pages.bytes, protection) == 0;
}

/* With no reservation, the large slots have holes, which mprotect refuses. */
static bool protect(struct span pages, int protection)
{
    const struct arena *const arena = &arenas[arena_of(pages.start)];
    char *from = pages.start;
    bool done = true;
    const struct slot *slot = slot_at(from)->room.bytes > 0 ? slot_at(from) : arena->slots;
    const struct slot *const end = arena->slots + arena->slot_count;
    for (; !is_reserved && slot < end && slot->room.start < span_end(pages); slot++) {
        if (slot->room.bytes < LARGE_SLOT)
            continue;
        done &= protect_mapped(span_between(from, slot->room.start), protection);
        if (slot->block.bytes > 0)
            done &= protect_mapped(span_common(used_pages(slot), pages), protection);
        from = span_end(with_guard(slot, slot->room.start));
    }
    return protect_mapped(span_between(from, span_end(pages)), protection) && done;
}

static void open_pages(int device, struct span range, bool for_writing)
{
    struct arena *const arena = &arenas[device];
    const struct span all = pages_around(cut_part(device));
    struct span pages = span_common(pages_around(range), all);
    if (arena->users == 0 || pages.bytes <= 0)
        return;
    if (++arena->openings > MAX_OPENINGS ||
        !protect(pages, for_writing ? PROT_READ | PROT_WRITE : PROT_READ)) {
        pages = all;
        arena->openings = 0;
        if (!protect(all, PROT_READ | PROT_WRITE))
            violation("cannot change the protection of device memory");
    }
    arena->opened = arena->opened.bytes > 0 ? span_hull(arena->opened, pages) : pages;
}

static void enter(int device)
{
    struct arena *const arena = &arenas[device];
    if (entered[device]++ > 0)
        return;
    arena->entries++;
    arena->users++;
    if (!checks_are_on() && !span_covers(arena->opened, cut_part(device)))
        open_pages(device, cut_part(device), true);
}

/* Linux passes over what is closed already, so this costs only what was opened. */
static void leave(int device)
{
    struct arena *const arena = &arenas[device];
    if (--entered[device] > 0 || --arena->users > 0 || arena->opened.bytes == 0)
        return;
    (void)protect(arena->opened, PROT_NONE);
    arena->opened = (struct span){0};
    arena->openings = 0;
    arena->closings++;
}

void arena_enter(int device)
{
    ARENAS_LOCKED;
    if (device != NO_ARENA)
        enter(device);
}

void arena_leave(int device)
{
    ARENAS_LOCKED;
    if (device != NO_ARENA)
        leave(device);
}

bool arena_is_entered(int device)
{
    return device == NO_ARENA ? entered[0] || entered[1] || entered[2] || entered[3]
                              : entered[device] > 0;
}

void arena_open(struct span range, bool for_writing)
{
    ARENAS_LOCKED;
    if (arena_of(range.start) != NO_ARENA)
        open_pages(arena_of(range.start), range, for_writing);
}

void stand_ins_open_all(void)
{
    for (int device = 0; device < ARENA_DEVICES; device++)
        if (stand_ins[device] > 0 && !holds_tool_lock)
            arena_open((struct span){arenas_start + device * ARENA_BYTES, ARENA_BYTES}, true);
}

int arena_visit(struct span range)
{
    arena_enter(arena_of(range.start));
    arena_open(range, true);
    return arena_of(range.start);
}

int arena_users(int device, uint64_t *entries)
{
    ARENAS_LOCKED;
    *entries = arenas[device].entries;
    return arenas[device].users;
}

struct span arena_window(const void *address)
{
    enum { MOST_DOUBLINGS = 16 };
    ARENAS_LOCKED;
    struct slot *const slot = slot_at(address);
    const uint64_t closings = arenas[arena_of(address)].closings;
    slot->faults = slot->faults_in == closings ? slot->faults + 1 : 1;
    slot->faults_in = closings;
    const int64_t bytes = (int64_t)HUGE_PAGE << min64(slot->faults - 1, MOST_DOUBLINGS);
    const struct span around = {(char *)address - (uintptr_t)address % (uintptr_t)bytes, bytes};
    const struct span memory = is_reserved || slot->room.bytes < LARGE_SLOT ? extent_at(address)
                               : slot->block.bytes > 0                      ? used_pages(slot)
                                                                            : (struct span){0};
    const struct span window = span_common(
        span_common(around, memory), (char *)address < span_end(slot->room) ? slot->room : memory);
    return spans_meet(window, (struct span){(char *)address, 1}) ? window : (struct span){0};
}

/* Fences */

static uint32_t fence_word(const struct slot *slot)
{
    return FENCE_POISON | (uint8_t)(slot - arenas[arena_of(slot->room.start)].slots);
}

enum task { SET, CHECK, CHECK_LENIENTLY };

/* The fence of a block's part may lie over the block's own, so that one is checked leniently. */
static const char *tend_fence(struct span range, enum task task)
{
    const struct slot *const slot = slot_at(range.start);
    const uint32_t word = fence_word(slot), first_word = word & ~(uint32_t)QUIET_FLOAT;
    const struct span sides[] = {{span_end(range), FENCE_BYTES},
                                 {range.start - FENCE_BYTES, FENCE_BYTES}};
    for (int i = 0; i < 2; i++) {
        const struct span side = span_common(sides[i], slot->room);
        if (side.bytes > 0)
            open_pages(arena_of(range.start), side, true);
        for (char *at = side.start; at < span_end(side); at++) {
            const char usual = poison_byte(word, at), first = poison_byte(first_word, at);
            const char right =
                poison_byte(i == 0 && at < side.start + sizeof word ? first_word : word, at);
            if (task == SET)
                *at = right;
            else if (*at != right && (task == CHECK || (*at != usual && *at != first)))
                return at;
        }
    }
    /* A stencil that strays by a row skips those bytes. */
    const uint64_t pair = word * UINT64_C(0x100000001);
    for (uint64_t *at = (uint64_t *)pages_around(sides[1]).start;
         slot->has_guard && (char *)at >= slot->room.start && (char *)(at + 1) <= sides[1].start;
         at++) {
        if (task == SET)
            *at = pair;
        else if (*at != pair)
            return (char *)at;
    }
    return NULL;
}

const char *arena_fence(struct span range, bool sets)
{
    ARENAS_LOCKED;
    return tend_fence(range, sets ? SET : CHECK);
}

uint32_t arena_fence_word(const void *address)
{
    ARENAS_LOCKED;
    return fence_word(slot_at(address));
}

/* Blocks */

static struct slot *cut_slot(int device, int size_class, int64_t bytes)
{
    struct arena *const arena = &arenas[device];
    const int64_t page = getpagesize(), claimed = round_up(arena->cut_bytes, page);
    const bool has_guard = arena->slot_count < PAGED_SLOTS || bytes >= page;
    /* The first slot has a guard page before it too. */
    const int64_t start = has_guard ? max64(claimed, page) : arena->cut_bytes;
    const int64_t room = has_guard ? round_up(bytes, page) : bytes;
    const int64_t end = start + room + (has_guard ? page : 0);
    char *const base = cut_part(device).start;
    const int64_t to_claim = room < LARGE_SLOT ? round_up(end, page) : start;
    if (end > ARENA_BYTES || !claim(span_between(base + claimed, base + to_claim)))
        return NULL;
    arena->cut_bytes = end;
    GROW(arena->slots, arena->slot_count);
    arena->slots[arena->slot_count] =
        (struct slot){{base + start, room}, .size_class = size_class, .has_guard = has_guard};
    return &arena->slots[arena->slot_count++];
}

static void return_slot(struct arena *arena, struct slot *slot)
{
    struct free_line *const line = &arena->free_lines[slot->size_class];
    const int index = (int)(slot - arena->slots);
    slot->block.bytes = 0;
    *(line->count++ ? &arena->slots[line->last].next_free : &line->first) = index;
    line->last = index;
}

/* There are four classes to each power of two. */
static struct slot *take_slot(int device, int64_t bytes)
{
    struct arena *const arena = &arenas[device];
    const int64_t aligned = round_up(bytes, BLOCK_ALIGNMENT);
    const int64_t last = max64(aligned, 128) + FENCE_BYTES + FENCE_BYTES - 1;
    const int shift = 61 - __builtin_clzll((uint64_t)last);
    const int size_class = 4 * shift + (int)(last >> shift & 3);
    const int64_t room = ((last >> shift) + 1) << shift;
    struct free_line *const line = &arena->free_lines[size_class];
    const bool has_waited =
        line->count > QUARANTINED_SLOTS ||
        (line->count > !options.overlap && line->count * room > QUARANTINED_BYTES);
    struct slot *slot = has_waited ? NULL : cut_slot(device, size_class, room);
    if (!slot && line->count == 0)
        return NULL;
    if (!slot) {
        slot = &arena->slots[line->first];
        line->first = slot->next_free;
        line->count--;
    }
    slot->block =
        (struct span){span_end(slot->room) - aligned - (slot->has_guard ? 0 : FENCE_BYTES), bytes};
    if (slot->room.bytes < LARGE_SLOT || claim(used_pages(slot)))
        return slot;
    return_slot(arena, slot);
    return NULL;
}

static void count_live_bytes(struct arena *arena, int64_t change)
{
    _Atomic int64_t *const count = strict_state.count;
    arena->live_bytes += change;
    count[STRICT_LIVE_BLOCKS] += change > 0 ? 1 : -1;
    count[STRICT_LIVE_BYTES] += change;
    count[STRICT_PEAK_BYTES] = max64(count[STRICT_PEAK_BYTES], count[STRICT_LIVE_BYTES]);
    if (change > 0)
        count[STRICT_DEVICE_PEAK_BYTES] = max64(count[STRICT_DEVICE_PEAK_BYTES], arena->live_bytes);
}

void *arena_alloc(int device, size_t bytes)
{
    const size_t cap = strict_state.cap;
    struct arena *const arena = &arenas[device];
    ARENAS_LOCKED;
    if (!arenas_start)
        place_arenas();
    const bool fits = bytes <= LARGEST_BLOCK && (!cap || (size_t)arena->live_bytes + bytes <= cap);
    const struct slot *const slot = fits ? take_slot(device, (int64_t)bytes) : NULL;
    if (!slot)
        return NULL;
    count_live_bytes(arena, slot->block.bytes);
    enter(device);
    open_pages(device, checks_are_on() ? slot->block : cut_part(device), true);
    show_to_sanitizer(with_guard(slot, slot->block.start - FENCE_BYTES), false);
    show_to_sanitizer(slot->block, true);
    poison(slot->block);
    (void)tend_fence(slot->block, SET);
    leave(device);
    return slot->block.start;
}

void arena_free(void *pointer)
{
    const int device = arena_of(pointer);
    ARENAS_LOCKED;
    struct slot *const slot = slot_at(pointer);
    const struct span block = slot->block;
    if (block.start != pointer || !block.bytes)
        violation("%p is freed, and is not the start of a live block", pointer);
    enter(device);
    if (tend_fence(block, CHECK_LENIENTLY))
        violation("a kernel wrote outside the block of %zu bytes at %p", (size_t)block.bytes,
                  pointer);
    if (slot->room.bytes < LARGE_SLOT) {
        open_pages(device, block, true);
        poison(block);
    } else {
        give_up(used_pages(slot));
    }
    show_to_sanitizer(block, false);
    count_live_bytes(&arenas[device], -block.bytes);
    return_slot(&arenas[device], slot);
    leave(device);
}
