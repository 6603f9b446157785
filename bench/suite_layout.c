/* Permutations by plain ferry_copy, against the best copy of as many bytes. */
#include "best_copy.h"
#include "layout_peers.h"
#include "permutations.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct group {
    const char *name;
    struct permutations shapes;
    int type;
    int every;          /* takes every n-th shape */
    double mean, worst; /* the targets on a CPU, or 0 */
    bool from_malloc;   /* as users' own host arrays are: often in small pages, and not on a line */
};

struct tally {
    int count;
    double log_sum, worst;
};

static void tally_add(struct tally *tally, double ratio)
{
    tally->worst = tally->count == 0 ? ratio : fmin(tally->worst, ratio);
    tally->log_sum += log(ratio);
    tally->count++;
}

static int64_t count_of(const struct permutation *shape)
{
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++)
        count *= shape->extent[i];
    return count;
}

/* Wider types keep about the bytes that floats have, unless the arrays are to fit a cache. */
static struct permutation sized(struct permutation shape, int type)
{
    const int64_t floats = count_of(&shape);
    const int64_t most = options.quick      ? 1 << 14
                         : floats < 1 << 22 ? floats
                                            : floats * 4 / (int64_t)ferry_type_size(type);
    while (count_of(&shape) > most) {
        int longest = 0;
        for (int i = 1; i < shape.rank; i++)
            longest = shape.extent[i] >= shape.extent[longest] ? i : longest;
        shape.extent[longest] /= 2;
    }
    return shape;
}

static void name_case(char *name, size_t capacity, const struct group *group,
                      const struct permutation *shape)
{
    size_t at = (size_t)snprintf(name, capacity, "%s: ", group->name);
    for (int i = 0; i < shape->rank; i++)
        at += (size_t)snprintf(name + at, capacity - at, "%d", shape->axes[i]);
    for (int i = 0; i < shape->rank; i++)
        at += (size_t)snprintf(name + at, capacity - at, i ? "x%lld" : " of %lld",
                               (long long)shape->extent[i]);
}

/* The arrays and the best copy of a group's first case serve the rest, which are about as large. */
struct arena {
    struct pair memory;
    struct best_copy copy;
    struct contender best;
};

enum { OF_FERRY, OF_FFTW, OF_OMATCOPY, TALLIES };

static void time_case(const char *name, const struct permutation *shape, struct arena *arena,
                      bool with_peers, struct tally tallies[TALLIES])
{
    const int device = arena->memory.dst.device;
    struct pair pair = arena->memory;
    CHECK(ferry_view_init(&pair.src, pair.src.data, device, pair.src.type, shape->rank,
                          shape->extent, NULL));
    CHECK(ferry_view_permute(&pair.src, &pair.src, shape->axes));
    CHECK(ferry_view_like(&pair.dst, &pair.src, pair.dst.data, device));
    const double bytes = pair_bytes(&pair);
    const double scale = bytes / (double)(arena->copy.bytes + 1);
    arena->copy.bytes = (size_t)bytes;
    if (scale < 0.7 || scale > 1.4)
        arena->best = best_copy_of(&arena->copy);

    struct contender contenders[] = {{.run = run_ferry_copy, .context = &pair}, arena->best};
    bench_in_turns(contenders, 2);
    run_ferry_copy(&pair, 1);
    pair_verify(&pair, name);
    const double ferry = contenders[0].seconds;
    const double best = contenders[1].seconds;
    tally_add(&tallies[OF_FERRY],
              bench_report_speed(name, device, "best copy", bytes, ferry, best, 0));

    /* The peers know only the host, so they are timed once, there. */
    double peer = 0;
    if (with_peers && time_fftw(&pair, &peer))
        tally_add(&tallies[OF_FFTW],
                  bench_report_speed(name, device, "FFTW", bytes, ferry, peer, 0));
    if (with_peers && time_omatcopy(&pair, &peer))
        tally_add(&tallies[OF_OMATCOPY],
                  bench_report_speed(name, device, "omatcopy", bytes, ferry, peer, 0));
}

