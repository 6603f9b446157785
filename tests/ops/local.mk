check_LTLIBRARIES += tests/ops/libhelpers.la
tests_ops_libhelpers_la_SOURCES = tests/ops/child.c tests/ops/child.h \
                                  tests/ops/layouts.c tests/ops/layouts.h
tests_ops_libhelpers_la_LDFLAGS =
ops_test_libs = tests/ops/libhelpers.la $(TEST_LIBS)

ops_tests = tests/ops/test_properties tests/ops/test_pitfalls tests/ops/test_counts \
            tests/ops/test_bad_input tests/ops/test_generic tests/ops/test_settings \
            tests/ops/test_tiles
check_PROGRAMS += $(ops_tests)
TESTS += $(ops_tests) tests/ops/small-thresholds.test
dist_check_SCRIPTS += tests/ops/small-thresholds.test
tests/ops/small-thresholds.log: tests/ops/test_properties
shape_tests += tests/ops/test_properties tests/ops/test_pitfalls tests/ops/test_counts
isa_tests += tests/ops/test_properties tests/ops/test_tiles

tests_ops_test_properties_LDADD = $(ops_test_libs)
tests_ops_test_pitfalls_LDADD = $(ops_test_libs)
tests_ops_test_counts_LDADD = $(ops_test_libs)
tests_ops_test_bad_input_LDADD = $(ops_test_libs)
tests_ops_test_generic_LDADD = $(ops_test_libs)
tests_ops_test_settings_LDADD = $(ops_test_libs)
tests_ops_test_tiles_LDADD = $(ops_test_libs)
