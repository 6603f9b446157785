/* What the library tells ferry-sanitize, which is preloaded: the bytes that each operation touches,
   and when it runs. The tool learns all else by standing in front of the public calls. */
#ifndef FERRY_CORE_OBSERVER_H
#define FERRY_CORE_OBSERVER_H

#include <ferry/stream.h>
#include <ferry/view.h>

#include <stdbool.h>

/* The tool's record of one operation. */
struct step;
struct factor;

struct access_note {
    const ferry_view *view;
    bool reads, writes;
    /* If set, only those positions along `axis` are touched that it lists, counted from `base`. */
    const ferry_view *index;
    int axis;
    int64_t base;
    const struct factor *unless_zero; /* if set, it reads nothing when that turns out to be zero */
    bool is_copied;                   /* as it is, so it may hold structs and their padding */
    bool may_skip;                    /* it is read only for a branch of `where` */
    bool is_vague;                    /* it touches some part that is not known */
};

struct observer {
    /* Whether the stream's operations must be steps. */
    bool (*watches)(ferry_stream *stream);

    /* Keeps a copy of the `size` bytes at `op`. Null if the operation is not to be observed. */
    struct step *(*open)(ferry_stream *stream, const char *call, ferry_status (*run)(const void *),
                         const void *op, size_t size);
    /* In the order in which the operation makes them. */
    void (*note)(struct step *step, const struct access_note *note);
    /* A number of 4 or 8 bytes that the caller gave by value. */
    void (*note_value)(struct step *step, const void *value, int bytes);
    void (*before_submit)(struct step *step);
    /* Is submitted in the operation's place, with a pointer to the step as its arguments. */
    ferry_status (*run)(const void *step);
    void (*after_submit)(struct step *step, ferry_status status);

    /* This thread is about to wait for queued work. */
    void (*waits)(void);

    /* The call fails, as the address is in a block that is no longer the caller's. */
    void (*refuses)(const char *call, const void *address);
    /* It fails, as the address is in a block that `device` cannot use. */
    void (*refuses_device)(const char *call, const void *address, int device);
};

/* The number changes with anything above, so that another release's tool is not found. */
#define OBSERVER_SYMBOL ferry_observer_2

#ifdef __ELF__
extern const struct observer OBSERVER_SYMBOL __attribute__((weak, visibility("default")));
#define OBSERVER (&OBSERVER_SYMBOL)
#else
#define OBSERVER ((const struct observer *)NULL)
#endif

static inline bool is_observed(void)
{
    const struct observer *const observer = OBSERVER;
    return __builtin_expect(observer != NULL, 0);
}

#endif
