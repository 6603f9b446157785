#ifndef FERRY_TRANSFER_PASS_RUN_H
#define FERRY_TRANSFER_PASS_RUN_H

#include "formula/pass.h"

/* Runs a pass in its device's shape, and blocks until it is done. */
ferry_status pass_run(const struct pass *pass);

#endif
