/* right CASE: a right program that is hard on ferry-sanitize. It exits with 0 if its results are
   right. With no argument it lists the cases. */
#include <ferry.h>

#include <aio.h>
#include <complex.h>
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIDE = 100, N = SIDE * SIDE };

static int device;
static ferry_stream *first, *second;
static double *ones, *pinned; /* N of each, and the pinned ones are 0 */
static atomic_int stage;

#define MUST(call) must(!(call), __LINE__)
#define SEE(truth) must(truth, __LINE__)

static void must(bool holds, int line)
{
    if (!holds) {
        (void)fprintf(stderr, "line %d fails: %s\n", line, ferry_last_error());
        exit(2);
    }
}

static void *allocate(int kind, size_t bytes)
{
    void *memory = NULL;
    MUST(ferry_alloc(device, kind, bytes, &memory));
    return memory;
}

static double fetch(const double *x)
{
    double value = 0;
    MUST(FERRY_COPY(&value, FERRY_HOST, x, device, 1, FERRY_NOW));
    return value;
}

static void add_one(double *x, int count)
{
#pragma omp target teams distribute parallel for is_device_ptr(x) if (target : device != FERRY_HOST)
    for (int i = 0; i < count; i++)
        x[i] += 1;
}

static void await_stage(int wanted)
{
    while (stage != wanted)
        usleep(100);
}

/* Kernels beside queued work */

static void interior_beside_halos(void)
{
    double *const u = ones;
    for (int round = 0; round < 4; round++) {
        ferry_view edge;
        MUST(ferry_view_index(&edge, FERRY_ARRAY(u, device, SIDE, SIDE), round % 2,
                              round / 2 ? SIDE - 1 : 0));
        MUST(ferry_fill(&edge, &(double){7}, first));
#pragma omp target teams distribute parallel for is_device_ptr(u) if (target : device != FERRY_HOST)
        for (int j = 1; j < SIDE - 1; j++)
            for (int i = 1; i < SIDE - 1; i++)
                u[j * SIDE + i] += 0.5;
    }
    MUST(ferry_stream_sync(first));
    SEE(fetch(u) == 7 && fetch(u + SIDE + 1) == 3);
}

static void kernel_reads_what_is_read(void)
{
    const double *const x = ones;
    double *const y = allocate(FERRY_MEM_DEVICE, N * sizeof *y);
    MUST(FERRY_COPY(pinned, FERRY_HOST, ones, device, N, first));
#pragma omp target teams distribute parallel for is_device_ptr(x, y) if (target : device !=        \
                                                                             FERRY_HOST)
    for (int i = 0; i < N; i++)
        y[i] = 2 * x[i];
    SEE(fetch(y + N - 1) == 2);
    MUST(ferry_free(y));
}

static void kernel_on_many_blocks(void)
{
    enum { BLOCKS = 6000 };
    static double *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = allocate(FERRY_MEM_DEVICE, sizeof(double));
    double **const table = (double **)allocate(FERRY_MEM_DEVICE, sizeof blocks);
    MUST(ferry_memcpy((void *)table, device, (void *)blocks, FERRY_HOST, sizeof blocks, FERRY_NOW));
#pragma omp target teams distribute parallel for is_device_ptr(table) if (target : device !=       \
                                                                              FERRY_HOST)
    for (int i = 0; i < BLOCKS; i++)
        *table[i] = i;
    SEE(fetch(blocks[BLOCKS - 1]) == BLOCKS - 1);
    for (int i = 0; i < BLOCKS; i++)
        MUST(ferry_free(blocks[i]));
    MUST(ferry_free((void *)table));
}

/* Callbacks that signal, and that wait */

static int launch_and_signal(void *unused)
{
    (void)unused;
    add_one(ones, N);
    stage++;
    return 0;
}

