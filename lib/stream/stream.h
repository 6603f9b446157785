/* What the layers above ask of streams. */
#ifndef FERRY_STREAM_STREAM_H
#define FERRY_STREAM_STREAM_H

#include <ferry/stream.h>

#include <stdbool.h>

/* An operation's work. It blocks until done, on whichever thread runs the stream; on a task
   stream and a shared one alike it issues synchronous constructs. Once queued it always runs,
   even after a failure. It never waits for a stream. */
typedef ferry_status work_function(const void *op);

/* Whether the caller may put work for `device` on `stream`, which may be FERRY_NOW. Host work may
   go on any stream. For calls that turn out to have nothing to submit. */
ferry_status stream_check(const ferry_stream *stream, int device);

/* Does stream_check, then queues a copy of the `size` bytes at `op`; with FERRY_NOW, runs it and
   returns its status. `bytes` is the memory traffic, for the trace. */
ferry_status stream_submit(ferry_stream *stream, int device, work_function *run, const void *op,
                           size_t size, int64_t bytes);

/* A run of bytes within one mapping. */
struct update {
    char *host;
    size_t bytes;
    int device;
    bool to_device;
};

/* Whether a `target update nowait depend` would now keep its place in a checked stream's order. */
bool stream_takes_update(ferry_stream *stream);

/* Issues that construct, straight after a yes. */
ferry_status stream_submit_update(ferry_stream *stream, const struct update *update);

/* FERRY_HOST for a dead handle, which the submission then refuses. */
int stream_device(const ferry_stream *stream);

/* A place in a stream's order. It stays valid for ever, even once the stream is destroyed. All
   zero, or any point of FERRY_NOW, is always reached. */
struct stream_point {
    ferry_stream *stream;
    uint64_t ticket;
};

/* The point after all that the stream's next operation would follow, the user's constructs on its
   token and the default stream included. It takes no lock where there are none of those. Does
   stream_check for the host. After a later failure, the point is still past the queued work. */
ferry_status stream_mark(ferry_stream *stream, struct stream_point *point);

/* Takes no lock. */
bool point_reached(struct stream_point point);

/* Blocks, on any thread, and is no cancellation point. Inside a callback it may fail with
   FERRY_ERR_DEADLOCK. */
ferry_status point_wait(struct stream_point point);

/* Holds back the stream's later work until the point; with FERRY_NOW it is point_wait. Like
   stream_submit it can block, until the stream has room. */
ferry_status stream_follow(ferry_stream *stream, struct stream_point point);

/* Waits for the work queued so far on every stream, and leaves their failures on them. Inside a
   callback it fails with FERRY_ERR_DEADLOCK. It is a cancellation point: hold nothing across it. */
ferry_status streams_wait_all(void);

/* Waits for all streams, then destroys the device's. Their first failure goes to `failure`. */
struct failure;
ferry_status streams_release_device(int device, struct failure *failure);

/* Whether this thread is running a stream's operation or callback. */
bool inside_stream_work(void);

#endif
