// Buffers, views, copies, plans and formulas through ferry.hpp.
#include <array>
#include <complex>
#include <numeric>
#include <vector>

#include "cpp/checks.hpp"

// NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that state is promised
namespace
{

using complex = std::complex<double>;
using doubles = std::vector<double>;
using ferry::buffer;
using ferry::view;

// The members of std::mdspan, which C++17 lacks.
template <class T, std::size_t Rank> struct mdspan {
    using reference = T &;
    T *first;
    std::array<unsigned, Rank> extents, strides;
    static constexpr std::size_t rank()
    {
        return Rank;
    }
    T *const &data_handle() const
    {
        return first;
    }
    unsigned extent(std::size_t axis) const
    {
        return extents[axis];
    }
    unsigned stride(std::size_t axis) const
    {
        static_assert(Rank > 0, "as in the standard");
        return strides[axis];
    }
};

struct scaled_mdspan : mdspan<double, 1> {
    using reference = double;
};

// Some of its parent's elements, in any order. As in xtensor, data() is the parent's.
struct selection {
    double *parent;
    std::vector<int> chosen;
    struct iterator {
        double *parent;
        const int *index;
        double &operator*() const
        {
            return parent[*index];
        }
        void operator++()
        {
            index++;
        }
        bool operator!=(const iterator &other) const
        {
            return index != other.index;
        }
    };
    double *data() const
    {
        return parent;
    }
    iterator begin() const
    {
        return {parent, chosen.data()};
    }
    iterator end() const
    {
        return {parent, chosen.data() + chosen.size()};
    }
    std::size_t size() const
    {
        return chosen.size();
    }
};

// Every other element, and it tells, as a Kokkos view does.
struct told_stride : selection {
    int axes;
    int rank() const
    {
        return axes;
    }
    static int extent(int)
    {
        return 2;
    }
    static int stride(int)
    {
        return 2;
    }
};

// Its size counts rows.
struct table : doubles {
    using doubles::doubles;
    static std::size_t size()
    {
        return 2;
    }
};

// The members of one of Eigen's matrices, which is column-major.
struct eigen_like {
    double *first;
    double *data() const
    {
        return first;
    }
    static int rows()
    {
        return 2;
    }
    static int cols()
    {
        return 2;
    }
    static int rowStride()
    {
        return 1;
    }
    static int colStride()
    {
        return 3;
    }
};

template <class From, class T> constexpr bool gives = std::is_convertible_v<From, view<T>>;
static_assert(gives<doubles &, double> && gives<doubles &, const double>);
static_assert(gives<const doubles &, const double> && !gives<const doubles &, double>);
static_assert(gives<const buffer<float> &, const float> && !gives<const buffer<float> &, float>);
static_assert(gives<const view<int>, int> && gives<view<int>, const int>);
static_assert(!gives<view<const int>, int> && !gives<view<int>, float>);
static_assert(gives<mdspan<double, 2>, double> && !gives<mdspan<const double, 2>, double>);
static_assert(!gives<doubles, const double> && !gives<const doubles, const double>);
static_assert(!gives<std::array<const double, 2>, const double> && !gives<selection, double>);
static_assert(!gives<buffer<float>, float> && !gives<double, const double>);
static_assert(!gives<double *, double> && !gives<scaled_mdspan, double>);
static_assert(!gives<doubles (&)[2], double> && !gives<std::vector<bool> &, char>);
static_assert(std::is_trivially_copyable_v<view<double>>);
static_assert(!std::is_copy_constructible_v<buffer<int>> &&
              std::is_nothrow_move_constructible_v<buffer<int>>);

doubles counting(std::size_t count)
{
    doubles numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

// Its elements, in row-major order.
doubles fetch(const view<const double> &array)
{
    doubles host(static_cast<std::size_t>(array.size()));
    ferry_view dense;
    ferry::check(ferry_view_init_row_major(&dense, host.data(), FERRY_HOST, FERRY_F64, array.rank(),
                                           array.get()->extent));
    ferry::copy(view<double>(dense), array);
    return host;
}

buffer<double> counting_matrix(int device, int rows, std::size_t columns)
{
    buffer<double> matrix(device, {rows, columns});
    const doubles host = counting(rows * columns);
    ferry::copy(matrix, view(host.data(), FERRY_HOST, {rows, columns}));
    return matrix;
}

#define assert_holds(array, ...) assert_true(fetch(array) == (doubles{__VA_ARGS__}))

void a_buffer_owns_its_block(void **)
{
    const int device = test_device();
    const void *kept = nullptr;
    {
        buffer<float> first(device, {3, 5}), second(device, 1);
        const void *const replaced = second.data();
        kept = first.data();
        second = std::move(first);
        assert_false(is_allocated(replaced));
        assert_true(second.data() == kept && second.size() == 15 && second.device() == device);
        assert_true(!first.data() && first.size() == 0);
        buffer<float> &same = second;
        second = std::move(same);
        assert_true(is_allocated(kept));
    }
    assert_false(is_allocated(kept));

    buffer<int> pinned(device, 2, FERRY_MEM_PINNED), none(device, {4, 0}), one(device, {});
    ferry::fill(pinned, 7);
    assert_true(pinned.device() == FERRY_HOST && pinned.data()[1] == 7);
    assert_true(!none.data() && view(none).extent(0) == 4 && one.size() == 1);
}

void a_buffer_frees_nothing_after_a_reset(void **)
{
    const int large = 40 << 20; // the system maps such a block where the last one was
    int reuses = 0;
    for (int round = 0; round < 4; round++) {
        buffer<char> x(FERRY_HOST, large);
        const void *const old = x.data();
        ferry::check(ferry_device_reset(FERRY_HOST));
        x = buffer<char>(FERRY_HOST, large);
        reuses += x.data() == old;
        assert_true(is_allocated(x.data()));
    }
    if (reuses == 0)
        skip_because("no address was given out twice");
}

void a_bad_buffer_is_refused(void **)
{
    const int device = test_device();
    assert_throws(FERRY_ERR_ARGUMENT, "-1", buffer<double>(device, -1));
    assert_throws(FERRY_ERR_ARGUMENT, "-1", buffer<double>(device, SIZE_MAX));
    assert_throws(FERRY_ERR_ARGUMENT, "", buffer<double>(device, {1LL << 32, 1LL << 32}));
    assert_throws(FERRY_ERR_ARGUMENT, "kind is 9", buffer<double>(device, 1, 9));
    assert_throws(FERRY_ERR_DEVICE, "99", buffer<double>(99, 1));
}

template <class T> void travel(int device, int type, T value)
{
    buffer<T> there(device, 3);
    std::array<T, 3> here{};
    assert_int_equal(there.get()->type, type);
    ferry::fill(there, value);
    ferry::copy(here, there);
    assert_true(here[0] == value && here[2] == value);
}

void each_type_travels(void **)
{
    const int device = test_device();
    travel<char>(device, FERRY_I8, 'a');
    travel<unsigned short>(device, FERRY_U16, 60000);
    travel<int>(device, FERRY_I32, -70000);
    travel<long long>(device, FERRY_I64, 1LL << 40);
    travel<float>(device, FERRY_F32, 1.5F);
    travel<std::complex<float>>(device, FERRY_C32, {1, 2});
    travel<complex>(device, FERRY_C64, {3, -4});
}

void views_slice_and_permute(void **)
{
    const buffer<double> matrix = counting_matrix(test_device(), 2, 3);
    const view all(matrix);
    assert_true(all.rank() == 2 && all.extent(1) == 3 && all.stride(0) == 3 && all.size() == 6);
    assert_holds(all.permute({1, 0}), 0, 3, 1, 4, 2, 5);
    assert_holds(all.slice(1, 2, 2, -2), 2, 0, 5, 3);
    assert_holds(all.index(0, 1), 3, 4, 5);
    assert_holds(all.index(1, 2).index(0, 1), 5);
    assert_holds(view(matrix.data(), matrix.device(), 2, 4), 0, 4);
    assert_true(fetch(view<double>()).empty());

    assert_throws(FERRY_ERR_ARGUMENT, "leaves axis 1", all.slice(1, 2, 2));
    assert_throws(FERRY_ERR_ARGUMENT, "axes has 1 entries, but the rank is 2", all.permute(0));
    assert_throws(FERRY_ERR_ARGUMENT, "once", all.permute({0, 0}));
    assert_throws(FERRY_ERR_ARGUMENT, "no axis 4294967296", all.permute({1, 1LL << 32}));
    assert_throws(FERRY_ERR_ARGUMENT, "no axis 2", all.extent(2));
    assert_throws(FERRY_ERR_ARGUMENT, "no axis -1", all.stride(-1));
    assert_throws(FERRY_ERR_ARGUMENT, "strides has 1", view(all.data(), all.device(), {2, 3}, 1));
    assert_throws(FERRY_ERR_ARGUMENT, "too large", view(all.data(), all.device(), 2, 1LL << 61));
    assert_throws(FERRY_ERR_ARGUMENT, "type is 6", view<float>(*matrix.get()));
}

void foreign_arrays_keep_their_layout(void **)
{
    buffer<double> matrix = counting_matrix(test_device(), 2, 3);
    const mdspan<double, 2> by_columns{matrix.data(), {3, 2}, {1, 3}};
    assert_holds(view(by_columns, matrix.device()), 0, 3, 1, 4, 2, 5);

    double host[3][2] = {};
    ferry::copy(mdspan<double, 2>{host[0], {2, 3}, {1, 2}}, matrix);
    assert_holds(host, 0, 3, 1, 4, 2, 5);
    assert_true(view(host).rank() == 2 && view(host).extent(0) == 3);
    const mdspan<const double, 0> element{&host[2][1], {}, {}};
    assert_holds(element, 5);
    assert_holds(host[1][1], 4);

    const told_stride told{{host[0], {0, 2}}, 1}, too_many{{host[0], {0, 2}}, 9};
    assert_holds(told, 0, 1);
    assert_throws(FERRY_ERR_ARGUMENT, "rank 9", fetch(too_many));
    const doubles empty;
    assert_int_equal(view(empty).size(), 0);
    assert_throws(FERRY_ERR_ARGUMENT, "ferry_copy", ferry::copy(matrix, empty));
}

void a_container_is_what_its_iterator_says(void **)
{
    doubles parent = counting(9);
    const auto select = [&](std::vector<int> chosen) {
        const selection part{parent.data(), std::move(chosen)};
        return fetch(part);
    };
    assert_true(select({}).empty() && select({7}) == doubles{7});
    assert_true(select({1, 4, 7}) == (doubles{1, 4, 7}) && select({5, 3}) == (doubles{5, 3}));
    assert_throws(FERRY_ERR_ARGUMENT, "not evenly spaced", select({0, 2, 1, 3}));
    assert_throws(FERRY_ERR_ARGUMENT, "not evenly spaced", select({0, 1, 2, 4, 3, 5}));
    assert_throws(FERRY_ERR_ARGUMENT, "not evenly spaced", select({2, 2}));
    const told_stride shifted{{parent.data(), {1, 3}}, 1};
    assert_throws(FERRY_ERR_ARGUMENT, "not its first element", fetch(shifted));
    const table rows(6);
    assert_throws(FERRY_ERR_ARGUMENT, "size() is not", fetch(rows));
    assert_holds(eigen_like{&parent[1]}, 1, 4, 2, 5);
}

void a_call_waits_for_its_work_on_a_temporary(void **)
{
    doubles got(2);
    const ferry::stream stream(FERRY_HOST);
    stream.call([] { throw ferry::error(FERRY_ERR_BUSY, "earlier"); });
    hold_up(stream);
    ferry::copy(got, doubles{1, 2}, stream);
    assert_true(got == (doubles{1, 2}));
    hold_up(stream);
    ferry::eval(stream, "y += x", got, std::array<const double, 2>{10, 20});
    assert_true(got == (doubles{11, 22}));
    hold_up(stream);
    const doubles like(2);
    ferry::plan(got, like).run(got, doubles{3, 4}, stream);
    assert_true(got == (doubles{3, 4}));
    assert_throws(FERRY_ERR_BUSY, "earlier", stream.sync());

    stream.call([&] { ferry::copy(got, doubles{5, 6}, stream); });
    assert_throws(FERRY_ERR_DEADLOCK, "temporary", stream.sync());
    stream.sync();
    assert_true(got == (doubles{3, 4}));
}

void a_buffer_ends_its_mappings_and_outlasts_an_adoption(void **)
{
    const int device = test_device();
    double *block = nullptr;
    {
        buffer<double> pinned(device, 100, FERRY_MEM_PINNED);
        block = pinned.data();
        for (const int first : {3, 3, 50})
            assert_ok(ferry_map(device, block + first, sizeof(double), FERRY_NO_COPY));
    }
    char report[200];
    assert_ok(ferry_memory_report(report, sizeof report, nullptr));
    assert_string_equal(report, "");

    ferry_managed *array = nullptr;
    {
        buffer<double> pinned(device, 100, FERRY_MEM_PINNED);
        block = pinned.data();
        assert_ok(ferry_managed_adopt(block, FERRY_F64, 100, &array));
    }
    assert_ok(ferry_managed_destroy(array));
    ferry::device_sync(device);
    assert_false(is_allocated(block));
}

void plans_run_and_run_elsewhere(void **)
{
    const int device = test_device();
    const buffer<double> matrix = counting_matrix(device, 2, 3);
    buffer<double> first(device, {3, 2}), second(device, {3, 2});
    const ferry::stream stream(device);
    ferry::plan transpose;
    assert_throws(FERRY_ERR_ARGUMENT, "null", transpose.run());
    transpose = ferry::plan(first, view(matrix).permute({1, 0}));
    transpose.run(stream);
    transpose.run(second, view(matrix).permute({1, 0}), stream);
    transpose = {};
    stream.sync();
    assert_holds(first, 0, 3, 1, 4, 2, 5);
    assert_holds(second, 0, 3, 1, 4, 2, 5);

    const std::vector to{view(first).index(1, 1), view(first).index(1, 0)};
    std::vector from{view(matrix).index(0, 0), view(matrix).index(0, 1)};
    const ferry::plan batch(to, from);
    batch.run();
    assert_holds(first, 3, 0, 4, 1, 5, 2);
    assert_throws(FERRY_ERR_ARGUMENT, "each needs 2", batch.run(to[0], from[0]));
    from.pop_back();
    assert_throws(FERRY_ERR_ARGUMENT, "dst has 2 blocks and src has 1", ferry::plan(to, from));

    std::vector<complex> z{{1, 2}};
    ferry::plan(z, z, FERRY_PLAN_CONJ).run();
    assert_true(z[0] == complex(1, -2));
}

void formulas_take_plain_operands(void **)
{
    const buffer<double> a = counting_matrix(test_device(), 2, 3);
    buffer<double> y(a.device(), 2);
    ferry::eval("y(i) = p*sum(a(i,j)) + q + r", y, 2, a, 0.5F, true);
    assert_holds(y, 7.5, 25.5);

    ferry_scalar ratio;
    ferry::check(ferry_scalar_ratio(&ratio, 3, view(a).index(0, 1).index(0, 1).get(), nullptr));
    double total = -1;
    ferry::eval("y = r; t = sum(y); y /= t", y, ratio, total);
    assert_true(total == 24);
    assert_holds(y, 0.5, 0.5);

    const std::vector<complex> z{{1, 2}, {3, 4}};
    complex factor(0, 1), dot;
    float parts = 0;
    ferry::eval("d = sum(f*conj(z)); p = sum(imag(z)) + imag(f)", dot, factor, z, parts);
    assert_true(dot == complex(6, 4) && parts == 7);
}

void formulas_leave_const_alone(void **)
{
    const doubles x = counting(3);
    doubles y(3);
    const double constant = 1;
    double factor = 2;
    int whole = 0;
    assert_throws(FERRY_ERR_ARGUMENT, "writes operand 1, which is const",
                  ferry::eval("x = y", x, y));
    assert_throws(FERRY_ERR_ARGUMENT, "writes operand 3, which is const",
                  ferry::eval("y = a*x; x(i) += 1", y, factor, x));
    {
        const std::array<double, 4> squares{0, 1, 4, 9};
        double last = 3, bend = 0;
        ferry::eval("with u, n, s; i = 1:n-1; s = sum(u(i-1) - 2*u(i) + u(i+1))", squares, last,
                    bend);
        assert_true(bend == 4);
    }
    assert_throws(FERRY_ERR_ARGUMENT, "scalar", ferry::eval("t = sum(x)", constant, x));
    assert_throws(FERRY_ERR_ARGUMENT, "scalar", ferry::eval("t = sum(x)", whole, x));
    assert_throws(FERRY_ERR_ARGUMENT, "ferry_eval: column 7", ferry::eval("y = x+", y, x));
    assert_throws(FERRY_ERR_ARGUMENT, "has 3 names", ferry::eval("y = a*x", y, x));
    assert_throws(FERRY_ERR_ARGUMENT, "null", ferry::eval(FERRY_NOW, nullptr, y, x));
    assert_true(x == counting(3) && y == doubles(3));
}

void unsigned_elements_keep_their_values(void **)
{
    const std::vector<uint32_t> counts{1, 4000000000U};
    unsigned factor = 2;
    doubles y(2);
    ferry::eval("y = a*x", y, factor, counts);
    assert_true(y == (doubles{2, 8e9}));

    // As a signed number, this index would be the first one.
    const doubles table = counting(4);
    const std::vector<uint32_t> index{UINT32_MAX, 0};
    assert_int_not_equal(ferry_gather(view(y).get(), view(table).get(), 0, view(index).get(), -1,
                                      nullptr, 0, FERRY_NOW),
                         FERRY_OK);
}

void a_batch_needs_no_plan(void **)
{
    const int device = ferry_default_device();
    const doubles first = counting(3), second{7, 8};
    doubles back(5);
    buffer<double> a(device, 3), b(device, 2);
    ferry::stream s(device);
    const std::vector<view<double>> blocks{view(a), view(b)};
    ferry::copy_batch(blocks, std::vector<view<const double>>{view(first), view(second)}, s);
    ferry::copy_batch(std::vector<view<double>>{view(back.data() + 2, FERRY_HOST, 3),
                                                view(back.data(), FERRY_HOST, 2)},
                      blocks, s);
    s.sync();
    assert_true(back == (doubles{7, 8, first[0], first[1], first[2]}));
    ferry::copy_batch(std::vector<view<double>>{}, std::vector<view<double>>{});
    assert_throws(FERRY_ERR_ARGUMENT, "ferry::copy_batch: dst has 2 blocks and src has 1",
                  ferry::copy_batch(blocks, first));
}

} // namespace
// NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_buffer_owns_its_block),
        cmocka_unit_test(a_buffer_frees_nothing_after_a_reset),
        cmocka_unit_test(a_bad_buffer_is_refused),
        cmocka_unit_test(each_type_travels),
        cmocka_unit_test(views_slice_and_permute),
        cmocka_unit_test(foreign_arrays_keep_their_layout),
        cmocka_unit_test(a_container_is_what_its_iterator_says),
        cmocka_unit_test(a_call_waits_for_its_work_on_a_temporary),
        cmocka_unit_test(a_buffer_ends_its_mappings_and_outlasts_an_adoption),
        cmocka_unit_test(plans_run_and_run_elsewhere),
        cmocka_unit_test(formulas_take_plain_operands),
        cmocka_unit_test(formulas_leave_const_alone),
        cmocka_unit_test(unsigned_elements_keep_their_values),
        cmocka_unit_test(a_batch_needs_no_plan),
    };
    return RUN_TESTS(tests);
}
