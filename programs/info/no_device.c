/* Why there is no device. */
#include "info/info.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static bool loads(const char *library)
{
    return dlopen(library, RTLD_LAZY) != NULL;
}

static void mention_variable(const char *name)
{
    if (getenv(name))
        printf("  - %s is set to \"%s\", which may hide the GPUs.\n", name, getenv(name));
}

static void list_nvidia_causes(void)
{
    mention_variable("CUDA_VISIBLE_DEVICES");
    if (loads(FERRY_LIBGOMP ? "libcuda.so.1" : "libcuda.so"))
        puts("  - The NVIDIA driver is there, but this job has no GPU, or its architecture is not\n"
             "    among the targets. See: nvidia-smi --query-gpu=compute_cap --format=csv");
    else if (loads("libcuda.so.1"))
        puts("  - The NVIDIA driver is libcuda.so.1 here, and the runtime opens only libcuda.so.\n"
             "    Make a link of that name in a folder on LD_LIBRARY_PATH.");
    else
        puts("  - There is no NVIDIA driver (libcuda.so). Is this a login node, or a container\n"
             "    that was given no GPU?");
}

/* ROCm's calls that list a GPU's instruction sets. Its handles are structs of one word. */
typedef int hsa_visitor(uint64_t handle, void *context);

struct rocm {
    int (*list_isas)(uint64_t agent, hsa_visitor *visit, void *context);
    int (*ask_isa)(uint64_t isa, int key, void *value);
    char first[64], last[64]; /* of the agent being visited */
    char said[64];
};

static int note_isa(uint64_t isa, void *context)
{
    enum { NAME_LENGTH, NAME };
    struct rocm *const rocm = context;
    char name[256] = "";
    uint32_t length;
    if (rocm->ask_isa(isa, NAME_LENGTH, &length) || length >= sizeof name ||
        rocm->ask_isa(isa, NAME, name))
        return 0;
    /* As in "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-". */
    const char *const processor = strstr(name, "gfx");
    if (!processor)
        return 0;
    (void)snprintf(rocm->last, sizeof rocm->last, "%.*s", (int)strcspn(processor, ":"), processor);
    if (!*rocm->first)
        memcpy(rocm->first, rocm->last, sizeof rocm->first);
    return 0;
}

static bool is_target(const char *processor)
{
    const size_t length = strlen(processor);
    for (const char *at = ferry_build_targets(); (at = strstr(at, processor)); at += length)
        if (!isalnum((unsigned char)at[length]))
            return true;
    return false;
}

static int describe_agent(uint64_t agent, void *context)
{
    struct rocm *const rocm = context;
    *rocm->first = '\0';
    (void)rocm->list_isas(agent, note_isa, rocm);
    if (!*rocm->first || strcmp(rocm->first, rocm->said) == 0)
        return 0;
    memcpy(rocm->said, rocm->first, sizeof rocm->said);
    printf("  - ROCm's GPU is a %s, which is %samong the targets.\n", rocm->first,
           is_target(rocm->first) ? "" : "not ");
#if FERRY_LIBOMP && defined(__clang__) && __clang_major__ < 20
    if (strcmp(rocm->first, rocm->last) != 0)
        printf("  - ROCm lists several instruction sets for it, as it does for an MI300 since 6.4, "
               "and\n"
               "    LLVM %d keeps only the last, %s. Build Ferry with LLVM 20 or later.\n",
               __clang_major__, rocm->last);
#endif
    return 0;
}

/* False if ROCm shows none. */
static bool describe_amd_gpus(const char *name)
{
    void *const library = dlopen(name, RTLD_LAZY);
    if (!library)
        return false;
    int (*const start)(void) = dlsym(library, "hsa_init");
    int (*const list_agents)(hsa_visitor *, void *) = dlsym(library, "hsa_iterate_agents");
    struct rocm rocm = {.list_isas = dlsym(library, "hsa_agent_iterate_isas"),
                        .ask_isa = dlsym(library, "hsa_isa_get_info_alt")};
    if (start && list_agents && rocm.list_isas && rocm.ask_isa && start() == 0)
        (void)list_agents(describe_agent, &rocm);
    return *rocm.said;
}

static void list_amd_causes(void)
{
    const char *const rocm = FERRY_LIBGOMP ? "libhsa-runtime64.so.1" : "libhsa-runtime64.so";
    mention_variable("ROCR_VISIBLE_DEVICES");
    if (describe_amd_gpus(rocm))
        return;
    if (access("/dev/kfd", F_OK) != 0)
        puts("  - There is no AMD driver (/dev/kfd). Is this a login node, or a container that\n"
             "    was given no GPU?");
    else if (access("/dev/kfd", R_OK | W_OK) != 0)
        puts("  - You may not open /dev/kfd. Join the group that owns it.");
    else if (!loads(rocm))
        puts("  - libhsa-runtime64.so is not found. Add ROCm's lib folder to LD_LIBRARY_PATH.");
    else
        puts("  - ROCm is there, but this job has no GPU. See: rocminfo");
}

void explain_no_device(void)
{
    if (built_for("host")) {
        puts("\nThis build is for the host only. For a GPU, configure it with --with-offload.");
        return;
    }
    puts("\nNO DEVICE: programs will run on the host. Likely causes:");
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    if (policy && strcasecmp(policy, "disabled") == 0)
        puts("  - OMP_TARGET_OFFLOAD is set to disabled.");
    else if (FERRY_GOMP_DEVICE)
        puts("  - libgomp did not take the plugins in the folder ferry/ beside the library.");
    else if (built_for("cpu"))
        puts("  - The libomptarget that was loaded is not that of the Clang that built Ferry.");
    else if (FERRY_RUNTIME_GNU)
        puts("  - libgomp's plugin for this make of GPU is not installed; or it also sees a GPU\n"
             "    of another make, which CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES can hide.");
    if (built_for("nvidia"))
        list_nvidia_causes();
    if (built_for("amd"))
        list_amd_causes();
}
