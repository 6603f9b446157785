/* The faults of LLVM's runtime that lib/runtime works round, with no Ferry in the process.

       llvm_faults NAME trigger|control

   A control leaves out the one step that brings the fault on. Status 0 means that all went well. */
#include <dlfcn.h>
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;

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

static bool thread_ends(bool trigger)
{
    run_a_task();
    pthread_t thread;
    if (trigger && (pthread_create(&thread, NULL, use_openmp, NULL) || pthread_join(thread, NULL)))
        return true;
    run_a_task();
    return true;
}

static bool child_exits(bool trigger)
{
    if (trigger)
        run_a_task();
    const pid_t child = fork();
    if (child == 0) {
        alarm(trigger ? 1 : 60);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

/* The runtime reads its settings before main, so the program starts again. */
static void restart_with(const char *variable, const char *value)
{
    if (!getenv(variable) && setenv(variable, value, 1) == 0)
        execv("/proc/self/exe", arguments);
}

static bool thread_limit(bool trigger)
{
    if (trigger)
        restart_with("OMP_THREAD_LIMIT", "2");
    run_a_task();
    return true;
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

static bool team_while_helpers_start(bool trigger)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, fork_when_told, use_openmp(NULL)))
        return true;
    while (other != READY)
        usleep(1000);
    other = trigger ? WANTED_AT_NEXT_THREAD : READY;
    run_a_task();
    return true;
}

/* Tasks are created while helpers are inside parallel regions. */
static bool team_on_helper(bool trigger)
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
    return true;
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

static bool teams_on_worker(bool trigger)
{
    start_teams(!trigger);
#pragma omp parallel num_threads(4)
    start_teams(!trigger);
    return true;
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

static bool disassociation(bool trigger)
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
    bool untouched = deletions > 0;
    for (size_t i = 0; i < deletions; i++)
        untouched &= memcmp(deleted[i].block, deleted[i].held, deleted[i].bytes) == 0;
    return untouched;
}

int declared[4];
#pragma omp declare target(declared)

static bool image_is_late(bool trigger)
{
    static char unmapped;
    if (!trigger) {
#pragma omp target update to(unmapped)
    }
    return omp_target_is_present(declared, 0);
}

static bool disabled_devices(bool trigger)
{
    if (trigger)
        restart_with("OMP_TARGET_OFFLOAD", "disabled");
    int on_host = 1;
#pragma omp target map(tofrom : on_host)
    on_host = omp_is_initial_device();
    return on_host == (omp_get_num_devices() == 0);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*goes_well)(bool trigger);
    } faults[] = {
        {"thread-ends", thread_ends},
        {"child-exits", child_exits},
        {"thread-limit", thread_limit},
        {"team-while-helpers-start", team_while_helpers_start},
        {"team-on-helper", team_on_helper},
        {"teams-on-worker", teams_on_worker},
#if FERRY_OFFLOAD_CPU
        {"disassociation", disassociation},
        {"image-is-late", image_is_late},
        {"disabled-devices", disabled_devices},
#endif
    };
    arguments = argv;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (size_t i = 0; argc == 3 && i < sizeof faults / sizeof *faults; i++)
        if (strcmp(argv[1], faults[i].name) == 0) {
            const bool trigger = strcmp(argv[2], "trigger") == 0;
            alarm(trigger ? 2 : 60);
            _exit(faults[i].goes_well(trigger) ? EXIT_SUCCESS : EXIT_FAILURE);
        }
    return 2;
}
