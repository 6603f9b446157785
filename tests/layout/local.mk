# make check-fuzz [FUZZ_RUNS=n FUZZ_SEED=n]: a seeded libFuzzer run, which needs Clang.
# The fuzzer needs coverage of the planners, so it holds its own host-only copy of the library.
FUZZ_RUNS = 200000
FUZZ_SEED = 1
fuzzer = tests/layout/fuzz_views$(EXEEXT)
fuzz_config = tests/layout/fuzz_config.h
fuzz_sources = tests/layout/fuzz_views.c \
    $(filter-out lib/managed/% lib/kernels/gpu/%, \
        $(filter %.c,$(libferry_la_SOURCES) $(device_sources) $(cpu_kernel_sources)))
EXTRA_DIST += tests/layout/fuzz_views.c
CLEANFILES += $(fuzzer) $(fuzz_config)

$(fuzz_config): config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	    sed -E 's/^(#define FERRY_(OFFLOAD[A-Z_]*|LIBOMP|X86_DISPATCH)) 1/\1 0/' config.h >$@

# It depends on the library so as to be rebuilt whenever a source or header of that changes.
$(fuzzer): tests/layout/fuzz_views.c $(fuzz_config) libferry.la
	$(AM_V_CCLD)$(CC) -std=gnu11 -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined \
	    -fno-sanitize-recover=all -DCPU_ISA=base -include $(fuzz_config) -I$(srcdir)/include \
	    -I$(srcdir)/lib $(addprefix $(srcdir)/,$(fuzz_sources)) -lm -o $@

.PHONY: check-fuzz
check-fuzz: $(fuzzer)
	FERRY_STREAMING_BYTES=256 $(fuzzer) -seed=$(FUZZ_SEED) -runs=$(FUZZ_RUNS) -max_len=160 \
	    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix=tests/layout/
