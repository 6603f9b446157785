#include "runtime/one_image.h"

#if FERRY_ONE_IMAGE
#include "core/error.h"
#include "lib/runtime/device_code.h"
#include "runtime/imports.h"

#include <dlfcn.h>
#include <limits.h>
#include <openacc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

struct host_table {
    const void *const *functions, *const *functions_end;
    const struct variable_slot *variables, *variables_end;
};

/* GCC's constructor and destructor of an image call these. The link sends the library's here. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
typedef void image_call(unsigned version, const struct host_table *table, int type,
                        const void *data);
image_call __wrap_GOMP_offload_register_ver, __real_GOMP_offload_register_ver;
image_call __wrap_GOMP_offload_unregister_ver, __real_GOMP_offload_unregister_ver;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The library's own, for AMD and perhaps for NVIDIA. */
static struct image {
    unsigned version;
    const struct host_table *table;
    int type;
    const void *data;
    bool registered;
} images[2];

static const struct kernel_slots *taken; /* the slots that stand for the library's kernels */
static const char *cure_for_refused;     /* if some were offered, and not taken */
static bool in_use;
static struct failure clash; /* for ever, as the image may have been replaced */

static void set_registered(struct image *image, bool wanted)
{
    if (image->data && image->registered != wanted)
        (wanted ? __real_GOMP_offload_register_ver : __real_GOMP_offload_unregister_ver)(
            image->version, image->table, image->type, image->data);
    image->registered = wanted;
}

static struct image *image_of(int type)
{
    return &images[type == acc_device_radeon];
}

/* The files with an image, other than the library. */
struct others {
    const void *sought;
    bool has_sought;
    int count;
    char names[2][128];
};

static void add_other(const struct loaded_file *file, void *context)
{
    struct others *const others = context;
    if (file_holds(file, images))
        return;
    others->has_sought |= file_holds(file, others->sought);
    const char *const slash = strrchr(file->name, '/');
    (void)snprintf(others->names[others->count++ > 0], sizeof *others->names, "%s",
                   slash ? slash + 1 : file->name);
}

static struct others find_others(const void *sought)
{
    struct others others = {.sought = sought};
    each_importer("GOMP_offload_register", add_other, &others);
    return others;
}

void __wrap_GOMP_offload_register_ver(unsigned version, const struct host_table *table, int type,
                                      const void *data)
{
    *image_of(type) = (struct image){version, table, type, data, false};
    set_registered(image_of(type), type != acc_device_radeon || find_others(NULL).count == 0);
}

void __wrap_GOMP_offload_unregister_ver(unsigned version, const struct host_table *table, int type,
                                        const void *data)
{
    (void)version, (void)table, (void)data;
    set_registered(image_of(type), false);
}

static void take(const struct kernel_slots *slots)
{
    const struct host_table *const table = image_of(acc_device_radeon)->table;
    set_registered(&images[0], false);
    set_registered(&images[1], false);
    for (size_t i = 0; i < slots->function_count; i++)
        slots->functions[i] = table->functions[i];
    for (size_t i = 0; i < slots->variable_count; i++)
        slots->variables[i] = table->variables[i];
    taken = slots;
}

/* The file's own regions must still load, so each row needs an address that no other has. libgomp
   does not compare the size of a variable that is marked as `link`. */
static void leave_unused(const struct kernel_slots *slots)
{
    const uintptr_t link = (uintptr_t)1 << (sizeof link * CHAR_BIT - 1);
    for (size_t i = 0; i < slots->function_count; i++)
        slots->functions[i] = (const void *)&slots->functions[i];
    for (size_t i = 0; i < slots->variable_count; i++)
        slots->variables[i] = (struct variable_slot){&slots->variables[i], link | 1};
}

void ferry_private_offer_slots(const struct kernel_slots *slots)
{
    pthread_mutex_lock(&lock);
    if (slots->checksum != DEVICE_CODE_CHECKSUM)
        cure_for_refused = "it holds the kernels of another build of Ferry, so link it again";
    else if (in_use)
        cure_for_refused = "load it before Ferry's first call on a device";
    else if (!taken && find_others(slots).has_sought)
        take(slots);
    const bool is_taken = taken == slots;
    pthread_mutex_unlock(&lock);

    Dl_info file;
    if (!is_taken)
        leave_unused(slots);
    else if (dladdr(slots, &file)) /* dlclose must not take the kernels away */
        (void)dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static ferry_status judge(struct others others)
{
    if (others.count > 1)
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "%s and %s both have device code, and libgomp holds one image for an AMD GPU; "
                    "link all target regions into one file, as from static libraries",
                    others.names[0], others.names[1]);
    if (others.count == 1 && !taken)
        return FAIL(
            FERRY_ERR_UNSUPPORTED,
            "%s has device code, which displaces Ferry's, as libgomp holds one image for an "
            "AMD GPU; %s",
            others.names[0],
            cure_for_refused ? cure_for_refused
                             : "link it by ferry-offload or ferry-fortran-offload, which "
                               "add Ferry's kernels to it");
    /* The file that held it back may have been closed. */
    set_registered(image_of(acc_device_radeon), !taken);
    return FERRY_OK;
}

ferry_status one_image_check(void)
{
    static _Atomic uint64_t passed;
    const uint64_t version = loaded_files_version();
    if (version == passed)
        return FERRY_OK;
    const bool has_amd = acc_get_num_devices(acc_device_radeon) > 0;
    pthread_mutex_lock(&lock);
    in_use = true;
    if (has_amd && clash.status == FERRY_OK)
        failure_keep_first(&clash, judge(find_others(NULL)));
    const ferry_status status = failure_raise(&clash);
    passed = status == FERRY_OK ? version : 0;
    pthread_mutex_unlock(&lock);
    return status;
}
#endif
