libferry_la_SOURCES += \
    lib/kernels/cpu/elementwise.c \
    lib/kernels/cpu/indexed.c \
    lib/kernels/cpu/launch.h \
    lib/kernels/cpu/move.c \
    lib/kernels/cpu/move.h \
    lib/kernels/cpu/move_bytes.h \
    lib/kernels/cpu/move_kernels.h \
    lib/kernels/cpu/move_prefetch.h \
    lib/kernels/cpu/move_schedule.c \
    lib/kernels/cpu/move_schedule.h \
    lib/kernels/cpu/move_tile.h \
    lib/kernels/cpu/move_walk.c \
    lib/kernels/cpu/move_walk.h \
    lib/kernels/cpu/reduce.c \
    lib/kernels/cpu/rows.h \
    lib/kernels/cpu/sweep.c \
    lib/kernels/cpu/sweep.h
libferry_la_SOURCES += \
    lib/kernels/cpu/launch.c
cpu_kernel_sources += \
    lib/kernels/cpu/move_linear.c \
    lib/kernels/cpu/move_tiled.c \
    lib/kernels/cpu/rows_double.c \
    lib/kernels/cpu/rows_float.c
EXTRA_DIST += \
    lib/kernels/cpu/elementwise.inc \
    lib/kernels/cpu/move_interleave.inc \
    lib/kernels/cpu/move_transpose.inc \
    lib/kernels/cpu/reduce.inc \
    lib/kernels/cpu/rows.inc \
    lib/kernels/cpu/vector.inc
