/**
 * @file
 * Internal: the lambdas that are on streams, and which threads they may be waiting for.
 */
#ifndef FERRY_LAMBDAS_HPP
#define FERRY_LAMBDAS_HPP

#include "error.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

/** @cond */
namespace ferry::detail
{

/* A lambda may wait for any thread but the one that queued it: those of its parallel region, its
   own, or a pool's. Such a thread would hang if it waited for the lambda. */
class FERRY_VISIBLE lambda
{
  public:
    lambda() : queuer_(may_await_this_thread() ? nobody : this_thread().number)
    {
        all().count++;
    }
    lambda(const lambda &) = delete;
    lambda &operator=(const lambda &) = delete;
    ~lambda()
    {
        roster &known = all();
        if (start_) {
            const std::lock_guard<std::mutex> held(known.lock);
            lambda **link = &known.running;
            while (*link != this)
                link = &(*link)->next_;
            *link = next_;
            known.ended.notify_all();
            this_thread().runs = nullptr;
        }
        known.count--;
    }

    static bool none_is_left()
    {
        return all().count == 0;
    }

    /* Whether another thread's lambda is running, and so could be waiting for this one. */
    static bool may_await_this_thread()
    {
        const std::lock_guard<std::mutex> held(all().lock);
        return first_of_others(UINT64_MAX) != nullptr;
    }

    /* Whether those lambdas end within a second. One that does not is never waited for again. */
    static bool others_end_soon()
    {
        if (this_thread().runs)
            return false;
        roster &known = all();
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
        std::unique_lock<std::mutex> held(known.lock);
        const uint64_t latest = known.starts;
        while (lambda *const other = first_of_others(latest)) {
            other->is_slow_ |= std::chrono::steady_clock::now() >= deadline;
            if (other->is_slow_)
                return false;
            known.ended.wait_until(held, deadline);
        }
        return true;
    }

    /* Fails the stream of the lambda that this thread is running. False if there is none. */
    static bool fail_running(const std::exception_ptr &failure)
    {
        lambda *const self = this_thread().runs;
        if (self && !self->failure_)
            self->failure_ = failure;
        return self != nullptr;
    }

  protected:
    void begin()
    {
        const std::lock_guard<std::mutex> held(all().lock);
        start_ = ++all().starts;
        next_ = std::exchange(all().running, this);
        this_thread().runs = this;
    }

    const std::exception_ptr &failure() const
    {
        return failure_;
    }

  private:
    struct roster {
        std::atomic<uint64_t> count{0}, threads{0};
        std::mutex lock;
        std::condition_variable ended;
        lambda *running = nullptr;
        uint64_t starts = 0;
    };

    struct thread {
        uint64_t number; /* unlike an id, it is never reused */
        lambda *runs;
    };

    /* One for the process. It is never destroyed, as streams run during exit. */
    static roster &all()
    {
        static auto *const instance = new roster;
        return *instance;
    }

    static thread &this_thread()
    {
        static thread_local thread self{++all().threads, nullptr};
        return self;
    }

    static lambda *first_of_others(uint64_t latest_start)
    {
        lambda *each = all().running;
        while (each && (each->queuer_ == this_thread().number || each->start_ > latest_start))
            each = each->next_;
        return each;
    }

    /* A thread that serves one lambda may also serve those that it queues. */
    static constexpr uint64_t nobody = 0;
    const uint64_t queuer_;
    uint64_t start_ = 0;
    lambda *next_ = nullptr;
    bool is_slow_ = false;
    std::exception_ptr failure_;
};

template <class Function> class queued_lambda : lambda
{
  public:
    template <class Given>
    queued_lambda(Given &&given, ferry_stream *on, uint64_t turn)
        : function_(std::in_place, std::forward<Given>(given)), stream_(on), turn_(turn)
    {
    }

    static int run(void *argument)
    {
        const std::unique_ptr<queued_lambda> self(static_cast<queued_lambda *>(argument));
        self->begin();
        try {
            (*self->function_)(); // NOLINT(bugprone-unchecked-optional-access): it runs once
        } catch (...) {
            /* There is none when the thread is cancelled, and that must go on. */
            const std::exception_ptr thrown = std::current_exception();
            if (!thrown)
                throw;
            fail_running(thrown);
        }
        self->function_.reset(); /* a stream among its captures may bring a failure */
        return self->failure()
                   ? thrown_exceptions::all().keep(self->failure(), self->stream_, self->turn_)
                   : 0;
    }

  private:
    std::optional<Function> function_;
    ferry_stream *stream_;
    uint64_t turn_;
};

} // namespace ferry::detail
/** @endcond */

#endif
