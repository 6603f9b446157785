// The C++ counterpart of consumer.c.
#include <ferry.h>

#include <complex>
#include <memory>
#include <omp.h>
#include <stdexcept>
#include <string>
#include <vector>

static void check(ferry_status status)
{
    if (status != FERRY_OK)
        throw std::runtime_error(ferry_last_error());
}

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): that fails the test
{
    using complex = std::complex<double>;
    const int device = ferry_default_device();
    if (argc != 2 || argv[1] != std::string(device == FERRY_HOST ? "host" : "device"))
        return 2;

    const int64_t n = 1000;
    std::vector<complex> host(n, complex(1, 2));
    void *memory = nullptr;
    check(ferry_alloc(device, FERRY_MEM_DEVICE, n * sizeof(complex), &memory));
    const std::unique_ptr<void, decltype(&ferry_free)> owner(memory, ferry_free);

    ferry_view here, there;
    check(ferry_view_init(&here, host.data(), FERRY_HOST, FERRY_C64, 1, &n, nullptr));
    check(ferry_view_init(&there, memory, device, FERRY_C64, 1, &n, nullptr));
    check(ferry_copy(&there, &here, FERRY_NOW));
    check(ferry_conj(&there, &there, FERRY_NOW));

#ifdef OWN_REGION
    int on_host = 0;
#pragma omp target map(from : on_host) if (device != FERRY_HOST)
    on_host = omp_is_initial_device();
    if (on_host != (device == FERRY_HOST))
        return 3;
#endif

    check(ferry_copy(&here, &there, FERRY_NOW));
    return host == std::vector<complex>(n, complex(1, -2)) ? 0 : 4;
}
