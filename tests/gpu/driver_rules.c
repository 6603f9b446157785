/* What a GPU's driver would refuse, tried on the emulator. The argument names a case, and status 0
 * means that all went well. A case that starts with "bare-" does without Ferry, and must fail. */
#include "emulator/probe.h"

#include <dlfcn.h>
#include <ferry.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition)         require(condition, #condition, __LINE__)
#define OK(call)                   REQUIRE((call) == FERRY_OK)
#define GIVES(call, status, words) REQUIRE((call) == (status) && strstr(ferry_last_error(), words))

static void require(bool holds, const char *text, int line)
{
    if (holds)
        return;
    (void)fprintf(stderr, "line %d: %s; the last error: %s\n", line, text, ferry_last_error());
    _exit(EXIT_FAILURE);
}

enum { N = 256, MAX_GPUS = 8 };
static float *arrays[MAX_GPUS];

static int allocate_on_all(void)
{
    int count;
    OK(ferry_device_count(&count));
    REQUIRE(count > 0 && count <= MAX_GPUS);
    for (int device = 0; device < count; device++)
        OK(ferry_alloc(device, FERRY_MEM_DEVICE, N * sizeof(float), (void **)&arrays[device]));
    return count;
}

static ferry_status fill(int device, ferry_stream *stream)
{
    return FERRY_FILL(arrays[device], device, N, 1.0F, stream);
}

/* Contexts */

static void run_on_new_thread(void *(*run)(void *), int device)
{
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, run, &device) && !pthread_join(thread, NULL));
}

/* It has no argument, and so no transfer. */
static int own_kernel(void *unused)
{
    (void)unused;
#pragma omp target teams
#pragma omp parallel
    __asm__ volatile("");
    return 0;
}

static void own_transfer(int device)
{
    int number = 0;
#pragma omp target data map(to : number) device(device)
    (void)number;
}

static void *own_kernel_on_thread(void *device)
{
    omp_set_default_device(*(int *)device);
    (void)own_kernel(NULL);
    return NULL;
}

static void bare_new_thread(void)
{
    own_transfer(0);
    run_on_new_thread(own_kernel_on_thread, 0);
}

static void bare_other_device(void)
{
    own_transfer(0);
    own_transfer(1);
    (void)own_kernel(NULL);
}

static void *fill_on_thread(void *device)
{
    OK(fill(*(int *)device, FERRY_NOW));
    return NULL;
}

static ferry_status fill_on_stream(int device, unsigned kind, ferry_callback callback)
{
    ferry_stream *stream;
    OK(ferry_stream_create(device, kind, &stream));
    for (int i = 0; i < 20; i++) {
        OK(callback ? ferry_stream_call(callback, NULL, 0, stream) : FERRY_OK);
        OK(fill(device, stream));
    }
    return ferry_stream_destroy(stream);
}

/* The first round loads the images, which sets the context by the way. */
static void contexts(void)
{
    const int count = allocate_on_all();
    for (int round = 0; round < 2; round++)
        for (int device = 0; device < count; device++) {
            OK(fill(device, FERRY_NOW));
            own_transfer((device + 1) % count);
            OK(fill(device, FERRY_NOW));
            OK(fill_on_stream(device, FERRY_STREAM_SHARED, NULL));
            OK(fill_on_stream(device, FERRY_STREAM_TASKS, NULL));
        }
    /* Last, as a thread's end takes task streams off the helpers. */
    for (int device = 0; device < count; device++)
        run_on_new_thread(fill_on_thread, device);
}

static int own_kernel_then_other_device(void *unused)
{
    (void)own_kernel(unused);
    own_transfer(!omp_get_default_device());
    return 0;
}

static void callbacks(void)
{
    const int count = allocate_on_all();
    for (int device = 0; device < count; device++)
        own_transfer(device);
    for (int device = 0; device < count; device++) {
        OK(fill_on_stream(device, FERRY_STREAM_SHARED, own_kernel_then_other_device));
        OK(fill_on_stream(device, FERRY_STREAM_TASKS, own_kernel_then_other_device));
    }
}

/* Forks */

