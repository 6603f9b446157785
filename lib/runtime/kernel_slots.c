/* All the host code of libferry-kernels.a. */
#include "runtime/one_image.h"

#if FERRY_ONE_IMAGE
#include "lib/runtime/device_code.h"

/* With no padding, as the link joins each file's rows into one table. */
#define ROWS_OF(table) __attribute__((section(table), aligned(sizeof(void *))))

enum {
    FUNCTIONS = FUNCTION_TABLE_BYTES / sizeof(void *),
    VARIABLES = VARIABLE_TABLE_BYTES / sizeof(struct variable_slot),
};

static const void *functions[FUNCTIONS] ROWS_OF(".gnu.offload_funcs");
static struct variable_slot variables[VARIABLES] ROWS_OF(".gnu.offload_vars");

/* The link asks for this name. It is exported, so that a program with no regions takes nothing
   from the archive if one of its shared libraries has. */
FERRY_VISIBLE const char ferry_private_kernel_slots = 0;

/* GCC's constructor, which registers the image, has no priority and so comes later. */
__attribute__((constructor(101))) static void offer_slots(void)
{
    static const struct kernel_slots slots = {functions, variables, FUNCTIONS, VARIABLES,
                                              DEVICE_CODE_CHECKSUM};
    ferry_private_offer_slots(&slots);
}
#endif
