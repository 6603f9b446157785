/* The calls that hand a buffer to the kernel, which does not fault on a protected page. */
#undef _FORTIFY_SOURCE /* it would define some of them in the headers */
#undef _FILE_OFFSET_BITS

#include <stdio.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fread_unlocked
#undef fwrite_unlocked

#include "sanitize/arena.h"
#include "sanitize/guards.h"

/* Only the address of read's buffer is looked at, but GCC takes that for a use of its contents. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

static void check_at(uintptr_t address, size_t bytes, bool writes)
{
    char *const buffer = (char *)address;
    /* The fault makes the report. */
    if (bytes > 0 && arena_of(buffer) != NO_ARENA)
        (void)*(const volatile char *)buffer;
    guards_check_buffer((struct span){buffer, (int64_t)bytes}, writes);
}

/* GCC would take a pointer for a read of a buffer that is yet to be filled. */
#define CHECK(buffer, bytes, writes) check_at((uintptr_t)(buffer), bytes, writes)

EXPORT ssize_t read(int file, void *buffer, size_t bytes)
{
    CHECK(buffer, bytes, true);
    return LIBC(read)(file, buffer, bytes);
}

EXPORT ssize_t write(int file, const void *buffer, size_t bytes)
{
    CHECK(buffer, bytes, false);
    return LIBC(write)(file, buffer, bytes);
}

EXPORT ssize_t pread(int file, void *buffer, size_t bytes, off_t offset)
{
    CHECK(buffer, bytes, true);
    return LIBC(pread)(file, buffer, bytes, offset);
}

EXPORT ssize_t pwrite(int file, const void *buffer, size_t bytes, off_t offset)
{
    CHECK(buffer, bytes, false);
    return LIBC(pwrite)(file, buffer, bytes, offset);
}

EXPORT ssize_t pread64(int file, void *buffer, size_t bytes, off64_t offset)
{
    CHECK(buffer, bytes, true);
    return LIBC(pread64)(file, buffer, bytes, offset);
}

EXPORT ssize_t pwrite64(int file, const void *buffer, size_t bytes, off64_t offset)
{
    CHECK(buffer, bytes, false);
    return LIBC(pwrite64)(file, buffer, bytes, offset);
}

EXPORT ssize_t readv(int file, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(parts[i].iov_base, parts[i].iov_len, true);
    return LIBC(readv)(file, parts, count);
}

EXPORT ssize_t writev(int file, const struct iovec *parts, int count)
{
    for (int i = 0; i < count; i++)
        CHECK(parts[i].iov_base, parts[i].iov_len, false);
    return LIBC(writev)(file, parts, count);
}

EXPORT ssize_t recv(int socket, void *buffer, size_t bytes, int flags)
{
    CHECK(buffer, bytes, true);
    return LIBC(recv)(socket, buffer, bytes, flags);
}

EXPORT ssize_t send(int socket, const void *buffer, size_t bytes, int flags)
{
    CHECK(buffer, bytes, false);
    return LIBC(send)(socket, buffer, bytes, flags);
}

EXPORT size_t fread(void *restrict buffer, size_t size, size_t count, FILE *restrict file)
{
    CHECK(buffer, size * count, true);
    return LIBC(fread)(buffer, size, count, file);
}

EXPORT size_t fwrite(const void *restrict buffer, size_t size, size_t count, FILE *restrict file)
{
    CHECK(buffer, size * count, false);
    return LIBC(fwrite)(buffer, size, count, file);
}

EXPORT size_t fread_unlocked(void *restrict buffer, size_t size, size_t count, FILE *restrict file)
{
    CHECK(buffer, size * count, true);
    return LIBC(fread_unlocked)(buffer, size, count, file);
}

EXPORT size_t fwrite_unlocked(const void *restrict buffer, size_t size, size_t count,
                              FILE *restrict file)
{
    CHECK(buffer, size * count, false);
    return LIBC(fwrite_unlocked)(buffer, size, count, file);
}
