/* Preloaded into ferry-info: a build for an MI300 that sees no device, and as much of ROCm's
   library as lists one CPU and one GPU. MOCK_ISAS names the GPU's instruction sets, with commas
   between. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int visit(uint64_t handle, void *context);
static char name[256];

const char *ferry_build_targets(void)
{
    return "amd:gfx942";
}

int ferry_device_count(int *count)
{
    *count = 0;
    return 0;
}

int hsa_init(void)
{
    return 0;
}

int hsa_iterate_agents(visit *each, void *context)
{
    const int status = each(0, context);
    return status ? status : each(1, context);
}

int hsa_agent_iterate_isas(uint64_t agent, visit *each, void *context)
{
    int status = 0;
    for (const char *rest = getenv("MOCK_ISAS"); agent == 1 && !status && rest && *rest;) {
        const int length = (int)strcspn(rest, ",");
        (void)snprintf(name, sizeof name, "amdgcn-amd-amdhsa--%.*s", length, rest);
        status = each(1, context);
        rest += length + (rest[length] == ',');
    }
    return status;
}

/* Key 0 is the name's length, and 1 the name, which need not end in a null. */
int hsa_isa_get_info_alt(uint64_t isa, int key, void *value)
{
    (void)isa;
    const uint32_t length = (uint32_t)strlen(name);
    memcpy(value, key ? (const void *)name : &length, key ? length : sizeof length);
    return 0;
}
