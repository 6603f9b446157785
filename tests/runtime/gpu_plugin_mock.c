/* A plugin of libgomp 12 to 16 with one GPU, which treats images as GCC's own plugins do. For AMD a
 * second image replaces the first, whose kernels then cannot run; -DNVIDIA keeps both. Memory is
 * the heap's, and a launch runs the region's host code. Preload it, under a real plugin's soname.
 *
 * It prints a line for each image that it loads. For AMD it also prints each kernel's name in the
 * image, with the place of the host code that libgomp takes it for. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef NVIDIA
enum { TYPE = 5, KEEPS_ALL_IMAGES = true };
#else
enum { TYPE = 8, KEEPS_ALL_IMAGES = false };
#endif

struct range {
    uintptr_t start, end;
};

struct host_table {
    void (**functions)(void *), (**functions_end)(void *);
    struct {
        uintptr_t address, bytes;
    } *variables, *variables_end;
};

struct amd_image {
    const void *code;
    unsigned kernel_count;
    const struct {
        const char *name;
        int launch[5];
    } *kernels;
};

struct image {
    const struct host_table *table;
    const void *data;
    bool loaded;
};

struct kernel {
    void (*host_code)(void *);
    const struct image *image;
};

enum { MAX_IMAGES = 8, MAX_KERNELS = 1 << 12 };
static struct image images[MAX_IMAGES];
static struct kernel kernels[MAX_KERNELS];
static int image_count, kernel_count;

static void die(const char *why)
{
    fprintf(stderr, "mock: %s\n", why);
    _Exit(70);
}

static bool libgomp_has(const char *routine)
{
    return dlsym(dlopen("libgomp.so.1", RTLD_LAZY), routine) != NULL;
}

unsigned GOMP_OFFLOAD_version(void)
{
    return 1U + libgomp_has("omp_get_mapped_ptr") + libgomp_has("GOMP_target_map_indirect_ptr");
}

/* A real plugin is not told the host's table, and needs no host code. */
void GOMP_offload_register_ver(unsigned version, const void *table, int type, void *const *data)
{
    if (image_count == MAX_IMAGES)
        die("too many images");
    /* Since GCC 13, the `requires` clauses come first. */
    if (type == TYPE)
        images[image_count++] = (struct image){table, data + (version >> 16 > 1), false};
    __typeof__(&GOMP_offload_register_ver) const next = dlsym(RTLD_NEXT, __func__);
    next(version, table, type, data);
}

static struct image *image_of(const void *data)
{
    int i = image_count - 1;
    while (i > 0 && images[i].data != data)
        i--;
    return &images[i];
}

static void print_kernels(const struct amd_image *image, const struct host_table *table)
{
    void (**function)(void *) = table->functions;
    for (unsigned i = 0; i < image->kernel_count; i++) {
        const char *const name = image->kernels[i].name;
        Dl_info file;
        if (strcmp(name, "_init_array") == 0 || strcmp(name, "_fini_array") == 0)
            continue;
        if (function == table->functions_end || !dladdr((void *)*function, &file))
            die("a kernel has no host code");
        fprintf(stderr, "mock: kernel %s %s %016tx\n", name, file.dli_fname,
                (char *)*function++ - (char *)file.dli_fbase);
    }
    if (function != table->functions_end)
        die("some host code has no kernel");
}

int GOMP_OFFLOAD_load_image(int device, unsigned version, const void *data, struct range **ranges)
{
    (void)device, (void)version;
    struct image *const image = image_of(data);
    const struct host_table *const table = image->table;
    fputs("mock: image\n", stderr);
    for (int i = 0; i < image_count; i++)
        images[i].loaded &= KEEPS_ALL_IMAGES;
    image->loaded = true;
    if (!KEEPS_ALL_IMAGES)
        print_kernels(data, table);

    const ptrdiff_t functions = table->functions_end - table->functions;
    const ptrdiff_t variables = table->variables_end - table->variables;
    /* The last is for libgomp's own variable, which an image may lack. */
    struct range *next = *ranges = calloc((size_t)(functions + variables + 1), sizeof *next);
    if (!next || kernel_count + functions > MAX_KERNELS)
        die("too many kernels");
    for (ptrdiff_t i = 0; i < functions; i++) {
        struct kernel *const kernel = &kernels[kernel_count++];
        *kernel = (struct kernel){table->functions[i], image};
        *next++ = (struct range){(uintptr_t)kernel, (uintptr_t)(kernel + 1)};
    }
    for (ptrdiff_t i = 0; i < variables; i++)
        *next++ = (struct range){table->variables[i].address,
                                 table->variables[i].address + table->variables[i].bytes};
    return (int)(functions + variables + 1);
}

bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const void *data)
{
    (void)device, (void)version;
    const bool was_loaded = image_of(data)->loaded;
    image_of(data)->loaded = false;
    return was_loaded;
}

static _Atomic int running;

void GOMP_OFFLOAD_run(int device, const struct kernel *kernel, void *variables, void **clauses)
{
    (void)device, (void)clauses;
    if (!kernel->image->loaded)
        die("this kernel's image has been replaced");
    fputs("mock: launch\n", stderr);
    /* The host's fallback gives it a fresh state. Integers are not mapped. */
    const uintptr_t code = (uintptr_t)kernel->host_code, argument = (uintptr_t)variables;
    running++;
#pragma omp target if (0)
    ((void (*)(void *))code)((void *)argument);
    running--;
}

int omp_is_initial_device(void)
{
    return !running;
}

int32_t omp_is_initial_device_(void)
{
    return !running;
}

/* In place of OpenACC's half of a plugin. */
int acc_get_num_devices(int type)
{
    return type == TYPE;
}

const char *GOMP_OFFLOAD_get_name(void)
{
    return "mock";
}

unsigned GOMP_OFFLOAD_get_caps(void)
{
    return 4; /* OpenMP, and no host code */
}

int GOMP_OFFLOAD_get_type(void)
{
    return TYPE;
}

int GOMP_OFFLOAD_get_num_devices(void)
{
    return 1;
}

bool GOMP_OFFLOAD_init_device(int device)
{
    return device == 0;
}

bool GOMP_OFFLOAD_fini_device(int device)
{
    return device == 0;
}

void *GOMP_OFFLOAD_alloc(int device, size_t bytes)
{
    void *block = NULL;
    return device == 0 && posix_memalign(&block, 256, bytes) == 0 ? block : NULL;
}

bool GOMP_OFFLOAD_free(int device, void *block)
{
    free(block);
    return device == 0;
}

bool GOMP_OFFLOAD_dev2dev(int device, void *dst, const void *src, size_t bytes)
{
    memmove(dst, src, bytes);
    return device == 0;
}

__typeof__(GOMP_OFFLOAD_dev2dev) GOMP_OFFLOAD_host2dev
    __attribute__((alias("GOMP_OFFLOAD_dev2dev")));
__typeof__(GOMP_OFFLOAD_dev2dev) GOMP_OFFLOAD_dev2host
    __attribute__((alias("GOMP_OFFLOAD_dev2dev")));

/* Since libgomp 16. */
bool GOMP_OFFLOAD_memset(int device, void *start, int byte, size_t bytes)
{
    memset(start, byte, bytes);
    return device == 0;
}
