libferry_la_SOURCES += \
    lib/kernels/cpu/direction.h \
    lib/kernels/cpu/arithmetic/indexed.c \
    lib/kernels/cpu/kernels.h \
    lib/kernels/cpu/launch.c \
    lib/kernels/cpu/launch.h \
    lib/kernels/cpu/arithmetic/interpreter.h \
    lib/kernels/cpu/arithmetic/box.h \
    lib/kernels/cpu/arithmetic/map.c \
    lib/kernels/cpu/arithmetic/step_rows.c \
    lib/kernels/cpu/move/move.c \
    lib/kernels/cpu/move/bytes.h \
    lib/kernels/cpu/move/kernels.h \
    lib/kernels/cpu/move/prefetch.h \
    lib/kernels/cpu/move/schedule.c \
    lib/kernels/cpu/move/schedule.h \
    lib/kernels/cpu/move/tile.h \
    lib/kernels/cpu/move/walk.c \
    lib/kernels/cpu/move/walk.h \
    lib/kernels/cpu/arithmetic/reduce.c \
    lib/kernels/cpu/arithmetic/room.h \
    lib/kernels/cpu/shape.c \
    lib/kernels/cpu/shuffle.h \
    lib/kernels/cpu/arithmetic/compiled.c \
    lib/kernels/cpu/arithmetic/compiled.h \
    lib/kernels/cpu/streaming.h \
    lib/kernels/cpu/arithmetic/sweep.c \
    lib/kernels/cpu/arithmetic/sweep.h \
    lib/kernels/cpu/arithmetic/tiles.c \
    lib/kernels/cpu/arithmetic/tiles.h
cpu_kernel_sources += \
    lib/kernels/cpu/arithmetic/steps_double.c \
    lib/kernels/cpu/arithmetic/steps_float.c \
    lib/kernels/cpu/arithmetic/strided.c \
    lib/kernels/cpu/move/linear.c \
    lib/kernels/cpu/move/tiled.c \
    lib/kernels/cpu/arithmetic/vector_double.c \
    lib/kernels/cpu/arithmetic/vector_float.c
EXTRA_DIST += \
    lib/kernels/cpu/arithmetic/map.inc \
    lib/kernels/cpu/arithmetic/matrix.inc \
    lib/kernels/cpu/arithmetic/reduce.inc \
    lib/kernels/cpu/arithmetic/skeleton.inc \
    lib/kernels/cpu/arithmetic/blocks.inc \
    lib/kernels/cpu/arithmetic/box.inc \
    lib/kernels/cpu/arithmetic/ports.inc \
    lib/kernels/cpu/arithmetic/power.inc \
    lib/kernels/cpu/arithmetic/strands.inc \
    lib/kernels/cpu/arithmetic/step_terms.inc \
    lib/kernels/cpu/arithmetic/steps.inc \
    lib/kernels/cpu/arithmetic/strided.inc \
    lib/kernels/cpu/arithmetic/vector_functions.inc \
    lib/kernels/cpu/arithmetic/vector_lanes.inc \
    lib/kernels/cpu/arithmetic/interpreter.inc \
    lib/kernels/cpu/move/interleave.inc \
    lib/kernels/cpu/move/shifted.inc \
    lib/kernels/cpu/move/transpose.inc \
    lib/kernels/cpu/arithmetic/vector.inc
