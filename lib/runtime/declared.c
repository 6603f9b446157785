/* GCC lists each file's `declare target` variables in a section, which only the section headers
   name. Those are not loaded, so they are read from the file. */
#include "runtime/declared.h"

#include "core/error.h"

#if FERRY_GOMP_DEVICE
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct range {
    uintptr_t start;
    uint64_t bytes;
};

static int holds_as_data(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    const struct range *const range = context;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *const segment = &file->dlpi_phdr[i];
        const uint64_t offset = range->start - (file->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) && offset < segment->p_memsz &&
            range->bytes <= segment->p_memsz - offset)
            return 1;
    }
    return 0;
}

static bool read_at(int descriptor, uint64_t offset, void *out, size_t bytes)
{
    return pread(descriptor, out, bytes, (off_t)offset) == (ssize_t)bytes;
}

static bool find_list(int descriptor, Elf64_Shdr *section)
{
    static const char wanted[] = ".gnu.offload_vars";
    char name[sizeof wanted];
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!read_at(descriptor, 0, &header, sizeof header) ||
        !read_at(descriptor, header.e_shoff + header.e_shstrndx * sizeof names, &names,
                 sizeof names))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++)
        if (read_at(descriptor, header.e_shoff + i * sizeof names, section, sizeof names) &&
            (section->sh_flags & SHF_WRITE) &&
            read_at(descriptor, names.sh_offset + section->sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return true;
    return false;
}

static int declares(struct dl_phdr_info *file, size_t size, void *context)
{
    const struct range *const host = context;
    const char *const path = *file->dlpi_name ? file->dlpi_name : "/proc/self/exe";
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    Elf64_Shdr section;
    const bool found = find_list(descriptor, &section);
    (void)close(descriptor);
    if (!found)
        return 0;

    /* The file may have changed since it was loaded. */
    struct range list = {file->dlpi_addr + section.sh_addr, section.sh_size};
    if (!holds_as_data(file, size, &list))
        return 0;
    const struct range *const variables = (const struct range *)list.start;
    for (size_t i = 0; i < list.bytes / sizeof *variables; i++) {
        const bool is_link = variables[i].bytes >> 63; /* which clauses map like any other */
        if (!is_link && variables[i].start < host->start + host->bytes &&
            host->start < variables[i].start + variables[i].bytes)
            return 1;
    }
    return 0;
}

ferry_status declared_check(const char *host, size_t bytes)
{
    struct range range = {(uintptr_t)host, bytes};
    if (dl_iterate_phdr(holds_as_data, &range) && dl_iterate_phdr(declares, &range))
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "host, %zu bytes at %p, is a `declare target` variable, and on GCC's CPU "
                    "devices a region would use the host's and not the mapped copy; leave the "
                    "directive out, and pass the variable to the routines that use it",
                    bytes, (const void *)host);
    return FERRY_OK;
}
#else
ferry_status declared_check(const char *host, size_t bytes)
{
    (void)host, (void)bytes;
    return FERRY_OK;
}
#endif
