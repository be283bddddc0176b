#!/usr/bin/env bats
# Summing up logs. slurm/report.bats has one that real jobs write.
load ../support/cli

# Written by jobs under the first release.
RELEASE=$FP_CHECKOUT/tests/data/step-log-v1.jsonl
COUNTS='[.steps, .skipped, .rules.key, .rules["mpi-type"], .findings.sick] | join(" ")'

# line JOB [MEMBERS]: a step's line, with MEMBERS in jq's syntax laid over it.
line() {
    jq -nc "{version: 1, time: 1798113600, event: \"step\", node: \"n1\", job: $1, step: \"0\", uid: 0, partition: \"p\",
        nodes: 2, ranks: 2, by: \"plugin\", fabric: \"infiniband\", rules: [\"key\"], findings: []} + {${2:-}}"
}

finding() { echo "findings: [{id: \"$1\", severity: \"warning\", message: \"About $1.\"}]"; }

@test "the release's lines are counted" {
    run fabprep report --json "$RELEASE"
    assert_success
    assert_json "$COUNTS" '5 0 5 3 1'
    assert_json '[.observed.steps, .observed.mpi_types.pmi2, .odd_nodes[].node, (.stale[] | .uid, .id)] | join(" ")' '1 1 n2 5 key-malformed'
    run fabprep report --job 1 "$RELEASE"
    assert_line '    --mpi=pmi2'
    assert_line_matches '^    OMPI_MCA_orte_precondition_transports=[0-9a-f-]{33}$'
}

@test "every form of the same log gives the same counts" {
    needs gzip xz zstd bzip2
    same() { assert_equal "$(fabprep report --json "$@" | jq -r "$COUNTS")" '5 0 5 3 1'; }
    for program in gzip xz zstd bzip2; do
        "$program" <"$RELEASE" >packed
        same packed
        "$program" <"$RELEASE" | same -
    done
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$RELEASE"; } | same
    iconv -f UTF-8 -t UTF-16 "$RELEASE" | same -
    { head -c 1000000 /dev/zero && head -c -1 "$RELEASE"; } | same -
    { echo '-- Boot 1f --' && sed 's/^/Dec 24 12:00:00 n1 fabprep[77]: /' "$RELEASE"; } | same -
    jq -Rc '{_PID: "77", MESSAGE: .}' "$RELEASE" | same -
    mkdir -p logs/n2
    head -n 2 "$RELEASE" >logs/5.log
    sed -n 3,4p "$RELEASE" >logs/5.log.1
    tail -n +5 "$RELEASE" | gzip >logs/n2/5.log.2.gz
    same logs logs/5.log
    echo "{\"log\": \"$PWD/logs\"}" >site.json
    same --config site.json </dev/null
}

@test "a bad file in a folder is named and passed over, and a bad operand is refused" {
    mkdir logs
    cp "$RELEASE" logs/5.log
    mkfifo logs/6.log
    ln -s . logs/loop
    gzip <"$RELEASE" | head -c 20 >logs/7.log.gz
    run fabprep report logs
    assert_success
    assert_line_matches '^5 steps, from '
    assert_line 'fabprep: logs/6.log is not a regular file'
    assert_line 'fabprep: logs/7.log.gz is damaged or cut short, says gzip'
    for words in 'logs/7.log.gz:damaged' 'absent:No such file' '/dev/zero:is a device' '--job 1x logs:no job id' \
        '--since soon logs:takes a time' '--user no-such-user logs:knows no user'; do
        # shellcheck disable=SC2086 # several words
        run fabprep report ${words%:*}
        assert_status 2
        assert_contains "${words#*:}"
    done
}

@test "forged lines are skipped and counted, and their text stays text" {
    {
        line 1 'rules: "key"' && line '"1"' && line -1 && line 1.5 && line 1 'version: 99' && line 1 'event: "party"'
        line 1 'findings: [{}]' && line 1 'rules: [7]' && line 1 | head -c 60 && echo
        printf '%s\n' 'plain words' '{}' "$(line 1) and more" "[$(line 1)]" "{\"a\":$(printf '[%.0s' {1..5000})"
        head -c 600000 /dev/zero | tr '\0' x && line 1
        line 2 'rules: ["%n\u001b[2J\nx", "key", "key"], stack: {program: "a\u009b\u0000\ud83d\ude00"}, later: [{a: 1.5}]'
    } >log
    run fabprep report --json log
    assert_json '[.steps, .skipped, .rules.key] | join(" ")' '1 15 1'
    run fabprep report --job 2 log
    assert_line '        1  %n?[2J?x'
    assert_contains 'root: a???😀'
    assert_line_matches '^Skipped 15 bad lines'
}

