/* The inside of managed arrays.

   An acquire has two halves. The call itself refuses conflicts, finds room, and orders its stream
   after earlier work. The pages move later, in stream order, and only then are they marked. So the
   marks always say where the data is now, and a failed transfer loses nothing. */
#ifndef FERRY_MANAGED_STATE_H
#define FERRY_MANAGED_STATE_H

#include "core/arithmetic.h"
#include "memory/block.h"

#include <ferry/managed.h>

#include <sys/queue.h>

enum { PAGE = FERRY_MANAGED_PAGE };

struct pages {
    int64_t first, end;
};

/* Adjacent pages of an array in one piece of memory: its home, or a copy on a device. Copies may
   overlap, even on one device. Every page is current in at least one. */
struct copy {
    ferry_managed *array;
    struct copy *next;     /* the home comes first */
    TAILQ_ENTRY(copy) age; /* among its device's copies that no one holds, oldest first */
    struct block *block;   /* null in the home */
    char *data;
    struct pages pages;
    int64_t slack; /* while held: its bytes beyond the pages of the acquire that first held it */
    int device;
    int holders; /* unreleased accesses */
    int users;   /* those, and released ones that may still be in flight */
    bool leaving;
    uint64_t current[]; /* a bit for each page */
};

/* An acquire, from its call until the work before its release is done. */
struct access {
    struct access *next;
    struct copy *copy; /* null until it has one */
    struct pages pages;
    const void *data; /* with `count`, the view that it gave; null until it has given one */
    int64_t count;
    bool writes, released;
    bool prefetch;                   /* its own call releases it */
    struct stream_point ready, done; /* after its pages have moved; after its release */
};

/* Records are reused and never freed, so a stale handle is an error and not a crash. */
struct ferry_managed {
    struct span host;
    struct copy *home; /* null once destroyed */
    struct access *accesses;
    TAILQ_ENTRY(ferry_managed) link;
    void *allocation; /* null if adopted */
    char *label;
    int type;
    int placing;   /* threads that are finding room for a new copy */
    bool in_block; /* its home is in one of Ferry's blocks */
    bool moving;   /* a thread is moving its pages, with the lock let go */
};

static inline struct pages pages_of_bytes(int64_t first, int64_t end)
{
    return (struct pages){first / PAGE, divide_up(end, PAGE)};
}

/* The array's last page may be short. */
static inline int64_t bytes_in(const ferry_managed *array, struct pages pages)
{
    return min64(pages.end * PAGE, array->host.bytes) - pages.first * PAGE;
}

static inline struct pages pages_shared(struct pages a, struct pages b)
{
    return (struct pages){max64(a.first, b.first), min64(a.end, b.end)};
}

static inline bool pages_meet(struct pages a, struct pages b)
{
    return a.first < b.end && b.first < a.end;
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
void moving_begin(ferry_managed *array);
void moving_end(ferry_managed *array);

/* array.c */
ferry_status array_check(const ferry_managed *array);

/* coherence.c. What changes a mark needs `moving` to be the caller's, or no one's if no page has
   to move. */

/* With no memory and no current page yet. Null if the host is out of memory. */
struct copy *copy_new(ferry_managed *array, int device, struct pages pages);
void copy_mark(struct copy *copy, struct pages pages, bool current);
int64_t copy_stale_bytes(const struct copy *copy, struct pages pages);

/* Brings in those of the pages that are stale. */
ferry_status copy_refresh(struct copy *copy, struct pages pages);

/* Gives `heir`, which meets `copy`, the current pages of `copy` that it has room for and lacks. */
ferry_status copy_bequeath(const struct copy *copy, struct copy *heir);

/* Where `copy` is current among the pages, all others become stale. */
void copy_outdate_others(const struct copy *copy, struct pages pages);

/* accesses.c */
void access_remove(ferry_managed *array, struct access *access);
void access_release(ferry_managed *array, struct access *access, struct stream_point done);

/* Forgets the accesses whose work is done. */
void accesses_prune(ferry_managed *array);

/* A point that a released access has not reached, or a zero one. */
struct stream_point access_pending(const struct access *access);

/* residency.c */

/* Finds or makes a copy that covers the pages, and adds a holder and a user. */
ferry_status residency_hold(ferry_managed *array, int device, struct pages pages,
                            struct copy **out);
void residency_let_go(struct copy *copy);

/* Frees a device copy that has no users, as the mover. Its data is lost unless there is an heir;
   what lies outside the heir goes home. */
ferry_status residency_retire(struct copy *copy, struct copy *heir);

/* For `struct reclaimer`; it takes the lock itself. */
ferry_status residency_evict(int device, int64_t bytes, enum patience patience, bool *progress);

#endif
