// A C++ program whose kernel is in C, and is built by another compiler.
#include <ferry.h>

#include <vector>

extern "C" int double_mapped(int n, float *x);

int main()
{
    const int device = ferry_default_device(), n = 1000;
    std::vector<float> x(n, 1);
    if (ferry_map(device, x.data(), n * sizeof(float), FERRY_TO_DEVICE))
        return 1;
    if (double_mapped(n, x.data()) || x.back() != 1)
        return 2;
    if (ferry_unmap(device, x.data(), n * sizeof(float), FERRY_TO_HOST))
        return 3;
    return x == std::vector<float>(n, 2) ? 0 : 4;
}
