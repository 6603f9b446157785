/**
 * @file
 * Internal: what a destructor could not release, because it could not wait.
 */
#ifndef FERRY_LEFTOVERS_HPP
#define FERRY_LEFTOVERS_HPP

#include "lambdas.hpp"
#include "map.h"
#include "memory.h"
#include "stream.h"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include <pthread.h>

/** @cond */
namespace ferry::detail
{

/* A reset frees it behind its owner's back, and its address may then be another's. */
struct owned_block {
    void *data;
    std::size_t bytes;
    int64_t identity;

    static int64_t identity_at(const void *data)
    {
        int64_t found = 0;
        if (data)
            (void)ferry_pointer_get(data, FERRY_POINTER_IDENTITY, &found);
        return found;
    }
};

/* A destructor cannot be unwound, so a thread that is cancelled in one ends after it. */
class cancellation_held
{
  public:
    cancellation_held()
    {
        (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
    }
    cancellation_held(const cancellation_held &) = delete;
    cancellation_held &operator=(const cancellation_held &) = delete;
    ~cancellation_held()
    {
        (void)pthread_setcancelstate(before_, &before_);
    }

  private:
    int before_ = PTHREAD_CANCEL_ENABLE;
};

class FERRY_VISIBLE leftovers
{
  public:
    /* One for the process. It is never destroyed, as streams run during exit. */
    static leftovers &all()
    {
        static auto *const instance = new leftovers;
        return *instance;
    }

    /* False if the block had to be kept. */
    bool release_block(const owned_block &block)
    {
        if (!lambda::may_await_this_thread())
            return free_block(block);
        keep_block(block);
        return false;
    }

    /* Gives the failure of its work, or null. */
    std::exception_ptr destroy_stream(ferry_stream *stream)
    {
        if (!is_alive(stream))
            return nullptr;
        std::exception_ptr failure =
            take_failure({stream, 0}, [=] { return ferry_stream_destroy(stream); });
        if (!failure || !is_alive(stream))
            return failure;
        keep_stream(stream);
        return nullptr;
    }

    /* It waits for every stream, if there is a block. Says whether it freed any. */
    bool free_blocks()
    {
        if (bytes_ == 0 || !lambda::others_end_soon())
            return false;
        const cancellation_held held;
        bool freed = false;
        for (const auto &block : take(blocks_)) {
            bytes_ -= block.bytes;
            freed |= free_block(block);
        }
        return freed;
    }

    /* A program that never syncs must not run out of memory for that. */
    void free_blocks_if_large()
    {
        if (bytes_ > most_bytes)
            free_blocks();
    }

    /* Gives the sync's failure, or else the first of a stream that is destroyed now. The caller has
       not asked to wait for other streams, and a lambda on one may be waiting for the caller. */
    std::exception_ptr release_after_sync(std::exception_ptr failure)
    {
        const cancellation_held held;
        for (ferry_stream *const stream : take(streams_)) {
            int done = 1;
            const bool must_wait_its_turn = ferry_stream_query(stream, &done) && failure;
            if (!done || must_wait_its_turn)
                keep_stream(stream);
            else if (const std::exception_ptr own = destroy_stream(stream); !failure)
                failure = own;
        }
        if (lambda::none_is_left())
            free_blocks();
        return failure;
    }

  private:
    template <class List> List take(List &list)
    {
        const std::lock_guard<std::mutex> held(lock_);
        return std::exchange(list, {});
    }

    /* A dead handle is never given out again. */
    static bool is_alive(const ferry_stream *stream)
    {
        int64_t device = 0;
        return ferry_stream_get(stream, FERRY_STREAM_DEVICE, &device) == FERRY_OK;
    }

    bool free_block(const owned_block &block)
    {
        if (owned_block::identity_at(block.data) != block.identity)
            return true;
        ferry_status status = ferry_free(block.data);
        if (status == FERRY_ERR_BUSY && ferry_unmap_block(block.data) == FERRY_OK)
            status = ferry_free(block.data);
        if (status != FERRY_ERR_DEADLOCK && status != FERRY_ERR_BUSY)
            return true;
        keep_block(block);
        return false;
    }

    void keep_block(const owned_block &block)
    {
        const std::lock_guard<std::mutex> held(lock_);
        blocks_.push_back(block);
        bytes_ += block.bytes;
        if (!std::exchange(exit_is_watched_, true))
            (void)std::atexit(free_at_exit);
    }

    void keep_stream(ferry_stream *stream)
    {
        const std::lock_guard<std::mutex> held(lock_);
        streams_.push_back(stream);
    }

    /* Queued lambdas may leave more while it waits. If exit is in a callback, none can be freed. */
    static void free_at_exit()
    {
        while (all().free_blocks()) {
        }
    }

    static constexpr std::size_t most_bytes = std::size_t{64} << 20;
    std::atomic<std::size_t> bytes_{0};
    std::mutex lock_;
    std::vector<owned_block> blocks_;
    std::vector<ferry_stream *> streams_;
    bool exit_is_watched_ = false;
};

} // namespace ferry::detail
/** @endcond */

#endif
