/* Loads a linked image: its variables into memory, and its code as lines of nvdisasm's. */
#include "machine.h"

#define CONTENTS(section) ((const void *)(module->image + (section)->sh_offset))
#define ADDRESS(section)  (module->addresses[(section) - module->sections])
#define TITLE(section)    (module->titles + (section)->sh_name)
#define FOR_SECTIONS(s)   for (const Elf64_Shdr *(s) = module->sections; (s) < module->end; (s)++)

/* The code starts with the functions that the driver supplies. Any other is at address 0. */
static const char *const supplied[] = {"A_MISSING_FUNCTION", "MALLOC R4, R4", "RET.ABS.NODEC R20",
                                       "FREE R4", "RET.ABS.NODEC R20"};
enum { MALLOC = 0x10, FREE = 0x30, IMAGES_CODE = 0x50 };

/* Without the image's symbols, nvdisasm prints one line for each instruction, with numbers. */
static void list_code(struct module *module, const uint32_t *words, size_t bytes)
{
    module->length = (IMAGES_CODE + bytes) / INSTRUCTION_BYTES;
    module->lines = checked(calloc(module->length, sizeof *module->lines));
    module->code = checked(calloc(module->length, sizeof *module->code));
    const char *text =
        bytes ? read_file(translate("nvdisasm -b SM90 -base 0x50 $in >$out", words, bytes)) : "";
    for (size_t i = 0; i < COUNT_OF(supplied); i++)
        module->lines[i].text = supplied[i];
    for (size_t i = COUNT_OF(supplied); i < module->length; i++, words += 4) {
        text = strstr(text, "*/") + 2;
        module->lines[i] = (struct line){text + strspn(text, " "), words, 0};
    }
}

static void relocate(struct module *module, uint64_t section, const Elf64_Rela *entry)
{
    enum { POINTER = 2, GENERIC_POINTER = 4, LOW_HALF = 56, HIGH_HALF = 57, CALLEE = 75 };
    const Elf64_Sym *const symbol = &module->symbols[ELF64_R_SYM(entry->r_info)];
    const char *const name = module->names + symbol->st_name;
    const uint64_t place = section + entry->r_offset, type = ELF64_R_TYPE(entry->r_info);
    uint64_t value = module->addresses[symbol->st_shndx] + symbol->st_value + entry->r_addend;
    if (!symbol->st_shndx)
        value = strcmp(name, "malloc") == 0 ? MALLOC : strcmp(name, "free") == 0 ? FREE : 0;
    if (type == POINTER || type == GENERIC_POINTER)
        memcpy(backing(place), &value, sizeof value);
    else if (type == LOW_HALF || type == HIGH_HALF || type == CALLEE)
        module->lines[place / INSTRUCTION_BYTES].relocation = value >> (type == HIGH_HALF ? 32 : 0);
    else
        stop(NULL, "an unknown relocation of %s, of type %d", name, (int)type);
}

struct module *module_load(const char *image, int gpu, bool from_ptx)
{
    const Elf64_Ehdr *const header = (const void *)image;
    const Elf64_Shdr *const sections = (const void *)(image + header->e_shoff);
    struct module *const module = checked(malloc(sizeof *module));
    *module = (struct module){gpu,
                              from_ptx,
                              image,
                              sections,
                              sections + header->e_shnum,
                              .titles = image + sections[header->e_shstrndx].sh_offset,
                              .addresses = checked(calloc(header->e_shnum, sizeof(uint64_t)))};
    uint32_t *code = NULL;
    size_t bytes = 0;
    FOR_SECTIONS (section)
        if (section->sh_type == SHT_SYMTAB) {
            module->symbols = CONTENTS(section);
            module->symbol_count = section->sh_size / sizeof(Elf64_Sym);
            module->names = image + sections[section->sh_link].sh_offset;
        } else if (section->sh_flags & SHF_EXECINSTR) {
            ADDRESS(section) = IMAGES_CODE + bytes;
            code = checked(realloc(code, bytes + section->sh_size));
            memcpy(code + bytes / 4, CONTENTS(section), section->sh_size);
            bytes += section->sh_size;
        } else if (matches(".nv.@(global|constant)*", TITLE(section))) {
            ADDRESS(section) = (uintptr_t)checked((void *)block_new(section->sh_size, true));
            memset(backing(ADDRESS(section)), 0, section->sh_size);
            if (section->sh_type != SHT_NOBITS)
                memcpy(backing(ADDRESS(section)), CONTENTS(section), section->sh_size);
        }
    list_code(module, code, bytes);
    FOR_SECTIONS (section) {
        const Elf64_Rela *const entries = CONTENTS(section);
        if (section->sh_type == SHT_RELA && module->addresses[section->sh_info])
            for (size_t i = 0; i < section->sh_size / sizeof *entries; i++)
                relocate(module, module->addresses[section->sh_info], &entries[i]);
    }
    return module;
}

const Elf64_Sym *module_symbol(const struct module *module, const char *name, struct block *place)
{
    for (const Elf64_Sym *s = module->symbols; s < module->symbols + module->symbol_count; s++)
        if (s->st_shndx && strcmp(module->names + s->st_name, name) == 0) {
            *place = (struct block){module->addresses[s->st_shndx] + s->st_value, s->st_size};
            return s;
        }
    return NULL;
}

/* A record's first word has its format, kind and length. A stack that nvlink cannot size is -1. */
static void read_needs(struct kernel *kernel, size_t symbol, const uint32_t *word, size_t bytes)
{
    enum { HAS_LENGTH = 4, REGISTERS_OF = 0x82f04, STACK_OF = 0x81204 };
    for (const uint32_t *const end = word + bytes / 4; word < end;
         word += 1 + ((*word & 255) == HAS_LENGTH ? *word >> 18 : 0))
        if (*word == REGISTERS_OF && word[1] == symbol)
            kernel->registers = word[2];
        else if (*word == STACK_OF && word[1] == symbol && word[2] != UINT32_MAX)
            kernel->stack = word[2];
}

struct kernel *module_kernel(struct module *module, const char *name)
{
    struct block code;
    const Elf64_Sym *const symbol = module_symbol(module, name, &code);
    if (!symbol)
        return NULL;
    struct kernel *const kernel = checked(malloc(sizeof *kernel));
    *kernel = (struct kernel){module, module->names + symbol->st_name,
                              .entry = code.first / INSTRUCTION_BYTES};
    FOR_SECTIONS (section)
        if (strcmp(TITLE(section), ".nv.info") == 0)
            read_needs(kernel, symbol - module->symbols, CONTENTS(section), section->sh_size);
        else if (section->sh_info == symbol->st_shndx && matches(".nv.shared.*", TITLE(section)))
            kernel->shared = section->sh_size;
        else if ((!section->sh_info || section->sh_info == symbol->st_shndx) &&
                 matches(".nv.constant[0-7]*", TITLE(section)))
            kernel->banks[TITLE(section)[strlen(".nv.constant")] - '0'] =
                (struct block){ADDRESS(section), section->sh_size};
    return kernel;
}
