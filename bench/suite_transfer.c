/* Sections across the bus, and batches. */
#include "pair.h"

#if FERRY_OFFLOAD
#include <omp.h>

static int64_t count_during(int device, int key, void (*run)(void *, int64_t), void *context)
{
    int64_t before = 0;
    int64_t after = 0;
    CHECK(ferry_counter_get(device, key, &before));
    run(context, 1);
    CHECK(ferry_counter_get(device, key, &after));
    return after - before;
}

static ferry_view cube_of(const ferry_view *memory, int64_t side)
{
    ferry_view cube;
    CHECK(ferry_view_init(&cube, memory->data, memory->device, memory->type, 3,
                          (int64_t[]){side, side, side}, NULL));
    return cube;
}

static void run_memcpy_rect(void *context, int64_t repeats)
{
    const struct pair *const face = context;
    const size_t side = (size_t)face->dst.extent[0];
    const size_t volume[] = {side, side, 1};
    const size_t origin[] = {0, 0, 0};
    const size_t cube[] = {side, side, side};
    for (; repeats > 0; repeats--)
        if (omp_target_memcpy_rect(face->dst.data, face->src.data, sizeof(double), 3, volume,
                                   origin, origin, volume, cube, omp_get_initial_device(),
                                   face->src.device))
            bench_fail("omp_target_memcpy_rect failed");
}

static void time_face(const struct pair *memory, int64_t side)
{
    static const char name[] = "download the x = 0 face of 256^3 doubles";
    if (!bench_begin(name))
        return;
    const int device = memory->src.device;
    struct pair face = {.src = cube_of(&memory->src, side)};
    CHECK(ferry_view_index(&face.src, &face.src, 0, 0));
    CHECK(ferry_view_like(&face.dst, &face.src, memory->dst.data, FERRY_HOST));
    const int64_t transfers = count_during(device, FERRY_COUNT_TRANSFERS, run_ferry_copy, &face);
    pair_verify(&face, name);
    struct contender contenders[] = {{.run = run_ferry_copy, .context = &face},
                                     {.run = run_memcpy_rect, .context = &face}};
    bench_in_turns(contenders, 2);
    bench_report_speed(name, device, "omp_target_memcpy_rect", pair_bytes(&face),
                       contenders[0].seconds, contenders[1].seconds, 5);
    bench_report(
        (struct row){name, device, "one transfer", "count", (double)transfers, 1, AT_MOST, 4});
}

static void time_against_contiguous(const char *name, struct pair section)
{
    if (!bench_begin(name))
        return;
    struct pair dense = section;
    CHECK(ferry_view_like(&dense.dst, &section.dst, section.dst.data, section.dst.device));
    CHECK(ferry_view_like(&dense.src, &section.src, section.src.data, section.src.device));
    struct contender contenders[] = {{.run = run_ferry_copy, .context = &section},
                                     {.run = run_ferry_copy, .context = &dense}};
    bench_in_turns(contenders, 2);
    run_ferry_copy(&section, 1);
    pair_verify(&section, name);
    bench_report_speed(name, section.src.device, "contiguous download", pair_bytes(&section),
                       contenders[0].seconds, contenders[1].seconds, 0);
}

static void time_staged(const struct pair *memory, int64_t side)
{
    const struct pair cubes = {cube_of(&memory->dst, side), cube_of(&memory->src, side), FERRY_NOW};
    struct pair section = cubes;
    const int64_t inner[] = {side - 2, side - 2, side - 2};
    CHECK(ferry_view_box(&section.dst, &cubes.dst, (int64_t[]){0, 0, 0}, inner));
    CHECK(ferry_view_box(&section.src, &cubes.src, (int64_t[]){1, 1, 1}, inner));
    time_against_contiguous("download the interior of 256^3 doubles", section);
    section = cubes;
    CHECK(ferry_view_permute(&section.src, &cubes.src, (int[]){1, 2, 0}));
    time_against_contiguous("download 256^3 doubles, permuted 120", section);
}

