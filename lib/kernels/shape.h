/* A shape is one way to write all the kernels. Each function blocks until its work is done. */
#ifndef FERRY_KERNELS_SHAPE_H
#define FERRY_KERNELS_SHAPE_H

#include "formula/kernel.h"
#include "kernels/indexed.h"
#include "kernels/row.h"
#include "layout/move.h"

/* Lends a kernel memory from the layers above, until the shape's function returns. No function
   allocates when it is warm. Ask for one scratch and two constants at most. */
struct lender {
    /* Memory of the device, or of FERRY_HOST, with nothing in it. */
    ferry_status (*scratch)(struct lender *self, int device, size_t bytes, void **out);
    /* A scratch that the host can use too, or null if there is no such memory. */
    ferry_status (*visible)(struct lender *self, int device, size_t bytes, void **out);
    /* A copy of these bytes on the device. Recent ones are remembered, and not uploaded again. */
    ferry_status (*constant)(struct lender *self, int device, const void *data, size_t bytes,
                             const void **out);
};

/* Copies within one device, to be done in one launch. */
struct move_batch {
    const struct move *moves;
    int count;
    /* For a shape that reads a table: */
    const void *table; /* on the device */
    int64_t units;     /* as fill_table gave it */
    int64_t shift[2];  /* added to each DST and SRC address; multiples of 16 bytes */
};

struct shape {
    const char *name;
    bool reaches_host; /* its kernels can use the host's memory, whatever their device */

    /* One launch, with no allocation and no transfer. */
    void (*move)(int device, const struct move *move);
    /* How many values of move->variant are worth timing; at least 1. */
    int (*move_variants)(const struct move *move);
    void (*move_describe)(const struct move *move, char *text, size_t capacity);

    void (*move_batch)(int device, const struct move_batch *batch);
    /* Null if a batch needs no table. The second writes one in host memory, and gives its units. */
    size_t (*table_bytes)(int count);
    int64_t (*fill_table)(void *table, const struct move *moves, int count);

    /* In which a formula's pass wants its `code`. */
    enum skeleton (*skeleton_for)(const struct pass *pass);
    /* For programs without reductions, and with them. */
    ferry_status (*map)(const struct pass *pass, struct lender *lender);
    ferry_status (*reduce)(const struct pass *pass, struct lender *lender);
    /* Null, or gives the kernel that a pass of one dense row would call once on the caller's
       thread, on a row of up to short_row_bytes. It gives null for an interpreted program. */
    row_kernel *(*short_row)(const struct program *program);
    int64_t (*short_row_bytes)(bool reduces);

    /* Gives the position of the first index that is out of range, or index_count if none is. */
    ferry_status (*find_bad_index)(const struct indexed *op, struct lender *lender, int64_t *bad);
    void (*indexed)(const struct indexed *op);
};

extern const struct shape plain_shape, cpu_shape, gpu_shape;

/* The shape that a device, or the host, runs. */
const struct shape *shape_of(int device);

static inline void move_launch(int device, const struct move *move)
{
    shape_of(device)->move(device, move);
}

#endif
