#include "blas_peers.h"

#include <dlfcn.h>
#include <stdio.h>

static struct library {
    void *handle;
    char name[32];
} libraries[MAX_BLAS];

int blas_chosen;

static void name_library(struct library *library)
{
    const char *(*const openblas)(void) = blas_symbol("openblas_get_config");
    void (*const mkl)(char *, int) = blas_symbol("MKL_Get_Version_String");
    char text[200] = "a BLAS that does not name itself";
    if (openblas)
        snprintf(text, sizeof text, "%s", openblas());
    else if (mkl)
        mkl(text, sizeof text - 1);
    snprintf(library->name, sizeof library->name, "%s",
             openblas ? "OpenBLAS"
             : mkl    ? "MKL"
                      : "BLAS");
    int (*const threads)(void) =
        blas_symbol(mkl ? "MKL_Get_Max_Threads" : "openblas_get_num_threads");
    if (threads)
        bench_note("Peer: %s, on %d threads", text, threads());
    else
        bench_note("Peer: %s", text);
}

static int open_libraries(void)
{
    static const char *const usual[MAX_BLAS] = {"libopenblas.so.0", "libmkl_rt.so"};
    const char *const *const files = options.blas[0] ? options.blas : usual;
    int count = 0;
    for (int i = 0; HAVE_OPENBLAS && i < MAX_BLAS && files[i]; i++) {
        libraries[count].handle = dlopen(files[i], RTLD_NOW | RTLD_LOCAL);
        if (libraries[count].handle)
            name_library(&libraries[blas_chosen = count++]);
        else
            (options.blas[0] ? bench_fail : bench_note)("No peer: %s", dlerror());
    }
    if (!HAVE_OPENBLAS)
        bench_note("configure did not find OpenBLAS's cblas.h, so the rows of BLAS are missing");
    return count;
}

const char *blas_choose(int i)
{
    static int count = -1;
    if (count < 0)
        count = open_libraries();
    return i < count ? libraries[blas_chosen = i].name : NULL;
}

void *blas_symbol(const char *name)
{
    return dlsym(libraries[blas_chosen].handle, name);
}

void *blas_require(const char *name)
{
    void *const function = blas_symbol(name);
    if (!function)
        bench_fail("%s has no %s", libraries[blas_chosen].name, name);
    return function;
}

struct on_library {
    struct contender contender;
    int library;
};

static void run_on_library(void *context, int64_t repeats)
{
    const struct on_library *const on = context;
    blas_chosen = on->library;
    on->contender.run(on->contender.context, repeats);
}

void blas_compare(const char *name, int device, struct contender ours, struct contender theirs,
                  const char *calls, double bytes, double target)
{
    struct on_library on[MAX_BLAS];
    struct contender all[1 + MAX_BLAS] = {ours};
    int peers = 0;
    for (; bench_shares_memory(device) && blas_choose(peers); peers++) {
        on[peers] = (struct on_library){theirs, peers};
        all[1 + peers] = (struct contender){run_on_library, &on[peers], .own_threads = true};
    }
    bench_in_turns(all, 1 + peers);
    if (peers == 0) {
        bench_note("%s: %.4g GB/s", name, bytes * 1e-9 / all[0].seconds);
        return;
    }
    int best = 0;
    for (int i = 1; i < peers; i++)
        best = all[1 + i].seconds < all[1 + best].seconds ? i : best;
    char versus[64];
    snprintf(versus, sizeof versus, "%s%s", blas_choose(best), calls);
    bench_report_speed(name, device, versus, bytes, all[0].seconds, all[1 + best].seconds, target);
}
