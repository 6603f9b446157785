#include "sanitize/faults.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "sanitize/blocks.h"
#include "sanitize/guards.h"
#include "sanitize/kernels.h"

THREAD_LOCAL bool believes_faults_blocked;

/* The real mask when that belief began. A jump or a handler's return restores an older one unseen.
 */
static THREAD_LOCAL sigset_t mask_of_belief;
static THREAD_LOCAL bool is_pending; /* the signal was sent meanwhile */

static char spare_stack[256 << 10];
static struct sigaction programs; /* what the program has asked for */
static _Atomic bool installed, guards_a_stack;
static _Atomic int expecting_threads;

static bool is_believed_blocked(const sigset_t *mask)
{
    for (int number = 1; believes_faults_blocked && number < NSIG; number++)
        believes_faults_blocked = sigismember(&mask_of_belief, number) <= sigismember(mask, number);
    return believes_faults_blocked;
}

/* Judging a fault */

static bool fault_is_write(const ucontext_t *context)
{
#ifdef __x86_64__
    enum { WRITE = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & WRITE;
#else
    (void)context;
    return false;
#endif
}

static void report_device_access(const char *address, bool writes, const struct site *site)
{
    const struct block *const block = block_at(address);
    const bool is_freed = block ? block->is_freed : !arena_holds(address, 1);
    const bool in_kernel = arena_is_entered(NO_ARENA) && arena_of(address) != NO_ARENA;
    const struct site *created = NULL;
    const char *const name = block ? block_name(block) : managed_copy_at(address, &created);
    const char *const verb = !FAULTS_TELL_WRITES ? "touches" : writes ? "writes" : "reads";
    if (!report(is_freed ? FINDING_POINTER : FINDING_HOST_ACCESS, site, NULL, "%s %s %s%s",
                in_kernel ? "a kernel on another device" : "the host", verb,
                name ? name : phrase("%p", (const void *)address),
                is_freed ? " after it was freed"
                         : phrase(", which is memory of device %d", arena_of(address))))
        return;
    report_place(in_kernel ? "the kernel does so" : "the host does so", site);
    if (created)
        report_place("the array was created", created);
    report_end(block, block ? address : NULL,
               is_freed    ? "free it after its last use, and keep no pointer to it beyond that"
               : in_kernel ? "copy the data to the kernel's device, or run the kernel where it is"
                           : "copy the data with ferry_copy, or use it in a target region that "
                             "runs on its device; memory of FERRY_MEM_UNIFIED serves both sides");
}

static struct block *closed_block_at(char *address)
{
    struct block *const block = block_in(pages_around((struct span){address, 1}));
    return block && block->is_sealed ? block : NULL;
}

enum verdict { MENDED, FATAL, PROGRAMS };

static enum verdict judge_fault(char *address, bool writes)
{
    static THREAD_LOCAL uint64_t reopenings_seen;
    const bool on_device = arena_of(address) != NO_ARENA;
    if (on_device && checks_are_on() && kernel_admit((struct span){address, 1}, writes))
        return MENDED;
    if (holds_tool_lock || !checks_are_on())
        return on_device ? FATAL : PROGRAMS;
    guards_check((struct span){address, 1}, writes || !FAULTS_TELL_WRITES ? WRITES : READS);
    tool_lock();
    bool is_fatal = on_device || closed_block_at(address);
    tool_unlock();
    if (is_fatal) {
        const struct site site = site_here();
        LOCKED;
        /* Ferry stages copies in a pool's blocks. */
        struct block *const block = closed_block_at(address);
        is_fatal = on_device || (block && block_at(address) && !kind_is_skipped(FINDING_POINTER) &&
                                 !site.through_ferry && !this_operation &&
                                 !this_thread_may_be_helper() && !arena_is_entered(NO_ARENA));
        if (is_fatal)
            report_device_access(address, writes, &site);
        else if (block)
            block_set_sealed(block, false);
    }
    if (is_fatal)
        return FATAL;
    /* Any thread may have opened the page since. The program's own fault comes again. */
    const uint64_t before = reopenings_seen;
    reopenings_seen = pages_reopened;
    return reopenings_seen != before ? MENDED : PROGRAMS;
}

/* The handler */

static void die(void)
{
    const struct sigaction action = {.sa_handler = SIG_DFL};
    LIBC(sigaction)(SIGSEGV, &action, NULL);
    (void)raise(SIGSEGV);
}

static void pass_on(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = programs;
    if (action.sa_handler == SIG_IGN && info->si_code <= 0)
        return;
    if (info->si_code <= 0 && is_believed_blocked(&context->uc_sigmask)) {
        is_pending = true;
        return;
    }
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        die();
        return;
    }
    if (action.sa_flags & SA_RESETHAND)
        programs = (struct sigaction){.sa_handler = SIG_DFL};
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, SIGSEGV);
    sigorset(&action.sa_mask, &action.sa_mask, &context->uc_sigmask);
    LIBC(pthread_sigmask)(SIG_SETMASK, &action.sa_mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SIGSEGV, info, context);
    else
        action.sa_handler(SIGSEGV);
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    const int error = errno;
    const bool may_be_ours =
        info->si_code == SEGV_ACCERR || (info->si_code > 0 && arena_of(info->si_addr) != NO_ARENA);
    const enum verdict verdict =
        may_be_ours ? judge_fault(info->si_addr, fault_is_write(context)) : PROGRAMS;
    errno = error;
    if (verdict == FATAL && !kind_is_skipped(FINDING_HOST_ACCESS))
        die();
    else if (verdict != MENDED)
        pass_on(info, context);
}

