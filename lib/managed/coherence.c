/* Which pages are current where, and the transfers that change that. */
#include "managed/state.h"
#include "runtime/transfer.h"

enum { WORD = 64 };

size_t copy_record_bytes(struct pages pages)
{
    return sizeof(struct copy) +
           (size_t)divide_up(pages.end - pages.first, WORD) * sizeof(uint64_t);
}

struct copy *copy_init(void *zeros, struct array *array, int device, struct pages pages)
{
    struct copy *const copy = zeros;
    if (copy) {
        copy->array = array;
        copy->device = device;
        copy->pages = pages;
        list_init(&copy->accesses);
    }
    return copy;
}

/* The first of the pages, which are all in the copy, with that mark; or their end. */
static int64_t find_page(const struct copy *copy, struct pages pages, bool current)
{
    for (int64_t page = pages.first; page < pages.end;) {
        const uint64_t bit = (uint64_t)(page - copy->pages.first);
        const uint64_t word = copy->current[bit / WORD];
        const uint64_t matches = (current ? word : ~word) >> bit % WORD;
        if (matches)
            return min64(page + __builtin_ctzll(matches), pages.end);
        page += (int64_t)(WORD - bit % WORD);
    }
    return pages.end;
}

/* Takes the next run of pages with that mark off the front of `*rest`. */
static bool next_run(const struct copy *copy, struct pages *rest, bool current, struct pages *run)
{
    run->first = find_page(copy, *rest, current);
    run->end = find_page(copy, (struct pages){run->first, rest->end}, !current);
    rest->first = run->end;
    return run->first < run->end;
}

void copy_mark(struct copy *copy, struct pages pages, bool current)
{
    pages = pages_shared(pages, copy->pages);
    for (int64_t page = pages.first; page < pages.end;) {
        const int64_t bit = page - copy->pages.first;
        const int64_t count = min64(WORD - bit % WORD, pages.end - page);
        const uint64_t mask = UINT64_MAX >> (WORD - count) << bit % WORD;
        uint64_t *const word = &copy->current[bit / WORD];
        *word = current ? *word | mask : *word & ~mask;
        page += count;
    }
}

int64_t copy_stale_bytes(const struct copy *copy, struct pages pages)
{
    int64_t bytes = 0;
    for (struct pages run; next_run(copy, &pages, false, &run);)
        bytes += bytes_in(copy->array, run);
    return bytes;
}

static char *page_address(const struct copy *copy, int64_t page)
{
    return copy->data + (page - copy->pages.first) * PAGE;
}

static ferry_status move_pages(struct copy *to, const struct copy *from, struct pages run)
{
    managed_unlock();
    const ferry_status status =
        raw_transfer(page_address(to, run.first), to->device, page_address(from, run.first),
                     from->device, (size_t)bytes_in(to->array, run));
    managed_lock();
    if (status == FERRY_OK)
        copy_mark(to, run, true);
    return status;
}

/* A copy in which the page is current: on the same device if there is one, else the home, since
   the runtime may route a transfer between devices through the host. */
static const struct copy *source_for(const struct copy *copy, int64_t page)
{
    const struct pages one = {page, page + 1};
    const struct copy *const home = copy->array->home;
    const struct copy *source = find_page(home, one, true) == page ? home : NULL;
    FOR_EACH_MATCH (node, &copy->array->copies, meeting(one)) {
        const struct copy *const other = copy_at(node);
        if ((!source || other->device == copy->device) && find_page(other, one, true) == page)
            source = other;
    }
    return source;
}

ferry_status copy_refresh(struct copy *copy, struct pages pages)
{
    for (struct pages stale; next_run(copy, &pages, false, &stale);) {
        while (stale.first < stale.end) {
            const struct copy *const source = source_for(copy, stale.first);
            if (!source)
                return FAIL(FERRY_ERR_RUNTIME, "a page of array is current nowhere");
            const int64_t end = find_page(source, pages_shared(stale, source->pages), false);
            TRY(move_pages(copy, source, (struct pages){stale.first, end}));
            stale.first = end;
        }
    }
    return FERRY_OK;
}

ferry_status copy_bequeath(const struct copy *copy, struct copy *heir)
{
    struct pages rest = pages_shared(copy->pages, heir->pages);
    for (struct pages held; next_run(copy, &rest, true, &held);)
        for (struct pages run; next_run(heir, &held, false, &run);)
            TRY(move_pages(heir, copy, run));
    return FERRY_OK;
}

void copy_outdate_others(const struct copy *copy, struct pages pages)
{
    struct array *const array = copy->array;
    for (struct pages run; next_run(copy, &pages, true, &run);) {
        if (copy != array->home)
            copy_mark(array->home, run, false);
        FOR_EACH_MATCH (node, &array->copies, meeting(run))
            if (node != &copy->place)
                copy_mark(copy_at(node), run, false);
    }
}
