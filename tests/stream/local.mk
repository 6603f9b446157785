stream_tests = tests/stream/test_queue tests/stream/test_default tests/stream/test_events \
               tests/stream/test_user_work tests/stream/test_threads tests/stream/test_process \
               tests/stream/test_graph tests/stream/test_stress tests/stream/test_update \
               tests/stream/test_exit tests/stream/test_workers
check_PROGRAMS += $(stream_tests)
TESTS += $(stream_tests)

tests_stream_test_queue_LDADD = $(TEST_LIBS)
tests_stream_test_default_LDADD = $(TEST_LIBS)
tests_stream_test_events_LDADD = $(TEST_LIBS)
tests_stream_test_user_work_LDADD = $(TEST_LIBS)
tests_stream_test_threads_LDADD = $(TEST_LIBS)
tests_stream_test_process_LDADD = $(TEST_LIBS)
tests_stream_test_graph_LDADD = $(TEST_LIBS)
tests_stream_test_stress_LDADD = $(TEST_LIBS)
tests_stream_test_update_LDADD = $(TEST_LIBS)
tests_stream_test_exit_LDADD = $(TEST_LIBS)
tests_stream_test_workers_LDADD = $(TEST_LIBS)

tests_stream_test_user_work_CFLAGS = $(TARGET_CFLAGS)
tests_stream_test_user_work_LDFLAGS = $(TARGET_LINK_FLAGS)
