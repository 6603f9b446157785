#include "runtime/worker.h"

#include "core/arithmetic.h"
#include "core/cancel.h"
#include "core/entry.h"
#include "core/error.h"
#include "core/progress.h"
#include "runtime/extensions.h"
#include "runtime/last_thread.h"
#include "runtime/libomp.h"
#include "runtime/thread_state.h"
#include "runtime/threads.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 500 };

enum role {
    PLAIN,
    LEADER, /* opens parallel regions itself */
    LENDER, /* opens them for others, and runs nothing that could wait for a stream */
    ENDED,  /* its thread has; progress_raise may still be reading it */
    ROLES,
};

struct worker {
    struct progress asked, done;
    void (*job)(void *); /* null asks it to end */
    void *argument;
    enum role role;
    struct worker *next_idle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t lender_returned = PTHREAD_COND_INITIALIZER;
static struct worker *idle[ROLES]; /* latest first: it is still awake, and so is its team */
static int teams, team_limit = 2;
static atomic_int starting;

static _Thread_local struct worker *this_worker;
static _Thread_local bool retired;

static void push_idle(struct worker *worker)
{
    worker->next_idle = idle[worker->role];
    idle[worker->role] = worker;
}

static struct worker *pop_idle(enum role role)
{
    struct worker *const worker = idle[role];
    if (worker)
        idle[role] = worker->next_idle;
    return worker;
}

static void join_openmp(void)
{
    const bool guarded = registration_begin();
    thread_unbind();
    if (extensions.start_worker)
        extensions.start_worker();
    /* Enough teams to fill the processors twice, or to stage copies both ways for each GPU. */
    const int wanted = (int)max64(teams_side_by_side(), device_is_gpu(0) ? device_count() : 0);
    registration_end(guarded);
    pthread_mutex_lock(&lock);
    team_limit = (int)max64(team_limit, 2 * (int64_t)wanted);
    pthread_mutex_unlock(&lock);
}

/* Any thread's end takes libomp's helpers with it. */
static bool workers_may_end(void)
{
    return !HAS_HELPERS || main_thread_ended();
}

static void dismiss_idle_workers(void)
{
    pthread_mutex_lock(&lock);
    for (enum role role = PLAIN; role < ENDED; role++)
        for (struct worker *worker; (worker = pop_idle(role));)
            worker_start(worker, NULL, NULL);
    pthread_mutex_unlock(&lock);
}

static void let_process_end(void)
{
    dismiss_idle_workers();
    end_idle_threads_last();
}

/* A kernel opens teams with no worker too. */
__attribute__((constructor)) static void watch_for_end_of_main(void)
{
    on_main_thread_end(let_process_end);
}

/* False if it has been reserved. */
static bool leave_idle(struct worker *self)
{
    pthread_mutex_lock(&lock);
    struct worker **link = &idle[self->role];
    while (*link && *link != self)
        link = &(*link)->next_idle;
    const bool found = *link != NULL;
    if (found)
        *link = self->next_idle;
    pthread_mutex_unlock(&lock);
    return found;
}

static bool await_job(struct worker *self, uint64_t turn)
{
    while (!progress_wait_for(&self->asked, turn, IDLE_MILLISECONDS) && workers_may_end())
        if (leave_idle(self))
            return false;
    progress_wait(&self->asked, turn);
    return self->job != NULL;
}

/* Also after pthread_exit in a callback. */
static void end_worker(void *worker)
{
    struct worker *const self = worker;
    pthread_mutex_lock(&lock);
    teams -= self->role != PLAIN;
    self->role = ENDED;
    push_idle(self);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&lender_returned);
    this_worker = NULL;
    while (!workers_may_end())
        (void)sleep(1);
}

static void do_jobs(struct worker *self)
{
    for (uint64_t turn = self->done.count + 1; await_job(self, turn); turn++) {
        retired = false;
        self->job(self->argument);
        progress_raise(&self->done, turn);
        if (self->role != LENDER && !retired)
            worker_retire_if(NULL, NULL);
    }
}

static void *work(void *worker)
{
    this_worker = worker;
    join_openmp();
    starting--;
    pthread_cleanup_push(end_worker, worker);
    do_jobs(worker);
    pthread_cleanup_pop(true);
    return NULL;
}

static ferry_status make_worker(enum role role, struct worker **out)
{
    pthread_mutex_lock(&lock);
    struct worker *worker = pop_idle(ENDED);
    pthread_mutex_unlock(&lock);
    if (!worker) {
        worker = aligned_alloc(_Alignof(struct worker), sizeof *worker);
        if (!worker)
            return FAIL(FERRY_ERR_MEMORY, "no host memory for a worker thread");
        *worker = (struct worker){.asked = PROGRESS_INITIALIZER, .done = PROGRESS_INITIALIZER};
    }
    worker->done.count = worker->asked.count;
    worker->role = role;
    starting++;
    const int error = thread_create(work, worker);
    if (error) {
        starting--;
        pthread_mutex_lock(&lock);
        worker->role = ENDED;
        push_idle(worker);
        pthread_mutex_unlock(&lock);
        return FAIL(FERRY_ERR_RUNTIME, "cannot start a worker thread: %s", strerror(error));
    }
    *out = worker;
    return FERRY_OK;
}

bool a_worker_is_starting(void)
{
    return starting > 0;
}

ferry_status worker_reserve(struct worker **out)
{
    pthread_mutex_lock(&lock);
    *out = pop_idle(idle[LEADER] ? LEADER : PLAIN);
    pthread_mutex_unlock(&lock);
    return *out ? FERRY_OK : make_worker(PLAIN, out);
}

void worker_start(struct worker *worker, void (*job)(void *), void *argument)
{
    worker->job = job;
    worker->argument = argument;
    progress_raise(&worker->asked, worker->asked.count + 1);
}

bool worker_retire_if(bool (*finished)(void *), void *argument)
{
    pthread_mutex_lock(&lock);
    retired = !finished || finished(argument);
    if (retired)
        push_idle(this_worker);
    pthread_mutex_unlock(&lock);
    return retired;
}

/* Half of the teams are left for lenders, as a leader may be held up in a callback. */
bool worker_must_borrow_team(void)
{
    struct worker *const self = this_worker;
    if (!self)
        return stack_is_nearly_full();
    if (self->role != PLAIN)
        return false;
    pthread_mutex_lock(&lock);
    if (teams < team_limit / 2) {
        teams++;
        self->role = LEADER;
    }
    pthread_mutex_unlock(&lock);
    return self->role == PLAIN;
}

static struct worker *take_lender(void)
{
    pthread_mutex_lock(&lock);
    while (!idle[LENDER] && teams >= team_limit)
        wait_uncancelled(&lender_returned, &lock);
    struct worker *lender = pop_idle(LENDER);
    teams += !lender;
    pthread_mutex_unlock(&lock);
    if (lender || make_worker(LENDER, &lender) == FERRY_OK)
        return lender;
    pthread_mutex_lock(&lock);
    teams--;
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&lender_returned);
    return NULL;
}

bool run_with_borrowed_team(void (*run)(void *), void *argument)
{
    struct worker *const lender = take_lender();
    if (!lender)
        return false;
    worker_start(lender, run, argument);
    progress_wait(&lender->done, lender->asked.count);
    pthread_mutex_lock(&lock);
    push_idle(lender);
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&lender_returned);
    return true;
}
