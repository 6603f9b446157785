#include "kernels/compile/choice.h"

#include "core/clock.h"
#include "core/error.h"
#include "core/fp_state.h"
#include "core/trace.h"
#include "kernels/compile/queue.h"
#include "kernels/compile/recorded.h"
#include "kernels/shape.h"

/* About what a compiler takes. */
enum { HOST_COMPILE_MS = 200, DEVICE_COMPILE_MS = 1000 };

/* A short pass is not timed, as reading the clock would add a tenth to it. */
enum { SHORT_PASS_POSITIONS = 512, SHORT_PASS_NANOSECONDS = 400 };

static int compile_ms(enum skeleton skeleton)
{
    return has_regions(skeleton) ? DEVICE_COMPILE_MS : HOST_COMPILE_MS;
}

/* A recorded kernel is looked for once, so that a pass which has none pays nothing later. */
static struct kernel_form *form_in(struct kernel *kernel, enum skeleton skeleton, int device)
{
    struct kernel_form *const form = &kernel->form[skeleton];
    int is_new = FORM_NEW;
    if (__builtin_expect(form->state == is_new, 0)) {
        kernel_code *const code = recorded_code(kernel, skeleton, device);
        if (code)
            form->code = code;
        atomic_compare_exchange_strong(&form->state, &is_new,
                                       code                              ? FORM_RECORDED
                                       : settings.compile == COMPILE_OFF ? FORM_REFUSED
                                                                         : FORM_WARMING);
    }
    return form;
}

/* Of a form that will never have code, or else null. */
static const char *cause_of(const struct kernel_form *form, enum skeleton skeleton)
{
    const int state = form->state;
    const char *const refusal = state == FORM_FAILED ? NULL : refusal_of(skeleton);
    return state == FORM_FAILED    ? form->compilation->cause
           : state == FORM_EXITING ? "the process is exiting"
           : state == FORM_WARMING ? refusal
           : state == FORM_REFUSED ? refusal ? refusal : "there was no memory or thread for it"
                                   : NULL;
}

_Static_assert(MAX_KERNEL_INSTRUCTIONS == 4096, "the text says so");
static const char too_long[] = "the pass has more than 4096 operations";

ferry_status kernel_prepare(struct kernel *kernel, const struct pass *pass)
{
    if (kernel && settings.record_path)
        TRY(record_kernel(kernel, pass->program));
    const enum skeleton skeleton = shape_of(pass->device)->skeleton_for(pass);
    if (settings.compile != COMPILE_ALWAYS || skeleton >= SKELETONS)
        return FERRY_OK;
    struct kernel_form *const form = kernel ? form_in(kernel, skeleton, pass->device) : NULL;
    if (form && !form->code) {
        queue_compilation(kernel, pass->program, skeleton);
        finish_compilation(form, pass->device, true);
    }
    if (form && (form->code || form->state == FORM_EXITING))
        return FERRY_OK;
    return FAIL(FERRY_ERR_UNSUPPORTED, "FERRY_COMPILE is always, but %s",
                form ? cause_of(form, skeleton) : too_long);
}

static ferry_status run_warming(struct kernel *kernel, enum skeleton skeleton,
                                const struct pass *pass, ferry_status (*run)(const struct pass *))
{
    const bool is_short = pass->device == FERRY_HOST && skeleton == SKELETON_CPU &&
                          pass_positions(pass, ~0U) <= SHORT_PASS_POSITIONS;
    const int64_t start = is_short ? 0 : clock_nanoseconds();
    TRY(run(pass));
    /* Threads may lose each other's times, which costs less than a locked addition. */
    _Atomic int64_t *const spent = &kernel->form[skeleton].interpreted_nanoseconds;
    const int64_t total = atomic_load_explicit(spent, memory_order_relaxed) +
                          (is_short ? SHORT_PASS_NANOSECONDS : clock_nanoseconds() - start);
    atomic_store_explicit(spent, total, memory_order_relaxed);
    if (total >= compile_ms(skeleton) * INT64_C(1000000))
        queue_compilation(kernel, pass->program, skeleton);
    return FERRY_OK;
}

/* A compiler assumes rounding to nearest, as when it moves a sign into a product. */
static bool rounds_otherwise(const struct pass *pass, enum skeleton skeleton)
{
    return !fp_rounds_to_nearest() && !pass->program->functions &&
           !(has_regions(skeleton) && pass->device != FERRY_HOST);
}

ferry_status kernel_run(struct kernel *kernel, struct pass *pass,
                        ferry_status (*run)(const struct pass *))
{
    if (settings.trace_path) {
        char text[CAUSE_BYTES];
        kernel_describe(kernel, pass, text, sizeof text);
        trace_note_kernel(text);
    }
    const enum skeleton skeleton = shape_of(pass->device)->skeleton_for(pass);
    if (!kernel || skeleton >= SKELETONS || rounds_otherwise(pass, skeleton))
        return run(pass);
    struct kernel_form *const form = form_in(kernel, skeleton, pass->device);
    const int state = form->state;
    if (state == FORM_BUILT)
        finish_compilation(form, pass->device, false);
    pass->code = form->code;
    return state == FORM_WARMING ? run_warming(kernel, skeleton, pass, run) : run(pass);
}

void kernel_describe(struct kernel *kernel, const struct pass *pass, char *text, size_t capacity)
{
    const enum skeleton skeleton = shape_of(pass->device)->skeleton_for(pass);
    if (skeleton >= SKELETONS) {
        (void)snprintf(text, capacity, "%s",
                       skeleton == HAS_STEP ? "compiled with Ferry"
                                            : "interpreted: that is quicker for a transposition");
        return;
    }
    const struct kernel_form *const form = kernel ? form_in(kernel, skeleton, pass->device) : NULL;
    const int state = form ? form->state : FORM_REFUSED;
    const char *const cause = !form ? too_long
                              : rounds_otherwise(pass, skeleton)
                                  ? "the thread does not round to nearest"
                                  : cause_of(form, skeleton);
    const char *const fault = state == FORM_RECORDED ? NULL : recorded_fault();
    char wait[64];
    (void)snprintf(wait, sizeof wait, "interpreted: it is compiled once it has run for %d ms",
                   compile_ms(skeleton));
    (void)snprintf(text, capacity, "%s%s%s%s",
                   cause                                ? "interpreted: "
                   : state == FORM_RECORDED             ? "compiled from a recording"
                   : state == FORM_COMPILED             ? "compiled while running"
                   : state != FORM_WARMING              ? "interpreted: it is being compiled"
                   : settings.compile == COMPILE_ALWAYS ? "to be compiled at its first call"
                                                        : wait,
                   cause ? cause : "", fault ? "; " : "", fault ? fault : "");
}
