libferry_la_SOURCES += lib/kernels/arrivals.c lib/kernels/arrivals.h \
    lib/kernels/device_maths.h lib/kernels/finish.h lib/kernels/gpu_code.h lib/kernels/indexed.h lib/kernels/shape.c lib/kernels/row.h lib/kernels/shape.h
EXTRA_DIST += lib/kernels/finish.inc
