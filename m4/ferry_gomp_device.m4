# The devices of --with-offload=cpu for GCC are Ferry's own, in programs/gomp-device. They depend on
# how libgomp was built and on its version, which may be newer than the compiler's; so try them.
AC_DEFUN([FERRY_GOMP_DEVICE_CHECK], [
ferry_gomp_device=0 GOMP_DEVICE_LIBS=
AS_IF([test "$ferry_family$ferry_cpu" = gcc1], [
  ferry_gomp_device=1 GOMP_DEVICE_LIBS=-lferry-gomp-device
  AS_IF([test $ferry_gcc_version -gt 16],
    [AC_MSG_ERROR([--with-offload=cpu serves GCC 12 to 16, and $CC is $ferry_gcc_version.
Use one of those, or Clang.])])
  AC_MSG_CHECKING([whether libgomp takes Ferry's CPU devices])
  AS_IF([test "$cross_compiling" = yes], [AC_MSG_RESULT([unknown, in a cross build])],
        [_FERRY_GOMP_DEVICE_RUNS >&AS_MESSAGE_LOG_FD 2>&1], [AC_MSG_RESULT([yes])],
    [AC_MSG_RESULT([no])
     AC_MSG_ERROR([the libgomp of $CC does not take Ferry's CPU devices.
It loads plugins only if GCC was configured with --enable-offload-targets, as Debian's is on
x86-64. Use such a GCC, or Clang, or --with-offload=host.])])
  rm -rf conftest.dir])
FERRY_FLAG([FERRY_GOMP_DEVICE], [$ferry_gomp_device], [1 if the devices are Ferry's own, for libgomp.])
AC_SUBST([GOMP_DEVICE_LIBS])
])

AC_DEFUN([_FERRY_GOMP_DEVICE_RUNS], [(
  unset OMP_TARGET_OFFLOAD OMP_DEFAULT_DEVICE
  ferry_source=$srcdir/programs/gomp-device
  ferry_build="$CC $CPPFLAGS $CFLAGS $OPENMP_CFLAGS $OFFLOAD_CFLAGS -D_GNU_SOURCE -I$srcdir/programs $LDFLAGS"
  ferry_device="-Lconftest.dir -Wl,-rpath,$PWD/conftest.dir -ldevice"
  mkdir -p conftest.dir/ferry &&
  $ferry_build -shared -fPIC "$ferry_source/device.c" -o conftest.dir/libdevice.so -ldl || exit
  for ferry_name in libgomp-plugin-nvptx.so.1 libgomp-plugin-gcn.so.1; do
    $ferry_build -shared -fPIC "$ferry_source/plugin.c" -Wl,-soname,$ferry_name \
      -o conftest.dir/ferry/$ferry_name $ferry_device -ldl || exit
  done
  cat >conftest.dir/main.c <<'_FERRY_EOF'
#include <omp.h>
int main(void)
{
    int on_host = 1, original = 1;
#pragma omp target map(from : on_host) map(to : original)
    on_host = omp_is_initial_device(), original = 0;
    return on_host || !original;
}
_FERRY_EOF
  $ferry_build conftest.dir/main.c -o conftest.dir/main $ferry_device && conftest.dir/main
)])
