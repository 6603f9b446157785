/**
 * @file
 * Typed views in C++.
 *
 * Wherever a call takes an *array*, it takes any of these:
 *
 * - a ferry::view or a ferry::buffer;
 * - a C array of up to 8 axes, or a single number;
 * - anything like `std::mdspan`. It needs `rank()`, `extent(i)`, `stride(i)` in elements, and a
 *   pointer to element (0, 0, ...) from `data_handle()` or `data()`;
 * - a matrix like Eigen's, or a block, map or transpose of one. It needs `data()`, `rows()`,
 *   `cols()`, `rowStride()` and `colStride()`. It has two axes, or one if its type is a vector's;
 * - a container such as `std::vector`, `std::span`, or an array or view of xtensor's. It needs
 *   `data()`, `size()` and `begin()`. It has one axis, in the order of its iterator.
 *
 * A view or a buffer knows its device. The others are taken to be on the host, unless you pass
 * `ferry::view(array, device)`. Elements are integers of 1 to 8 bytes, `float`, `double`, or
 * `std::complex` of those two.
 *
 * These are refused, as Ferry would use the wrong elements:
 *
 * - a matrix that reports wrong strides, as Eigen's `reshaped()` of a strided vector does;
 * - a container whose elements are not evenly spaced in the order of its iterator;
 * - two containers in one call that have equal sizes, but different `shape()`s of several axes.
 *
 * A temporary's elements may die before queued work has used them. So a call that is given a
 * temporary waits for its stream, and a view or a plan of one does not compile. A temporary span,
 * mdspan or ferry::view is exempt, as it owns no elements.
 */
#ifndef FERRY_VIEW_HPP
#define FERRY_VIEW_HPP

#include "arrays.hpp"
#include "error.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

namespace ferry
{

/** An integer for each axis, written `n`, `{ny, nx}`, or `{}` for rank 0. */
struct dims {
    /** Takes integers of any types. */
    template <class... Integers, class = std::enable_if_t<(std::is_integral_v<Integers> && ...)>>
    constexpr dims(Integers... each) noexcept
        : rank(sizeof...(each)), value{static_cast<int64_t>(each)...}
    {
        static_assert(sizeof...(each) <= FERRY_MAX_RANK, "ferry: a view has at most 8 axes");
    }

