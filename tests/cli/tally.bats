#!/usr/bin/env bats
# The total that scripts/test prints.

load ../support/cli

@test "a test that ran on two builds counts once, and fails if it failed on either" {
    printf '%s\n' '# suite debian12 tests/slurm/a.bats' 'ok 1 both in 5ms' 'ok 2 breaks in 1ms' \
        'ok 3 newer in 1ms # skip other release' 'ok 4 long in 1ms # skip only with --full' >1.tap
    printf '%s\n' '# suite debian13 tests/slurm/a.bats' 'ok 1 both in 70ms' 'not ok 2 breaks in 9ms' \
        '# why' 'ok 3 newer in 2ms' >2.tap
    printf '%s\n' '# suite debian12 tests/cli/b.bats' 'ok 1 both in 5ms' >3.tap
    run "$FP_TOOLS/tally" 1.tap 2.tap 3.tap
    assert_failure
    assert_output 'Distinct tests that ran: 4
      1 of tests/cli, on Debian 12 (Slurm 22.05)
      2 of tests/slurm, on Debian 12 (Slurm 22.05) and Debian 13 (Slurm 24.11)
      1 of tests/slurm, on Debian 13 (Slurm 24.11)
      1 skipped: only with --full
3 passed, 1 failed'
    run "$FP_TOOLS/tally" 1.tap 3.tap
    assert_success
}
