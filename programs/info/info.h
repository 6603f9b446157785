/* The parts of ferry-info. */
#ifndef FERRY_TOOLS_INFO_H
#define FERRY_TOOLS_INFO_H

#include <ferry.h>

#include <stdbool.h>
#include <string.h>

static inline bool built_for(const char *target)
{
    return strstr(ferry_build_targets(), target) != NULL;
}

/* Lists the likely causes. */
void explain_no_device(void);

/* Lists the device images in a program or library. False if they cannot work beside Ferry's. */
bool check_images(const char *path);

#endif
