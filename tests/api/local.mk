check_LTLIBRARIES += tests/api/libproperty.la
tests_api_libproperty_la_SOURCES = tests/api/property.c tests/api/property.h
tests_api_libproperty_la_LDFLAGS =

check_LTLIBRARIES += tests/api/libhelpers.la
tests_api_libhelpers_la_SOURCES = tests/api/layouts.c tests/api/layouts.h
tests_api_libhelpers_la_LDFLAGS =
move_test_libs = tests/api/libhelpers.la $(TEST_LIBS)

move_tests = tests/api/test_copies tests/api/test_pitfalls tests/api/test_counts \
            tests/api/test_bad_input tests/api/test_generic
check_PROGRAMS += $(move_tests)
TESTS += $(move_tests) tests/api/small-thresholds.test
dist_check_SCRIPTS += tests/api/small-thresholds.test
tests/api/small-thresholds.log: tests/api/test_copies tests/api/test_gemv tests/api/test_indexed
shape_tests += tests/api/test_copies tests/api/test_pitfalls tests/api/test_counts
isa_tests += tests/api/test_copies

tests_api_test_copies_LDADD = tests/api/libproperty.la $(move_test_libs)
tests_api_test_pitfalls_LDADD = $(move_test_libs)
tests_api_test_counts_LDADD = $(move_test_libs)
tests_api_test_bad_input_LDADD = $(move_test_libs)
tests_api_test_generic_LDADD = $(move_test_libs)

check_LTLIBRARIES += tests/api/libarrays.la
tests_api_libarrays_la_SOURCES = tests/api/arrays.c tests/api/arrays.h tests/api/gemv.h \
                                 tests/api/routines.h
tests_api_libarrays_la_LDFLAGS =
blas_test_libs = tests/api/libarrays.la $(TEST_LIBS)

blas_tests = tests/api/test_elementwise tests/api/test_gemv tests/api/test_indexed \
             tests/api/test_plain tests/api/test_queued tests/api/test_range \
             tests/api/test_reduce tests/api/test_typed
tests_api_test_elementwise_LDADD = $(blas_test_libs)
tests_api_test_gemv_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
tests_api_test_gemv_LDADD = $(blas_test_libs) $(OPENBLAS_LIBS)
tests_api_test_indexed_LDADD = $(blas_test_libs)
tests_api_test_plain_LDADD = tests/api/libproperty.la $(blas_test_libs)
tests_api_test_queued_LDADD = $(blas_test_libs)
tests_api_test_range_LDADD = $(blas_test_libs)
tests_api_test_reduce_LDADD = $(blas_test_libs)
tests_api_test_refusals_LDADD = $(blas_test_libs)
tests_api_test_typed_LDADD = $(blas_test_libs)

if HAVE_OPENBLAS
blas_tests += tests/api/test_openblas
tests_api_test_openblas_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
tests_api_test_openblas_LDADD = $(blas_test_libs) $(OPENBLAS_LIBS)
endif

check_PROGRAMS += $(blas_tests) tests/api/test_refusals
TESTS += $(blas_tests) tests/api/test_refusals
shape_tests += $(blas_tests)
isa_tests += tests/api/test_elementwise tests/api/test_gemv tests/api/test_reduce
