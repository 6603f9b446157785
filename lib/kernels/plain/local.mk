libferry_la_SOURCES += lib/kernels/plain/kernels.h lib/kernels/plain/loop.h lib/kernels/plain/shape.c
device_sources += lib/kernels/plain/indexed.c lib/kernels/plain/move.c lib/kernels/plain/pass.c

# `simd` is for the compilers whose GPU threads are whole warps. Clang would warn that it ignores it.
lib_libdevice_la_CFLAGS += -Wno-pass-failed