static void signal_after_kernel(void)
{
    for (int round = 1; round <= 30; round++) {
        double result[10];
        MUST(FERRY_COPY(result, FERRY_HOST, ones, device, 10, first));
        MUST(ferry_stream_call(launch_and_signal, NULL, 0, first));
        await_stage(round);
        SEE(result[0] == round && fetch(ones) == round + 1);
    }
}

static int await_host_and_launch(void *unused)
{
    (void)unused;
    await_stage(1);
    add_one(ones, N);
    return 0;
}

static void host_opens_a_gate(void)
{
    MUST(ferry_stream_call(await_host_and_launch, NULL, 0, first));
    MUST(FERRY_COPY(ones + 1, device, pinned, FERRY_HOST, N - 1, first));
    MUST(FERRY_FILL(ones, device, N, 5, second));
    MUST(ferry_stream_sync(second));
    pinned[N / 2] = 3;
    stage = 1;
    MUST(ferry_stream_sync(first));
    SEE(fetch(ones) == 6 && fetch(ones + 1 + N / 2) == 3);
}

/* The host beside queued work */

static void output_beside_a_download(void)
{
    const int file = fileno(tmpfile());
    const size_t half = N / 2 * sizeof *pinned;
    MUST(FERRY_COPY(pinned, FERRY_HOST, ones, device, N / 2, first));
    SEE(pwritev(file, &(struct iovec){pinned + N / 2, half}, 1, 0) == (ssize_t)half);
    SEE(syscall(SYS_pread64, file, pinned + N / 2, half, 0) == (long)half);
    MUST(ferry_stream_sync(first));
    SEE(pinned[N / 2 - 1] == 1 && pinned[N / 2] == 0);
}

static void sweep_beside_a_column(void)
{
    ferry_view column;
    MUST(ferry_view_index(&column, FERRY_ARRAY(pinned, FERRY_HOST, SIDE, SIDE), 1, 0));
    MUST(ferry_copy(&column, FERRY_ARRAY(ones, device, SIDE), first));
    /* The system would refuse a page that the host could only step through. */
    for (int j = 0; j < SIDE; j++)
        SEE(syscall(SYS_getrandom, &pinned[j * SIDE + 1], (SIDE - 1) * sizeof *pinned, 0) > 0);
    MUST(ferry_stream_sync(first));
    SEE(pinned[N - SIDE] == 1);
}

static int write_ones(void *unused)
{
    (void)unused;
    struct aiocb job = {.aio_fildes = fileno(tmpfile()), .aio_nbytes = N * sizeof *ones};
    job.aio_buf = ones;
    MUST(aio_write(&job));
    while (aio_error(&job) == EINPROGRESS)
        usleep(100);
    return aio_return(&job) != (ssize_t)job.aio_nbytes;
}

static void output_by_a_stand_in(void)
{
    MUST(ferry_stand_in(device, write_ones, NULL, 0, first) || ferry_stream_sync(first));
}

