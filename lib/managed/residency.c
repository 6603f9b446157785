/* Room on devices: budgets, the extent of new copies, and eviction. */
#include "core/entry.h"
#include "managed/state.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <stdlib.h>

/* A small copy is widened to whole chunks, so that nearby acquires share it and an array has few.
 */
enum { SMALLEST_CHUNK_PAGES = 64, CHUNKS_AN_ARRAY = 64, CHUNKS_A_BUDGET = 32 };

/* A held copy cannot move or shrink, so what it has beyond the acquired pages is lost to later
   acquires. All such slack together stays within this fraction of the budget. */
enum { SLACK_DIVISOR = 16 };

TAILQ_HEAD(copy_list, copy);

struct budget {
    int64_t limit, peak, evictions;
    int64_t resident;            /* `acquired`, and the copies in `unheld` */
    int64_t acquired;            /* held copies, and those being allocated */
    int64_t slack;               /* of the copies in `acquired` */
    int64_t allocating, freeing; /* just now, so the statistics leave them out */
    struct copy_list unheld;
};

static struct budget *budget_of(int device)
{
    static struct budget budgets[1 + MAX_DEVICES];
    struct budget *const budget = &budgets[1 + device];
    if (!budget->unheld.tqh_last) {
        TAILQ_INIT(&budget->unheld);
        budget->limit = INT64_MAX;
    }
    return budget;
}

static int64_t really_resident(const struct budget *budget)
{
    return budget->resident - budget->allocating - budget->freeing;
}

static int64_t bytes_of(const struct copy *copy)
{
    return bytes_in(copy->array, copy->pages);
}

static int64_t slack_of(const ferry_managed *array, struct pages cover, struct pages wanted)
{
    return bytes_in(array, cover) - bytes_in(array, wanted);
}

static bool slack_fits(const ferry_managed *array, int device, struct pages cover,
                       struct pages wanted)
{
    const struct budget *const budget = budget_of(device);
    return slack_of(array, cover, wanted) <=
           max64(0, budget->limit / SLACK_DIVISOR - budget->slack);
}

static void count_slack(struct copy *copy, struct pages wanted)
{
    copy->slack = slack_of(copy->array, copy->pages, wanted);
    budget_of(copy->device)->slack += copy->slack;
}

static void hold(struct copy *copy, struct pages wanted)
{
    copy->users++;
    if (copy->holders++ == 0 && copy->block) {
        struct budget *const budget = budget_of(copy->device);
        TAILQ_REMOVE(&budget->unheld, copy, age);
        budget->acquired += bytes_of(copy);
        count_slack(copy, wanted);
    }
}

void residency_let_go(struct copy *copy)
{
    if (--copy->holders == 0 && copy->block) {
        struct budget *const budget = budget_of(copy->device);
        TAILQ_INSERT_TAIL(&budget->unheld, copy, age);
        budget->acquired -= bytes_of(copy);
        budget->slack -= copy->slack;
    }
}

static ferry_status hand_over(struct copy *copy, struct copy *heir)
{
    TRY(copy_bequeath(copy, heir));
    copy_mark(copy, heir->pages, false);
    return copy_bequeath(copy, copy->array->home);
}

/* With `spare`, the memory goes there and is not freed. */
static ferry_status retire(struct copy *copy, struct copy *heir, struct block **spare)
{
    copy->leaving = true;
    const ferry_status status = heir ? hand_over(copy, heir) : FERRY_OK;
    if (status != FERRY_OK) {
        copy->leaving = false;
        return status;
    }
    struct budget *const budget = budget_of(copy->device);
    if (spare) {
        *spare = copy->block;
    } else {
        /* It stays listed meanwhile, so that a thread short of room waits and does not fail. */
        budget->freeing += bytes_of(copy);
        managed_unlock();
        block_destroy(copy->block);
        managed_lock();
        budget->freeing -= bytes_of(copy);
    }
    TAILQ_REMOVE(&budget->unheld, copy, age);
    budget->resident -= bytes_of(copy);
    for (struct copy *other = copy->array->home; other; other = other->next)
        if (other->next == copy)
            other->next = copy->next;
    free(copy);
    return FERRY_OK;
}

