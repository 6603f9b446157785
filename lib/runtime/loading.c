#include "runtime/loading.h"

#include "core/count.h"
#include "runtime/imports.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static _Thread_local bool holds_gate;
static atomic_bool is_forbidden;

static void note_issuer(const struct loaded_file *file, void *found)
{
    const char *const slash = strrchr(file->name, '/');
    if (!file_holds(file, &gate) && !(slash && strcmp(slash + 1, KERNEL_FILE) == 0))
        *(bool *)found = true;
}

static bool others_issue_constructs(void)
{
    static const char *const calls[] = {"__tgt_target", "__tgt_interop", "omp_target_",
                                        "omp_get_mapped_ptr", "llvm_omp_target_"};
    static _Atomic uint64_t latest; /* twice the version of the loaded files, plus the answer */
    const uint64_t version = loaded_files_version(), known = latest;
    if (known / 2 == version)
        return known % 2;
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        each_importer(calls[i], note_issuer, &found);
    latest = 2 * version + found;
    return found;
}

const char *loading_obstacle(bool insists)
{
    if (FERRY_ONE_IMAGE)
        return "libgomp holds only one image for an AMD GPU; use FERRY_RECORD";
    if (insists || (FERRY_LIBGOMP && FERRY_OFFLOAD_NVIDIA))
        return NULL;
    if (!FERRY_LIBOMP || FERRY_OFFLOAD_CUSTOM)
        return "it is not known whether this runtime can load device code safely; use FERRY_RECORD";
    if (others_issue_constructs())
        return "the program has target constructs of its own, beside which LLVM cannot load device "
               "code safely; use FERRY_RECORD";
    return is_forbidden ? "a task stream has queued an update, beside which LLVM cannot load "
                          "device code safely; use FERRY_RECORD"
                        : NULL;
}

bool loading_begin(bool waits)
{
    return holds_gate = (waits ? pthread_rwlock_wrlock : pthread_rwlock_trywrlock)(&gate) == 0;
}

void loading_end(void)
{
    construct_end(&(bool){true});
}

void loading_forbid(void)
{
    is_forbidden = true;
}

bool construct_begin(void)
{
    if (holds_gate)
        return false;
    return holds_gate = pthread_rwlock_rdlock(&gate) == 0;
}

void construct_end(const bool *began)
{
    if (!*began)
        return;
    holds_gate = false;
    pthread_rwlock_unlock(&gate);
}
