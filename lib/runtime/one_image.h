/* libgomp 12 to 16 holds one image for an AMD GPU, and a second replaces the first. So a file that
 * has target regions of its own links libferry-kernels.a, and GCC compiles Ferry's kernels into
 * that file's image. The library then leaves its own image unregistered.
 *
 * libgomp finds a kernel by the address of its host code, which it reads from a table beside the
 * image. The archive has empty slots in that table, and the library fills them with its own
 * addresses. So there is still one Ferry, and no kernel knows which image it is in. */
#ifndef FERRY_RUNTIME_ONE_IMAGE_H
#define FERRY_RUNTIME_ONE_IMAGE_H

#include <ferry/base.h>

/* A row of GCC's table of `declare target` variables. */
struct variable_slot {
    const void *address;
    uintptr_t bytes;
};

/* A library may meet those of an archive of another version, so this layout stays. */
struct kernel_slots {
    const void **functions;
    struct variable_slot *variables;
    size_t function_count, variable_count;
    uint32_t checksum; /* of the device code */
};

/* Before the file registers its image. */
FERRY_API void ferry_private_offer_slots(const struct kernel_slots *slots);

#if FERRY_ONE_IMAGE
/* Before a device is used. Fails if Ferry's kernels are not in the only image. */
ferry_status one_image_check(void);
#else
static inline ferry_status one_image_check(void)
{
    return FERRY_OK;
}
#endif

#endif
