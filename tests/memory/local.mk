noinst_HEADERS += tests/memory/helpers.h

check_PROGRAMS += tests/memory/test_alloc tests/memory/test_map tests/memory/test_pool
TESTS += tests/memory/test_alloc tests/memory/test_map tests/memory/test_pool
tests_memory_test_alloc_LDADD = $(TEST_LIBS)
tests_memory_test_pool_LDADD = $(TEST_LIBS)
tests_memory_test_map_LDADD = $(TEST_LIBS)
tests_memory_test_map_CFLAGS = $(TARGET_CFLAGS)
tests_memory_test_map_LDFLAGS = $(TARGET_LINK_FLAGS)

if FERRY_OFFLOAD_CPU
check_PROGRAMS += tests/memory/test_refusals
TESTS += tests/memory/test_refusals
tests_memory_test_refusals_LDADD = $(TEST_LIBS)
endif
