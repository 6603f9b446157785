/* The eight transposes and packs of a pencil-decomposed FFT. Each is a copy between two views. */
#include "common.h"

enum kernel {
    FORWARD,
    BACKWARD,
    BACKWARD_START,
    PACK, /* this and the rest move one block for each neighbour */
    PACK_FORWARD,
    PACK_BACKWARD,
    UNPACK,
    BACKWARD_END,
    KERNELS
};

static const struct {
    const char *name;
    bool in_2d;
} kernels[KERNELS] = {
    {"permute forward", true},
    {"permute backward", false},
    {"permute backward, start", false},
    {"pack", true},
    {"pack forward", true},
    {"pack backward", false},
    {"unpack", true},
    {"permute backward, end", false},
};

enum { MAX_BLOCKS = 4 };

struct block {
    int64_t start[3], count[3]; /* in the whole array */
    int64_t packed;             /* its offset in the buffer of messages */
};

struct problem {
    int64_t n[3];
    int type, blocks;
    struct block block[MAX_BLOCKS];
};

/* The same array, with axes i, j and k in that order. */
static ferry_view permuted(ferry_view view, int i, int j, int k)
{
    CHECK(ferry_view_permute(&view, &view, (int[]){i, j, k}));
    return view;
}

/* A dense array with the shape of `like`, `offset` elements into a buffer. */
static ferry_view dense(ferry_view like, char *buffer, int64_t offset)
{
    CHECK(ferry_view_like(&like, &like, buffer + offset * ferry_type_size(like.type), like.device));
    return like;
}

static ferry_view section(const struct problem *p, const struct block *block, char *array,
                          int device)
{
    ferry_view view;
    CHECK(ferry_view_init(&view, array, device, p->type, 3, p->n, NULL));
    CHECK(ferry_view_box(&view, &view, block->start, block->count));
    return view;
}

/* The kernels. A permutation of the whole array is the pack of a block that covers it. */
static void describe(enum kernel kernel, const struct problem *p, const struct block *block,
                     int device, char *out, char *in, ferry_view *dst, ferry_view *src)
{
    switch (kernel) {
    case FORWARD:
    case PACK_FORWARD:
        *src = permuted(section(p, block, in, device), 1, 2, 0);
        *dst = dense(*src, out, block->packed);
        break;
    case BACKWARD:
    case PACK_BACKWARD:
        *src = permuted(section(p, block, in, device), 2, 0, 1);
        *dst = dense(*src, out, block->packed);
        break;
    case BACKWARD_START:
        *src = permuted(section(p, block, in, device), 2, 1, 0);
        *dst = dense(*src, out, block->packed);
        break;
    case PACK:
        *src = section(p, block, in, device);
        *dst = dense(*src, out, block->packed);
        break;
    case UNPACK:
        *dst = section(p, block, out, device);
        *src = dense(*dst, in, block->packed);
        break;
    default: /* BACKWARD_END */
        *dst = permuted(section(p, block, out, device), 0, 2, 1);
        *src = dense(*dst, in, block->packed);
    }
}

/* The same kernels as index formulas, to check against. */
static void by_formula(enum kernel kernel, const struct problem *p, const struct block *block,
                       char *out, const char *in)
{
    const int64_t nx = p->n[0], ny = p->n[1], nz = p->n[2], q = block->packed;
    const int64_t a = block->count[0], b = block->count[1], c = block->count[2];
    const int64_t corner = block->start[0] + nx * block->start[1] + nx * ny * block->start[2];
    const size_t size = ferry_type_size(p->type);
    for (int64_t i = 0; i < a * b * c; i++) {
        const int64_t x = i % a, y = i / a % b, z = i / a / b;
        const int64_t strided = corner + x + nx * y + nx * ny * z;
        const int64_t to_and_from[KERNELS][2] = {
            [FORWARD] = {y + ny * z + ny * nz * x, strided},
            [BACKWARD] = {z + nz * x + nz * nx * y, strided},
            [BACKWARD_START] = {z + nz * y + nz * ny * x, strided},
            [PACK] = {q + x + a * y + a * b * z, strided},
            [PACK_FORWARD] = {q + y + b * z + b * c * x, strided},
            [PACK_BACKWARD] = {q + z + c * x + c * a * y, strided},
            [UNPACK] = {strided, q + x + a * y + a * b * z},
            [BACKWARD_END] = {strided, q + x + a * z + a * c * y},
        };
        memcpy(out + to_and_from[kernel][0] * size, in + to_and_from[kernel][1] * size, size);
    }
}

