# shellcheck shell=sh
# For tests that are scripts: . "$top_srcdir/tests/support/script.sh"
set -eu
unset LD_PRELOAD # compilers need no strict device; tests/run brings it back for a program
export LC_ALL=C

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    printf 'FAILED: %s\n' "$*" >&2
    exit 1
}

skip() {
    printf 'skipped: %s\n' "$*"
    exit 77
}

# Skips the test if the output in a file says that the device has no maths library.
skip_without_maths() {
    grep -q 'FERRY_DEVICE_MATHS 0' "${top_builddir:?}/config.h" || return 0
    ! grep -q 'the formula has a maths function' "$1" || skip 'the device has no maths library'
}

# Prints what configure substituted for a variable.
setting() {
    sed -n "s/^$1 = *//p" "${top_builddir:?}/Makefile"
}

# Sets library to the built libferry, for tests that read it with ELF tools.
require_elf_library() {
    library=${top_builddir:?}/.libs/libferry.so
    [ -f "$library" ] || skip 'the library is not an ELF file'
}

shares_host_memory() {
    [ -n "${FERRY_TEST_SHARED_MEMORY-}" ]
}
