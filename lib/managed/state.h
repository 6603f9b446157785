/* The inside of managed arrays.

   An acquire has two halves. The call itself refuses conflicts, finds room, and orders its stream
   after earlier work. The pages move later, in stream order, and only then are they marked. So the
   marks always say where the data is now, and a failed transfer loses nothing. */
#ifndef FERRY_MANAGED_STATE_H
#define FERRY_MANAGED_STATE_H

#include "core/arithmetic.h"
#include "core/list.h"
#include "memory/block.h"
#include "memory/waitlist.h"

#include <ferry/managed.h>

enum { PAGE = FERRY_MANAGED_PAGE };

struct pages {
    int64_t first, end;
};

/* Adjacent pages of an array in one piece of memory: its home, or a copy on a device. Copies may
   overlap, even on one device. Every page is current in at least one. */
struct copy {
    struct array *array;
    struct tree_node place;      /* in its array's `copies`; the home is in no tree */
    struct tree_node idle_place; /* in its array's `idle_copies`, while it has no users */
    struct link age;             /* in a list of its device's budget, while no one holds it */
    struct link accesses;        /* its users */
    struct block *block;         /* null in the home */
    char *data;
    struct pages pages;
    int64_t slack; /* while held: its bytes beyond the pages of the acquire that first held it */
    int device;
    int holders; /* its unreleased users; the others may still be in flight */
    bool leaving;
    bool passed_over;   /* by an eviction, while it was in flight */
    uint64_t current[]; /* a bit for each page */
};

/* An acquire, from its call until the work before its release is done. */
struct access {
    struct tree_node place; /* in its array's `held` or `in_flight` */
    struct tree_node key;   /* in its array's `views` if it has given one, and then in a waitlist */
    struct link use;        /* in its copy's `accesses` */
    struct copy *copy;      /* null until it has one */
    struct pages pages;
    bool writes, has_view, released;
    bool prefetch;                   /* its own call releases it */
    struct stream_point ready, done; /* after its pages have moved; after its release */
};

/* What a ferry_managed is the handle of. One allocation holds this, the record of its home, and
   the home's memory unless that is adopted. */
struct array {
    struct span host;
    struct tree_node place; /* among the adopted arrays */
    struct copy *home;
    struct tree copies;                /* on devices, by pages */
    struct tree idle_copies;           /* by device and pages */
    struct tree held[2], in_flight[2]; /* readers and writers, by pages */
    struct tree views;                 /* by address and count */
    int64_t held_count, resident_bytes;
    struct link link;
    char *label;
    int type;
    int placing;   /* threads that are finding room for a new copy */
    bool adopted;  /* its home is the user's memory, and is not empty */
    bool in_block; /* its home is in one of Ferry's blocks */
    bool dying;    /* a thread is destroying it */
    bool moving;   /* a thread is moving its pages, with the lock let go */
};

static inline struct pages pages_of_bytes(int64_t first, int64_t end)
{
    return (struct pages){first / PAGE, divide_up(end, PAGE)};
}

/* The array's last page may be short. */
static inline int64_t bytes_in(const struct array *array, struct pages pages)
{
    return min64(pages.end * PAGE, array->host.bytes) - pages.first * PAGE;
}

static inline struct pages pages_shared(struct pages a, struct pages b)
{
    return (struct pages){max64(a.first, b.first), min64(a.end, b.end)};
}

static inline struct tree_query meeting(struct pages pages)
{
    return ranges_meeting(pages.first, pages.end);
}

static inline struct copy *copy_at(const struct tree_node *place)
{
    return RECORD_OF(place, struct copy, place);
}

static inline bool copy_is_idle(const struct copy *copy)
{
    return !list_first(&copy->accesses);
}

/* Null if it is idle. */
static inline struct access *copy_oldest_user(const struct copy *copy)
{
    return RECORD_OF(list_first(&copy->accesses), struct access, use);
}

static inline bool pages_cover(struct pages outer, struct pages inner)
{
    return outer.first <= inner.first && inner.end <= outer.end;
}

/* lock.c. One lock guards all of this, and every function below needs it. It is let go around each
   transfer, allocation and wait, so it is never held for long, nor across a call into a stream. */
void managed_lock(void);
void managed_unlock(void);
void managed_await_change(void);
void managed_announce_change(void);
ferry_status managed_await_point(struct stream_point point);

/* A mover only transfers, so waiting for one is safe inside stream work. */
void moving_begin(struct array *array);
void moving_end(struct array *array);

/* array.c */
ferry_status array_find(const ferry_managed *handle, struct array **out);

/* coherence.c. What changes a mark needs `moving` to be the caller's, or no one's if no page has
   to move. */

size_t copy_record_bytes(struct pages pages);

/* Makes a record, with no memory and no current page yet, of that many zeros. Null gives null. */
struct copy *copy_init(void *zeros, struct array *array, int device, struct pages pages);
void copy_mark(struct copy *copy, struct pages pages, bool current);
int64_t copy_stale_bytes(const struct copy *copy, struct pages pages);

/* Brings in those of the pages that are stale. */
ferry_status copy_refresh(struct copy *copy, struct pages pages);

/* Gives `heir`, which meets `copy`, the current pages of `copy` that it has room for and lacks. */
ferry_status copy_bequeath(const struct copy *copy, struct copy *heir);

/* Where `copy` is current among the pages, all others become stale. */
void copy_outdate_others(const struct copy *copy, struct pages pages);

/* accesses.c */

/* Lists a new access as held. Null if the host is out of memory. */
struct access *access_add(struct array *array, const struct access *wanted);
void access_remove(struct array *array, struct access *access);

/* It may be gone afterwards. */
void access_release(struct array *array, struct access *access, struct stream_point done);

void access_note_view(struct array *array, struct access *access, const ferry_view *view);
struct access *access_of_view(const struct array *array, const ferry_view *view);

/* Of an array's `held` or `in_flight`: the next that shares a page with `wanted`, where either
   writes. `after` is null for the first. */
const struct access *next_conflict(const struct tree accesses[2], const struct access *wanted,
                                   const struct access *after);

/* Forgets accesses, of all arrays, whose work is done. */
void accesses_prune(enum sweep sweep);

/* A point that a released access has not reached, or a zero one. */
struct stream_point access_pending(const struct access *access);

/* residency.c */

/* Finds or makes a copy that covers the access's pages, and makes the access its holder. */
ferry_status residency_hold(struct array *array, int device, struct access *access);
void residency_let_go(struct copy *copy);

/* After its holder has let go. */
void residency_drop_user(struct access *access);

/* An idle copy on the same device that lies mostly inside `copy`, or null. */
struct copy *residency_find_engulfed(const struct copy *copy);

/* Frees a device copy that has no users, as the mover. Its data is lost unless there is an heir;
   what lies outside the heir goes home. */
ferry_status residency_retire(struct copy *copy, struct copy *heir);

/* For `struct reclaimer`; it takes the lock itself. */
ferry_status residency_evict(int device, int64_t bytes, enum patience patience, bool *progress);

#endif
