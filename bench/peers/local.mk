# The GPU table: one set of cases, linked with each side in turn. No peer is linked with Ferry.
table_sources = bench/peers/cg.c bench/peers/cg.h \
                bench/peers/measure.c bench/peers/measure.h bench/peers/side.h \
                bench/peers/table.c bench/permutations.c bench/permutations.h bench/stopwatch.h
EXTRA_PROGRAMS += bench/peers/ferry-table bench/peers/plain-table bench/peers/overlap
bench_peers_ferry_table_SOURCES = $(table_sources) bench/peers/ferry_side.c
bench_peers_ferry_table_CFLAGS = $(TARGET_CFLAGS)
bench_peers_ferry_table_LDFLAGS = $(TARGET_LINK_FLAGS)
bench_peers_plain_table_SOURCES = $(table_sources) bench/peers/plain_side.c
bench_peers_plain_table_LDADD = -lm
CLEANFILES += bench/peers/ferry-table$(EXEEXT) bench/peers/plain-table$(EXEEXT) \
              bench/peers/overlap$(EXEEXT) bench/peers/cuda-table
EXTRA_DIST += bench/peers/cuda_side.cu

.PHONY: peers
peers: bench/peers/cuda-table
bench/peers/cuda-table: bench/peers/cuda_side.cu $(table_sources)
	@test -n '$(NVCC)' || { echo 'The peers need nvcc and cuBLAS: set NVCC=DIR/bin/nvcc' >&2; exit 1; }
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -I$(srcdir)/include -I$(srcdir)/lib -Iinclude \
	    $(filter-out %.h,$^) -o $@ -lcublas \
	    $(foreach folder,lib64 lib,-Xlinker -rpath,$(dir $(NVCC))../$(folder))

# For tools/gpu-pack. The first builds what goes to the GPU machine, and the second names the tests.
packed_tests = $(filter $(check_PROGRAMS) $(noinst_PROGRAMS),$(TESTS))
.PHONY: gpu-programs list-packed-tests
gpu-programs: $(packed_tests) $(bin_PROGRAMS) bench/ferry-bench$(EXEEXT) \
              bench/peers/ferry-table$(EXEEXT) bench/peers/overlap$(EXEEXT)
list-packed-tests:
	@printf '%s\n' $(packed_tests)

dist_noinst_SCRIPTS += tools/gpu-pack tools/gpu-run
EXTRA_DIST += tools/gpu-table.awk
