/* One side of the GPU table. table.c is linked with Ferry's side, or with a peer's. */
#ifndef FERRY_BENCH_PEERS_SIDE_H
#define FERRY_BENCH_PEERS_SIDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MAX_RANK = 8, HALO_BLOCKS = 26, MAX_TERMS = 7 };

/* x and y are floats on the device, and `host` is pinned. */
enum work_kind {
    WORK_COPY,          /* y = x */
    WORK_FILL,          /* y = scalar; a peer is only asked for 0 */
    WORK_CONJUGATE,     /* y = conj(x), in pairs; not asked of a peer */
    WORK_AXPY,          /* y += scalar * x */
    WORK_DOT,           /* returns x . y */
    WORK_NRM2,          /* returns |x| */
    WORK_PERMUTE,       /* y = x with its axes permuted; a peer is only asked for rank 2 */
    WORK_UPLOAD,        /* y = host */
    WORK_DOWNLOAD,      /* host = x */
    WORK_DOWNLOAD_ROWS, /* host = rows of x */
    WORK_HALO,          /* y = boxes of the cube x, one after another */
    WORK_GEMV,          /* y = A v, where x is a square A, and v is its first column */
    WORK_GEMV_TURNED,   /* the same with A transposed */
    WORK_CG,            /* iterations on a grid of planes whose side is `row`; returns r . r */
    WORK_CONSTRUCT, /* as WORK_AXPY, by a `target` construct without Ferry; not asked of a peer */
    /* Formulas, which are not asked of a peer. x0, x1 and so on are neighbouring parts of x. */
    WORK_COMBINATION,     /* y = scalar * (x0 + x1 + ...), with a factor for each of the `terms` */
    WORK_COMPLEX_STEP,    /* y = x0 + (scalar + i) * x1, in pairs */
    WORK_ADD_TURNED,      /* y = scalar * x transposed + y, of squares whose side is `row` */
    WORK_SUM_OF_PRODUCTS, /* returns x . y */
};

/* Where Ferry's calls go. A peer queues them all on its one stream. */
enum queue { QUEUE_NONE, QUEUE_TASKS, QUEUE_SHARED, QUEUES };

/* In floats. Axis 0 is fastest. */
struct box {
    int from, to;
    int extent[3];
};

struct work {
    enum work_kind kind;
    float *x, *y, *host;
    int64_t count; /* numbers that are produced */
    int64_t first; /* x starts so many numbers into the known values */
    bool doubles;  /* x and y hold doubles; for WORK_AXPY, WORK_DOT, WORK_NRM2 and WORK_CG */
    int calls;     /* before the one wait; for WORK_AXPY and WORK_CG */
    enum queue queue;
    bool sleeps; /* the wait of a peer or of WORK_CONSTRUCT blocks, and does not spin */
    float scalar;
    bool planned; /* Ferry makes a plan first, and times its candidates */
    int terms;
    int rank, axes[MAX_RANK];
    int64_t extent[MAX_RANK]; /* of x; axis i of y is axis axes[i] of x */
    int64_t row, pitch;       /* floats in a row, and between rows; a cube's side is its pitch */
    struct box boxes[HALO_BLOCKS];
};

static inline int64_t floats_in_number(const struct work *work)
{
    return work->doubles ? 2 : 1;
}

extern const bool side_is_ferry;

/* Fails unless there is a GPU to work on, or this is a rehearsal. Returns the device's name. */
const char *side_start(bool rehearsal);

float *side_alloc(int64_t count, bool pinned);

/* Before the first run of each piece of work, and outside its timing. The vectors of WORK_CG are
 * set. */
void side_prepare(const struct work *work);

/* Returns when the work is complete. */
double side_run(const struct work *work);

/* Defined by table.c */
__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

#ifdef __cplusplus
}
#endif

#endif
