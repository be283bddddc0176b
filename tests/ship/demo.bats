#!/usr/bin/env bats
# The README's first command.

load ../support/ship

@test "the demo runs from a fresh clone that others cannot read, and leaves nothing behind" {
    [ -e "$FP_CHECKOUT/.git" ] || skip "not a git checkout"
    mkdir -m 700 private
    git clone --quiet "file://$FP_CHECKOUT" "private/a clone"
    cd "private/a clone"
    # In a pid namespace of its own, so that whatever it left running can be listed.
    # shellcheck disable=SC2016 # expanded by the inner shell
    run unshare --pid --fork --mount-proc bash -c 'scripts/demo; status=$?; ps -e -o comm= >"$WORK/left"; exit $status' 3>&-
    rm -rf "$(bash -c '. tests/tools/common.bash && . tests/tools/stage.bash && echo "$FP_STAGE"')"
    assert_success
    assert_contains "Error obtaining unique transport key"
    assert_count 8 '^  ring n=1$'
    assert_line_matches '^  main.py imports ring, which imports mpi4py, which loads Open MPI'
    assert_line "  warning [traffic-over-tcp]"
    assert_line_matches '^  3 steps, from '
    assert_line "  ring n=2"
    assert_equal "$(xargs <"$WORK/left")" "bash ps"
    assert_equal "$(git status --porcelain --ignored)" ""
}