static void source_stays_read_only(void)
{
    void *const zeros = mmap(NULL, N * sizeof *ones, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(ferry_memcpy(ones, device, zeros, FERRY_HOST, N * sizeof *ones, first));
    MUST(ferry_stream_sync(first));
    SEE(fetch(ones) == 0 && syscall(SYS_getrandom, zeros, 1, 0) < 0 && errno == EFAULT);
}

/* Signals */

static void touch_pinned(int number)
{
    pinned[N / 2] = number;
}

static void handler_with_a_full_mask(void)
{
    struct sigaction action = {.sa_handler = touch_pinned};
    sigfillset(&action.sa_mask);
    MUST(sigaction(SIGUSR1, &action, NULL));
    MUST(FERRY_COPY(pinned, FERRY_HOST, ones, device, N / 2, first));
    MUST(raise(SIGUSR1));
    SEE(pinned[N / 2] == SIGUSR1);
}

static void *launch_with_all_blocked(void *unused)
{
    sigset_t mask;
    MUST(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    SEE(sigismember(&mask, SIGSEGV) == 1);
    add_one(ones, N);
    return unused;
}

static void all_signals_blocked(void)
{
    sigset_t all;
    sigfillset(&all);
    MUST(sigprocmask(SIG_BLOCK, &all, NULL));
    pthread_t thread; // NOLINT(cppcoreguidelines-init-variables): opaque
    MUST(pthread_create(&thread, NULL, launch_with_all_blocked, NULL) ||
         pthread_join(thread, NULL));
    MUST(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, _NSIG / 8));
    launch_with_all_blocked(NULL);
    SEE(fetch(ones) == 3);
}

static sigjmp_buf escape;
static char *own_page;
static struct {
    char below[16 << 10], room[16 << 10];
} other_stack;

static void leave_on_other_stack(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    (void)context;
    (void)sigprocmask(SIG_BLOCK, NULL, &mask);
    const bool is_as_asked =
        (uintptr_t)&mask - (uintptr_t)other_stack.room < sizeof other_stack.room &&
        sigismember(&mask, SIGUSR2) && sigismember(&mask, number) && !sigismember(&mask, SIGUSR1) &&
        info->si_addr == own_page;
    siglongjmp(escape, is_as_asked ? 1 : 2);
}

static void own_faults_on_own_stack(void)
{
    stack_t old;
    MUST(sigaltstack(&(stack_t){.ss_sp = other_stack.room, .ss_size = sizeof other_stack.room},
                     &old));
    struct sigaction action = {.sa_flags = SA_SIGINFO | SA_ONSTACK}, seen;
    action.sa_sigaction = leave_on_other_stack;
    sigaddset(&action.sa_mask, SIGUSR2);
    MUST(sigaction(SIGSEGV, &action, NULL) || sigaction(SIGSEGV, NULL, &seen));
    SEE(seen.sa_sigaction == leave_on_other_stack);
    add_one(ones, N);
    for (size_t i = 0; i < sizeof other_stack; i++)
        SEE(((const char *)&other_stack)[i] == 0);
    own_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    switch (sigsetjmp(escape, true)) {
    case 0:
        *(volatile char *)own_page = 1;
        exit(2);
    case 1:
        add_one(ones, N);
        SEE(fetch(ones) == 3);
        break;
    default:
        exit(2);
    }
    MUST(sigaltstack(&old, NULL));
}

static void count_signal(int number)
{
    (void)number;
    stage++;
}

static void handler_set_another_way(void)
{
    SEE(sysv_signal(SIGSEGV, count_signal) != SIG_ERR);
    add_one(ones, N);
    SEE(stage == 0 && raise(SIGSEGV) == 0 && stage == 1);
    SEE(signal(SIGSEGV, SIG_IGN) == SIG_DFL && raise(SIGSEGV) == 0);
}

static bool faults_are_blocked(void)
{
    sigset_t mask;
    MUST(sigprocmask(SIG_BLOCK, NULL, &mask));
    return sigismember(&mask, SIGSEGV);
}

static void launch_in_handler(int number)
{
    (void)number;
    add_one(ones, N);
    SEE(faults_are_blocked());
}

static void masks_are_restored(void)
{
    struct sigaction action = {.sa_handler = launch_in_handler};
    sigfillset(&action.sa_mask);
    MUST(sigaction(SIGUSR1, &action, NULL) || raise(SIGUSR1));
    SEE(!faults_are_blocked());
    if (!sigsetjmp(escape, true)) {
        MUST(sigprocmask(SIG_BLOCK, &action.sa_mask, NULL));
        siglongjmp(escape, 1);
    }
    SEE(!faults_are_blocked());
}

static void blocked_signal_waits(void)
{
    sigset_t all, old;
    sigfillset(&all);
    SEE(signal(SIGSEGV, count_signal) != SIG_ERR);
    MUST(sigprocmask(SIG_BLOCK, &all, &old) || raise(SIGSEGV));
    add_one(ones, N);
    SEE(stage == 0 && sigprocmask(SIG_SETMASK, &old, NULL) == 0 && stage == 1);
}

static void no_other_stack_appears(void)
{
    double result[N];
    stack_t before, after;
    MUST(sigaltstack(NULL, &before));
    MUST(FERRY_COPY(result, FERRY_HOST, ones, device, N, first) || ferry_stream_sync(first));
    SEE(sigaltstack(NULL, &after) == 0 && after.ss_flags == before.ss_flags);
}

/* Bytes that nothing has written, and nothing uses */

static void structs_with_padding(void)
{
    struct particle {
        double x;
        int32_t kind;
    } copy[SIDE];
    struct particle *const there = allocate(FERRY_MEM_DEVICE, sizeof copy);
#pragma omp target teams distribute parallel for is_device_ptr(there) if (target : device !=       \
                                                                              FERRY_HOST)
    for (int i = 0; i < SIDE; i++) {
        there[i].x = i;
        there[i].kind = i;
    }
    MUST(ferry_memcpy(copy, FERRY_HOST, there, device, sizeof *copy, FERRY_NOW));
    MUST(ferry_memcpy(copy, FERRY_HOST, there, device, sizeof copy, FERRY_NOW));
    SEE(copy[SIDE - 1].kind == SIDE - 1);
    MUST(ferry_free(there));
}

