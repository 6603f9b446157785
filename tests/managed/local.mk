check_PROGRAMS += tests/managed/test_managed tests/managed/test_model
TESTS += tests/managed/test_managed tests/managed/test_model
tests_managed_test_managed_LDADD = $(TEST_LIBS)
tests_managed_test_model_LDADD = $(TEST_LIBS)

TESTS += tests/managed/coherence.test
dist_check_SCRIPTS += tests/managed/coherence.test
tests/managed/coherence.log: examples/coherence$(EXEEXT)
