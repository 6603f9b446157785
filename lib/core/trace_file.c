/* A regular file is the entries, then blanks, then the closing brackets. Each entry replaces blanks
   within one page, which a kill cannot interrupt, and in space that the disk has already granted.
   A pipe gets the entries as they come, and the brackets at exit. */
#include "core/trace_file.h"
#include "core/cancel.h"
#include "core/count.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE = TRACE_ENTRY_BYTES, NAME_BYTES = 4096, MOST_GROWTH = 1 << 20, RESERVE = 384 };

static const char closing[] = "\n]}\n";
enum { CLOSING_BYTES = sizeof closing - 1 };

static struct {
    pthread_mutex_t lock;
    pid_t owner;
    int descriptor;
    bool is_regular, takes_entries;
    int64_t used, closing_at;
    const char *last_words;
} file;

/* A write is where a thread may be cancelled, and where a size limit or a closed pipe raises a
   signal that ends the process. */
static const int write_signals[] = {SIGPIPE, SIGXFSZ};
enum { WRITE_SIGNALS = COUNT_OF(write_signals) };

struct shelter {
    sigset_t mask;
    int cancel_state;
};

static void shelter_enter(struct shelter *shelter)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (int i = 0; i < WRITE_SIGNALS; i++)
        sigaddset(&blocked, write_signals[i]);
    shelter->cancel_state = cancel_hold();
    pthread_sigmask(SIG_BLOCK, &blocked, &shelter->mask);
}

static void shelter_leave(const struct shelter *shelter)
{
    pthread_sigmask(SIG_SETMASK, &shelter->mask, NULL);
    cancel_restore(shelter->cancel_state);
}

static void discard_signal(int number)
{
    sigset_t set;
    if (sigpending(&set) || !sigismember(&set, number))
        return;
    sigemptyset(&set);
    sigaddset(&set, number);
    (void)sigwait(&set, &number);
}

/* Returns how much was written. If that is not all, errno says why. */
static int64_t put(const char *text, int64_t bytes, int64_t at)
{
    int64_t done = 0;
    while (done < bytes) {
        const size_t left = (size_t)(bytes - done);
        const ssize_t written = file.is_regular
                                    ? pwrite(file.descriptor, text + done, left, (off_t)(at + done))
                                    : write(file.descriptor, text + done, left);
        if (written > 0)
            done += written;
        else if (written == 0 || errno != EINTR)
            break;
    }
    const int error = errno;
    if (done < bytes && (error == EPIPE || error == EFBIG))
        discard_signal(error == EPIPE ? SIGPIPE : SIGXFSZ);
    errno = error;
    return done;
}

static int64_t put_blanks(int64_t bytes, int64_t at)
{
    static char blanks[4 * PAGE];
    if (!blanks[0])
        memset(blanks, ' ', sizeof blanks);
    for (int64_t done = 0; done < bytes;) {
        const int64_t wanted = min64(bytes - done, sizeof blanks);
        const int64_t written = put(blanks, wanted, at + done);
        done += written;
        if (written < wanted)
            return done;
    }
    return bytes;
}

static bool put_whole(const char *text, int64_t bytes, int64_t at)
{
    const int64_t written = put(text, bytes, at);
    if (written < bytes && file.is_regular)
        (void)put_blanks(written, at);
    return written == bytes;
}

static bool cut_after(int64_t closing_at)
{
    return ftruncate(file.descriptor, (off_t)(closing_at + CLOSING_BYTES)) == 0;
}

/* Between its last two writes the file has two closings, so it grows seldom. */
static bool grow(void)
{
    const int64_t size = file.closing_at + CLOSING_BYTES;
    const int64_t step = min64(max64(size, 16 * (int64_t)PAGE), MOST_GROWTH);
    const int64_t granted = put_blanks(step - size % PAGE, size);
    const int64_t closing_at = file.closing_at + granted;
    if (granted < CLOSING_BYTES || !put_whole(closing, CLOSING_BYTES, closing_at) ||
        put_blanks(CLOSING_BYTES, file.closing_at) < CLOSING_BYTES) {
        (void)cut_after(file.closing_at);
        return false;
    }
    file.closing_at = closing_at;
    return true;
}

static bool add(const char *entry, int64_t length, int64_t reserve)
{
    const int64_t left_in_page = PAGE - file.used % PAGE;
    const int64_t at = file.used + (length > left_in_page ? left_in_page : 0);
    while (file.is_regular && at + length + reserve > file.closing_at)
        if (!grow())
            return false;
    if (!put_whole(entry, length, at))
        return false;
    file.used = at + length;
    return true;
}

