if FERRY_OFFLOAD
libferry_la_SOURCES += \
    lib/backend/gpu_launch.c lib/backend/gpu_launch.h \
    lib/layout/gpu_nest.h \
    lib/layout/gpu_plan.c lib/layout/gpu_plan.h \
    lib/layout/gpu_tiling.c lib/layout/gpu_tiling.h
endif
libferry_la_SOURCES += lib/kernels/gpu/gpu_move.h
gpu_kernel_sources += \
    lib/kernels/gpu/access.h lib/kernels/gpu/contiguous.h lib/kernels/gpu/strided.h \
    lib/kernels/gpu/tiled.h lib/kernels/gpu/gpu_batch.c lib/kernels/gpu/gpu_move.c
EXTRA_DIST += lib/kernels/gpu/launch_tiled.inc

# For a GPU, Clang moves each local whose address is taken to a heap that a team shares, and leaves
# it to the OpenMP optimiser to move them back. LLVM 19's has then dropped stores to such a struct,
# and with them a whole kernel. So locals stay private, and that optimiser runs only at the link.
if FERRY_OFFLOAD
if !FERRY_OFFLOAD_CPU
lib_libdevice_la_CFLAGS += -fopenmp-cuda-mode -mllvm -openmp-opt-disable
endif
endif
