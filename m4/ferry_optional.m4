# Libraries that only the tests, the examples and the benchmark use.

# FERRY_OPTIONAL(NAME, OPTION, MODULES, EXTRA-LIBS, PROGRAM, DEBIAN-PACKAGE, USE)
# Sets HAVE_NAME, NAME_CFLAGS and NAME_LIBS from the first of the pkg-config MODULES (shell words)
# that exists, provided that PROGRAM links with it.
AC_DEFUN([FERRY_OPTIONAL], [
AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [do without $7])])
AC_ARG_VAR([$1_CFLAGS], [compiler flags for $2, in place of pkg-config's])
AC_ARG_VAR([$1_LIBS], [linker flags for $2, in place of pkg-config's])
ferry_linked=0
AS_IF([test "$with_$2" != no], [
  for ferry_module in $3; do
    test -z "$$1_LIBS" || break
    PKG_CHECK_EXISTS([$ferry_module], [
      $1_CFLAGS=`$PKG_CONFIG --cflags "$ferry_module" | sed 's/^-I/-isystem /; s/ -I/ -isystem /g'`
      $1_LIBS="$4 `$PKG_CONFIG --libs "$ferry_module"`"])
  done
  FERRY_TRY_LINK([$2], [ferry_cv_have_$2], [$$1_CFLAGS], [$$1_LIBS], [$5])])
AS_IF([test $ferry_linked = 1], [FERRY_SUMMARY([$2], [yes])],
      [test "$with_$2" = yes], [AC_MSG_ERROR([$2 was asked for but does not link; install $6])],
      [test "$with_$2" = no], [FERRY_SUMMARY([$2], [no, as asked])],
      [FERRY_SUMMARY([$2], [no; for $7, install $6 and pkg-config])])
AS_IF([test $ferry_linked = 0], [$1_CFLAGS= $1_LIBS=])
FERRY_FLAG([HAVE_$1], [$ferry_linked], [1 if $2 is available.])
])

AC_DEFUN([FERRY_OPTIONAL_LIBRARIES], [
AC_REQUIRE([PKG_PROG_PKG_CONFIG])
FERRY_OPTIONAL([CMOCKA], [cmocka], [cmocka], [], [AC_LANG_CALL([], [_cmocka_run_group_tests])],
  [libcmocka-dev], [the tests])
# cmocka 2 deprecates macros whose successors version 1 lacks.
# Its first releases spell the switch in the second way.
PKG_CHECK_EXISTS([cmocka >= 2], [CMOCKA_CFLAGS="$CMOCKA_CFLAGS \
-DCMOCKA_DISABLE_DEPRECATION_WARNINGS -DCMOCKA_DISABLE_DEPRECTATION_WARNINGS"])
FERRY_OPTIONAL([OPENBLAS], [openblas], [openblas], [],
  [AC_LANG_PROGRAM([[#include <cblas.h>]], [[return openblas_get_num_threads();]])],
  [libopenblas-dev], [comparisons with OpenBLAS])
FERRY_OPTIONAL([FFTW], [fftw], ['fftw3 fftw3f'], [-lfftw3_threads -lfftw3f_threads -pthread],
  [AC_LANG_PROGRAM([[#include <fftw3.h>]], [[return fftw_init_threads() + fftwf_init_threads();]])],
  [libfftw3-dev], [comparisons with FFTW])
FERRY_OPTIONAL([MPI], [mpi], [mpi-c ompi-c mpich], [],
  [AC_LANG_PROGRAM([[#include <mpi.h>]], [[return MPI_Init(0, 0);]])],
  [libopenmpi-dev], [the MPI examples])
AC_ARG_VAR([MPIEXEC], [the MPI launcher])
AC_PATH_PROGS([MPIEXEC], [mpiexec mpirun])
])
