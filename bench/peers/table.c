/* The cases of the GPU table. Each side prints the same rows, and tools/gpu-table.awk joins them:
 *
 *     case,what the peer does,target ratio,bytes,seconds,device
 *
 * A row of 0 bytes is judged by its time alone.
 */
#include "../permutations.h"
#include "measure.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GIB_OF_FLOATS = 1 << 28,
    REHEARSAL_FLOATS = 1 << 18,
    ROW_PITCH = 256,
    HALO_SIDE = 34,
    SMALL_FLOATS = 256,
    MEDIUM_NUMBERS = 1 << 20,
    CHAIN = 20,
    CG_ITERATIONS = 10, /* between looks at the residual, as in examples/cg.c */
    NAME_BYTES = 256,
};

static struct work arrays;
static const char *device_name;
static int turns = 15;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fputs("table: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static struct work work_of(enum work_kind kind, int64_t count)
{
    struct work work = arrays;
    work.kind = kind;
    work.count = count;
    work.scalar = 2;
    return work;
}

/* `passes` is how many times Ferry's work reads or writes its count of numbers. */
static void row(const char *name, const char *versus, double target, int passes,
                struct work for_ferry, struct work for_peer)
{
    const double seconds = measure(name, side_is_ferry ? &for_ferry : &for_peer, turns);
    const long long bytes =
        passes * for_ferry.count * floats_in_number(&for_ferry) * (long long)sizeof(float);
    printf("%s,%s,%g,%lld,%.9f,%s\n", name, versus, target, bytes, seconds, device_name);
    (void)fflush(stdout);
}

static void row_of_equals(const char *name, const char *versus, double target, int passes,
                          struct work work)
{
    row(name, versus, target, passes, work, work);
}

static void streaming_rows(void)
{
    const int64_t n = arrays.count;
    row_of_equals("copy", "cudaMemcpy", 0, 2, work_of(WORK_COPY, n));
    row_of_equals("axpy", "cublasSaxpy", 0.97, 3, work_of(WORK_AXPY, n));
    row("conjugation", "cudaMemcpy", 0.97, 2, work_of(WORK_CONJUGATE, n), work_of(WORK_COPY, n));
    /* A copy of half the array makes as much traffic. */
    row("fill", "cudaMemcpy", 0.97, 1, work_of(WORK_FILL, n), work_of(WORK_COPY, n / 2));
    row_of_equals("dot", "cublasSdot", 0.92, 2, work_of(WORK_DOT, n));
    row_of_equals("nrm2", "cublasSnrm2", 0.92, 1, work_of(WORK_NRM2, n));
}

/* The peer makes as much traffic with a copy. */
static void formula_row(const char *name, int passes, struct work work)
{
    row(name, "cudaMemcpy", 0.9, passes, work, work_of(WORK_COPY, work.count * passes / 2));
}

static int side_of_square(int64_t count)
{
    int side = 1;
    while (4 * (int64_t)side * side <= count)
        side *= 2;
    return side;
}

static void formula_rows(void)
{
    const int64_t n = arrays.count;
    struct work combination = work_of(WORK_COMBINATION, n / 2);
    combination.terms = 2;
    formula_row("formula of 3 arrays", 3, combination);
    combination.count = n / (MAX_TERMS + 1);
    combination.terms = MAX_TERMS;
    formula_row("formula of 8 arrays", MAX_TERMS + 1, combination);
    formula_row("formula of 3 complex arrays", 3, work_of(WORK_COMPLEX_STEP, n / 2));
    formula_row("formula that reduces", 2, work_of(WORK_SUM_OF_PRODUCTS, n));
    const int64_t turned_side = side_of_square(n / 2);
    struct work turned = work_of(WORK_ADD_TURNED, turned_side * turned_side);
    turned.row = turned_side;
    formula_row("formula with a transpose", 3, turned);

    const int side = side_of_square(n);
    row_of_equals("gemv", "cublasSgemv", 0.9, side, work_of(WORK_GEMV, side));
    row_of_equals("transposed gemv", "cublasSgemv", 0.9, side, work_of(WORK_GEMV_TURNED, side));
}

static void double_rows(struct work doubles)
{
    doubles.scalar = 2;
    doubles.kind = WORK_AXPY;
    row_of_equals("axpy of doubles", "cublasDaxpy", 0.97, 3, doubles);
    doubles.kind = WORK_DOT;
    row_of_equals("dot of doubles", "cublasDdot", 0.92, 2, doubles);
    doubles.kind = WORK_NRM2;
    row_of_equals("nrm2 of doubles", "cublasDnrm2", 0.92, 1, doubles);
}

static void cg_row(struct work doubles)
{
    doubles.kind = WORK_CG;
    doubles.count = doubles.count / 8 < MEDIUM_NUMBERS ? doubles.count / 8 : MEDIUM_NUMBERS;
    doubles.row = side_of_square(doubles.count / 64);
    doubles.calls = CG_ITERATIONS;
    doubles.queue = QUEUE_SHARED;
    char name[NAME_BYTES];
    (void)snprintf(name, sizeof name, "%d iterations of cg on %lld unknowns", doubles.calls,
                   (long long)doubles.count);
    row_of_equals(name, "cuBLAS calls", 1, 0, doubles);
}

/* x starts one float past an aligned address, and y so many. */
static struct work misaligned(enum work_kind kind, int64_t count, int y_offset)
{
    struct work work = work_of(kind, count - 4);
    work.x += work.first = 1;
    work.y += y_offset;
    return work;
}

static void misaligned_rows(void)
{
    const int64_t n = arrays.count;
    row_of_equals("axpy of x+1 and y+1", "cublasSaxpy", 0.97, 3, misaligned(WORK_AXPY, n, 1));
    row_of_equals("axpy of x+1 and y", "cublasSaxpy", 0.97, 3, misaligned(WORK_AXPY, n, 0));
    row_of_equals("dot of x+1 and y+1", "cublasSdot", 0.92, 2, misaligned(WORK_DOT, n, 1));
    row_of_equals("dot of x+1 and y", "cublasSdot", 0.92, 2, misaligned(WORK_DOT, n, 0));
    row_of_equals("copy of x+1 to y", "cudaMemcpy", 0, 2, misaligned(WORK_COPY, n, 0));
    row("fill of y+1", "cudaMemcpy", 0.97, 1, misaligned(WORK_FILL, n, 1),
        work_of(WORK_COPY, n / 2));
    for (int y_offset = 1; y_offset >= 0; y_offset--) {
        struct work combination = misaligned(WORK_COMBINATION, n / 2, y_offset);
        combination.terms = 2;
        formula_row(y_offset ? "formula of x+1 and y+1" : "formula of x+1 and y", 3, combination);
    }
}

static void small_call_rows(void)
{
    static const char *const places[QUEUES] = {"with FERRY_NOW", "on a task stream",
                                               "on a shared stream"};
    struct work work = work_of(WORK_AXPY, SMALL_FLOATS);
    for (int queue = QUEUE_NONE; queue < QUEUES; queue++)
        for (int chained = 0; chained <= (queue != QUEUE_NONE); chained++)
            for (int sleeps = 0; sleeps <= 1; sleeps++) {
                work.queue = (enum queue)queue;
                work.calls = chained ? CHAIN : 1;
                work.sleeps = sleeps;
                char name[NAME_BYTES];
                (void)snprintf(name, sizeof name, "%d small call%s %s; peer %s", work.calls,
                               chained ? "s" : "", places[queue], sleeps ? "blocks" : "spins");
                row_of_equals(name,
                              sleeps ? "cublasSaxpy and blocking" : "cublasSaxpy and spinning", 0,
                              0, work);
            }
}

/* One run of Ferry's side is here the peer of another. */
static void construct_rows(bool sleeps)
{
    struct work work = work_of(WORK_CONSTRUCT, SMALL_FLOATS);
    work.sleeps = sleeps;
    row_of_equals("polled nowait of a small kernel", "the sleeping wait", 0, 0, work);
    work.count = arrays.count;
    row_of_equals("polled nowait of a longer kernel", "the sleeping wait", 0, 0, work);
}

static void transfer_rows(int64_t host_count)
{
    row_of_equals("pinned upload", "cudaMemcpy", 0.98, 1, work_of(WORK_UPLOAD, host_count));
    row_of_equals("pinned download", "cudaMemcpy", 0.98, 1, work_of(WORK_DOWNLOAD, host_count));
    for (int64_t bytes = 8; bytes <= 256; bytes *= 2) {
        const int64_t floats = bytes / (int64_t)sizeof(float);
        struct work work = work_of(WORK_DOWNLOAD_ROWS, arrays.count / ROW_PITCH * floats);
        work.row = floats;
        work.pitch = ROW_PITCH;
        char name[NAME_BYTES];
        (void)snprintf(name, sizeof name, "download of %d-byte rows", (int)bytes);
        row_of_equals(name, "cudaMemcpy2D", 1, 1, work);
    }
}

/* The faces, edges and corners of a cube, one element deep. */
static void halo_rows(void)
{
    struct work work = work_of(WORK_HALO, 0);
    work.pitch = HALO_SIDE;
    for (int b = 0; b < HALO_BLOCKS; b++) {
        struct box *const box = &work.boxes[b];
        int direction = b < HALO_BLOCKS / 2 ? b : b + 1; /* three digits in base 3, but not 111 */
        for (int i = 0, stride = 1; i < 3; i++, direction /= 3, stride *= HALO_SIDE) {
            box->extent[i] = direction % 3 == 1 ? HALO_SIDE - 2 : 1;
            box->from += stride * (direction % 3 == 2 ? HALO_SIDE - 1 : direction % 3);
        }
        box->to = (int)work.count;
        work.count += (int64_t)box->extent[0] * box->extent[1] * box->extent[2];
    }
    row_of_equals("26 blocks in a batch", "26 CUDA launches", 3, 2, work);
    work.planned = true;
    row_of_equals("26 blocks in a plan", "26 CUDA launches", 3, 2, work);
}

static struct work permutation_work(const struct permutation *shape, int number)
{
    _Static_assert(MAX_RANK >= FERRY_MAX_RANK, "every shape that can be read must fit");
    struct work work = work_of(WORK_PERMUTE, 1);
    work.rank = shape->rank;
    for (int i = 0; i < shape->rank; i++) {
        work.axes[i] = shape->axes[i];
        work.extent[i] = shape->extent[i];
        work.count *= shape->extent[i];
    }
    if (work.count > GIB_OF_FLOATS)
        bench_fail("permutation %d has more than 1 GiB of floats", number);
    return work;
}

static void shrink_for_rehearsal(struct work *work)
{
    while (work->count > arrays.count) {
        int64_t *longest = work->extent;
        for (int i = 1; i < work->rank; i++)
            longest = work->extent[i] > *longest ? &work->extent[i] : longest;
        work->count = work->count / *longest * (*longest / 2);
        *longest /= 2;
    }
}

static void permutation_row(const char *kind, const char *versus, double target, struct work work,
                            enum work_kind peer_kind)
{
    char name[NAME_BYTES];
    int length = snprintf(name, sizeof name, "%s ", kind);
    for (int i = 0; i < work.rank; i++)
        length += snprintf(name + length, sizeof name - (size_t)length, "%d", work.axes[i]);
    for (int i = 0; i < work.rank; i++)
        length += snprintf(name + length, sizeof name - (size_t)length, "%s%lld", i ? "x" : " of ",
                           (long long)work.extent[i]);
    struct work for_peer = work;
    for_peer.kind = peer_kind;
    row(name, versus, target, 2, work, for_peer);
}

static void permutation_rows(struct permutations cases, bool with_plans)
{
    for (int i = 0; i < cases.count; i++) {
        struct work work = permutation_work(&cases.list[i], i + 1);
        shrink_for_rehearsal(&work);
        permutation_row("permutation", "cudaMemcpy", 0.6, work, WORK_COPY);
        if (work.rank == 2 && work.axes[0] == 1)
            permutation_row("transpose", "cublasSgeam", 0, work, WORK_PERMUTE);
        work.planned = true;
        if (with_plans)
            permutation_row("best tiling for", "cudaMemcpy", 0, work, WORK_COPY);
    }
}

enum rows { ALL_ROWS, SWEPT_ROWS, SLEEPING_ROWS, POLLED_ROWS };

static void print_rows(enum rows rows, int64_t count, struct permutations cases)
{
    const bool constructs = rows == SLEEPING_ROWS || rows == POLLED_ROWS;
    if (constructs && count > MEDIUM_NUMBERS)
        count = MEDIUM_NUMBERS;
    arrays = measure_arrays(count, count / 4);
    if (constructs) {
        construct_rows(rows == SLEEPING_ROWS);
        return;
    }
    streaming_rows();
    formula_rows();
    permutation_rows(cases, rows == ALL_ROWS);
    halo_rows();
    if (rows != ALL_ROWS)
        return;
    transfer_rows(count / 4);
    misaligned_rows();
    const struct work doubles = measure_doubles(arrays, count / 4);
    double_rows(doubles);
    cg_row(doubles);
    small_call_rows();
}

static int usage(const char *program, int status)
{
    printf("Usage: %s [OPTION...] [FILE-OF-PERMUTATIONS]\n"
           "  --rehearsal  small arrays, and the CPU device in place of a GPU\n"
           "  --sweep      fewer turns, and only the main rows that depend on the grid\n"
           "  --sleeping   on Ferry's side, only bare `target` constructs\n"
           "  --polled     the same, with `nowait`\n",
           program);
    return status;
}

int main(int argc, char **argv)
{
    static int rehearsal, rows = ALL_ROWS;
    static const struct option known[] = {{"rehearsal", no_argument, &rehearsal, true},
                                          {"sweep", no_argument, &rows, SWEPT_ROWS},
                                          {"sleeping", no_argument, &rows, SLEEPING_ROWS},
                                          {"polled", no_argument, &rows, POLLED_ROWS},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option)
            return usage(argv[0], option == 'h' ? 0 : 2);
    if (optind < argc - 1 || (!side_is_ferry && (rows == SLEEPING_ROWS || rows == POLLED_ROWS)))
        return usage(argv[0], 2);
    const struct permutations cases = optind < argc ? read_permutations(argv[optind]) : hptt_shapes;

    device_name = side_start(rehearsal);
    turns = rehearsal ? 1 : rows == SWEPT_ROWS ? 5 : turns;
    print_rows(rows, rehearsal ? REHEARSAL_FLOATS : GIB_OF_FLOATS, cases);
    return 0;
}
