/**
 * @file
 * Statuses, error text, the version, and the rules that hold for every call.
 *
 * A call checks its arguments before it writes or queues anything, so a call that returns an error
 * about an argument has changed nothing. Ferry never prints, aborts or starts an exit, changes no
 * process-wide OpenMP setting, and installs no signal handler. The one exception is a forked
 * child whose `exit` libomp would hang: Ferry ends it by `_exit`, with the same status.
 *
 * Ferry may start the C compiler, for formulas that run often. See docs/compiling.md.
 *
 * Any thread may make any call at any time, inside parallel regions too. Several threads may use
 * one shared stream, event or plan without a lock. But nothing may be destroyed or freed while
 * another thread is making a call on it.
 *
 * Some rules depend on the *runtime* that Ferry was configured for, which `ferry-info` prints. It
 * is `llvm` with Clang, `gnu` with GCC, and otherwise `standard`, which uses only what OpenMP
 * specifies.
 *
 * A program keeps working with a later release without being compiled again, except where NEWS
 * gives a step for upgrading. The number of a status code or a key is never given a new meaning,
 * and unknown flags are refused. The wording of messages, reports and explanations may change.
 */
#ifndef FERRY_BASE_H
#define FERRY_BASE_H

#include <stddef.h>
#include <stdint.h>

/** @cond */
#ifdef __GNUC__
#define FERRY_VISIBLE __attribute__((visibility("default")))
#else
#define FERRY_VISIBLE
#endif
#ifdef __cplusplus
#define FERRY_API extern "C" FERRY_VISIBLE
#else
#define FERRY_API extern FERRY_VISIBLE
#endif
/** @endcond */

/** The version of these headers, as 10000 * major + 100 * minor + patch. */
#define FERRY_VERSION 300

/** What a call returns: #FERRY_OK or an error code. Codes are only ever appended. */
typedef int ferry_status;

#define FERRY_OK              0  /**< Success. */
#define FERRY_ERR_ARGUMENT    1  /**< An argument is null, out of range or mismatched. */
#define FERRY_ERR_DEVICE      2  /**< No such device, or the wrong one for a pointer or stream. */
#define FERRY_ERR_MEMORY      3  /**< Out of memory, or over a limit or budget. */
#define FERRY_ERR_OVERLAP     4  /**< A destination overlaps itself or a source. */
#define FERRY_ERR_UNSUPPORTED 5  /**< This device or runtime cannot do that. */
#define FERRY_ERR_NOT_MAPPED  6  /**< The host array is not mapped, or only partly. */
#define FERRY_ERR_THREAD      7  /**< A task stream was used by other than its creator. */
#define FERRY_ERR_DEADLOCK    8  /**< The wait might never end, as in a stream's own callback. */
#define FERRY_ERR_RUNTIME     9  /**< The OpenMP runtime or the system reported a failure. */
#define FERRY_ERR_CALLBACK    10 /**< A stream's callback returned nonzero. */
#define FERRY_ERR_INDEX       11 /**< An entry of an index array is out of range. */
#define FERRY_ERR_BUSY        12 /**< The object is in use, or its work has not finished. */
#define FERRY_ERR_SETTING     13 /**< A `FERRY_` environment variable has a bad value. */
#define FERRY_ERR_FORKED      14 /**< The process was forked after it first used Ferry. */

/** The device number of the host. It works in every build. */
#define FERRY_HOST (-1)

/** An ordered queue of work; see stream.h. */
typedef struct ferry_stream ferry_stream;

/** In place of a stream: the work is complete on return, and not ordered against any stream. */
#ifdef __cplusplus
#define FERRY_NOW (static_cast<ferry_stream *>(nullptr))
#else
#define FERRY_NOW ((ferry_stream *)0)
#endif

/**
 * This thread's last failure: the call, the argument, its value and the cause.
 *
 * Empty before the first failure. The text has at most 511 bytes, and lasts until this thread's
 * next failure.
 */
FERRY_API const char *ferry_last_error(void);

/** The name of a status, such as "FERRY_ERR_MEMORY". Never null. */
FERRY_API const char *ferry_status_name(ferry_status status);

/** The version of the library in use, in the form of #FERRY_VERSION. */
FERRY_API int ferry_version(void);

/** The targets that the library was built for, such as "host", "cpu" or "nvidia:sm_90". */
FERRY_API const char *ferry_build_targets(void);

#endif