void trace_file_append(const char *entry, size_t length)
{
    struct shelter shelter;
    shelter_enter(&shelter);
    if (pthread_mutex_lock(&file.lock) == 0) {
        if (file.takes_entries && !add(entry, (int64_t)length, RESERVE)) {
            file.takes_entries = false;
            (void)add(file.last_words, (int64_t)strlen(file.last_words), 0);
        }
        pthread_mutex_unlock(&file.lock);
    }
    shelter_leave(&shelter);
}

void trace_file_close(void)
{
    /* A forked child shares the file, and may have the lock's state from the middle of a write. */
    if (file.owner != getpid())
        return;
    struct shelter shelter;
    shelter_enter(&shelter);
    if (pthread_mutex_lock(&file.lock) == 0) {
        file.takes_entries = false;
        const bool moves = !file.is_regular || file.used + CLOSING_BYTES <= file.closing_at;
        if (moves && put_whole(closing, CLOSING_BYTES, file.used) && file.is_regular &&
            !cut_after(file.used))
            (void)put_blanks(CLOSING_BYTES, file.used);
        (void)flock(file.descriptor, LOCK_UN);
        pthread_mutex_unlock(&file.lock);
    }
    shelter_leave(&shelter);
}

/* Replaces %p and %r. False if the name is too long. */
static bool expand(char *name, const char *pattern, int rank)
{
    int length = 0;
    for (; *pattern && length < NAME_BYTES; pattern++) {
        const size_t room = (size_t)(NAME_BYTES - length);
        if (pattern[0] == '%' && (pattern[1] == 'p' || pattern[1] == 'r'))
            length += snprintf(name + length, room, "%" PRId64,
                               *++pattern == 'p' ? file.owner : max64(rank, 0));
        else
            length += snprintf(name + length, room, "%c", *pattern);
    }
    return length < NAME_BYTES;
}

/* run.json becomes run.3.json. */
static bool insert_number(char *name, const char *prefix, long number)
{
    char longer[NAME_BYTES];
    const char *const dot = strrchr(name, '.');
    const int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - name) : strlen(name));
    if (snprintf(longer, NAME_BYTES, "%.*s.%s%ld%s", stem, name, prefix, number, name + stem) >=
        NAME_BYTES)
        return false;
    memcpy(name, longer, NAME_BYTES);
    return true;
}

/* A FIFO that nobody reads is refused, not waited for. */
static bool open_as(const char *name)
{
    struct stat status;
    file.descriptor = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (file.descriptor < 0 || fstat(file.descriptor, &status))
        return false;
    file.is_regular = S_ISREG(status.st_mode);
    return fcntl(file.descriptor, F_SETFL, 0) == 0;
}

/* No two processes may write one file, whether they are ranks or one has started the other. */
static bool open_own_file(const char *pattern, int rank)
{
    char name[NAME_BYTES] = "";
    struct stat status;
    if (!expand(name, pattern, rank))
        return errno = ENAMETOOLONG, false;
    const bool ranks_share = !strstr(pattern, "%p") && !strstr(pattern, "%r") &&
                             (stat(name, &status) || S_ISREG(status.st_mode));
    if (rank > 0 && ranks_share && !insert_number(name, "", rank))
        return errno = ENAMETOOLONG, false;
    if (!open_as(name))
        return false;
    if (file.is_regular && flock(file.descriptor, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        close(file.descriptor);
        if (!insert_number(name, "pid", file.owner))
            return errno = ENAMETOOLONG, false;
        if (!open_as(name))
            return false;
    }
    return !file.is_regular || ftruncate(file.descriptor, 0) == 0;
}

static bool begin(const char *opening)
{
    char text[TRACE_ENTRY_BYTES];
    const int length = snprintf(text, sizeof text, "%s%s", opening, file.is_regular ? closing : "");
    file.used = file.closing_at = (int64_t)strlen(opening);
    return put(text, length, 0) == length;
}

ferry_status trace_file_open(const char *pattern, int rank, const char *opening,
                             const char *last_words)
{
    /* A signal handler that calls exit may have interrupted this thread's own write. */
    pthread_mutexattr_t refuses_its_holder;
    pthread_mutexattr_init(&refuses_its_holder);
    pthread_mutexattr_settype(&refuses_its_holder, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&file.lock, &refuses_its_holder);
    pthread_mutexattr_destroy(&refuses_its_holder);
    file.last_words = last_words;
    file.owner = getpid();

    struct shelter shelter;
    shelter_enter(&shelter);
    file.takes_entries = open_own_file(pattern, rank) && begin(opening);
    const int error = errno;
    shelter_leave(&shelter);
    if (file.takes_entries)
        return FERRY_OK;
    file.owner = 0;
    return FAIL(FERRY_ERR_SETTING, "FERRY_TRACE is \"%.300s\", which cannot be written: %s",
                pattern, strerror(error));
}
