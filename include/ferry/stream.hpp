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
     * The function is moved or copied now, and destroyed on the stream when it has run. An
     * exception that leaves it is the stream's failure: later work still runs, and the sync throws
     * it. So do an event that carries the failure and a stream that has waited for that, until the
     * first stream is synced. C calls see #FERRY_ERR_CALLBACK.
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
        if (handle_)
            detail::sync_by({handle_, 0}, [this] { return ferry_stream_sync(handle_); });
    }

    /** Whether the work queued so far has finished. If so, it throws a failure but leaves it. */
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
 * Owns a stream. One that is empty, or was moved from, is #FERRY_NOW.
 *
 * The destructor syncs, and **throws the stream's failure**, unless an exception is unwinding the
 * scope already. In a lambda it fails that lambda's stream instead. Where it may not wait, as in
 * the stream's own lambda, the next sync that finds it idle destroys it and throws its failure.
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

/** Owns an event. It may be destroyed anywhere, and at any time. */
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

    /** Waits for the marked work, and throws the failure that it carries. */
    void sync() const
    {
        check(ferry_event_sync(get()));
    }

    /** Whether the marked work has finished. If so, it throws the failure that it carries. */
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
inline void outwait(stream_ref on)
{
    event mark;
    mark.record(on);
    const ferry_status status = ferry_event_sync(mark.get());
    int done = 0;
    if (status != FERRY_OK && (ferry_event_query(mark.get(), &done), !done))
        throw error(status, "ferry: an array is a temporary, and the call cannot wait for its "
                            "stream here; give the array a name");
}

/* Makes a C call on arrays of these types. The first wait shows that the second is allowed. */
template <class... Arrays, class Call> void submit(stream_ref on, Call call)
{
    const bool waits = (may_be_short_lived<Arrays>() || ...) && on.get();
    if (!waits)
        return check(call());
    const cancellation_held held;
    outwait(on);
    check(call());
    outwait(on);
}

} // namespace detail
/** @endcond */

} // namespace ferry

#endif
