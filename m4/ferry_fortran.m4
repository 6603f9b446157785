# The Fortran module: its compiler, and that compiler's own ISO_Fortran_binding.h.

# Sets ferry_cv_fc_module_flags to what the module needs of $FC, or to "no".
# flang 19 compiles procedures with assumed-rank arguments only when asked; callers need no flag.
# The character argument is not the module's need: it keeps out gfortran before 12, whose C
# descriptors are unreliable.
AC_DEFUN([_FERRY_FORTRAN_FLAGS], [
AC_CACHE_CHECK([for the $FC flags that give Fortran 2018 descriptors], [ferry_cv_fc_module_flags], [
  ferry_saved_FCFLAGS=$FCFLAGS ferry_cv_fc_module_flags=no
  AC_LANG_PUSH([Fortran])
  for ferry_flags in '' '-mmlir -allow-assumed-rank'; do
    FCFLAGS="$ferry_saved_FCFLAGS $ferry_flags"
    AC_COMPILE_IFELSE([[
      subroutine outer(a)
      real, pointer :: a(..)
      interface
        subroutine inner(a, b, c) bind(C)
        real, pointer :: a(..)
        type(*), optional :: b(..)
        character(*) :: c
        end subroutine
      end interface
      call inner(a, 1, 'text')
      end subroutine]], [ferry_cv_fc_module_flags=${ferry_flags:-none}; break])
  done
  AC_LANG_POP([Fortran])
  FCFLAGS=$ferry_saved_FCFLAGS])
])

