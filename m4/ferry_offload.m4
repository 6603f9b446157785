AC_DEFUN([FERRY_OFFLOAD_COMPILER], [
AC_ARG_WITH([offload], [AS_HELP_STRING([--with-offload=LIST], [host, cpu, nvidia:sm_90, amd:gfx90a])], [], [with_offload=host])
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR], [the CUDA toolkit])])
AC_ARG_ENABLE([openmp], [AS_HELP_STRING([--disable-openmp], [do not use OpenMP])])
ferry_cpu=0 ferry_nvidia=0 ferry_amd=0 ferry_offload=0 ferry_archs=
for ferry_item in `echo "$with_offload" | tr , ' '`; do
  AS_CASE([$ferry_item],
    [host|auto], [],
    [cpu], [ferry_cpu=1 ferry_offload=1],
    [nvidia], [ferry_nvidia=1 ferry_offload=1 ferry_archs="$ferry_archs sm_90"],
    [amd], [ferry_amd=1 ferry_offload=1 ferry_archs="$ferry_archs gfx90a"],
    [nvidia:*], [ferry_nvidia=1 ferry_offload=1 ferry_archs="$ferry_archs ${ferry_item@%:@*:}"],
    [amd:*], [ferry_amd=1 ferry_offload=1 ferry_archs="$ferry_archs ${ferry_item@%:@*:}"],
    [AC_MSG_ERROR([unknown offload target '$ferry_item'])])
done
ferry_targets=$with_offload
test $ferry_offload = 1 && : ${CC=clang-19}
])
AC_DEFUN([FERRY_OFFLOAD_FLAGS], [
if test "$enable_openmp" = no; then :
elif $CC --version | grep clang >/dev/null; then
  ferry_llvm_libdir=`$CC -print-resource-dir`; ferry_llvm_libdir=${ferry_llvm_libdir%/clang/*}
  OPENMP_CFLAGS=-fopenmp
  OPENMP_LDFLAGS="-L$ferry_llvm_libdir -Wl,-rpath,$ferry_llvm_libdir"
else
  OPENMP_CFLAGS="-fopenmp -foffload=disable"
fi
test $ferry_cpu = 1 && OFFLOAD_CFLAGS=-fopenmp-targets=`$CC -dumpmachine`
for ferry_item in $ferry_archs; do OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS --offload-arch=$ferry_item"; done
test $ferry_nvidia = 1 && OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS -foffload-lto --cuda-path=$with_cuda"
test $ferry_offload = 1 && OFFLOAD_LIBS=-lomptarget
test $ferry_amd = 1 && OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS -nogpulib" OFFLOAD_LTFLAGS=-Wc,-lomptarget.devicertl
for ferry_item in $OFFLOAD_CFLAGS; do OFFLOAD_LTFLAGS="$OFFLOAD_LTFLAGS -Wc,$ferry_item"; done
AC_SUBST([OPENMP_CFLAGS])
AC_SUBST([OPENMP_LDFLAGS])
AC_SUBST([OFFLOAD_CFLAGS])
AC_SUBST([OFFLOAD_LTFLAGS])
AC_SUBST([OFFLOAD_LIBS])
])
