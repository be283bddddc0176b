# For tests of what a command loads, on small files that they build: `load ../support/stack`.
# shellcheck shell=bash

# shellcheck source=tests/support/cli.bash
. "$(dirname "${BASH_SOURCE[0]}")/cli.bash"

setup() {
    needs cc jq
    cd -P "$BATS_TEST_TMPDIR" || return
    export HOME=$PWD/home
    # shellcheck disable=SC2086 # one word per name
    unset LD_LIBRARY_PATH VIRTUAL_ENV ${!PYTHON@} ${!CONDA_@} ${!MAMBA_@} ${!APPTAINER@}
}

# library PATH [C-SOURCE [LINKER-ARG...]]: with its soname, such as libmpi.so.12, as a link to it.
library() {
    local soname
    soname=$(basename "$1" | sed -E 's/(\.so\.[0-9]+)\..*/\1/')
    mkdir -p "${1%/*}"
    cc -shared -fPIC -nostdlib -o "$1" -xc - -xnone -Wl,--no-as-needed,-soname,"$soname" "${@:3}" <<<"${2:-}"
    [ "$soname" = "${1##*/}" ] || ln -sf "${1##*/}" "${1%/*}/$soname"
}

# program PATH [LINKER-ARG...]
program() {
    cc -o "$1" -xc - -xnone -Wl,--no-as-needed,--allow-shlib-undefined "${@:2}" <<<'int main(void) { return 0; }' 2>/dev/null
}

# stack COMMAND...: leaves the command's stack, as JSON, in $output.
stack() {
    rm -f facts.json
    timeout 20 fabprep plan --save facts.json -- "$@" >plan.out 2>&1 || [ $? = 1 ] || fail "$(cat plan.out)"
    output=$(jq -c .facts.stack facts.json) status=0
}

assert_traits() { assert_json '.traits // [] | sort | join(" ")' "$1"; }

mpich_program() {
    library mpich/lib/libmpi.so.12.4.1
    program app mpich/lib/libmpi.so.12 -Wl,-rpath,"$PWD/mpich/lib"
}

# assert_seen WHAT COMMAND...: WHAT is the MPI of one world, "farm" if its tasks stay apart, or "nothing".
assert_seen() {
    stack "${@:2}"
    [ "$(jq -r 'if .doubt then "farm" else .mpi // "unknown" | sub("unknown"; "nothing") end' <<<"$output")" = "$1" ] ||
        fail "not $1: ${*:2}" "$output"
}

# script PATH LINE...
script() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}
