/* The public questions about devices, and their reset. */
#include "runtime/device.h"
#include "api/plan.h"
#include "core/entry.h"
#include "core/ranks.h"
#include "memory/memory.h"
#include "runtime/raw_memory.h"
#include "stream/stream.h"

#include <stdlib.h>

int ferry_default_device(void)
{
    /* Asking makes this a thread of the runtime's, whose end Ferry must see. A bad setting is
       reported by the next call. */
    (void)enter(__func__);
    return device_default();
}

ferry_status ferry_device_count(int *count)
{
    TRY(enter(__func__));
    NEED(count);
    *count = device_count();
    return device_check_count();
}

static int64_t vector_bytes(int device)
{
    static const int64_t of_isa[] = {[ISA_BASE] = 16, [ISA_AVX2] = 32, [ISA_AVX512] = 64};
    const enum shape_kind shape = device_shape(device);
    return shape == SHAPE_CPU ? of_isa[settings.isa] : shape == SHAPE_GPU ? 16 : 0;
}

ferry_status ferry_device_get(int device, int key, int64_t *value)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    NEED(value);
    switch (key) {
    case FERRY_DEVICE_KIND:
        *value = device_kind(device);
        return FERRY_OK;
    case FERRY_DEVICE_HAS_PINNED:
        *value = raw_memory_is_pinned(device);
        return FERRY_OK;
    case FERRY_DEVICE_HAS_UNIFIED:
        *value = raw_memory_has_unified(device);
        return FERRY_OK;
    case FERRY_DEVICE_VECTOR_BYTES:
        *value = vector_bytes(device);
        return FERRY_OK;
    case FERRY_DEVICE_SHAPE:
        *value = device_shape(device);
        return FERRY_OK;
    case FERRY_DEVICE_RUNTIME:
        *value = device_runtime();
        return FERRY_OK;
    default:
        return FAIL(FERRY_ERR_ARGUMENT, "key is %d, which is no FERRY_DEVICE_ key", key);
    }
}

const char *ferry_device_name(int device)
{
    static const char *const names[] = {
        [FERRY_KIND_HOST] = "host",
        [FERRY_KIND_CPU] = "CPU offload device",
        [FERRY_KIND_NVIDIA] = "NVIDIA GPU",
        [FERRY_KIND_AMD] = "AMD GPU",
        [FERRY_KIND_UNKNOWN] = "offload device of unknown make",
    };
    (void)enter(__func__);
    if (device < FERRY_HOST || device >= device_count() || process_was_forked())
        return "no such device";
    return names[device_kind(device)];
}

ferry_status ferry_counter_get(int device, int key, int64_t *value)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    NEED(value);
    return counter_read(device, key, value);
}

ferry_status ferry_device_reset(int device)
{
    TRY(enter(__func__));
    TRY(device_check("device", device));
    TRY(memory_check_release(device));
    struct failure held = {0};
    TRY(streams_release_device(device, &held));
    plans_release_device(device);
    failure_keep_first(&held, memory_release_device(device));
    return failure_raise(&held);
}

ferry_status ferry_device_for_rank(int *device)
{
    TRY(enter(__func__));
    NEED(device);
    TRY(device_check_count());
    const struct ranks ranks = launcher_ranks();
    const int count = device_count();
    if (ranks.bad_variable)
        return FAIL(FERRY_ERR_SETTING, "%s is \"%.100s\", which is no rank", ranks.bad_variable,
                    getenv(ranks.bad_variable));
    /* Rank 0 is the first of its node, wherever the others are. */
    if (ranks.local == NO_RANK && ranks.global > 0 && count > 1)
        return FAIL(FERRY_ERR_SETTING,
                    "%s is %d, but the launcher gives no rank within the node to choose one of %d "
                    "devices by; set FERRY_LOCAL_RANK, or ask MPI_Comm_split_type",
                    ranks.global_variable, ranks.global, count);
    *device = ranks.local == NO_RANK || count == 0 ? device_default() : ranks.local % count;
    return FERRY_OK;
}
