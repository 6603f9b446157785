/**
 * @file
 * Streams, events and lambdas in C++.
 */
#ifndef FERRY_STREAM_HPP
#define FERRY_STREAM_HPP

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

/* Around each call that clears a stream's failure. */
struct sync_scope {
    sync_scope()
    {
        thrown_exceptions::all().begin_sync();
    }
    sync_scope(const sync_scope &) = delete;
    sync_scope &operator=(const sync_scope &) = delete;
    ~sync_scope()
    {
        leftovers::all().release_after_sync();
        thrown_exceptions::all().end_sync();
    }
};

/* As a base, it lasts until the lambda's captures have gone. */
struct counted_lambda {
    counted_lambda()
    {
        leftovers::all().note_lambda_queued();
    }
    counted_lambda(const counted_lambda &) = delete;
    counted_lambda &operator=(const counted_lambda &) = delete;
    ~counted_lambda()
    {
        leftovers::all().note_lambda_ended();
    }
};

template <class Function> struct queued_lambda : counted_lambda {
    template <class Given>
    queued_lambda(Given &&given, ferry_stream *on)
        : function(std::forward<Given>(given)), stream(on)
    {
    }

    static int run(void *argument)
    {
        const std::unique_ptr<queued_lambda> self(static_cast<queued_lambda *>(argument));
        try {
            self->function();
            return 0;
        } catch (...) {
            /* There is none when the thread is cancelled, and that must go on. */
            const std::exception_ptr thrown = std::current_exception();
            if (!thrown)
                throw;
            return thrown_exceptions::all().keep(thrown, self->stream);
        }
    }

    Function function;
    ferry_stream *stream;
};

template <auto Destroy> struct destroy_with {
    template <class Handle> void operator()(Handle *handle) const noexcept
    {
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
        auto *const work = new queued(std::forward<Function>(function), handle_);
        const ferry_status status = ferry_stream_call_named(name, queued::run, work, 0, handle_);
        const std::unique_ptr<queued> refused(status == FERRY_OK ? nullptr : work);
        check(status); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the stream has it
    }

    /** Waits for the work queued so far. Throws the stream's first failure, and clears it. */
    void sync() const
    {
        const detail::sync_scope scope;
        check(ferry_stream_sync(handle_));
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
 * The destructor waits for the work and drops its failure, so sync first. Where it may not wait, as
 * in the stream's own lambda, the next sync that finds the stream idle destroys it.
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

    /** Destroys its stream, and takes over another's. */
    stream &operator=(stream &&other) noexcept
    {
        stream old(std::move(other));
        std::swap(name(), old.name());
        return *this;
    }

    ~stream()
    {
        if (!get())
            return;
        const detail::sync_scope scope;
        detail::leftovers::all().destroy_stream(get());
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
    const detail::sync_scope scope;
    check(ferry_device_sync(device));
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

} // namespace ferry

#endif
