#!/usr/bin/env bats
# A site can disable or replace any finding, whether a rule or C code makes it.

load ../support/cli

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    echo '{}' >site.json
}

# comes_and_goes ID COMMAND...: the command reports ID, unless site.json disables it.
comes_and_goes() {
    echo '{}' >site.json
    run "${@:2}"
    assert_contains "\"$1\""
    echo "{\"disable\": [\"$1\"]}" >site.json
    run "${@:2}"
    assert_contains '"findings"'
    refute_contains "\"$1\""
}

doctor() { fabprep doctor --json --config site.json --sysroot "$(make_sysroot ib:mlx5_0:down ether:eth0)" "$@"; }

@test "every id that C code reports is listed, and no other" {
    local files
    mapfile -t files < <(grep -rlE --include='*.c' 'fp_(plan|doctor)_report\(|fp_plan_add_finding\(' \
        "$FP_CHECKOUT"/{lib,cli,planner,prolog,spank})
    run fabprep rules --json
    # Any text in the shape of an id counts, but for the name of a trait.
    assert_equal "$(jq -r '.rules[] | select(.kind == "checks") | .id' <<<"$output" | sort)" \
        "$(grep -ohE '"[a-z0-9]+(-[a-z0-9]+)+"|fp_finding\)\{(\.id = )?"[^"]+"' "${files[@]}" | cut -d'"' -f2 |
            grep -vx unseen-script | sort -u)"
    run fabprep rules tmpdir-full
    assert_line_matches '^  why +The temporary folder'
    assert_line_matches '^  source +https://'
}

@test "findings on keys and placement can be disabled" {
    local plan=(fabprep plan --json --config site.json --step 0 --ranks 1)
    FI_PSM2_UUID=bad comes_and_goes key-malformed "${plan[@]}"
    OMP_NUM_THREADS=4000 comes_and_goes threads-outnumber-cpus fabprep bind --json --config site.json
    FABPREP_OPTIONS=bind=ppr:1:core:pe=4000 comes_and_goes map-does-not-fit "${plan[@]}"
}

@test "doctor's findings can be disabled, those of rules and those of C code" {
    comes_and_goes port-down doctor
    comes_and_goes program-not-found doctor -- ./missing
    FABPREP_OPTIONS=off comes_and_goes fabprep-off doctor
    TMPDIR=$PWD/missing comes_and_goes tmpdir-unusable fabprep doctor --json --config site.json
}

@test "setup's findings can be disabled, also those made before the configuration is read" {
    echo "PlugStackConfig=$PWD/plugstack.conf" >slurm.conf
    echo "required $PWD/fabprep.so config=$PWD/site.json" >plugstack.conf
    comes_and_goes setup-required fabprep setup --json --slurm-conf slurm.conf
}

@test "a site's rule replaces a finding of C code, or a rule of another stage" {
    cat >site.json <<'EOF'
{"rules": [
  {"id": "tmpdir-unusable", "when": {"env.TMPDIR": true}, "message": "Ours.", "why": "Ours."},
  {"id": "program-not-found", "scope": "node-local", "set": {"OURS": "1"}, "why": "Ours."}]}
EOF
    TMPDIR=$PWD/missing run fabprep doctor --json --config site.json -- ./missing
    assert_json '[.findings[] | select(.id | test("^(tmpdir|program)-")) | .message]' '["Ours."]'
    run fabprep plan --json --config site.json
    assert_json '[.env[] | select(.name == "OURS") | .rule]' '["program-not-found"]'
    run fabprep rules --json --config site.json
    assert_json '[.rules[] | select(.id | IN("tmpdir-unusable", "program-not-found")) | .why]' '["Ours.","Ours."]'
}

@test "the manual's rule reports on each port, in the words of its cases" {
    # shellcheck disable=SC2016 # Markdown
    sed -n '/^```jsonc/,/^```$/{/^```/!p}' "$FP_CHECKOUT/docs/rules.md" | jq '{rules: [.]}' >site.json
    run fabprep doctor --json --config site.json --sysroot "$(make_sysroot ib:mlx5_0:down ib:mlx5_1 ib:mlx5_2:down)"
    assert_json '[.findings[] | select(.id == "site-dead-port") | "\(.message[:6]) \(.fix)"]' '["mlx5_0 Call us.","mlx5_2 Call us."]'
}

@test "a faulty stage, subject or case is refused" {
    local members cause
    while IFS='|' read -r members cause; do
        echo "{\"rules\": [{\"id\": \"a\", \"why\": \"b\", \"when\": {}, $members}]}" >site.json
        run fabprep rules --config site.json
        assert_status 2
        assert_contains "$cause"
    done <<'EOF'
"message": "c", "stage": "docter"|did you mean "doctor"?
"message": "c", "stage": "code"|never runs
"message": "c", "each": "ports"|did you mean "port"?
"message": "${card}"|only in a rule with "each"
"scope": "node-local", "set": {"A": "1"}, "stage": "doctor"|sets variables
"scope": "node-local", "set": {"A": "1"}, "each": "card"|sets variables
"message": "${text.a}"|no case of this rule gives "text.a"
"message": "c", "cases": [{"text.a": "${text.a}"}]|only in "message" and "fix"
"message": "c", "cases": [{"when": {"text.a": true}, "text.a": "d"}]|only in "message" and "fix"
"message": "c", "cases": [{"mesage": "d"}]|did you mean "message"?
"message": "c", "cases": [{"severity": "eror"}]|did you mean "error"?
"message": "c", "cases": [1]|stands in braces
EOF
}