static void report_group(const struct group *group, int device, const struct tally tallies[TALLIES])
{
    static const char *const peers[] = {"best copy", "FFTW", "omatcopy"};
    /* A launch is most of a cache-sized case on a device, and a GPU has targets of its own. */
    const bool on_gpu = !bench_shares_memory(device);
    const bool is_judged = device == FERRY_HOST || group->shapes.list != cache_sized_shapes.list;
    const double mean = on_gpu ? (group->worst > 0 ? 0.85 : 0) : is_judged ? group->mean : 0;
    const double worst = on_gpu && group->worst > 0 ? 0.60 : group->worst;
    for (int i = 0; i < TALLIES; i++) {
        const struct tally *const tally = &tallies[i];
        char name[80];
        if (tally->count == 0)
            continue;
        snprintf(name, sizeof name, "%s: geometric mean of %d", group->name, tally->count);
        bench_report((struct row){name, device, peers[i], "", exp(tally->log_sum / tally->count), 1,
                                  i == OF_FERRY && mean > 0 ? AT_LEAST : NO_GOAL, mean});
        snprintf(name, sizeof name, "%s: worst of %d", group->name, tally->count);
        bench_report((struct row){name, device, peers[i], "", tally->worst, 1,
                                  i == OF_FERRY && worst > 0 ? AT_LEAST : NO_GOAL, worst});
    }
}

static struct pair pair_from_malloc(int type, int64_t count)
{
    const size_t width = ferry_type_size(type);
    struct pair pair = {.stream = FERRY_NOW};
    CHECK(ferry_view_init(&pair.dst, calloc((size_t)count, width), FERRY_HOST, type, 1, &count,
                          NULL));
    CHECK(ferry_view_init(&pair.src, calloc((size_t)count, width), FERRY_HOST, type, 1, &count,
                          NULL));
    return pair;
}

static void time_group(const struct group *group, int device)
{
    int64_t largest = 0;
    for (int i = 0; i < group->shapes.count; i += group->every) {
        const struct permutation shape = sized(group->shapes.list[i], group->type);
        largest = count_of(&shape) > largest ? count_of(&shape) : largest;
    }
    struct arena arena = {0};
    struct tally tallies[TALLIES] = {{0}};
    for (int i = 0; i < group->shapes.count; i += group->every) {
        const struct permutation shape = sized(group->shapes.list[i], group->type);
        char name[200];
        name_case(name, sizeof name, group, &shape);
        if (!bench_begin(name))
            continue;
        if (!arena.memory.dst.data) {
            arena.memory = group->from_malloc
                               ? pair_from_malloc(group->type, largest)
                               : pair_of_vectors(device, device, group->type, largest);
            pair_write_source(&arena.memory, (size_t)pair_bytes(&arena.memory));
            arena.copy =
                (struct best_copy){device, arena.memory.dst.data, arena.memory.src.data, 0, 0};
        }
        time_case(name, &shape, &arena, device == FERRY_HOST && !group->from_malloc, tallies);
    }
    report_group(group, device, tallies);
    if (group->from_malloc) {
        free(arena.memory.dst.data);
        free(arena.memory.src.data);
    } else {
        pair_free(&arena.memory);
    }
}

BENCH_SUITE(layout, 30)
{
    const struct permutations large =
        options.cases ? read_permutations(options.cases) : hptt_shapes;
    const struct group groups[] = {
        {"floats", large, FERRY_F32, 1, 0.90, 0.65, false},
        {"from malloc", large, FERRY_F32, 1, 0.85, 0.40, true},
        {"doubles", large, FERRY_F64, 4, 0, 0, false},
        {"double complex", large, FERRY_C64, 4, 0, 0, false},
        {"odd shapes", odd_shapes, FERRY_F32, 1, 0.75, 0, false},
        {"in cache", cache_sized_shapes, FERRY_F32, 1, 0.55, 0, false},
    };
    const size_t group_count = options.cases ? 4 : COUNT_OF(groups);
    int places[2];
    const int count = bench_places(places);
    for (int i = 0; i < count; i++)
        for (size_t k = 0; k < group_count; k++)
            if (places[i] == FERRY_HOST || !groups[k].from_malloc)
                time_group(&groups[k], places[i]);
}
