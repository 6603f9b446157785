libferry_la_SOURCES += lib/backend/gpu_launch.h lib/kernels/gpu/gpu_move.h lib/layout/gpu_nest.h
if FERRY_OFFLOAD
libferry_la_SOURCES += lib/backend/gpu_launch.c
endif
