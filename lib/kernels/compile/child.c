/* A child that calls exec always signals its parent. So a go-between starts the compiler: a process
   that shares this one's memory, calls no exec, and ends without a signal. Its thread here sleeps
   meanwhile, as after vfork, and lends it its thread-local storage. It may outlive the program,
   whose locks are then held for ever, so it does not allocate. */
#include "kernels/compile/child.h"

#include <errno.h>

#ifdef __linux__

#include "core/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void empty_folder(int parent, const char *name) // NOLINT(misc-no-recursion)
{
    const int folder =
        (int)syscall(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    _Alignas(struct dirent64) char listing[1024];
    for (long bytes; (bytes = syscall(SYS_getdents64, folder, listing, sizeof listing)) > 0;)
        for (const char *at = listing; at < listing + bytes;
             at += ((const struct dirent64 *)at)->d_reclen) {
            const char *const inner = ((const struct dirent64 *)at)->d_name;
            if (strcmp(inner, ".") != 0 && strcmp(inner, "..") != 0 &&
                unlinkat(folder, inner, 0) != 0) {
                empty_folder(folder, inner);
                (void)unlinkat(folder, inner, AT_REMOVEDIR);
            }
        }
    (void)syscall(SYS_close, folder);
}

void remove_folder(const char *path)
{
    empty_folder(AT_FDCWD, path);
    (void)rmdir(path);
}

static atomic_bool stopped;

void child_stop_all(void)
{
    stopped = true;
}

struct errand {
    const struct child *child;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    pid_t program;
    int error;
};

/* The signal comes when the thread that waits here ends, as it also does if the program calls exec.
 */
static bool is_orphan(const struct errand *errand)
{
    uint64_t pending = 0;
    (void)syscall(SYS_rt_sigpending, &pending, sizeof pending);
    return pending >> (SIGHUP - 1) & 1 || getppid() != errand->program;
}

/* System calls are made directly where a sanitizer would take this process for the program. */
static enum child_end await_compiler(const struct errand *errand, pid_t compiler)
{
    const int64_t deadline = clock_nanoseconds() + COMPILER_SECONDS * INT64_C(1000000000);
    int status = 0;
    while (syscall(SYS_wait4, compiler, &status, WNOHANG, NULL) == 0) {
        if (stopped || is_orphan(errand) || clock_nanoseconds() > deadline) {
            (void)syscall(SYS_kill, -compiler, SIGKILL);
            while (syscall(SYS_wait4, -compiler, &status, 0, NULL) > 0) {
            }
            return CHILD_TOO_SLOW;
        }
        sigset_t ended;
        sigemptyset(&ended);
        sigaddset(&ended, SIGCHLD);
        (void)syscall(SYS_rt_sigtimedwait, &ended, NULL, &(struct timespec){.tv_nsec = 10000000},
                      _NSIG / 8);
    }
    return status == 0 ? CHILD_SUCCEEDED : CHILD_FAILED;
}

__attribute__((no_sanitize_address)) static int go_between(void *argument)
{
    struct errand *const errand = argument;
    (void)prctl(PR_SET_PDEATHSIG, SIGHUP); /* all signals are blocked, so it stays pending */
    /* The program's pipes and sockets must close when it closes them. */
    enum { CLOSE_RANGE = 436, MOST_DESCRIPTORS = 1024 };
    if (syscall(CLOSE_RANGE, 0, ~0U, 0) != 0)
        for (int file = 0; file < MOST_DESCRIPTORS; file++)
            (void)syscall(SYS_close, file);
    const uint64_t default_action[4] = {0};
    (void)syscall(SYS_rt_sigaction, SIGCHLD, default_action, NULL, _NSIG / 8);
    (void)setpgid(0, 0); /* a signal to the program's group must leave it to clean */
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1); /* so it can wait for the compiler's own children */

    pid_t compiler = 0;
    errand->error =
        posix_spawnp(&compiler, errand->child->words[0], &errand->files, &errand->attributes,
                     errand->child->words, errand->child->environment);
    const enum child_end end = errand->error ? CHILD_NOT_STARTED : await_compiler(errand, compiler);
    if (end == CHILD_TOO_SLOW || is_orphan(errand))
        remove_folder(errand->child->folder);
    return end;
}

/* The name that ThreadSanitizer does not take for a fork. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __clone(int (*run)(void *), void *stack, int flags, void *argument, ...);

static enum child_end start_go_between(struct errand *errand)
{
    _Alignas(64) char stack[128 << 10];
    const pid_t helper = __clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, errand);
    if (helper < 0) {
        errand->error = errno;
        return CHILD_NOT_STARTED;
    }
    int status = 0;
    const bool ended = waitpid(helper, &status, __WALL) == helper && WIFEXITED(status);
    return ended ? (enum child_end)WEXITSTATUS(status) : CHILD_FAILED;
}

enum child_end child_run(const struct child *child)
{
    struct errand errand = {child, .program = getpid(), .error = ENOENT};
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&errand.attributes);
    posix_spawnattr_setsigmask(&errand.attributes, &none);
    posix_spawnattr_setsigdefault(&errand.attributes, &all);
    posix_spawnattr_setflags(&errand.attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                     POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_init(&errand.files);
    posix_spawn_file_actions_addopen(&errand.files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&errand.files, STDOUT_FILENO, child->log, O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_adddup2(&errand.files, STDOUT_FILENO, STDERR_FILENO);
    const enum child_end end = start_go_between(&errand);
    posix_spawn_file_actions_destroy(&errand.files);
    posix_spawnattr_destroy(&errand.attributes);
    errno = errand.error;
    return end;
}

#else

enum child_end child_run(const struct child *child)
{
    (void)child;
    errno = ENOSYS;
    return CHILD_NOT_STARTED;
}

void child_stop_all(void)
{
}

#include <ftw.h>
#include <stdio.h>

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

void remove_folder(const char *path)
{
    (void)nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

#endif
