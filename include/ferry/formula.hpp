/**
 * @file
 * Formulas in C++. docs/formulas.md teaches the language, and formula.h has its rules.
 */
#ifndef FERRY_FORMULA_HPP
#define FERRY_FORMULA_HPP

#include "formula.h"
#include "stream.hpp"
#include "view.hpp"

#include <complex>
#include <cstring>
#include <string>

namespace ferry
{

/** @cond */
namespace detail
{

constexpr int most_operands = 32;

/* A bit for each operand. */
using operand_set = unsigned;

struct operand {
    enum : uint8_t { constant, variable, input_array, any_array } kind;
    ferry_view array; /* unless it is a constant */
    ferry_scalar scalar;
    ferry_scalar (*read)(const void *variable); /* not before it is known to be no target */
};

template <class Number> ferry_scalar scalar_at(const void *address)
{
    queued_writes::mine().await(address);
    const Number &number = *static_cast<const Number *>(address);
    ferry_scalar made{};
    made.real = static_cast<double>(std::real(number));
    made.imag = static_cast<double>(std::imag(number));
    return made;
}

template <class T, class Each = std::remove_cv_t<std::remove_extent_t<T>>>
constexpr bool is_text = has<text_member, T> || is_character<Each>;

/* A number is copied, so its life does not matter. */
template <class Given>
using array_or_view =
    std::conditional_t<is_array<Given>() && form_of<Given>() != form::number, Given, view<double>>;

template <class Given> operand operand_of(std::remove_reference_t<Given> &given)
{
    using plain = bare<Given>;
    static_assert(!is_text<plain>, "ferry: a character or a string is no operand of a formula");
    if constexpr (std::is_same_v<plain, ferry_scalar>)
        return {operand::constant, {}, given, nullptr};
    else if constexpr (std::is_same_v<Given, plain &> && type_code<plain>() >= FERRY_F32 &&
                       type_code<plain>() <= FERRY_C64)
        return {operand::variable, describe<Given>(given), {}, scalar_at<plain>};
    else if constexpr (std::is_arithmetic_v<plain> || type_code<plain>() != 0)
        return {operand::constant, {}, scalar_at<plain>(&given), nullptr};
    else
        return {std::is_const_v<element_of<Given>> ? operand::input_array : operand::any_array,
                describe<Given>(given),
                {},
                nullptr};
}

/* Only const arrays, variables and the host arrays of queued work need the library to be asked. */
inline operand_set find_targets(const char *formula, int count, const operand *given, bool queued)
{
    bool matters = false;
    for (int i = 0; i < count; i++)
        matters |=
            given[i].kind == operand::input_array || given[i].kind == operand::variable ||
            (queued && given[i].kind == operand::any_array && given[i].array.device == FERRY_HOST);
    uint32_t targets = 0;
    if (const ferry_status status =
            matters ? ferry_eval_targets(formula, count, &targets) : FERRY_OK) {
        const char *const cause = std::strchr(ferry_last_error(), ':');
        throw error(status, std::string("ferry_eval") + (cause ? cause : ""));
    }
    return targets;
}

inline void bind_operands(operand_set targets, int count, operand *given, ferry_operand *bound)
{
    for (int i = 0; i < count; i++) {
        operand &each = given[i];
        const bool is_written = (targets >> i & 1) != 0;
        if (is_written && each.kind == operand::input_array)
            throw error(FERRY_ERR_ARGUMENT, "ferry_eval: the formula writes operand " +
                                                std::to_string(i + 1) + ", which is const");
        if (!is_written && each.kind == operand::variable) {
            each.scalar = each.read(each.array.data);
            each.kind = operand::constant;
        }
        bound[i] = each.kind == operand::constant ? ferry_operand{nullptr, &each.scalar}
                                                  : ferry_operand{&each.array, nullptr};
    }
}

} // namespace detail
/** @endcond */

/**
 * Evaluates a formula on a stream; see ferry_eval().
 *
 * An operand is an array (see view.hpp), a real or complex number, or a #ferry_scalar. A formula
 * that writes a const array is refused.
 *
 * A floating-point variable may be a target, as for the result of a sum. It must then live until
 * the work is done. Any other number is copied by the call. If this thread has queued an eval(), a
 * copy() or a fill() that writes that number, the call first waits for that stream.
 */
template <class... Operands> void eval(stream_ref on, const char *formula, Operands &&...operands)
{
    constexpr int count = sizeof...(operands);
    static_assert(count >= 1 && count <= detail::most_operands,
                  "ferry: a formula has 1 to 32 operands");
    detail::operand given[] = {detail::operand_of<Operands>(operands)...};
    ferry_operand bound[sizeof...(operands)];
    detail::check_shapes(operands...);
    const detail::operand_set targets =
        detail::find_targets(formula, count, given, on.get() != nullptr);
    detail::bind_operands(targets, count, given, bound);
    detail::submit<detail::array_or_view<Operands>...>(
        on, [&] { return ferry_eval(formula, count, bound, on.get()); });
    for (int i = 0; on.get() && i < count; i++)
        if ((targets >> i & 1) != 0)
            detail::queued_writes::mine().note(given[i].array, on.get());
}

/** Evaluates a formula with #FERRY_NOW, so the work is done when the call returns. */
template <class... Operands> void eval(const char *formula, Operands &&...operands)
{
    ferry::eval(stream_ref(), formula, std::forward<Operands>(operands)...);
}

} // namespace ferry

#endif
