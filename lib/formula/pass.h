/* A pass: one program, on given arrays, over one loop nest. It is what a stream queues and a shape
   runs, so it is one block of bytes that is no longer than it must be. */
#ifndef FERRY_FORMULA_PASS_H
#define FERRY_FORMULA_PASS_H

#include "formula/factor.h"
#include "formula/program.h"

enum { MAX_AXES = 16 };

/* A formula's compiled kernel. Each skeleton has a struct for its arguments. */
typedef void kernel_code(const void *arguments);

/* The nest is simplified, with port 0 for its lead, so axis 0 is the one to run fastest. It has at
   least one axis. No extent is 0, but that of the one reduced axis of a reduction of nothing.

   The ports of the finish stand still along the reduced axes. If the program has reductions, there
   is a result for each position of the other axes, which are the kept ones. */
struct pass {
    const struct program *program;
    kernel_code *code; /* in the skeleton that the shape asked for, or null */
    int32_t device;
    uint32_t host_ports; /* a bit for each that is on the host, though the device is not */
    uint16_t reduced;    /* a bit for each reduced axis */
    uint16_t rank : 5, ports : 6;
    uint16_t serial : 1; /* a written port repeats one element, so the positions go in order */
    uint16_t is_formula : 1;
    int64_t word[]; /* the ports' addresses, then the axes, then the program's scalars */
};

struct pass_axis {
    int64_t extent;
    int64_t stride[]; /* in bytes, for each port */
};

enum {
    FACTOR_WORDS = (sizeof(struct factor) + sizeof(int64_t) - 1) / sizeof(int64_t),
    MAX_PASS_WORDS = MAX_PORTS + MAX_AXES * (1 + MAX_PORTS) + MAX_SCALARS * FACTOR_WORDS,
};

/* Room for any pass. */
union pass_storage {
    struct pass pass;
    char bytes[sizeof(struct pass) + MAX_PASS_WORDS * sizeof(int64_t)];
};

INLINE char *pass_address(const struct pass *pass, int port)
{
    return (char *)(uintptr_t)pass->word[port];
}

/* What a port that reads has at one of its addresses. */
INLINE struct number port_number(uintptr_t address, struct port port)
{
    return port.kind == PORT_POSITION ? (struct number){(double)(int64_t)address, 0}
                                      : number_at((const void *)address, port.type);
}

INLINE struct pass_axis *pass_axis(const struct pass *pass, int axis)
{
    return (struct pass_axis *)&pass->word[pass->ports + axis * (1 + pass->ports)];
}

INLINE bool pass_reduces_axis(const struct pass *pass, int axis)
{
    return pass->reduced >> axis & 1;
}

/* The positions of the axes that have a bit in `axes`. */
INLINE int64_t pass_positions(const struct pass *pass, unsigned axes)
{
    int64_t count = 1;
    for (int i = 0; i < pass->rank; i++)
        count *= axes >> i & 1 ? pass_axis(pass, i)->extent : 1;
    return count;
}

INLINE int pass_factor_word(const struct pass *pass, int scalar)
{
    return pass->ports + pass->rank * (1 + pass->ports) + scalar * FACTOR_WORDS;
}

INLINE struct factor pass_factor(const struct pass *pass, int scalar)
{
    struct factor factor;
    __builtin_memcpy(&factor, &pass->word[pass_factor_word(pass, scalar)], sizeof factor);
    return factor;
}

static inline void pass_set_factor(struct pass *pass, int scalar, struct factor factor)
{
    __builtin_memcpy(&pass->word[pass_factor_word(pass, scalar)], &factor, sizeof factor);
}

static inline size_t pass_bytes(const struct pass *pass)
{
    return sizeof *pass + (size_t)pass_factor_word(pass, pass->program->scalars) * sizeof(int64_t);
}

/* How a port steps along an axis. A digit is a stride in elements, which is then the same at any
   size of the problem, as that of a vector's components is. */
enum {
    IS_REVERSED = '0' - 1,
    IS_STILL,
    IS_DENSE,
    MOST_SPACING = 4,
    IS_STRIDED = 'a',
    IS_TRANSPOSED = 't'
};

enum { NO_COMPONENT = 'n' };

/* In bytes. It is a constant where the stepping gives it. */
#define STRIDE_OF(stepping, stride, width)                                                         \
    ((stepping) < IS_STRIDED ? ((stepping) - IS_STILL) * (int64_t)(width) : (stride))

/* Simplifies the nest, before the factors are set. `result` is a port that a finish writes, by
   which it finds the reduced axes, or else negative. */
void pass_simplify(struct pass *pass, int result);

/* The bytes of one port's elements, and all that the pass reads and writes. */
int64_t pass_port_bytes(const struct pass *pass, int port);
int64_t pass_traffic(const struct pass *pass);

/* Of a pass that does not reduce: the axis along which a port is dense, if that is not axis 0 and
   the port does not stand still along axis 0. Otherwise 0. Such a port is worth tiling. */
int pass_transposed_axis(const struct pass *pass, int port);

#endif
