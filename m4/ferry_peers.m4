# The compiler for bench/peers/cuda-table, which only `make peers` builds. Any CUDA version will do:
# that program shares no code with the library.
AC_DEFUN([FERRY_PEERS], [
AC_ARG_VAR([NVCC], [the nvcc of a CUDA toolkit with cuBLAS, for `make peers'])
AC_ARG_VAR([NVCCFLAGS], [its flags])
AC_PATH_PROG([NVCC], [nvcc], [], [$PATH$PATH_SEPARATOR/usr/local/cuda/bin])
: "${NVCCFLAGS:=-O2 -arch=all-major}"
])
