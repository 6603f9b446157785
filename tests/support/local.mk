check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
    tests/support/child.c tests/support/child.h \
    tests/support/random.c tests/support/random.h \
    tests/support/streams.c tests/support/streams.h \
    tests/support/strict.c tests/support/strict.h \
    tests/support/support.c tests/support/support.h
tests_support_libsupport_la_LDFLAGS =

if FERRY_OFFLOAD_CPU
check_PROGRAMS += tests/support/test_strict
TESTS += tests/support/test_strict
tests_support_test_strict_CFLAGS = $(TARGET_CFLAGS)
tests_support_test_strict_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_support_test_strict_LDADD = $(TEST_LIBS)
endif

LOG_COMPILER = tests/run
TEST_LOG_COMPILER = tests/run
$(TEST_LOGS): $(check_LTLIBRARIES) $(bin_PROGRAMS)
EXTRA_DIST += tests/support/leaks.supp tests/support/races.supp tests/support/script.sh

# A test runs again under a second name, from which tests/run takes a setting.
variant_tests = $(shape_tests:=.plain-shape)
if FERRY_OFFLOAD_CPU
# Under the checks, a task stream's update is no `target update nowait`.
variant_tests += tests/stream/test_update.unchecked
if FERRY_GPU_SHAPE
variant_tests += $(shape_tests:=.gpu-shape)
endif
endif
if FERRY_X86_DISPATCH
variant_tests += $(isa_tests:=.isa-base) $(isa_tests:=.isa-avx2)
endif
TESTS += $(variant_tests)
CLEANFILES += $(variant_tests)

%.plain-shape: %
	@$(MKDIR_P) $(@D) && touch $@
%.gpu-shape: %
	@$(MKDIR_P) $(@D) && touch $@
%.unchecked: %
	@$(MKDIR_P) $(@D) && touch $@
%.isa-base: %
	@$(MKDIR_P) $(@D) && touch $@
%.isa-avx2: %
	@$(MKDIR_P) $(@D) && touch $@

# make check-only T='stream/ test_copy' builds and runs the tests whose paths hold one of the words.
# The words of EXCEPT leave tests out.
holding = $(strip $(foreach path,$2,$(if $(strip $(foreach t,$1,$(findstring $t,$(path)))),$(path))))
chosen = $(filter-out $(call holding,$(EXCEPT),$1),$(call holding,$(T),$1))

.PHONY: check-only
check-only: $(BUILT_SOURCES) libferry.la
	@test -n '$(call chosen,$(TESTS))' || { echo "no test matches T='$(T)'" >&2; exit 2; }
	@$(MAKE) $(AM_MAKEFLAGS) check-TESTS TESTS='$(call chosen,$(TESTS))' \
	    check_PROGRAMS='$(call chosen,$(check_PROGRAMS))'
