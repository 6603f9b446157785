noinst_HEADERS += tests/memory/helpers.h

check_PROGRAMS += tests/memory/test_alloc tests/memory/test_mapping tests/memory/test_pool
TESTS += tests/memory/test_alloc tests/memory/test_mapping tests/memory/test_pool
tests_memory_test_alloc_LDADD = $(TEST_LIBS)
tests_memory_test_pool_LDADD = $(TEST_LIBS)
tests_memory_test_mapping_LDADD = $(TEST_LIBS)
tests_memory_test_mapping_CFLAGS = $(TARGET_CFLAGS)
tests_memory_test_mapping_LDFLAGS = $(TARGET_LINK_FLAGS)

check_PROGRAMS += tests/memory/test_lifetimes tests/memory/test_many
TESTS += tests/memory/test_lifetimes tests/memory/test_many
shape_tests += tests/memory/test_lifetimes
tests_memory_test_lifetimes_LDADD = $(TEST_LIBS)
tests_memory_test_many_SOURCES = tests/memory/test_many.c lib/core/tree.c
tests_memory_test_many_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/memory/test_stack
TESTS += tests/memory/test_stack
shape_tests += tests/memory/test_stack
tests_memory_test_stack_LDADD = $(TEST_LIBS)

if FERRY_OFFLOAD_CPU
check_PROGRAMS += tests/memory/test_refusals
TESTS += tests/memory/test_refusals
tests_memory_test_refusals_LDADD = $(TEST_LIBS)
endif
