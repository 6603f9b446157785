/* The calls that hand a buffer to the kernel, which does not fault on a protected page. */
#undef _FORTIFY_SOURCE /* it would define some of them in the headers */
#undef _FILE_OFFSET_BITS

#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

#include "sanitize/guards.h"
#include "sanitize/kernels.h"

/* Only the address of read's buffer is looked at, but GCC takes that for a use of its contents. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

static void check(uintptr_t address, size_t bytes, enum deed deed)
{
    const struct span buffer = {(char *)address, (int64_t)bytes};
    if (arena_of(buffer.start) == NO_ARENA)
        guards_check(buffer, deed);
    else if (bytes > 0 && checks_are_on() && !kernel_admit(buffer, deed == WRITES))
        (void)*(const volatile char *)buffer.start; /* the fault makes the report */
}

static void check_parts(const struct iovec *parts, int count, enum deed deed)
{
    for (int i = 0; parts && i < count; i++)
        check((uintptr_t)parts[i].iov_base, parts[i].iov_len, deed);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define CHECKED(type, name, parameters, arguments, test)                                           \
    EXPORT type name parameters                                                                    \
    {                                                                                              \
        test;                                                                                      \
        return LIBC(name) arguments;                                                               \
    }

#define PLAIN(name, pointer, deed)                                                                 \
    CHECKED(ssize_t, name, (int file, pointer buffer, size_t bytes), (file, buffer, bytes),        \
            check((uintptr_t)buffer, bytes, deed))
#define WITH(extra, name, pointer, deed)                                                           \
    CHECKED(ssize_t, name, (int file, pointer buffer, size_t bytes, extra last),                   \
            (file, buffer, bytes, last), check((uintptr_t)buffer, bytes, deed))
#define IN_PARTS(name, deed)                                                                       \
    CHECKED(ssize_t, name, (int file, const struct iovec *parts, int count), (file, parts, count), \
            check_parts(parts, count, deed))
#define STDIO(name, pointer, deed)                                                                 \
    CHECKED(size_t, name, (pointer restrict buffer, size_t size, size_t n, FILE *restrict file),   \
            (buffer, size, n, file), check((uintptr_t)buffer, (size) * (n), deed))
/* NOLINTEND(bugprone-macro-parentheses) */

PLAIN(read, void *, WRITES)
PLAIN(write, const void *, READS)
WITH(off_t, pread, void *, WRITES)
WITH(off_t, pwrite, const void *, READS)
WITH(off64_t, pread64, void *, WRITES)
WITH(off64_t, pwrite64, const void *, READS)
WITH(int, recv, void *, WRITES)
WITH(int, send, const void *, READS)
IN_PARTS(readv, WRITES)
IN_PARTS(writev, READS)
STDIO(fread, void *, WRITES)
STDIO(fwrite, const void *, READS)
STDIO(fread_unlocked, void *, WRITES)
STDIO(fwrite_unlocked, const void *, READS)
