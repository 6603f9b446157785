if FERRY_GPU_SHAPE
libferry_la_SOURCES += \
    lib/kernels/gpu/access.h \
    lib/kernels/gpu/arithmetic.h \
    lib/kernels/gpu/arrival.c \
    lib/kernels/gpu/arrival.h \
    lib/kernels/gpu/factor.h \
    lib/kernels/gpu/launch.c \
    lib/kernels/gpu/launch.h \
    lib/kernels/gpu/move.h \
    lib/kernels/gpu/move_contiguous.h \
    lib/kernels/gpu/move_schedule.c \
    lib/kernels/gpu/move_schedule.h \
    lib/kernels/gpu/move_strided.h \
    lib/kernels/gpu/move_tiled.h \
    lib/kernels/gpu/move_tiling.c \
    lib/kernels/gpu/move_tiling.h \
    lib/kernels/gpu/nest.h \
    lib/kernels/gpu/pass_loop.h \
    lib/kernels/gpu/pass_ports.h \
    lib/kernels/gpu/pass_schedule.c \
    lib/kernels/gpu/pass_schedule.h \
    lib/kernels/gpu/pass_team.h \
    lib/kernels/gpu/pass_totals.h \
    lib/kernels/gpu/reals.h \
    lib/kernels/gpu/shape.c
endif
gpu_kernel_sources += \
    lib/kernels/gpu/indexed.c \
    lib/kernels/gpu/move.c \
    lib/kernels/gpu/move_batch.c \
    lib/kernels/gpu/named.c \
    lib/kernels/gpu/pass.c
EXTRA_DIST += \
    lib/kernels/gpu/indexed.inc \
    lib/kernels/gpu/move_tiled.inc \
    lib/kernels/gpu/named.inc \
    lib/kernels/gpu/pass.inc

# For a GPU, Clang moves each local whose address is taken to a heap that a team shares, and leaves
# it to the OpenMP optimiser to move them back. LLVM 19's has then dropped stores to such a struct,
# and with them a whole kernel. So locals stay private, and that optimiser runs only at the link.
if FERRY_GPU_SHAPE
if !FERRY_OFFLOAD_CPU
lib_libdevice_la_CFLAGS += -fopenmp-cuda-mode -mllvm -openmp-opt-disable
endif
endif
