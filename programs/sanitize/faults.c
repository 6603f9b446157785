#include "sanitize/faults.h"

#include <errno.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "sanitize/arena.h"
#include "sanitize/blocks.h"
#include "sanitize/guards.h"
#include "sanitize/instruction.h"
#include "sanitize/managed.h"
#include "sanitize/report.h"
#include "sanitize/threads.h"

/* What the program has asked for, since the handlers here were installed. */
static struct sigaction programs_segv, programs_trap;
static _Atomic bool installed;

/* An instruction may lie across pages, or gather from many. */
enum { MAX_LENT_PAGES = 32 };

static THREAD_LOCAL struct {
    char *address[MAX_LENT_PAGES];
    int count;
} lent;

static THREAD_LOCAL struct {
    const char *address;
    int count;
} latest_fault;

#ifdef __x86_64__
static bool fault_is_write(const ucontext_t *context, bool again)
{
    enum { WRITE = 2 };
    (void)again;
    return context->uc_mcontext.gregs[REG_ERR] & WRITE;
}

static int fault_bytes(const ucontext_t *context)
{
    enum { FETCH = 16 }; /* the instruction itself may then be unreadable */
    const greg_t *const registers = context->uc_mcontext.gregs;
    return registers[REG_ERR] & FETCH
               ? 1
               : instruction_bytes((const unsigned char *)registers[REG_RIP]);
}

static void trap_after_instruction(ucontext_t *context, bool traps)
{
    enum { TRAP_FLAG = 0x100 };
    greg_t *const flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = traps ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}
#else
/* If a read would not have faulted, it comes again. */
static bool fault_is_write(const ucontext_t *context, bool again)
{
    (void)context;
    return again;
}

static int fault_bytes(const ucontext_t *context)
{
    (void)context;
    return 1;
}

static void trap_after_instruction(ucontext_t *context, bool traps)
{
    (void)context, (void)traps;
}
#endif

static void die_of(int number)
{
    const struct sigaction action = {.sa_handler = SIG_DFL};
    LIBC(sigaction)(number, &action, NULL);
    (void)raise(number);
}

