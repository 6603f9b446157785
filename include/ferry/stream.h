/**
 * @file
 * Streams: queues of work that runs in order, while the caller goes on.
 *
 * There are two kinds, *shared streams* and *task streams*, and every operation works on both. A
 * stream takes work that involves its device or only the host. A copy between two devices may go on
 * a stream of either. If threads submit to one stream at once, each thread's calls keep their
 * order.
 *
 * A stream holds at most 4,096 operations, or about 4 MiB of their arguments. The call that goes
 * over waits until half of them have run, unless it comes from a callback. The handle of a
 * destroyed stream or event is never given out again, and using it gives #FERRY_ERR_ARGUMENT.
 *
 * **Failures.** When queued work fails, later work still runs. The first failure stays on the
 * stream until a sync returns it, to whichever thread syncs first. ferry_last_error() then names
 * the call that queued the work.
 *
 * **Exit.** `exit`, or a return from `main`, finishes all the work that was queued before it. That
 * includes the work of exit handlers. `_exit`, `abort` and signals do not wait. Join your other
 * threads first; docs/threads.md says what happens if you do not, or if a callback calls `exit`.
 *
 * **Cancellation.** `pthread_cancel` ends a thread that is waiting in a sync,
 * ferry_stream_destroy(), ferry_free(), ferry_unmap() or ferry_device_reset(). That call then has
 * no effect. It also ends one that waits for room in ferry_stream_call(), whose work stays queued.
 * No other wait can be cancelled, nor can a wait for the user's tasks on a token. The thread then
 * ends at its next call of Ferry or cancellation point.
 */
#ifndef FERRY_STREAM_H
#define FERRY_STREAM_H

#include "base.h"

/**
 * Kind: ordered with the OpenMP target tasks of the creator, who alone may use the stream.
 *
 * OpenMP orders only the tasks that one task creates. So another thread that submits to the stream,
 * or syncs, queries or destroys it, gets #FERRY_ERR_THREAD; it can still wait for an event that was
 * recorded there. A creator that ends first finishes the stream's work.
 *
 * A task stream usually runs in the background. In these cases it instead does each operation
 * during its call, in the same order and with the same results:
 *
 * - with the `gnu` or `standard` runtime, once its token has been taken;
 * - with `llvm`, on other systems than Linux;
 * - with `llvm`, once any thread that has called Ferry has ended. That thread first waits for all
 *   task streams, so their callbacks must not wait for it to end.
 *
 * #FERRY_STREAM_DEFERRED tells which is the case now.
 */
#define FERRY_STREAM_TASKS 1U
/** Kind: any thread may submit and wait, as in CUDA and HIP. A worker thread runs the queue. */
#define FERRY_STREAM_SHARED 2U
/** Option: not ordered against the device's default stream. Task streams never are. */
#define FERRY_STREAM_INDEPENDENT 4U

#define FERRY_STREAM_DEVICE 1 /**< Key: the stream's device. */
#define FERRY_STREAM_FLAGS  2 /**< Key: the flags that it was created with. */
/** Key: 1 if its work runs in the background, 0 if a task stream runs it during each call. */
#define FERRY_STREAM_DEFERRED 3

/** Creates a stream. `flags` is #FERRY_STREAM_TASKS or #FERRY_STREAM_SHARED, and any options. */
FERRY_API ferry_status ferry_stream_create(int device, unsigned flags, ferry_stream **out);

/**
 * Gives the device's default stream, a shared stream that is never destroyed.
 *
 * Its work waits for, and holds back, the work of the device's other shared streams, unless they
 * are #FERRY_STREAM_INDEPENDENT. A sync of it waits for those streams too; a query does not.
 */
FERRY_API ferry_status ferry_stream_default(int device, ferry_stream **out);

/** Waits for the work queued so far. Returns the stream's first failure, and clears it. */
FERRY_API ferry_status ferry_stream_sync(ferry_stream *stream);

/**
 * Sets `*done` to whether all work queued so far has finished, without waiting.
 *
 * If it has, and some of it failed, the call also returns that failure, which stays until a sync.
 *
 * A query cannot see the user's own constructs on a token, until a Ferry operation has been queued
 * behind them. A wait by a thread other than the creator has the same limit.
 */
