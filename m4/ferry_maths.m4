# Where the functions of formulas come from.
#
# Substituted:
#   MATHS_LIBS              links the host's kernels
#   MATHS_OFFLOAD_CFLAGS    follows OFFLOAD_CFLAGS, for a device's kernels

# FERRY_TRY_LIBMVEC(FUNCTION, CACHE-VARIABLE)
AC_DEFUN([FERRY_TRY_LIBMVEC], [
FERRY_TRY_LINK([$1 in libmvec], [$2], [], [-lmvec -lm],
  [AC_LANG_PROGRAM([[#ifndef __x86_64__
                     #error only these vectors are known
                     #endif
                     int _ZGVeN8v_$1(void);]], [[return _ZGVeN8v_$1();]])])
])

AC_DEFUN([FERRY_MATHS], [
FERRY_TRY_LIBMVEC([exp], [ferry_cv_libmvec_exp])
ferry_vector_maths=$ferry_linked
FERRY_TRY_LIBMVEC([erfc], [ferry_cv_libmvec_erfc])
ferry_vector_maths=$((ferry_vector_maths * (1 + ferry_linked)))
AC_DEFINE_UNQUOTED([FERRY_VECTOR_MATHS], [$ferry_vector_maths],
  [0 without libmvec; 1 with that of glibc 2.22; 2 with that of glibc 2.35.])
MATHS_LIBS='-lmvec -lm'
AS_CASE([$ferry_vector_maths],
  [2], [ferry_maths='in vectors, from libmvec'],
  [1], [ferry_maths='exp, log, sin, cos and pow in vectors; the rest are so from glibc 2.35'],
  [ferry_maths='one at a time, from libm; vectors need glibc on x86-64' MATHS_LIBS=-lm])
FERRY_SUMMARY([functions], [on CPUs: $ferry_maths])

ferry_device_maths=1 MATHS_OFFLOAD_CFLAGS=
AS_IF([test "$ferry_rocm" = no], [
  ferry_device_maths=0
  FERRY_SUMMARY([], [on AMD GPUs: NONE, so formulas that have them are refused; install rocm-device-libs])
  # The -nogpulib that AMD then needs leaves out NVIDIA's library too.
  test $ferry_nvidia = 0 ||
    for ferry_flag in -mlink-builtin-bitcode "$ferry_cuda/nvvm/libdevice/libdevice.10.bc"; do
      MATHS_OFFLOAD_CFLAGS="$MATHS_OFFLOAD_CFLAGS -Xopenmp-target=nvptx64-nvidia-cuda -Xclang=$ferry_flag"
    done])
AS_IF([test $ferry_custom = 1], [
  FERRY_TRY_LINK([the maths functions in a target region], [ferry_cv_device_maths],
    [$OPENMP_CFLAGS $OFFLOAD_CFLAGS], [$OPENMP_LDFLAGS $OFFLOAD_LDFLAGS -lm],
    [AC_LANG_PROGRAM([[#include <math.h>
                       volatile double given;]], [[double x = given;
                       #pragma omp target map(x)
                       x = erfc(x) + pow(x, x) + tan(x) + fmod(x, 3);
                       return x > 1;]])])
  ferry_device_maths=$ferry_linked
  AS_IF([test $ferry_linked = 0], [
    MATHS_OFFLOAD_CFLAGS=-DFERRY_WITHOUT_MATHS
    FERRY_SUMMARY([], [on devices: NONE, so formulas that have them are refused; link their libm in OFFLOAD_LDFLAGS])])])
AC_DEFINE_UNQUOTED([FERRY_DEVICE_MATHS], [$ferry_device_maths],
  [0 if AMD GPUs, or the devices of a custom build, have no maths library.])
AC_SUBST([MATHS_LIBS])
AC_SUBST([MATHS_OFFLOAD_CFLAGS])
])