/* Runs a kernel on all blocks in one launch, and compares the whole output with the formula's. */
static bool run(enum kernel kernel, const struct problem *p, int device, bool measure)
{
    const int64_t bytes = p->n[0] * p->n[1] * p->n[2] * (int64_t)ferry_type_size(p->type);
    char *const host = allocate(device, FERRY_MEM_PINNED, bytes, 1);
    char *const expected = allocate(device, FERRY_MEM_PINNED, bytes, 1);
    char *const in = allocate(device, FERRY_MEM_DEVICE, bytes, 1);
    char *const out = allocate(device, FERRY_MEM_DEVICE, bytes, 1);
    for (int64_t i = 0; i < bytes; i++)
        host[i] = (char)(lrand48() % 127 + 1);
    memset(expected, 0, (size_t)bytes);
    CHECK(FERRY_COPY(in, device, host, FERRY_HOST, bytes, FERRY_NOW));
    CHECK(FERRY_FILL(out, device, bytes, 0, FERRY_NOW));

    ferry_view dst[MAX_BLOCKS], src[MAX_BLOCKS];
    for (int i = 0; i < p->blocks; i++) {
        describe(kernel, p, &p->block[i], device, out, in, &dst[i], &src[i]);
        by_formula(kernel, p, &p->block[i], expected, host);
    }
    if (measure) {
        ferry_plan *plan;
        CHECK(ferry_plan_create(p->blocks, dst, src, FERRY_PLAN_MEASURE, &plan));
        CHECK(FERRY_FILL(out, device, bytes, 0, FERRY_NOW)); /* measuring wrote it */
        CHECK(ferry_plan_run(plan, FERRY_NOW));
        CHECK(ferry_plan_destroy(plan));
    } else {
        CHECK(ferry_copy_batch(p->blocks, dst, src, FERRY_NOW));
    }

    CHECK(FERRY_COPY(host, FERRY_HOST, out, device, bytes, FERRY_NOW));
    const bool passed = memcmp(host, expected, (size_t)bytes) == 0;
    if (!passed)
        printf("FAILED: %s of %d block(s) of %zu-byte elements on the %s\n", kernels[kernel].name,
               p->blocks, ferry_type_size(p->type), ferry_device_name(device));
    CHECK(ferry_free(host));
    CHECK(ferry_free(expected));
    CHECK(ferry_free(in));
    CHECK(ferry_free(out));
    return passed;
}

/* Cuts one axis into uneven blocks that stop short of the next axis's ends, in reverse order. */
static struct problem cut_along(int axis, struct problem p)
{
    static const int64_t sixteenths[MAX_BLOCKS + 1] = {0, 1, 6, 9, 16};
    const int next = (axis + 1) % 3;
    int64_t packed = p.n[0] * p.n[1] * p.n[2];
    p.blocks = MAX_BLOCKS;
    for (int i = 0; i < MAX_BLOCKS; i++) {
        struct block b = {.count = {p.n[0], p.n[1], p.n[2]}};
        b.start[axis] = p.n[axis] * sixteenths[i] / 16;
        b.count[axis] = p.n[axis] * sixteenths[i + 1] / 16 - b.start[axis];
        b.start[next] = p.n[next] * i / 8;
        b.count[next] = p.n[next] - b.start[next] - p.n[next] / 5;
        b.packed = packed -= b.count[0] * b.count[1] * b.count[2];
        p.block[i] = b;
    }
    return p;
}

static int passed, failed;

static void run_all_kernels(int rank, const int64_t *n, int device, bool measure)
{
    static const int types[] = {FERRY_F32, FERRY_F64, FERRY_C64};
    for (enum kernel kernel = 0; kernel < KERNELS; kernel++) {
        if (rank == 2 && !kernels[kernel].in_2d)
            continue;
        const int failed_before = failed;
        for (int t = 0; t < 3; t++) {
            const struct problem whole = {
                {n[0], n[1], n[2]}, types[t], 1, {{.count = {n[0], n[1], n[2]}}}};
            for (int axis = -1; axis < (kernel < PACK ? 0 : rank); axis++) {
                const struct problem p = axis < 0 ? whole : cut_along(axis, whole);
                ++*(run(kernel, &p, device, measure) ? &passed : &failed);
                ++*(run(kernel, &p, FERRY_HOST, measure) ? &passed : &failed);
            }
        }
        printf("%" PRId64 " x %" PRId64 " x %-5" PRId64 " %-24s %s\n", n[0], n[1], n[2],
               kernels[kernel].name, failed > failed_before ? "FAILED" : "passed");
    }
}

int main(int argc, char **argv)
{
    int64_t dims[3] = {1, 1, 1}, measure = 0;
    struct option_spec options[] = {
        {"dims", "NX NY [NZ]", "the array's extents (18 155, then 18 33 155)", dims, .most = 3,
         .min = 1, .max = 1 << 18},
        {"measure", NULL, "use plans that time their candidate tilings", .values = &measure},
        {0}};
    parse_options(
        argc, argv,
        "Runs an FFT's transposes and packs on the device and on the host, with elements\n"
        "of 4, 8 and 16 bytes, and checks them against their formulas.",
        options);
    const int rank = options[0].given;
    if (rank == 1)
        usage_error("--dims needs two or three extents");
    const int device = choose_device();

    if (rank) {
        run_all_kernels(rank, dims, device, measure);
    } else {
        run_all_kernels(2, (int64_t[]){18, 155, 1}, device, measure);
        run_all_kernels(3, (int64_t[]){18, 33, 155}, device, measure);
    }
    return report(passed, failed);
}