static void ghosts_and_spare_room(void)
{
    double *const u = allocate(FERRY_MEM_DEVICE, N * sizeof *u);
    MUST(FERRY_FILL(u + SIDE, device, N / 2, 4, FERRY_NOW));
    MUST(FERRY_COPY(pinned, FERRY_HOST, u, device, N, FERRY_NOW));
    /* As a struct of many doubles and an int. */
    MUST(FERRY_FILL((int32_t *)(u + SIDE + N / 2), device, 1, 0, FERRY_NOW));
    MUST(FERRY_COPY(pinned, FERRY_HOST, u + SIDE, device, N / 2 + 1, FERRY_NOW));
    SEE(pinned[0] == 4);
    MUST(ferry_free(u));
}

static void real_parts_alone(void)
{
    double complex *const z = allocate(FERRY_MEM_DEVICE, N * sizeof *z);
    ferry_view parts = {z, device, FERRY_F64, .rank = 1, .extent = {N}, .stride = {sizeof *z}};
    MUST(ferry_fill(&parts, &(double){4}, FERRY_NOW));
    MUST(FERRY_EVAL(first, "y = real(z)", FERRY_ARRAY(ones, device, N), FERRY_ARRAY(z, device, N)));
    parts.data = (double *)z + 1;
    MUST(ferry_fill(&parts, &(double){5}, second));
    MUST(ferry_free(z));
    SEE(fetch(ones) == 4);
}

static void branch_not_taken(void)
{
    double *const x = allocate(FERRY_MEM_DEVICE, N * sizeof *x);
    MUST(FERRY_FILL(x, device, N / 2, 4, FERRY_NOW));
    MUST(FERRY_FILL(ones + N / 2, device, N / 2, 0, FERRY_NOW));
    MUST(FERRY_EVAL(FERRY_NOW, "y = where(y, 2*x, 3)", FERRY_ARRAY(ones, device, N),
                    FERRY_ARRAY(x, device, N)));
    SEE(fetch(ones) == 8 && fetch(ones + N - 1) == 3);
    MUST(ferry_free(x));
}

/* Memory */

static void mapped_and_updated(void)
{
    static double x[N];
    MUST(ferry_map(device, x, sizeof x, FERRY_TO_DEVICE));
    void *copy = NULL;
    MUST(ferry_mapped_address(device, x, &copy));
    MUST(FERRY_FILL((double *)copy, device, N, 2, FERRY_NOW));
    MUST(ferry_unmap(device, x, sizeof x, FERRY_TO_HOST));
    SEE(x[N - 1] == 2);
}

