/**
 * @file
 * Streams: queues of work that runs in order, while the caller goes on.
 *
 * Every operation works on both kinds. When queued work fails, later work still runs, and the first
 * failure stays on the stream until a sync returns it. A stream holds at most 4,096 operations or
 * about 4 MiB of their arguments; a further call waits for room.
 */
#ifndef FERRY_STREAM_H
#define FERRY_STREAM_H

#include "base.h"

/** Kind: ordered with the OpenMP target tasks of the creator, who alone may use the stream. */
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
 * are #FERRY_STREAM_INDEPENDENT.
 */
FERRY_API ferry_status ferry_stream_default(int device, ferry_stream **out);

/** Waits for the work queued so far. Returns the stream's first failure, and clears it. */
FERRY_API ferry_status ferry_stream_sync(ferry_stream *stream);

/**
 * Sets `*done` to whether all work queued so far has finished, without waiting.
 *
 * If it has, and some of it failed, the failure is returned too, and stays until a sync. The user's
 * own constructs on a token count once a Ferry operation has been queued behind them.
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
 * in the stream's order, and a sync waits for it.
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
 * The function usually holds a `target` region without `nowait`, and its work must be complete when
 * it returns. The stream's device is OpenMP's default device there. It may call Ferry, but a wait
 * that could depend on its own stream gets #FERRY_ERR_DEADLOCK. The copy is aligned for any basic
 * type. With 0 bytes, `args` itself is passed.
 */
FERRY_API ferry_status ferry_stream_call(ferry_callback function, const void *args, size_t bytes,
                                         ferry_stream *stream);

#endif
