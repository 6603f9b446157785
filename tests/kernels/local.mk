check_PROGRAMS += tests/kernels/test_cpu_tiles
TESTS += tests/kernels/test_cpu_tiles
isa_tests += tests/kernels/test_cpu_tiles
tests_kernels_test_cpu_tiles_LDADD = $(move_test_libs)

check_PROGRAMS += tests/kernels/test_plain_teams
TESTS += tests/kernels/test_plain_teams
tests_kernels_test_plain_teams_LDADD = $(TEST_LIBS)

if FERRY_GPU_SHAPE
check_PROGRAMS += tests/kernels/test_gpu_index
TESTS += tests/kernels/test_gpu_index
tests_kernels_test_gpu_index_SOURCES = \
    tests/kernels/test_gpu_index.c \
    tests/kernels/model.c tests/kernels/model.h tests/kernels/model_hooks.h \
    lib/kernels/gpu/move/schedule.c lib/kernels/gpu/move/tiling.c lib/kernels/gpu/arithmetic/pass_schedule.c \
    lib/formula/pass.c lib/layout/move.c lib/layout/nest.c
tests_kernels_test_gpu_index_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/kernels/test_gpu_grids tests/kernels/test_gpu_passes
tests_kernels_test_gpu_passes_LDADD = $(TEST_LIBS)
tests_kernels_test_gpu_grids_LDADD = $(TEST_LIBS)
if FERRY_OFFLOAD_CPU
TESTS += tests/kernels/grids.test tests/kernels/table.test
else
TESTS += tests/kernels/test_gpu_grids tests/kernels/test_gpu_passes
endif
endif
dist_check_SCRIPTS += tests/kernels/grids.test tests/kernels/table.test
tests/kernels/grids.log: tests/kernels/test_gpu_grids$(EXEEXT) tests/kernels/test_gpu_passes$(EXEEXT)
tests/kernels/table.log: bench/peers/ferry-table$(EXEEXT) bench/peers/plain-table$(EXEEXT)

stand_in_programs = tests/gpu/launches$(EXEEXT) tests/gpu/driver_rules$(EXEEXT)
EXTRA_PROGRAMS += tests/gpu/launches tests/gpu/driver_rules
CLEANFILES += $(stand_in_programs)
tests_gpu_driver_rules_CFLAGS = $(TARGET_CFLAGS)
tests_gpu_driver_rules_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_gpu_driver_rules_LDADD = $(LDADD) $(DL_LIBS)
dist_noinst_SCRIPTS += tools/check-kernels tests/gpu/check-launches tests/gpu/planted.test
EXTRA_DIST += tools/check-kernels.awk tests/gpu/launches.awk tests/gpu/launches.table \
              tests/gpu/stand_in.c tests/gpu/stand_in.h \
              tests/gpu/planted.c tools/check-kernels-sass.awk

script_environment = top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' CC='$(CC)' \
                     FERRY_TARGETS='$(FERRY_TARGETS)'

.PHONY: check-kernels check-launches check-emulated
check-kernels:
	@case '$(FERRY_TARGETS)' in host | cpu) \
	    echo '$@ needs a build with --with-offload=nvidia or amd' >&2; exit 2 ;; esac
	@$(MAKE) $(AM_MAKEFLAGS) $(BUILT_SOURCES) $(lib_libdevice_la_OBJECTS)
	@$(MKDIR_P) tests/kernels
	@$(script_environment) $(srcdir)/tests/gpu/planted.test
	@NVIDIA_IR='$(abs_top_builddir)/tests/kernels/nvidia.ll' \
	    $(srcdir)/tools/check-kernels $(CC) $(CFLAGS) $(OPENMP_CFLAGS) $(OPENMP_LDFLAGS) \
	    $(foreach lo,$(abspath $(lib_libdevice_la_OBJECTS)),'$(dir $(lo)).libs/$(notdir $(lo:.lo=.o))') \
	    $(OFFLOAD_LDFLAGS)

need_sm_90 = case '$(FERRY_TARGETS)' in *nvidia:sm_90*) ;; *) \
             echo '$@ needs a build with --with-offload=nvidia:sm_90' >&2; exit 2 ;; esac

check-launches:
	@$(need_sm_90)
	@$(MAKE) $(AM_MAKEFLAGS) $(BUILT_SOURCES) $(stand_in_programs)
	@$(script_environment) $(srcdir)/tests/gpu/check-launches

# Programs with kernels of their own cannot be emulated, since only the library's IR is at hand.
EMULATED_TESTS = tests/kernels/test_gpu_grids tests/kernels/test_gpu_passes \
                 tests/api/test_copies \
                 tests/api/test_elementwise tests/api/test_indexed tests/api/test_reduce \
                 tests/formula/test_language tests/formula/test_random
dist_noinst_SCRIPTS += tests/gpu/check-emulated
EXTRA_DIST += tests/gpu/emulator.c
CLEANFILES += tests/kernels/nvidia.ll

tests/kernels/nvidia.ll: $(lib_libdevice_la_OBJECTS)
	@$(MAKE) $(AM_MAKEFLAGS) check-kernels

check-emulated:
	@$(need_sm_90)
	@$(MAKE) $(AM_MAKEFLAGS) $(BUILT_SOURCES) tests/kernels/nvidia.ll $(EMULATED_TESTS) \
	    tests/gpu/driver_rules$(EXEEXT)
	@$(script_environment) $(srcdir)/tests/gpu/check-emulated $(EMULATED_TESTS)
