#include "kernels/compile/recorded.h"

#include "core/cancel.h"
#include "core/error.h"
#include "core/settings.h"
#include "emitted/stamps.h"
#include "formula/emit.h"
#include "kernels/compile/compiler.h"
#include "runtime/context.h"
#include "runtime/device.h"
#include "runtime/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

const char kernels_heading[] = "/* Kernels of formulas, recorded by Ferry. Compile with -O2 and "
                               "the flags of ferry-offload. */\n"
                               "#include <ferry/private/kernels-compile-prelude.h>\n";

/* A kernel is left out if the skeletons have changed, or if the file has it twice. */
ferry_status kernel_source(const struct kernel *kernel, const struct program *program, char **text)
{
    char name[40];
    (void)snprintf(name, sizeof name, "%016" PRIx64 "%016" PRIx64, kernel->key[0], kernel->key[1]);
    size_t bytes = 0;
    *text = NULL;
    FILE *const out = open_memstream(text, &bytes);
    if (out) {
        fprintf(out,
                "\n#if FERRY_KERNEL_FORMAT == %" PRIu32 "U && !defined HAS_%s\n#define HAS_%s\n"
                "#define STEP_NAME k%s\n#define KERNEL_KEY %#" PRIx64 "U, %#" PRIx64 "U\n",
                (uint32_t)FERRY_KERNEL_FORMAT, name, name, name, kernel->key[0], kernel->key[1]);
        emit_kernel(out, program, &kernel->layout, kernel->ratios);
        fprintf(out,
                "#include <ferry/private/kernels-compile-kernel.inc>\n"
                "#elif !defined HAS_%s\nFERRY_KERNEL_IS_FOREIGN(%" PRIu32 "_%s)\n#endif\n",
                name, (uint32_t)FERRY_KERNEL_FORMAT, name);
    }
    if (out && !(ferror(out) | fclose(out)))
        return FERRY_OK;
    free(*text);
    *text = NULL;
    return FAIL(FERRY_ERR_MEMORY, "no host memory for the text of a kernel");
}

static ferry_status refuse_file(const char *cause)
{
    return FAIL(FERRY_ERR_SETTING, "FERRY_RECORD is \"%.200s\": %s", settings.record_path, cause);
}

static bool write_text(int file, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        const ssize_t done = write(file, text, left);
        if (done < 0 && errno != EINTR)
            return false;
        text += done > 0 ? done : 0;
        left -= done > 0 ? (size_t)done : 0;
    }
    return true;
}

/* `old` is all that the file holds. A writer that was killed may have left half a kernel. */
static ferry_status append_to(int file, char *old, const char *text)
{
    static const char ending[] = "\n#endif\n";
    const bool is_new = !*old;
    if (!is_new && strncmp(old, kernels_heading, strlen(kernels_heading)) != 0)
        return refuse_file("the file exists, and is not one that Ferry recorded");
    char *const last = strrchr(old, '\0');
    char *whole = last;
    for (char *start = old; (start = strstr(start + !is_new, "\n#if FERRY_KERNEL_FORMAT"));)
        whole = strstr(start, ending) ? last : start;
    *whole = '\0';
    if (strstr(old, text))
        return FERRY_OK;
    if (ftruncate(file, whole - old) == 0 && write_text(file, is_new ? kernels_heading : "") &&
        write_text(file, text))
        return FERRY_OK;
    const int cause = errno;
    return refuse_file(strerror(ftruncate(file, whole - old) == 0 ? cause : errno));
}

/* The lock is for the other ranks, and for the other threads, which each open the file anew. */
static ferry_status append_under_lock(int file, const char *text)
{
    struct stat facts;
    while (flock(file, LOCK_EX) != 0)
        if (errno != EINTR)
            return refuse_file(strerror(errno));
    if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode))
        return refuse_file("it is not a regular file");
    char *const old = calloc((size_t)facts.st_size + 1, 1);
    const bool is_read = old && pread(file, old, (size_t)facts.st_size, 0) == facts.st_size;
    const ferry_status status =
        !is_read ? refuse_file("the file cannot be read")
        : strlen(old) != (size_t)facts.st_size
            ? refuse_file("the file exists, and is not one that Ferry recorded")
            : append_to(file, old, text);
    free(old);
    (void)flock(file, LOCK_UN); /* a forked child may have the descriptor too */
    return status;
}

ferry_status record_kernel(struct kernel *kernel, const struct program *program)
{
    if (kernel->is_recorded)
        return FERRY_OK;
    char *text;
    TRY(kernel_source(kernel, program, &text));
    const int before = cancel_hold();
    const int file = open(settings.record_path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    const ferry_status status =
        file < 0 ? refuse_file(strerror(errno)) : append_under_lock(file, text);
    if (file >= 0)
        close(file);
    cancel_restore(before);
    free(text);
    kernel->is_recorded = status == FERRY_OK;
    return status;
}

static struct kernel_entry *_Atomic entries;
static const char *_Atomic fault;

void ferry_private_add_kernel(uint32_t build, struct kernel_entry *entry)
{
    if (build != FERRY_KERNEL_BUILD) {
        fault = "the program has kernels that were recorded or compiled for another build of Ferry";
        return;
    }
    /* Its code may be in use from now on, so dlclose must leave it. */
    Dl_info file;
    if (dladdr(entry, &file) && !dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        (void)dlerror(); /* it is the program itself */
    entry->next = entries;
    while (!atomic_compare_exchange_weak(&entries, &entry->next, entry)) {
    }
}

kernel_code *code_in(const struct kernel_entry *entry, enum skeleton skeleton)
{
    return skeleton == SKELETON_CPU     ? entry->cpu[settings.isa]
           : skeleton == SKELETON_PLAIN ? (PLAIN_KERNELS_CAN_RUN ? entry->plain : NULL)
                                        : entry->gpu;
}

bool reaches_devices(const struct kernel_entry *entry, int device)
{
    IN_CONSTRUCT;
    bool reaches = true;
    /* The code is the same for the host and for each device, so one must vouch for it. */
    const int first = device == FERRY_HOST ? device_default() : device;
    for (int each = 0; each < device_count(); each++)
        if ((each == first || device_was_used(each)) && !device_is_lost(each)) {
            context_enter(each);
            reaches &= entry->reaches_device(each);
        }
    return reaches;
}

kernel_code *recorded_code(const struct kernel *kernel, enum skeleton skeleton, int device)
{
    for (const struct kernel_entry *entry = entries; entry; entry = entry->next) {
        if (memcmp(entry->key, kernel->key, sizeof entry->key) != 0 || !code_in(entry, skeleton))
            continue;
        if (!has_regions(skeleton) || reaches_devices(entry, device))
            return code_in(entry, skeleton);
        fault = "the program's recorded kernels have no code for the device";
    }
    return NULL;
}

const char *recorded_fault(void)
{
    return fault;
}
