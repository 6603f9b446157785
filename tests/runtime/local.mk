runtime_scripts = tests/runtime/layers.test tests/runtime/standard.test \
                  tests/runtime/two-runtimes.test tests/runtime/causes.test \
                  tests/runtime/amd-code.test
TESTS += $(runtime_scripts)
dist_check_SCRIPTS += $(runtime_scripts) tests/runtime/llvm-faults.test tests/runtime/no-image.test \
                      tests/runtime/apu.test tests/runtime/late-load.test
EXTRA_DIST += tests/runtime/two_runtimes.c tests/runtime/apu.c tests/runtime/hsa_mock.c \
              tests/runtime/amd_kernels.c tests/runtime/late_loader.c
tests/runtime/causes.log: programs/info/ferry-info$(EXEEXT)

if FERRY_OFFLOAD_CPU
check_PROGRAMS += tests/runtime/test_constructs
TESTS += tests/runtime/test_constructs
tests_runtime_test_constructs_LDFLAGS = $(AM_LDFLAGS) -export-dynamic
tests_runtime_test_constructs_LDADD = $(TEST_LIBS)
check_PROGRAMS += tests/runtime/test_present_table
TESTS += tests/runtime/test_present_table
tests_runtime_test_present_table_CFLAGS = $(TARGET_CFLAGS)
tests_runtime_test_present_table_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_runtime_test_present_table_LDADD = $(TEST_LIBS)
if FERRY_LIBOMP
check_LTLIBRARIES += tests/runtime/late_library.la
tests_runtime_late_library_la_CFLAGS = $(TARGET_CFLAGS)
tests_runtime_late_library_la_LDFLAGS = -module -avoid-version -rpath /nowhere $(runtime_link_flags) \
                                        $(OFFLOAD_LTFLAGS)
tests_runtime_late_library_la_LIBADD = $(OFFLOAD_LIBS)
TESTS += tests/runtime/apu.test
tests/runtime/apu.log: tests/runtime/test_shared_memory$(EXEEXT)
check_PROGRAMS += tests/runtime/test_shared_memory
TESTS += tests/runtime/test_shared_memory
tests_runtime_test_shared_memory_CFLAGS = $(TARGET_CFLAGS)
tests_runtime_test_shared_memory_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_runtime_test_shared_memory_LDADD = $(TEST_LIBS)
endif
endif

if FERRY_RUNTIME_LLVM
EXTRA_PROGRAMS += tests/runtime/llvm_faults
CLEANFILES += tests/runtime/llvm_faults
TESTS += tests/runtime/llvm-faults.test
tests_runtime_llvm_faults_CFLAGS = $(TARGET_CFLAGS)
# It replaces operator delete for the runtime, and lld exports that only if asked.
tests_runtime_llvm_faults_LDFLAGS = $(TARGET_LINK_FLAGS) -export-dynamic
tests_runtime_llvm_faults_LDADD = $(OFFLOAD_LIBS) $(DL_LIBS)
tests/runtime/llvm-faults.log: tests/runtime/llvm_faults$(EXEEXT)
endif

if FERRY_RUNTIME_GNU
check_PROGRAMS += tests/runtime/test_gnu_faults
TESTS += tests/runtime/test_gnu_faults tests/runtime/no-image.test
tests/runtime/no-image.log: tests/runtime/test_gnu_faults$(EXEEXT)
tests_runtime_test_gnu_faults_CFLAGS = $(TARGET_CFLAGS)
tests_runtime_test_gnu_faults_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_runtime_test_gnu_faults_LDADD = $(TEST_LIBS)
endif

if FERRY_GOMP_DEVICE
check_PROGRAMS += tests/runtime/test_gomp_device
TESTS += tests/runtime/test_gomp_device tests/runtime/late-load.test
tests_runtime_test_gomp_device_CFLAGS = $(TARGET_CFLAGS)
tests_runtime_test_gomp_device_LDFLAGS = $(TARGET_LINK_FLAGS)
tests_runtime_test_gomp_device_LDADD = $(TEST_LIBS)
endif

EXTRA_DIST += tests/runtime/gpu_plugin_mock.c tests/runtime/loads_kernels.c \
              tests/runtime/region_library.c
dist_check_SCRIPTS += tests/runtime/amd-target-regions.test
if FERRY_ONE_IMAGE
TESTS += tests/runtime/amd-target-regions.test
tests/runtime/amd-target-regions.log: $(lib_LTLIBRARIES) $(kernels_archive) examples/saxpy$(EXEEXT) \
                                      $(fortran_examples)
endif
