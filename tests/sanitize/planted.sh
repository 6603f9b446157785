# shellcheck shell=sh
# For the tests of ferry-sanitize, which set program and source before they call planted.
. "${top_srcdir:?}/tests/support/script.sh"
unset FERRY_SANITIZE
sanitize=${top_builddir:?}/programs/sanitize/ferry-sanitize
[ "$(setting SANITIZER)" = no ] || skip "this build's own sanitizer would stop the planted mistakes"
said=$scratch/said
# shellcheck disable=SC3045 # every sh of Linux has it
ulimit -c 0

# run [OPTION...] PROGRAM [ARGUMENT...] sets status, and leaves all output in $said.
run() {
    status=0
    "$sanitize" "$@" >"$said" 2>&1 || status=$?
}

says() {
    grep -q -F -e "$1" "$said" || { cat "$said"; fail "it does not say: $1"; }
}

is_silent() {
    if [ "$status" != 0 ] || grep -E -q '^ferry-sanitize.*: (error|warning)' "$said"; then
        cat "$said"
        fail "$*: a false alarm, or the status $status"
    fi
}

# names CASE: the report has each line of the source that is marked for it, unless this build had
# to leave the case out.
names() {
    [ -s "$said" ] || return 0
    grep -n -E "(/\*|!) in $1( \*/)?\$" "${source:?}" | cut -d: -f1 >"$scratch/lines"
    while read -r line; do
        says "${source##*/}:$line in "
    done <"$scratch/lines"
}

# planted NEED KIND CASE [WORDS...]: NEED is a CPU device, one whose mappings have copies, memory on
# the host, or nothing.
planted() {
    : >"$said"
    case $1:$FERRY_TARGETS in
    copies:cpu) ! shares_host_memory || return 0 ;;
    nothing:* | *:cpu | memory:host) ;;
    *) return ;;
    esac
    kind=$2 name=$3
    shift 3
    run "${program:?}" "$name" mended
    is_silent "$name, mended"

    run "$program" "$name"
    cat "$said"
    [ "$(grep -c 'To mend it: ' "$said")" = 1 ] || fail "$name has not exactly one report"
    if [ "$kind" = leak ]; then
        says "warning [$kind]: "
        [ "$status" = 0 ] || fail "$name: a warning changed the status to $status"
    else
        says "error [$kind]: "
        [ "$status" != 0 ] || fail "$name: the status is 0"
    fi
    names "$name"
    for words; do
        says "$words"
        [ "$words" != '"psi"' ] || names all
    done
}
