check_PROGRAMS += tests/layout/test_overlap
TESTS += tests/layout/test_overlap
tests_layout_test_overlap_LDADD = $(TEST_LIBS)

# make check-fuzz [FUZZ_RUNS=n FUZZ_SEED=n]: seeded libFuzzer runs, which need Clang.
# The fuzzers need coverage of the planners, so they have their own host-only copy of the library.
FUZZ_RUNS = 200000
FUZZ_SEED = 1
fuzzers = tests/layout/fuzz_views
EXTRA_DIST += tests/layout/fuzz_views.c

fuzz_folder = tests/layout/fuzz
fuzz_config = $(fuzz_folder)/config.h
fuzz_runtime = lib/runtime/host_only.c lib/runtime/none.c
fuzz_left_out = lib/managed/% lib/kernels/gpu/% lib/runtime/gnu.c lib/runtime/llvm.c \
    lib/runtime/standard.c $(fuzz_runtime)
fuzz_objects = $(patsubst %.c,$(fuzz_folder)/%.o,$(fuzz_runtime) \
    $(filter-out $(fuzz_left_out), \
        $(filter %.c,$(libferry_la_SOURCES) $(nodist_libferry_la_SOURCES) $(device_sources) \
            $(cpu_kernel_sources))))
fuzz_compile = $(CC) -std=gnu11 -O1 -gline-tables-only -fno-sanitize-recover=all -DCPU_ISA=base \
    -include $(fuzz_config) -I. -I$(srcdir)/include -I$(srcdir)/lib
CLEANFILES += $(fuzzers) $(fuzz_config) $(fuzz_objects)

$(fuzz_config): config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	    sed -E -e 's/^(#define FERRY_(OFFLOAD[A-Z_]*|LIBG?OMP|GPU_SHAPE|X86_DISPATCH)) 1/\1 0/' \
	        -e 's/^(#define FERRY_(RUNTIME_LLVM|RUNTIME_GNU|GOMP_DEVICE)) 1/\1 0/' \
	        -e 's/^(#define FERRY_RUNTIME_STANDARD) 0/\1 1/' config.h >$@

# They depend on the library so as to be rebuilt whenever a source or header of that changes.
$(fuzz_objects): $(fuzz_folder)/%.o: %.c $(fuzz_config) libferry.la
	$(AM_V_CC)$(MKDIR_P) $(@D) && \
	    $(fuzz_compile) -fsanitize=fuzzer-no-link,address,undefined -c $< -o $@

$(fuzzers): %: %.c $(fuzz_objects)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && \
	    $(fuzz_compile) -fsanitize=fuzzer,address,undefined $^ -lm -o $@

fuzz_options = -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_len=160 -verbosity=0 -print_funcs=0 \
    -print_final_stats=1

.PHONY: check-fuzz
check-fuzz: $(fuzzers)
	FERRY_STREAMING_BYTES=256 tests/layout/fuzz_views $(fuzz_options) -artifact_prefix=tests/layout/
	tests/formula/fuzz_formulas $(fuzz_options) -artifact_prefix=tests/formula/ -len_control=0 \
	    -dict=$(srcdir)/tests/formula/fuzz_formulas.dict