static void heap_is_reused(void)
{
    for (int round = 0; round < 20; round++) {
        void *block = NULL;
        MUST(ferry_pool_alloc(device, FERRY_MEM_PINNED, N * sizeof(double), &block, first));
        MUST(ferry_pool_free(block, first) || ferry_free(allocate(FERRY_MEM_PINNED, 800)));
        double *const buffer = malloc(800);
        MUST(FERRY_COPY(buffer, FERRY_HOST, ones, device, 100, FERRY_NOW));
        free(buffer);
    }
}

/* Together they are more than the test's `ulimit -v` leaves, and they are of different sizes. */
static void large_blocks_in_turn(void)
{
    for (size_t count = 50 << 20; count < 200 << 20; count += count / 3) {
        double *const x = allocate(FERRY_MEM_DEVICE, count * sizeof *x);
        MUST(FERRY_FILL(x + count - N, device, N, 1, FERRY_NOW));
        add_one(x + count - N, N);
        SEE(fetch(x + count - 1) == 2);
        MUST(ferry_free(x));
    }
}

static void limit_is_lowered(void)
{
    enum { LARGE = 40 << 20 };
    double *const kept = allocate(FERRY_MEM_DEVICE, LARGE);
    MUST(ferry_free(allocate(FERRY_MEM_DEVICE, LARGE)) ||
         FERRY_FILL(kept, device, N, 1, FERRY_NOW));
    add_one(kept, N);
    struct rlimit limit;
    MUST(getrlimit(RLIMIT_AS, &limit));
    limit.rlim_cur = limit.rlim_cur < (rlim_t)64 << 30 ? limit.rlim_cur : (rlim_t)64 << 30;
    MUST(setrlimit(RLIMIT_AS, &limit));
    SEE(mmap(NULL, LARGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    for (int i = 0; i < 3; i++)
        MUST(ferry_free(allocate(FERRY_MEM_DEVICE, LARGE)));
    add_one(kept, N);
    SEE(fetch(kept) == 3);
    MUST(ferry_free(kept));
}

#define CASE(name) {#name, name}

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(interior_beside_halos),   CASE(kernel_reads_what_is_read), CASE(kernel_on_many_blocks),
    CASE(signal_after_kernel),     CASE(host_opens_a_gate),         CASE(output_beside_a_download),
    CASE(sweep_beside_a_column),   CASE(handler_with_a_full_mask),  CASE(all_signals_blocked),
    CASE(own_faults_on_own_stack), CASE(handler_set_another_way),   CASE(structs_with_padding),
    CASE(real_parts_alone),        CASE(branch_not_taken),          CASE(mapped_and_updated),
    CASE(heap_is_reused),          CASE(large_blocks_in_turn),      CASE(limit_is_lowered),
    CASE(output_by_a_stand_in),    CASE(source_stays_read_only),    CASE(masks_are_restored),
    CASE(blocked_signal_waits),    CASE(no_other_stack_appears),    CASE(ghosts_and_spare_room),
};

int main(int argc, char **argv)
{
    device = ferry_default_device();
    MUST(ferry_stream_create(device, FERRY_STREAM_SHARED, &first));
    MUST(ferry_stream_create(device, FERRY_STREAM_SHARED, &second));
    ones = allocate(FERRY_MEM_DEVICE, N * sizeof *ones);
    pinned = memset(allocate(FERRY_MEM_PINNED, N * sizeof *pinned), 0, N * sizeof *pinned);
    MUST(FERRY_FILL(ones, device, N, 1, FERRY_NOW));
    bool found = argc == 1;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (argc == 1) {
            (void)puts(cases[i].name);
        } else if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            found = true;
        }
    }
    MUST(ferry_stream_destroy(first) || ferry_stream_destroy(second));
    MUST(ferry_free(ones) || ferry_free(pinned));
    return !found;
}
