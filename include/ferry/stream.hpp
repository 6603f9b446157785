/**
 * @file
 * Streams, events and lambdas in C++.
 */
#ifndef FERRY_STREAM_HPP
#define FERRY_STREAM_HPP

#include "arrays.hpp"
#include "device.h"
#include "error.hpp"
#include "event.h"
#include "leftovers.hpp"
#include "trace.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

namespace ferry
{

class event;

/** @cond */
namespace detail
{

template <class Call> void sync_by(sync_target target, Call call)
{
    if (const auto failure = leftovers::all().release_after_sync(take_failure(target, call)))
        std::rethrow_exception(failure);
}

template <auto Destroy> struct destroy_with {
    template <class Handle> void operator()(Handle *handle) const noexcept
    {
        const cancellation_held held;
        (void)Destroy(handle);
    }
};

/* The host memory that this thread's queued calls write. A call copies its numbers at once, so it
   must first wait for the stream that writes one. */
class queued_writes
{
  public:
    static queued_writes &mine() noexcept
    {
        static thread_local queued_writes writes;
        return writes;
    }

    void note(const ferry_view &target, ferry_stream *stream)
    {
        if (stream && target.device == FERRY_HOST && target.data)
            add(span_of(target, stream));
    }

    void await(const void *number)
    {
        const auto address = reinterpret_cast<std::intptr_t>(number);
        for (int i = count_; i-- > 0;)
            if (spans_[i].first <= address && address <= spans_[i].last) {
                drain(spans_[i].stream);
                i = count_;
            }
    }

    void forget(const ferry_stream *stream) noexcept
    {
        for (int i = count_; i-- > 0;)
            if (spans_[i].stream == stream)
                spans_[i] = spans_[--count_];
    }

  private:
    struct span {
        std::intptr_t first, last; /* bytes, both included */
        ferry_stream *stream;
    };

    static span span_of(const ferry_view &view, ferry_stream *stream) noexcept
    {
        const auto start = reinterpret_cast<std::intptr_t>(view.data);
        span made{start, start + static_cast<std::intptr_t>(ferry_type_size(view.type)) - 1,
                  stream};
        for (int axis = 0; axis < view.rank; axis++)
            if (view.extent[axis] > 1)
                (view.stride[axis] < 0 ? made.first : made.last) +=
                    (view.extent[axis] - 1) * view.stride[axis];
        return made;
    }

    /* With no room, the stream's nearest span grows, which can only cause a needless wait. */
    void add(const span &fresh)
    {
        span *nearest = nullptr;
        std::intptr_t least = INTPTR_MAX;
        for (span *each = spans_; each < spans_ + count_; each++) {
            const auto gap = std::max(each->first - fresh.last, fresh.first - each->last);
            if (each->stream == fresh.stream && gap < least) {
                nearest = each;
                least = gap;
            }
        }
        if (nearest && (least <= 1 || count_ == capacity)) {
            nearest->first = std::min(nearest->first, fresh.first);
            nearest->last = std::max(nearest->last, fresh.last);
            return;
        }
        for (int i = 0; count_ == capacity && i < capacity; i++)
            if (is_idle(spans_[i].stream))
                forget(spans_[i].stream);
        if (count_ == capacity)
            drain(spans_[0].stream);
        spans_[count_++] = fresh;
    }

    /* A query fails only if the work is over, or the stream is gone. */
    static bool is_idle(ferry_stream *stream) noexcept
    {
        int done = 0;
        return ferry_stream_query(stream, &done) != FERRY_OK || done != 0;
    }

    inline void drain(ferry_stream *stream);

    static constexpr int capacity = 32;
    span spans_[capacity];
    int count_;
};

} // namespace detail
/** @endcond */

/** Names a stream, and does not own it: a ferry::stream, a C stream, or #FERRY_NOW. */
class stream_ref
{
  public:
    /** Names a C stream. */
    constexpr stream_ref(ferry_stream *handle = FERRY_NOW) noexcept : handle_(handle)
    {
    }

    /**
     * Runs `function()` in stream order, as ferry_stream_call_named() does.
     *
     * The function is moved or copied now, and is destroyed on the stream when it has run. With
     * #FERRY_NOW it runs at once, and any exception goes straight to the caller.
     *
     * On a stream, an exception that leaves the function becomes the stream's failure. Later work
     * still runs, and the next sync throws the exception. Until that sync, you also get it from an
     * event that was recorded after the function, and from any stream that has waited for such an
     * event. C calls return #FERRY_ERR_CALLBACK for it.
     */
    template <class Function> void call(Function &&function, const char *name = "lambda") const
    {
        using stored = std::decay_t<Function>;
        static_assert(std::is_void_v<std::invoke_result_t<stored &>>,
                      "ferry: a lambda on a stream returns nothing; it throws to fail the stream");
        if (!handle_) {
            stored here(std::forward<Function>(function));
            here();
            return;
        }
        /* No owner here: a thread that is cancelled in the call has queued the work. */
        using queued = detail::queued_lambda<stored>;
        const detail::thrown_exceptions::queueing place;
        auto *const work = new queued(std::forward<Function>(function), handle_, place.turn);
        const ferry_status status = ferry_stream_call_named(name, queued::run, work, 0, handle_);
        const std::unique_ptr<queued> refused(status == FERRY_OK ? nullptr : work);
        check(status); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the stream has it
    }

    /** Waits for the work queued so far. Throws the stream's first failure, and clears it. */
    void sync() const
    {
        if (!handle_)
            return;
        detail::sync_by({handle_, 0}, [this] { return ferry_stream_sync(handle_); });
        detail::queued_writes::mine().forget(handle_);
    }

