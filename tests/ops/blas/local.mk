check_LTLIBRARIES += tests/ops/blas/libarrays.la
tests_ops_blas_libarrays_la_SOURCES = tests/ops/blas/arrays.c tests/ops/blas/arrays.h \
                                      tests/ops/blas/routines.h
tests_ops_blas_libarrays_la_LDFLAGS =
blas_test_libs = tests/ops/blas/libarrays.la $(TEST_LIBS)

blas_tests = tests/ops/blas/test_elementwise tests/ops/blas/test_indexed \
             tests/ops/blas/test_queued tests/ops/blas/test_reduce tests/ops/blas/test_typed
tests_ops_blas_test_elementwise_LDADD = $(blas_test_libs)
tests_ops_blas_test_indexed_LDADD = $(blas_test_libs)
tests_ops_blas_test_queued_LDADD = $(blas_test_libs)
tests_ops_blas_test_reduce_LDADD = $(blas_test_libs)
tests_ops_blas_test_refusals_LDADD = $(blas_test_libs)
tests_ops_blas_test_typed_LDADD = $(blas_test_libs)

if HAVE_OPENBLAS
blas_tests += tests/ops/blas/test_openblas
tests_ops_blas_test_openblas_CPPFLAGS = $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS)
tests_ops_blas_test_openblas_LDADD = $(blas_test_libs) $(OPENBLAS_LIBS)
endif

check_PROGRAMS += $(blas_tests) tests/ops/blas/test_refusals
TESTS += $(blas_tests) tests/ops/blas/test_refusals
shape_tests += $(blas_tests)
isa_tests += tests/ops/blas/test_elementwise tests/ops/blas/test_reduce
