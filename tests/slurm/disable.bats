#!/usr/bin/env bats
# A finding that the site has disabled is not printed or logged, and stops nothing.

load ../support/slurm
load site

@test "srun's notice can be disabled, and strict then lets the step run" {
    run on_cluster --mpi mpich --plugin-args "config=$WORK/site.json" <<'EOF'
echo '{"mpi_types": ["pmix"]}' >site.json
srun -N2 --fabprep=strict ./ring 2>notice || echo refused
grep -c 'this Slurm offers only' notice
echo '{"mpi_types": ["pmix"], "disable": ["no-common-pmi"]}' >site.json
srun -N2 --fabprep=strict ./ring
EOF
    assert_success
    assert_output $'refused\n1\nring n=1\nring n=1'
}

@test "the health check passes over a disabled fault" {
    only_on debian13
    run on_cluster <<'EOF'
check() { "$FP_PREFIX/libexec/fabprep/health-check" --config site.json || echo "status $?"; }
echo '{"log": "off", "expect": {"fabric": "slingshot"}}' >site.json
check
echo '{"log": "off", "expect": {"fabric": "slingshot"}, "disable": ["health-fabric"]}' >site.json
check
EOF
    assert_success
    assert_output $'fabprep: no slingshot card was found\nstatus 1'
}

@test "disabled findings leave the log and the Prolog's output" {
    only_on debian13
    configure '"disable": []'
    run on_toolkit --root --no-plugin --cards 'opa:hfi1_0:down' <<'EOF'
launch() {
    on_node n1 env -i SLURMD_NODENAME=n1 "$LIBEXEC/prolog"
    as_user env FI_PSM2_UUID=bad srun -N1 true
    logged '.findings[]?.id | select(. == "key-malformed")'
    rm log/*.log
}
launch
echo disabled
sed -i 's/\[\]/["health-idle-card", "key-malformed"]/' etc/fabprep.json
launch
EOF
    assert_success
    assert_output $'fabprep: the omni-path card hfi1_0 has no active port\nkey-malformed\ndisabled'
}
