#include "fused_cases.h"

#include <stdlib.h>
#include <string.h>

/* Between the cells at `a`, `b`, `c` and `d`, for one component. */
#define VALUE(a, b, c, d, m)                                                                       \
    "(7*(s(" b "," m ") + s(" c "," m ")) - s(" a "," m ") - s(" d "," m "))*(1/12)"
#define DAMPING(a, b, c, d, m)                                                                     \
    "(s(" d "," m ") - s(" a "," m ") + 3*(s(" b "," m ") - s(" c "," m ")))"
#define ALONG_X(F, m) F("i-2,k", "i-1,k", "i,k", "i+1,k", #m)
#define ALONG_Z(F, m) F("i,k-2", "i,k-1", "i,k", "i,k+1", #m)

// clang-format off
const struct fused_case fused_cases[] = {
    [LOOP_COPY] = {"copy", "c = a", "xx", 1, 16},
    [LOOP_MUL] = {"mul", "b = s*c", "xsx", 1, 16},
    [LOOP_ADD] = {"add", "c = a + b", "xxx", 1, 24},
    [LOOP_TRIAD] = {"triad", "a = b + s*c", "xxsx", 1, 24},
    [LOOP_DOT] = {"dot", "r = sum(a*b)", "1xx", 1, 16},
    [LOOP_DENSITY] = {"bands: density", "rho(i) += sum(abs2(psi(i,b)))", "rZ", 1, 16},
    [LOOP_KINETIC] = {"bands: kinetic term", "h(i,b) += t(i)*psi(i,b)", "ZrZ", 1, 48},
    [LOOP_ENERGIES] = {"bands: energies", "e(b) = sum(real(conj(psi(i,b))*h(i,b)))", "bZZ", 1, 32},
    [LOOP_STEP] = {"bands: step", "psi(i,b) -= s*(h(i,b) - e(b)*psi(i,b))/d(i)", "ZsZbr", 1, 48},
    [LOOP_LINEAR_SUM] = {"vector: linear sum", "z = a*x + b*y", "xsxsx", 1, 24},
    [LOOP_MASKED_NORM] = {"vector: masked norm", "r = sqrt(sum(where(id > 0, (x*w)**2, 0))/n)", "1xxxs", 1, 24},
    [LOOP_INVERSE_TEST] = {"vector: inverse test", "z = where(x != 0, 1/x, z); any = maxval(x == 0)", "xx1", 1, 24},
    [LOOP_DOZEN] = {"a dozen operations", "z = (x*x + s*y)*(y - s*x) + (x + y)*(x - 2*y)*s + 3*x", "xxsx", 1, 24},
    [LOOP_SHORT_ROWS] = {"sums of rows of 7", "y(i) = sum(a(k,i))", "yA", 1, 8 + 8.0 / SHORT_ROW},
    [LOOP_SPARSE] = {"sparse product", "y(i) = sum(a(k,i)*x(c(k,i)))", "vSvI", 1, 12 + 16.0 / SPARSE_ROW},
    [LOOP_STENCIL] = {"7-point stencil",
        "with v, u, s, n; i = 1:n; j = 1:n; k = 1:n\n"
        "v(i,j,k) = u(i,j,k) + s*(u(i-1,j,k) + u(i+1,j,k) + u(i,j-1,k) + u(i,j+1,k) +\n"
        "                         u(i,j,k-1) + u(i,j,k+1) - 6*u(i,j,k))", "CCsn", 3, 16},
    [LOOP_OPERATOR] = {"conduction: operator",
        "with w, p, kx, ky, pw, n; i = 1:n; j = 1:n; c := p(i,j)\n"
        "w(i,j) = c + kx(i,j)*(c - p(i-1,j)) + kx(i+1,j)*(c - p(i+1,j)) +\n"
        "             ky(i,j)*(c - p(i,j-1)) + ky(i,j+1)*(c - p(i,j+1))\n"
        "pw = sum(c*w(i,j))", "QQQQ1n", 2, 32},
    [LOOP_UPDATE] = {"conduction: update",
        "with r, w, rr, a, n; i = 1:n; j = 1:n\n"
        "r(i,j) -= a*w(i,j); rr = sum(r(i,j)**2)", "QQ1sn", 2, 24},
    [LOOP_DIRECTION] = {"conduction: direction",
        "with u, p, r, a, b, n; i = 1:n; j = 1:n\n"
        "u(i,j) += a*p(i,j); p(i,j) = r(i,j) + b*p(i,j)", "QQQssn", 2, 40},
    [LOOP_FLUX_X] = {"bubble: flux along x",
        "with f, s, r, t, nu, n; i = 2:2*n+2; k = 2:n+1\n"
        "rho := " ALONG_X(VALUE, 0) " + r(k); ru := " ALONG_X(VALUE, 1) "\n"
        "rw := " ALONG_X(VALUE, 2) "; rt := " ALONG_X(VALUE, 3) " + t(k); u := ru/rho\n"
        "f(i,k,0) = nu*" ALONG_X(DAMPING, 0) " + ru\n"
        "f(i,k,1) = nu*" ALONG_X(DAMPING, 1) " + ru*u + 27.56*rt**1.4\n"
        "f(i,k,2) = nu*" ALONG_X(DAMPING, 2) " + rw*u\n"
        "f(i,k,3) = nu*" ALONG_X(DAMPING, 3) " + rt*u", "BBppsn", 2, 128},
    [LOOP_FLUX_Z] = {"bubble: flux along z",
        "with f, s, r, t, p, nu, n; i = 2:2*n+1; k = 2:n+2; inside := k > 2 && k < n + 2\n"
        "rho := " ALONG_Z(VALUE, 0) " + r(k); ru := " ALONG_Z(VALUE, 1) "\n"
        "rw := " ALONG_Z(VALUE, 2) "*inside; rt := " ALONG_Z(VALUE, 3) " + t(k); w := rw/rho\n"
        "f(i,k,0) = nu*inside*" ALONG_Z(DAMPING, 0) " + rw\n"
        "f(i,k,1) = nu*" ALONG_Z(DAMPING, 1) " + ru*w\n"
        "f(i,k,2) = nu*" ALONG_Z(DAMPING, 2) " + rw*w + 27.56*rt**1.4 - p(k)\n"
        "f(i,k,3) = nu*" ALONG_Z(DAMPING, 3) " + rt*w", "BBpppsn", 2, 128},
    [LOOP_ADVANCE_X] = {"bubble: advance along x",
        "with new, q, f, rate, n; i = 2:2*n+1; k = 2:n+1\n"
        "new(i,k,m) = q(i,k,m) - rate*(f(i+1,k,m) - f(i,k,m))", "BBBsn", 2, 192},
    [LOOP_ADVANCE_Z] = {"bubble: advance along z",
        "with new, q, f, s, rate, fall, n; i = 2:2*n+1; k = 2:n+1\n"
        "new(i,k,0) = q(i,k,0) - rate*(f(i,k+1,0) - f(i,k,0))\n"
        "new(i,k,1) = q(i,k,1) - rate*(f(i,k+1,1) - f(i,k,1))\n"
        "new(i,k,2) = q(i,k,2) - rate*(f(i,k+1,2) - f(i,k,2)) - fall*s(i,k,0)\n"
        "new(i,k,3) = q(i,k,3) - rate*(f(i,k+1,3) - f(i,k,3))", "BBBBssn", 2, 208},
};
// clang-format on

