check_PROGRAMS += tests/core/test_settings tests/core/test_trace
TESTS += tests/core/test_settings tests/core/test_trace
tests_core_test_settings_LDADD = $(TEST_LIBS)
tests_core_test_trace_LDADD = $(stream_test_libs)
