/* Each method by which a CPU moves a tile, with and without streaming: all are reached and right.
 */
#include "support/child.h"
#include "support/random.h"
#include "support/support.h"

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 1 << 18, MAX_METHODS = 64 };

static _Alignas(64) unsigned char source[BYTES], result[BYTES], expected[BYTES];
static char methods[MAX_METHODS][48];
static int method_count;

static bool was_reached(const char *method)
{
    for (int i = 0; i < method_count; i++)
        if (strcmp(methods[i], method) == 0)
            return true;
    return false;
}

static void note_method(const ferry_view *dst, const ferry_view *src, int64_t cell, bool streaming)
{
    char text[512];
    assert_ok(ferry_copy_explain(dst, src, text, sizeof text));
    const char *const method = strstr(text, "; by ");
    assert_non_null(method);
    assert_int_equal(strstr(text, "streaming") != NULL, streaming);
    snprintf(methods[method_count], sizeof *methods, "%d by %s", (int)cell, method + 5);
    method_count += !was_reached(methods[method_count]);
    assert_in_range(method_count, 1, MAX_METHODS - 1);
}

/* A matrix of cells of `cell` bytes; `gap` spreads the source's out. */
static void transpose(int64_t cell, int64_t reads, int64_t writes, int64_t gap, int64_t offset,
                      bool streaming)
{
    const int64_t extent[] = {cell, writes, reads}, bytes = cell * reads * writes + 2 * offset + 64;
    ferry_view dst, src;
    assert_ok(ferry_view_init(&dst, result + offset, FERRY_HOST, FERRY_I8, 3, extent, NULL));
    assert_ok(ferry_view_init(&src, source + 1, FERRY_HOST, FERRY_I8, 3, extent,
                              (int64_t[]){1, gap * cell * reads, gap * cell}));
    memset(result, 0xEE, (size_t)bytes);
    memset(expected, 0xEE, (size_t)bytes);
    for (int64_t i = 0; i < reads; i++)
        for (int64_t j = 0; j < writes; j++)
            memcpy(expected + offset + cell * (j + writes * i),
                   source + 1 + gap * cell * (i + reads * j), (size_t)cell);
    assert_ok(ferry_copy(&dst, &src, FERRY_NOW));
    assert_memory_equal(result, expected, (size_t)bytes);
    note_method(&dst, &src, cell, streaming);
}

static void expect(int64_t cell, const char *method)
{
    char name[48];
    snprintf(name, sizeof name, "%d by %s", (int)cell, method);
    if (!was_reached(name))
        fail_msg("no case moved cells of %s", name);
}

static void reach_every_method(bool streaming)
{
    static const int64_t cells[] = {1, 2, 4, 8, 16, 3, 6, 12, 24, 40, 64, 72, 127, 128, 1040};
    static const int64_t sides[] = {2, 3, 4, 7, 8, 15, 16, 33, 48};
    for (int i = 0; i < BYTES; i++)
        source[i] = (unsigned char)(i + i / 251);
    for (size_t c = 0; c < COUNT_OF(cells); c++)
        for (size_t r = 0; r < COUNT_OF(sides); r++)
            for (size_t w = 0; w < COUNT_OF(sides); w++)
                for (int k = 0; k < 3 && 2 * cells[c] * sides[r] * sides[w] < BYTES - 256; k++)
                    transpose(cells[c], sides[r], sides[w], 1 + (k == 2), k == 1 ? 20 : 64,
                              streaming);

    /* Rows a whole number of pages apart go through a buffer, in strips of several heights. Those
       that are half a page off do so too, or go in low blocks. */
    for (size_t c = 0; cells[c] <= 16; c++)
        for (int64_t reads = 16; reads < 42; reads += 5)
            for (int64_t pitch = 2048; pitch <= (cells[c] % 3 ? 4096 : 2048); pitch *= 2)
                transpose(cells[c], reads, pitch / (cells[c] & -cells[c]), 1, reads % 2 ? 20 : 64,
                          streaming);

    int64_t vector;
    assert_ok(ferry_device_get(FERRY_HOST, FERRY_DEVICE_VECTOR_BYTES, &vector));
    for (int64_t width = 1; width <= 16; width *= 2) {
        expect(width, "cells");
        if (width <= 8) {
            expect(width, "splitting");
            expect(width, "joining");
        }
        for (int lanes = width <= 2 ? 4 : 2; lanes <= 16 && lanes * width <= vector; lanes *= 2) {
            char method[32];
            snprintf(method, sizeof method, "squares of %d", lanes);
            /* Pairs of narrow cells are split or joined; bytes have no square of 8. */
            if ((lanes > 2 || width == 16) && (width > 1 || lanes != 8))
                expect(width, method);
        }
    }
    for (size_t c = 5; c < COUNT_OF(cells); c++)
        expect(cells[c], "cells");
}

static void every_method_is_right_in_the_cache(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("FERRY_STREAMING_BYTES=1G");
    reach_every_method(false);
}