static void run_in_child(void (*run)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        run();
        _exit(EXIT_SUCCESS);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void allocate_bare(void)
{
    REQUIRE(omp_target_alloc(N, 0) != NULL);
}

static void bare_fork(void)
{
    run_in_child(allocate_bare);
}

static void work_without_gpus(void)
{
    float x[N] = {0};
    void *block;
    int count = -1;
    for (int kind = FERRY_MEM_DEVICE; kind <= FERRY_MEM_UNIFIED; kind++)
        GIVES(ferry_alloc(0, kind, N, &block), FERRY_ERR_FORKED, "stays with the parent");
    GIVES(ferry_map(0, x, sizeof x, FERRY_TO_DEVICE), FERRY_ERR_FORKED, "forked");
    GIVES(FERRY_FILL(x, 0, N, 1.0F, FERRY_NOW), FERRY_ERR_FORKED, "forked");
    REQUIRE(ferry_device_count(&count) == FERRY_ERR_DEVICE && count == 0); /* it is mandatory */
    REQUIRE(ferry_default_device() == FERRY_HOST);
    OK(FERRY_FILL(x, FERRY_HOST, N, 1.0F, FERRY_NOW));
    REQUIRE(x[N - 1] == 1);
}

static void fork_before_first_call(void)
{
    run_in_child(work_without_gpus);
    (void)allocate_on_all();
    OK(fill(0, FERRY_NOW));
}

/* Transfers that fail at their wait */

static void spoil(int gpu)
{
    struct probe *const probe = dlsym(dlopen("libcuda.so", RTLD_LAZY), "emulator_probe");
    probe->spoil_next[gpu] = true;
}

static void bare_failed_transfer(void)
{
    char host[N];
    void *const memory = omp_target_alloc(N, 0);
    spoil(0);
    REQUIRE(omp_target_memcpy(host, memory, N, 0, 0, omp_get_initial_device(), 0) != 0);
}

#define FAILS(call) GIVES(call, FERRY_ERR_RUNTIME, "could not transfer")

/* Each ends a GPU of its own, but the last. */
static void failed_transfers(void)
{
    enum { LARGE = 17 << 20, GOOD = MAX_GPUS - 1 };
    static float x[N], large[LARGE / sizeof(float)];
    REQUIRE(allocate_on_all() == MAX_GPUS);
    void *big, *pinned;
    ferry_stream *stream;
    OK(ferry_alloc(2, FERRY_MEM_DEVICE, LARGE, &big));
    OK(ferry_alloc(2, FERRY_MEM_PINNED, N, &pinned));
    OK(ferry_stream_create(4, FERRY_STREAM_SHARED, &stream));
    OK(ferry_map(5, x, sizeof x, FERRY_NO_COPY));
    for (int device = 0; device < GOOD; device++) {
        OK(fill(device, FERRY_NOW));
        spoil(device);
    }
    x[N - 1] = 5;
    FAILS(FERRY_COPY(arrays[0], 0, x, FERRY_HOST, N, FERRY_NOW));
    FAILS(FERRY_COPY(x, FERRY_HOST, arrays[1], 1, N, FERRY_NOW));
    REQUIRE(x[N - 1] == 5);
    FAILS(ferry_memcpy(large, FERRY_HOST, big, 2, LARGE, FERRY_NOW));
    FAILS(FERRY_COPY(arrays[GOOD], GOOD, arrays[3], 3, N, FERRY_NOW));
    OK(FERRY_COPY(arrays[4], 4, x, FERRY_HOST, N, stream));
    FAILS(ferry_stream_destroy(stream));
    FAILS(ferry_update(5, x, sizeof x, FERRY_TO_HOST, FERRY_NOW));
    FAILS(ferry_map(6, x, sizeof x, FERRY_TO_DEVICE));

    /* The runtime would abort at each of these. */
    for (int device = 0; device < GOOD; device++)
        GIVES(fill(device, FERRY_NOW), FERRY_ERR_RUNTIME, "has failed");
    OK(ferry_free(big));
    OK(ferry_free(pinned));

    /* Data that is the same as Ferry's mark is no failure. */
    static const char mark[] = "\xa7\x3c\xf1\x5e\xd9\x82\xf6\xff";
    char back[sizeof mark] = "";
    OK(ferry_memcpy(arrays[GOOD], GOOD, mark, FERRY_HOST, strlen(mark), FERRY_NOW));
    OK(ferry_memcpy(back, FERRY_HOST, arrays[GOOD], GOOD, strlen(mark), FERRY_NOW));
    REQUIRE(strcmp(back, mark) == 0);
}

/* Pinned blocks that are still mapped */

void *llvm_omp_target_alloc_host(size_t bytes, int device);
void llvm_omp_target_free_host(void *block, int device);

static void bare_free_mapped(void)
{
    char *const block = llvm_omp_target_alloc_host(N, 0);
#pragma omp target enter data map(alloc : block[0 : N]) device(0)
    llvm_omp_target_free_host(block, 0);
}

static void free_mapped(void)
{
    char *block;
    OK(ferry_alloc(0, FERRY_MEM_PINNED, N, (void **)&block));
#pragma omp target data map(alloc : block[0 : N]) device(0)
    GIVES(ferry_free(block), FERRY_ERR_BUSY, "unmap it first");
    OK(ferry_map(0, block, N, FERRY_NO_COPY));
    GIVES(ferry_free(block), FERRY_ERR_BUSY, "unmap it first");
    OK(ferry_unmap(0, block, N, FERRY_NO_COPY));
    OK(ferry_free(block));
}

/* With tests/runtime/apu.c, which leaves the runtime making no copies at all. */
static void zero_copy(void)
{
    static float x[N];
    float *blocks[] = {x, NULL, NULL};
    OK(ferry_alloc(FERRY_HOST, FERRY_MEM_DEVICE, sizeof x, (void **)&blocks[1]));
    OK(ferry_alloc(0, FERRY_MEM_PINNED, sizeof x, (void **)&blocks[2]));
    for (int i = 0; i < 3; i++) {
        float *const a = blocks[i];
        ferry_view view;
        OK(ferry_map(0, a, sizeof x, FERRY_TO_DEVICE));
        OK(ferry_mapped_view(&view, 0, FERRY_ARRAY(a, FERRY_HOST, N)));
        REQUIRE(view.data == a && view.device == 0);
        OK(ferry_fill(&view, &(float){1}, FERRY_NOW));
        OK(ferry_unmap(0, a, sizeof x, FERRY_TO_HOST));
#pragma omp target data map(to : a[0 : N]) device(0)
        OK(ferry_update(0, a, sizeof x, FERRY_TO_HOST, FERRY_NOW));
    }
    int64_t transfers;
    OK(ferry_counter_get(0, FERRY_COUNT_TRANSFERS, &transfers));
    REQUIRE(transfers == 0);
    OK(ferry_free(blocks[2]));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"bare-new-thread", bare_new_thread},
        {"bare-other-device", bare_other_device},
        {"bare-fork", bare_fork},
        {"bare-failed-transfer", bare_failed_transfer},
        {"bare-free-mapped", bare_free_mapped},
        {"contexts", contexts},
        {"callbacks", callbacks},
        {"fork", fork_before_first_call},
        {"failed-transfers", failed_transfers},
        {"free-mapped", free_mapped},
        {"zero-copy", zero_copy},
    };
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    return 2;
}
