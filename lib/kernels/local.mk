libferry_la_SOURCES += \
    lib/kernels/job.h \
    lib/kernels/number.h \
    lib/kernels/shapes.h
