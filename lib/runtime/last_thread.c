#include "runtime/last_thread.h"

#include "runtime/libomp.h"

#if HAS_HELPERS && FERRY_RUNTIME_LLVM
#include "runtime/thread_state.h"

#include <dirent.h>
#include <omp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* libgomp, if it is loaded too, may answer to the standard names of these. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int32_t __kmpc_global_num_threads(void *location);
int __kmpc_pause_resource(int level);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

struct census {
    int threads;    /* other than main; 0 if Linux does not tell */
    int64_t id_sum; /* which changes when they do */
};

static struct census take_census(void)
{
    struct census census = {0};
    DIR *const tasks = opendir("/proc/self/task");
    if (!tasks)
        return census;
    for (const struct dirent *task; (task = readdir(tasks));) {
        const long id = strtol(task->d_name, NULL, 10);
        if (id > 0 && id != getpid()) {
            census.threads++;
            census.id_sum += id;
        }
    }
    (void)closedir(tasks);
    return census;
}

/* It has destructors to run after Ferry's, and then stays as a zombie. */
static bool main_is_running(void)
{
    char line[128] = "";
    FILE *const file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const char *const name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    (void)fclose(file);
    return name_end && name_end[2] != 'Z';
}

static int known_threads(void)
{
    return __kmpc_global_num_threads(NULL);
}

/* Of all that have been in a team of open_team. libomp ends none of its own. */
static _Atomic int64_t gathered_id_sum;

static int open_team(int wanted)
{
    static _Thread_local bool is_gathered;
    int threads = 0;
#pragma omp parallel num_threads(wanted) reduction(+ : threads)
    {
        threads++;
        if (!is_gathered)
            gathered_id_sum += syscall(SYS_gettid);
        is_gathered = true;
    }
    return threads;
}

/* Nothing tells an idle thread of libomp's from one of the program's that has used OpenMP. But a
   team takes the idle ones first, so it has them all once libomp has to make another. */
static void gather_idle_threads(void)
{
    omp_set_dynamic(0);
    omp_set_max_active_levels(1);
    const int known = known_threads();
    for (int wanted = 2; known_threads() <= known; wanted++)
        if (open_team(wanted) < wanted)
            break;
}

static pthread_barrier_t turn;
static bool is_over;

/* libomp gives no idle thread to the leader of its helpers, which it knows by the address of its
   record. Once they have ended the watcher may get that address, so a second thread gathers too. */
static void *gather_in_turn(void *unused)
{
    (void)open_team(1);
    for ((void)pthread_barrier_wait(&turn); !is_over; (void)pthread_barrier_wait(&turn)) {
        gather_idle_threads();
        (void)pthread_barrier_wait(&turn);
    }
    return unused;
}

static void *watch(void *unused)
{
    enum { POLL_NANOSECONDS = 50000000, BACKOFF = 4 };
    (void)open_team(1); /* so that libomp knows this thread */
    pthread_t second;
    if (pthread_barrier_init(&turn, NULL, 2) || pthread_create(&second, NULL, gather_in_turn, NULL))
        return unused;
    /* Sums of the ids that are not gathered. `tried` is from before an attempt, as a thread that
       ends during one leaves idle threads for the next. */
    int64_t tried = 0, others = -1;
    for (int64_t polls = 0, attempts = 0, next_attempt = 0;; polls++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
        if (main_is_running())
            continue;
        const struct census now = take_census();
        if (!now.threads)
            break;
        const int64_t before = others;
        others = now.id_sum - gathered_id_sum;
        if (!others && !before) /* twice, as Linux can skip a thread while another ends */
            break;
        if (!others || others == tried || now.threads > known_threads() || polls < next_attempt)
            continue;
        /* Each attempt costs two threads, so they get rarer. */
        attempts += 1 + attempts / BACKOFF;
        next_attempt = polls + attempts;
        tried = others;
        gather_idle_threads();
        (void)pthread_barrier_wait(&turn); /* the second thread's turn starts */
        (void)pthread_barrier_wait(&turn); /* and ends */
    }
    is_over = true;
    (void)pthread_barrier_wait(&turn);
    (void)pthread_join(second, NULL);
    if (take_census().threads > 1)
        (void)__kmpc_pause_resource(omp_pause_hard);
    return unused;
}

void end_idle_threads_last(void)
{
    (void)thread_create(watch, NULL);
}
#else
void end_idle_threads_last(void)
{
}
#endif
