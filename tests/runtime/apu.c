/* Does what LLVM's runtime does on an MI300A with HSA_XNACK=1, once a library has registered its
   images: unless `map` clauses already make no copy, it adds a requirement of its own that they
   make none. Preload it, linked with that library, so that it runs between the library and the
   program. */
#include <omp.h>
#include <stddef.h>
#include <stdint.h>

enum { IS_REQUIREMENT = 0x10, AUTOMATIC_ZERO_COPY = 0x20, FOR_OPENMP = 1 };

struct entry {
#if __clang_major__ >= 20
    uint64_t reserved;
    uint16_t version, kind;
    uint32_t flags;
    const void *address, *name;
    uint64_t bytes, data;
    const void *more;
#else
    const void *address, *name;
    uint64_t bytes;
    int32_t flags, data;
#endif
};

struct library {
    int32_t image_count;
    const void *images;
    const struct entry *first, *end;
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __tgt_register_lib(const struct library *library);
void __tgt_unregister_lib(const struct library *library);
typedef void data_construct(void *location, int64_t device, int32_t count, void **bases,
                            void **starts, int64_t *bytes, int64_t *flags, void **names,
                            void **mappers);
data_construct __tgt_target_data_begin_mapper, __tgt_target_data_end_mapper;
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static void map_byte(data_construct *construct, void *byte)
{
    construct(NULL, 0, 1, &byte, &byte, &(int64_t){1}, &(int64_t){0}, NULL, NULL);
}

__attribute__((constructor)) static void become_an_apu(void)
{
    static const struct entry requirement = {
#if __clang_major__ >= 20
        .version = 1,
        .kind = FOR_OPENMP,
#endif
        .name = "",
        .flags = IS_REQUIREMENT,
        .data = AUTOMATIC_ZERO_COPY};
    static const struct library library = {.first = &requirement, .end = &requirement + 1};
    static char byte;
    map_byte(__tgt_target_data_begin_mapper, &byte);
    const int copied = omp_target_is_present(&byte, 0);
    map_byte(__tgt_target_data_end_mapper, &byte);
    if (copied) {
        __tgt_register_lib(&library);
        __tgt_unregister_lib(&library);
    }
}