static void pass_on(struct sigaction *programs, int number, siginfo_t *info, void *context)
{
    const struct sigaction action = *programs;
    if (action.sa_flags & SA_RESETHAND)
        *programs = (struct sigaction){.sa_handler = SIG_DFL};
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        die_of(number);
    else if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void report_device_access(const char *address, bool writes, const struct site *site)
{
    const struct block *const block = block_at(address);
    const bool is_freed = block ? block->is_freed : !arena_holds(address);
    if (!report_begin(is_freed ? FINDING_POINTER : FINDING_HOST_ACCESS, site, NULL))
        return;
    const bool in_kernel = arena_is_opened_by_this_thread();
    const char *const verb = !CAN_LEND_PAGES ? "touches" : writes ? "writes" : "reads";
    report_text("%s %s ", in_kernel ? "a kernel on another device" : "the host", verb);
    if (block)
        report_block_name(block);
    else if (!managed_report_name(address))
        report_text("%p", (const void *)address);
    if (is_freed)
        report_text(" after it was freed");
    else
        report_text(", which is memory of device %d", arena_of(address));
    report_place(in_kernel ? "the kernel does so" : "the host does so", site);
    if (block)
        report_block(block, address);
    else
        managed_report_origin(address);
    report_end(is_freed    ? "free it after its last use, and keep no pointer to it beyond that"
               : in_kernel ? "copy the data to the kernel's device, or run the kernel where it is"
                           : "copy the data with ferry_copy, or use it in a target region that "
                             "runs on its device; memory of FERRY_MEM_UNIFIED serves both sides");
}

/* Ferry stages copies in a pool's blocks, and work from before the free may use them yet. */
static bool unseal(char *address, const struct site *site)
{
    struct block *const block = block_in(pages_around((struct span){address, 1}));
    const bool is_host = !site->through_ferry && !this_operation && !this_callback &&
                         !this_thread_may_be_helper() && !arena_is_opened_by_this_thread();
    if (!block || !block->is_sealed ||
        (is_host && block_at(address) && !kind_is_skipped(FINDING_POINTER)))
        return false;
    block_set_sealed(block, false);
    return true;
}

/* Returns whether the instruction may run again. */
static bool mend_fault(char *address, ucontext_t *context, bool *is_ours)
{
    const int arena = arena_of(address);
    *is_ours = arena != NO_ARENA;
    if (*is_ours && arena_admit(address, this_thread_is_openmps()))
        return true;
    if (holds_tool_lock || !checks_are_on())
        return false;
    const bool again = latest_fault.address == address;
    latest_fault.count = again ? latest_fault.count + 1 : 0;
    latest_fault.address = address;
    const bool writes = fault_is_write(context, again);
    const struct site site = site_here();

    tool_lock();
    const struct span touched = {address, fault_bytes(context)};
    const enum verdict verdict = !*is_ours && unseal(address, &site)
                                     ? PAGE_IS_FREED
                                     : guards_judge_fault(touched, writes, &site);
    const struct block *const block = block_at(address);
    *is_ours |=
        verdict == NOT_GUARDED && block && block->is_freed && (!block->freeing || block->is_sealed);
    if (*is_ours)
        report_device_access(address, writes, &site);
    tool_unlock();

    if (verdict == PAGE_IS_LENT && lent.count < MAX_LENT_PAGES) {
        lent.address[lent.count++] = address;
        trap_after_instruction(context, true);
    }
    if (verdict != NOT_GUARDED)
        latest_fault.address = NULL;
    /* Another thread may have lifted the guard since the fault. A real one comes again. */
    enum { RETRIES = 100 };
    return verdict != NOT_GUARDED || (!*is_ours && latest_fault.count < RETRIES);
}

static void on_segv(int number, siginfo_t *info, void *context)
{
    const int error = errno;
    bool is_ours = false;
    const bool mended =
        info->si_code == SEGV_ACCERR && mend_fault(info->si_addr, context, &is_ours);
    errno = error;
    if (!mended && is_ours && !kind_is_skipped(FINDING_HOST_ACCESS))
        die_of(number);
    else if (!mended)
        pass_on(&programs_segv, number, info, context);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    if (lent.count == 0) {
        pass_on(&programs_trap, number, info, context);
        return;
    }
    const int error = errno;
    trap_after_instruction(context, false);
    tool_lock();
    while (lent.count > 0)
        guards_restore_page(lent.address[--lent.count]);
    tool_unlock();
    errno = error;
}

/* A guard may outlive its array on the stack, and the handler then has no room there. */
static void give_handler_a_stack(void)
{
    static char room[256 << 10];
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        (void)sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
}

static void install(void)
{
    if (this_thread_is_main())
        give_handler_a_stack();
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER};
    action.sa_sigaction = on_segv;
    LIBC(sigaction)(SIGSEGV, &action, &programs_segv);
    action.sa_sigaction = on_trap;
    LIBC(sigaction)(SIGTRAP, &action, &programs_trap);
    installed = true;
}

void faults_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (CHECKS_CONTENTS)
        pthread_once(&once, install);
}

/* Fortran's runtime and MPI install handlers of their own, which get the other faults. */

static struct sigaction *programs_action(int number)
{
    return !installed          ? NULL
           : number == SIGSEGV ? &programs_segv
           : number == SIGTRAP ? &programs_trap
                               : NULL;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    struct sigaction *const programs = programs_action(number);
    if (!programs)
        return LIBC(sigaction)(number, action, old);
    const struct sigaction replaced = *programs;
    if (action)
        *programs = *action;
    if (old)
        *old = replaced;
    return 0;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    if (!programs_action(number))
        return LIBC(signal)(number, handler);
    struct sigaction old;
    (void)sigaction(number, &(struct sigaction){.sa_handler = handler}, &old);
    return old.sa_handler;
}

/* A fault kills a thread that blocks its signal, whatever the handler. */
static const sigset_t *without_faults(int how, const sigset_t *set, sigset_t *storage)
{
    if (!set || how == SIG_UNBLOCK || !CHECKS_CONTENTS)
        return set;
    *storage = *set;
    sigdelset(storage, SIGSEGV);
    sigdelset(storage, SIGTRAP);
    return storage;
}

EXPORT int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
    sigset_t storage;
    return LIBC(pthread_sigmask)(how, without_faults(how, set, &storage), old);
}

EXPORT int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
    sigset_t storage;
    return LIBC(sigprocmask)(how, without_faults(how, set, &storage), old);
}