enum { NEIGHBOURS = 26 };

struct halo {
    ferry_view dst[NEIGHBOURS], src[NEIGHBOURS];
    ferry_plan *plan;
};

static void describe_halo(struct halo *halo, const ferry_view *cube, char *packed)
{
    const int64_t side = cube->extent[0];
    for (int direction = 0, block = 0; direction < 27; direction++) {
        const int at[] = {direction % 3, direction / 3 % 3, direction / 9};
        int64_t start[3];
        int64_t count[3];
        if (direction == 13)
            continue;
        for (int i = 0; i < 3; i++) {
            start[i] = at[i] == 2 ? side - 2 : 1;
            count[i] = at[i] == 1 ? side - 2 : 1;
        }
        CHECK(ferry_view_box(&halo->src[block], cube, start, count));
        CHECK(ferry_view_like(&halo->dst[block], &halo->src[block], packed, cube->device));
        packed += count[0] * count[1] * count[2] * (int64_t)sizeof(double);
        block++;
    }
}

static void run_batch(void *context, int64_t repeats)
{
    const struct halo *const halo = context;
    for (; repeats > 0; repeats--)
        CHECK(ferry_copy_batch(NEIGHBOURS, halo->dst, halo->src, FERRY_NOW));
}

static void run_plan(void *halo, int64_t repeats)
{
    for (; repeats > 0; repeats--)
        CHECK(ferry_plan_run(((struct halo *)halo)->plan, FERRY_NOW));
}

static void run_one_by_one(void *context, int64_t repeats)
{
    const struct halo *const halo = context;
    for (; repeats > 0; repeats--)
        for (int i = 0; i < NEIGHBOURS; i++)
            CHECK(ferry_copy(&halo->dst[i], &halo->src[i], FERRY_NOW));
}

static void time_halo(int device)
{
    enum { SIDE = 18 };
    static const char name[] = "pack 26 halo blocks of 16^3 doubles";
    if (!bench_begin(name))
        return;
    const struct pair memory =
        pair_of_vectors(device, device, FERRY_F64, (int64_t)SIDE * SIDE * SIDE);
    const ferry_view cube = cube_of(&memory.src, SIDE);
    struct halo halo;
    describe_halo(&halo, &cube, memory.dst.data);
    CHECK(ferry_plan_create(NEIGHBOURS, halo.dst, halo.src, 0, &halo.plan));
    const int64_t launches = count_during(device, FERRY_COUNT_LAUNCHES, run_batch, &halo);
    struct contender contenders[] = {{.run = run_batch, .context = &halo},
                                     {.run = run_plan, .context = &halo},
                                     {.run = run_one_by_one, .context = &halo}};
    bench_in_turns(contenders, 3);
    bench_report(
        (struct row){name, device, "one launch", "count", (double)launches, 1, AT_MOST, 1});
    bench_report_cost(name, device, "26 copies", contenders[0].seconds, contenders[2].seconds, 0);
    bench_report_cost("pack 26 halo blocks of 16^3 doubles, planned", device, "26 copies",
                      contenders[1].seconds, contenders[2].seconds, 0);
    CHECK(ferry_plan_destroy(halo.plan));
    pair_free(&memory);
}

static void time_transfers(int device)
{
    const int64_t side = options.quick ? 16 : 256;
    const struct pair memory = pair_of_vectors(FERRY_HOST, device, FERRY_F64, side * side * side);
    pair_write_source(&memory, (size_t)pair_bytes(&memory));
    time_face(&memory, side);
    time_staged(&memory, side);
    pair_free(&memory);
    time_halo(device);
}
#endif

BENCH_SUITE(transfer, 40)
{
    if (options.device == FERRY_HOST)
        bench_note("transfer: skipped, as it needs a device");
#if FERRY_OFFLOAD
    else
        time_transfers(options.device);
#endif
}
