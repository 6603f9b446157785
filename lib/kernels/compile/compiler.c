#include "kernels/compile/compiler.h"

#include "core/count.h"
#include "core/fp_state.h"
#include "core/settings.h"
#include "emitted/command.h"
#include "kernels/compile/child.h"
#include "kernels/compile/recorded.h"
#include "runtime/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

__attribute__((format(printf, 2, 3))) static bool fail(struct compilation *compilation,
                                                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(compilation->cause, sizeof compilation->cause, format, arguments);
    va_end(arguments);
    return false;
}

struct path {
    char text[PATH_MAX];
};

/* A path that is too long becomes one that cannot be opened. */
static struct path path_in(const char *folder, const char *inner, const char *name)
{
    struct path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s%s", folder, inner, name) >= PATH_MAX)
        path.text[0] = '\0';
    return path;
}

static bool write_file(struct path path, const char *first, const char *second)
{
    FILE *const file = fopen(path.text, "wxe");
    const bool is_written = file && fputs(first, file) >= 0 && fputs(second, file) >= 0;
    return file && fclose(file) == 0 && is_written;
}

static bool write_sources(struct compilation *compilation)
{
    const char *const folder = compilation->folder;
    bool is_written =
        mkdir(path_in(folder, "ferry", "").text, 0700) == 0 &&
        mkdir(path_in(folder, "ferry/private", "").text, 0700) == 0 &&
        write_file(path_in(folder, "", "kernel.c"), kernels_heading, compilation->text);
    for (const char *const *file = private_files; is_written && *file; file += 2)
        is_written = write_file(path_in(folder, "ferry/private/", file[0]), file[1], "");
    return is_written ||
           fail(compilation, "cannot write in %s: %s", settings.temporary_folder, strerror(errno));
}

const char *compiler_command(void)
{
    return settings.compiler ? settings.compiler : KERNEL_CC;
}

static char absence[CAUSE_BYTES];

static void look_for_compiler(void)
{
    const char *const name = compiler_command() + strspn(compiler_command(), " \t\n");
    struct path path;
    (void)snprintf(path.text, sizeof path.text, "%.*s", (int)strcspn(name, " \t\n"), name);
    if (strchr(path.text, '/') && access(path.text, X_OK) != 0)
        (void)snprintf(absence, sizeof absence, "cannot start %.200s: %s", path.text,
                       strerror(errno));
}

const char *compiler_absence(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_compiler);
    return *absence ? absence : NULL;
}

/* The compiler's. The first entry is set for each run, so that its own files go in the folder too.
 */
static char **environment;

extern char **environ; // NOLINT(readability-redundant-declaration): only glibc declares it

