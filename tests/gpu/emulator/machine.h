/* An emulator of NVIDIA's sm_90, which stands in for libcuda.so: see docs/contributing/gpu.md.
 * The driver holds one lock around every call of the functions below. */
#ifndef FERRY_TESTS_GPU_EMULATOR_MACHINE_H
#define FERRY_TESTS_GPU_EMULATOR_MACHINE_H

#include "core/count.h"
#include "probe.h"

#include <elf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(hidden)

#define MIN(a, b)              ((a) < (b) ? (a) : (b))
#define MAX(a, b)              ((a) > (b) ? (a) : (b))
#define matches(pattern, text) (fnmatch(pattern, text, FNM_EXTMATCH) == 0)
#define IS(modifier)           ((op->modifiers & (modifier)) != 0)
#define FOR_LANES(lane, mask)                                                                      \
    for (uint32_t left = (mask), lane; left && ((lane) = __builtin_ctz(left), 1); left &= left - 1)

enum { LANES = 32, MAX_WARPS = 32, BARRIERS = 16, INSTRUCTION_BYTES = 16 };
enum { MAX_STACK = 32 << 10, MAX_SHARED = 228 << 10 };
/* The upper half of a generic address that lies in shared memory, or on a thread's stack. */
enum { SHARED_WINDOW = 0x100, STACK_WINDOW = 0x200 };

// clang-format off
/* Registers of all kinds lie in one file, with a word for each lane. A predicate is 0 or 1. */
enum { STACK_POINTER = 1, ZERO = 255, UNIFORM, UNIFORM_PREDICATE = UNIFORM + 64,
       PREDICATE = UNIFORM_PREDICATE + 8, CONVERGENCE = PREDICATE + 8, CONSTANT = CONVERGENCE + 16,
       VOTES = CONSTANT + 2, TID_X, TID_Y, CTAID_X, LANE_ID, LOWER_LANES, WINDOW, REGISTERS };

/* What the words after an instruction's name say. */
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, OR = 1 << 4, XOR = 1 << 5, AND = 1 << 6,
       UNSIGNED = 1 << 7, SIGNED = 1 << 8, HIGH = 1 << 9, WRAP = 1 << 10, FLUSH = 1 << 11,
       SATURATE = 1 << 12, LONG_ADDRESS = 1 << 13, DIVIDED = 1 << 14 };
// clang-format on

/* Its value is (register & keep ^ flip) + plus, which also gives -x, |x|, ~x, !p and numbers. */
struct operand {
    uint16_t low, high;
    uint64_t keep, flip, plus;
};

struct warp;
struct instruction;
typedef void action(struct warp *warp, const struct instruction *op, uint32_t mask);

struct instruction {
    action *act; /* null until it is decoded */
    uint32_t modifiers;
    int rounding;
    bool conditional;     /* its first predicate is a second guard */
    uint8_t bytes;        /* of an access or an integer */
    uint8_t shift;        /* the bit at which a chosen byte starts, or the scale of a product */
    uint8_t board, waits; /* the scoreboard of its result, and a mask of those that it waits for */
    int8_t bank;          /* of a constant operand, or -1 */
    int space;            /* Global, Shared, Local, or none of these for a generic address */
    uint16_t target[4];   /* the halves of a value, and two predicates; ZERO takes nothing */
    struct operand guard, source[4], predicate[3], base, index;
};

/* A row of instructions.def. */
extern const struct form {
    const char *pattern, *operands;
    action *act;
} forms[];

struct module {
    int gpu;
    bool from_ptx;
    const char *image;
    const Elf64_Shdr *sections, *end;
    const char *titles, *names; /* of the sections, and of the symbols */
    const Elf64_Sym *symbols;
    uint64_t *addresses; /* of each section */
    size_t symbol_count, length;
    struct line {
        const char *text;
        const uint32_t *words;
        uint32_t relocation; /* to add to its first number */
    } *lines;
    struct instruction *code;
};

struct block {
    uint64_t first, bytes;
};

