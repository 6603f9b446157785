/**
 * @file
 * Internal: what a destructor could not release, because a callback may not wait.
 */
#ifndef FERRY_LEFTOVERS_HPP
#define FERRY_LEFTOVERS_HPP

#include "memory.h"
#include "stream.h"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

/** @cond */
namespace ferry::detail
{

class FERRY_VISIBLE leftovers
{
  public:
    /* One for the process. It is never destroyed, as streams run during exit. */
    static leftovers &all()
    {
        static auto *const instance = new leftovers;
        return *instance;
    }

    void note_lambda_queued() noexcept
    {
        lambdas_++;
    }

    void note_lambda_ended() noexcept
    {
        lambdas_--;
    }

    /* False if the block had to be kept. */
    bool free_block(void *data, std::size_t bytes)
    {
        if (ferry_free(data) != FERRY_ERR_DEADLOCK)
            return true;
        const std::lock_guard<std::mutex> held(lock_);
        blocks_.emplace_back(data, bytes);
        bytes_ += bytes;
        if (!std::exchange(exit_is_watched_, true))
            (void)std::atexit(free_at_exit);
        return false;
    }

    void destroy_stream(ferry_stream *stream)
    {
        /* A failure may be that of its work. A dead handle is never given out again. */
        int64_t device = 0;
        if (ferry_stream_destroy(stream) != FERRY_OK &&
            ferry_stream_get(stream, FERRY_STREAM_DEVICE, &device) == FERRY_OK)
            keep_stream(stream);
    }

    /* It waits for every stream, if there is a block. Says whether it freed any. */
    bool free_blocks()
    {
        bool freed = false;
        for (const auto &block : take(blocks_)) {
            bytes_ -= block.second;
            freed |= free_block(block.first, block.second);
        }
        return freed;
    }

    /* A program that never syncs must not run out of memory for that. */
    void free_blocks_if_large()
    {
        if (bytes_ > most_bytes)
            free_blocks();
    }

    /* The caller has not asked to wait for other streams, and a lambda on one may be waiting for
       the caller. */
    void release_after_sync()
    {
        for (ferry_stream *const stream : take(streams_)) {
            int done = 1;
            (void)ferry_stream_query(stream, &done);
            if (done)
                destroy_stream(stream);
            else
                keep_stream(stream);
        }
        if (bytes_ > 0 && lambdas_ == 0)
            free_blocks();
    }

  private:
    template <class List> List take(List &list)
    {
        const std::lock_guard<std::mutex> held(lock_);
        return std::exchange(list, {});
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
    std::atomic<std::size_t> lambdas_{0}, bytes_{0};
    std::mutex lock_;
    std::vector<std::pair<void *, std::size_t>> blocks_;
    std::vector<ferry_stream *> streams_;
    bool exit_is_watched_ = false;
};

} // namespace ferry::detail
/** @endcond */

#endif
