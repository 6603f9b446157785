/*
 * Random reads and writes of many vectors, on the host and on the device, checked against a shadow.
 *
 * With unified memory the program simply uses one pointer on both sides. With managed arrays it
 * acquires the element that it needs on the side that needs it, and Ferry moves the page if it is
 * stale there, evicting other vectors if the budget is short.
 */
#include "common.h"

enum { PAGES = 32, PAGE_ELEMENTS = 256, ELEMENTS = PAGES * PAGE_ELEMENTS };
enum { UNIFIED, MANAGED };

struct complex_number {
    double re, im;
};

struct vector {
    struct complex_number *unified;
    ferry_managed *managed;
    struct complex_number shadow[PAGES]; /* only the first element of each page ever changes */
};

static uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 32) * limit >> 32;
}

/* Adds `change` to the element if it is not zero, and says whether the element is `expected`. */
static bool visit(int side, struct complex_number *element, double change,
                  struct complex_number expected)
{
    const double re = expected.re, im = expected.im;
    int right;
    (void)side; /* unused without OpenMP */
#pragma omp target if (side != FERRY_HOST) device(side == FERRY_HOST ? 0 : side)                   \
    is_device_ptr(element) map(from : right)
    {
        if (change != 0) {
            element->re += change;
            element->im -= change;
        }
        right = element->re == re && element->im == im;
    }
    return right;
}

static bool step(struct vector *vector, int64_t page, int side, double change)
{
    struct complex_number *const shadow = &vector->shadow[page];
    shadow->re += change;
    shadow->im -= change;
    if (vector->unified)
        return visit(side, &vector->unified[page * PAGE_ELEMENTS], change, *shadow);

    ferry_view view;
    CHECK(ferry_managed_acquire_range(vector->managed, page * PAGE_ELEMENTS, 1, side,
                                      change != 0 ? FERRY_READ_WRITE : FERRY_READ, &view,
                                      FERRY_NOW));
    const bool right = visit(side, view.data, change, *shadow);
    CHECK(ferry_managed_release(vector->managed, &view, FERRY_NOW));
    return right;
}

/* Every element, on the host: a page that was lost since its last visit shows here. */
static bool matches_shadow(const struct vector *vector)
{
    ferry_view view = {.data = vector->unified};
    if (vector->managed)
        CHECK(ferry_managed_acquire(vector->managed, FERRY_HOST, FERRY_READ, &view, FERRY_NOW));
    const struct complex_number *const elements = view.data;
    bool right = true;
    for (int i = 0; i < ELEMENTS; i++) {
        const struct complex_number expected =
            i % PAGE_ELEMENTS ? (struct complex_number){0} : vector->shadow[i / PAGE_ELEMENTS];
        right &= elements[i].re == expected.re && elements[i].im == expected.im;
    }
    if (vector->managed)
        CHECK(ferry_managed_release(vector->managed, &view, FERRY_NOW));
    return right;
}

static void print_traffic(int device, int64_t steps)
{
    int64_t transfers, bytes, evictions;
    CHECK(ferry_counter_get(device, FERRY_COUNT_TRANSFERS, &transfers));
    CHECK(ferry_counter_get(device, FERRY_COUNT_BYTES, &bytes));
    CHECK(ferry_budget_get(device, FERRY_BUDGET_EVICTIONS, &evictions));
    printf("%" PRId64 " transfers, %" PRId64 " bytes moved (%.0f a step), %" PRId64 " evictions\n",
           transfers, bytes, (double)bytes / (double)steps, evictions);
}

int main(int argc, char **argv)
{
    int64_t count = 10000, active = 32, steps = 100000, seed = 1, budget = 0, mode = MANAGED;
    struct option_spec options[] = {
        {"vectors", "N", "vectors of 128 KiB (10000)", &count, .min = 1, .max = INT32_MAX},
        {"active", "N", "how many of them the steps use (32)", &active, .min = 1},
        {"steps", "N", "reads and writes (100000)", &steps, .min = 1},
        {"seed", "N", "seed of the random steps (1)", .values = &seed},
        {"budget", "BYTES", "device memory for managed vectors (no limit)", &budget,
         .min = FERRY_MANAGED_PAGE},
        {"mode", "unified|managed", "how the vectors stay coherent (managed)", .values = &mode},
        {0}};
    parse_options(argc, argv, "Reads and writes vectors at random, on the host and the device.",
                  options);
    if (active > count && options[1].given)
        usage_error("--active: %" PRId64 " is more than the %" PRId64 " vectors", active, count);
    if (budget && mode == UNIFIED)
        usage_error("--budget applies only to --mode managed");
    active = active < count ? active : count;

    const int device = choose_device();
    if (budget)
        CHECK(ferry_budget_set(device, (size_t)budget));
    struct vector *const vectors = allocate(FERRY_HOST, FERRY_MEM_DEVICE, count, sizeof *vectors);
    for (int64_t i = 0; i < count; i++) {
        vectors[i] = (struct vector){0};
        if (mode == MANAGED)
            CHECK(ferry_managed_create(FERRY_C64, ELEMENTS, &vectors[i].managed));
        else
            vectors[i].unified =
                allocate(device, FERRY_MEM_UNIFIED, ELEMENTS, sizeof *vectors[i].unified);
        if (mode == UNIFIED && i < active)
            memset(vectors[i].unified, 0, ELEMENTS * sizeof *vectors[i].unified);
    }

    uint64_t state = (uint64_t)seed;
    int64_t wrong_steps = 0;
    const double start = seconds_now();
    for (int64_t counter = 1; counter <= steps; counter++) {
        struct vector *const vector = &vectors[random_below(&state, (uint64_t)active)];
        const int64_t page = (int64_t)random_below(&state, PAGES);
        const int side = random_below(&state, 2) ? device : FERRY_HOST;
        wrong_steps += !step(vector, page, side, random_below(&state, 2) ? (double)counter : 0);
    }
    printf("%" PRId64 " steps over %" PRId64 " of %" PRId64 " %s vectors: %" PRId64
           " wrong, %.2f us a step\n",
           steps, active, count, mode == MANAGED ? "managed" : "unified", wrong_steps,
           1e6 * (seconds_now() - start) / (double)steps);
    print_traffic(device, steps);
    if (mode == UNIFIED)
        puts("Pages that the driver migrates are not counted.");

    int failed = wrong_steps > 0;
    for (int64_t i = 0; i < count; i++) {
        failed += i < active && !matches_shadow(&vectors[i]);
        CHECK(ferry_managed_destroy(vectors[i].managed));
        CHECK(ferry_free(vectors[i].unified));
    }
    CHECK(ferry_free(vectors));
    return report((int)active + 1 - failed, failed);
}