static void every_method_is_right_when_streaming(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("FERRY_STREAMING_BYTES=0");
    reach_every_method(true);
}

/* Short rows move in pieces that are wider than they are, which must not leave the arrays. */
static void wide_pieces_stay_inside_the_source(void **state)
{
    (void)state;
    const int64_t page = sysconf(_SC_PAGESIZE);
    unsigned char *const pages =
        mmap(NULL, 2 * (size_t)page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    assert_int_equal(mprotect(pages + page, (size_t)page, PROT_NONE), 0);
    for (int64_t cell = 3; cell < 130; cell++) {
        /* With its columns reversed, the source ends in the first that a row of dst takes. */
        const int64_t extent[] = {cell, 5, 4};
        unsigned char *const last_column = pages + page - 4 * cell;
        memset(last_column, (int)cell, 4 * (size_t)cell);
        ferry_view dst, src;
        assert_ok(ferry_view_init(&dst, result, FERRY_HOST, FERRY_I8, 3, extent, NULL));
        assert_ok(ferry_view_init(&src, last_column, FERRY_HOST, FERRY_I8, 3, extent,
                                  (int64_t[]){1, -4 * cell, cell}));
        assert_ok(ferry_copy(&dst, &src, FERRY_NOW));
        assert_memory_equal(result + 15 * cell, last_column + 3 * cell, (size_t)cell);
    }
    assert_int_equal(munmap(pages, 2 * (size_t)page), 0);
}

/* Reverses three axes, conjugating, into padded rows at any multiple of four bytes. Says whether
   they were shifted. */
static bool reverse_axes(struct rng *rng, int type, const int64_t extent[3])
{
    const int64_t cell = (int64_t)ferry_type_size(type), offset = 64 + 4 * rng_between(rng, 0, 15);
    const int64_t row = cell * extent[0] + (rng_next(rng) % 3 ? 0 : 4 * rng_between(rng, 1, 5));
    const int64_t to[] = {cell, row, row * extent[1]};
    const int64_t from[] = {cell * extent[2] * extent[1], cell * extent[2], cell};
    const size_t read = (size_t)(from[0] * extent[0]), written = (size_t)(to[2] * extent[2]) + 256;
    unsigned char *const in = malloc(read), *const out = malloc(written);
    unsigned char *const right = malloc(written);
    assert_true(in && out && right);
    rng_fill(rng, in, read);
    memset(out, 0xEE, written);
    memset(right, 0xEE, written);
    for (int64_t n = 0; n < extent[0] * extent[1] * extent[2]; n++) {
        const int64_t i = n % extent[0], j = n / extent[0] % extent[1];
        const int64_t k = n / extent[0] / extent[1];
        unsigned char *const element = right + offset + i * to[0] + j * to[1] + k * to[2];
        memcpy(element, in + i * from[0] + j * from[1] + k * from[2], (size_t)cell);
        if (type != FERRY_F32)
            element[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? cell - 1 : cell / 2] ^= 0x80;
    }
    ferry_view dst, src;
    char text[512];
    assert_ok(ferry_view_init(&dst, out + offset, FERRY_HOST, type, 3, extent, to));
    assert_ok(ferry_view_init(&src, in, FERRY_HOST, type, 3, extent, from));
    assert_ok(ferry_conj(&dst, &src, FERRY_NOW));
    assert_ok(ferry_copy_explain(&dst, &src, text, sizeof text));
    if (memcmp(out, right, written) != 0)
        fail_msg("wrong bytes at offset %d, with rows of %d: %s", (int)offset, (int)row, text);
    free(in), free(out), free(right);
    return strstr(text, "shifted") != NULL;
}

static void rows_that_start_within_lines_are_streamed_rightly(void **state)
{
    (void)state;
    CONTINUE_IN_CHILD("FERRY_STREAMING_BYTES=0");
    static const int types[] = {FERRY_F32, FERRY_C32, FERRY_C64};
    struct rng rng = rng_seeded(0);
    int64_t vector;
    assert_ok(ferry_device_get(FERRY_HOST, FERRY_DEVICE_VECTOR_BYTES, &vector));
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        const int64_t kib = 1024 / (int64_t)ferry_type_size(types[t]);
        int shifted = reverse_axes(&rng, types[t], (int64_t[]){kib + 1, 1, 1921});
        for (int trial = 0; trial < scaled_trials(40); trial++) {
            const int64_t middle = trial % 2 ? 1 : rng_between(&rng, 2, 9);
            const int64_t extent[] = {rng_between(&rng, kib, 3 * kib) / (trial % 4 ? 1 : middle),
                                      middle, rng_between(&rng, 3, 500 / middle)};
            shifted += reverse_axes(&rng, types[t], extent);
        }
        assert_int_equal(shifted > 0, vector == 64);
    }
}

static ferry_view matrix_of(void *data, int type, int64_t rows, int64_t columns)
{
    ferry_view view;
    assert_ok(ferry_view_init(&view, data, FERRY_HOST, type, 2, (int64_t[]){rows, columns}, NULL));
    return view;
}

