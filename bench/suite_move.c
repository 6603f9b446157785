/* Contiguous copy, fill and conjugation: large ones against the best copy, small ones against a
   bare target region. */
#include "bare.h"
#include "best_copy.h"

#include <stdio.h>

static void run_fill(void *pair, int64_t repeats)
{
    static const float value[4] = {1, 2, 3, 4};
    for (; repeats > 0; repeats--)
        CHECK(ferry_fill(&((struct pair *)pair)->dst, value, FERRY_NOW));
}

static void run_conj(void *pair, int64_t repeats)
{
    const struct pair *const views = pair;
    for (; repeats > 0; repeats--)
        CHECK(ferry_conj(&views->dst, &views->src, FERRY_NOW));
}

static const struct operation {
    const char *name, *elements;
    int type;
    void (*run)(void *, int64_t);
} operations[] = {
    {"copy", "floats", FERRY_F32, run_ferry_copy},
    {"fill", "floats", FERRY_F32, run_fill},
    {"conj", "complex", FERRY_C32, run_conj},
    {"conj", "double complex", FERRY_C64, run_conj},
};

static void time_large(int device, const struct operation *operation, int64_t mebi)
{
    char name[64];
    snprintf(name, sizeof name, "%s, %d Mi %s", operation->name, (int)mebi, operation->elements);
    if (!bench_begin(name))
        return;
    struct pair pair =
        pair_of_vectors(device, device, operation->type, mebi << (options.quick ? 10 : 20));
    const double bytes = pair_bytes(&pair);
    pair_write_source(&pair, (size_t)bytes);
    struct best_copy copy = {device, pair.dst.data, pair.src.data, (size_t)bytes, 0};
    struct contender contenders[] = {{.run = operation->run, .context = &pair},
                                     best_copy_of(&copy)};
    bench_in_turns(contenders, 2);
    const double target = device == FERRY_HOST ? 0 : bench_shares_memory(device) ? 0.9 : 0.97;
    bench_report_speed(name, device, "best copy", bytes, contenders[0].seconds,
                       contenders[1].seconds, target);
    pair_free(&pair);
}

static void time_small(int device, const struct operation *operation)
{
    enum { BYTES = 64 };
    const int64_t count = BYTES / (int64_t)ferry_type_size(operation->type);
    char name[64];
    snprintf(name, sizeof name, "%s, %d %s", operation->name, (int)count, operation->elements);
    if (!bench_begin(name))
        return;
    struct pair pair = pair_of_vectors(device, device, operation->type, count);
    struct pair floats = pair_of_vectors(device, device, FERRY_F32, BYTES / sizeof(float));
    struct contender contenders[] = {{.run = operation->run, .context = &pair},
                                     {.run = run_bare_target, .context = &floats}};
    bench_in_turns(contenders, 2);
    bench_report_cost(name, device, "bare target", contenders[0].seconds, contenders[1].seconds,
                      1.3);
    pair_free(&pair);
    pair_free(&floats);
}

BENCH_SUITE(move, 20)
{
    int places[2];
    const int count = bench_places(places);
    for (int i = 0; i < count; i++) {
        for (size_t k = 0; k < COUNT_OF(operations); k++) {
            if (places[i] != FERRY_HOST)
                time_small(places[i], &operations[k]);
            time_large(places[i], &operations[k], 8);
            time_large(places[i], &operations[k], operations[k].type == FERRY_F32 ? 64 : 32);
        }
    }
}
