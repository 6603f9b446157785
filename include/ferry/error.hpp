/**
 * @file
 * Failures as exceptions, and the way of a lambda's exception back from its stream.
 */
#ifndef FERRY_ERROR_HPP
#define FERRY_ERROR_HPP

#include "stream.h"

#include <cstdlib>
#include <cstring>
#include <exception>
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

/* A lambda that throws fails its stream with a number of its own, which the failure's text ends
   with. So the exception follows the failure through events and other streams, and is never taken
   for another failure. */
class FERRY_VISIBLE thrown_exceptions
{
  public:
    /* One for the process. It is never destroyed, as streams run during exit. */
    static thrown_exceptions &all()
    {
        static auto *const instance = new thrown_exceptions;
        return *instance;
    }

    /* Gives the result for the lambda's callback. */
    int keep(const std::exception_ptr &exception, ferry_stream *stream) noexcept
    {
        const std::lock_guard<std::mutex> held(lock_);
        const int number = first_number + static_cast<int>(count_++ % first_number);
        try {
            entries_[stream][number] = exception;
        } catch (const std::bad_alloc &) {
            return 1;
        }
        return number;
    }

    std::exception_ptr find(const char *failure)
    {
        const char *const last_word = std::strrchr(failure, ' ');
        const long number = last_word ? std::strtol(last_word, nullptr, 10) : 0;
        const std::lock_guard<std::mutex> held(lock_);
        for (const auto &of_stream : entries_)
            if (const auto known = of_stream.second.find(number); known != of_stream.second.end())
                return known->second;
        return nullptr;
    }

    /* Between these two, a sync may have taken a failure whose exception it has yet to find. */
    void begin_sync()
    {
        const std::lock_guard<std::mutex> held(lock_);
        syncs_++;
    }

    void end_sync()
    {
        by_stream spent; /* their destructors are the user's, so they run after the lock */
        const std::lock_guard<std::mutex> held(lock_);
        if (--syncs_ > 0)
            return;
        for (auto next = entries_.begin(); next != entries_.end();) {
            const auto known = next++;
            if (!may_hold_exception(known->first))
                spent.insert(entries_.extract(known));
        }
    }

  private:
    using by_stream = std::map<ferry_stream *, std::map<long, std::exception_ptr>>;

    static bool may_hold_exception(ferry_stream *stream)
    {
        int done = 1;
        const ferry_status status = ferry_stream_query(stream, &done);
        return !done || status == FERRY_ERR_CALLBACK || status == FERRY_ERR_THREAD;
    }

    static constexpr int first_number = 1000000000;
    std::mutex lock_;
    by_stream entries_;
    unsigned count_ = 0;
    int syncs_ = 0;
};

[[noreturn]] inline void throw_failure(ferry_status status)
{
    if (status == FERRY_ERR_CALLBACK)
        if (const std::exception_ptr thrown = thrown_exceptions::all().find(ferry_last_error()))
            std::rethrow_exception(thrown);
    throw error(status, ferry_last_error());
}

} // namespace detail
/** @endcond */

/**
 * Throws if a C call has just returned a failure.
 *
 * It throws a ferry::error, or if the failure is that a lambda threw, that lambda's exception.
 */
inline void check(ferry_status status)
{
    if (status != FERRY_OK)
        detail::throw_failure(status);
}

} // namespace ferry

#endif
