/* A formula's kernel: one program on one class of layout. All passes that would compile to the same
   text share one, whatever their extents, their addresses and their formulas' words. */
#ifndef FERRY_FORMULA_KERNEL_H
#define FERRY_FORMULA_KERNEL_H

#include "formula/pass.h"

#include <stdatomic.h>
#include <stdio.h>

/* A longer program would take a compiler minutes. */
enum { MAX_KERNEL_INSTRUCTIONS = 4096 };

/* Each string has a letter for each port: IS_DENSE and its kin in the first two. */
struct layout_class {
    int32_t rank;
    uint32_t reduced;
    uint32_t fixed;             /* a bit for each port that is no array, and never steps */
    char along[MAX_PORTS + 1];  /* axis 0 of a map, or the first reduced axis */
    char across[MAX_PORTS + 1]; /* the first kept axis of a reduction */
    char leader[MAX_PORTS + 1]; /* names the first port that has this one's type and strides */
    /* Ports may share out all the elements along axis 0, as the components of a force do. For
       each of those this names the port of the first component, and `component` has its digit. */
    char record[MAX_PORTS + 1], component[MAX_PORTS + 1];
    uint32_t written_records; /* a bit for each port of one that is all written */
};

/* Only ports of one operand make a record, so there are none if `port_operand` is null. */
void layout_class_of(struct layout_class *layout, const struct pass *pass,
                     const uint8_t *port_operand);

/* The ways to compile a kernel. A shape names the one that it wants for a pass. */
enum skeleton {
    SKELETON_CPU,
    SKELETON_PLAIN,
    SKELETON_GPU,
    SKELETONS,
    HAS_STEP = SKELETONS, /* Ferry's build has compiled it */
    BEST_INTERPRETED,
};

/* A kernel in one skeleton. kernels/compile/ looks after it. */
struct kernel_form {
    kernel_code *_Atomic code;
    _Atomic int64_t interpreted_nanoseconds;
    _Atomic int state;
    struct compilation *compilation; /* once it has been asked for */
};

struct kernel {
    uint64_t key[2]; /* a hash of its text */
    struct layout_class layout;
    uint32_t ratios; /* a bit for each scalar that is one */
    struct kernel_form form[SKELETONS];
    atomic_bool is_recorded;
    int64_t holders;
    struct kernel *same_bucket;
};

/* The pass needs no scalars, and its addresses may count from those of its operands. Gives null for
 * a program that is too long. */
ferry_status kernel_hold(const struct pass *pass, const uint8_t *port_operand, uint32_t ratios,
                         struct kernel **out);
void kernel_keep_for_ever(struct kernel *kernel);
void kernel_release(struct kernel *kernel);

#endif