ferry_status residency_retire(struct copy *copy, struct copy *heir)
{
    return retire(copy, heir, NULL);
}

static struct stream_point pending_on(const struct copy *copy)
{
    for (const struct access *access = copy->array->accesses; access; access = access->next)
        if (access->copy == copy)
            return access_pending(access);
    return (struct stream_point){0}; /* it finished while its neighbours were looked at */
}

struct eviction {
    enum patience patience;
    int64_t wanted; /* a victim of exactly this size is not freed, but left in `spare` */
    struct block *spare;
    int64_t freed;
    bool progress; /* whether the last step evicted or waited */
};

/* Evicts the least recently used copy that is not in flight, or else waits for one. */
static ferry_status eviction_step(struct budget *budget, struct eviction *eviction)
{
    struct copy *victim = TAILQ_FIRST(&budget->unheld);
    for (; victim; victim = TAILQ_NEXT(victim, age)) {
        accesses_prune(victim->array);
        if (victim->users == 0)
            break;
    }
    eviction->progress = true;
    if (!victim) {
        const struct copy *const oldest = TAILQ_FIRST(&budget->unheld);
        if (oldest && eviction->patience == MAY_WAIT)
            return managed_await_point(pending_on(oldest));
        eviction->progress = false;
        return FERRY_OK;
    }
    ferry_managed *const array = victim->array;
    if (array->moving) {
        managed_await_change(); /* after which the victim may be gone */
        return FERRY_OK;
    }
    const int64_t bytes = bytes_of(victim);
    moving_begin(array);
    const ferry_status status =
        retire(victim, array->home, bytes == eviction->wanted ? &eviction->spare : NULL);
    moving_end(array);
    if (status == FERRY_OK) {
        budget->evictions++;
        eviction->freed += bytes;
    }
    return status;
}

ferry_status residency_evict(int device, int64_t bytes, enum patience patience, bool *progress)
{
    struct eviction eviction = {.patience = patience};
    ferry_status status;
    *progress = false;
    managed_lock();
    do {
        status = eviction_step(budget_of(device), &eviction);
        *progress |= eviction.progress;
        if (eviction.freed > 0)
            eviction.patience = NEVER_WAIT;
    } while (status == FERRY_OK && eviction.progress && eviction.freed < bytes);
    managed_unlock();
    return status;
}

/* Evicts until `bytes` more fit. Reusing a victim's memory saves a GPU's driver two slow calls. */
static ferry_status make_room(int device, int64_t bytes, struct block **spare)
{
    struct budget *const budget = budget_of(device);
    struct eviction eviction = {.patience = MAY_WAIT, .wanted = bytes};
    while (!eviction.spare && budget->resident + bytes > budget->limit) {
        if (budget->acquired + bytes > budget->limit)
            return FAIL(FERRY_ERR_MEMORY,
                        "%" PRId64 " bytes do not fit the budget of device %d, which is %" PRId64
                        " bytes, with %" PRId64 " acquired",
                        bytes, device, budget->limit, budget->acquired);
        TRY(eviction_step(budget, &eviction));
    }
    *spare = eviction.spare;
    return FERRY_OK;
}

static ferry_status allocate(int device, int64_t bytes, struct block **block)
{
    TRY(make_room(device, bytes, block));
    struct budget *const budget = budget_of(device);
    budget->resident += bytes;
    budget->acquired += bytes;
    ferry_status status = FERRY_OK;
    if (!*block) {
        budget->allocating += bytes;
        managed_unlock();
        status = block_create(device, FERRY_MEM_DEVICE, bytes, BLOCK_MANAGED, MAY_WAIT, block);
        managed_lock();
        budget->allocating -= bytes;
    }
    if (status == FERRY_OK) {
        budget->peak = max64(budget->peak, really_resident(budget));
    } else {
        budget->resident -= bytes;
        budget->acquired -= bytes;
    }
    return status;
}

