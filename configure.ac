AC_PREREQ([2.69])
AC_INIT([Ferry], [0.3.0], [], [ferry])
AC_CONFIG_SRCDIR([m4/ferry_offload.m4])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
FERRY_CHECK_FOLDERS
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

# FERRY_SUMMARY(LABEL, TEXT) adds a line to what configure prints last.
AC_DEFUN([FERRY_SUMMARY], [ferry_summary="$ferry_summary
`printf '  %-12s' "$1"` $2"])

AS_IF([test "${enable_static-no}" != no || test "$enable_shared" = no],
  [AC_MSG_ERROR([Ferry is built only as a shared library.
A static one would hold device code that only its compiler's offload link can finish: a program
linked any other way would link cleanly and then crash.])])

FERRY_OFFLOAD_COMPILER
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
FERRY_CC_FOR_BUILD
FERRY_OFFLOAD_FLAGS

FERRY_SUMMARY([targets], [$ferry_targets ($ferry_why)])
FERRY_SUMMARY([compiler], [$CC $CFLAGS])
FERRY_SUMMARY([OpenMP], [${OPENMP_CFLAGS:-disabled: one host thread} $OFFLOAD_LDFLAGS])
AS_IF([test -n "$ferry_cuda"],
  [FERRY_SUMMARY([CUDA], [$ferry_cuda_version in $ferry_cuda, only to assemble kernels])])
AS_CASE([$ferry_rocm], [''], [],
  [no], [FERRY_SUMMARY([ROCm], [no device libraries: target regions cannot call libm])],
  [default], [FERRY_SUMMARY([ROCm], [the device libraries that Clang finds])],
  [FERRY_SUMMARY([ROCm], [the device libraries in $ferry_rocm])])
AS_IF([test "$ferry_family$ferry_amd" = gcc1 && test "$ferry_gcc_version" -lt 15],
  [FERRY_SUMMARY([AMD], [this GCC runs sums, dot products and norms on one lane in 64: use GCC 15])])
AS_IF([test -n "$ferry_caution"], [FERRY_SUMMARY([WARNING], [$ferry_caution])])

# For NVIDIA, GCC 15 crashes where the life of a simd loop's variable ends.
AS_IF([test "$ferry_family$ferry_nvidia" = gcc1], [LIBRARY_OFFLOAD_CFLAGS=-fstack-reuse=none])
AC_SUBST([LIBRARY_OFFLOAD_CFLAGS])

AC_DEFINE_UNQUOTED([FERRY_TARGETS], ["$ferry_targets"], [The targets of this build.])
FERRY_FLAG([FERRY_OFFLOAD], [$ferry_offload], [1 if the build has any offload target.])
FERRY_FLAG([FERRY_OFFLOAD_CPU], [$ferry_cpu], [1 if the build is for a CPU device.])
FERRY_FLAG([FERRY_OFFLOAD_NVIDIA], [$ferry_nvidia], [1 if the build holds NVIDIA code.])
FERRY_FLAG([FERRY_OFFLOAD_AMD], [$ferry_amd], [1 if the build holds AMD code.])
FERRY_FLAG([FERRY_OFFLOAD_CUSTOM], [$ferry_custom], [1 if the devices are of unknown make.])
AC_SUBST([FERRY_TARGETS], [$ferry_targets])
AC_SUBST([LLVM_LIBDIR], [$ferry_llvm_libdir])
AC_SUBST([COMPILER_FAMILY], [$ferry_family])
# As CMake names it.
AS_CASE([$ferry_family], [clang], [COMPILER_ID="Clang $ferry_clang_version"],
                         [gcc], [COMPILER_ID="GNU $ferry_gcc_version"])
AC_SUBST([COMPILER_ID])
AC_SUBST([CLANG_VERSION], [$ferry_clang_version])
AC_SUBST([CUDA_DIR], [$ferry_cuda])

FERRY_RUNTIME_CHOICE
FERRY_UNIFIED_SHARED_MEMORY_CHOICE
FERRY_GOMP_DEVICE_CHECK
FERRY_ONE_IMAGE_CHECK
FERRY_OFFLOAD_LINKER
FERRY_PLATFORM
FERRY_MATHS
FERRY_SANITIZER
FERRY_CXX
LT_INIT([disable-static dlopen])
FERRY_OPTIONAL_LIBRARIES
AC_SUBST([DL_LIBS], [$lt_cv_dlopen_libs])
AC_PATH_PROGS([TIMEOUT], [timeout gtimeout])
FERRY_FORTRAN
FERRY_PEERS

# Automake makes no prerequisite of a substituted name; Makefile.am says why that is wanted.
AC_SUBST([LIBFERRY], [libferry.la])

FERRY_RELOCATION

AC_CONFIG_FILES([Makefile pkg/ferry.pc pkg/ferry-offload.pc
                 pkg/FerryConfig.cmake pkg/FerryConfigVersion.cmake])
AC_CONFIG_FILES([tests/run:tests/support/run.in], [chmod +x tests/run])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING$ferry_summary
"])
