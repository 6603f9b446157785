libferry_la_SOURCES += \
    lib/kernels/blas/cpu_elementwise.c lib/kernels/blas/cpu_indexed.c \
    lib/kernels/blas/cpu_reduce.c lib/kernels/blas/cpu_rows.h lib/kernels/blas/cpu_sweep.c \
    lib/kernels/blas/cpu_sweep.h lib/kernels/blas/gpu_job.h lib/kernels/blas/gpu_team.h \
    lib/kernels/blas/job.h lib/kernels/blas/number.h lib/kernels/blas/shapes.h
cpu_kernel_sources += lib/kernels/blas/cpu_rows_double.c lib/kernels/blas/cpu_rows_float.c
gpu_kernel_sources += lib/kernels/blas/gpu_elementwise.c lib/kernels/blas/gpu_indexed.c \
                      lib/kernels/blas/gpu_reduce.c
EXTRA_DIST += \
    lib/kernels/blas/cpu_elementwise.inc lib/kernels/blas/cpu_reduce.inc \
    lib/kernels/blas/cpu_rows.inc lib/kernels/blas/cpu_vector.inc \
    lib/kernels/blas/gpu_elementwise.inc lib/kernels/blas/gpu_indexed.inc \
    lib/kernels/blas/gpu_pack.inc lib/kernels/blas/gpu_reduce.inc
