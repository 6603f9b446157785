libferry_la_SOURCES += \
    lib/kernels/cpu/direction.h \
    lib/kernels/cpu/indexed.c \
    lib/kernels/cpu/kernels.h \
    lib/kernels/cpu/launch.c \
    lib/kernels/cpu/launch.h \
    lib/kernels/cpu/machine.h \
    lib/kernels/cpu/map.c \
    lib/kernels/cpu/move.c \
    lib/kernels/cpu/move_bytes.h \
    lib/kernels/cpu/move_kernels.h \
    lib/kernels/cpu/move_prefetch.h \
    lib/kernels/cpu/move_schedule.c \
    lib/kernels/cpu/move_schedule.h \
    lib/kernels/cpu/move_tile.h \
    lib/kernels/cpu/move_walk.c \
    lib/kernels/cpu/move_walk.h \
    lib/kernels/cpu/products.c \
    lib/kernels/cpu/products.h \
    lib/kernels/cpu/reduce.c \
    lib/kernels/cpu/room.h \
    lib/kernels/cpu/shape.c \
    lib/kernels/cpu/shuffle.h \
    lib/kernels/cpu/special.c \
    lib/kernels/cpu/special.h \
    lib/kernels/cpu/streaming.h \
    lib/kernels/cpu/sweep.c \
    lib/kernels/cpu/sweep.h \
    lib/kernels/cpu/tiles.c \
    lib/kernels/cpu/tiles.h
cpu_kernel_sources += \
    lib/kernels/cpu/move_linear.c \
    lib/kernels/cpu/move_tiled.c \
    lib/kernels/cpu/vector_double.c \
    lib/kernels/cpu/vector_float.c
EXTRA_DIST += \
    lib/kernels/cpu/machine.inc \
    lib/kernels/cpu/move_interleave.inc \
    lib/kernels/cpu/move_shifted.inc \
    lib/kernels/cpu/move_transpose.inc \
    lib/kernels/cpu/products.inc \
    lib/kernels/cpu/special.inc \
    lib/kernels/cpu/special_map.inc \
    lib/kernels/cpu/special_reduce.inc \
    lib/kernels/cpu/special_strided.inc \
    lib/kernels/cpu/vector.inc
