check_LTLIBRARIES += tests/stream/libfixtures.la
tests_stream_libfixtures_la_SOURCES = tests/stream/fixtures.c tests/stream/fixtures.h
tests_stream_libfixtures_la_LDFLAGS =
stream_test_libs = tests/stream/libfixtures.la $(TEST_LIBS)

stream_tests = tests/stream/test_queue tests/stream/test_default tests/stream/test_events \
               tests/stream/test_user_work tests/stream/test_threads tests/stream/test_process \
               tests/stream/test_graph tests/stream/test_stress tests/stream/test_update \
               tests/stream/test_exit tests/stream/test_workers
check_PROGRAMS += $(stream_tests)
TESTS += $(stream_tests)

tests_stream_test_queue_LDADD = $(stream_test_libs)
tests_stream_test_default_LDADD = $(stream_test_libs)
tests_stream_test_events_LDADD = $(stream_test_libs)
tests_stream_test_user_work_LDADD = $(stream_test_libs)
tests_stream_test_threads_LDADD = $(stream_test_libs)
tests_stream_test_process_LDADD = $(stream_test_libs)
tests_stream_test_graph_LDADD = $(stream_test_libs)
tests_stream_test_stress_LDADD = $(stream_test_libs)
tests_stream_test_update_LDADD = $(stream_test_libs)
tests_stream_test_exit_LDADD = $(stream_test_libs)
tests_stream_test_workers_LDADD = $(stream_test_libs)

tests_stream_test_user_work_CFLAGS = $(TARGET_CFLAGS)
tests_stream_test_user_work_LDFLAGS = $(TARGET_LINK_FLAGS)
