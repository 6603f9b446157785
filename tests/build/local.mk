build_tests = tests/build/configure.test tests/build/exports.test tests/build/headers.test \
              tests/build/no-vendor-calls.test tests/build/target-regions.test
TESTS += $(build_tests)
dist_check_SCRIPTS += $(build_tests)
