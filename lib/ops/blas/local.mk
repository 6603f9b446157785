pkginclude_HEADERS += include/ferry/elementwise.h include/ferry/indexed.h include/ferry/reduce.h \
                      include/ferry/scalar.h
libferry_la_SOURCES += \
    lib/ops/blas/elementwise.c lib/ops/blas/indexed.c lib/ops/blas/plan.c lib/ops/blas/plan.h \
    lib/ops/blas/reduce.c lib/ops/blas/run.c lib/ops/blas/run.h lib/ops/blas/scalar.c \
    lib/ops/blas/typed.c lib/ops/blas/vectors.c lib/ops/blas/vectors.h

bench_sources += bench/suite_blas.c
include examples/cg.mk