/* Those of a 27-point stencil on a periodic cube. */
static ferry_view new_columns(int device, int64_t rows)
{
    int64_t side = 1;
    while (side * side * side < rows)
        side++;
    const size_t bytes = (size_t)rows * SPARSE_ROW * sizeof(int32_t);
    int32_t *const column = bench_alloc(FERRY_HOST, bytes), *const copy =
                                                                bench_alloc(device, bytes);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < SPARSE_ROW; k++)
            column[i * SPARSE_ROW + k] =
                (int32_t)((i + 2 * rows + ((k / 9 - 1) * side + k / 3 % 3 - 1) * side + k % 3 - 1) %
                          rows);
    CHECK(ferry_memcpy(copy, device, column, FERRY_HOST, bytes, FERRY_NOW));
    CHECK(ferry_free(column));
    ferry_view view;
    CHECK(ferry_view_init(&view, copy, device, FERRY_I32, 2, (int64_t[]){SPARSE_ROW, rows}, NULL));
    return view;
}

static ferry_view new_operand(char letter, int device, int64_t n, int seed)
{
    switch (letter) {
    case 'Z': /* bands, and then a number for each row and for each band */
        return new_array(device, FERRY_C64, n / BANDS, BANDS, seed);
    case 'r':
        return new_array(device, FERRY_F64, n / BANDS, 0, seed);
    case 'b':
        return new_array(device, FERRY_F64, BANDS, 0, seed);
    case 'A': /* short rows, and a number for each */
        return new_array(device, FERRY_F64, SHORT_ROW, n / SHORT_ROW, seed);
    case 'y':
        return new_array(device, FERRY_F64, n / SHORT_ROW, 0, seed);
    case 'S': /* a sparse matrix, its columns, and a vector */
        return new_array(device, FERRY_F64, SPARSE_ROW, n / SPARSE_ROW, seed);
    case 'I':
        return new_columns(device, n / SPARSE_ROW);
    case 'v':
        return new_array(device, FERRY_F64, n / SPARSE_ROW, 0, seed);
    case 'C': /* a cube, a square and the bubble's state, with their ghost cells */
        return new_box(device, n + 2, n + 2, n + 2, seed);
    case 'Q':
        return new_array(device, FERRY_F64, n + 2, n + 2, seed);
    case 'B':
        return new_box(device, 2 * n + 4, n + 4, 4, seed);
    case 'p': { /* its background, which outweighs any state */
        const ferry_view profile = new_array(device, FERRY_F64, n + 4, 0, seed);
        CHECK(ferry_fill(&profile, &(double){5}, FERRY_NOW));
        return profile;
    }
    default:
        return new_array(device, FERRY_F64, letter == '1' ? 1 : n, 0, seed);
    }
}

/* `n` is n itself, and `s` a number so small that no repeats overflow. */
struct evaluation fused_evaluation(enum loop loop, int device, int64_t n)
{
    const struct fused_case *const c = &fused_cases[loop];
    struct evaluation e = {c->text, .count = (int)strlen(c->operands)};
    for (int i = 0; i < e.count; i++) {
        const char letter = c->operands[i];
        if (letter == 's' || letter == 'n')
            e.scalar[i].real = letter == 's' ? 1e-6 * i : (double)n;
        else
            e.view[i] = new_operand(letter, device, n, i);
    }
    return e;
}
