check_PROGRAMS += tests/core/test_caches tests/core/test_settings tests/core/test_trace
TESTS += tests/core/test_caches tests/core/test_settings tests/core/test_trace
tests_core_test_caches_SOURCES = tests/core/test_caches.c lib/core/caches.c
tests_core_test_caches_CPPFLAGS = $(AM_CPPFLAGS)
tests_core_test_caches_LDADD = $(TEST_LIBS)
tests_core_test_settings_LDADD = $(TEST_LIBS)
tests_core_test_trace_LDADD = $(stream_test_libs)