@test "a job, an array, its task, a step, a user and a time are picked out" {
    {
        line 10 && line 10 'step: "batch"' && line 100 'uid: 4242, time: 1798200000'
        line 21 'array_job: 20, array_task: 0' && line 20 'array_job: 20, array_task: 1'
    } >log
    for case in '--job 10=2' '--job 10.batch=1' '--job 20=2' '--job 20_0=1' '--job 21=1' '--job 20_2=0' '--job 10,100=3' \
        '--user root=4' '--user 4242=1' '--since @1798113601=1' '--since 2026-12-24T12:00Z=5' '--user root --job 100=0'; do
        # shellcheck disable=SC2086 # several words
        assert_equal "$case $(fabprep report --json ${case%=*} log | jq -r '"\(.steps) \(.events | length)"')" \
            "$case ${case#*=} $([[ $case == --since* ]] && echo 0 || echo "${case#*=}")"
    done
}

@test "a finding counts once for a step, however many nodes tell it, and once for each mpirun" {
    {
        line 1 "event: \"node\", node: \"n2\", $(finding a)" && line 1 "$(finding a)" && line 1 "event: \"node\", node: \"n3\", $(finding a)"
        line 1 "event: \"node\", node: \"n2\", restarts: 1, $(finding a)"
        line 2 "by: \"agent\", step: \"batch\", $(finding b)" && line 2 "by: \"agent\", step: \"batch\", $(finding b)"
        line 3 'event: "failure", cause: "It broke."' && line 3 'event: "failure", node: "n2", cause: "It broke."'
        line null "event: \"health\", node: \"n4\", $(finding health-ports)"
    } >log
    run fabprep report --json log
    assert_json '[.steps, .failures, .findings.a, .findings.b, (.findings | length)] | join(" ")' '3 1 2 2 2'
    run fabprep report log
    assert_line '  n2,n3: [a] About a.'
    assert_line '  n1,n2: [failure] It broke.'
    assert_line '  n4: [health-ports] About health-ports.'
}

@test "stale settings go by user and program, and odd nodes by their peers" {
    stack() { echo "stack: {program: \"/app\", mpi: \"openmpi\", mpi_version: \"5.0.8\", libfabric: \"$1\"}"; }
    {
        for node in 1 2 3; do line "$node" "node: \"n$node\", $(stack 2.2)"; done
        line 4 "uid: 4242, rules: [\"lnx-include-outdated\"], $(finding lnx-include-outdated), $(stack 2.0)"
        line 5 "node: \"n4\", $(stack 1.22)"
        line 6 'node: "n3", fabric: "ethernet", time: 1798113700'
        line 7 'node: "n2", fabric: "ethernet", time: 1798113500'
        line 8 'node: "n9", fabric: "ethernet", partition: "small"'
    } >log
    run fabprep report log
    assert_line_matches '^ +1  4242 +/app \[lnx-include-outdated\], last 2026-12-2'
    assert_line '  n3: ethernet, where its peers in partition p have infiniband'
    assert_line '  n4: /app loads openmpi 5.0.8, libfabric 1.22; on its peers openmpi 5.0.8, libfabric 2.2'
    assert_count 2 '^  n[0-9]'
}

@test "a flood of made-up ids does not crowd out the real ones" {
    { seq 40000 | sed 's/.*/{"version":1,"time":1,"event":"step","job":&,"uid":0,"rules":["forged-&"]}/' &&
        line 1 'rules: ["lnx-links"], mpi_type: "pmix"'; } >log
    run fabprep report --json --user root log
    assert_json '[.steps, .overflowed, .rules["lnx-links"], .rules["mpi-type"], (.events | length), .events[-1].job] | join(" ")' '40001 true 1 1 500 1'
}
