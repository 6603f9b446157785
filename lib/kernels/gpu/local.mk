if FERRY_GPU_SHAPE
libferry_la_SOURCES += \
    lib/kernels/gpu/access.h \
    lib/kernels/gpu/arithmetic/arithmetic.h \
    lib/kernels/gpu/arithmetic/arrival.h \
    lib/kernels/gpu/arithmetic/compiled.c \
    lib/kernels/gpu/arithmetic/delivery.h \
    lib/kernels/gpu/arithmetic/factor.h \
    lib/kernels/gpu/arithmetic/job.h \
    lib/kernels/gpu/arithmetic/step_totals.h \
    lib/kernels/gpu/launch.c \
    lib/kernels/gpu/launch.h \
    lib/kernels/gpu/move/move.h \
    lib/kernels/gpu/move/contiguous.h \
    lib/kernels/gpu/move/schedule.c \
    lib/kernels/gpu/move/schedule.h \
    lib/kernels/gpu/move/strided.h \
    lib/kernels/gpu/move/tiled.h \
    lib/kernels/gpu/move/tiling.c \
    lib/kernels/gpu/move/tiling.h \
    lib/kernels/gpu/nest.h \
    lib/kernels/gpu/arithmetic/pass_loop.h \
    lib/kernels/gpu/arithmetic/pass_ports.h \
    lib/kernels/gpu/arithmetic/pass_schedule.c \
    lib/kernels/gpu/arithmetic/pass_schedule.h \
    lib/kernels/gpu/arithmetic/pass_team.h \
    lib/kernels/gpu/arithmetic/pass_totals.h \
    lib/kernels/gpu/arithmetic/reals.h \
    lib/kernels/gpu/shape.c
endif
gpu_kernel_sources += \
    lib/kernels/gpu/arithmetic/indexed.c \
    lib/kernels/gpu/move/move.c \
    lib/kernels/gpu/move/batch.c \
    lib/kernels/gpu/arithmetic/steps.c \
    lib/kernels/gpu/arithmetic/pass.c
EXTRA_DIST += \
    lib/kernels/gpu/arithmetic/formula.inc \
    lib/kernels/gpu/arithmetic/indexed.inc \
    lib/kernels/gpu/move/tiled.inc \
    lib/kernels/gpu/arithmetic/skeleton.inc \
    lib/kernels/gpu/arithmetic/pass.inc

# For a GPU, Clang moves each local whose address is taken to a heap that a team shares, and leaves
# it to the OpenMP optimiser to move them back. LLVM 19's has then dropped stores to such a struct,
# and with them a whole kernel. So locals stay private, and that optimiser runs only at the link.
if FERRY_GPU_SHAPE
if !FERRY_OFFLOAD_CPU
gpu_compile_flags = -fopenmp-cuda-mode -Xclang -mllvm -Xclang -openmp-opt-disable
lib_libdevice_la_CFLAGS += $(gpu_compile_flags)
# For AMD, LLVM inlines nothing into a kernel of over 1,100 basic blocks. One such kernel leaves the
# runtime's state and a stack frame in all the others.
gpu_link_flags = $(if $(findstring amd:,$(FERRY_TARGETS)),$(inline_without_limit))
inline_without_limit = -Wl,-mllvm,-amdgpu-inline-max-bb=0
libferry_la_LDFLAGS += $(gpu_link_flags)
endif
endif