static bool needs_other_stack(void)
{
    return guards_a_stack || programs.sa_flags & SA_ONSTACK;
}

/* It adopts a handler that was installed unseen, as by sigset. A program's alternate stack may be
   too small for it, so an expected fault is handled on the thread's own. */
static void install(void)
{
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER}, old;
    action.sa_sigaction = on_fault;
    action.sa_flags |= expecting_threads == 0 && needs_other_stack() ? SA_ONSTACK : 0;
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    /* By this name it goes round ThreadSanitizer, which would forbid the handler to allocate. */
    if (HIDDEN(sigaction, dlsym(RTLD_NEXT, "__sigaction"))(SIGSEGV, &action, &old) == 0 &&
        old.sa_sigaction != on_fault)
        programs = old;
    installed = true;
}

void faults_prepare(void)
{
    if (CHECKS_CONTENTS && !installed) {
        faults_unblock(); /* a process may inherit its mask; and the handler must look nothing up */
        install();
        install(); /* now that the program's flags are known */
    }
}

/* Returns whether the signal was blocked. */
static bool change_mask(int how)
{
    sigset_t fault, old;
    sigemptyset(&fault);
    sigaddset(&fault, SIGSEGV);
    return LIBC(pthread_sigmask)(how, &fault, &old) == 0 && sigismember(&old, SIGSEGV) == 1;
}

void faults_unblock(void)
{
    believes_faults_blocked |= CHECKS_CONTENTS && change_mask(SIG_UNBLOCK);
}

void faults_expect(int change)
{
    static THREAD_LOCAL int depth;
    static THREAD_LOCAL bool was_blocked;
    depth += change;
    if (!CHECKS_CONTENTS || depth != (change > 0))
        return;
    expecting_threads += change;
    if (change > 0 || was_blocked)
        was_blocked = change_mask(change > 0 ? SIG_UNBLOCK : SIG_BLOCK);
    if (change > 0 || needs_other_stack())
        install();
}

void faults_mind_stack(struct span array)
{
    stack_t stack;
    if (!CHECKS_CONTENTS || guards_a_stack || array.start < (char *)&stack ||
        pages_within(array).bytes == 0 || syscall(SYS_gettid) != getpid() ||
        LIBC(sigaltstack)(NULL, &stack))
        return;
    guards_a_stack =
        stack.ss_flags & SS_DISABLE &&
        LIBC(sigaltstack)(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL) ==
            0;
}

/* The program's calls. Fortran's runtime and MPI install handlers too. */

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number != SIGSEGV || !installed)
        return LIBC(sigaction)(number, action, old);
    install();
    const struct sigaction replaced = programs;
    if (action)
        programs = *action;
    if (old)
        *old = replaced;
    install();
    return 0;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    if (number != SIGSEGV || !installed)
        return LIBC(signal)(number, handler);
    struct sigaction old;
    (void)sigaction(number, &(struct sigaction){.sa_handler = handler}, &old);
    return old.sa_handler;
}

EXPORT int sigaltstack(const stack_t *restrict stack, stack_t *restrict old)
{
    const int failure = LIBC(sigaltstack)(stack, old);
    if (!failure && old && old->ss_sp == spare_stack)
        *old = (stack_t){.ss_flags = SS_DISABLE};
    return failure;
}

EXPORT int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
    if (!CHECKS_CONTENTS)
        return LIBC(pthread_sigmask)(how, set, old);
    sigset_t allowed, now;
    const bool believed = believes_faults_blocked &&
                          !LIBC(pthread_sigmask)(SIG_BLOCK, NULL, &now) &&
                          is_believed_blocked(&now);
    const bool named = set && sigismember(set, SIGSEGV) == 1, blocks = named && how != SIG_UNBLOCK;
    if (blocks) {
        allowed = *set;
        sigdelset(&allowed, SIGSEGV);
    }
    const int error = LIBC(pthread_sigmask)(how, blocks ? &allowed : set, old);
    if (error)
        return error;
    if (set && (named || how == SIG_SETMASK))
        believes_faults_blocked = blocks;
    if (set && believes_faults_blocked)
        LIBC(pthread_sigmask)(SIG_BLOCK, NULL, &mask_of_belief);
    if (old && believed)
        sigaddset(old, SIGSEGV);
    if (is_pending && !believes_faults_blocked) {
        is_pending = false;
        (void)raise(SIGSEGV);
    }
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
    const int error = pthread_sigmask(how, set, old);
    errno = error ? error : errno;
    return error ? -1 : 0;
}
