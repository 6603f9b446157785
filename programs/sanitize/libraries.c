#include "sanitize/libraries.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "sanitize/tool.h"

/* How their files' names start. */
static const char *const names[LIBRARIES] = {
    [LIBFERRY] = "libferry.so",
    [LIBOMPTARGET] = "libomptarget.so",
    [LIBOMP] = "libomp.so",
    [LIBGOMP] = "libgomp.so",
    [THIS_LIBRARY] = "libferry-sanitize.so",
    "libferry-fortran.so",
    "libferry-gomp-device.so",
    "libgomp-plugin-nvptx.so",
    "libgomp-plugin-gcn.so",
    "libc.so",
    "libpthread.so",
    "libgfortran.so",
    "libstdc++.so",
    "libffi.so",
};

struct code_range library_code[LIBRARIES];
_Atomic bool stacks_hold_code, heap_is_plain;
static const char *_Atomic paths[LIBRARIES];

static int look_at_file(struct dl_phdr_info *file, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *const slash = strrchr(file->dlpi_name, '/');
    const char *const name = slash ? slash + 1 : file->dlpi_name;
    int library = LIBRARIES - 1;
    while (library > USERS_CODE && strncmp(name, names[library], strlen(names[library])) != 0)
        library--;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &file->dlpi_phdr[i];
        if (segment->p_type == PT_GNU_STACK && (segment->p_flags & PF_X))
            stacks_hold_code = true;
        if (library != USERS_CODE && segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            paths[library] = file->dlpi_name;
            library_code[library].start = file->dlpi_addr + segment->p_vaddr;
            library_code[library].bytes = segment->p_memsz;
        }
    }
    return 0;
}

void find_libraries(void)
{
    dl_iterate_phdr(look_at_file, NULL);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((weak)) void __sanitizer_set_report_path(const char *path);

__attribute__((constructor)) static void survey_process(void)
{
    find_libraries();
    heap_is_plain =
        !__sanitizer_set_report_path && is_in_library(THIS_LIBRARY, dlsym(RTLD_DEFAULT, "malloc"));
}

enum library library_of(const void *address)
{
    for (int library = LIBFERRY; library < LIBRARIES; library++)
        if (is_in_library((enum library)library, address))
            return (enum library)library;
    return USERS_CODE;
}

static void *look_up(void *scope, const char *name, const char *version)
{
    return version ? dlvsym(scope, name, version) : dlsym(scope, name);
}

void *find_hidden(enum library library, const char *name, const char *version)
{
    find_libraries();
    void *found = look_up(RTLD_NEXT, name, version);
    void *const scope =
        !found && paths[library] ? dlopen(paths[library], RTLD_LAZY | RTLD_NOLOAD) : NULL;
    found = scope ? look_up(scope, name, version) : found;
    if (!found)
        violation("the program calls %s, but %s is not loaded", name, names[library]);
    return found;
}
