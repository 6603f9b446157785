check_LTLIBRARIES += tests/formula/libcases.la
tests_formula_libcases_la_SOURCES = tests/formula/cases.c tests/formula/cases.h
tests_formula_libcases_la_LDFLAGS =
formula_test_libs = tests/formula/libcases.la $(blas_test_libs)

formula_tests = tests/formula/test_errors tests/formula/test_functions tests/formula/test_indices \
                tests/formula/test_language tests/formula/test_passes \
                tests/formula/test_random tests/formula/test_sections tests/formula/test_sundials
check_PROGRAMS += $(formula_tests)
TESTS += $(formula_tests) tests/formula/locale.test
shape_tests += $(formula_tests)
isa_tests += tests/formula/test_functions tests/formula/test_language tests/formula/test_random
dist_check_SCRIPTS += tests/formula/locale.test
tests/formula/locale.log: tests/formula/test_language

tests_formula_test_errors_LDADD = $(formula_test_libs)
tests_formula_test_functions_LDADD = $(formula_test_libs)
tests_formula_test_indices_LDADD = $(formula_test_libs)
tests_formula_test_language_LDADD = $(formula_test_libs)
tests_formula_test_passes_LDADD = $(formula_test_libs)
tests_formula_test_sections_LDADD = $(formula_test_libs)
tests_formula_test_sundials_LDADD = $(formula_test_libs)
tests_formula_test_random_SOURCES = \
    tests/formula/generate.c \
    tests/formula/naive.c \
    tests/formula/print.c \
    tests/formula/test_random.c \
    tests/formula/trial.h
tests_formula_test_random_LDADD = tests/api/libproperty.la $(formula_test_libs)

# For `make check-fuzz`; tests/layout/local.mk has the rules.
fuzzers += tests/formula/fuzz_formulas
EXTRA_DIST += tests/formula/fuzz_formulas.c tests/formula/fuzz_formulas.dict