/* The compiler is not the program, so it gets none of the program's preloaded libraries. */
bool compiler_open(void)
{
    static const char *const dropped[] = {"TMPDIR=", "LD_PRELOAD=", "CCACHE_DISABLE="};
    size_t count = 0, bytes = 0, kept = 1;
    for (; environ && environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    free((void *)environment);
    environment = (char **)calloc((count + 3) * sizeof *environment + bytes, 1);
    if (!environment)
        return false;
    environment[kept++] = "CCACHE_DISABLE=1";
    char *text = (char *)(environment + count + 3);
    for (size_t i = 0; i < count; i++) {
        bool is_kept = true;
        for (size_t k = 0; k < COUNT_OF(dropped); k++)
            is_kept &= strncmp(environ[i], dropped[k], strlen(dropped[k])) != 0;
        if (is_kept)
            text = stpcpy(environment[kept++] = text, environ[i]) + 1;
    }
    return true;
}

enum { MAX_WORDS = 256 };

/* There is no shell, so only blanks part the words. */
static char **split_into(char **word, char *const *end, char *text)
{
    char *rest = NULL;
    for (char *next = strtok_r(text, " \t\n", &rest); next && word < end;
         next = strtok_r(NULL, " \t\n", &rest))
        *word++ = next;
    return word;
}

static const char *flags_for(enum skeleton skeleton)
{
    static const char *const vectors[] = {"", KERNEL_AVX2_FLAGS, KERNEL_AVX512_FLAGS};
    return has_regions(skeleton)      ? KERNEL_OFFLOAD_FLAGS
           : skeleton == SKELETON_GPU ? KERNEL_OPENMP_FLAGS
                                      : vectors[settings.isa];
}

static enum child_end run_compiler(const struct compilation *compilation, const char *log)
{
    const char *const folder = compilation->folder;
    struct path source = path_in(folder, "", "kernel.c"), made = path_in(folder, "", KERNEL_FILE);
    char command[2 * PATH_MAX], temporary[PATH_MAX + 8], libraries[] = KERNEL_LIBRARIES;
    (void)snprintf(command, sizeof command,
                   "%.4000s -std=gnu11 -O2 -w -fPIC -shared -fopenmp-simd -DFERRY_KERNEL_ALONE=%d "
                   "-DFERRY_KERNEL_ISA=%d %s",
                   compiler_command(), compilation->skeleton, settings.isa,
                   flags_for(compilation->skeleton));
    (void)snprintf(temporary, sizeof temporary, "TMPDIR=%s", folder);
    char *const files[] = {"-I", compilation->folder, source.text, "-o", made.text};
    char *words[2 * MAX_WORDS] = {NULL};
    char **word = split_into(words, words + MAX_WORDS, command);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        *word++ = files[i];
    split_into(word, word + MAX_WORDS / 2, libraries);
    environment[0] = temporary;
    const enum child_end end = child_run(&(struct child){words, environment, folder, log});
    environment[0] = NULL;
    return end;
}

/* The first line that has the word "error", or else the last. */
static bool fail_as_logged(struct compilation *compilation, const char *log)
{
    char line[CAUSE_BYTES / 2] = "it printed nothing";
    FILE *const file = fopen(log, "re");
    while (file && fgets(line, sizeof line, file) && !strstr(line, "error")) {
    }
    if (file)
        (void)fclose(file);
    return fail(compilation, "%.100s failed: %.*s", compiler_command(), (int)strcspn(line, "\n"),
                line);
}

static bool compile(struct compilation *compilation)
{
    const struct path log = path_in(compilation->folder, "", "log");
    switch (run_compiler(compilation, log.text)) {
    case CHILD_SUCCEEDED:
        return true;
    case CHILD_NOT_STARTED:
        return fail(compilation, "cannot start %.200s: %s", compiler_command(), strerror(errno));
    case CHILD_TOO_SLOW:
        return fail(compilation, "%.200s did not end within %d s", compiler_command(),
                    COMPILER_SECONDS);
    default:
        return fail_as_logged(compilation, log.text);
    }
}

static bool make_folder(struct compilation *compilation)
{
    char *const folder = strdup(path_in(settings.temporary_folder, "", "ferry-XXXXXX").text);
    if (folder && mkdtemp(folder)) {
        compilation->folder = folder;
        return true;
    }
    fail(compilation, "cannot make a folder in %s: %s", settings.temporary_folder, strerror(errno));
    free(folder);
    return false;
}

bool compilation_build(struct compilation *compilation)
{
    const bool is_built =
        make_folder(compilation) && write_sources(compilation) && compile(compilation);
    free(compilation->text);
    compilation->text = NULL;
    if (!is_built)
        compilation_discard(compilation);
    return is_built;
}

const struct kernel_entry *compilation_load(struct compilation *compilation)
{
    /* With some of FERRY_CC's options, loading a file makes the thread flush to zero. */
    const struct fp_state before = fp_save();
    void *const file = dlopen(path_in(compilation->folder, "", KERNEL_FILE).text, RTLD_NOW);
    const struct kernel_entry *const entry = file ? dlsym(file, "ferry_kernel") : NULL;
    fp_restore(before);
    if (!entry)
        fail(compilation, "cannot load the kernel: %s", dlerror());
    compilation_discard(compilation);
    return entry;
}

void compilation_discard(struct compilation *compilation)
{
    if (compilation->folder)
        remove_folder(compilation->folder);
    free(compilation->folder);
    compilation->folder = NULL;
}
