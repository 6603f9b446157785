/* --with-runtime=standard adds nothing. */
#include "runtime/extensions.h"

const struct extensions extensions = {0};
