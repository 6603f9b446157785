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
