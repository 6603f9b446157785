build_tests = tests/build/configure.test tests/build/exports.test tests/build/ferry-info.test \
              tests/build/headers.test tests/build/links.test \
              tests/build/manual.test tests/build/no-vendor-calls.test \
              tests/build/one-runtime.test tests/build/porting.test \
              tests/build/target-regions.test tests/build/valgrind.test
TESTS += $(build_tests)
dist_check_SCRIPTS += $(build_tests)
tests/build/manual.log: $(lib_LTLIBRARIES) $(bin_PROGRAMS)
tests/build/one-runtime.log tests/build/target-regions.log: \
    examples/saxpy$(EXEEXT) $(fortran_examples)

check_PROGRAMS += tests/build/test_abi
TESTS += tests/build/test_abi
tests_build_test_abi_LDADD = $(TEST_LIBS)
