#include "sanitize/options.h"

#include "core/size.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const finding_names[FINDING_KINDS] = {
    [FINDING_HOST_ACCESS] = "host-access",
    [FINDING_POINTER] = "pointer",
    [FINDING_BOUNDS] = "bounds",
    [FINDING_REFUSED] = "refused",
    [FINDING_RACE] = "race",
    [FINDING_EARLY] = "early",
    [FINDING_UNWRITTEN] = "unwritten",
    [FINDING_REGION] = "region",
    [FINDING_LEAK] = "leak",
};

/* In any case, and with `_` for `-`. */
static bool spells(const char *text, size_t length, const char *name)
{
    for (size_t i = 0; i < length; i++)
        if ((text[i] == '_' ? '-' : tolower((unsigned char)text[i])) != name[i])
            return false;
    return name[length] == '\0';
}

static const char *parse_memory(const char *text, size_t *size)
{
    int64_t bytes = 0;
    if (!parse_size(text, &bytes) || bytes < 1 || bytes > INT64_C(1) << 60)
        return "it takes a size above 0, such as 4096, 512M or 1.5GiB";
    *size = (size_t)bytes;
    return NULL;
}

static const char *parse_count(const char *text, int64_t *count)
{
    char *end = NULL;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return errno || *end || !isdigit((unsigned char)*text) || *count < 1
               ? "it takes a whole number, from 1"
               : NULL;
}

static const char *parse_kinds(const char *text, unsigned *kinds)
{
    for (;; text++) {
        const size_t length = strcspn(text, ",");
        unsigned found = spells(text, length, "all") ? ALL_FINDINGS : 0;
        for (int kind = 0; kind < FINDING_KINDS; kind++)
            found |= (unsigned)spells(text, length, finding_names[kind]) << kind;
        if (!found)
            return "it takes a list, with commas, of host-access, pointer, bounds, refused, race, "
                   "early, unwritten, region and leak, or all";
        *kinds |= found;
        text += length;
        if (!*text)
            return NULL;
    }
}

const char *option_parse(struct options *options, const char *word)
{
    const size_t length = strcspn(word, "=");
    const char *const value = word[length] ? word + length + 1 : "";
    if (spells(word, length, "--device-memory"))
        return parse_memory(value, &options->device_memory);
    if (spells(word, length, "--fail-alloc"))
        return parse_count(value, &options->fail_alloc);
    if (spells(word, length, "--skip"))
        return parse_kinds(value, &options->skipped);
    if (!spells(word, length, "--overlap"))
        return "there is no such option";
    options->overlap = true;
    return word[length] ? "it takes no value" : NULL;
}
