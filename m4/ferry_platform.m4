# What the library needs to know of the compiler, the C library and the linker.

# FERRY_FLAG(NAME, VALUE, DESCRIPTION)
# Defines NAME in config.h, and the conditional NAME, from a shell word that is 0 or 1.
AC_DEFUN([FERRY_FLAG], [
AC_DEFINE_UNQUOTED([$1], [$2], [$3])
AM_CONDITIONAL([$1], [test "$2" = 1])
])

# FERRY_TRY_LINK(WHAT, CACHE-VARIABLE, FLAGS, LIBS, PROGRAM)
# Sets CACHE-VARIABLE to yes or no, and ferry_linked to 1 or 0.
AC_DEFUN([FERRY_TRY_LINK], [
AC_CACHE_CHECK([for $1], [$2], [
  ferry_saved_CFLAGS=$CFLAGS ferry_saved_LIBS=$LIBS
  CFLAGS="$CFLAGS $3" LIBS="$4 $LIBS"
  AC_LINK_IFELSE([$5], [$2=yes], [$2=no])
  CFLAGS=$ferry_saved_CFLAGS LIBS=$ferry_saved_LIBS])
AS_VAR_IF([$2], [yes], [ferry_linked=1], [ferry_linked=0])
])

AC_DEFUN([FERRY_PLATFORM], [
AC_CHECK_FUNCS([__cxa_thread_atexit_impl sched_setaffinity])

# Intel's compilers are not exact even by default, and have an option of their own.
AC_CHECK_DECL([__INTEL_LLVM_COMPILER], [IEEE_CFLAGS=-fp-model=precise],
  [AC_CHECK_DECL([__NVCOMPILER], [IEEE_CFLAGS=-Kieee], [IEEE_CFLAGS=-fno-fast-math])])
AC_SUBST([IEEE_CFLAGS])

AC_SUBST([AVX2_CFLAGS], ['-mavx2 -mfma'])
AC_SUBST([AVX512_CFLAGS], ['-mavx2 -mfma -mavx512f -mavx512bw -mavx512vl -mavx512dq'])
FERRY_TRY_LINK([a choice of x86 vector width at run time], [ferry_cv_x86_dispatch],
  [$AVX512_CFLAGS], [],
  [AC_LANG_PROGRAM([[#if !defined __x86_64__ || !defined __AVX512BW__
                     #error not x86-64
                     #endif]],
                   [[return __builtin_cpu_supports("avx512bw");]])])
FERRY_FLAG([FERRY_X86_DISPATCH], [$ferry_linked],
  [1 if the CPU kernels are also built for AVX2 and AVX-512.])

# Skylake and Cascade Lake decode a loop anew each time if its branch touches a 32-byte boundary.
# Clang's cure takes quadratic time, which only small, optimised functions can afford.
AS_CASE([" $CFLAGS ${enable_sanitizer-no}"],
  [*-fsanitize=* | *' -O0 '*], [ferry_linked=0], [*' -O'[[23]]' '*no], [], [ferry_linked=0])
AS_IF([test $ferry_linked = 1], [
  AC_CHECK_DECL([__clang__], [BRANCH_CFLAGS=-mbranches-within-32B-boundaries],
    [BRANCH_CFLAGS=-Wa,-mbranches-within-32B-boundaries])
  FERRY_TRY_LINK([aligned branches], [ferry_cv_aligned_branches], [$BRANCH_CFLAGS], [], [AC_LANG_PROGRAM])
  AS_IF([test $ferry_linked = 0], [BRANCH_CFLAGS=])])
AC_SUBST([BRANCH_CFLAGS])

echo 'V { global: main; local: *; };' >conftest.map
FERRY_TRY_LINK([linker version scripts], [ferry_cv_version_script], [],
  [-Wl,--version-script=conftest.map], [AC_LANG_PROGRAM])
rm -f conftest.map
AM_CONDITIONAL([HAVE_VERSION_SCRIPT], [test $ferry_linked = 1])

# Parked workers stay in the library's code for ever, so dlclose must not unload it.
FERRY_TRY_LINK([-z nodelete], [ferry_cv_nodelete], [], [-Wl,-z,nodelete], [AC_LANG_PROGRAM])
AS_IF([test $ferry_linked = 1], [NODELETE_LDFLAGS=-Wl,-z,nodelete])
AC_SUBST([NODELETE_LDFLAGS])

# Debian 12's valgrind gives up on Clang's DWARF 5. This does not turn -g on.
FERRY_TRY_LINK([a default of DWARF 4], [ferry_cv_dwarf4], [-Werror -fdebug-default-version=4], [],
  [AC_LANG_SOURCE([int main(void) { return 0; }])])
AS_IF([test $ferry_linked = 1], [DWARF_CFLAGS=-fdebug-default-version=4])
AC_SUBST([DWARF_CFLAGS])

# ferry-sanitize is preloaded, and stands in front of the C library.
FERRY_TRY_LINK([glibc's loader, for ferry-sanitize], [ferry_cv_sanitize], [], [-ldl],
  [AC_LANG_PROGRAM([[#include <dlfcn.h>
                     #include <stdlib.h>]],
                   [[return on_exit(0, 0) + !dlvsym(RTLD_NEXT, "", "") + RTLD_DL_LINKMAP;]])])
AM_CONDITIONAL([FERRY_SANITIZE], [test $ferry_linked = 1])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS='-Wall -Wextra'
test -z "$OPENMP_CFLAGS" && WARNING_CFLAGS="$WARNING_CFLAGS -Wno-unknown-pragmas"
test "$enable_werror" = yes && WARNING_CFLAGS="$WARNING_CFLAGS -Werror"
AC_SUBST([WARNING_CFLAGS])
])

# The compiler of the programs that run during the build.
AC_DEFUN([FERRY_CC_FOR_BUILD], [
AC_ARG_VAR([CC_FOR_BUILD],
  [C compiler for programs that run during the build (default: CC, or cc in a cross build)])
AC_ARG_VAR([CFLAGS_FOR_BUILD], [its flags, to compile and to link (default: -O1)])
AS_IF([test -n "$CC_FOR_BUILD"], [],
      [test "$cross_compiling" = no], [CC_FOR_BUILD=$CC],
      [AC_CHECK_PROGS([CC_FOR_BUILD], [cc gcc clang], [cc])])
: "${CFLAGS_FOR_BUILD=-O1}"
AC_MSG_CHECKING([whether $CC_FOR_BUILD makes programs for this machine])
echo 'int main(void) { return 0; }' >conftest.c
AS_IF([($CC_FOR_BUILD $CFLAGS_FOR_BUILD conftest.c -o conftest.out && ./conftest.out) >&AS_MESSAGE_LOG_FD 2>&1],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$CC_FOR_BUILD $CFLAGS_FOR_BUILD cannot link a program that runs on this machine.
The build runs one to write Ferry's kernels. Name this machine's own C compiler in CC_FOR_BUILD, and
its flags in CFLAGS_FOR_BUILD. config.log has the compiler's message.])])
rm -f conftest.c conftest.out
])
