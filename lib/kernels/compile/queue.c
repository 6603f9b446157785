#include "kernels/compile/queue.h"

#include "core/cancel.h"
#include "core/entry.h"
#include "core/trace.h"
#include "kernels/compile/child.h"
#include "kernels/compile/recorded.h"
#include "runtime/loading.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

/* All that were ever asked for, in order. They are under the lock. */
static struct compilation *oldest, *waiting, **end = &oldest;
static bool has_thread, is_building;
static atomic_int compilations;
static atomic_bool is_exiting;

const char *refusal_of(enum skeleton skeleton)
{
    _Static_assert(MAX_COMPILATIONS == 1024, "the text says so");
    if (settings.compile == COMPILE_OFF)
        return "FERRY_COMPILE is off";
    if (compilations >= MAX_COMPILATIONS)
        return "the process has compiled its limit of 1024 kernels";
    if (is_exiting)
        return "the process is exiting";
    if (skeleton == SKELETON_PLAIN && !PLAIN_KERNELS_CAN_RUN)
        return "with standard OpenMP alone, a CPU device cannot call a loaded kernel";
    const char *const obstacle =
        has_regions(skeleton) ? loading_obstacle(settings.compile == COMPILE_ALWAYS) : NULL;
    return obstacle ? obstacle : compiler_absence();
}

static void set_state(struct kernel_form *form, enum form_state state)
{
    pthread_mutex_lock(&lock);
    form->state = (int)state;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* A file's image is unregistered at exit, before the handlers that the program set up earlier. */
static void leave_images(void)
{
    if (process_was_forked())
        return;
    pthread_mutex_lock(&lock);
    for (const struct compilation *each = oldest; each; each = each->next)
        if (has_regions(each->skeleton) && each->form->state == FORM_COMPILED) {
            each->form->state = FORM_EXITING;
            each->form->code = NULL;
        }
    is_exiting = true;
    pthread_mutex_unlock(&lock);
}

static void load(struct compilation *compilation, int device)
{
    const struct kernel_entry *entry = compilation_load(compilation);
    if (entry && has_regions(compilation->skeleton)) {
        (void)atexit(leave_images);
        if (!reaches_devices(entry, device)) {
            (void)snprintf(compilation->cause, sizeof compilation->cause,
                           "%.200s made no code for the device", compiler_command());
            entry = NULL;
        }
    }
    compilation->form->code = entry ? code_in(entry, compilation->skeleton) : NULL;
    set_state(compilation->form, entry ? FORM_COMPILED : FORM_FAILED);
}

/* A caller that waits may hold the loader's lock, as it does in a library's constructor. And this
   thread must stay unknown to OpenMP. */
static bool caller_loads(const struct compilation *compilation)
{
    return settings.compile == COMPILE_ALWAYS || has_regions(compilation->skeleton);
}

static struct compilation *take_next(void)
{
    pthread_mutex_lock(&lock);
    struct compilation *const next = waiting;
    waiting = next ? next->next : NULL;
    has_thread = is_building = next != NULL;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return next;
}

static void *compile_all(void *unused)
{
    for (struct compilation *next; (next = take_next());) {
        const int64_t start = trace_start();
        const bool is_built = !is_exiting && compilation_build(next);
        if (start)
            trace_range(start, "compile a kernel", 0);
        if (is_built && !is_exiting && !caller_loads(next))
            load(next, FERRY_HOST);
        else
            set_state(next->form, is_built ? FORM_BUILT : is_exiting ? FORM_EXITING : FORM_FAILED);
    }
    return unused;
}

/* The wait has a limit, as this thread may hold the loader's lock, which the other one needs. */
static void stop_compiling(void)
{
    if (process_was_forked())
        return;
    is_exiting = true;
    child_stop_all();
    struct timespec deadline;
    (void)clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 2;
    pthread_mutex_lock(&lock);
    while (is_building && pthread_cond_timedwait(&changed, &lock, &deadline) == 0) {
    }
    for (struct compilation *each = oldest; each; each = each->next) {
        int built = FORM_BUILT;
        if (atomic_compare_exchange_strong(&each->form->state, &built, FORM_EXITING))
            compilation_discard(each);
    }
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

/* It takes none of the program's signals. */
static bool start_thread(void)
{
    enum { STACK_BYTES = 8 << 20 }; /* a driver may compile on it, while a kernel is loaded */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    const bool started = pthread_create(&thread, &attributes, compile_all, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

static enum form_state enqueue(struct compilation *compilation)
{
    if (!oldest && (!compiler_open() || atexit(stop_compiling) != 0))
        return FORM_REFUSED;
    if (!has_thread)
        has_thread = is_building = start_thread();
    if (!has_thread)
        return FORM_REFUSED;
    compilation->form->compilation = *end = compilation;
    end = &compilation->next;
    waiting = waiting ? waiting : compilation;
    compilations++;
    return FORM_QUEUED;
}

void queue_compilation(struct kernel *kernel, const struct program *program, enum skeleton skeleton)
{
    struct kernel_form *const form = &kernel->form[skeleton];
    int warming = FORM_WARMING;
    if (!atomic_compare_exchange_strong(&form->state, &warming, FORM_QUEUED))
        return;
    struct compilation *const made = refusal_of(skeleton) ? NULL : calloc(1, sizeof *made);
    enum form_state state = FORM_REFUSED;
    if (made && kernel_source(kernel, program, &made->text) == FERRY_OK) {
        made->skeleton = skeleton;
        made->form = form;
        pthread_mutex_lock(&lock);
        state = compilations < MAX_COMPILATIONS ? enqueue(made) : FORM_REFUSED;
        pthread_mutex_unlock(&lock);
    }
    if (state == FORM_QUEUED) {
        kernel_keep_for_ever(kernel);
        return;
    }
    if (made)
        free(made->text);
    free(made);
    set_state(form, is_exiting ? FORM_EXITING : FORM_REFUSED);
}

static void load_if_safe(struct kernel_form *form, int device, bool waits)
{
    struct compilation *const compilation = form->compilation;
    const bool excludes = has_regions(compilation->skeleton);
    if (excludes && !loading_begin(waits))
        return;
    int built = FORM_BUILT;
    if (atomic_compare_exchange_strong(&form->state, &built, FORM_LOADING)) {
        const char *const obstacle = excludes ? loading_obstacle(waits) : NULL;
        if (obstacle) {
            (void)snprintf(compilation->cause, sizeof compilation->cause, "%s", obstacle);
            compilation_discard(compilation);
            set_state(form, FORM_FAILED);
        } else {
            load(compilation, device);
        }
    }
    if (excludes)
        loading_end();
}

static void await_other_than(const struct kernel_form *form, enum form_state state)
{
    pthread_mutex_lock(&lock);
    while (form->state == (int)state)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
}

void finish_compilation(struct kernel_form *form, int device, bool waits)
{
    const int before = cancel_hold();
    if (waits)
        await_other_than(form, FORM_QUEUED);
    if (form->state == FORM_BUILT)
        load_if_safe(form, device, waits);
    if (waits)
        await_other_than(form, FORM_LOADING);
    cancel_restore(before);
}
