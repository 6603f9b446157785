# Finds a compiler and flags for OpenMP offload. Ferry installs this file for other projects too:
#
#   FERRY_OFFLOAD_COMPILER     adds --with-offload and --with-cuda; sets CC if it is unset
#   AC_PROG_CC
#   FERRY_OFFLOAD_FLAGS        adds --disable-openmp
#
# Substituted:
#   OPENMP_CFLAGS     host OpenMP, to compile and to link
#   OPENMP_LDFLAGS    where its runtime is
#   OFFLOAD_CFLAGS    add to compile `target` constructs
#   OFFLOAD_LDFLAGS   add to link them
#   OFFLOAD_LTFLAGS   the same, for a link by libtool
#   OFFLOAD_LIBS      the offload runtime, for code that only calls omp_target_*
#
# Shell variables:
#   ferry_targets     host, cpu, custom, or a list such as nvidia:sm_90,amd:gfx90a
#   ferry_why         why those, in words
#   ferry_family      clang or gcc; empty for host and custom
#   ferry_offload, ferry_cpu, ferry_nvidia, ferry_amd, ferry_custom      each 0 or 1
#   ferry_cuda, ferry_cuda_version, ferry_llvm_libdir      empty where they do not apply
#   ferry_rocm        for AMD with Clang: where ROCm's device libraries are, default, or no
#   ferry_caution     why this build may find no device, or empty
#
# With GCC, the devices of `cpu` come with Ferry's libraries: link those too. For AMD, link them
# in the same command as OFFLOAD_LDFLAGS, as GCC's one image must hold Ferry's kernels too.

#serial 4

