/**
 * @file
 * Failures as exceptions.
 */
#ifndef FERRY_ERROR_HPP
#define FERRY_ERROR_HPP

#include "stream.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <list>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

/** Ferry for C++. */
namespace ferry
{

/** A failure of Ferry's. `what()` names the call, the argument and the cause. */
class FERRY_VISIBLE error : public std::runtime_error
{
  public:
    /** Makes one from a `FERRY_ERR_` code and its text. */
    error(ferry_status code, const std::string &text) : std::runtime_error(text), status_(code)
    {
    }

    /** Its `FERRY_ERR_` code. */
    ferry_status status() const noexcept
    {
        return status_;
    }

  private:
    ferry_status status_;
};

/** @cond */
namespace detail
{

/* The failures that a sync clears: one stream's, or without a stream those of a whole device. */
struct sync_target {
    ferry_stream *stream;
    int64_t device;
};

/* A lambda that throws fails its stream with a number of its own, which the failure's text ends
   with. So the exception follows the failure through events and other streams, and is never taken
   for another failure. An exception is kept until no sync can ask for it. */
class FERRY_VISIBLE thrown_exceptions
{
  public:
    /* One for the process. It is never destroyed, as streams run during exit. */
    static thrown_exceptions &all()
    {
        static auto *const instance = new thrown_exceptions;
        return *instance;
    }

    /* Around the queueing of a lambda, which gets its turn. */
    struct queueing {
        const uint64_t turn = ++all().turns_begun_;
        ~queueing()
        {
            all().turns_ended_++;
        }
    };

    /* Gives the result for the lambda's callback. */
    int keep(const std::exception_ptr &exception, ferry_stream *stream, uint64_t turn) noexcept
    {
        int64_t device = 0;
        (void)ferry_stream_get(stream, FERRY_STREAM_DEVICE, &device);
        const std::lock_guard<std::mutex> held(lock_);
        const int number = first_number + static_cast<int>(count_++ % first_number);
        try {
            of_stream &known = streams_[stream];
            known.device = device;
            known.entries.push_back({number, turn, exception});
        } catch (const std::bad_alloc &) {
            return 1;
        }
        return number;
    }

    /* The exception of this thread's last failure, or null. */
    std::exception_ptr find()
    {
        const long number = last_number();
        const std::lock_guard<std::mutex> held(lock_);
        for (const auto &stream : streams_)
            for (const entry &known : stream.second.entries)
                if (known.number == number)
                    return known.exception;
        return nullptr;
    }

    /* While it lives, a sync may have taken a failure whose exception it has yet to find. */
    class sync
    {
      public:
        explicit sync(sync_target target)
        {
            thrown_exceptions &kept = all();
            const uint64_t ended = kept.turns_ended_;
            covered_ = ended == kept.turns_begun_ ? ended : 0;
            const std::lock_guard<std::mutex> held(kept.lock_);
            place_ = kept.syncs_.insert(kept.syncs_.end(), target);
        }
        sync(const sync &) = delete;
        sync &operator=(const sync &) = delete;

        /* The stream held this failure until now, so no sync will see it again, nor those of the
           later lambdas that this one waited for. */
        void forget_last_failure() const
        {
            const long number = last_number();
            std::list<entry> spent; /* their destructors are the user's, and follow the lock */
            const std::lock_guard<std::mutex> held(all().lock_);
            const auto stream = all().streams_.find(place_->stream);
            if (stream == all().streams_.end())
                return;
            std::list<entry> &entries = stream->second.entries;
            for (auto next = entries.begin(); next != entries.end();) {
                const auto known = next++;
                if (known->number == number || (!spent.empty() && known->turn <= covered_))
                    spent.splice(spent.end(), entries, known);
            }
        }

        /* A C call, or a sync of a device, may have cleared any stream. */
        ~sync()
        {
            thrown_exceptions &kept = all();
            by_stream spent;
            const std::lock_guard<std::mutex> held(kept.lock_);
            kept.syncs_.erase(place_);
            for (auto next = kept.streams_.begin(); next != kept.streams_.end();) {
                const auto known = next++;
                if (known->second.entries.empty() || !kept.may_be_asked_for(*known))
                    spent.insert(kept.streams_.extract(known));
            }
        }

      private:
        std::list<sync_target>::iterator place_;
        uint64_t covered_; /* the turns up to this one were queued before it began */
    };

  private:
    struct entry {
        long number;
        uint64_t turn;
        std::exception_ptr exception;
    };

    struct of_stream {
        int64_t device;
        std::list<entry> entries; /* in the order in which they were thrown */
    };

    using by_stream = std::map<ferry_stream *, of_stream>;

    static long last_number()
    {
        const char *const last_word = std::strrchr(ferry_last_error(), ' ');
        return last_word ? std::strtol(last_word, nullptr, 10) : 0;
    }

    bool may_be_asked_for(const by_stream::value_type &known) const
    {
        for (const sync_target &target : syncs_)
            if (target.stream ? target.stream == known.first : target.device == known.second.device)
                return true;
        int done = 1;
        const ferry_status status = ferry_stream_query(known.first, &done);
        return !done || status == FERRY_ERR_CALLBACK || status == FERRY_ERR_THREAD;
    }

    static constexpr int first_number = 1000000000;
    std::atomic<uint64_t> turns_begun_{0}, turns_ended_{0};
    std::mutex lock_;
    by_stream streams_;
    std::list<sync_target> syncs_;
    unsigned count_ = 0;
};

/* What to throw for the failure that a C call has just returned. */
inline std::exception_ptr exception_for(ferry_status status)
{
    if (status == FERRY_ERR_CALLBACK)
        if (const std::exception_ptr thrown = thrown_exceptions::all().find())
            return thrown;
    return std::make_exception_ptr(error(status, ferry_last_error()));
}

/* Makes a call that clears failures, and gives the exception of the one that it took, or null. */
template <class Call> std::exception_ptr take_failure(sync_target target, Call call)
{
    const thrown_exceptions::sync scope(target);
    const ferry_status status = call();
    if (status == FERRY_OK)
        return nullptr;
    std::exception_ptr failure = exception_for(status);
    if (status == FERRY_ERR_CALLBACK)
        scope.forget_last_failure();
    return failure;
}

} // namespace detail
/** @endcond */

/**
 * Throws if a C call has just returned a failure.
 *
 * It throws a ferry::error. But if the stream failed because a lambda threw, it throws that
 * lambda's exception again.
 */
inline void check(ferry_status status)
{
    if (status != FERRY_OK)
        std::rethrow_exception(detail::exception_for(status));
}

} // namespace ferry

#endif
