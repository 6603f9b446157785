/* Overlap is a bounded knapsack: can steps along the axes add up to a given distance? With large
   steps first, sections of one array leave one or two choices an axis. */
#include "layout/overlap.h"

#include "core/arithmetic.h"
#include "layout/view.h"

enum { MAX_TERMS = 2 * FERRY_MAX_RANK, SEARCH_BUDGET = 2048 };

/* Any multiple of `step` from 0 to `most` times. */
struct term {
    int64_t step, most;
    int64_t reach, divisor; /* the largest sum, and the gcd, of this term and the later ones */
};

struct sum {
    int count;
    int budget;
    struct term term[MAX_TERMS + 1]; /* by falling step */
};

static void add_term(struct sum *sum, int64_t step, int64_t most)
{
    int at = sum->count++;
    for (; at > 0 && sum->term[at - 1].step < step; at--)
        sum->term[at] = sum->term[at - 1];
    sum->term[at] = (struct term){.step = step, .most = most};
}

static void add_axes(struct sum *sum, const ferry_view *view)
{
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] > 1 && view->stride[i] != 0)
            add_term(sum, abs64(view->stride[i]), view->extent[i] - 1);
}

static int64_t gcd(int64_t a, int64_t b)
{
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_TERMS deep
static bool search(struct sum *sum, const struct term *term, int64_t low, int64_t high)
{
    if (high < 0 || low > term->reach)
        return false;
    if (low <= 0)
        return true;
    if (high / term->divisor * term->divisor < low)
        return false;
    const int64_t first = divide_up(max64(low - term[1].reach, 0), term->step);
    const int64_t last = min64(term->most, high / term->step);
    for (int64_t times = first; times <= last && sum->budget-- > 0; times++)
        if (search(sum, term + 1, low - times * term->step, high - times * term->step))
            return true;
    return false;
}

static bool can_sum_to(struct sum *sum, int64_t low, int64_t high)
{
    int kept = 0;
    for (int i = 0; i < sum->count; i++) {
        if (kept > 0 && sum->term[kept - 1].step == sum->term[i].step)
            sum->term[kept - 1].most += sum->term[i].most;
        else
            sum->term[kept++] = sum->term[i];
    }
    sum->term[kept] = (struct term){0};
    for (int i = kept - 1; i >= 0; i--) {
        struct term *const term = &sum->term[i];
        term->reach = term->step * term->most + term[1].reach;
        term->divisor = gcd(term->step, term[1].divisor);
    }
    sum->budget = SEARCH_BUDGET;
    return search(sum, sum->term, low, high);
}

/* Whether going at least one step along axis `first`, and either way along the finer ones, can end
   within an element's width of the start. */
static bool returns_to_start(const struct sum *axes, int first, int64_t finer_reach, int64_t width)
{
    struct sum sum = {0};
    add_term(&sum, axes->term[first].step, axes->term[first].most - 1);
    for (int i = first + 1; i < axes->count; i++)
        add_term(&sum, axes->term[i].step, 2 * axes->term[i].most);
    const int64_t centre = finer_reach - axes->term[first].step;
    return can_sum_to(&sum, centre - width + 1, centre + width - 1);
}

bool view_overlaps_itself(const ferry_view *view)
{
    const int64_t count = view_count(view);
    if (count <= 1)
        return false;
    const int64_t width = type_width(view->type);
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] > 1 && abs64(view->stride[i]) < width)
            return true;
    if (view->rank == 1)
        return false;

    struct sum axes;
    axes.count = 0;
    add_axes(&axes, view);
    int64_t reach = 0;
    for (int i = axes.count - 1; i >= 0; i--) {
        if (axes.term[i].step < reach + width && returns_to_start(&axes, i, reach, width))
            return true;
        reach += axes.term[i].step * axes.term[i].most;
    }
    return count * width > reach + width;
}

bool views_overlap(const ferry_view *a, const ferry_view *b)
{
    const struct span in_a = view_span(a);
    const struct span in_b = view_span(b);
    const uintptr_t a_start = (uintptr_t)in_a.start;
    const uintptr_t b_end = (uintptr_t)in_b.start + (uintptr_t)in_b.bytes;
    if (!in_a.bytes || !in_b.bytes || b_end <= a_start ||
        a_start + (uintptr_t)in_a.bytes <= (uintptr_t)in_b.start)
        return false;

    /* Going up from a's first byte and down from b's last must meet. */
    struct sum sum = {0};
    add_axes(&sum, a);
    add_axes(&sum, b);
    const int64_t distance = (int64_t)(b_end - 1 - a_start);
    return can_sum_to(&sum, distance - type_width(a->type) - type_width(b->type) + 2, distance);
}

bool views_identical(const ferry_view *a, const ferry_view *b)
{
    if (a->data != b->data || type_width(a->type) != type_width(b->type))
        return false;
    for (int i = 0; i < a->rank; i++)
        if (a->extent[i] > 1 && a->stride[i] != b->stride[i])
            return false;
    return true;
}
