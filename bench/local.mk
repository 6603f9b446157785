# make bench [BENCH_FLAGS='--csv layout']
EXTRA_PROGRAMS += bench/ferry-bench
CLEANFILES += bench/ferry-bench$(EXEEXT)
bench_ferry_bench_SOURCES = \
    bench/bare.c \
    bench/bare.h \
    bench/best_copy.c \
    bench/best_copy.h \
    bench/blas_peers.c \
    bench/blas_peers.h \
    bench/evaluation.c \
    bench/evaluation.h \
    bench/fused_cases.c \
    bench/fused_cases.h \
    bench/harness.h \
    bench/layout_peers.c \
    bench/layout_peers.h \
    bench/main.c \
    bench/pair.c \
    bench/pair.h \
    bench/permutations.c \
    bench/permutations.h \
    bench/report.c \
    bench/stopwatch.h \
    bench/suite_blas.c \
    bench/suite_formula.c \
    bench/suite_functions.c \
    bench/suite_growth.c \
    bench/suite_layout.c \
    bench/suite_memory.c \
    bench/suite_move.c \
    bench/suite_named.c \
    bench/suite_plain.c \
    bench/suite_steps.c \
    bench/suite_stream.c \
    bench/suite_transfer.c \
    bench/textbook.h \
    bench/textbook_loops.c \
    bench/timing.c
# Clang vectorises the textbook's loops, but warns that it cannot do so to the outer one of each.
bench_ferry_bench_CFLAGS = $(TARGET_CFLAGS) $(if $(filter clang,$(COMPILER_FAMILY)),-Wno-pass-failed) \
    $(OPENBLAS_CFLAGS) $(FFTW_CFLAGS)
bench_ferry_bench_LDFLAGS = $(TARGET_LINK_FLAGS)
bench_ferry_bench_LDADD = bench/libloops.la $(LDADD) $(DL_LIBS) $(FFTW_LIBS)

# The peers of formulas. CFLAGS comes last on the command line, so their flags go there.
EXTRA_LTLIBRARIES += bench/libloops.la
CLEANFILES += bench/libloops.la
bench_libloops_la_SOURCES = bench/native_loops.c bench/fused_loops.h
bench_libloops_la_LDFLAGS =
$(bench_libloops_la_OBJECTS): override CFLAGS += -O3 $(NATIVE_CFLAGS)

# The build's messages go to standard error, so that `make -s bench` can be a CSV.
.PHONY: bench
bench:
	@$(MAKE) $(AM_MAKEFLAGS) bench/ferry-bench$(EXEEXT) >&2
	@bench/ferry-bench$(EXEEXT) $(BENCH_FLAGS)
EXTRA_DIST += bench/fused_loops.inc tools/plot-bench
