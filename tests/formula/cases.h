/* Short ways to write a formula's operands and results. Arrays last until the test case ends. */
#ifndef FERRY_TESTS_FORMULA_CASES_H
#define FERRY_TESTS_FORMULA_CASES_H

#include "api/arrays.h"

/* Defines a cmocka case whose body runs with `device` the host, and then the test device. */
#define CASE_ON_BOTH(name)                                                                         \
    static void name##_on(int device);                                                             \
    static void name(void **state)                                                                 \
    {                                                                                              \
        (void)state;                                                                               \
        free_arrays(); /* those of a case that failed */                                           \
        on_host_and_device(name##_on);                                                             \
        free_arrays();                                                                             \
    }                                                                                              \
    static void name##_on(int device)

#define LIST_OF(type, ...)                                                                         \
    (int)COUNT_OF(((const type[]){__VA_ARGS__})), (const type[])                                   \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Dense, with axis 0 fastest. Both parts of each element are random whole numbers from 1 to 9, so
   sums and products are exact in any order. */
#define ARRAY(device, type, ...) whole_numbers(device, type, LIST_OF(int64_t, __VA_ARGS__))
#define SINGLE(device, type)     whole_numbers(device, type, 0, NULL)
const ferry_view *whole_numbers(int device, int type, int rank, const int64_t *extent);

#define VECTOR(device, type, ...) vector_of(device, type, LIST_OF(exact, __VA_ARGS__))
const ferry_view *vector_of(int device, int type, int count, const exact *values);

void free_arrays(void);

/* The rest take the views that the above return. `at` gives what was last set or fetched. */
exact at(const ferry_view *view, int64_t position);
void fetch(const ferry_view *view);
void set_element(const ferry_view *view, int64_t position, exact value);

/* Fetches, and requires these very values. */
#define assert_values(view, ...) check_values(view, LIST_OF(exact, __VA_ARGS__), __FILE__, __LINE__)
void check_values(const ferry_view *view, int count, const exact *values, const char *file,
                  int line);

/* No byte of any array has changed since it was last set or fetched. */
void assert_nothing_written(void);

/* Elements `start`, `start + step` and so on of a vector, valid in this block. */
#define SLICE(view, start, count, step) slice_of(&(ferry_view){.rank = 0}, view, start, count, step)
const ferry_view *slice_of(ferry_view *storage, const ferry_view *view, int64_t start,
                           int64_t count, int64_t step);

#define RUN(...) assert_ok(FERRY_EVAL(FERRY_NOW, __VA_ARGS__))

/* The lines of the explanation. */
#define PASSES(formula, ...) count_passes(formula, OPERANDS(__VA_ARGS__))
int count_passes(const char *formula, int count, const ferry_operand *operands);

/* The count and the array that FERRY_EVAL would pass. */
#define OPERANDS(...)                OPERANDS_COUNTED(FERRY_ARGUMENT_COUNT(__VA_ARGS__), __VA_ARGS__)
#define OPERANDS_COUNTED(count, ...) OPERANDS_PASTED(count, __VA_ARGS__)
#define OPERANDS_PASTED(count, ...)                                                                \
    count, (const ferry_operand[])                                                                 \
    {                                                                                              \
        FERRY_OPERANDS_##count(__VA_ARGS__)                                                        \
    }

/* False where a formula with a maths function is refused, as it must be, with the cure. */
bool has_maths(int device);

int64_t counter(int device, int key);

#endif
