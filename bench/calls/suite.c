/* What C++, the Fortran module and the deviceXlib layer add to a small call. */
#include "../harness.h"
#include "calls.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = ELEMENTS * sizeof(double complex) };
enum { C, CPP, MODULE, LAYER, INTERFACES };

static ferry_view vector_at(void *data, int device)
{
    return *FERRY_ARRAY((double complex *)data, device, ELEMENTS);
}

static void call_from_c(void *context, int64_t repeats)
{
    struct calls *const calls = context;
    const ferry_view host = vector_at(calls->host, FERRY_HOST);
    const ferry_view x = vector_at(calls->x, calls->device), y = vector_at(calls->y, calls->device);
    const ferry_view result = {.data = calls->result, .device = FERRY_HOST, .type = FERRY_C64};
    const ferry_scalar a = {.real = 2, .imag = 1};
    for (; repeats > 0; repeats--)
        CHECK(calls->which == UPLOAD ? ferry_copy(&y, &host, FERRY_NOW)
              : calls->which == COPY ? ferry_copy(&y, &x, FERRY_NOW)
              : calls->which == AXPY ? ferry_axpy(&a, &x, &y, 0, FERRY_NOW)
              : calls->which == DOT  ? ferry_dotc(&x, &y, &result, FERRY_NOW)
                                     : FERRY_EVAL(FERRY_NOW, "y += a*x", &y, &a, &x));
}

static const struct {
    const char *name;
    void (*run)(void *, int64_t);
    double most_extra_seconds;
} interfaces[INTERFACES] = {{"C", call_from_c, 0},
                            {"C++", call_from_cpp, 150e-9},
                            {"Fortran module", call_from_module, 150e-9},
                            {"deviceXlib layer", call_from_layer, 300e-9}};

/* With x = 1, y = 3 and a host array of 5, makes the call once and looks at what it gave. */
static void check_call(int interface, struct calls *calls)
{
    ferry_view x = vector_at(calls->x, calls->device), y = vector_at(calls->y, calls->device);
    if (interface == LAYER) {
        x.device = y.device = FERRY_HOST;
        CHECK(ferry_mapped_view(&x, calls->device, &x));
        CHECK(ferry_mapped_view(&y, calls->device, &y));
    }
    const ferry_view host = vector_at(calls->host, FERRY_HOST);
    CHECK(ferry_fill(&x, &(double complex){1}, FERRY_NOW));
    CHECK(ferry_fill(&y, &(double complex){3}, FERRY_NOW));
    CHECK(ferry_fill(&host, &(double complex){5}, FERRY_NOW));
    interfaces[interface].run(calls, 1);
    const ferry_view result = {.data = calls->result, .device = FERRY_HOST, .type = FERRY_C64};
    if (calls->which != DOT)
        CHECK(ferry_sum(&y, &result, FERRY_NOW));
    static const double wanted[CALLS][2] = {{5, 0}, {1, 0}, {5, 1}, {3, 0}, {5, 1}};
    for (int part = 0; part < 2; part++)
        if (calls->result[part] != ELEMENTS * wanted[calls->which][part])
            bench_fail("%s gave a wrong result", interfaces[interface].name);
}

static void time_call(const struct calls *own, const struct calls *mapped, int which)
{
    static const char *const names[CALLS] = {"upload", "copy on the device", "AXPY", "dot",
                                             "formula"};
    if (!bench_begin(names[which]))
        return;
    struct calls calls[INTERFACES];
    struct contender contenders[INTERFACES];
    for (int i = 0; i < INTERFACES; i++) {
        calls[i] = i == LAYER ? *mapped : *own;
        calls[i].which = which;
        check_call(i, &calls[i]);
        contenders[i] = (struct contender){.run = interfaces[i].run, .context = &calls[i]};
    }
    bench_in_turns(contenders, INTERFACES);
    for (int i = CPP; i < INTERFACES; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s, %s", names[which], interfaces[i].name);
        bench_report_cost(name, own->device, "C", contenders[i].seconds, contenders[C].seconds,
                          1 + interfaces[i].most_extra_seconds / contenders[C].seconds);
    }
}

BENCH_SUITE(calls, 10)
{
    const int device = ferry_default_device();
    if (options.device != device)
        bench_fail("the deviceXlib layer uses the default device; set OMP_DEFAULT_DEVICE");
    /* A job's environment is large, and no call may get slower for that. */
    for (int i = 0; i < 500; i++) {
        char name[32];
        snprintf(name, sizeof name, "BENCH_PADDING_%d", i);
        setenv(name, "x", 1);
    }
    static _Alignas(64) double complex host[ELEMENTS], x[ELEMENTS], y[ELEMENTS];
    CHECK(ferry_map(device, x, BYTES, FERRY_NO_COPY));
    CHECK(ferry_map(device, y, BYTES, FERRY_NO_COPY));
    const struct calls mapped = {.host = host, .x = x, .y = y, .device = device};
    const struct calls own = {.host = host,
                              .x = bench_alloc(device, BYTES),
                              .y = bench_alloc(device, BYTES),
                              .device = device};
    for (int which = 0; which < CALLS; which++)
        time_call(&own, &mapped, which);
    CHECK(ferry_free(own.x));
    CHECK(ferry_free(own.y));
    CHECK(ferry_unmap(device, x, BYTES, FERRY_NO_COPY));
    CHECK(ferry_unmap(device, y, BYTES, FERRY_NO_COPY));
}
