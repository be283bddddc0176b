#!/usr/bin/env bats
# plan, exec, saved facts, and what all commands share.

load ../support/cli

KEY='.env[] | select(.name == "OMPI_MCA_orte_precondition_transports") | .value'
SAMPLE=$FP_CHECKOUT/tests/fuzz/corpus/saved/version-1.json

key_of() { fabprep plan --json "$@" | jq -r "$KEY"; }

@test "help and version" {
    run fabprep --version
    assert_line_matches '^fabprep [0-9]+\.[0-9]+\.[0-9]+'
    local command
    for command in detect plan bind doctor env exec where rules config setup; do
        run fabprep --help
        assert_line_matches "^  $command +[A-Z]"
        run fabprep "$command" --help
        assert_success
        assert_line_matches "^Usage: fabprep $command"
    done
}

@test "bad usage names the cause and exits 2" {
    local words message
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # one word each
        run fabprep $words
        assert_status 2
        assert_contains "$message"
    done <<'TABLE'
|Usage: fabprep
paln|did you mean "plan"?
plan --rnks 2|did you mean --ranks?
plan --ranks|--ranks needs a value
plan --ranks 0|from 1 to the limit of 65536
plan --ranks 1000000000|from 1 to the limit of 65536
plan --nodes two|not "two"
plan --json=yes|takes no value
plan --options shwo|did you mean "show"?
plan --sysroot /no/such|/no/such
plan --replay /no/such|cannot open /no/such
plan --save /no/such/file|cannot write /no/such/file
plan --save /dev/full|No space left
exec|exec needs a command
TABLE
}

@test "a plan explains each variable" {
    run fabprep plan --json --job 7 --step 1
    assert_success
    assert_json '[.env[] | select(.rule == "key") | .name] | join(" ")' \
        'OMPI_MCA_orte_precondition_transports FI_PSM2_UUID FI_PSM3_UUID FI_OPX_UUID'
    assert_json '[.env[] | select((.why | length) < 10 or .source == null)]' '[]'
    run fabprep plan --json --options off
    assert_json '[.env, .ranks, .findings]' '[[],[],[]]'
}

@test "inside a job the defaults are Slurm's" {
    local expected
    expected=$(key_of --job 7 --step 1)
    assert_not_equal "$expected" "$(key_of --job 7 --step 2)"
    export SLURM_JOB_ID=7 SLURM_STEP_ID=1 SLURM_STEP_NUM_NODES=3 SLURM_STEP_TASKS_PER_NODE='4(x2),3' SLURM_NODEID=2
    assert_equal "$(key_of)" "$expected"
    SLURMD_NODENAME=n3 run fabprep plan -- true
    assert_line 'Step:    7.1: 3 ranks on n3, 3 nodes in all'
}

@test "exec runs the command with its arguments, variables and exit status" {
    # shellcheck disable=SC2016 # expanded by the command
    run fabprep exec --job 7 --step 1 sh -c 'echo "$OMPI_MCA_orte_precondition_transports $1"; exit 9' sh --json
    assert_status 9
    assert_output "$(key_of --job 7 --step 1) --json"
    run -127 fabprep exec -- ./absent
    assert_contains 'cannot run ./absent'
}

@test "off takes back what an outer plan set, and no more" {
    run env -i FI_OPX_UUID=malformed "$FABPREP" exec "$FABPREP" exec --options off /usr/bin/env
    assert_count 1 '^fabprep: FI_OPX_UUID='
    assert_line FI_OPX_UUID=malformed
    assert_count 2 ''
}

@test "saved facts replay to the same plan elsewhere, and hold nothing private" {
    echo '{"env": {"SITE_WIDE": "1"}, "defaults": {"nic": "near"}}' >site.json
    FI_PSM2_UUID=bad MY_TOKEN=hunter2 SLURM_JWT=hunter2 fabprep plan --json --save facts.json --config site.json \
        --sysroot "$(make_sysroot cxi:cxi0 cxi:cxi1)" --ranks 2 --nodes 4 --options bind=spread -- true --password hunter2 >first.json
    run cat facts.json
    refute_contains hunter2
    run fabprep plan --json --replay facts.json
    assert_output "$(<first.json)"
    assert_json '[.fabric, (.env[] | select(.name == "SITE_WIDE").value), .findings[0].id]' '["slingshot","1","key-malformed"]'
    run fabprep plan --json --replay facts.json --options key=off
    assert_json "[$KEY]" '[]'
}

@test "facts of version 1 still replay, also as Windows saves them" {
    local file
    { printf '\xef\xbb\xbf// from a ticket\r\n' && sed 's/$/\r/' "$SAMPLE"; } >windows.json
    for file in "$SAMPLE" windows.json; do
        run fabprep plan --json --replay "$file"
        assert_success
        assert_json '[.fabric, .stack.mpi.version, .stack.libfabric.version, (.ranks | length)]' '["slingshot","5.0.8","2.2.0",4]'
        assert_json '.env[] | select(.name == "OMPI_MCA_opal_common_ofi_provider_include") | .value | test("^lnx")' true
    done
}

@test "other files are refused by name" {
    local file message
    echo '{"defaults": {}}' >other.json
    jq '.version = 2' "$SAMPLE" >newer.json
    jq '.facts.job.ranks = 1000000000' "$SAMPLE" >many.json
    jq 'del(.facts.node.devices[0].name)' "$SAMPLE" >nameless.json
    truncate -s 4G huge.json
    while read -r file message; do
        run fabprep plan --replay "$file.json"
        assert_status 2
        assert_contains "$message"
    done <<'TABLE'
other not facts saved by
newer of version 2
many limit of 65536
nameless "name" is missing
huge larger than the limit
TABLE
}

@test "a key in the site's variables is ignored" {
    echo '{"env": {"OMPI_MCA_orte_precondition_transports": "0123456789abcde-0123456789abcde"}}' >site.json
    run fabprep plan --json --config site.json
    assert_json "$KEY" "$(key_of)"
    assert_json '.findings[0].id' key-in-site-env
}

@test "files may come through a pipe, and --options adds up" {
    run fabprep plan --replay <(sleep .2 && cat "$SAMPLE") --options key=off --options bind=off
    assert_success
    assert_line 'Options: key=off bind=off'
}

@test "a replay has the account that the site's rules go by" {
    echo '{"rules": [{"id": "billed", "scope": "node-local", "when": {"account": "astro"}, "set": {"BILLED": "1"}, "why": "A test."}]}' >site.json
    SLURM_JOB_ID=7 SLURM_JOB_ACCOUNT=astro fabprep plan --config site.json --save facts.json >/dev/null
    run fabprep plan --json --replay facts.json
    assert_json '.env[] | select(.rule == "billed") | .name' BILLED
}
