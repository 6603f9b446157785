#include "core/names.h"

#include "core/trace.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1 << 12 };

struct name {
    struct name *next;
    char text[];
};

static struct name *_Atomic buckets[BUCKETS];
static atomic_int kept;

static size_t length_to_keep(const char *text)
{
    size_t length = strnlen(text, NAME_TEXT_BYTES);
    for (int i = 0; i < 3 && ((unsigned char)text[length] & 0xC0U) == 0x80; i++)
        length--;
    return length;
}

/* Two threads may both add one name, which does no harm. */
const char *name_keep(const char *text)
{
    const size_t length = length_to_keep(text);
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)text[i];
    struct name *_Atomic *const bucket = &buckets[hash % BUCKETS];
    for (const struct name *name = *bucket; name; name = name->next)
        if (strncmp(name->text, text, length) == 0 && !name->text[length])
            return name->text;

    struct name *const name = kept < MAX_KEPT_NAMES ? calloc(1, sizeof *name + length + 1) : NULL;
    if (!name)
        return NULL;
    kept++;
    memcpy(name->text, text, length);
    while (!atomic_compare_exchange_weak(bucket, &name->next, name))
        ;
    return name->text;
}
