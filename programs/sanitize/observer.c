/* The table that the library finds, and calls for each operation. */
#include <string.h>

#include "sanitize/blocks.h"
#include "sanitize/guards.h"

static bool watches(ferry_stream *stream)
{
    if (!checks_are_on() || stream == FERRY_NOW)
        return false;
    LOCKED;
    const struct lane *const lane = lane_of(stream);
    return lane && !lane->has_token;
}

static struct step *open_operation(ferry_stream *stream, const char *call,
                                   ferry_status (*run)(const void *), const void *op, size_t size)
{
    static _Atomic bool noted;
    struct step *const step = step_open(stream, call);
    if (step) {
        step->run = run;
        /* With FERRY_NOW too, so that there is one way. */
        step->op = memcpy(tool_resize(NULL, size), op, size);
    } else if (checks_are_on() && !this_operation && !noted) {
        noted = true;
        report_note("note: the program finds Ferry's functions with dlsym, which goes round this "
                    "tool, so its streams and blocks are not checked");
    }
    return step;
}

static void note_access(struct step *step, const struct access_note *note)
{
    if (view_count(note->view) == 0)
        return;
    GROW(step->accesses, step->access_count);
    access_init(&step->accesses[step->access_count++], note);
}

static void note_value(struct step *step, const void *value, int bytes)
{
    guards_check_value(value, bytes, step->call, &step->site);
}

static ferry_status run_operation(const void *argument)
{
    struct step *const step = *(struct step *const *)argument;
    step_begin(step);
    const ferry_status status = step->run(step->op);
    step_end(step);
    return status;
}

const struct observer OBSERVER_SYMBOL = {watches,
                                         open_operation,
                                         note_access,
                                         note_value,
                                         step_queue,
                                         run_operation,
                                         step_submitted,
                                         resume_callbacks,
                                         blocks_report_refusal,
                                         blocks_report_wrong_device};
