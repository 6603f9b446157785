libferry_la_SOURCES += \
    lib/kernels/move/cpu_bytes.h \
    lib/kernels/move/cpu_kernels.h \
    lib/kernels/move/cpu_patch.h \
    lib/kernels/move/cpu_prefetch.h \
    lib/kernels/move/move.c \
    lib/kernels/move/move.h
cpu_kernel_sources += lib/kernels/move/cpu_linear.c lib/kernels/move/cpu_tiled.c
EXTRA_DIST += lib/kernels/move/cpu_interleave.inc lib/kernels/move/cpu_transpose.inc
