/* Clang keeps each device image in a container that names its target. They are found here by their
   signature, as a stripped or archived file has them too. */
#include "info/info.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct bytes {
    const char *start;
    uint64_t size;
};

/* Offsets in a container's header, and in its entry. */
enum { VERSION_AT = 4, SIZE_AT = 8, ENTRY_AT = 16, STRINGS_AT = 8, STRING_COUNT_AT = 16 };

/* All ones if it is out of bounds, and so is any offset made from that. */
static uint64_t word_at(struct bytes in, uint64_t base, uint64_t offset)
{
    uint64_t word = UINT64_MAX;
    if (base <= in.size && offset + sizeof word <= in.size - base)
        memcpy(&word, in.start + base + offset, sizeof word);
    return word;
}

static const char *text_at(struct bytes in, uint64_t offset)
{
    const bool ends = offset < in.size && memchr(in.start + offset, 0, in.size - offset);
    return ends ? in.start + offset : "";
}

static const char *property(struct bytes container, const char *key)
{
    enum { MAX_STRINGS = 64, PAIR_BYTES = 16 };
    const uint64_t entry = word_at(container, 0, ENTRY_AT);
    const uint64_t pairs = word_at(container, entry, STRINGS_AT);
    const uint64_t count = word_at(container, entry, STRING_COUNT_AT);
    for (uint64_t i = 0; i < count && i < MAX_STRINGS; i++)
        if (strcmp(text_at(container, word_at(container, pairs, i * PAIR_BYTES)), key) == 0)
            return text_at(container, word_at(container, pairs, i * PAIR_BYTES + 8));
    return "";
}

enum { CPU = 1, NVIDIA = 2, AMD = 4 };

/* Prints each image's target, and returns their kinds. */
static unsigned list_images(struct bytes file)
{
    static const char signature[] = "\x10\xff\x10\xad";
    unsigned kinds = 0;
    for (uint64_t at = 0; at + ENTRY_AT < file.size; at++) {
        if (memcmp(file.start + at, signature, VERSION_AT) != 0)
            continue;
        const struct bytes container = {file.start + at, word_at(file, at, SIZE_AT)};
        const char *const triple =
            container.size <= file.size - at ? property(container, "triple") : "";
        if (!*triple)
            continue;
        const unsigned kind = strstr(triple, "nvptx")    ? NVIDIA
                              : strstr(triple, "amdgcn") ? AMD
                                                         : CPU;
        if (kind == CPU)
            printf("image:   cpu (%.60s)\n", triple);
        else
            printf("image:   %s:%.60s\n", kind == AMD ? "amd" : "nvidia",
                   property(container, "arch"));
        kinds |= kind;
    }
    return kinds;
}

static bool judge(unsigned kinds)
{
    const unsigned ours = (built_for("cpu") ? CPU : 0) | (built_for("nvidia") ? NVIDIA : 0) |
                          (built_for("amd") ? AMD : 0);
    if (!kinds) {
        puts("It has no device image of Clang's. Those of GCC are not read.");
        return true;
    }
    if (!ours) {
        puts("This build of Ferry names no kind of device to compare them with.");
        return true;
    }
    if (!FERRY_LIBOMP) {
        puts("\nANOTHER RUNTIME: its regions go to LLVM's, and will not find what Ferry has "
             "mapped.\n"
             "Configure Ferry with the program's compiler.");
        return false;
    }
    if (kinds == ours) {
        puts("Its images are for the same kinds of device as Ferry's.");
        return true;
    }
    /* There are CPU devices on every machine. */
    const bool can_work = (kinds & ours) && !((kinds ^ ours) & CPU);
    printf(
        "\n%s: LLVM's runtime needs an image from both the program and Ferry\n"
        "for every device that either can use. Otherwise the first kernel aborts, with \"Host and\n"
        "Target tables mismatch\" or \"No image loaded\". Compile and link the program with the\n"
        "flags of `pkg-config ferry-offload`, or configure Ferry for the program's devices.\n",
        can_work ? "Only some kinds of device agree" : "IMAGES FOR ANOTHER KIND OF DEVICE");
    return can_work;
}

bool check_images(const char *path)
{
    struct stat about;
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    const bool opened = descriptor >= 0 && fstat(descriptor, &about) == 0;
    const bool has_data = opened && S_ISREG(about.st_mode) && about.st_size > 0;
    const char *const start =
        has_data ? mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                 : MAP_FAILED;
    if (start == MAP_FAILED) {
        fprintf(stderr, "ferry-info: cannot read '%s': %s\n", path,
                opened && !has_data ? "it is not a file with anything in it" : strerror(errno));
        return false;
    }
    (void)close(descriptor);
    printf("program: %s\n", path);
    if (about.st_size > 1 && memcmp(start, "#!", 2) == 0) {
        puts("It is a script. Name the program that it starts; libtool keeps that in .libs/.");
        return false;
    }
    return judge(list_images((struct bytes){start, (uint64_t)about.st_size}));
}
