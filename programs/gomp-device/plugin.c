/* What libgomp 12 to 16 looks for in a plugin. GCC installs no header for it. */
#include "gomp-device/device.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static bool libgomp_has(const char *routine)
{
    void *const libgomp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const bool found = libgomp && dlsym(libgomp, routine);
    if (libgomp)
        dlclose(libgomp);
    return found;
}

/* It must equal that of the libgomp in this process, which a newer GCC may have installed. */
unsigned GOMP_OFFLOAD_version(void)
{
    return libgomp_has("GOMP_target_map_indirect_ptr") ? 3 /* 14 to 16 */
           : libgomp_has("omp_get_mapped_ptr")         ? 2 /* 13 */
                                                       : 1;
}

const char *GOMP_OFFLOAD_get_name(void)
{
    return "ferry-cpu";
}

unsigned GOMP_OFFLOAD_get_caps(void)
{
    enum { NATIVE_EXECUTION = 1 << 1, OPENMP = 1 << 2 };
    return NATIVE_EXECUTION | OPENMP;
}

/* No compiler gives an image this type, so none is ever loaded. */
int GOMP_OFFLOAD_get_type(void)
{
    return INT_MAX;
}

/* libgomp 12 passes no argument. Later ones pass the program's `requires` clauses, and take -1 for
   devices that cannot meet them. */
int GOMP_OFFLOAD_get_num_devices(unsigned required)
{
    enum { UNIFIED_ADDRESS = 0x10 };
    if (GOMP_OFFLOAD_version() > 1 && (required & ~(unsigned)UNIFIED_ADDRESS))
        return -1;
    return ferry_gomp_device_offer();
}

bool GOMP_OFFLOAD_init_device(int device)
{
    (void)device;
    return true;
}

bool GOMP_OFFLOAD_fini_device(int device)
{
    (void)device;
    return true;
}

/* These two must exist, and are never called. Their arguments differ between versions. */
int GOMP_OFFLOAD_load_image(void)
{
    return -1;
}

bool GOMP_OFFLOAD_unload_image(void)
{
    return false;
}

void *GOMP_OFFLOAD_alloc(int device, size_t bytes)
{
    return ferry_gomp_device_alloc(device, bytes);
}

bool GOMP_OFFLOAD_free(int device, void *block)
{
    ferry_gomp_device_free(device, block);
    return true;
}

bool GOMP_OFFLOAD_host2dev(int device, void *dst, const void *src, size_t bytes)
{
    ferry_gomp_device_copy(dst, device, src, GOMP_DEVICE_HOST, bytes);
    return true;
}

bool GOMP_OFFLOAD_dev2host(int device, void *dst, const void *src, size_t bytes)
{
    ferry_gomp_device_copy(dst, GOMP_DEVICE_HOST, src, device, bytes);
    return true;
}

bool GOMP_OFFLOAD_dev2dev(int device, void *dst, const void *src, size_t bytes)
{
    ferry_gomp_device_copy(dst, device, src, device, bytes);
    return true;
}

struct fill {
    void *start;
    int byte;
    size_t bytes;
};

static void fill_region(void *variables)
{
    const struct fill *const fill = variables;
    memset(fill->start, fill->byte, fill->bytes);
}

/* Since libgomp 16. It is a region, as only those and copies may touch a device's memory. */
bool GOMP_OFFLOAD_memset(int device, void *start, int byte, size_t bytes)
{
    ferry_gomp_device_run(device, fill_region, &(struct fill){start, byte, bytes}, 0);
    return true;
}

/* `clauses` ends with NULL. Each is a key, with its value in the high bits or in the next word. */
static int thread_limit_among(void *const *clauses)
{
    enum { VALUE_FOLLOWS = 1 << 7, THREAD_LIMIT = 2 << 8, KEY_BITS = 16 };
    while (clauses && *clauses) {
        const intptr_t word = (intptr_t)*clauses++;
        const intptr_t value = word & VALUE_FOLLOWS ? (intptr_t)*clauses++ : word >> KEY_BITS;
        if (((uint16_t)word & ~VALUE_FOLLOWS) == THREAD_LIMIT)
            return value < 0 ? 0 : value < INT_MAX ? (int)value : INT_MAX;
    }
    return 0;
}

/* There is no GOMP_OFFLOAD_async_run, so libgomp runs a `nowait` region at once. */
void GOMP_OFFLOAD_run(int device, void *region, void *variables, void **clauses)
{
    ferry_gomp_device_run(device, (void (*)(void *))region, variables, thread_limit_among(clauses));
}
