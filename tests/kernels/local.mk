check_PROGRAMS += tests/kernels/test_cpu_tiles
TESTS += tests/kernels/test_cpu_tiles
isa_tests += tests/kernels/test_cpu_tiles
tests_kernels_test_cpu_tiles_LDADD = $(move_test_libs)

check_PROGRAMS += tests/kernels/test_plain_teams
TESTS += tests/kernels/test_plain_teams
tests_kernels_test_plain_teams_LDADD = $(TEST_LIBS)

check_PROGRAMS += tests/kernels/test_compiling
TESTS += tests/kernels/test_compiling
tests_kernels_test_compiling_LDADD = $(TEST_LIBS)

if FERRY_GPU_SHAPE
check_PROGRAMS += tests/kernels/test_gpu_index
TESTS += tests/kernels/test_gpu_index
tests_kernels_test_gpu_index_SOURCES = \
    tests/kernels/test_gpu_index.c lib/kernels/gpu/arithmetic/pass_schedule.c \
    lib/kernels/gpu/move/schedule.c lib/kernels/gpu/move/tiling.c \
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
