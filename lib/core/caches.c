#include "core/caches.h"

#include "core/arithmetic.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEVELS = 3, WORD = 32 };

/* Where no third level is reported, as on many Arm servers, all cores' second ones hold at least
   the least. More than the most is seldom one process's to use. */
enum { LEAST_LAST_KIB = 8 << 10, MOST_LAST_KIB = 128 << 10 };

static bool read_word(const char *folder, int index, const char *name, char word[WORD])
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/index%d/%s", folder, index, name);
    FILE *const file = fopen(path, "re");
    if (!file)
        return false;
    const bool read = fgets(word, WORD, file) != NULL;
    (void)fclose(file);
    return read;
}

/* Not sysconf: for AMD's third level it gives the sum over the socket, of which a core uses one. */
struct caches caches_read(const char *folder)
{
    int64_t kib[LEVELS + 1] = {0};
    char level[WORD], type[WORD], size[WORD];
    for (int index = 0; read_word(folder, index, "level", level); index++)
        if (level[0] >= '1' && level[0] <= '0' + LEVELS && read_word(folder, index, "type", type) &&
            type[0] != 'I' && read_word(folder, index, "size", size))
            kib[level[0] - '0'] = strtoll(size, NULL, 10);
    if (kib[1] <= 0 || kib[2] <= 0)
        return (struct caches){32 << 10, 512 << 10, 32 << 20};
    const int64_t last = kib[3] > 0 ? kib[3] : max64(kib[2], LEAST_LAST_KIB);
    return (struct caches){kib[1] << 10, kib[2] << 10, min64(last, MOST_LAST_KIB) << 10};
}
