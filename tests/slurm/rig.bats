#!/usr/bin/env bats
# The rig itself: the other tests prove something only if it does what it says.

load ../support/slurm

@test "the cluster runs this release's Slurm, on two nodes, for an unprivileged user" {
    run on_cluster --no-plugin <<'SCRIPT'
srun -N2 bash -c 'echo "$(hostname) $(id -un)"'
srun --version | grep -oE '[0-9]+\.[0-9]+'
batch --wrap 'echo batch'
SCRIPT
    assert_success
    assert_sorted_output "n1 games" "n2 games" "$FP_SLURM" batch
}

@test "nodes can differ in cards, CPUs and set-up" {
    # shellcheck disable=SC2016 # expanded on the node
    run on_cluster --no-plugin --cards-n1 opa:hfi1_0 --cards-n2 ib:mlx5_0 --cpus 4,2 \
        --node-setup 'ip link add "br-$NODE" type bridge' <<'SCRIPT'
srun -N2 --exclusive bash -c 'echo $(hostname) $SLURM_CPUS_ON_NODE $(ls /sys/class/infiniband /sys/class/net | grep -E "_0|br-")'
SCRIPT
    assert_success
    assert_sorted_output "n1 4 hfi1_0 br-n1" "n2 2 mlx5_0 br-n2"
}

@test "clusters do not share /tmp with this machine" {
    run on_cluster --no-plugin <<<"srun touch /tmp/fabprep-rig-${FP_TEST_DIR##*/}"
    assert_success
    [ ! -e "/tmp/fabprep-rig-${FP_TEST_DIR##*/}" ]
}

@test "srun returns only when its step and its job have given back what they held" {
    printf '#!/bin/sh\n/bin/sleep 1\n' >slow && chmod 755 slow
    run on_cluster --no-plugin --slurm-conf "Epilog=$WORK/slow" <<'SCRIPT'
command srun -N2 true
squeue -h
salloc -Q -N2 bash -c 'srun true; squeue -h -s'
SCRIPT
    assert_success
    assert_output ''
}

@test "a drained node fails the test that did not expect it" {
    run on_cluster --no-plugin --root <<'SCRIPT'
on_node n2 hostname
scontrol update nodename=n2 state=drain reason=wanted
SCRIPT
    assert_line n2
    assert_equal "$(cat "$BATS_TEST_TMPDIR/problems")" "a node was drained: n2 drained: wanted"
    rm "$BATS_TEST_TMPDIR/problems"
}

@test "a script that runs out of time is ended" {
    only_on debian13
    run on_cluster --no-plugin --timeout 1 <<<'sleep 60'
    assert_status 124
    rm "$BATS_TEST_TMPDIR/problems"
}

@test "the emulated node has the shape and the numbering that were asked for" {
    full_only
    needs_numa_node
    run on_numa_node --no-plugin --shape 2x2x2 --numbering alternate <<<'srun cat /sys/devices/system/node/node{0,1}/cpulist'
    assert_success
    assert_output $'0,2,4,6\n1,3,5,7'
}
