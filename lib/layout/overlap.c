/* Overlap is a bounded knapsack: can steps along the axes add up to a given distance? With large
   steps first, sections of one array leave one or two choices an axis. Two unlike steps along
   one axis, as of a diagonal and a column, leave many, so such a pair is solved as an equation. */
#include "layout/overlap.h"

#include "core/arithmetic.h"
#include "layout/view.h"

enum { MAX_TERMS = 2 * FERRY_MAX_RANK, SEARCH_BUDGET = 1 << 22, FEW_CHOICES = 4 };

/* Any multiple of `step` from 0 to `most` times. */
struct term {
    int64_t step, most;
    int64_t reach, divisor; /* the largest sum, and the gcd, of this term and the later ones */
};

struct sum {
    int count;
    int budget;                      /* negative once a search has given up */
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

/* The x for which a x is 1 modulo m. The two have no common factor. */
static int64_t inverse_modulo(int64_t a, int64_t m)
{
    int64_t x = 1, next_x = 0, b = m;
    do {
        const int64_t quotient = a / b, rest = a % b, later_x = x - quotient * next_x;
        a = b, b = rest;
        x = next_x, next_x = later_x;
    } while (b);
    return (x % m + m) % m;
}

/* Whether this term and the next can make `units` times their gcd, `unit`. */
static bool pair_makes(const struct term *term, int64_t unit, int64_t units)
{
    const int64_t a = term[0].step / unit, b = term[1].step / unit;
    const int64_t first = divide_up(max64(units - b * term[1].most, 0), a);
    const int64_t last = min64(term->most, units / a);
    /* What a multiple of a leaves must be a multiple of b, which holds for every b-th. */
    const int64_t times = (int64_t)(__extension__(__int128) units * inverse_modulo(a, b) % b);
    return first + ((times - first) % b + b) % b <= last;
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
    int64_t step = term->step;
    int64_t first = divide_up(max64(low - term[1].reach, 0), step);
    int64_t last = min64(term->most, high / step);
    bool as_pair = false;
    if (last - first >= FEW_CHOICES && term[1].step) {
        const int64_t unit = gcd(step, term[1].step);
        const int64_t least = divide_up(max64(low - term[2].reach, 0), unit);
        const int64_t most = min64(high, term->reach - term[2].reach) / unit;
        as_pair = most - least <= last - first;
        if (as_pair)
            step = unit, first = least, last = most;
    }
    for (int64_t times = first; times <= last && --sum->budget >= 0; times++)
        if ((!as_pair || pair_makes(term, step, times)) &&
            search(sum, term + 1 + as_pair, low - times * step, high - times * step))
            return true;
    return false;
}

static enum overlap can_sum_to(struct sum *sum, int64_t low, int64_t high)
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
    return search(sum, sum->term, low, high) ? OVERLAPS : sum->budget < 0 ? UNDECIDED : APART;
}

/* Whether going at least one step along axis `first`, and either way along the finer ones, can end
   within an element's width of the start. */
static enum overlap returns_to_start(const struct sum *axes, int first, int64_t finer_reach,
                                     int64_t width)
{
    struct sum sum = {0};
    add_term(&sum, axes->term[first].step, axes->term[first].most - 1);
    for (int i = first + 1; i < axes->count; i++)
        add_term(&sum, axes->term[i].step, 2 * axes->term[i].most);
    const int64_t centre = finer_reach - axes->term[first].step;
    return can_sum_to(&sum, centre - width + 1, centre + width - 1);
}

enum overlap view_overlaps_itself(const ferry_view *view)
{
    const int64_t count = view_count(view);
    if (count <= 1)
        return APART;
    const int64_t width = type_width(view->type);
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] > 1 && abs64(view->stride[i]) < width)
            return OVERLAPS;
    if (view->rank == 1)
        return APART;

    struct sum axes;
    axes.count = 0;
    add_axes(&axes, view);
    int64_t reach = 0;
    enum overlap found = APART;
    for (int i = axes.count - 1; i >= 0; i--) {
        if (!found && axes.term[i].step < reach + width)
            found = returns_to_start(&axes, i, reach, width);
        reach += axes.term[i].step * axes.term[i].most;
    }
    return count * width > reach + width ? OVERLAPS : found;
}

enum overlap views_overlap(const ferry_view *a, const ferry_view *b)
{
    const struct span in_a = view_span(a);
    const struct span in_b = view_span(b);
    const uintptr_t a_start = (uintptr_t)in_a.start;
    const uintptr_t b_end = (uintptr_t)in_b.start + (uintptr_t)in_b.bytes;
    if (!in_a.bytes || !in_b.bytes || b_end <= a_start ||
        a_start + (uintptr_t)in_a.bytes <= (uintptr_t)in_b.start)
        return APART;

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
