/* Runs CUDA's tools, and keeps what they make. */
#include "machine.h"

#include <inttypes.h>
#include <unistd.h>

void *checked(void *memory)
{
    if (!memory)
        stop(NULL, "the host is out of memory");
    return memory;
}

/* Programs that run side by side may do the same work, but each renames only a whole file. */
char *translate(const char *command, const void *input, size_t bytes)
{
    const char *const cache = getenv("EMULATOR_CACHE"), *const cuda = getenv("EMULATOR_CUDA");
    if (!cache || !cuda)
        stop(NULL, "run the program by tests/gpu/emulate");
    uint64_t hash = 0xcbf29ce484222325;
    const char *const parts[] = {cuda, command, input};
    for (int part = 0; part < 3; part++)
        for (size_t i = 0, end = part < 2 ? strlen(parts[part]) : bytes; i < end; i++)
            hash = (hash ^ (uint8_t)parts[part][i]) * 0x100000001b3;
    char *path, *script;
    if (asprintf(&path, "%s/%016" PRIx64 ".cubin", cache, hash) < 0 ||
        asprintf(&script,
                 "in=$EMULATOR_CACHE/$$.in out=$EMULATOR_CACHE/$$.cubin; cat >$in && "
                 "$EMULATOR_CUDA/bin/%s && mv $out %s && rm $in",
                 command, path) < 0)
        stop(NULL, "the host is out of memory");
    if (access(path, R_OK) != 0) {
        FILE *const shell = checked(popen(script, "w"));
        if (fwrite(input, 1, bytes, shell) != bytes || pclose(shell) != 0)
            stop(NULL, "this failed: %s/bin/%s", cuda, command);
    }
    free(script);
    return path;
}

char *read_file(const char *path)
{
    FILE *const file = checked(fopen(path, "rb"));
    const size_t bytes = fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    char *const data = checked(calloc(bytes + 1, 1));
    if (fseek(file, 0, SEEK_SET) != 0 || fread(data, 1, bytes, file) != bytes || fclose(file) != 0)
        stop(NULL, "cannot read %s", path);
    return data;
}
