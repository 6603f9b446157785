# What the benchmark's peers are built with.
AC_DEFUN([FERRY_PEERS], [
# The compiler for bench/peers/cuda-table, which only `make peers` builds. Any CUDA version will do:
# that program shares no code with the library.
AC_ARG_VAR([NVCC], [the nvcc of a CUDA toolkit with cuBLAS, for `make peers'])
AC_ARG_VAR([NVCCFLAGS], [its flags])
AC_PATH_PROG([NVCC], [nvcc], [], [$PATH$PATH_SEPARATOR/usr/local/cuda/bin])
: "${NVCCFLAGS:=-O2 -arch=all-major}"

# The benchmark's fused loops are built for this very processor.
NATIVE_CFLAGS='-march=native -fno-math-errno' ferry_linked=0
AS_IF([test "$cross_compiling" != yes],
  [FERRY_TRY_LINK([-march=native], [ferry_cv_native], [$NATIVE_CFLAGS], [], [AC_LANG_PROGRAM])])
test $ferry_linked = 1 || NATIVE_CFLAGS=
AC_SUBST([NATIVE_CFLAGS])
FERRY_FLAG([HAVE_NATIVE], [$ferry_linked], [1 if the compiler takes -march=native.])
])
