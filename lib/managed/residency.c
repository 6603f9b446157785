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

struct budget {
    int64_t limit, peak, evictions;
    int64_t resident;            /* `acquired`, and the copies in the lists */
    int64_t acquired;            /* held copies, and those being allocated */
    int64_t slack;               /* of the copies in `acquired` */
    int64_t allocating, freeing; /* just now, so the statistics leave them out */
    /* The copies that no one holds, oldest first. One that an eviction finds in flight moves from
       the first list to the second, so that it is passed only once, and when idle to the third. */
    struct link unheld, in_flight, overdue;
};

static struct budget *budget_of(int device)
{
    static struct budget budgets[1 + MAX_DEVICES];
    struct budget *const budget = &budgets[1 + device];
    if (!budget->unheld.next) {
        list_init(&budget->unheld);
        list_init(&budget->in_flight);
        list_init(&budget->overdue);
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

static int64_t slack_of(const struct array *array, struct pages cover, struct pages wanted)
{
    return bytes_in(array, cover) - bytes_in(array, wanted);
}

static bool slack_fits(const struct array *array, int device, struct pages cover,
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

/* One tree holds the idle copies of all devices, each in a range of its own. */
static struct pages idle_key(const struct copy *copy)
{
    const int64_t base = copy->device * (2 * VIEW_MAX_BYTES / PAGE);
    return (struct pages){base + copy->pages.first, base + copy->pages.end};
}

static void add_holder(struct copy *copy, struct access *access)
{
    access->copy = copy;
    list_append(&copy->accesses, &access->use);
    /* Operations refuse a view of a copy that no one holds. */
    if (copy->holders++ == 0 && copy->block)
        STORE(copy->block->bytes, bytes_of(copy));
}

static void hold(struct copy *copy, struct access *access)
{
    if (copy->holders == 0 && copy->block) {
        if (copy_is_idle(copy))
            tree_drop(&copy->array->idle_copies, &copy->idle_place);
        link_remove(&copy->age);
        copy->passed_over = false;
        budget_of(copy->device)->acquired += bytes_of(copy);
        count_slack(copy, access->pages);
    }
    add_holder(copy, access);
}

void residency_let_go(struct copy *copy)
{
    if (--copy->holders == 0 && copy->block) {
        struct budget *const budget = budget_of(copy->device);
        list_append(&budget->unheld, &copy->age);
        budget->acquired -= bytes_of(copy);
        budget->slack -= copy->slack;
        STORE(copy->block->bytes, 0);
    }
}

static void move_to(struct link *list, struct copy *copy)
{
    link_remove(&copy->age);
    list_append(list, &copy->age);
}

void residency_drop_user(struct access *access)
{
    struct copy *const copy = access->copy;
    link_remove(&access->use);
    if (!copy->block || !copy_is_idle(copy))
        return;
    const struct pages key = idle_key(copy);
    tree_add(&copy->array->idle_copies, &copy->idle_place, key.first, key.end);
    if (copy->passed_over)
        move_to(&budget_of(copy->device)->overdue, copy);
}

/* Neighbours that share only an edge or a halo both stay, and so does a copy around `pages`. */
static bool engulfs(struct pages pages, struct pages other)
{
    const struct pages shared = pages_shared(pages, other);
    return pages_cover(pages, other) || (!pages_cover(other, pages) &&
                                         2 * (shared.end - shared.first) > other.end - other.first);
}

struct copy *residency_find_engulfed(const struct copy *copy)
{
    if (!copy->block)
        return NULL;
    const struct tree_query query = meeting(idle_key(copy));
    FOR_EACH_MATCH (node, &copy->array->idle_copies, query) {
        struct copy *const other = RECORD_OF(node, struct copy, idle_place);
        if (!other->leaving && engulfs(copy->pages, other->pages))
            return other;
    }
    return NULL;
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
        block_end_life(copy->block);
        *spare = copy->block;
    } else {
        /* It stays listed meanwhile, so that a thread short of room waits and does not fail. */
        budget->freeing += bytes_of(copy);
        managed_unlock();
        block_destroy(copy->block);
        managed_lock();
        budget->freeing -= bytes_of(copy);
    }
    link_remove(&copy->age);
    tree_drop(&copy->array->idle_copies, &copy->idle_place);
    tree_drop(&copy->array->copies, &copy->place);
    copy->array->resident_bytes -= bytes_of(copy);
    budget->resident -= bytes_of(copy);
    free(copy);
    return FERRY_OK;
}

ferry_status residency_retire(struct copy *copy, struct copy *heir)
{
    return retire(copy, heir, NULL);
}

static struct copy *oldest_in(const struct link *list)
{
    return RECORD_OF(list_first(list), struct copy, age);
}

static struct copy *oldest_idle(struct budget *budget, enum sweep sweep)
{
    accesses_prune(sweep);
    struct copy *copy = oldest_in(&budget->overdue);
    if (copy)
        return copy;
    while ((copy = oldest_in(&budget->unheld)) && !copy_is_idle(copy)) {
        copy->passed_over = true;
        move_to(&budget->in_flight, copy);
    }
    return copy;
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
    struct copy *victim = oldest_idle(budget, SHORT_SWEEP);
    if (!victim)
        victim = oldest_idle(budget, FULL_SWEEP);
    eviction->progress = true;
    if (!victim) {
        const struct copy *const oldest = oldest_in(&budget->in_flight);
        if (oldest && eviction->patience == MAY_WAIT)
            return managed_await_point(access_pending(copy_oldest_user(oldest)));
        eviction->progress = false;
        return FERRY_OK;
    }
    struct array *const array = victim->array;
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

static ferry_status hold_new(struct array *array, int device, struct pages pages,
                             struct access *access)
{
    struct copy *const copy = copy_init(calloc(1, copy_record_bytes(pages)), array, device, pages);
    if (!copy)
        return FAIL(FERRY_ERR_MEMORY, "out of memory on the host, for the record of a copy");
    count_slack(copy, access->pages);
    const ferry_status status = allocate(device, bytes_of(copy), &copy->block);
    if (status != FERRY_OK) {
        budget_of(device)->slack -= copy->slack;
        free(copy);
        return status;
    }
    copy->data = block_data(copy->block);
    tree_add(&array->copies, &copy->place, pages.first, pages.end);
    array->resident_bytes += bytes_of(copy);
    add_holder(copy, access);
    return FERRY_OK;
}

static struct pages widen(const struct array *array, int device, struct pages pages)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every array has a home
    const int64_t all = array->home->pages.end;
    const int64_t chunk = max64(1, min64(max64(SMALLEST_CHUNK_PAGES, all / CHUNKS_AN_ARRAY),
                                         budget_of(device)->limit / PAGE / CHUNKS_A_BUDGET));
    const struct pages wide = {pages.first / chunk * chunk, min64(round_up(pages.end, chunk), all)};
    return pages.end - pages.first < chunk && slack_fits(array, device, wide, pages) ? wide : pages;
}

/* The one whose holding takes the least from the budget, unless that is too much. */
static struct copy *best_cover(const struct array *array, int device, struct pages pages)
{
    if (device == FERRY_HOST)
        return array->home;
    struct copy *best = NULL;
    FOR_EACH_MATCH (node, &array->copies, ranges_covering(pages.first, pages.end)) {
        struct copy *const copy = copy_at(node);
        if (copy->device != device || copy->leaving)
            continue;
        if (copy->holders > 0)
            return copy;
        if (!best || bytes_of(copy) < bytes_of(best))
            best = copy;
    }
    return best && slack_fits(array, device, best->pages, pages) ? best : NULL;
}

ferry_status residency_hold(struct array *array, int device, struct access *access)
{
    const struct pages pages = access->pages;
    struct copy *cover;
    /* The copy that another thread is placing may serve, and two might not fit. A callback does
       not wait, as that thread may be waiting for it. */
    while (!(cover = best_cover(array, device, pages)) && array->placing && !inside_stream_work())
        managed_await_change();
    if (cover) {
        hold(cover, access);
        return FERRY_OK;
    }
    array->placing++;
    const struct pages wide = widen(array, device, pages);
    ferry_status status = hold_new(array, device, wide, access);
    if (status == FERRY_ERR_MEMORY && !pages_cover(pages, wide))
        status = hold_new(array, device, pages, access);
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
