#include "gemm.h"

#include "devxlib.h"

#include <pthread.h>
#include <stdio.h>

/* On a little-endian machine, these integers serve a BLAS with either width. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
typedef int64_t blas_int;
#else
typedef int blas_int;
#endif

typedef void blas_gemm(const char *, const char *, const blas_int *, const blas_int *,
                       const blas_int *, const void *, const void *, const blas_int *, const void *,
                       const blas_int *, const void *, void *, const blas_int *, size_t, size_t);

/* Null in a program that has no BLAS. */
extern blas_gemm sgemm_ __attribute__((weak)), dgemm_ __attribute__((weak)),
    cgemm_ __attribute__((weak)), zgemm_ __attribute__((weak));

typedef int vendor_gemm(void *handle, int, int, int, int, int, const void *, const void *, int,
                        const void *, int, const void *, void *, int);

enum { TYPES = FERRY_C64 - FERRY_F32 + 1 };

static struct vendor {
    void *handle;
    int (*sync)(void);
    vendor_gemm *gemm[TYPES];
    int no_transpose;
} vendors[MOST_DEVICES + 1];

/* It also keeps two threads from using a vendor's handle at once. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct vendor *vendor_of(const char *routine, int device)
{
    if (device < FERRY_HOST || device >= MOST_DEVICES)
        stop(routine, "OpenMP's default device is %d, which is no device", device);
    return &vendors[device - FERRY_HOST];
}

EXPORTED void ferry_devxlib_register_gemm(void *handle, int (*sync)(void), vendor_gemm *sgemm,
                                          vendor_gemm *dgemm, vendor_gemm *cgemm,
                                          vendor_gemm *zgemm, const int *no_transpose)
{
    const char *const routine = "ferry_register_gemm";
    if (!sync)
        stop(routine, "sync is null");
    struct vendor *const vendor = vendor_of(routine, ferry_devxlib_device());
    pthread_mutex_lock(&mutex);
    *vendor = (struct vendor){
        handle, sync, {sgemm, dgemm, cgemm, zgemm}, no_transpose ? *no_transpose : 0};
    pthread_mutex_unlock(&mutex);
}

static const void *typed(const struct product *p, const struct factor *factor)
{
    return p->type == FERRY_F32 || p->type == FERRY_C32 ? (const void *)factor->f32 : factor->f64;
}

static blas_gemm *blas_for(int type)
{
    return (blas_gemm *[TYPES]){sgemm_, dgemm_, cgemm_, zgemm_}[type - FERRY_F32];
}

static int by_blas(void *product)
{
    const struct product *const p = product;
    const blas_int m = p->m, n = p->n, k = p->k;
    const blas_int lda = p->a.leading, ldb = p->b.leading, ldc = p->c.leading;
    blas_for(p->type)(&"NTC"[p->a.operation], &"NTC"[p->b.operation], &m, &n, &k,
                      typed(p, &p->alpha), p -> a.data, &lda, p->b.data, &ldb, typed(p, &p->beta),
                      p->c.data, &ldc, 1, 1);
    return 0;
}

struct vendor_call {
    const struct product *product;
    const struct vendor *vendor;
    int status;
};

static int by_vendor(void *argument)
{
    struct vendor_call *const call = argument;
    const struct product *const p = call->product;
    const struct vendor *const vendor = call->vendor;
    call->status = vendor->gemm[p->type - FERRY_F32](
        vendor->handle, vendor->no_transpose + (int)p->a.operation,
        vendor->no_transpose + (int)p->b.operation, p->m, p->n, p->k, typed(p, &p->alpha),
        p->a.data, p->a.leading, p->b.data, p->b.leading, typed(p, &p->beta), p->c.data,
        p->c.leading);
    if (call->status == 0)
        call->status = vendor->sync();
    return 0;
}

/* False if no routine is registered. */
static bool try_vendor(const char *routine, const struct product *p, bool is_cpu)
{
    struct vendor_call call = {p, vendor_of(routine, p->device), 0};
    pthread_mutex_lock(&mutex);
    const bool registered = call.vendor->gemm[p->type - FERRY_F32] != NULL;
    if (registered && is_cpu)
        require(routine, ferry_stand_in(p->device, by_vendor, &call, 0, FERRY_NOW));
    else if (registered)
        by_vendor(&call);
    pthread_mutex_unlock(&mutex);
    if (call.status != 0)
        stop(routine, "the registered routine or its sync gave the status %d", call.status);
    return registered;
}

/* The matrix after its operation, but for conjugation. No library checks its bounds as Ferry does
   those of a view, so that is done here for all. */
static ferry_view view_of(const char *routine, const struct product *p, const struct matrix *matrix,
                          int rows, int columns)
{
    const int64_t width = (int64_t)ferry_type_size(p->type), across = width * matrix->leading;
    const bool plain = matrix->operation == PLAIN;
    const ferry_view view = {.data = matrix->data,
                             .device = p->device,
                             .type = p->type,
                             .rank = 2,
                             .extent = {rows, columns},
                             .stride = {plain ? width : across, plain ? across : width}};
    const int64_t bytes = (rows - 1) * view.stride[0] + (columns - 1) * view.stride[1] + width;
    const int kind = memory_kind(view.data);
    if (kind == FERRY_MEM_DEVICE && holder_of(view.data) != p->device)
        stop(routine, "a matrix is on device %d, but OpenMP's default is %d", holder_of(view.data),
             p->device);
    if (kind && memory_kind((char *)view.data + bytes - 1) != kind)
        stop(routine, "a matrix of %d x %d runs past the end of its memory", rows, columns);
    return view;
}

void multiply(const char *routine, const struct product *p)
{
    const ferry_scalar alpha = {.real = p->alpha.f64[0], .imag = p->alpha.f64[1]};
    const ferry_scalar beta = {.real = p->beta.f64[0], .imag = p->beta.f64[1]};
    /* As in BLAS, a zero factor hides whatever its matrix holds. */
    const bool keeps_c = beta.real != 0 || beta.imag != 0;
    const ferry_view c = view_of(routine, p, &p->c, p->m, p->n);
    if (p->k == 0 || (alpha.real == 0 && alpha.imag == 0)) {
        require(routine, keeps_c ? ferry_scal(&beta, &c, 0, FERRY_NOW)
                                 : ferry_fill(&c, (const double[2]){0}, FERRY_NOW));
        return;
    }
    const ferry_view a = view_of(routine, p, &p->a, p->m, p->k);
    const ferry_view b = view_of(routine, p, &p->b, p->k, p->n);

    int64_t kind;
    require(routine, ferry_device_get(p->device, FERRY_DEVICE_KIND, &kind));
    const bool is_cpu = kind == FERRY_KIND_HOST || kind == FERRY_KIND_CPU;
    if (try_vendor(routine, p, is_cpu))
        return;
    if (is_cpu && blas_for(p->type)) {
        require(routine, ferry_stand_in(p->device, by_blas, p, 0, FERRY_NOW));
        return;
    }
    char formula[100];
    snprintf(formula, sizeof formula, "c(i,j) = alpha*sum(%s(a(i,l))*%s(b(l,j)))%s",
             p->a.operation == ADJOINT ? "conj" : "", p->b.operation == ADJOINT ? "conj" : "",
             keeps_c ? " + beta*c(i,j)" : "");
    const ferry_operand operands[] = {
        {.view = &c}, {.scalar = &alpha}, {.view = &a}, {.view = &b}, {.scalar = &beta}};
    require(routine, ferry_eval(formula, keeps_c ? 5 : 4, operands, FERRY_NOW));
}
