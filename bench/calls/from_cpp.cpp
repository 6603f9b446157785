// The header has no named arithmetic, so AXPY and dot are formulas there.
#include "calls.h"

#include <ferry.hpp>

void call_from_cpp(void *context, int64_t repeats)
{
    using complex = std::complex<double>;
    auto *const given = static_cast<calls *>(context);
    const int64_t count = ELEMENTS;
    const ferry::view host(static_cast<complex *>(given->host), FERRY_HOST, count);
    const ferry::view x(static_cast<complex *>(given->x), given->device, count);
    const ferry::view y(static_cast<complex *>(given->y), given->device, count);
    const complex constant(2, 1);
    complex variable(2, 1), dot;
    for (; repeats > 0; repeats--) {
        if (given->which == UPLOAD || given->which == COPY)
            ferry::copy(y, given->which == UPLOAD ? host : x);
        else if (given->which == AXPY)
            ferry::eval("y += a*x", y, constant, x);
        else if (given->which == DOT)
            ferry::eval("d = sum(conj(x)*y)", dot, x, y);
        else
            ferry::eval("y += a*x", y, variable, x);
    }
    given->result[0] = dot.real();
    given->result[1] = dot.imag();
}
