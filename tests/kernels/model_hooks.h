/* What kernels/gpu/access.h includes in place of its own accesses. model.c defines these. */
#ifndef FERRY_TESTS_KERNELS_MODEL_HOOKS_H
#define FERRY_TESTS_KERNELS_MODEL_HOOKS_H

static bool model_branch(bool taken);
static void model_barrier(void);
static void model_cell(uint32_t offset, int bytes);
static word load(uintptr_t address, int unit);
static void store(uintptr_t address, int unit, word value);

#define ACTIVE       model_branch
#define TEAM_BARRIER model_barrier
#define WATCH_CELL   model_cell

#endif