static ferry_status hold_new(ferry_managed *array, int device, struct pages pages,
                             struct pages wanted, struct copy **out)
{
    struct copy *const copy = copy_new(array, device, pages);
    if (!copy)
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of a copy");
    count_slack(copy, wanted);
    const ferry_status status = allocate(device, bytes_of(copy), &copy->block);
    if (status != FERRY_OK) {
        budget_of(device)->slack -= copy->slack;
        free(copy);
        return status;
    }
    copy->data = block_data(copy->block);
    copy->holders = copy->users = 1;
    copy->next = array->home->next;
    array->home->next = *out = copy;
    return FERRY_OK;
}

static struct pages widen(const ferry_managed *array, int device, struct pages pages)
{
    const int64_t all = array->home->pages.end;
    const int64_t chunk = max64(1, min64(max64(SMALLEST_CHUNK_PAGES, all / CHUNKS_AN_ARRAY),
                                         budget_of(device)->limit / PAGE / CHUNKS_A_BUDGET));
    const struct pages wide = {pages.first / chunk * chunk, min64(round_up(pages.end, chunk), all)};
    return pages.end - pages.first < chunk && slack_fits(array, device, wide, pages) ? wide : pages;
}

/* The one whose holding takes the least from the budget, unless that is too much. */
static struct copy *best_cover(const ferry_managed *array, int device, struct pages pages)
{
    struct copy *best = NULL;
    for (struct copy *copy = array->home; copy; copy = copy->next) {
        if (copy->device != device || copy->leaving || !pages_cover(copy->pages, pages))
            continue;
        if (copy->holders > 0 || device == FERRY_HOST)
            return copy;
        if (!best || bytes_of(copy) < bytes_of(best))
            best = copy;
    }
    return best && slack_fits(array, device, best->pages, pages) ? best : NULL;
}

ferry_status residency_hold(ferry_managed *array, int device, struct pages pages, struct copy **out)
{
    /* The copy that another thread is placing may serve, and two might not fit. A callback does
       not wait, as that thread may be waiting for it. */
    while (!(*out = best_cover(array, device, pages)) && array->placing && !inside_stream_work())
        managed_await_change();
    if (*out) {
        hold(*out, pages);
        return FERRY_OK;
    }
    array->placing++;
    const struct pages wide = widen(array, device, pages);
    ferry_status status = hold_new(array, device, wide, pages, out);
    if (status == FERRY_ERR_MEMORY && !pages_cover(pages, wide))
        status = hold_new(array, device, pages, pages, out);
    array->placing--;
    managed_announce_change();
    return status;
}

static ferry_status set_budget(int device, int64_t limit)
{
    struct budget *const budget = budget_of(device);
    struct eviction eviction = {.patience = MAY_WAIT};
    while (budget->resident > limit) {
        if (budget->acquired > limit)
            return FAIL(FERRY_ERR_BUSY,
                        "bytes is %" PRId64 ", and %" PRId64 " are acquired on device %d", limit,
                        budget->acquired, device);
        TRY(eviction_step(budget, &eviction));
    }
    budget->limit = limit;
    budget->peak = really_resident(budget);
    return FERRY_OK;
}

ferry_status ferry_budget_set(int device, size_t bytes)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    managed_lock();
    const ferry_status status = set_budget(device, clamp_size(bytes));
    managed_unlock();
    return status;
}

ferry_status ferry_budget_get(int device, int key, int64_t *value)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    NEED(value);
    if (key < FERRY_BUDGET_LIMIT || key > FERRY_BUDGET_EVICTIONS)
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_BUDGET_ key", key);
    managed_lock();
    const struct budget *const budget = budget_of(device);
    const int64_t values[] = {
        [FERRY_BUDGET_LIMIT] = budget->limit,
        [FERRY_BUDGET_RESIDENT] = really_resident(budget),
        [FERRY_BUDGET_ACQUIRED] = budget->acquired - budget->allocating,
        [FERRY_BUDGET_PEAK] = budget->peak,
        [FERRY_BUDGET_EVICTIONS] = budget->evictions,
    };
    managed_unlock();
    *value = values[key];
    return FERRY_OK;
}
