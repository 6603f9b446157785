libferry_la_SOURCES += \
    lib/api/arithmetic.c \
    lib/api/arithmetic.h \
    lib/api/batch.c \
    lib/api/batch.h \
    lib/api/blas.c \
    lib/api/check.c \
    lib/api/check.h \
    lib/api/copy.c \
    lib/api/copy.h \
    lib/api/device.c \
    lib/api/device.h \
    lib/api/elementwise.c \
    lib/api/formula.c \
    lib/api/formula.h \
    lib/api/gemv.c \
    lib/api/indexed.c \
    lib/api/map.c \
    lib/api/operands.c \
    lib/api/operands.h \
    lib/api/plan.c \
    lib/api/reduce.c \
    lib/api/scalar.c \
    lib/api/vectors.c \
    lib/api/vectors.h \
    lib/api/version.c \
    lib/api/view.c