    int rank;                      /**< The number of axes. */
    int64_t value[FERRY_MAX_RANK]; /**< The integer of each axis. */
};

/** @cond */
namespace detail
{

template <class T>
constexpr bool is_character =
#ifdef __cpp_char8_t
    std::is_same_v<T, char8_t> ||
#endif
    std::is_same_v<T, char> || std::is_same_v<T, wchar_t> || std::is_same_v<T, char16_t> ||
    std::is_same_v<T, char32_t>;

[[noreturn]] inline void refuse_view(const std::string &cause)
{
    throw error(FERRY_ERR_ARGUMENT, "ferry::view: " + cause);
}

inline void check_rank(const char *name, const dims &given, int rank)
{
    if (given.rank != rank)
        refuse_view(std::string(name) + " has " + std::to_string(given.rank) +
                    " entries, but the rank is " + std::to_string(rank));
}

inline ferry_view dense_view(const void *data, int device, int type, const dims &extents)
{
    ferry_view made;
    check(ferry_view_init_row_major(&made, const_cast<void *>(data), device, type, extents.rank,
                                    extents.value));
    return made;
}

inline ferry_view strided_view(const void *data, int device, int type, const dims &extents,
                               dims strides)
{
    check_rank("strides", strides, extents.rank);
    const auto width = static_cast<int64_t>(ferry_type_size(type));
    for (int64_t &stride : strides.value) {
        if (stride > INT64_MAX / width || stride < INT64_MIN / width)
            refuse_view("a stride of " + std::to_string(stride) + " elements is too large");
        stride *= width;
    }
    ferry_view made;
    check(ferry_view_init(&made, const_cast<void *>(data), device, type, extents.rank,
                          extents.value, strides.value));
    return made;
}

template <class A, std::size_t... Axes> dims extents_of_c_array(std::index_sequence<Axes...>)
{
    return dims(std::extent_v<A, Axes>...);
}

template <class A> ferry_view describe_strided(A &array, int device)
{
    dims extents, strides;
    if constexpr (!has<no_axes, A>) {
        const auto rank = array.rank();
        if (rank > FERRY_MAX_RANK)
            refuse_view("the array has rank " + std::to_string(rank) + ", over the limit of 8");
        extents.rank = strides.rank = static_cast<int>(rank);
        for (bare<decltype(rank)> axis = 0; axis < rank; axis++) {
            extents.value[axis] = static_cast<int64_t>(array.extent(axis));
            strides.value[axis] = static_cast<int64_t>(array.stride(axis));
        }
    }
    const ferry_view made =
        strided_view(first_of(array), device, type_code<element_of<A>>(), extents, strides);
    if constexpr (has<stored_items, A> && has<end_call, A>)
        if (array.begin() != array.end() && &*array.begin() != made.data)
            refuse_view("the array's data() is not its first element; give a pointer and strides");
    return made;
}

template <class A> using nested_call = decltype(std::declval<const A &>().nestedExpression());

template <class A> auto last_offset(const A &matrix)
{
    return (matrix.rows() - 1) * matrix.rowStride() + (matrix.cols() - 1) * matrix.colStride();
}

/* Eigen 3.4.0 gives a reshaped vector the outer stride that it would have if it were dense. */
template <class A> void check_strides([[maybe_unused]] const A &matrix)
{
    if constexpr (has<nested_call, A>) {
        using inner = bare<nested_call<A>>;
        if constexpr (form_of<inner>() == form::matrix) {
            const inner &whole = matrix.nestedExpression();
            const auto count = matrix.rows() * matrix.cols();
            if (std::is_same_v<element_of<const inner>, element_of<const A>> && count > 0 &&
                count == whole.rows() * whole.cols() && last_offset(matrix) != last_offset(whole))
                refuse_view("the matrix's strides are not those of its elements, as after "
                            "reshaped() of a strided vector; give a pointer, extents and strides");
            check_strides(whole);
        }
    }
}

template <class A> ferry_view describe_matrix(A &array, int device)
{
    constexpr int type = type_code<element_of<A>>();
    check_strides(array);
    if constexpr (has<one_axis, A>)
        return strided_view(array.data(), device, type, array.rows() * array.cols(),
                            array.rows() == 1 ? array.colStride() : array.rowStride());
    else
        return strided_view(array.data(), device, type, {array.rows(), array.cols()},
                            {array.rowStride(), array.colStride()});
}

template <class Iterator> int64_t address_of(Iterator &&item)
{
    return reinterpret_cast<std::intptr_t>(&*item);
}

/* The bytes from each of two or more elements to the next, or 0 if that varies. A transpose may
   have its ends where a vector's are, so any iterator but a pointer is followed all the way. */
template <class A> int64_t even_step(A &array, int64_t count)
{
    constexpr auto width = static_cast<int64_t>(sizeof(element_of<A>));
    auto item = array.begin();
    const int64_t first = address_of(item);
    if constexpr (std::is_pointer_v<iterator_of<A>> || has<wraps_pointer, iterator_of<A>>)
        if (address_of(item + (count - 1)) == first + (count - 1) * width)
            return width;
    ++item;
    const int64_t step = address_of(item) - first;
    for (int64_t i = 2; i < count; i++) {
        ++item;
        if (address_of(item) != first + i * step)
            return 0;
    }
    return step;
}

/* Only the iterator is believed: a view's data() may be its parent's. */
template <class A> ferry_view describe_sequence(A &array, int device)
{
    constexpr int type = type_code<element_of<A>>();
    constexpr auto width = static_cast<int64_t>(sizeof(element_of<A>));
    const auto count = static_cast<int64_t>(array.size());
    if constexpr (has<distance_call, A>)
        if (array.end() - array.begin() != count)
            refuse_view("the container's size() is not the number of its elements");
    if (count <= 0)
        return dense_view(nullptr, device, type, count);
    auto first = array.begin(), again = array.begin();
    if (&*first != &*again)
        refuse_view("the container computes its elements; store them in an array first");
    const int64_t step = count > 1 ? even_step(array, count) : width;
    if (step == 0 || step % width != 0)
        refuse_view("the container's elements are not evenly spaced in the order of its iterator, "
                    "as in a block, a transpose or a column-major array; give a pointer, extents "
                    "and strides");
    return strided_view(&*first, device, type, count, step / width);
}

template <class A> using shape_call = decltype(std::declval<A &>().shape().size());
template <class A> constexpr bool hides_axes = form_of<A>() == form::sequence && has<shape_call, A>;

/* Sizes that differ are the library's to judge. Leading axes of 1 make no difference. */
template <class A, class B> void check_shape_pair([[maybe_unused]] A &a, [[maybe_unused]] B &b)
{
    if constexpr (hides_axes<A> && hides_axes<B>) {
        const auto &one = a.shape();
        const auto &other = b.shape();
        const auto rank = std::min<std::size_t>(one.size(), other.size());
        if (rank < 2 || a.size() != b.size())
            return;
        for (std::size_t back = 1; back <= rank; back++)
            if (static_cast<int64_t>(one[one.size() - back]) !=
                static_cast<int64_t>(other[other.size() - back]))
                refuse_view("two containers have one size, but their shapes differ; give a "
                            "pointer and extents, or ferry::view(array) to mean a single axis");
    }
}

template <class A, class... Others> void check_shapes([[maybe_unused]] A &first, Others &...others)
{
    (check_shape_pair(first, others), ...);
    if constexpr (sizeof...(others) > 1)
        check_shapes(others...);
}

/* `Given` is what a forwarding reference deduced. */
template <class Given>
ferry_view describe(std::remove_reference_t<Given> &array, int device = FERRY_HOST)
{
    constexpr form shape = form_of<Given>();
    static_assert(
        is_array<Given>(),
        "ferry: this is no array of integers, floats, doubles or their "
        "std::complex; evaluate an expression first, and for a pointer, make a ferry::view");
    (void)device;
    if constexpr (!is_array<Given>())
        return {};
    else if constexpr (shape == form::own)
        return *array.get();
    else if constexpr (shape == form::strided)
        return describe_strided(array, device);
    else if constexpr (shape == form::matrix)
        return describe_matrix(array, device);
    else if constexpr (shape == form::sequence)
        return describe_sequence(array, device);
    else
        return dense_view(
            first_of(array), device, type_code<element_of<Given>>(),
            extents_of_c_array<bare<Given>>(std::make_index_sequence<std::rank_v<bare<Given>>>()));
}

template <class A, class T>
constexpr bool gives_view_of =
    is_array<A>() && !is_temporary_owner<A>() &&
    std::is_same_v<T, std::conditional_t<std::is_const_v<T>, const element_of<A>, element_of<A>>>;

} // namespace detail
/** @endcond */

/**
 * A strided array of `T`, on the host or on a device. It owns nothing, and may be copied freely.
 *
 * As with a pointer, a const view may still write its elements, and a `view<const T>` may not. Its
 * strides count elements, whereas those of a #ferry_view count bytes.
 */
template <class T> class view
{
    static_assert(detail::type_code<T>() != 0,
                  "ferry: elements are integers, floats, doubles or their std::complex");

  public:
    /** Makes a view of no elements. */
    view() noexcept : view_{nullptr, FERRY_HOST, detail::type_code<T>(), 1, 0, {}, {}, {}}
    {
    }

    /** Describes a dense array whose last axis is fastest. */
    view(T *first, int on_device, const dims &extents)
        : view_(detail::dense_view(first, on_device, detail::type_code<T>(), extents))
    {
    }

    /** Describes an array with any strides. */
    view(T *first, int on_device, const dims &extents, const dims &strides)
        : view_(detail::strided_view(first, on_device, detail::type_code<T>(), extents, strides))
    {
    }

    /** Describes all of an array; see view.hpp. */
    template <class Array, class = std::enable_if_t<detail::gives_view_of<Array, T> &&
                                                    !detail::may_be_short_lived<Array>()>>
    view(Array &&array) : view_(detail::describe<Array>(array))
    {
    }

    /** Describes all of an array whose elements are on a device, such as a span or an mdspan. */
    template <class Array, class = std::enable_if_t<detail::gives_view_of<Array, T> &&
                                                    detail::form_of<Array>() != detail::form::own>>
    view(Array &&array, int on_device) : view_(detail::describe<Array>(array, on_device))
    {
    }

    /** Takes a C view, whose type must be that of `T`. */
    explicit view(const ferry_view &described) : view_(described)
    {
        (void)size();
        if (described.type != detail::type_code<T>())
            detail::refuse_view("the C view's type is " + std::to_string(described.type) +
                                ", but that of the elements is " +
                                std::to_string(detail::type_code<T>()));
    }

    /** Keeps `count` indices of one axis, from `start` on; see ferry_view_slice(). */
    [[nodiscard]] view slice(int axis, int64_t start, int64_t count, int64_t step = 1) const
    {
        view made;
        check(ferry_view_slice(&made.view_, &view_, axis, start, count, step));
        return made;
    }

    /** Fixes one axis at an index, which lowers the rank by one. */
    [[nodiscard]] view index(int axis, int64_t at) const
    {
        view made;
        check(ferry_view_index(&made.view_, &view_, axis, at));
        return made;
    }

    /** Reorders the axes: axis `i` of the result is axis `axes[i]` of this view. */
    [[nodiscard]] view permute(const dims &axes) const
    {
        detail::check_rank("axes", axes, rank());
        int order[FERRY_MAX_RANK] = {};
        for (int i = 0; i < rank(); i++)
            order[i] = checked_axis(axes.value[i]);
        view made;
        check(ferry_view_permute(&made.view_, &view_, order));
        return made;
    }

    /** The address of element (0, 0, ...), on device(). */
    T *data() const noexcept
    {
        return static_cast<T *>(view_.data);
    }

    /** Where the elements are: a device, or #FERRY_HOST. */
    int device() const noexcept
    {
        return view_.device;
    }

    /** The number of axes. */
    int rank() const noexcept
    {
        return view_.rank;
    }

    /** The number of elements along an axis. */
    int64_t extent(int axis) const
    {
        return view_.extent[checked_axis(axis)];
    }

    /** The distance between neighbours along an axis, in elements. */
    int64_t stride(int axis) const
    {
        return view_.stride[checked_axis(axis)] / static_cast<int64_t>(sizeof(T));
    }

    /** The number of elements. */
    int64_t size() const
    {
        int64_t count = 0;
        check(ferry_view_count(&view_, &count));
        return count;
    }

    /** The view, for C calls. The pointer lasts as long as this object. */
    const ferry_view *get() const noexcept
    {
        return &view_;
    }

  private:
    int checked_axis(int64_t axis) const
    {
        if (axis < 0 || axis >= rank())
            detail::refuse_view("there is no axis " + std::to_string(axis) + " in rank " +
                                std::to_string(rank()));
        return static_cast<int>(axis);
    }

    ferry_view view_;
};

/** @cond */
template <class Array> view(Array &&) -> view<detail::element_of<Array>>;
template <class Array> view(Array &&, int) -> view<detail::element_of<Array>>;
/** @endcond */

} // namespace ferry

#endif
