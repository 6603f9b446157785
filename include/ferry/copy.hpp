/**
 * @file
 * Copies, fills and plans in C++. view.hpp says what an array is.
 */
#ifndef FERRY_COPY_HPP
#define FERRY_COPY_HPP

#include "copy.h"
#include "stream.hpp"
#include "view.hpp"

#include <memory>
#include <vector>

namespace ferry
{

/** @cond */
namespace detail
{

template <class Dst, class Src> constexpr void check_direction()
{
    static_assert(!std::is_const_v<element_of<Dst>>, "ferry: the destination's elements are const");
    static_assert(std::is_same_v<const element_of<Dst>, const element_of<Src>>,
                  "ferry: a copy needs one element type; a formula such as \"y = x\" converts");
}

/* A batch takes an array, or a vector of views. */
template <class Given, class = bare<Given>> struct blocks {
    using each = Given;
    static std::vector<ferry_view> of(std::remove_reference_t<Given> &array)
    {
        return {describe<Given>(array)};
    }
};

template <class Given, class T> struct blocks<Given, std::vector<view<T>>> {
    using each = view<T>;
    static std::vector<ferry_view> of(const std::vector<view<T>> &views)
    {
        std::vector<ferry_view> described;
        described.reserve(views.size());
        for (const view<T> &block : views)
            described.push_back(*block.get());
        return described;
    }
};

template <class Given> using block_of = typename blocks<Given>::each;

struct batch {
    template <class Dst, class Src>
    batch(Dst &&to, Src &&from) : dst(blocks<Dst>::of(to)), src(blocks<Src>::of(from))
    {
        check_direction<block_of<Dst>, block_of<Src>>();
        check_shapes(to, from);
    }

    void note_writes(stream_ref on) const
    {
        for (const ferry_view &block : dst)
            queued_writes::mine().note(block, on.get());
    }

    void check_count(const char *call, std::size_t count) const
    {
        if (dst.size() != count || src.size() != count)
            throw error(FERRY_ERR_ARGUMENT,
                        call + std::string(": dst has ") + std::to_string(dst.size()) +
                            " blocks and src has " + std::to_string(src.size()) +
                            ", but each needs " + std::to_string(count));
    }

    std::vector<ferry_view> dst, src;
};

} // namespace detail
/** @endcond */

/** Copies each element of `src` to the same index of `dst`; see ferry_copy(). */
template <class Dst, class Src> void copy(Dst &&dst, Src &&src, stream_ref on = FERRY_NOW)
{
    detail::check_direction<Dst, Src>();
    const ferry_view to = detail::describe<Dst>(dst), from = detail::describe<Src>(src);
    detail::check_shapes(dst, src);
    detail::submit<Dst, Src>(on, [&] { return ferry_copy(&to, &from, on.get()); });
    detail::queued_writes::mine().note(to, on.get());
}

/**
 * Copies each view in `src` to the matching view in `dst`; see ferry_copy_batch().
 *
 * Each argument is a `std::vector` of ferry::view, or a single array.
 */
template <class Dst, class Src> void copy_batch(Dst &&dst, Src &&src, stream_ref on = FERRY_NOW)
{
    const detail::batch given(std::forward<Dst>(dst), std::forward<Src>(src));
    given.check_count("ferry::copy_batch", given.dst.size());
    detail::submit<detail::block_of<Dst>, detail::block_of<Src>>(on, [&] {
        return ferry_copy_batch(static_cast<int>(given.dst.size()), given.dst.data(),
                                given.src.data(), on.get());
    });
    given.note_writes(on);
}

/**
 * Sets every element of `dst` to `value`.
 *
 * The call copies `value`. If this thread has queued an eval(), a copy() or a fill() that writes
 * that variable, the call first waits for that stream.
 */
template <class Dst>
void fill(Dst &&dst, const detail::element_of<Dst> &value, stream_ref on = FERRY_NOW)
{
    detail::check_direction<Dst, Dst>();
    const ferry_view to = detail::describe<Dst>(dst);
    detail::queued_writes::mine().await(&value);
    const detail::element_of<Dst> copied = value;
    detail::submit<Dst>(on, [&] { return ferry_fill(&to, &copied, on.get()); });
    detail::queued_writes::mine().note(to, on.get());
}

/**
 * The same, for a number of another type, which is converted to that of the elements. A character
 * compiles only if the elements are integers of its width.
 */
template <class Dst, class Value,
          class = std::enable_if_t<detail::type_code<Value>() != 0 &&
                                   std::is_convertible_v<Value, detail::element_of<Dst>> &&
                                   !std::is_same_v<const Value, const detail::element_of<Dst>>>>
void fill(Dst &&dst, const Value &value, stream_ref on = FERRY_NOW)
{
    using element = detail::element_of<Dst>;
    static_assert(!detail::is_character<Value> ||
                      (std::is_integral_v<element> && sizeof(element) == sizeof(Value)),
                  "ferry: a character is no value for these elements");
    detail::queued_writes::mine().await(&value);
    ferry::fill(std::forward<Dst>(dst), static_cast<element>(value), on);
}

/**
 * Owns a #ferry_plan, which is a copy that is planned once and run many times.
 *
 * It may be destroyed on any thread, in a lambda, or while its runs are still queued.
 */
class plan
{
  public:
    /** Makes an empty one, which cannot run. */
    plan() noexcept = default;

    /**
     * Plans a copy, with the flags of ferry_plan_create().
     *
     * `dst` and `src` are arrays, or for a batch, each a `std::vector` of ferry::view.
     */
    template <class Dst, class Src> plan(Dst &&dst, Src &&src, unsigned flags = 0)
    {
        static_assert(!detail::may_be_short_lived<detail::block_of<Dst>>() &&
                          !detail::may_be_short_lived<detail::block_of<Src>>(),
                      "ferry: the plan would outlive this temporary; give it a name");
        const detail::batch given(std::forward<Dst>(dst), std::forward<Src>(src));
        count_ = given.dst.size();
        given.check_count("ferry::plan", count_);
        ferry_plan *handle = nullptr;
        check(ferry_plan_create(static_cast<int>(count_), given.dst.data(), given.src.data(), flags,
                                &handle));
        handle_.reset(handle);
    }

    /** Runs it on the arrays that it was made for. */
    void run(stream_ref on = FERRY_NOW) const
    {
        check(ferry_plan_run(get(), on.get()));
    }

    /** Runs it on other arrays of the same layout; see ferry_plan_run_on(). */
    template <class Dst, class Src> void run(Dst &&dst, Src &&src, stream_ref on = FERRY_NOW) const
    {
        const detail::batch given(std::forward<Dst>(dst), std::forward<Src>(src));
        given.check_count("ferry::plan", count_);
        detail::submit<detail::block_of<Dst>, detail::block_of<Src>>(on, [&] {
            return ferry_plan_run_on(get(), given.dst.data(), given.src.data(), on.get());
        });
        given.note_writes(on);
    }

    /** The plan, for C calls; null if it is empty or was moved from. */
    ferry_plan *get() const noexcept
    {
        return handle_.get();
    }

  private:
    std::unique_ptr<ferry_plan, detail::destroy_with<ferry_plan_destroy>> handle_;
    std::size_t count_ = 0;
};

} // namespace ferry

#endif
