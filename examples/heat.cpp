// Heat on a plate, by ferry.hpp: slices and a formula for the stencil, and a lambda for a kernel.
// The plate starts as one sine mode, which each step scales by a known factor.
#include <ferry.hpp>

#include <cmath>
#include <cstdio>
#include <utility>
#include <vector>

namespace
{

constexpr int n = 64, inner = n - 2, steps = 50;
constexpr double rate = 0.2;

// The inner points, moved by a row or a column.
template <class Plate> auto shifted(Plate &plate, int down, int right)
{
    return ferry::view(plate).slice(0, 1 + down, inner).slice(1, 1 + right, inner);
}

void step(ferry::buffer<double> &next, const ferry::buffer<double> &now, ferry::stream_ref stream)
{
    ferry::eval(stream, "next = u + rate*(north + south + west + east - 4*u)", shifted(next, 0, 0),
                shifted(now, 0, 0), rate, shifted(now, -1, 0), shifted(now, 1, 0),
                shifted(now, 0, -1), shifted(now, 0, 1));
}

// A kernel of your own: u(i,j) = wave(i) * wave(j).
void outer_product(double *u, const double *wave, int device)
{
#pragma omp target teams distribute parallel for collapse(2) is_device_ptr(u, wave)                \
    device(device) if (target : device != FERRY_HOST)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            u[i * n + j] = wave[i] * wave[j];
    (void)device;
}

bool simulate(int device)
{
    const double angle = std::acos(-1.0) / (n - 1);
    std::vector<double> wave(n);
    for (int i = 1; i <= inner; i++)
        wave[i] = std::sin(angle * i);
    double before = 0, after = 0;

    // Declared after the host's data, so that an exception waits for the work before that goes.
    const ferry::stream stream(device);
    ferry::buffer<double> now(device, {n, n}), next(device, {n, n}), device_wave(device, n);
    ferry::copy(device_wave, wave, stream);
    stream.call([u = now.data(), wave = std::move(device_wave)] {
        outer_product(u, wave.data(), wave.device());
    });
    ferry::fill(next, 0, stream);

    ferry::eval(stream, "heat = sum(u)", before, now);
    for (int i = 0; i < steps; i++) {
        step(next, now, stream);
        std::swap(now, next);
    }
    ferry::eval(stream, "heat = sum(u)", after, now);
    stream.sync();

    const double expected = std::pow(1 - 4 * rate * (1 - std::cos(angle)), steps);
    std::printf("%s: %.9f of the heat is left, and theory says %.9f\n", ferry_device_name(device),
                after / before, expected);
    return std::abs(after / before - expected) < 1e-12;
}

} // namespace

int main()
{
    try {
        return simulate(ferry_default_device()) ? 0 : 1;
    } catch (const std::exception &failure) {
        std::fprintf(stderr, "%s\n", failure.what());
        return 1;
    }
}
