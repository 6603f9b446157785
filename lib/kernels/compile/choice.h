/* Whether a formula's pass runs compiled. A shape gives the same bits either way. */
#ifndef FERRY_KERNELS_COMPILE_CHOICE_H
#define FERRY_KERNELS_COMPILE_CHOICE_H

#include "core/settings.h"
#include "formula/kernel.h"

/* In each of these the kernel may be null, and the pass has its scalars. */

/* Whether a call must give each of its passes to kernel_prepare, before any runs. */
static inline bool kernels_need_preparing(void)
{
    return settings.compile == COMPILE_ALWAYS || settings.record_path;
}

/* Records the kernel and compiles it, as the settings ask. */
ferry_status kernel_prepare(struct kernel *kernel, const struct pass *pass);

/* Gives the pass its code, if there is any, and runs it. */
ferry_status kernel_run(struct kernel *kernel, struct pass *pass,
                        ferry_status (*run)(const struct pass *));

/* Says how the pass would run now, and why. */
void kernel_describe(struct kernel *kernel, const struct pass *pass, char *text, size_t capacity);

#endif
