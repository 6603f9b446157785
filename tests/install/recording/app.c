/* Runs some formulas on a mesh of a given size. It prints how each ran, and a hash of its bits. */
#include <ferry.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 300 * 300 };

static double values[MOST];
static int32_t places[MOST];
static int device;

static void check(ferry_status status)
{
    if (status != FERRY_OK) {
        fprintf(stderr, "%s\n", ferry_last_error());
        exit(1);
    }
}

static void *uploaded(const void *data, size_t bytes)
{
    void *copy = NULL;
    check(ferry_alloc(device, FERRY_MEM_DEVICE, bytes, &copy));
    check(ferry_memcpy(copy, device, data, FERRY_HOST, bytes, FERRY_NOW));
    return copy;
}

static void run(const char *text, const ferry_view *a, const ferry_view *b, const ferry_view *c,
                int64_t n)
{
    const ferry_operand operands[] = {
        {a, NULL}, {b, NULL}, {c, NULL}, {NULL, &(ferry_scalar){.real = (double)n}}};
    char passes[1000];
    check(ferry_eval(text, 4, operands, FERRY_NOW));
    check(ferry_eval_explain(text, 4, operands, passes, sizeof passes));
    check(ferry_memcpy(values, FERRY_HOST, a->data, device, sizeof values, FERRY_NOW));
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof values; i++)
        hash = hash * 1099511628211U + ((const unsigned char *)values)[i];
    printf("bits %" PRIx64 "\n%s", hash, strstr(passes, "bytes: "));
}

int main(int argc, char **argv)
{
    const int64_t n = argc > 1 ? strtol(argv[1], NULL, 10) : 20;
    device = ferry_default_device();
    for (int i = 0; i < MOST; i++) {
        values[i] = 1 + 1.0 / (i % 1000 + 3);
        places[i] = (int32_t)(i * INT64_C(7) % n);
    }
    double *const a = uploaded(values, sizeof values), *const b = uploaded(values, sizeof values);
    double *const c = uploaded(values, sizeof values);
    int32_t *const index = uploaded(places, sizeof places);
    float *const single = uploaded(values, sizeof values);

    const ferry_view *const mesh = FERRY_ARRAY(b, device, n, n);
    run("with v, u, unused, n; j = 1:n-2; i = 1:n-2; t := u(j,i)*u(j,i+1)\n"
        "v(j,i) = t + u(j-1,i)*u(j+1,i) + (t - i)*exp(u(j,i-1))",
        FERRY_ARRAY(a, device, n, n), mesh, mesh, n);
    run("with s, u, w, n; j = 1:n-2; i = 1:n-2; w(j,i) = u(j,i)/u(j,i+1); s = sum(w(j,i)*u(j-1,i))",
        FERRY_ARRAY(a, device, 1), mesh, FERRY_ARRAY(c, device, n, n), n);
    run("with y, x, c, n; y(i) = sum(x(c(i,k))**2)/n", FERRY_ARRAY(a, device, n),
        FERRY_ARRAY(b, device, n), FERRY_ARRAY(index, device, n, n), n);
    check(FERRY_FILL(single, device, MOST, 1.1F, FERRY_NOW));
    run("with y, f, unused, n; y(i) = maxval(f(j,i)*f(j,i) + f(j,i))",
        FERRY_ARRAY((float *)a, device, n), FERRY_ARRAY(single, device, n, n), mesh, n);
    return 0;
}
