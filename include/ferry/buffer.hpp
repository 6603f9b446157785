/**
 * @file
 * Memory with an owner, in C++.
 */
#ifndef FERRY_BUFFER_HPP
#define FERRY_BUFFER_HPP

#include "leftovers.hpp"
#include "memory.h"
#include "view.hpp"

#include <utility>

namespace ferry
{

/**
 * Owns a dense array of `T` from ferry_alloc(). Its last axis is the fastest, and its elements
 * start uninitialised. A const buffer has const elements.
 *
 * The destructor ends any mapping of the elements, and then calls ferry_free(). So it waits for the
 * work queued on every stream. After ferry_device_reset() it has nothing to free.
 *
 * In three cases the destructor sets the memory aside, to be freed later:
 *
 * - It runs in a callback, which cannot wait for the streams.
 * - A lambda that another thread queued is running, and so may be waiting for this thread.
 * - A managed array has adopted the memory.
 *
 * The memory is then freed by the first of these that is able to wait for the streams:
 *
 * - a stream's sync or destructor, or ferry::device_sync(), when no lambda is left on any stream;
 * - another buffer's destructor;
 * - a new buffer's constructor, if memory runs out or more than 64 MiB are set aside;
 * - exit.
 *
 * The last two first wait up to a second for other threads' running lambdas to end.
 */
template <class T> class buffer
{
    static_assert(!std::is_const_v<T>, "ferry: make the buffer const, and not its elements");

  public:
    /** Makes an empty buffer. A buffer that was moved from is empty too. */
    buffer() noexcept = default;

    /** Allocates an array with these extents for a device. `kind` is a `FERRY_MEM_` value. */
    buffer(int for_device, const dims &extents, int kind = FERRY_MEM_DEVICE)
    {
        /* The extents are checked before there is memory to lose. */
        T stand_in{};
        const int place = kind == FERRY_MEM_PINNED ? FERRY_HOST : for_device;
        const std::size_t bytes = bytes_of(view<T>(&stand_in, place, extents));

        detail::leftovers &set_aside = detail::leftovers::all();
        set_aside.free_blocks_if_large();
        void *memory = nullptr;
        ferry_status status = ferry_alloc(for_device, kind, bytes, &memory);
        if (status == FERRY_ERR_MEMORY) {
            set_aside.free_blocks();
            memory = &memory; // marks a retry, which ferry-sanitize --fail-alloc fails too
            status = ferry_alloc(for_device, kind, bytes, &memory);
        }
        check(status);
        whole_ = view<T>(static_cast<T *>(memory), place, extents);
        identity_ = detail::owned_block::identity_at(memory);
    }

    /** Takes over another's memory. */
    buffer(buffer &&other) noexcept
        : whole_(std::exchange(other.whole_, {})), identity_(other.identity_)
    {
    }

    /** Frees its memory, and takes over another's. */
    buffer &operator=(buffer &&other) noexcept
    {
        buffer old(std::move(other));
        std::swap(whole_, old.whole_);
        std::swap(identity_, old.identity_);
        return *this;
    }

    ~buffer()
    {
        if (!data())
            return;
        const detail::cancellation_held held;
        if (detail::leftovers::all().release_block({data(), bytes_of(whole_), identity_}))
            detail::leftovers::all().free_blocks();
    }

    /** The address of the first element, on device(). It is null if there are no elements. */
    T *data() noexcept
    {
        return whole_.data();
    }

    /** The same, to be read only. */
    const T *data() const noexcept
    {
        return whole_.data();
    }

    /** Where the elements are: its device, or #FERRY_HOST for pinned memory. */
    int device() const noexcept
    {
        return whole_.device();
    }

    /** The number of elements. */
    int64_t size() const noexcept
    {
        return static_cast<int64_t>(bytes_of(whole_) / sizeof(T));
    }

    /** A view of it all, for C calls. The pointer lasts as long as this object. */
    const ferry_view *get() const noexcept
    {
        return whole_.get();
    }

  private:
    static std::size_t bytes_of(const view<T> &dense) noexcept
    {
        std::size_t bytes = sizeof(T);
        for (int axis = 0; axis < dense.rank(); axis++)
            bytes *= static_cast<std::size_t>(dense.get()->extent[axis]);
        return bytes;
    }

    view<T> whole_;
    int64_t identity_ = 0;
};

} // namespace ferry

#endif
