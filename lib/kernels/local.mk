libferry_la_SOURCES += lib/kernels/arrivals.c lib/kernels/arrivals.h \
    lib/kernels/finish.h lib/kernels/indexed.h lib/kernels/shape.c lib/kernels/shape.h
EXTRA_DIST += lib/kernels/finish.inc
