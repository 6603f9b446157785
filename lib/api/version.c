#include <ferry/base.h>

int ferry_version(void)
{
    return FERRY_VERSION;
}

const char *ferry_build_targets(void)
{
    return FERRY_TARGETS;
}
