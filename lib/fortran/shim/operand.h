/* Which side each array of a call is on, and whether the call may return before its work is done.
 */
#ifndef FERRY_FORTRAN_SHIM_OPERAND_H
#define FERRY_FORTRAN_SHIM_OPERAND_H

#include "fortran/shim/descriptor.h"

/* type(ferry_place): the caller's word on arrays that Ferry did not allocate. */
struct place {
    enum { PLACE_UNSTATED, PLACE_MAPPED, PLACE_FOREIGN } how;
    int device;
};

static const struct place place_on_host = {PLACE_FOREIGN, FERRY_HOST};

static inline bool names_the_host(const struct place *on)
{
    return on && on->how != PLACE_UNSTATED && on->device == FERRY_HOST;
}

/* The block or device copy of Ferry's that an address is in. `kind` is 0 if there is none. */
struct owner {
    int kind, device;
};

/* Ordinary or pinned: what can be mapped. */
static inline bool is_host_memory(struct owner owner)
{
    return owner.kind == 0 || owner.kind == FERRY_MEM_PINNED;
}

struct operand {
    ferry_view view;
    const char *name;
    bool logical;  /* then its view has the type of a number of that width */
    bool unified;  /* it can serve on the host too */
    bool readable; /* pinned or unified: the host may read it while work is queued */
    bool follower; /* a result: it may stay on the host while the others are on a device */
};

/* Each operand of a formula may be a ratio, of two parts. */
enum { FORMULA_OPERANDS = 32, MOST_OPERANDS = 2 * FORMULA_OPERANDS };

struct call {
    const char *routine;
    ferry_stream *stream;
    bool must_wait;
    int count;
    struct operand operands[MOST_OPERANDS];
};

struct text {
    char is[200];
};

struct text shape_text(const ferry_view *view);

struct owner owner_of(const void *address);

/* The first device with a copy of a host view's first element, or FERRY_HOST. */
int device_with_copy(const ferry_view *host);

/* Whether `on` is ferry_mapped() of a device that has a copy of that element. */
bool means_device_copy(const ferry_view *host, const struct place *on);

void call_begin(struct call *call, const char *routine, ferry_stream *const *stream);

/* Adds an array of numbers as an operand. `on` may be null. */
ferry_status call_add(struct call *call, const char *name, const CFI_cdesc_t *array,
                      const struct place *on, ferry_view **view);

/* As call_add(), for the part in a box of an array that is only moved, and so may be logical. */
ferry_status call_add_data(struct call *call, const char *name, const CFI_cdesc_t *array,
                           const struct place *on, const struct box *box, ferry_view **view);

/* As call_add(), for what describe() gave. */
ferry_status call_add_view(struct call *call, const char *name, const ferry_view *described,
                           const struct place *on, ferry_view **view);

/* Adds a single number. It is Ferry's, or the device copy that `on` means, or else the host's. */
ferry_status call_add_element(struct call *call, const char *name, const ferry_view *element,
                              const struct place *on, bool is_result, ferry_view **view);

/* Checks that the first `count` operands have one shape. */
ferry_status call_conform(const struct call *call, int count);

/* Checks that the first `count` operands have one type. */
ferry_status call_same_type(const struct call *call, int count);

/* Brings all operands to one device, for work that cannot cross the bus. */
ferry_status call_settle(struct call *call);

/* Takes the status of the library's call, and waits if an operand may not outlive this one. */
ferry_status call_end(const struct call *call, ferry_status submitted);

#endif
