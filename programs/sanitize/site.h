/* Places in the user's program. */
#ifndef FERRY_SANITIZE_SITE_H
#define FERRY_SANITIZE_SITE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Enough to pass through MPI or the C++ library, and reach the user's line. */
enum { SITE_FRAMES = 12 };

/* The innermost frames that are not Ferry's, this tool's, OpenMP's or the C library's. */
struct site {
    uintptr_t frame[SITE_FRAMES]; /* an address within each instruction, and then zeros */
    const char *region;           /* Clang's ";FILE;FUNCTION;LINE;..." for a launch, or null */
    bool through_ferry;           /* libferry lies between them and the tool */
    bool through_libomptarget;
};

/* Not with the tool's lock held: it may take the loader's. */
struct site site_here(void);

bool sites_equal(const struct site *a, const struct site *b);

/* Writes the innermost few of the user's lines, by addr2line or llvm-symbolizer. */
void site_print(FILE *out, const struct site *site);

#endif
