# shellcheck shell=bash
# The stages of .ci/run whose compilers come from Debian sid. They are unpacked into a folder, and
# what they build runs there too. Last comes the rehearsal of tools/gpu-pack.
# shellcheck disable=SC2154,SC2317 # .ci/run has the variables, and calls the stages by name

sid=${SID_ROOT:-$top/build-ci/sid}

in_sid() {
    "$top/tools/debian-root" run "$sid" "$@"
}

# Ends the stage, which has then not failed.
cannot_be_had() {
    not_checked "the stage $stage: $*"
    exit 0
}

# fetch ARGUMENT...: tools/debian-root. Only its status 69 is the mirror's fault.
fetch() {
    local status=0
    tools/debian-root "$1" "$sid" "${@:2}" || status=$?
    ((status != 69)) || cannot_be_had 'the packages of sid cannot be fetched'
    return $status
}

# from_sid VERSION PACKAGE...: unpacks the packages, with @ for the version. When sid has dropped
# that version, it takes the newest that has them all. Sets `version`.
from_sid() {
    [[ -e $scratch/sid-is-open ]] || fetch open sid
    touch "$scratch/sid-is-open"
    local wanted=$1
    shift
    for version in "$wanted" $(seq $((wanted + 12)) -1 $((wanted + 1))); do
        tools/debian-root has "$sid" "${@//@/$version}" || continue
        [[ $version == "$wanted" ]] || echo "sid no longer has version $wanted: taking $version"
        fetch add binutils libc6-dev libcmocka-dev pkgconf tar xz-utils "${@//@/$version}"
        return
    done
    cannot_be_had "sid has no version from $wanted on of: $*"
}

# As configure_in. Autoconf and Automake stay those of the system.
configure_in_sid() {
    in_sid bash -c '. tools/common.sh && configure_in "$@"' - "$@" "${alone[@]}" "${quick[@]}" \
        "${narrow[@]}"
}

sid_llvm=(clang-@ clang-tools-@ lld-@ llvm-@ libomp-@-dev liboffload-@-dev)

# The suite on LLVM 21's CPU device.
stage_llvm21() {
    from_sid 21 "${sid_llvm[@]}"
    configure_in_sid build-ci/llvm21 CC="clang-$version" --with-offload=cpu --with-cmocka --disable-fortran \
        "$by_lld"
    in_sid make -C build-ci/llvm21
    in_sid make -C build-ci/llvm21 check-only T=/ EXCEPT="$run_elsewhere"
}

# They lie among the sources, where sid's programs can see them.
cuda13_tools() {
    export EMULATOR_CUDA=$top/build-ci/cuda13
    install_cuda 13.0 "$EMULATOR_CUDA" || cannot_be_had "CUDA 13's tools cannot be fetched"
}

# What the newer compilers emulate. The gpu and gcc-gpu stages run the rest too.
short_emulation='tests/gpu/ tests/kernels/ test_copies test_elementwise test_indexed test_plain test_language saxpy'

llvm21_gpus=(sm_90 sm_100 gfx90a gfx942)

# CFLAGS is -Og, which the kernels must not suffer from.
llvm21_gpu_build() {
    from_sid 21 "${sid_llvm[@]}" flang-@ rocm-device-libs-@
    [[ -n $(find "$sid/usr/lib/llvm-$version" -name libompdevice.a) ]] ||
        cannot_be_had "sid's LLVM $version comes with no OpenMP runtime for GPUs"
    cuda13_tools
    local quick=("${quick[@]}" CFLAGS=-Og)
    configure_in_sid build-ci/llvm21-gpu CC="clang-$version" FC="flang-$version" FCFLAGS=-O0 \
        --with-offload="${llvm21_gpus[*]}" --with-cuda="$EMULATOR_CUDA" --with-cmocka \
        --prefix="$top/build-ci/llvm21-gpu/prefix"
}

# One library for four GPUs, with CUDA 13. It is built, inspected and emulated.
stage_llvm21-gpu() {
    llvm21_gpu_build
    in_sid make -C build-ci/llvm21-gpu check-kernels
    in_sid make -C build-ci/llvm21-gpu check-only T='no-vendor-calls exports ferry-info amd-code'
    in_sid make -C build-ci/llvm21-gpu check-launches
    in_sid make -C build-ci/llvm21-gpu check-emulated T="$short_emulation"
}

# Against that library, installed: flang's own target loops, and a C kernel that needs libm.
stage_flang() {
    llvm21_gpu_build
    install_from build-ci/llvm21-gpu in_sid >/dev/null
    in_sid make -C build-ci/llvm21-gpu examples/fortran/saxpy
    in_sid tests/install/link-for-gpus build-ci/llvm21-gpu/prefix
}

# GCC 15's library and examples for both makes of GPU. NVIDIA's code is emulated, with CUDA 13.
stage_gcc15() {
    from_sid 15 gcc-@ gfortran-@ gcc-@-offload-nvptx gcc-@-offload-amdgcn
    configure_in_sid build-ci/gcc15 CC="gcc-$version" FC="gfortran-$version" FCFLAGS=-O1 \
        --with-offload=nvidia:sm_80,amd:gfx90a --with-cmocka
    in_sid make -C build-ci/gcc15 check-only \
        T='no-vendor-calls exports target-regions one-runtime no-image ferry-info amd-lanes'
    cuda13_tools
    in_sid make -C build-ci/gcc15 check-emulated T="$short_emulation"
}

# rehearse_pack BUILD: packs a build for the CPU device, and runs a little of it as on a GPU machine.
# The quickest compression also gives the largest pack. The build must be without OpenBLAS, as
# gpu-pack's own is: that would add 8 MiB.
rehearse_pack() {
    local pack
    pack=$(mktemp -d "$scratch/pack-XXXX")
    XZ_OPT='-T0 -0' "$top/tools/gpu-pack" --build "$1" "$pack"
    GPU_RUN_TESTS='saxpy|test_mapping' "$pack/run" "$pack/results" tests table overlap >"$pack/log" ||
        { cat "$pack/log"; false; }
    # The other machine has neither the build nor the runtime.
    awk '$1 ~ /^lib(ferry|g?omp|LLVM)/ { seen++; if ($3 !~ "/(programs/lib|runtime)/") stray = stray $0 }
         END { if (stray || seen < 2) { print "not from the pack:" stray; exit 1 } }' "$pack/results/machine.txt"
    rm -rf "$pack"
}
