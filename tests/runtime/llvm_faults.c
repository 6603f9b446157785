/* The faults of LLVM's runtime that lib/runtime works round, with no Ferry in the process.

       llvm_faults NAME trigger|control

   A control leaves out the one step that brings the fault on. Status 0 means that all went well.
   A fault that is no crash or hang is named on standard output. */
#include <dlfcn.h>
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

/* For a failure of the trial itself, which says nothing of the runtime. */
static void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "the trial could not %s\n", what);
    _exit(2);
}

static void run_a_task(void)
{
#pragma omp target nowait if (target : 0)
    (void)0;
#pragma omp taskwait
}

static void *use_openmp(void *unused)
{
    (void)omp_get_max_threads();
    return unused;
}

static const char *thread_ends(bool trigger)
{
    run_a_task();
    pthread_t thread;
    if (trigger)
        require(!pthread_create(&thread, NULL, use_openmp, NULL) && !pthread_join(thread, NULL),
                "run a thread");
    run_a_task();
    return NULL;
}

static const char *child_exits(bool trigger)
{
    if (trigger)
        run_a_task();
    const pid_t child = fork();
    if (child == 0) {
        alarm(trigger ? 1 : 60);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    require(child > 0 && waitpid(child, &status, 0) == child, "run a child");
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        return "the child hangs";
    return status == 0 ? NULL : "the child fails";
}

/* The runtime reads its settings before main, so the program starts again. */
static void restart_with(const char *variable, const char *value)
{
    if (!getenv(variable))
        require(!setenv(variable, value, 1) && !execv("/proc/self/exe", arguments), "start again");
}

static const char *thread_limit(bool trigger)
{
    if (trigger)
        restart_with("OMP_THREAD_LIMIT", "2");
    run_a_task();
    return NULL;
}

static void open_regions(int count)
{
    for (int i = 0; i < count; i++) {
#pragma omp parallel num_threads(2)
        usleep(100);
    }
}

/* Another thread forks its first team just as the runtime creates the first of its helpers. */
enum { STARTING, READY, WANTED_AT_NEXT_THREAD, TOLD, DONE };
static atomic_int other;

static void *fork_when_told(void *unused)
{
#pragma omp parallel num_threads(1)
    other = READY;
    while (other != TOLD)
        usleep(1000);
    open_regions(1);
    other = DONE;
    while (pause())
        ;
    return unused;
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    if (atomic_compare_exchange_strong(&other, &(int){WANTED_AT_NEXT_THREAD}, TOLD))
        for (int i = 0; i < 500 && other != DONE; i++)
            usleep(1000);
    __typeof__(pthread_create) *const create = dlsym(RTLD_NEXT, "pthread_create");
    return create(thread, attributes, run, argument);
}

static const char *team_while_helpers_start(bool trigger)
{
    pthread_t thread;
    require(!pthread_create(&thread, NULL, fork_when_told, use_openmp(NULL)), "start a thread");
    while (other != READY)
        usleep(1000);
    other = trigger ? WANTED_AT_NEXT_THREAD : READY;
    run_a_task();
    return NULL;
}

/* Tasks are created while helpers are inside parallel regions. */
static const char *team_on_helper(bool trigger)
{
    const uintptr_t work = (uintptr_t)open_regions;
    for (int round = 0; round < 200; round++) {
        for (int task = 0; task < 16; task++) {
#pragma omp target nowait if (target : 0)
            ((void (*)(int))work)(trigger ? 3 : 0);
            usleep(trigger ? 50 : 0);
        }
#pragma omp taskwait
    }
    return NULL;
}

/* A thread that has worked in another's team starts teams of its own. */
static void start_teams(bool with_clause)
{
    if (with_clause) { // NOLINT(bugprone-branch-clone): the clauses differ
#pragma omp target teams distribute parallel for num_teams(1) if (target : 0)
        for (int i = 0; i < 8; i++)
            usleep(1);
    } else {
#pragma omp target teams distribute parallel for if (target : 0)
        for (int i = 0; i < 8; i++)
            usleep(1);
    }
}

static const char *teams_on_worker(bool trigger)
{
    start_teams(!trigger);
#pragma omp parallel num_threads(4)
    start_teams(!trigger);
    return NULL;
}

#if FERRY_OFFLOAD_CPU
/* While this is set, C++'s delete keeps each block, and a copy of what it then held. */
static bool watching;
static struct {
    char *block, held[1024];
    size_t bytes;
} deleted[16];
static size_t deletions;

void watched_delete(void *block) __asm__("_ZdlPv");
void watched_sized_delete(void *block, size_t bytes) __asm__("_ZdlPvm");

void watched_delete(void *block)
{
    const size_t bytes = malloc_usable_size(block);
    if (!watching || !block || deletions == 16 || bytes > sizeof deleted[0].held) {
        free(block);
        return;
    }
    deleted[deletions].block = block;
    deleted[deletions].bytes = bytes;
    memcpy(deleted[deletions++].held, block, bytes);
}

void watched_sized_delete(void *block, size_t bytes)
{
    (void)bytes;
    watched_delete(block);
}

static const char *disassociation(bool trigger)
{
    static char host[8];
    if (trigger) {
        omp_target_associate_ptr(host, omp_target_alloc(sizeof host, 0), sizeof host, 0, 0);
        watching = true;
        omp_target_disassociate_ptr(host, 0);
    } else {
#pragma omp target enter data map(alloc : host)
        watching = true;
#pragma omp target exit data map(delete : host)
    }
    watching = false;
    require(deletions > 0, "see the runtime delete anything");
    for (size_t i = 0; i < deletions; i++)
        if (memcmp(deleted[i].block, deleted[i].held, deleted[i].bytes) != 0)
            return "a deleted block was written to";
    return NULL;
}

int declared[4];
#pragma omp declare target(declared)

static const char *image_is_late(bool trigger)
{
    static char unmapped;
    if (!trigger) {
#pragma omp target update to(unmapped)
    }
    return omp_target_is_present(declared, 0) ? NULL : "the variable is not present";
}

static const char *disabled_devices(bool trigger)
{
    if (trigger)
        restart_with("OMP_TARGET_OFFLOAD", "disabled");
    int on_host = 1;
#pragma omp target map(tofrom : on_host)
    on_host = omp_is_initial_device();
    require(on_host == trigger, "choose where a region runs");
    return on_host && omp_get_num_devices() > 0
               ? "devices are counted, but the region ran on the host"
               : NULL;
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        const char *(*symptom)(bool trigger); /* null if it has none */
        bool may_hang;
    } faults[] = {
        {"thread-ends", thread_ends, false},
        {"child-exits", child_exits, false},
        {"thread-limit", thread_limit, true},
        {"team-while-helpers-start", team_while_helpers_start, false},
        {"team-on-helper", team_on_helper, true},
        {"teams-on-worker", teams_on_worker, false},
#if FERRY_OFFLOAD_CPU
        {"disassociation", disassociation, false},
        {"image-is-late", image_is_late, false},
        {"disabled-devices", disabled_devices, false},
#endif
    };
    arguments = argv;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (size_t i = 0; argc == 3 && i < sizeof faults / sizeof *faults; i++)
        if (strcmp(argv[1], faults[i].name) == 0) {
            const bool trigger = strcmp(argv[2], "trigger") == 0;
            alarm(trigger && faults[i].may_hang ? 2 : 60);
            const char *const symptom = faults[i].symptom(trigger);
            if (symptom)
                dprintf(STDOUT_FILENO, "%s\n", symptom);
            _exit(symptom ? EXIT_FAILURE : EXIT_SUCCESS);
        }
    return 2;
}
