/**
 * @file
 * Internal: which C++ types are elements, and which are arrays of them.
 */
#ifndef FERRY_ARRAYS_HPP
#define FERRY_ARRAYS_HPP

#include "view.h"

#include <complex>
#include <type_traits>
#include <utility>

/** @cond */
namespace ferry
{
template <class T> class view;
template <class T> class buffer;
} // namespace ferry

namespace ferry::detail
{

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

/* 0 if Ferry has no such elements. */
template <class Qualified> constexpr int type_code()
{
    using T = std::remove_const_t<Qualified>;
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        switch (sizeof(T)) {
        case 1:
            return FERRY_I8;
        case 2:
            return FERRY_I16;
        case 4:
            return FERRY_I32;
        case 8:
            return FERRY_I64;
        default:
            return 0;
        }
    } else {
        return std::is_same_v<T, float>                  ? FERRY_F32
               : std::is_same_v<T, double>               ? FERRY_F64
               : std::is_same_v<T, std::complex<float>>  ? FERRY_C32
               : std::is_same_v<T, std::complex<double>> ? FERRY_C64
                                                         : 0;
    }
}

template <class Void, template <class> class Use, class A> struct detect : std::false_type {
};
template <template <class> class Use, class A>
struct detect<std::void_t<Use<A>>, Use, A> : std::true_type {
};
template <template <class> class Use, class A> constexpr bool has = detect<void, Use, A>::value;

template <class A> using data_call = decltype(std::declval<A &>().data());
template <class A> using handle_call = decltype(std::declval<A &>().data_handle());
template <class A>
using axis_calls = decltype(std::declval<A &>().rank(), std::declval<A &>().extent(0),
                            std::declval<A &>().stride(0));
template <class A>
using range_calls = decltype(std::declval<A &>().begin(), std::declval<A &>().size());
template <class A> using no_axes = std::enable_if_t<A::rank() == 0>;
/* An mdspan that scales or conjugates has other values than its memory. */
template <class A>
using computed_values = std::enable_if_t<!std::is_reference_v<typename A::reference>>;

template <template <class> class Template, class A> struct is_instance : std::false_type {
};
template <template <class> class Template, class T>
struct is_instance<Template, Template<T>> : std::true_type {
};

enum class form : uint8_t { none, number, c_array, own, strided, contiguous };

template <class Given> constexpr form form_of()
{
    using A = bare<Given>;
    [[maybe_unused]] constexpr bool stored = !has<computed_values, A>;
    if constexpr (type_code<A>() != 0)
        return form::number;
    else if constexpr (std::is_array_v<A>)
        return form::c_array;
    else if constexpr (is_instance<view, A>::value || is_instance<buffer, A>::value)
        return form::own;
    else if constexpr (stored && has<axis_calls, A> && (has<handle_call, A> || has<data_call, A>))
        return form::strided;
    else if constexpr (stored && has<range_calls, A> && has<data_call, A>)
        return form::contiguous;
    else
        return form::none;
}

/* Element (0, 0, ...), as const as the array makes it. Anything else gives no pointer. */
template <class A> auto first_of(A &array)
{
    constexpr form shape = form_of<A>();
    if constexpr (shape == form::number)
        return &array;
    else if constexpr (shape == form::c_array)
        return first_of(array[0]);
    else if constexpr (shape == form::strided && has<handle_call, A>)
        return array.data_handle();
    else if constexpr (shape != form::none)
        return array.data();
    else
        return (void)array, nullptr;
}

template <class A> using pointer_of = decltype(first_of(std::declval<A &>()));
template <class A> using element_of = std::remove_pointer_t<pointer_of<A>>;

template <class A> constexpr bool is_array()
{
    using inner = std::remove_all_extents_t<bare<A>>;
    return std::is_pointer_v<pointer_of<A>> && type_code<element_of<A>>() != 0 &&
           (form_of<A>() != form::c_array || form_of<inner>() == form::number);
}

/* Whether the elements die with the array. Only an owner hands its own const on to them. */
template <class A> constexpr bool is_temporary_owner()
{
    return !std::is_lvalue_reference_v<A> &&
           !std::is_same_v<pointer_of<bare<A>>, pointer_of<const bare<A>>>;
}

} // namespace ferry::detail
/** @endcond */

#endif
