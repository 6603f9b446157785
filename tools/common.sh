# shellcheck shell=sh
# What tools/check, tools/quickstart and .ci/run share. They run in the top of the source tree.

# shellcheck disable=SC2034
{
    jobs=$(getconf _NPROCESSORS_ONLN)
    build_packages='gcc libc6-dev make autoconf automake libtool pkg-config libcmocka-dev'
    llvm_packages='clang-19 clang-tools-19 lld-19 llvm-19 libomp-19-dev'
}

# Installs those of the named Debian packages that are missing.
install_packages() {
    missing=
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing"
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -qq
    [ "$(id -u)" = 0 ] || set -- sudo "$@"
    "$@" update
    # shellcheck disable=SC2086
    "$@" install -y --no-install-recommends $missing >/dev/null
}

# install_cuda VERSION FOLDER fetches the CUDA tools that Clang needs, unless they are there.
install_cuda() {
    [ -x "$2/bin/ptxas" ] ||
        micromamba create -qy -p "$2" -c conda-forge cuda-nvcc-tools="$1" cuda-nvdisasm || return
    mkdir -p "$2/include"
    # Without it, Clang takes the toolkit for the newest that it knows.
    [ -f "$2/include/cuda.h" ] ||
        echo "#define CUDA_VERSION $((${1%.*} * 1000 + ${1#*.} * 10))" >"$2/include/cuda.h"
}

# configure_in FOLDER [OPTION...] configures a build there, unless it has just these options.
configure_in() (
    top=$PWD folder=$1
    shift
    if [ -f config.status ]; then
        echo "The source tree is configured in place: use make there, or run 'make distclean'." >&2
        exit 1
    fi
    [ -f configure ] || autoreconf -i || exit
    mkdir -p "$folder" && cd "$folder" || exit
    if [ -f Makefile ]; then
        [ "$(cat options 2>/dev/null)" != "$*" ] || exit 0
        make -s clean
    fi
    rm -f options
    "$top/configure" --quiet "$@" && printf '%s\n' "$*" >options
)

# configure_with_device FOLDER [OPTION...] prefers a CPU device to the host. An option
# --with-offload overrides both.
configure_with_device() {
    folder=$1
    shift
    case $PWD in *' '*) echo "Ferry cannot be built in '$PWD', which has a space." >&2; return 1 ;; esac
    case " $* " in
    *' --with-offload'* | *' --without-offload '* | *' --disable-openmp '*) configure_in "$folder" "$@" ;;
    *)
        configure_in "$folder" --with-offload=cpu "$@" || {
            echo 'There is no CPU device: building for the host only.' >&2
            configure_in "$folder" --with-offload=host "$@"
        } ;;
    esac
}
