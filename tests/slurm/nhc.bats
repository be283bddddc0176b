#!/usr/bin/env bats
# The health check under LBNL NHC, which drains a node whose check fails and resumes one whose check passes.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load site

HEALTH_CHECK=$FP_PREFIX/libexec/fabprep/health-check

# Node n2 has a dead card. `expect TEXT` rewrites the configuration.
on_sick_site() {
    { echo 'expect() { echo "{\"expect\": {$1}}" >etc/fabprep.json; }' && cat; } |
        on_site --root --may-drain --cards-n1 opa:hfi1_0 --cards-n2 opa:hfi1_0:down
}

@test "where it cannot judge, the check fails only for a node that NHC would otherwise resume" {
    run on_sick_site <<'EOF'
verdict() { on_node n2 env NHC_RM=slurm "$LIBEXEC/health-check" 2>/dev/null && echo "$1: passes" || echo "$1: fails"; }
verdicts() {
    expect "\"fabr'ik\": \"omni-path\"" && verdict "$1, typo"
    touch etc/disabled
    expect '"fabric": "omni-path"' && verdict "$1, switched off"
    expect '' && verdict "$1, switched off and mended"
    rm etc/disabled
}
verdicts 'in service'
scontrol update NodeName=n2 State=DRAIN Reason='NHC: some check' && verdicts "NHC's"
scontrol update NodeName=n2 State=DRAIN Reason='ours' && verdicts "an admin's"
EOF
    assert_success
    assert_count 6 "^(in service|an admin's), .*: passes$"
    assert_equal "$(sed -n "s/^NHC's, //p" <<<"$output" | paste -sd ,)" 'typo: fails,switched off: fails,switched off and mended: passes'
    # NHC takes any line on standard output for a fault, and hands it to a shell in single quotes.
    assert_line_matches "^fabprep: not checked, so not resumed: [^']*fabr.ik[^']*$"
    assert_line_matches '^fabprep: no omni-path port is active'
    assert_count 2 '^fabprep: '
}

@test "where scontrol gives no answer, the check asks for the node's reason as NHC does" {
    run on_sick_site <<'EOF'
verdict() { on_node n2 env NHC_RM=slurm HOSTNAME=n2 "${@:2}" "$LIBEXEC/health-check" >/dev/null 2>&1 && echo "$1: passes" || echo "$1: fails"; }
expect '"fabrik": "omni-path"'
verdict 'in service' SLURMD_NODENAME=unknown
scontrol update NodeName=n2 State=DRAIN Reason='NHC: some check'
verdict 'another name' SLURMD_NODENAME=unknown
sinfo=$(command -v sinfo)
for scontrol in /usr/bin/scontrol ${FP_SLURM_PREFIX:+"$FP_SLURM_PREFIX/bin/scontrol"}; do
    on_node n2 mount --bind /dev/null "$scontrol"
done
verdict 'own prefix' PATH=/nowhere SLURM_SINFO="$sinfo"
EOF
    assert_success
    assert_output $'in service: passes\nanother name: fails\nown prefix: fails'
}

@test "with the manual's line, NHC itself drains with the reason, and resumes only a mended node" {
    [ -n "${FP_NHC:-}" ] || full_only
    [ -x "${FP_NHC:-}/nhc" ] || skip "NHC is in no package: set FP_NHC to the folder of its source"
    cp -r "$FP_NHC" nhc
    chmod +x nhc/helpers/*
    grep '^\* || ' "$FP_PREFIX/share/man/man8/spank-fabprep.8" >nhc.conf
    grep -qF "$HEALTH_CHECK" nhc.conf
    run on_sick_site <<'EOF'
check() {
    for node in n1 n2; do
        on_node $node "$WORK/nhc/nhc" -c "$WORK/nhc.conf" -l "$WORK/nhc.log" NHC_RM=slurm INCDIR="$WORK/nhc/scripts" \
            HELPERDIR="$WORK/nhc/helpers" SLURM_CONF="$SLURM_CONF" >/dev/null 2>&1 || true
    done
    echo "$1: $(sinfo -hR -o '%N %E')"
}
expect '"fabrik": "omni-path"' && check 'typo in service'
expect '"fabric": "omni-path"' && check fault
expect "\"fabr'ik\": \"omni-path\"" && check typo
touch etc/disabled
expect '"fabric": "omni-path"' && check 'switched off'
rm etc/disabled
expect '' && check mended
EOF
    assert_success
    assert_line 'typo in service: '
    assert_count 2 '^(fault|switched off): n2 NHC: check_cmd_output: +fabprep: no omni-path port is active \(hfi1_0 port 1: '
    assert_line_matches '^typo: n2 NHC: check_cmd_output: +fabprep: not checked, so not resumed: .*fabr.ik'
    assert_line 'mended: '
    assert_count 5 .
}
