#include "runtime/imports.h"

#if defined(__linux__) && defined(__ELF__)
#include <link.h>
#include <string.h>

struct imports {
    const Elf64_Sym *symbols;
    const char *names;
    struct {
        const Elf64_Rela *start;
        size_t bytes;
    } relocations[2];
};

/* glibc has added the file's base to these addresses, and musl has not. */
static const void *address_in(const struct dl_phdr_info *file, const Elf64_Dyn *entry)
{
    const uintptr_t address = entry->d_un.d_ptr;
    return (const void *)(address < file->dlpi_addr ? address + file->dlpi_addr : address);
}

static struct imports read_imports(const struct dl_phdr_info *file, const Elf64_Dyn *entry)
{
    struct imports imports = {0};
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            imports.symbols = address_in(file, entry);
        else if (entry->d_tag == DT_STRTAB)
            imports.names = address_in(file, entry);
        else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
            imports.relocations[entry->d_tag == DT_JMPREL].start = address_in(file, entry);
        else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
            imports.relocations[entry->d_tag == DT_PLTRELSZ].bytes = entry->d_un.d_val;
    }
    return imports;
}

static bool has_import(struct imports imports, const char *prefix)
{
    const size_t length = strlen(prefix);
    for (int table = 0; imports.symbols && imports.names && table < 2; table++)
        for (size_t i = 0; i < imports.relocations[table].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Sym *const symbol =
                &imports.symbols[ELF64_R_SYM(imports.relocations[table].start[i].r_info)];
            if (symbol->st_shndx == SHN_UNDEF &&
                strncmp(imports.names + symbol->st_name, prefix, length) == 0)
                return true;
        }
    return false;
}

struct search {
    const char *prefix;
    void (*visit)(const struct loaded_file *, void *);
    void *context;
};

static int search_file(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct search *const search = argument;
    struct loaded_file file = {*info->dlpi_name ? info->dlpi_name : "the program", UINTPTR_MAX, 0};
    bool found = false;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *const segment = &info->dlpi_phdr[i];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            found = has_import(read_imports(info, (const Elf64_Dyn *)start), search->prefix);
        if (segment->p_type == PT_LOAD) { /* these ascend */
            file.start = file.end ? file.start : start;
            file.end = start + segment->p_memsz;
        }
    }
    if (found)
        search->visit(&file, search->context);
    return 0;
}

void each_importer(const char *prefix, void (*visit)(const struct loaded_file *, void *),
                   void *context)
{
    (void)dl_iterate_phdr(search_file, &(struct search){prefix, visit, context});
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

uint64_t loaded_files_version(void)
{
    uint64_t changes = 1;
    (void)dl_iterate_phdr(count_changes, &changes);
    return changes;
}
#else
void each_importer(const char *prefix, void (*visit)(const struct loaded_file *, void *),
                   void *context)
{
    (void)prefix, (void)visit, (void)context;
}

uint64_t loaded_files_version(void)
{
    return 1;
}
#endif
