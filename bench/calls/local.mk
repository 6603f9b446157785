# make bench-calls: the cost of a small call in each interface. It is a program of its own, so that
# ferry-bench needs neither Fortran's runtime nor C++'s.
.PHONY: bench-calls
if HAVE_FORTRAN
if HAVE_CXX
EXTRA_PROGRAMS += bench/calls/ferry-bench-calls
CLEANFILES += bench/calls/ferry-bench-calls$(EXEEXT)
bench_calls_ferry_bench_calls_SOURCES = bench/calls/calls.h bench/calls/suite.c \
    bench/calls/from_cpp.cpp bench/calls/from_fortran.f90 bench/main.c bench/report.c bench/timing.c
bench_calls_ferry_bench_calls_LINK = $(FCLINK)
bench_calls_ferry_bench_calls_LDADD = $(DEVXLIB_LIBS) $(LDADD) -lstdc++ \
    $(if $(filter clang,$(COMPILER_FAMILY)),$(if $(OPENMP_CFLAGS),-lomp))
bench_calls_ferry_bench_calls_DEPENDENCIES = $(DEVXLIB_LIBS)
bench/calls/from_fortran.$(OBJEXT): $(devxlib_modules)

bench-calls:
	@$(MAKE) $(AM_MAKEFLAGS) bench/calls/ferry-bench-calls$(EXEEXT) >&2
	@bench/calls/ferry-bench-calls$(EXEEXT) $(BENCH_FLAGS)
endif
endif