struct kernel {
    struct module *module;
    const char *name;
    uint32_t entry, registers, stack, shared;
    struct block banks[8]; /* of constants; 0 has the arguments, and 3 the module's variables */
};

/* The lanes of `active` run together, at `pc`. Each other lane has its own place. */
struct warp {
    _Alignas(64) uint32_t r[REGISTERS][LANES];
    uint32_t pc, active, live;
    uint32_t syncing, converging, barred;  /* the lanes at WARPSYNC, at BSYNC and at BAR */
    uint32_t place[LANES], awaited[LANES]; /* the lanes or the barrier that it waits for */
    uint32_t first_thread, turn, boards, flying;
    struct team *team;
    char stacks[LANES * MAX_STACK];
};

struct team {
    uint32_t number, live, arrived[BARRIERS], expected[BARRIERS], votes[BARRIERS];
    uint64_t phase; /* a new one starts at each barrier */
    _Alignas(16) char shared[MAX_SHARED];
    uint64_t writer[MAX_SHARED], reader[MAX_SHARED]; /* who last was that, and in which phase */
    struct warp warps[MAX_WARPS];
};

extern struct launch {
    const struct kernel *kernel;
    uint32_t teams, width, height, warps, stack, shared;
    uint32_t resident_warps; /* on one multiprocessor */
} launch;

static inline uint64_t value_of(const struct warp *warp, const struct operand *x, uint32_t lane)
{
    const uint64_t both = (uint64_t)warp->r[x->high][lane] << 32 | warp->r[x->low][lane];
    return ((both & x->keep) ^ x->flip) + x->plus;
}

static inline uint32_t word_of(const struct warp *warp, const struct operand *x, uint32_t lane)
{
    return ((warp->r[x->low][lane] & (uint32_t)x->keep) ^ (uint32_t)x->flip) + (uint32_t)x->plus;
}

static inline uint64_t address_of(const struct warp *warp, const struct instruction *op,
                                  uint32_t lane)
{
    return value_of(warp, &op->base, lane) + value_of(warp, &op->index, lane);
}

static inline uint32_t lanes_where(const struct warp *warp, const struct operand *predicate)
{
    uint32_t mask = 0;
    for (uint32_t lane = 0; predicate->low != ZERO && lane < LANES; lane++)
        mask |= warp->r[predicate->low][lane] << lane;
    return predicate->flip ? ~mask : mask;
}

/* cache.c. `translate` runs one of CUDA's tools on the input, unless its output is in the cache,
   and returns the output's path. In the command, those files are $in and $out. */
char *translate(const char *command, const void *input, size_t bytes);
char *read_file(const char *path);
void *checked(void *allocated);

/* module.c */
struct module *module_load(const char *image, int gpu, bool from_ptx);
const Elf64_Sym *module_symbol(const struct module *, const char *name, struct block *place);
struct kernel *module_kernel(struct module *, const char *name);

/* decode.c: false for an instruction, a modifier or an operand that it does not know. */
bool decode(struct instruction *op, const struct line *line);

/* memory.c. The host cannot follow a device's address, but only what `backing` makes of it. */
#define DEVICE_BIT       (UINT64_C(1) << 62)
#define backing(address) ((char *)((address) & ~DEVICE_BIT))
uint64_t block_new(size_t bytes, bool on_device);
bool block_free(uint64_t address);
bool block_find(uint64_t address, struct block *found);
char *reach(struct warp *warp, const struct instruction *op, uint32_t lane);
action load, store;

/* traffic.c */
void count_request(struct warp *, const struct instruction *, uint32_t mask, struct traffic *);

/* launch.c. `stop` says what went wrong, and where if it is given a warp, and ends the process. */
void run_launch(const void *arguments, size_t bytes, uint32_t dynamic_shared);
__attribute__((noreturn, format(printf, 2, 3))) void stop(const struct warp *, const char *, ...);

/* control.c. `choose_lanes` makes some lanes active, unless all must wait. */
bool choose_lanes(struct warp *warp);
action branch, branch_if_divergent, jump, jump_relative, leave, converge, synchronise, break_out,
    yield, arrive, arrive_and_wait;

#pragma GCC visibility pop
#endif
