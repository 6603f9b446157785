# --with-runtime: what Ferry may use of the OpenMP runtime beyond the specification.
AC_DEFUN([FERRY_RUNTIME_CHOICE], [
AC_ARG_WITH([runtime], [AS_HELP_STRING([--with-runtime=KIND],
  [auto (the default: that of the compiler), standard (only what OpenMP specifies), llvm or gnu])],
  [], [with_runtime=auto])

FERRY_TRY_LINK([LLVM's libomp], [ferry_cv_libomp], [$OPENMP_CFLAGS], [$OPENMP_LDFLAGS],
  [AC_LANG_CALL([], [kmp_set_blocktime])])
FERRY_FLAG([FERRY_LIBOMP], [$ferry_linked], [1 if the OpenMP runtime is LLVM's libomp.])
# libomp imitates libgomp's entry points, but not those for plugins.
FERRY_TRY_LINK([GCC's libgomp], [ferry_cv_libgomp], [$OPENMP_CFLAGS], [$OPENMP_LDFLAGS],
  [AC_LANG_CALL([], [GOMP_PLUGIN_error])])
FERRY_FLAG([FERRY_LIBGOMP], [$ferry_linked], [1 if the OpenMP runtime is GCC's libgomp.])
AS_IF([test -z "$OPENMP_CFLAGS" || test "$ferry_request" = custom], [ferry_own_runtime=standard],
      [test $ferry_cv_libomp = yes], [ferry_own_runtime=llvm],
      [test $ferry_cv_libgomp = yes], [ferry_own_runtime=gnu],
      [ferry_own_runtime=standard])

ferry_runtime=`AS_ECHO(["$with_runtime"]) | tr A-Z a-z`
AS_CASE([$ferry_runtime],
  [auto | yes], [ferry_runtime=$ferry_own_runtime],
  [standard | $ferry_own_runtime], [],
  [llvm | gnu], [
    AS_IF([test -z "$OPENMP_CFLAGS"], [ferry_problem='OpenMP is disabled'],
          [test "$ferry_request" = custom], [ferry_problem='--with-offload=custom uses only standard'],
          [ferry_problem="$CC does not link that runtime (llvm goes with Clang, gnu with GCC)"])
    AC_MSG_ERROR([--with-runtime=$with_runtime: $ferry_problem])],
  [AC_MSG_ERROR([--with-runtime takes auto, standard, llvm or gnu, not '$with_runtime'])])

ferry_standard=0 ferry_llvm=0 ferry_gnu=0
AS_VAR_SET([ferry_$ferry_runtime], [1])
FERRY_FLAG([FERRY_RUNTIME_STANDARD], [$ferry_standard], [1 to use only what OpenMP specifies.])
FERRY_FLAG([FERRY_RUNTIME_LLVM], [$ferry_llvm], [1 to use LLVM's extensions and workarounds.])
FERRY_FLAG([FERRY_RUNTIME_GNU], [$ferry_gnu], [1 to use libgomp's extensions and workarounds.])
AC_DEFINE_UNQUOTED([FERRY_RUNTIME], ["$ferry_runtime"], [standard, llvm or gnu.])
AC_SUBST([FERRY_RUNTIME], [$ferry_runtime])
FERRY_FLAG([FERRY_GPU_SHAPE], [$((ferry_offload && ferry_llvm))], [1 if the GPU shape is compiled.])
FERRY_SUMMARY([runtime], [$ferry_runtime])
])

# All device code in a process must agree on this requirement, the library's too.
AC_DEFUN([FERRY_UNIFIED_SHARED_MEMORY_CHOICE], [
AC_ARG_ENABLE([unified-shared-memory], [AS_HELP_STRING([--enable-unified-shared-memory],
  [for programs that have `requires unified_shared_memory', as on an MI300A])])
AS_CASE([`AS_ECHO(["${enable_unified_shared_memory-no}"]) | tr A-Z a-z`],
  [yes], [ferry_unified=1], [no], [ferry_unified=0],
  [AC_MSG_ERROR([--enable-unified-shared-memory takes yes or no, not '$enable_unified_shared_memory'])])
AS_IF([test $ferry_unified$ferry_offload = 10],
  [AC_MSG_ERROR([--enable-unified-shared-memory needs a device: name one with --with-offload])],
  [test $ferry_unified = 1], [FERRY_SUMMARY([requires], [unified_shared_memory, as your programs must])])
FERRY_FLAG([FERRY_UNIFIED_SHARED_MEMORY], [$ferry_unified],
  [1 if the library is for programs that require unified_shared_memory.])
])

# With GCC for AMD, a program's image takes in Ferry's kernels. lib/runtime/one_image.h says how.
AC_DEFUN([FERRY_ONE_IMAGE_CHECK], [
ferry_one_image=0 KERNELS_LIBS=
AS_IF([test "$ferry_family$ferry_amd" = gcc1], [
  ferry_one_image=1 KERNELS_LIBS=-lferry-kernels
  AC_CHECK_TOOL([OBJCOPY], [objcopy])
  AS_IF([test -z "$OBJCOPY"], [AC_MSG_ERROR([a build by GCC for AMD needs objcopy: install binutils])])])
FERRY_FLAG([FERRY_ONE_IMAGE], [$ferry_one_image], [1 if a GPU holds one image, as AMD's do under libgomp.])
AC_SUBST([KERNELS_LIBS])
])
