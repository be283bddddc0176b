#!/usr/bin/env bats
# What `verify` and a launch say of a job that will not use its node's fabric.

load ../support/slurm

# Leaves ./hidden, a wrapper that no reader can see through.
hide_ring() {
    printf '%s\n' '#!/usr/bin/perl' 'exec(scalar reverse "gnir/.");' >"$WORK/hidden"
    chmod 755 "$WORK/hidden"
}

@test "strict stops an Open MPI that leaves InfiniBand idle, and the advice lets it pass" {
    only_on debian12
    run on_cluster --mpi openmpi --cards ib:mlx5_0 <<'EOF'
echo "== unasked"
srun -N2 ./ring
echo "== one node"
srun -N1 -n2 --fabprep=verify,strict ./ring
echo "== stopped"
srun -N2 --fabprep=verify,strict ./ring >srun.out 2>&1 || grep -m1 '^fabprep:.*TCP' srun.out
batch -N2 --fabprep=verify,strict --wrap 'mpirun ./ring' >mpirun.out 2>&1 || grep -m1 '^fabprep:.*TCP' mpirun.out
echo "== chosen"
OMPI_MCA_pml=ob1 srun -N2 --fabprep=verify,strict ./ring 2>&1 | sort
eval "$(grep -m1 -o 'export OMPI_MCA_pml=.*' srun.out)"
srun -N2 --fabprep=verify,strict ./ring 2>&1 | grep -e '^fabprep:' -e '^ring' | sed 's/^/advised: /'
EOF
    assert_success
    assert_contains $'== unasked\nring n=2\n== one node\nring n=2\n== stopped\n'
    assert_count 2 '^fabprep: The MPI of .*ring has UCX switched off.*InfiniBand idle'
    assert_count 1 '^fabprep: Your OMPI_MCA_pml=ob1 leaves'
    assert_count 3 '^ring n=2$'
    assert_count 1 '^advised: '
    assert_line "advised: ring n=2"
}

@test "strict stops a stale UCX device, and a program that cannot be checked" {
    only_on debian13
    hide_ring
    run on_cluster --mpi mpich --cards ib:mlx5_0 <<'EOF'
try() {
    local status=0
    "${@:2}" >out 2>&1 || status=$?
    echo "$1: $((status > 0)) $(grep -c '^ring n=2' out || true) $(grep -m1 '^fabprep:' out || true)"
}
try sound srun -N2 --fabprep=verify,strict ./ring
try stale env UCX_NET_DEVICES=mlx4_0:1,eth0 srun -N2 --fabprep=verify,strict ./ring
try hidden srun -N2 --mpi=pmi2 --fabprep=verify,strict ./hidden
try lenient srun -N2 --mpi=pmi2 --fabprep=verify ./hidden
try one-node srun -N1 -n2 --mpi=pmi2 --fabprep=verify,strict ./hidden
try script batch -N2 --fabprep=verify,strict --wrap 'srun ./ring'
EOF
    assert_success
    assert_line "sound: 0 1 "
    assert_line_matches '^stale: 1 0 fabprep: n[12]: UCX_NET_DEVICES=mlx4_0:1,eth0 names no active'
    assert_line_matches '^hidden: 1 0 fabprep: .* was not verified.*stack=FILE'
    assert_line_matches '^lenient: 0 1 fabprep: .* was not verified'
    assert_line_matches '^one-node: 0 1 fabprep: .* was not verified'
    assert_line "script: 0 1 "
}

@test "a node whose link is down says so once for each launch of an MPI" {
    run on_cluster --mpi mpich --cards-n1 ib:mlx5_0 --cards-n2 ib:mlx5_0:down <<'EOF'
try() {
    "${@:2}" >out 2>&1 || echo "$1 failed"
    echo "$1: $(grep -c '^fabprep:' out || true) $(grep '^ring' out || true)" | xargs
}
try srun srun -N2 -n4 ./ring
grep '^fabprep:' out
try script batch -N2 -n4 --wrap 'srun ./ring'
try mpirun batch -N2 -n4 --wrap 'mpirun ./ring'
try strict srun -N2 --fabprep=strict ./ring
try one-node srun -w n2 -n2 --fabprep=verify,strict ./ring
try one-node-mpirun batch -w n2 -n2 --wrap 'mpirun ./ring'
try plain srun -N2 hostname
srun -N2 --fabprep=verify,strict ./ring >out 2>&1 || echo "stopped: $(grep -c 'link of mlx5_0 is down' out)"
EOF
    assert_success
    assert_output "srun: 1 ring n=4
fabprep: n2: The infiniband link of mlx5_0 is down, so this job will fall back to ethernet, or abort. Fix: Tell the administrator. If other nodes will do until it is repaired, submit with --exclude=n2
script: 1 ring n=4
mpirun: 1 ring n=4
strict: 1 ring n=2
one-node: 1 ring n=2
one-node-mpirun: 1 ring n=2
plain: 0
stopped: 1"
}
