// Eigen's and xtensor's own arrays, where those are installed. Each library says what is right.
#include <complex>
#include <vector>

#if __has_include(<eigen3/Eigen/Core>)
#define HAS_EIGEN 1
#include <eigen3/Eigen/Core>
#endif
#if __has_include(<xtensor/xarray.hpp>)
#define HAS_XTENSOR 1
#include <xtensor/xarray.hpp>
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

#include "cpp/checks.hpp"

namespace
{

using doubles = std::vector<double>;

#ifdef HAS_EIGEN
template <class Part> void assert_eigen_agrees(Part &&part)
{
    const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> wanted = part;
    const ferry::dims extents = std::decay_t<Part>::IsVectorAtCompileTime
                                    ? ferry::dims(wanted.size())
                                    : ferry::dims(wanted.rows(), wanted.cols());
    doubles got(static_cast<std::size_t>(wanted.size()));
    ferry::copy(ferry::view(got.data(), FERRY_HOST, extents), std::forward<Part>(part));
    assert_true(got == doubles(wanted.data(), wanted.data() + wanted.size()));
}

template <int Order> void try_parts_of_a_matrix()
{
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order> m(4, 5);
    for (int i = 0; i < 20; i++)
        m.data()[i] = i;
    assert_eigen_agrees(m);
    assert_eigen_agrees(m.transpose());
    assert_eigen_agrees(m.block(1, 2, 3, 2));
    assert_eigen_agrees(m.block(1, 2, 1, 3));
    assert_eigen_agrees(m.row(2));
    assert_eigen_agrees(m.col(3).tail(1));
    assert_eigen_agrees(m.diagonal(1));
    assert_eigen_agrees(std::as_const(m).array().transpose().col(1));

    auto wanted = m;
    wanted.block(1, 1, 2, 3).setConstant(-1);
    ferry::fill(m.block(1, 1, 2, 3), -1);
    assert_true(m == wanted);

    assert_eigen_agrees(m.template reshaped<Order>(2, 10));
}

void eigens_arrays_keep_their_layout(void **)
{
    try_parts_of_a_matrix<Eigen::ColMajor>();
    try_parts_of_a_matrix<Eigen::RowMajor>();
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows(4, 6);
    rows.setZero();
    auto square = rows.col(1).reshaped(2, 2);
    if (square.colStride() != 12) { // as in Eigen 3.4.0
        assert_throws(FERRY_ERR_ARGUMENT, "reshaped()", ferry::fill(square, 7.));
        assert_throws(FERRY_ERR_ARGUMENT, "reshaped()", ferry::fill(square.transpose(), 7.));
        assert_true(rows.isZero());
    }
    Eigen::VectorXcd z(2);
    z << std::complex<double>(1, 2), std::complex<double>(3, 4);
    assert_eigen_agrees(z.imag());
    static_assert(!ferry::detail::is_array<decltype(z + z)>());
    static_assert(!ferry::detail::is_array<decltype(z.adjoint())>());
}

void eigens_temporaries_outlive_their_work(void **)
{
    Eigen::Matrix2d a, got;
    a << 1, 2, 3, 4;
    Eigen::Vector2d column;
    const ferry::stream stream(FERRY_HOST);
    hold_up(stream);
    ferry::copy(got, Eigen::MatrixXd(a + a).eval().transpose(), stream);
    assert_true(got == 2 * a.transpose());
    hold_up(stream);
    ferry::eval(stream, "y = x", column, Eigen::Ref<const Eigen::VectorXd>(3 * a.col(1)));
    assert_true(column == Eigen::Vector2d(6, 12));
}
#else
void eigens_arrays_keep_their_layout(void **)
{
    skip_because("Eigen is not installed");
}

void eigens_temporaries_outlive_their_work(void **)
{
    skip_because("Eigen is not installed");
}
#endif

#ifdef HAS_XTENSOR
template <class Part> doubles fetch(Part &&part)
{
    doubles got(part.size());
    ferry::copy(got, std::forward<Part>(part));
    return got;
}

void xtensors_arrays_go_in_their_own_order(void **)
{
    xt::xtensor<double, 2> a{{0, 1, 2}, {3, 4, 5}, {6, 7, 8}};
    assert_true(fetch(a) == doubles(a.begin(), a.end()));
    assert_true(fetch(xt::view(a, 1)) == (doubles{3, 4, 5}));
    assert_true(fetch(xt::view(a, xt::all(), 2)) == (doubles{2, 5, 8}));
    assert_true(fetch(xt::view(a, xt::range(2, 3), 1)) == doubles{7});
    assert_throws(FERRY_ERR_ARGUMENT, "not evenly spaced", fetch(xt::transpose(a)));
    assert_throws(FERRY_ERR_ARGUMENT, "not evenly spaced",
                  fetch(xt::view(a, xt::all(), xt::range(0, 2))));
    const xt::xtensor<double, 2, xt::layout_type::column_major> by_columns = a;
    assert_throws(FERRY_ERR_ARGUMENT, "column-major", fetch(by_columns));
    xt::xtensor<std::complex<double>, 1> z{{1, 2}, {3, 4}};
    ferry::fill(xt::view(z, xt::range(1, 2)), {5, 6});
    assert_true(z(0) == std::complex<double>(1, 2) && z(1) == std::complex<double>(5, 6));

    xt::xtensor<double, 2> wide{{1, 2, 3}, {4, 5, 6}}, tall{{0, 0}, {0, 0}, {0, 0}},
        same = 0 * wide;
    double total = 0;
    assert_throws(FERRY_ERR_ARGUMENT, "shapes differ", ferry::copy(tall, wide));
    assert_throws(FERRY_ERR_ARGUMENT, "shapes differ", ferry::plan(tall, wide));
    assert_throws(FERRY_ERR_ARGUMENT, "shapes differ",
                  ferry::eval("s = sum(t*w)", total, tall, wide));
    ferry::copy(same, wide);
    ferry::copy(ferry::view(tall), wide);
    assert_true(same == wide && tall(1, 0) == 3);

    doubles row(3);
    const ferry::stream stream(FERRY_HOST);
    hold_up(stream);
    ferry::copy(row, xt::view(xt::xtensor<double, 2>(a), 2), stream);
    assert_true(row == (doubles{6, 7, 8}));
}
#else
void xtensors_arrays_go_in_their_own_order(void **)
{
    skip_because("xtensor is not installed");
}
#endif

} // namespace

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(eigens_arrays_keep_their_layout),
        cmocka_unit_test(eigens_temporaries_outlive_their_work),
        cmocka_unit_test(xtensors_arrays_go_in_their_own_order),
    };
    return RUN_TESTS(tests);
}
