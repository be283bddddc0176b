#!/usr/bin/env bats
# `exec` and `env` stand before a program, which runs whatever happens to planning.
# shellcheck disable=SC2016 # the commands expand these

load ../support/cli

KEY='echo "ran $OMPI_MCA_orte_precondition_transports"'

@test "with a broken configuration, exec runs the program with its key and one warning" {
    echo '{"defualts": {}}' >site.json
    run fabprep exec --job 7 --step 1 sh -c "$KEY"
    local planned=$output
    run fabprep exec --config site.json --job 7 --step 1 sh -c "$KEY; exit 9"
    assert_status 9
    assert_line "$planned"
    assert_count 1 '^fabprep: cannot plan.*site.json:1.*defaults'
    assert_count 2 ''
    run fabprep config --config site.json
    assert_status 2
}

@test "off is silent then, and strict stops the program" {
    echo '{' >site.json
    run fabprep exec --config site.json --options off sh -c "$KEY"
    assert_success
    assert_output 'ran '
    FABPREP_OPTIONS=strict run fabprep exec --config site.json sh -c "$KEY"
    assert_status 1
    assert_count 1 '`strict` stops it'
    assert_count 1 ''
}

@test "a rank then keeps its launcher's key, and each launcher has its own" {
    echo '{' >site.json
    printf '#!/bin/sh\n%s\n"%s" exec --config site.json sh -c '\''%s'\''\n' "$KEY" "$FABPREP" "$KEY" >mpirun
    chmod +x mpirun
    launch() { SLURM_JOB_ID=7 fabprep exec --config site.json ./mpirun 2>/dev/null; }
    run eval 'launch; launch'
    assert_equal "$(uniq -c <<<"$output" | awk '{ print $1, length($3) }' | xargs)" '2 33 2 33'
}

@test "env then prints the key alone" {
    echo '{' >site.json
    run fabprep env --config site.json
    assert_success
    assert_count 5 '^export '
    assert_count 1 '^fabprep: cannot plan'
    run fabprep env --config site.json --options strict
    assert_status 1
    refute_contains export
}

@test "planning that crashes or hangs does not keep the program from running" {
    needs gcc
    # Stands in for a fault below the planner, such as a file system that does not answer.
    cat >fault.c <<'EOF'
#include <signal.h>
#include <stdlib.h>
int scandir(void) { return raise(atoi(getenv("SIGNAL"))); }
int scandir64(void) { return scandir(); }
EOF
    gcc -shared -fPIC -o fault.so fault.c
    local signal
    for signal in KILL STOP; do
        run env "LD_PRELOAD=$PWD/fault.so" ASAN_OPTIONS=verify_asan_link_order=0 "SIGNAL=$(kill -l $signal)" \
            "$FABPREP" exec sh -c "$KEY"
        assert_success
        assert_count 1 '^fabprep: cannot plan.*(killed by signal|did not finish)'
        assert_count 1 '^ran .{33}$'
    done
}

@test "the user's own bad input is still refused" {
    local flag
    for flag in --options=shwo --ranks=0 --sysroot=/no/such --replay=/no/such; do
        run fabprep exec "$flag" echo ran
        assert_status 2
        refute_line_matches '^ran'
    done
}
