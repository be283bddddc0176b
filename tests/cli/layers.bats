#!/usr/bin/env bats
# The folders of lib/ show the pipeline: each includes only those above it, and planning is pure.

load ../support/cli

BUILD=${FP_BUILD_DIR:-${FABPREP%/prefix/*}/build}
PURE=(facts plan place rules decide)

# What pure code may take from libc and json-c: memory, text and arithmetic.
HARMLESS='^(__)?(v?snprintf|mem[a-z]*|bcmp|str(n?(case)?cmp|c?spn|n?len|r?chr|chrnul|(case)?str|pbrk|sep|n?cpy|verscmp|to[a-z]*)|stpcpy|isoc[0-9]*_strto[a-z]*)(_chk)?$'
HARMLESS+='|^(qsort|qsort_r|bsearch|fnmatch|abort|__assert_fail|abs|malloc|calloc|realloc|free|strn?dup|strerror|tolower|toupper|inet_pton|ntohl|htonl)$'
HARMLESS+='|^json_(object|tokener)_|^__(ctype_|errno_location|stack_chk_|popcount|aarch64_)'
HARMLESS+='|^_GLOBAL_OFFSET_TABLE_$'

# impure_calls OBJECT...: what their functions reach outside the core, beyond the harmless. The linker drops all
# that they do not reach, such as the reading of files in the objects that they call into.
impure_calls() {
    local roots
    mapfile -t roots < <(nm --defined-only --extern-only "$@" | awk 'NF == 3 { print "--undefined=" $3 }')
    ((${#roots[@]})) || { echo "these objects define nothing" && return; }
    ld -r --gc-sections "${roots[@]}" -o reached.o "$@" "$BUILD/.libs/libcore.a" &&
        objdump -r reached.o | awk 'NF == 3 { sub(/[-+]0x.*/, "", $3); print $3 }' | sort -u >used &&
        nm --undefined-only reached.o | awk '{ print $2 }' | sort | comm -12 - used | { grep -Ev "$HARMLESS" || true; }
}

needs_plain_objects() {
    needs ld nm objdump
    ! grep -q 'define FP_SANITIZED' "$BUILD/config.h" || skip "a sanitizer keeps every function"
}

# objects FOLDER...: the built object of each source file, so that one which is missing fails the test.
objects() {
    local folder source
    for folder; do
        for source in "$FP_CHECKOUT/lib/$folder"/*.c; do
            echo "$BUILD/lib/$folder/.libs/$(basename "$source" .c).o"
        done
    done
}

@test "no folder includes one below it" {
    run "$FP_TOOLS/check-layers"
    assert_success
    assert_output ''
}

@test "an include that points back up, a header of Slurm and an unknown folder are each refused" {
    cp -r "$FP_CHECKOUT/lib" lib && chmod -R u+w lib
    echo '#include "gather/gather.h"' >>lib/rules/engine.c
    echo '#  include <gather/site/site.h>' >>lib/gather/stack/elf.h
    echo '#include "../show/reply.h"' >>lib/base/text.c
    echo '#include <slurm/spank.h>' >>lib/launch/key.c
    mkdir lib/misc && echo 'int x;' >lib/misc/x.c
    run "$FP_TOOLS/check-layers" lib
    assert_failure
    assert_line_matches '^lib/rules/engine.c:[0-9]+: rules includes gather/gather.h'
    assert_line_matches '^lib/gather/stack/elf.h:.* gather/site stands below'
    assert_line_matches '^lib/base/text.c:.*does not name a folder'
    assert_line_matches '^lib/launch/key.c:.*Slurm'
    assert_line_matches '^lib/misc/x.c:.*no place'
    assert_count 5 ''
}

@test "the pure folders reach no I/O, clock or random function" {
    needs_plain_objects
    # shellcheck disable=SC2046 # one word per object
    run impure_calls $(objects "${PURE[@]}")
    assert_success
    assert_output ''
}

@test "that check sees a clock, and a file that is read through another folder" {
    needs_plain_objects
    run impure_calls "$BUILD/lib/show/.libs/step_log.o" "$BUILD/lib/gather/stack/.libs/exports.o"
    assert_line time
    assert_line_matches '^(__)?read'
}
