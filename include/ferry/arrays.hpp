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
        constexpr bool is_signed = std::is_signed_v<T>;
        switch (sizeof(T)) {
        case 1:
            return is_signed ? FERRY_I8 : FERRY_U8;
        case 2:
            return is_signed ? FERRY_I16 : FERRY_U16;
        case 4:
            return is_signed ? FERRY_I32 : FERRY_U32;
        case 8:
            return is_signed ? FERRY_I64 : FERRY_U64;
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
using matrix_calls = decltype(std::declval<A &>().rows(), std::declval<A &>().cols(),
                              std::declval<A &>().rowStride(), std::declval<A &>().colStride());
template <class A> using one_axis = std::enable_if_t<A::IsVectorAtCompileTime != 0>;
template <class A> using size_call = decltype(std::declval<A &>().size());
template <class A> using iterator_of = decltype(std::declval<A &>().begin());
template <class A>
using end_call = decltype(std::declval<iterator_of<A> &>() != std::declval<A &>().end());
template <class A>
using distance_call = decltype(std::declval<A &>().end() - std::declval<A &>().begin());
/* Its iterator gives elements that are stored, and of the type that its data has. */
template <class A>
using stored_items = std::enable_if_t<
    std::is_same_v<const std::remove_pointer_t<bare<data_call<A>>> *,
                   const std::remove_pointer_t<decltype(&*std::declval<iterator_of<A> &>())> *>>;
/* As a std::vector's iterator does. */
template <class Iterator>
using wraps_pointer =
    std::enable_if_t<std::is_same_v<bare<decltype(std::declval<Iterator &>().base())>,
                                    decltype(&*std::declval<Iterator &>())>,
                     decltype(std::declval<Iterator &>() + 1)>;
template <class A> using span_member = typename A::element_type;
template <class A> using text_member = typename A::traits_type;
template <class A> using no_axes = std::enable_if_t<A::rank() == 0>;
/* An mdspan that scales or conjugates has other values than its memory. */
template <class A>
using computed_values = std::enable_if_t<!std::is_reference_v<typename A::reference>>;

template <template <class> class Template, class A> struct is_instance : std::false_type {
};
template <template <class> class Template, class T>
struct is_instance<Template, Template<T>> : std::true_type {
};

enum class form : uint8_t { none, number, c_array, own, strided, matrix, sequence };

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
    else if constexpr (stored && has<matrix_calls, A> && has<data_call, A>)
        return form::matrix;
    else if constexpr (stored && has<size_call, A> && has<stored_items, A>)
        return form::sequence;
    else
        return form::none;
}

/* Element (0, 0, ...), as const as the array makes it. For a sequence only the type is right, and
   anything else gives no pointer. */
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

/* Whether they may. A view with const elements, or with a destructor, may hold or name an owner
   that is a temporary too, as the transpose of a product does. Only a span is trusted not to. */
template <class A> constexpr bool may_be_short_lived()
{
    using plain = bare<A>;
    if constexpr (std::is_lvalue_reference_v<A> || is_instance<view, plain>::value)
        return false;
    else
        return is_temporary_owner<A>() || !std::is_trivially_destructible_v<plain> ||
               (std::is_const_v<element_of<A>> && !has<span_member, plain> &&
                !has<handle_call, plain>);
}

} // namespace ferry::detail
/** @endcond */

#endif