FERRY_API ferry_status ferry_stream_query(ferry_stream *stream, int *done);

/**
 * Syncs the stream and destroys it, even if the sync returns a failure of its work.
 *
 * A null stream is a no-op. Once a task stream's creator has ended, any thread may destroy it.
 */
FERRY_API ferry_status ferry_stream_destroy(ferry_stream *stream);

/**
 * Gives a task stream's dependence token.
 *
 * A `target ... nowait depend(inout: token[0])` construct of the stream's creator takes its place
 * in the stream's order, and a sync waits for it. Ferry cannot see those constructs, so each call
 * that waits for all streams, such as ferry_free(), costs a `taskwait` for every token taken.
 *
 * With the `gnu` or `standard` runtime, this call first waits for the stream's work, and
 * #FERRY_STREAM_DEFERRED is 0 from then on. With `llvm` it waits only if the stream has met the
 * limit that ferry_stream_wait() describes.
 *
 * A token orders nothing in a parallel region that began after its stream was created. So once it
 * has been taken, calls on the stream from such a region are refused, and so is the creator's
 * ferry_device_sync() there. Take it at the outermost level at which it is used. Ferry cannot tell
 * one explicit `task` from another, so keep the constructs in the task that uses the stream.
 */
FERRY_API ferry_status ferry_stream_token(ferry_stream *stream, char **token);

/** Reads the property that a `FERRY_STREAM_` key names. */
FERRY_API ferry_status ferry_stream_get(const ferry_stream *stream, int key, int64_t *value);

/** Names the stream's track in a trace. The text is copied, up to 127 bytes. */
FERRY_API ferry_status ferry_stream_set_name(ferry_stream *stream, const char *name);

/** The user's work on a stream. It returns 0, or any other value to fail the stream. */
typedef int (*ferry_callback)(void *args);

/**
 * Runs `function` in stream order, on a copy of the `bytes` at `args`.
 *
 * The copy has at most 1 GiB, and is aligned for any basic type. With 0 bytes, `args` itself is
 * passed. The function usually holds a `target` region without `nowait`, and its work must be
 * complete when it returns. On an offload device's stream, that device is OpenMP's default there.
 *
 * The function must return. A result other than 0 fails the stream with #FERRY_ERR_CALLBACK. So
 * does being cancelled or calling `pthread_exit`, and with libomp those also leak its
 * thread. No C++ exception or `longjmp` may leave it: that ends the process, or leaves the stream
 * and its thread unusable. Catch the exception and return nonzero, or use ferry.hpp, whose sync
 * throws it.
 *
 * It may call Ferry with #FERRY_NOW or on any shared stream. Creating or using a task stream gives
 * #FERRY_ERR_THREAD. These waits might depend on its own stream, and give #FERRY_ERR_DEADLOCK:
 *
 * - a wait for its own stream, or for a stream that is itself waiting;
 * - ferry_device_sync() of its device;
 * - ferry_free() and ferry_device_reset().
 *
 * The threads of its parallel regions get the same error. docs/troubleshooting.md has the limits.
 *
 * Callbacks run on Ferry's workers, and those of one stream need not share a thread. A worker has:
 *
 * - a signal mask that blocks everything but faults, `SIGABRT` and the profilers' timers, which a
 *   process that the callback starts inherits;
 * - the processors of the main thread and of the thread that first needed it, and under
 *   `OMP_PROC_BIND` all the places too;
 * - a stack of the largest of `ulimit -s` (256 MiB if unlimited), `OMP_STACKSIZE` and 8 MiB;
 * - for each operation, the floating-point environment of its submitter. Flags that it raises are
 *   not passed back.
 */
FERRY_API ferry_status ferry_stream_call(ferry_callback function, const void *args, size_t bytes,
                                         ferry_stream *stream);

/**
 * As ferry_stream_call(), for host code that works directly on the memory of a CPU device.
 *
 * So a host's BLAS or FFT can stand in for a vendor's library, and `ferry-sanitize` takes
 * `function` for a kernel. `device` is a CPU device or #FERRY_HOST; any other gives
 * #FERRY_ERR_UNSUPPORTED.
 */
FERRY_API ferry_status ferry_stand_in(int device, ferry_callback function, const void *args,
                                      size_t bytes, ferry_stream *stream);

#endif
