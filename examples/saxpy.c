/* y += a x on mapped host arrays, three ways: on the CPU, by a target loop, and by Ferry. */
#include "common.h"

struct vectors {
    int device;
    int64_t n;
    float *x, *y; /* host arrays, mapped to the device */
};

static const float a = 2;

static void by_cpu_loop(const struct vectors *v)
{
    for (int64_t i = 0; i < v->n; i++)
        v->y[i] += a * v->x[i];
}

static void by_target_loop(const struct vectors *v)
{
    /* There is no map clause: OpenMP finds x and y in its present table. */
    const float *const x = v->x, alpha = a;
    float *const y = v->y;
    const int64_t n = v->n;
    const int device = v->device;
    (void)device; /* unused without OpenMP */
#pragma omp target teams distribute parallel for device(device) if (target : device != FERRY_HOST)
    for (int64_t i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

static void by_ferry(const struct vectors *v)
{
    void *x, *y;
    CHECK(ferry_mapped_address(v->device, v->x, &x));
    CHECK(ferry_mapped_address(v->device, v->y, &y));
    CHECK(ferry_saxpy(v->device, v->n, a, x, 1, y, 1, FERRY_NOW));
}

static bool run(const char *name, void (*saxpy)(const struct vectors *), bool on_device,
                const struct vectors *v)
{
    const size_t bytes = (size_t)v->n * sizeof(float);
    double seconds = 0;
    for (int round = 0; round < 2; round++) { /* the first also loads the kernel */
        for (int64_t i = 0; i < v->n; i++)
            v->y[i] = 3;
        CHECK(ferry_update(v->device, v->y, bytes, FERRY_TO_DEVICE, FERRY_NOW));
        const double start = seconds_now();
        saxpy(v);
        seconds = seconds_now() - start;
    }
    if (on_device)
        CHECK(ferry_update(v->device, v->y, bytes, FERRY_TO_HOST, FERRY_NOW));

    int64_t wrong = 0;
    for (int64_t i = 0; i < v->n; i++) {
        const double expected = 3 + a * 4 * (double)(i + 1);
        wrong += !(fabs(v->y[i] - expected) <= 1e-6 * expected);
    }
    printf("%-12s %10.3f ms  %s\n", name, 1e3 * seconds, wrong ? "FAILED" : "passed");
    return wrong == 0;
}

int main(int argc, char **argv)
{
    struct vectors v = {.n = 1000000};
    struct option_spec options[] = {
        {"length", "N", "elements in each vector (1000000)", &v.n, .min = 1, .positional = true},
        {0}};
    parse_options(argc, argv, "Computes y += a x three ways, and times and checks each.", options);
    v.device = choose_device();

    const size_t bytes = (size_t)v.n * sizeof(float);
    v.x = malloc(bytes); // NOLINT(clang-analyzer-optin.portability.UnixAPI): n is at least 1
    v.y = malloc(bytes);
    if (!v.x || !v.y)
        usage_error("--length: there is no memory for %" PRId64 " elements", v.n);
    for (int64_t i = 0; i < v.n; i++)
        v.x[i] = 4 * (float)(i + 1);
    CHECK(ferry_map(v.device, v.x, bytes, FERRY_TO_DEVICE));
    CHECK(ferry_map(v.device, v.y, bytes, FERRY_NO_COPY));

    printf("%" PRId64 " elements\n", v.n);
    int passed = run("CPU loop", by_cpu_loop, false, &v);
    passed += run("target loop", by_target_loop, true, &v);
    passed += run("ferry_saxpy", by_ferry, true, &v);

    CHECK(ferry_unmap(v.device, v.x, bytes, FERRY_NO_COPY));
    CHECK(ferry_unmap(v.device, v.y, bytes, FERRY_NO_COPY));
    free(v.x);
    free(v.y);
    return report(passed, 3 - passed);
}
