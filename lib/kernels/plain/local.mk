libferry_la_SOURCES += lib/kernels/plain/fp.h lib/kernels/plain/kernels.h lib/kernels/plain/loop.h lib/kernels/plain/shape.c
device_sources += lib/kernels/plain/indexed.c lib/kernels/plain/move.c lib/kernels/plain/pass.c
