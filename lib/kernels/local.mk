libferry_la_SOURCES += lib/kernels/indexed.h lib/kernels/shape.c lib/kernels/shape.h
