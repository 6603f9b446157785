/* GCC lists each file's `declare target` variables in a section, which only the section headers
   name. Those are not loaded, so they are read from the file. */
#include "runtime/declared.h"

#include "core/cancel.h"
#include "core/error.h"

#if FERRY_GOMP_DEVICE
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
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

/* Each file's list, in memory. They are read again only when a file has been loaded or unloaded. */
struct lists {
    unsigned long long changes;
    size_t count;
    struct range *list;
};

static int add_list(struct dl_phdr_info *file, size_t size, void *context)
{
    struct lists *const lists = context;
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
    struct range *const longer = realloc(lists->list, (lists->count + 1) * sizeof list);
    if (!longer)
        return 1;
    lists->list = longer;
    longer[lists->count++] = list;
    return 0;
}

/* A Fortran descriptor or a struct has its pointers among other words. A large variable is taken
   for an array of numbers, and only its start is read. */
static bool points_into(struct range variable, struct range host)
{
    enum { MOST_BYTES = 16 << 10 };
    if (variable.start % sizeof(uintptr_t))
        return false;
    const uint64_t bytes = variable.bytes < MOST_BYTES ? variable.bytes : MOST_BYTES;
    const uintptr_t *const words = (const uintptr_t *)variable.start;
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        if (words[i] - host.start < host.bytes)
            return true;
    return false;
}

struct search {
    struct range host;
    const char *relation; /* of the range to a declared variable, if it has one */
    bool lacks_memory;
};

/* It runs under the loader's lock, which also guards `lists`. */
static int search_lists(struct dl_phdr_info *first_file, size_t size, void *context)
{
    (void)size;
    static struct lists lists;
    struct search *const search = context;
    const struct range host = search->host;
    const unsigned long long changes = first_file->dlpi_adds + first_file->dlpi_subs;
    if (lists.changes != changes) {
        lists.count = 0;
        search->lacks_memory = dl_iterate_phdr(add_list, &lists);
        lists.changes = search->lacks_memory ? 0 : changes;
    }
    for (size_t file = 0; file < lists.count; file++)
        for (size_t i = 0; i < lists.list[file].bytes / sizeof host; i++) {
            struct range variable = ((const struct range *)lists.list[file].start)[i];
            variable.bytes &= INT64_MAX; /* the top bit marks a `link` variable */
            if (variable.start < host.start + host.bytes &&
                host.start < variable.start + variable.bytes)
                search->relation = "is a `declare target` variable";
            else if (points_into(variable, host))
                search->relation = "is allocated to, or the target of, a `declare target` variable";
        }
    return 1;
}

ferry_status declared_check(const char *host, size_t bytes)
{
    struct search search = {.host = {(uintptr_t)host, bytes}};
    const int before = cancel_hold();
    (void)dl_iterate_phdr(search_lists, &search);
    cancel_restore(before);
    if (search.lacks_memory)
        return FAIL(FERRY_ERR_MEMORY, "no host memory to list the `declare target` variables");
    if (search.relation)
        return FAIL(FERRY_ERR_UNSUPPORTED,
                    "host, %zu bytes at %p, %s, and on GCC's CPU devices a routine would use the "
                    "host's and not the mapped copy; leave the directive out, and pass the "
                    "variable to the routines that use it",
                    bytes, (const void *)host, search.relation);
    return FERRY_OK;
}
#else
ferry_status declared_check(const char *host, size_t bytes)
{
    (void)host, (void)bytes;
    return FERRY_OK;
}
#endif