    /**
     * Whether the work queued so far has finished. If it has finished and failed, this throws the
     * failure. Unlike sync(), it does not clear it.
     */
    bool done() const
    {
        int finished = 0;
        check(ferry_stream_query(handle_, &finished));
        return finished != 0;
    }

    /** Holds back later work until the event's marked work has finished. */
    inline void wait(const event &mark) const;

    /** The stream, for C calls. */
    ferry_stream *get() const noexcept
    {
        return handle_;
    }

  private:
    ferry_stream *handle_;
};

/**
 * Owns a stream. An object that is empty, or was moved from, acts as #FERRY_NOW.
 *
 * The destructor syncs, and **throws the stream's failure**, unless another exception is already
 * unwinding the stack. If it runs inside a lambda, it does not throw, and the failure goes to the
 * stream that runs that lambda.
 *
 * The destructor cannot always wait, as when it runs in one of the stream's own lambdas. It then
 * leaves the stream running. Once the stream is idle, the next sync of any stream destroys it, and
 * throws its failure.
 */
class stream : public stream_ref
{
  public:
    /** Makes an empty one. */
    stream() noexcept = default;

    /** Creates a stream, with the flags of ferry_stream_create(). */
    explicit stream(int device, unsigned flags = FERRY_STREAM_SHARED)
        : stream_ref(create(device, flags))
    {
    }

    /** Takes over another's stream. */
    stream(stream &&other) noexcept : stream_ref(std::exchange(other.name(), FERRY_NOW))
    {
    }

    /** Destroys its stream as the destructor does, and takes over another's. */
    stream &operator=(stream &&other) noexcept(false)
    {
        stream old(std::move(other));
        std::swap(name(), old.name());
        return *this;
    }

    ~stream() noexcept(false) // NOLINT(bugprone-exception-escape): nothing else could report it
    {
        if (!get())
            return;
        const detail::cancellation_held held;
        detail::leftovers &set_aside = detail::leftovers::all();
        const auto failure = set_aside.release_after_sync(set_aside.destroy_stream(get()));
        if (failure && std::uncaught_exceptions() == 0 && !detail::lambda::fail_running(failure))
            std::rethrow_exception(failure);
    }

  private:
    static ferry_stream *create(int device, unsigned flags)
    {
        ferry_stream *handle = nullptr;
        check(ferry_stream_create(device, flags, &handle));
        return handle;
    }

    stream_ref &name() noexcept
    {
        return *this;
    }
};

/** The device's default stream; see ferry_stream_default(). */
inline stream_ref default_stream(int device)
{
    ferry_stream *handle = nullptr;
    check(ferry_stream_default(device, &handle));
    return handle;
}

/** Syncs the device's streams, as ferry_device_sync() does, and throws their first failure. */
inline void device_sync(int device)
{
    detail::sync_by({nullptr, device}, [=] { return ferry_device_sync(device); });
}

/** Owns an event. It may be destroyed on any thread, in a lambda, or while work waits for it. */
class event
{
  public:
    /** Creates an event, which is complete until it is recorded. */
    event()
    {
        ferry_event *handle = nullptr;
        check(ferry_event_create(0, &handle));
        handle_.reset(handle);
    }

    /** Marks the work queued so far on the stream. */
    void record(stream_ref on)
    {
        check(ferry_event_record(get(), on.get()));
    }

    /** Waits for the marked work. If that work failed, this throws its failure. */
    void sync() const
    {
        check(ferry_event_sync(get()));
    }

    /** Whether the marked work has finished. If it has finished and failed, this throws. */
    bool done() const
    {
        int finished = 0;
        check(ferry_event_query(get(), &finished));
        return finished != 0;
    }

    /** The seconds from an earlier event's mark to this one's. Both must be complete. */
    double seconds_since(const event &start) const
    {
        double seconds = 0;
        check(ferry_event_elapsed(start.get(), get(), &seconds));
        return seconds;
    }

    /** The event, for C calls; null if it was moved from. */
    ferry_event *get() const noexcept
    {
        return handle_.get();
    }

  private:
    std::unique_ptr<ferry_event, detail::destroy_with<ferry_event_destroy>> handle_;
};

inline void stream_ref::wait(const event &mark) const
{
    check(ferry_stream_wait(handle_, mark.get()));
}

/** @cond */
namespace detail
{

/* Unlike a sync, it leaves a failure of the work on its stream. */
inline void outwait(stream_ref on, const char *refusal)
{
    event mark;
    mark.record(on);
    const ferry_status status = ferry_event_sync(mark.get());
    int done = 0;
    if (status != FERRY_OK && (ferry_event_query(mark.get(), &done), !done))
        throw error(status, refusal);
}

inline void queued_writes::drain(ferry_stream *stream)
{
    const cancellation_held held;
    if (!is_idle(stream))
        outwait(stream, "ferry: queued work writes a number on the host, and the call cannot wait "
                        "for its stream here");
    forget(stream);
}

/* Makes a C call on arrays of these types. The first wait shows that the second is allowed. */
template <class... Arrays, class Call> void submit(stream_ref on, Call call)
{
    const bool waits = (may_be_short_lived<Arrays>() || ...) && on.get();
    if (!waits)
        return check(call());
    const cancellation_held held;
    const char *const refusal = "ferry: an array is a temporary, and the call cannot wait for its "
                                "stream here; give the array a name";
    outwait(on, refusal);
    check(call());
    outwait(on, refusal);
}

} // namespace detail
/** @endcond */

} // namespace ferry

#endif
