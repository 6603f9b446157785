/* A compiler turns each `target` construct into a call of its runtime, so the functions that a file
   imports tell whose constructs it has. Host OpenMP imports none of these. */
#include "runtime/other_runtime.h"

#include "core/error.h"
#include "runtime/present_table.h"

#if defined(__linux__) && defined(__ELF__)
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static const struct family {
    const char *prefix, *runtime, *compilers, *cure;
} families[] = {
    {"GOMP_target", "libgomp", "GCC", "CC=gcc FC=gfortran"},
    {"__tgt_target", "libomptarget", "Clang", "CC=clang"},
};

enum { FAMILIES = sizeof families / sizeof *families };

struct survey {
    unsigned long long changes; /* files loaded and unloaded, when it was made */
    unsigned ours, found;       /* a bit for each family */
    char file[FAMILIES][128];   /* the first that has it */
};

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

static unsigned family_of(const struct imports *imports, const Elf64_Rela *relocation)
{
    const Elf64_Sym *const symbol = &imports->symbols[ELF64_R_SYM(relocation->r_info)];
    for (int i = 0; symbol->st_shndx == SHN_UNDEF && i < FAMILIES; i++) {
        const char *const prefix = families[i].prefix;
        if (strncmp(imports->names + symbol->st_name, prefix, strlen(prefix)) == 0)
            return 1U << i;
    }
    return 0;
}

static unsigned families_in(struct imports imports)
{
    unsigned found = 0;
    for (int table = 0; imports.symbols && imports.names && table < 2; table++)
        for (size_t i = 0; i < imports.relocations[table].bytes / sizeof(Elf64_Rela); i++)
            found |= family_of(&imports, &imports.relocations[table].start[i]);
    return found;
}

static int survey_file(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    struct survey *const survey = context;
    unsigned found = 0;
    bool is_ferry = false;
    for (int i = 0; i < file->dlpi_phnum; i++) {
        const Elf64_Phdr *const segment = &file->dlpi_phdr[i];
        const uintptr_t start = file->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            found = families_in(read_imports(file, (const Elf64_Dyn *)start));
        is_ferry |= segment->p_type == PT_LOAD && (uintptr_t)families - start < segment->p_memsz;
    }
    if (is_ferry)
        survey->ours = found;
    for (int i = 0; i < FAMILIES; i++)
        if (found & ~survey->found & 1U << i)
            (void)snprintf(survey->file[i], sizeof survey->file[i], "%s",
                           *file->dlpi_name ? file->dlpi_name : "the program");
    survey->found |= found;
    return 0;
}

static int count_changes(struct dl_phdr_info *file, size_t size, void *changes)
{
    (void)size;
    *(unsigned long long *)changes = file->dlpi_adds + file->dlpi_subs;
    return 1;
}

/* The lock is not held over a survey, as a constructor that dlopen runs may call Ferry. */
static struct survey current_survey(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct survey latest;
    unsigned long long changes = 0;
    (void)dl_iterate_phdr(count_changes, &changes);
    pthread_mutex_lock(&lock);
    struct survey survey = latest;
    pthread_mutex_unlock(&lock);
    if (survey.changes == changes)
        return survey;

    survey = (struct survey){.changes = changes};
    (void)dl_iterate_phdr(survey_file, &survey);
    pthread_mutex_lock(&lock);
    latest = survey;
    pthread_mutex_unlock(&lock);
    return survey;
}

ferry_status other_runtime_check(int device)
{
    const struct survey survey = current_survey();
    /* A third compiler's runtime may serve either family's calls. */
    for (int i = 0; survey.ours && i < FAMILIES; i++)
        if (survey.found & ~survey.ours & 1U << i && !present_everywhere(device))
            return FAIL(
                FERRY_ERR_UNSUPPORTED,
                "%s has target constructs built by %s, "
                "whose runtime (%s) will not see Ferry's mappings; configure Ferry with %s, "
                "or build those constructs with Ferry's compiler and ferry-offload's flags",
                survey.file[i], families[i].compilers, families[i].runtime, families[i].cure);
    return FERRY_OK;
}
#else
ferry_status other_runtime_check(int device)
{
    (void)device;
    return FERRY_OK;
}
#endif
