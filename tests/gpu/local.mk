# The checks of a GPU build that need no GPU: docs/contributing/gpu.md describes them.
emulator = tests/gpu/emulator/libcuda.so.1
emulator_sources = $(addprefix $(srcdir)/tests/gpu/emulator/,cache.c control.c decode.c driver.c \
    execute.c launch.c memory.c module.c traffic.c instructions.def machine.h probe.h)
driver_programs = tests/gpu/launches$(EXEEXT) tests/gpu/driver_rules$(EXEEXT)
EXTRA_PROGRAMS += tests/gpu/launches tests/gpu/driver_rules tests/gpu/test_traffic
tests_gpu_driver_rules_CFLAGS = $(TARGET_CFLAGS)
tests_gpu_driver_rules_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_gpu_driver_rules_LDADD = $(LDADD) $(DL_LIBS)
tests_gpu_test_traffic_LDADD = $(TEST_LIBS)
dist_noinst_SCRIPTS += tools/check-kernels tests/gpu/check-launches tests/gpu/emulate \
                       tests/gpu/faults.test tests/gpu/planted.test
EXTRA_DIST += tools/check-kernels.awk tests/gpu/launches.awk tests/gpu/launches.table \
              tests/gpu/planted.c tests/gpu/run_ptx.c $(emulator_sources)
CLEANFILES += $(driver_programs) tests/gpu/test_traffic$(EXEEXT) $(emulated:=.emulated.log) \
              tests/gpu/emulator/libcuda.so* tests/gpu/emulator/cache/*

TESTS += tests/gpu/amd-lanes.test
dist_check_SCRIPTS += tests/gpu/amd-lanes.test

script_environment = top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' CC='$(CC)' \
                     FERRY_TARGETS='$(FERRY_TARGETS)'
emulate = $(abs_top_srcdir)/tests/gpu/emulate $(abs_top_builddir)

.PHONY: emulator check-kernels check-launches check-emulated
emulator: $(emulator)
$(emulator): $(emulator_sources) $(srcdir)/lib/core/tree.c
	@case '$(FERRY_TARGETS)' in *nvidia:sm_[89]0*) ;; *) \
	    echo 'The emulator needs a build with --with-offload=nvidia:sm_90' >&2; exit 2 ;; esac
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(CC) -std=gnu11 -D_GNU_SOURCE $(WARNING_CFLAGS) -O3 -march=native -ffp-contract=off \
	    -fno-math-errno -I$(srcdir)/lib -shared -fPIC -pthread $(filter %.c,$^) -lm -o $@
	@ln -sf $(@F) $(@D)/libcuda.so

check-kernels:
	@case '$(FERRY_TARGETS)' in host | cpu) \
	    echo '$@ needs a build with --with-offload=nvidia or amd' >&2; exit 2 ;; esac
	@$(MAKE) $(AM_MAKEFLAGS) $(BUILT_SOURCES) $(lib_libdevice_la_OBJECTS)
	@$(script_environment) $(srcdir)/tests/gpu/planted.test
	@$(srcdir)/tools/check-kernels $(CC) $(CFLAGS) $(OPENMP_CFLAGS) $(OPENMP_LDFLAGS) \
	    $(foreach lo,$(abspath $(lib_libdevice_la_OBJECTS)),'$(dir $(lo)).libs/$(notdir $(lo:.lo=.o))') \
	    $(OFFLOAD_LDFLAGS) $(gpu_link_flags)

check-launches: $(emulator)
	@$(MAKE) $(AM_MAKEFLAGS) $(BUILT_SOURCES) $(driver_programs)
	@$(script_environment) EMULATOR_LOG=/dev/stderr $(emulate) $(srcdir)/tests/gpu/check-launches

# Of these, T and EXCEPT choose as in check-only. A build that has both shapes runs both.
emulated_in_each_shape = tests/gpu/test_traffic tests/formula/test_language \
    tests/formula/test_functions tests/formula/test_indices \
    tests/formula/test_passes tests/formula/test_random tests/formula/test_sundials \
    $(addprefix tests/api/test_,copies elementwise gemv indexed pitfalls plain queued range reduce)
emulated = tests/gpu/faults.test $(emulated_in_each_shape) \
    $(addprefix examples/,memcpy_async saxpy threads_streams pipeline pencil_kernels cg coherence) \
    $(filter examples/heat,$(TESTS)) $(fortran_examples)
if FERRY_GPU_SHAPE
emulated += tests/kernels/test_gpu_grids tests/kernels/test_gpu_passes \
            $(emulated_in_each_shape:=.plain-shape)
endif

check-emulated: T = /
check-emulated: $(BUILT_SOURCES) libferry.la
	@test -n '$(call chosen,$(emulated))' || { echo "no test matches T='$(T)'" >&2; exit 2; }
	@$(MAKE) $(AM_MAKEFLAGS) -k $(addsuffix .emulated,$(call chosen,$(emulated)))

examples/threads_streams.emulated: arguments = --length=20000 --iterations=2
examples/coherence.emulated: arguments = --mode=managed --vectors=8 --active=4 --steps=200
examples/cg.emulated: arguments = --size=16
# Each program must run several teams at once, but for one whose kernel touches a single page.
too_few_teams = 1
examples/coherence.emulated: too_few_teams = 0
%.emulated: % $(emulator) $(bin_PROGRAMS)
	@$(MKDIR_P) $(@D)
	@$(emulate) tests/run $< $(arguments) >$@.log 2>&1 && \
	    ! grep "in up to $(too_few_teams) teams" $@.log || \
	    { cat $@.log; echo "FAIL: $*"; exit 1; }
	@echo "PASS: $*, `tail -n 1 $@.log`"
