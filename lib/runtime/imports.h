/* What the files of this process import, which tells what a compiler made of their constructs.
   Only Linux is read: elsewhere no file imports anything. */
#ifndef FERRY_RUNTIME_IMPORTS_H
#define FERRY_RUNTIME_IMPORTS_H

#include <stdbool.h>
#include <stdint.h>

struct loaded_file {
    const char *name; /* "the program" for the executable */
    uintptr_t start, end;
};

static inline bool file_holds(const struct loaded_file *file, const void *address)
{
    return (uintptr_t)address >= file->start && (uintptr_t)address < file->end;
}

/* Visits each file that imports a name with that prefix. `visit` must not load a file. */
void each_importer(const char *prefix, void (*visit)(const struct loaded_file *, void *),
                   void *context);

/* A number above 0 that changes whenever a file is loaded or closed. */
uint64_t loaded_files_version(void);

#endif
