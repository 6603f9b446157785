/* The C library's calls that hand memory to the system, which does not fault on a protected page.
   One form serves all: six words in, and one out. */
#include <sys/resource.h>
#include <unistd.h>

#include "sanitize/guards.h"
#include "sanitize/kernels.h"

static void check(size_t address, size_t bytes, enum deed deed)
{
    const struct span buffer = {(char *)address, (int64_t)bytes};
    if (arena_of(buffer.start) == NO_ARENA)
        guards_check(buffer, deed);
    else if (bytes > 0 && checks_are_on() && !kernel_admit(buffer, deed == WRITES))
        (void)*(const volatile char *)buffer.start; /* the fault makes the report */
}

static void check_parts(size_t address, int count, enum deed deed)
{
    const size_t *const iovec = (const size_t *)address;
    for (int i = 0; iovec && i < 2 * count; i += 2)
        check(iovec[i], iovec[i + 1], deed);
}

static void check_limit(int process, int resource, size_t limit)
{
    if (resource == RLIMIT_AS && limit && (process == 0 || process == getpid()))
        arena_mind_limit(((const struct rlimit *)limit)->rlim_cur);
}

#define WORDS size_t a, size_t b, size_t c, size_t d, size_t e, size_t f
#define BEFORE(name, action)                                                                       \
    EXPORT size_t any_##name(WORDS) __asm__(#name);                                                \
    size_t any_##name(WORDS)                                                                       \
    {                                                                                              \
        action;                                                                                    \
        return HIDDEN(any_##name, dlsym(RTLD_NEXT, #name))(a, b, c, d, e, f);                      \
    }
#define WITH(suffix, name, action) BEFORE(name, action) BEFORE(name##suffix, action)

BEFORE(read, check(b, c, WRITES))
BEFORE(write, check(b, c, READS))
WITH(64, pread, check(b, c, WRITES))
WITH(64, pwrite, check(b, c, READS))
WITH(from, recv, check(b, c, WRITES))
WITH(to, send, check(b, c, READS))
WITH(_unlocked, fread, check(a, (b) * (c), WRITES))
WITH(_unlocked, fwrite, check(a, (b) * (c), READS))
BEFORE(readv, check_parts(b, (int)c, WRITES))
BEFORE(writev, check_parts(b, (int)c, READS))
WITH(64, preadv, check_parts(b, (int)c, WRITES))
WITH(64, pwritev, check_parts(b, (int)c, READS))
BEFORE(preadv2, check_parts(b, (int)c, WRITES))
BEFORE(pwritev2, check_parts(b, (int)c, READS))
BEFORE(preadv64v2, check_parts(b, (int)c, WRITES))
BEFORE(pwritev64v2, check_parts(b, (int)c, READS))
BEFORE(getrandom, check(a, b, WRITES))
BEFORE(munmap, guards_check((struct span){(char *)a, (int64_t)b}, FREES))
WITH(64, aio_read, stand_ins_open_all())
WITH(64, aio_write, stand_ins_open_all())
WITH(64, lio_listio, stand_ins_open_all())
BEFORE(recvmsg, stand_ins_open_all())
BEFORE(sendmsg, stand_ins_open_all())

/* And those that limit the address space. */
WITH(64, setrlimit, check_limit(0, (int)a, b))
WITH(64, prlimit, check_limit((int)a, (int)b, c))
