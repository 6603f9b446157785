# Clang finishes device code in a wrapper round the linker. programs/offload-link/ld lends that wrapper
# to gfortran, so Clang's own command line is read for its name, options and libraries.
AC_DEFUN([FERRY_OFFLOAD_LINKER], [
OFFLOAD_LINKER= OFFLOAD_LINKER_LIBS=
GFORTRAN_LDFLAGS="$OPENMP_CFLAGS $OPENMP_LDFLAGS $OFFLOAD_LDFLAGS"
AS_IF([test $ferry_offload = 1], [
  : >conftest.o
  ferry_command=`$CC -@%:@@%:@@%:@ -O2 $OPENMP_CFLAGS $OFFLOAD_LDFLAGS conftest.o 2>&1 |
    sed -n ['/clang-linker-wrapper/s/^ *//p']`
  rm -f conftest.o
  OFFLOAD_LINKER=`AS_ECHO(["$ferry_command"]) | sed -n ['s/\(--linker-path=[^"]*"\).*/\1/p']`
  OFFLOAD_LINKER_LIBS=`AS_ECHO(["$ferry_command"]) | tr -d '"' | tr ' ' '\n' |
    sed '1,/^--linker-path=/d' | grep -E '^(-lomp|--device-linker=)' | tr '\n' ' '`])
AS_IF([test -n "$OFFLOAD_LINKER"], [
  GFORTRAN_LDFLAGS='-B${libdir}/ferry/offload-link/'
  m4_foreach_w([ferry_ld], [ld ld.bfd ld.gold ld.lld ld.mold],
    [AC_CONFIG_FILES([programs/offload-link/]ferry_ld[:programs/offload-link.in],
       [chmod +x programs/offload-link/]ferry_ld)])],
  [test $ferry_cv_libomp = yes], [GFORTRAN_LDFLAGS="$OPENMP_LDFLAGS -lomp"])
AC_SUBST([OFFLOAD_LINKER])
AC_SUBST([OFFLOAD_LINKER_LIBS])
AC_SUBST([GFORTRAN_LDFLAGS])
AM_CONDITIONAL([HAVE_OFFLOAD_LINKER], [test -n "$OFFLOAD_LINKER"])
])