AC_DEFUN([FERRY_OFFLOAD_COMPILER], [
AC_BEFORE([$0], [AC_PROG_CC])
AC_ARG_WITH([offload], [AS_HELP_STRING([--with-offload=TARGETS],
  [auto (the default: a GPU that is present and usable, else host), host, cpu (a device on the CPU),
   nvidia@<:@:sm_90@:>@, amd@<:@:gfx90a@:>@, a comma list of GPUs, or custom (by OFFLOAD_CFLAGS)])], [], [with_offload=auto])
AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
  [the CUDA toolkit whose ptxas builds Clang's NVIDIA code (default: search)])])
AC_ARG_ENABLE([openmp], [AS_HELP_STRING([--disable-openmp],
  [build for one host thread, with a compiler that has no OpenMP])])
AC_ARG_VAR([OFFLOAD_CFLAGS], [with --with-offload=custom: the flags that compile target regions])
AC_ARG_VAR([OFFLOAD_LDFLAGS], [and those that link them (default: OFFLOAD_CFLAGS)])

_FERRY_TARGET_FUNCTIONS
_FERRY_TOOLCHAIN_FUNCTIONS

ferry_given_cflags=$OFFLOAD_CFLAGS ferry_given_ldflags=$OFFLOAD_LDFLAGS
ferry_parse_targets
AS_IF([test "$ferry_request" = auto], [ferry_choose_targets],
      [test "$ferry_request" != host], [
  AS_IF([test "$enable_openmp" = no],
    [AC_MSG_ERROR([--with-offload=$with_offload needs OpenMP: leave out --disable-openmp])])
  AS_IF([test $ferry_custom = 1], [ferry_check_custom], [ferry_find_toolchain]) ||
    AC_MSG_ERROR([cannot build for $ferry_targets: $ferry_problem])
  AS_IF([test $ferry_cpu = 0 && test -z "$host_alias" && test $ferry_sees_device = no],
    [ferry_why="$ferry_why; this machine has no device that can run it"])])
AS_IF([test $ferry_offload = 1], [CC=$ferry_cc])
AS_IF([test -n "$ferry_caution"], [AC_MSG_WARN([$ferry_caution])])
AS_IF([test "$ferry_rocm" = no], [AC_MSG_WARN([$CC finds no ROCm device libraries for these GPUs,
so target regions that call libm or multiply complex numbers will not link, and Ferry's
formulas will have no maths functions there.
Set ROCM_PATH; or on Debian, install rocm-device-libs.])])
AC_MSG_CHECKING([for offload targets])
AC_MSG_RESULT([$ferry_targets ($ferry_why)])
AS_IF([test "${with_cuda:-no}" != no && test -z "$ferry_cuda"],
  [AC_MSG_WARN([--with-cuda has no effect without --with-offload=nvidia and Clang])])
AS_IF([test -n "$ferry_given_cflags$ferry_given_ldflags" && test $ferry_custom = 0],
  [AC_MSG_WARN([OFFLOAD_CFLAGS and OFFLOAD_LDFLAGS have no effect without --with-offload=custom])])
])

AC_DEFUN([FERRY_OFFLOAD_FLAGS], [
AC_REQUIRE([FERRY_OFFLOAD_COMPILER])
AC_REQUIRE([AC_PROG_CC])
OPENMP_CFLAGS= OPENMP_LDFLAGS= OFFLOAD_LIBS= OFFLOAD_LTFLAGS=
AS_IF([test "$enable_openmp" != no], [
  AC_MSG_CHECKING([for the flags of host OpenMP])
  ferry_cc=$CC
  ferry_find_runtime
  OPENMP_CFLAGS=$ferry_openmp
  # Intel's compiler warns of -fopenmp.
  test -n "$OPENMP_CFLAGS" || test `ferry_macro __INTEL_LLVM_COMPILER` = 0 ||
    { ferry_flags=-qopenmp; ferry_links && OPENMP_CFLAGS=-qopenmp; }
  # A GCC that has offload compilers installed would use them, in what is meant as a host build.
  test -n "$OPENMP_CFLAGS" || for OPENMP_CFLAGS in '-fopenmp -foffload=disable' -fopenmp ''; do
    ferry_flags=$OPENMP_CFLAGS
    test -n "$ferry_flags" && ferry_links && break
  done
  AC_MSG_RESULT([${OPENMP_CFLAGS:-none}])
  AS_IF([test -z "$OPENMP_CFLAGS"], [AC_MSG_ERROR([$CC cannot link an OpenMP program.
Install its runtime (for clang-N, libomp-N-dev), or pass --disable-openmp to use one host thread.])])])
rm -f conftest.c conftest.err conftest.out

OFFLOAD_LIBS=$ferry_offload_libs
# libtool drops the flags that it does not know, and moves libraries about. -Wc, splits at commas.
AS_CASE([$OPENMP_CFLAGS], [*-foffload=disable], [OFFLOAD_LTFLAGS=-Wc,-foffload=disable])
for ferry_flag in $OFFLOAD_LDFLAGS; do
  AS_CASE([$ferry_flag], [*,*], [OFFLOAD_LTFLAGS="$OFFLOAD_LTFLAGS -Xcompiler $ferry_flag"],
                         [OFFLOAD_LTFLAGS="$OFFLOAD_LTFLAGS -Wc,$ferry_flag"])
done
AC_SUBST([OPENMP_CFLAGS])
AC_SUBST([OPENMP_LDFLAGS])
AC_SUBST([OFFLOAD_CFLAGS])
AC_SUBST([OFFLOAD_LDFLAGS])
AC_SUBST([OFFLOAD_LTFLAGS])
AC_SUBST([OFFLOAD_LIBS])
])

# What to build for.
AC_DEFUN([_FERRY_TARGET_FUNCTIONS], [
ferry_set_host () {
  ferry_targets=host ferry_archs= ferry_offload=0 ferry_cpu=0 ferry_nvidia=0 ferry_amd=0
  ferry_family= ferry_openmp= ferry_offload_libs=
  ferry_custom=0 ferry_cuda= ferry_cuda_version= ferry_rocm= ferry_caution=
  OFFLOAD_CFLAGS= OFFLOAD_LDFLAGS=
}

# Adds each of $ferry_new_archs, once.
ferry_add_archs () {
  for ferry_arch in $ferry_new_archs; do
    AS_CASE([" $ferry_archs "], [*" $ferry_arch "*], [continue])
    AS_CASE([$ferry_arch], [sm_*], [ferry_nvidia=1 ferry_vendor=nvidia],
                           [ferry_amd=1 ferry_vendor=amd])
    test -n "$ferry_archs" || ferry_targets=
    ferry_targets=${ferry_targets:+$ferry_targets,}$ferry_vendor:$ferry_arch
    ferry_archs="$ferry_archs $ferry_arch" ferry_offload=1
  done
}

# Prints the architectures of this machine's GPUs. The vendors' tools answer even with no Clang.
ferry_present_archs () {
  test -z "$host_alias" || return 0
  {
    nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed 's/^/sm_/; s/\.//'
    rocm_agent_enumerator
    for ferry_tool in nvptx-arch amdgpu-arch; do
      for ferry_clang in "$CC" `ferry_list_clangs`; do
        ferry_path=`$ferry_clang -print-prog-name=$ferry_tool` && "$ferry_path" && break
      done
    done
  } 2>/dev/null | sed -n ['/^gfx000$/d; s/:.*//; /^sm_[0-9][0-9]*$/p; /^gfx[0-9a-f][0-9a-f]*$/p']
}

# For `nvidia` or `amd` alone: this machine's GPUs of that make, or else $ferry_default.
ferry_add_vendor () {
  ferry_new_archs=`ferry_present_archs | grep "^$ferry_prefix"`
  AS_IF([test -z "$ferry_new_archs"], [
    ferry_new_archs=$ferry_default
    ferry_why="$ferry_why; $ferry_default is a default, as no such GPU was found"])
  ferry_add_archs
}

# Sets ferry_request to auto, host, cpu, custom or gpus.
ferry_parse_targets () {
  ferry_set_host
  ferry_request= ferry_why='as asked'
  set -f
  for ferry_item in `AS_ECHO(["$with_offload"]) | tr 'A-Z,;' 'a-z  '`; do
    ferry_kind=gpus
    AS_CASE([$ferry_item],
      [auto | host], [ferry_kind=$ferry_item],
      [yes], [ferry_kind=auto],
      [no | none], [ferry_kind=host],
      [cpu], [ferry_kind=cpu ferry_targets=cpu ferry_cpu=1 ferry_offload=1],
      [custom], [ferry_kind=custom ferry_targets=custom ferry_custom=1 ferry_offload=1],
      [nvidia], [ferry_prefix=sm_ ferry_default=sm_90; ferry_add_vendor],
      [amd], [ferry_prefix=gfx ferry_default=gfx90a; ferry_add_vendor],
      [ferry_new_archs=`AS_ECHO(["$ferry_item"]) | sed -n ['
         s/^\(nvidia:\)\{0,1\}\(sm[_-]\{0,1\}\)\([0-9]\{2,3\}a\{0,1\}\)$/sm_\3/p
         s/^nvidia:\([0-9]\{1,2\}\)\.\{0,1\}\([0-9]\)$/sm_\1\2/p
         s/^\(amd:\)\{0,1\}\(gfx[0-9a-f]\{3,4\}\)$/\2/p']`
       AS_IF([test -z "$ferry_new_archs"],
         [AC_MSG_ERROR([--with-offload: '$ferry_item' is not a target.
Use auto, host, cpu, custom, nvidia, amd, or a list of GPUs such as nvidia:sm_80,amd:gfx90a.])])
       ferry_add_archs])
    AS_IF([test "${ferry_request:=$ferry_kind}" != $ferry_kind],
      [AC_MSG_ERROR([--with-offload=$with_offload: only GPUs can share a list.
auto, host, cpu and custom each stand alone; every build also works on the host.])])
  done
  set +f
  AS_IF([test -z "$ferry_request"],
    [AC_MSG_ERROR([--with-offload is empty: use auto, host, cpu, custom, nvidia or amd])])
}

ferry_choose_targets () {
  AS_IF([test "$enable_openmp" = no], [ferry_why='OpenMP is disabled'; return],
        [test -n "$host_alias"], [ferry_why='a cross build cannot look for a GPU'; return])
  ferry_why='no GPU was found'
  ferry_present=`ferry_present_archs | sort -ru`
  ferry_all=`echo $ferry_present`
  # If the GPUs cannot all be served, one of them may be: the other is often built into the CPU.
  for ferry_choice in "$ferry_all" `AS_ECHO(["$ferry_present"]) | grep -vx "$ferry_all"`; do
    test -n "$ferry_choice" || continue
    ferry_new_archs=$ferry_choice
    ferry_add_archs
    AS_IF([ferry_find_toolchain], [
      AS_IF([test $ferry_sees_device = yes], [ferry_why='found on this machine'; return])
      ferry_problem='a program links, but finds no device when it runs.
The runtime opens the driver as libcuda.so or libhsa-runtime64.so: is that on the library path?'])
    ferry_why="$ferry_targets is present but NOT USED: $ferry_problem"
    AC_MSG_WARN([$ferry_why])
    ferry_set_host
  done
}
])

# What to build with. A function that fails leaves the cause and the cure in ferry_problem.
AC_DEFUN([_FERRY_TOOLCHAIN_FUNCTIONS], [
ferry_debian_llvm='clang-19 clang-tools-19 lld-19 libomp-19-dev'
ferry_cuda_cure='Install CUDA 12 and pass --with-cuda=DIR. Its compiler tools are enough:
  micromamba create -y -p DIR -c conda-forge cuda-nvcc-tools=12.6
  mkdir DIR/include && echo "@%:@define CUDA_VERSION 12060" >DIR/include/cuda.h'

# Prints the Clangs on PATH, the newest first, each installation once.
ferry_list_clangs () {
  ferry_names=clang ferry_release=19
  while test $ferry_release -lt 50; do
    ferry_names="clang-$ferry_release $ferry_names" ferry_release=$((ferry_release + 1))
  done
  for ferry_cc in $ferry_names; do
    command -v $ferry_cc >/dev/null || continue
    echo `ferry_macro __clang_major__` $ferry_cc `$ferry_cc -print-resource-dir 2>/dev/null`
  done | awk ['!seen[@S|@1, @S|@3]++'] | sort -k1,1nr -k2,2r | cut -d' ' -f2
}

# Links conftest.out with $ferry_cc and $ferry_flags. It exits with 0 if it has a device.
ferry_links () {
  cat >conftest.c <<'_FERRY_EOF'
#include <omp.h>
#ifdef WITH_LIBM
#include <complex.h>
#include <math.h>
double _Complex square(double _Complex z)
{
#pragma omp target map(z)
    z = z * z + exp(__real__ z);
    return z;
}
#endif
#ifndef _OPENMP
#error these flags do not turn OpenMP on
#endif
int main(void)
{
    int devices = omp_get_num_devices(), sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) if (target : devices < 0)
    for (int i = 0; i < 4; i++)
        sum += i;
    return devices == 0 || sum != 6;
}
_FERRY_EOF
  set -- $ferry_cc $CPPFLAGS $CFLAGS conftest.c -o conftest.out $LDFLAGS $OPENMP_LDFLAGS $ferry_flags
  AS_ECHO(["$as_me: $[]*"]) >&AS_MESSAGE_LOG_FD
  "$[]@" >conftest.err 2>&1
  ferry_status=$?
  cat conftest.err >&AS_MESSAGE_LOG_FD
  ferry_error=`grep -E 'error|fatal|cannot find|undefined' conftest.err | sed q`
  return $ferry_status
}

# LLVM keeps its OpenMP runtimes off the loader's path.
ferry_find_runtime () {
  ferry_llvm_libdir= OPENMP_LDFLAGS=
  ferry_resources=`$ferry_cc -print-resource-dir 2>/dev/null` || return 0
  for ferry_dir in "${ferry_resources%/clang/*}/`$ferry_cc -dumpmachine`" "${ferry_resources%/clang/*}"
  do
    AS_IF([test -f "$ferry_dir/libomp.so"], [
      ferry_llvm_libdir=$ferry_dir OPENMP_LDFLAGS="-L$ferry_dir -Wl,-rpath,$ferry_dir"
      return])
  done
}

ferry_check_cuda () {
  ferry_ptxas=$ferry_cuda/bin/ptxas
  # Debian's package leaves its programs in /usr/bin.
  test "$ferry_cuda" != /usr/lib/cuda || ferry_ptxas=/usr/bin/ptxas
  ferry_cuda_version=`"$ferry_ptxas" --version 2>/dev/null | sed -n ['s/.*release \([0-9.]*\).*/\1/p']`
  AS_IF([test -z "$ferry_cuda_version"],
    [ferry_problem="$ferry_cuda has no working bin/ptxas.$as_nl$ferry_cuda_cure"],
    [test ${ferry_cuda_version%%.*} -ge 13 && test $ferry_clang_release -lt 210103],
    [ferry_problem="$ferry_cuda is CUDA $ferry_cuda_version, and the runtime of LLVM \
$ferry_clang_version rejects the images of CUDA 13:
programs would link, find no device, and run on the host. LLVM 21.1.3 and later take them.
$ferry_cuda_cure"],
    [test "$ferry_cuda" != "${ferry_cuda%% *}"],
    [ferry_problem="'$ferry_cuda' has a space, which flags cannot hold. Name a link to it."],
    [test ! -d "$ferry_cuda/include"],
    [ferry_problem="Clang ignores a CUDA toolkit that has no include folder.
An empty one will do: mkdir $ferry_cuda/include"],
    [return 0])
  return 1
}

ferry_find_cuda () {
  AS_CASE([$with_cuda],
    [no], [ferry_problem="NVIDIA code is assembled by CUDA's ptxas: leave out --without-cuda"
           return 1],
    ['' | yes], [],
    [ferry_cuda=`cd "$with_cuda" 2>/dev/null && pwd` || ferry_cuda=$with_cuda
     ferry_check_cuda
     return])
  ferry_path=`command -v ptxas`
  ferry_cuda_problem=
  for ferry_cuda in "$CUDA_HOME" "$CUDA_PATH" "$CUDA_ROOT" "${ferry_path%/bin/ptxas}" \
                    /usr/local/cuda* /opt/cuda* /usr/lib/cuda; do
    test -d "$ferry_cuda/nvvm" || continue
    ferry_check_cuda && return
    : "${ferry_cuda_problem:=$ferry_problem}"
  done
  ferry_problem=${ferry_cuda_problem:-no CUDA toolkit was found.$as_nl$ferry_cuda_cure}
  return 1
}

# Prints the number that $ferry_cc defines a macro as, or 0.
ferry_macro () {
  ferry_number=`echo $[]1 | $ferry_cc -E -P -x c - 2>/dev/null | sed -n ['s/^ *\([0-9][0-9]*\) *$/\1/p']`
  echo "${ferry_number:-0}"
}

# Runs the program that ferry_links made.
ferry_look_for_device () {
  ferry_sees_device=no
  test -z "$host_alias" && (./conftest.out) >&AS_MESSAGE_LOG_FD 2>&1 && ferry_sees_device=yes
  return 0
}

ferry_said () {
  grep -E "$[]1" conftest.err >/dev/null
}

# Succeeds if Clang cannot find a program of its own.
ferry_lacks () {
  ferry_path=`$ferry_cc -print-prog-name=$[]1`
  ! command -v "$ferry_path" >/dev/null
}

# Sets ferry_problem for a link by Clang that failed, from what Clang said.
ferry_explain_clang () {
  ferry_package=liboffload-$ferry_clang_version-dev
  test $ferry_clang_version -gt 19 || ferry_package=libomp-19-dev
  AS_IF([ferry_said "omp\.h' file not found|(find|for) (library )?-lomp(:|\$)"],
    [ferry_cure="It lacks libomp (on Debian: libomp-$ferry_clang_version-dev)."],
    [ferry_said '(find|for) (library )?-lomptarget(:|$)'],
    [ferry_cure="It lacks libomptarget (on Debian: $ferry_package)."],
    [ferry_said 'unsupported .*gpu architecture|deduce triple|invalid (target ID|offload arch)'],
    [ferry_cure="It does not know this architecture: check the name, or use a newer Clang."],
    [ferry_said "not defined for option '(gpu-name|arch)"],
    [ferry_cure="CUDA $ferry_cuda_version does not know this architecture: pass another --with-cuda."],
    [ferry_said 'Unsupported \.version'],
    [ferry_cure="It writes PTX that is too new for CUDA $ferry_cuda_version. It reads the toolkit's version
from CUDA_VERSION in $ferry_cuda/include/cuda.h, which is 12060 for CUDA 12.6."],
    [ferry_said 'ompdevice|devicertl|libomptarget-(nvptx|amdgpu)|[[Uu]]ndefined .*__kmpc_target_init'],
    [ferry_cure="It lacks OpenMP's runtime for GPUs. On Debian that is in $ferry_package, but
not for every LLVM: 19 and 21 have it."],
    [ferry_said 'lld: error: unknown abi version'],
    [ferry_cure="It found the ld.lld of an older LLVM (on Debian, install lld-$ferry_clang_version)."],
    [ferry_said 'xecut|nable to find|No such file'], [
      ferry_cure=
      test $ferry_nvidia = 0 || test -x "${ferry_ptxas%/*}/nvlink" ||
        ferry_cure="$ferry_cuda lacks bin/nvlink."
      test $ferry_amd = 1 && ferry_lacks ld.lld &&
        ferry_cure="It lacks ld.lld (on Debian: lld-$ferry_clang_version)."
      ferry_said 'clang-(linker-wrapper|offload-packager)"|llvm-offload-binary"' &&
        ferry_cure="It lacks its offload tools (on Debian: clang-tools-$ferry_clang_version)."],
    [ferry_cure=])
  ferry_problem="$ferry_cc cannot link a target region: $ferry_error
${ferry_cure:+$ferry_cure }config.log has the command."
}

# Some pairs link cleanly, and then the runtime finds no device.
ferry_check_runtime_knows_gpus () {
  for ferry_arch in $ferry_archs; do
    AS_CASE([$ferry_clang_version:$ferry_arch],
      [20:sm_1[[0-9][0-9]]*],
      [ferry_problem="the runtime of LLVM 20 rejects images for $ferry_arch, and finds no device. Use LLVM 21."
       return 1],
      [19:gfx942],
      [ferry_caution="with ROCm 6.4 or later, LLVM 19 finds no device on an MI300 (gfx942). Use LLVM 20 or later."])
  done
}

# With -nogpulib Clang does without ROCm's device libraries, but also without CUDA's and OpenMP's.
# So it is left out if ROCm's can be found: in ROCM_PATH, by Clang, or where Debian 12 has them.
ferry_find_rocm () {
  for ferry_rocm in ${ROCM_PATH:+"$ROCM_PATH/amdgcn/bitcode"} default /usr/lib/*/amdgcn/bitcode; do
    AS_CASE([$ferry_rocm], [default], [ferry_options=], [*' '*], [continue],
      [test -d "$ferry_rocm" || continue; ferry_options=" --rocm-device-lib-path=$ferry_rocm"])
    ferry_flags="-fopenmp -O2 -DWITH_LIBM $ferry_gpu_flags$ferry_options -lm"
    AS_IF([ferry_links], [
      OFFLOAD_CFLAGS=$ferry_gpu_flags$ferry_options OFFLOAD_LDFLAGS=$ferry_gpu_flags$ferry_options
      return])
  done
  ferry_rocm=no
}

ferry_check_clang () {
  ferry_openmp=-fopenmp ferry_offload_libs=-lomptarget ferry_caution=
  ferry_clang_release=`ferry_macro __clang_minor__` ferry_number=`ferry_macro __clang_patchlevel__`
  ferry_clang_release=$((10000 * ferry_clang_version + 100 * ferry_clang_release + ferry_number))
  ferry_check_runtime_knows_gpus || return
  ferry_find_runtime
  ferry_flags='-fopenmp -lomptarget'
  ferry_links || { ferry_explain_clang; return 1; }

  OFFLOAD_CFLAGS=
  test $ferry_cpu = 0 || OFFLOAD_CFLAGS=-fopenmp-targets=`$ferry_cc -dumpmachine`
  for ferry_arch in $ferry_archs; do
    OFFLOAD_CFLAGS="${OFFLOAD_CFLAGS:+$OFFLOAD_CFLAGS }--offload-arch=$ferry_arch"
  done
  AS_IF([test $ferry_nvidia = 1], [
    ferry_find_cuda || return
    OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS -foffload-lto --cuda-path=$ferry_cuda -Wno-unknown-cuda-version"])
  ferry_gpu_flags=$OFFLOAD_CFLAGS OFFLOAD_LDFLAGS=$OFFLOAD_CFLAGS
  AS_IF([test $ferry_amd = 1], [
    OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS -nogpulib"
    # In one word, as pkg-config and CMake would part a pair.
    AS_IF([test $ferry_clang_version -ge 21], [ferry_options=-Wl,--device-linker=-lompdevice],
          [ferry_options=-lomptarget.devicertl])
    OFFLOAD_LDFLAGS="$OFFLOAD_CFLAGS $ferry_options"])

  # At -O0, Clang 19 crashes on code for AMD.
  ferry_flags="-fopenmp -O2 $OFFLOAD_LDFLAGS"
  ferry_links || { ferry_explain_clang; return 1; }
  ferry_look_for_device
  AS_IF([test $ferry_cpu$ferry_sees_device = 1no && test -z "$host_alias"], [
    ferry_problem="a program links, but the runtime gives it no CPU device.
Unset OMP_TARGET_OFFLOAD if it is set; on Debian, install libomp-$ferry_clang_version-dev."
    return 1])
  test $ferry_sees_device = no || ferry_caution=
  test $ferry_amd = 1 || return 0
  ferry_find_rocm
  # From 21, Clang assumes that `omp atomic` meets only the GPU's own coarse-grained memory. On
  # unified memory, or another GPU's, the instructions that it then picks can lose updates.
  test $ferry_clang_version -lt 21 ||
    OFFLOAD_CFLAGS="$OFFLOAD_CFLAGS -fatomic-fine-grained-memory -fatomic-remote-memory"
}

# GCC builds one image for each make. The driver compiles NVIDIA's for any later GPU too.
ferry_set_gcc_gpu_flags () {
  ferry_images= ferry_options= ferry_packages=
  AS_IF([test $ferry_nvidia = 1], [
    ferry_arch=`printf '%s\n' $ferry_archs | sed -n ['s/^sm_\([0-9]*\).*/\1/p'] | sort -n | sed q`
    # GCC 12 knows no name after sm_86, and writes sm_80 for that.
    test $ferry_arch -le 80 || ferry_arch=80
    ferry_images=-foffload=nvptx-none ferry_packages=gcc-$ferry_gcc_version-offload-nvptx
    ferry_options="-foffload-options=nvptx-none=-march-map=sm_$ferry_arch"
    ferry_options="$ferry_options -foffload-options=nvptx-none=-latomic"])
  AS_IF([test $ferry_amd = 1], [
    set -- `printf '%s\n' $ferry_archs | grep gfx`
    AS_IF([test $[]# != 1], [
      ferry_problem="GCC builds for one AMD architecture at a time: name one, or use Clang."
      return 1])
    ferry_images="${ferry_images:+$ferry_images }-foffload=amdgcn-amdhsa"
    ferry_packages="${ferry_packages:+$ferry_packages and }gcc-$ferry_gcc_version-offload-amdgcn"
    ferry_options="${ferry_options:+$ferry_options }-foffload-options=amdgcn-amdhsa=-march=$[]1"])
  OFFLOAD_CFLAGS="$ferry_images $ferry_options"
  OFFLOAD_LDFLAGS="$OFFLOAD_CFLAGS -foffload-options=-lm"
  # libgomp holds one image for an AMD GPU. This draws Ferry's kernels into the program's, from an
  # archive among Ferry's libraries, and does nothing in a link without them.
  test $ferry_amd = 0 || OFFLOAD_LDFLAGS="$OFFLOAD_LDFLAGS -Wl,--undefined=ferry_private_kernel_slots"
}

ferry_check_gcc () {
  ferry_offload_libs= OFFLOAD_CFLAGS= OFFLOAD_LDFLAGS=
  ferry_find_runtime
  AS_IF([test $ferry_cpu = 1], [
    # These devices run the host's code, in which GCC 15 takes omp_is_initial_device() to be true.
    ferry_openmp='-fopenmp -foffload=disable'
    test $ferry_gcc_version -lt 15 || OFFLOAD_CFLAGS=-fno-builtin-omp_is_initial_device
    ferry_cure='Is libgomp installed?'], [
    ferry_openmp=-fopenmp
    ferry_set_gcc_gpu_flags || return
    ferry_cure="It needs its offload compiler (on Debian: $ferry_packages), with libraries for
this architecture. gfx90a needs GCC 13, and gfx942 GCC 15."])
  ferry_flags="$ferry_openmp $OFFLOAD_LDFLAGS"
  AS_IF([ferry_links], [], [
    ferry_problem="$ferry_cc cannot link a target region: $ferry_error
$ferry_cure config.log has the command."
    return 1])
  # Debian's GCC passes over an offload compiler that is not installed, and says nothing.
  for ferry_image in $ferry_images; do
    AS_CASE([$ferry_image], [*nvptx*], [ferry_mark='\.target sm_'], [ferry_mark='\.sgpr_count'])
    AS_IF([grep "$ferry_mark" conftest.out >/dev/null], [], [
      ferry_problem="$ferry_cc links a target region, but with no code for ${ferry_image@%:@*=}.
$ferry_cure"
      return 1])
  done
  ferry_look_for_device
}

ferry_check_compiler () {
  ferry_clang_version=`ferry_macro __clang_major__` ferry_gcc_version=`ferry_macro __GNUC__`
  ferry_family= ferry_images= ferry_caution=
  AS_IF([test $ferry_clang_version -ge 19], [ferry_family=clang],
        [test $ferry_clang_version`ferry_macro __NVCOMPILER` = 00 && test $ferry_gcc_version -ge 12],
          [ferry_family=gcc ferry_clang_version=],
    [ferry_problem="offload needs Clang 19 or GCC 12, or newer, and $ferry_cc is neither.
Install one (on Debian: $ferry_debian_llvm), and leave CC unset;
or give this compiler's flags to --with-offload=custom."
     return 1])
  ferry_check_$ferry_family
}

# Sets ferry_cc to CC, or to the newest Clang that can build for the targets. GCC has no tuned GPU
# kernels, so it is taken unasked only where no Clang is new enough.
ferry_find_toolchain () {
  AC_MSG_CHECKING([for a compiler that can build for $ferry_targets])
  ferry_problems= ferry_has_clang=no
  for ferry_cc in ${CC:+"$CC"} `test -n "$CC" || ferry_list_clangs` gcc; do
    AS_IF([test -z "$CC"], [
      command -v $ferry_cc >/dev/null && test $ferry_cc$ferry_has_clang != gccyes || continue])
    AS_IF([ferry_check_compiler], [AC_MSG_RESULT([$ferry_cc]); return 0])
    test "$ferry_family" != clang || ferry_has_clang=yes
    test -z "$CC$ferry_family" ||
      ferry_problems=${ferry_problems:+$ferry_problems${as_nl}With $ferry_cc: }$ferry_problem
    test -z "$CC" || break
  done
  AC_MSG_RESULT([none])
  ferry_problem=${ferry_problems:-no Clang 19 or GCC 12 was found. On Debian, install \
$ferry_debian_llvm.}
  return 1
}

ferry_check_custom () {
  ferry_cc=$CC
  OFFLOAD_CFLAGS=$ferry_given_cflags OFFLOAD_LDFLAGS=${ferry_given_ldflags:-$ferry_given_cflags}
  AS_IF([test -z "$CC" || test -z "$OFFLOAD_CFLAGS"], [
    ferry_problem="name the compiler and its flags, as in CC=nvc OFFLOAD_CFLAGS=-mp=gpu"
    return 1])
  ferry_find_runtime
  ferry_first_problem=
  # Host OpenMP is turned on as by GCC and Clang, by Intel, or by NVIDIA.
  for ferry_openmp in `printf '%s\n' $OFFLOAD_CFLAGS | sed -n ['
        s/^-mp=.*/-mp/; /^-mp$/p; /^-f\{0,1\}[fiq]openmp$/p']` -fopenmp -qopenmp -mp; do
    ferry_flags="$ferry_openmp $OFFLOAD_CFLAGS $OFFLOAD_LDFLAGS"
    AS_IF([ferry_links], [
      ferry_look_for_device
      # Clang and its descendants link their offload runtime only into a program with device code.
      ferry_flags="$ferry_openmp -lomptarget"
      test `ferry_macro __clang_major__` != 0 && ferry_links && ferry_offload_libs=-lomptarget
      return 0])
    : "${ferry_first_problem:=$ferry_error}"
  done
  ferry_problem="$CC cannot link a target region with OFFLOAD_CFLAGS and OFFLOAD_LDFLAGS: \
$ferry_first_problem
config.log has the command."
  return 1
}
])