# Sets FC_BINDING_H. gfortran names the file; flang names its folder of programs.
AC_DEFUN([_FERRY_FORTRAN_HEADER], [
AC_MSG_CHECKING([for the ISO_Fortran_binding.h of $FC])
AS_IF([test -z "$FC_BINDING_H"], [
  ferry_folder=`$FC --version 2>/dev/null | sed -n 's/^InstalledDir: //p'`
  AS_IF([test -n "$ferry_folder"],
    [FC_BINDING_H=${ferry_folder%/*}/include/flang/ISO_Fortran_binding.h],
    [FC_BINDING_H=`$FC -print-file-name=include/ISO_Fortran_binding.h 2>/dev/null`])])
AS_CASE([$FC_BINDING_H], [/*], [test -f "$FC_BINDING_H" || FC_BINDING_H=], [FC_BINDING_H=])
AC_MSG_RESULT([${FC_BINDING_H:-not found}])
])

# flang knows few of Clang's offload options, but links through the same wrapper.
AC_DEFUN([_FERRY_FLANG_GPU_FLAGS], [
FORTRAN_OFFLOAD_FLAGS=$OPENMP_CFLAGS ferry_options=
for ferry_flag in $OFFLOAD_LDFLAGS; do
  AS_CASE([$ferry_flag],
    [--offload-arch=* | -nogpulib], [FORTRAN_OFFLOAD_FLAGS="$FORTRAN_OFFLOAD_FLAGS $ferry_flag"],
    [--rocm-device-lib-path=*/amdgcn/bitcode], [
      ferry_dir=${ferry_flag@%:@*=}
      FORTRAN_OFFLOAD_FLAGS="$FORTRAN_OFFLOAD_FLAGS --rocm-path=${ferry_dir%/amdgcn/bitcode}"],
    [--cuda-path=*], [ferry_options="$ferry_options -Wl,--device-compiler=nvptx64-nvidia-cuda=$ferry_flag"],
    [-Wl,* | -l*], [ferry_options="$ferry_options $ferry_flag"])
done
FORTRAN_OFFLOAD_LIBS="$FORTRAN_OFFLOAD_FLAGS $OPENMP_LDFLAGS$ferry_options"
# At -O0, LLVM 21's runtime for AMD does not link.
ferry_fortran_optimisation=-O2
])

# Sets FORTRAN_OFFLOAD_FLAGS and FORTRAN_OFFLOAD_LIBS, with which a Fortran program's own target
# loops run where Ferry does; or says in ferry_why_no_fortran_offload why there are none.
AC_DEFUN([_FERRY_FORTRAN_OFFLOAD], [
AC_MSG_CHECKING([whether target loops built by $FC can share Ferry's devices])
FORTRAN_OFFLOAD_FLAGS="$OPENMP_CFLAGS $OFFLOAD_CFLAGS"
FORTRAN_OFFLOAD_LIBS="$OPENMP_CFLAGS $OPENMP_LDFLAGS $OFFLOAD_LDFLAGS"
AS_IF([test $ferry_custom = 1 && test -n "$OFFLOAD_FCFLAGS"],
        [FORTRAN_OFFLOAD_FLAGS=$OFFLOAD_FCFLAGS FORTRAN_OFFLOAD_LIBS=$OFFLOAD_FCFLAGS],
      [test "$ferry_family$ferry_cpu" = clang0], [_FERRY_FLANG_GPU_FLAGS],
      [test "$ferry_family$ferry_cpu" = gcc0],
        [FORTRAN_OFFLOAD_LIBS="$FORTRAN_OFFLOAD_LIBS -foffload-options=-lgfortran"],
      [test $ferry_offload = 0 && test "$ac_cv_fc_compiler_gnu" = yes && test -n "$OPENMP_CFLAGS"],
        [FORTRAN_OFFLOAD_FLAGS='-fopenmp -foffload=disable'
         FORTRAN_OFFLOAD_LIBS=$FORTRAN_OFFLOAD_FLAGS])

ferry_why_no_fortran_offload=
AS_IF([test $ferry_offload = 1 && test "$ac_cv_fc_compiler_gnu" != $ferry_cv_libgomp],
  [ferry_why_no_fortran_offload="$FC and $CC have different OpenMP runtimes"],
  [ferry_saved_FCFLAGS=$FCFLAGS ferry_saved_LIBS=$LIBS
   FCFLAGS="$FCFLAGS $FORTRAN_OFFLOAD_FLAGS" LIBS="$FORTRAN_OFFLOAD_LIBS $ferry_fortran_optimisation $LIBS"
   AC_LANG_PUSH([Fortran])
   AC_LINK_IFELSE([[
      program main
      integer :: i, a(9)
!\$omp target teams distribute parallel do
      do i = 1, 9
        a(i) = i
      end do
      print *, a
      end program]], [],
     [ferry_why_no_fortran_offload="$FC cannot build a target loop with $FORTRAN_OFFLOAD_FLAGS"])
   AC_LANG_POP([Fortran])
   FCFLAGS=$ferry_saved_FCFLAGS LIBS=$ferry_saved_LIBS])

AS_IF([test -z "$ferry_why_no_fortran_offload"], [],
      [FORTRAN_OFFLOAD_FLAGS= FORTRAN_OFFLOAD_LIBS=
       # With no device, a loop that is compiled as plain Fortran does run where Ferry does.
       test $ferry_offload = 1 || ferry_why_no_fortran_offload=])
AC_MSG_RESULT([${ferry_why_no_fortran_offload:+no: }${ferry_why_no_fortran_offload:-yes}])

AS_IF([test -n "$ferry_why_no_fortran_offload"], [FERRY_SUMMARY([own loops],
  [in Fortran they WILL NOT SEE Ferry's memory or mappings, as
               $ferry_why_no_fortran_offload.
               The cure: configure with CC=gcc FC=gfortran, or write those loops in C
               (docs/fortran.md).])],
  [test $ferry_offload = 1],
  [FERRY_SUMMARY([own loops], [in Fortran they share Ferry's devices, by ferry-fortran-offload])])
])

AC_DEFUN([_FERRY_FORTRAN_CHOICE], [
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do without the Fortran module])])
AC_ARG_VAR([FC_BINDING_H], [full path of the Fortran compiler's ISO_Fortran_binding.h])
AC_ARG_VAR([OFFLOAD_FCFLAGS],
  [with --with-offload=custom: all that FC needs for target regions (default: the flags of C)])
test -n "$FC" && test "$FC" != no && enable_fortran=${enable_fortran-yes}
# A cross build must not fall back on this machine's own compiler.
AS_IF([test "$enable_fortran" = no], [FC=no],
      [test -n "$FC"], [],
      [test "$cross_compiling" = yes], [AC_CHECK_PROGS([FC], [${ac_tool_prefix}gfortran], [no])],
      [AC_CHECK_PROGS([FC], [gfortran flang-$ferry_clang_version flang-new-19 flang-new flang], [no])])
# libtool does not know LLVM's flang.
AS_CASE([`$FC --version 2>/dev/null`], [*flang*], [ferry_flang=yes lt_cv_prog_compiler_pic_FC=-fPIC])
dnl After libtool's set-up, the compiler check ends with checks that would require it a second time.
m4_provide([AC_LANG_COMPILER(Fortran)])dnl
])

AC_DEFUN([FERRY_FORTRAN], [
AC_REQUIRE([_FERRY_FORTRAN_CHOICE])
AC_REQUIRE([AC_PROG_FC])
ferry_why_no_fortran=
ferry_why_no_fortran_offload='Ferry was built without a Fortran compiler'
AS_IF([test "$enable_fortran" = no], [ferry_why_no_fortran=disabled],
      [test "$FC" = no], [ferry_why_no_fortran='there is no compiler; install gfortran or flang-19'],
  [_FERRY_FORTRAN_FLAGS
   _FERRY_FORTRAN_HEADER
   AS_IF([test "$ferry_cv_fc_module_flags" = no],
     [ferry_why_no_fortran="$FC lacks Fortran 2018 descriptors, or does not run; use gfortran 12 or flang 19"],
     [test -z "$FC_BINDING_H"],
     [ferry_why_no_fortran="set FC_BINDING_H to the full path of the ISO_Fortran_binding.h of $FC"])])

AS_IF([test -z "$ferry_why_no_fortran"], [
  test "$ferry_cv_fc_module_flags" = none || MODULE_FCFLAGS=$ferry_cv_fc_module_flags
  AS_IF([test "$ferry_flang" = yes],
          [lt_prog_compiler_wl_FC='-Wl,'
           # It warns of c_f_pointer for LOGICAL arrays. Before 21, it cannot silence just that.
           ferry_saved_FCFLAGS=$FCFLAGS FCFLAGS="$FCFLAGS -Wno-interoperability"
           AC_LANG_PUSH([Fortran])
           AC_COMPILE_IFELSE([AC_LANG_PROGRAM], [ferry_flag=-Wno-interoperability], [ferry_flag=-w])
           AC_LANG_POP([Fortran])
           FCFLAGS=$ferry_saved_FCFLAGS MODULE_FCFLAGS="$MODULE_FCFLAGS $ferry_flag"],
        [test "$ac_cv_fc_compiler_gnu" = yes],
          [WARNING_FCFLAGS='-std=f2018 -Wall -Wextra -Wno-compare-reals'
           # At -O0, gfortran 12 warns of its own copy of a null pointer's bounds for C.
           MODULE_FCFLAGS='-frecursive -Wno-maybe-uninitialized'])
  test "$enable_werror" = yes && WARNING_FCFLAGS="$WARNING_FCFLAGS -Werror"
  AC_DEFINE_UNQUOTED([FERRY_FORTRAN_BINDING_H], ["$FC_BINDING_H"],
    [The Fortran compiler's own ISO_Fortran_binding.h.])
  FERRY_SUMMARY([Fortran], [$FC $FCFLAGS])
  _FERRY_FORTRAN_OFFLOAD],
  [test "$enable_fortran" = yes], [AC_MSG_ERROR([cannot build the Fortran module: $ferry_why_no_fortran])],
  [FERRY_SUMMARY([Fortran], [no: $ferry_why_no_fortran])])
AC_SUBST([MODULE_FCFLAGS])
AC_SUBST([WARNING_FCFLAGS])
AM_CONDITIONAL([HAVE_FORTRAN], [test -z "$ferry_why_no_fortran"])

FORTRAN_OFFLOAD_LTFLAGS=
for ferry_flag in $FORTRAN_OFFLOAD_LIBS $ferry_fortran_optimisation; do
  FORTRAN_OFFLOAD_LTFLAGS="$FORTRAN_OFFLOAD_LTFLAGS -Xcompiler $ferry_flag"
done
test $ferry_one_image = 0 || FORTRAN_OFFLOAD_LTFLAGS="$FORTRAN_OFFLOAD_LTFLAGS \$(kernels_link_flags)"
AC_SUBST([FORTRAN_OFFLOAD_FLAGS])
AC_SUBST([FORTRAN_OFFLOAD_LIBS])
AC_SUBST([FORTRAN_OFFLOAD_LTFLAGS])
AC_SUBST([WHY_NO_FORTRAN_OFFLOAD], [$ferry_why_no_fortran_offload])
AM_CONDITIONAL([HAVE_FORTRAN_OFFLOAD], [test -z "$ferry_why_no_fortran_offload"])
AC_CONFIG_FILES([pkg/ferry-fortran.pc pkg/ferry-fortran-offload.pc pkg/ferry-devxlib.pc])
])