/* A named call, and a formula that reads and writes transposed arrays of two widths. */
static void update_transposed(int64_t m, int64_t n, bool backwards)
{
    const size_t count = (size_t)(m * n);
    double *const a = malloc(count * sizeof *a), *const b = malloc(count * sizeof *b);
    float *const c = malloc(count * sizeof *c);
    for (size_t i = 0; i < count; i++)
        a[i] = (double)i, b[i] = (double)(i % 1009), c[i] = (float)(i % 251);
    const ferry_view y = matrix_of(b, FERRY_F64, m, n), z = matrix_of(c, FERRY_F32, n, m);
    ferry_view x = matrix_of(a, FERRY_F64, n, m);
    if (backwards)
        assert_ok(ferry_view_slice(&x, &x, 0, n - 1, n, -1));
    assert_ok(ferry_view_permute(&x, &x, (int[]){1, 0}));
    assert_ok(ferry_axpy(&(ferry_scalar){.real = 2}, &x, &y, 0, FERRY_NOW));
    assert_ok(FERRY_EVAL(FERRY_NOW, "y(i,j) += x(i,j) + z(j,i); z(j,i) = y(i,j)", &y, &x, &z));
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++) {
            const int64_t sum =
                (i + j * m) % 1009 + 3 * ((backwards ? n - 1 - j : j) + i * n) + (j + i * n) % 251;
            if (b[i + j * m] != (double)sum || c[j + i * n] != (float)sum)
                fail_msg("wrong at (%d, %d) of %d x %d", (int)i, (int)j, (int)m, (int)n);
        }
    free(a), free(b), free(c);
}

/* Interpreted, and then compiled. */
#define CONTINUE_STREAMING_BOTH_WAYS()                                                             \
    do {                                                                                           \
        if (!is_child()) {                                                                         \
            RUN_CHILD("FERRY_STREAMING_BYTES=0", "FERRY_COMPILE=off");                             \
            require_compiler();                                                                    \
            RUN_CHILD("FERRY_STREAMING_BYTES=0", "FERRY_COMPILE=always");                          \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* Rows that are long enough to stream in any width of vector, and start anywhere in a line.
   The elements before the first result's line can fill a whole vector of the complex one. */
static void streamed_results_are_right_at_every_offset(void **state)
{
    (void)state;
    CONTINUE_STREAMING_BOTH_WAYS();
    enum { LENGTH = 9001, PITCH = LENGTH + 2, ROWS = 8, SIZE = PITCH * ROWS + 8 };
    static double x[SIZE], y[SIZE], z[SIZE];
    static double complex w[SIZE];
    for (int shift = 0; shift < 8; shift++) {
        for (int i = 0; i < SIZE; i++)
            x[i] = i, w[i] = y[i] = z[i] = -1;
        assert_ok(FERRY_EVAL(FERRY_NOW,
                             "with y, z, w, x, a, n; i = 0:n-1\n"
                             "y(j,i) = x(j,i) + 1; z(j,i) = 2*x(j,i); w(j,i) = a*x(j,i)",
                             FERRY_ARRAY(&y[0], FERRY_HOST, ROWS, PITCH),
                             FERRY_ARRAY(&z[shift], FERRY_HOST, ROWS, PITCH),
                             FERRY_ARRAY(&w[shift], FERRY_HOST, ROWS, PITCH),
                             FERRY_ARRAY(&x[0], FERRY_HOST, ROWS, PITCH), 1.0 + 2.0 * I,
                             (int)LENGTH));
        for (int i = 0; i < PITCH * ROWS; i++) {
            const bool is_set = i % PITCH < LENGTH;
            if (y[i] != (is_set ? i + 1 : -1) || z[i + shift] != (is_set ? 2 * i : -1) ||
                w[i + shift] != (is_set ? i + 2.0 * i * I : -1))
                fail_msg("wrong at %d, with a shift of %d", i, shift);
        }
    }
}

/* With these settings every array counts as coming from memory, and so goes in narrow pieces. */
static void transposed_updates_are_right_in_pieces(void **state)
{
    (void)state;
    CONTINUE_STREAMING_BOTH_WAYS();
    static const int64_t sides[][2] = {{531, 301}, {256, 256}, {1025, 9},
                                       {600, 20},  {9, 700},   {33, 257}};
    for (size_t k = 0; k < 2 * COUNT_OF(sides); k++)
        update_transposed(sides[k / 2][0], sides[k / 2][1], k % 2);
}

int main(int argc, char **argv)
{
    (void)argc;
    child_program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_is_right_in_the_cache),
        cmocka_unit_test(every_method_is_right_when_streaming),
        cmocka_unit_test(wide_pieces_stay_inside_the_source),
        cmocka_unit_test(rows_that_start_within_lines_are_streamed_rightly),
        cmocka_unit_test(streamed_results_are_right_at_every_offset),
        cmocka_unit_test(transposed_updates_are_right_in_pieces),
    };
    return RUN_TESTS(tests);
}
