#!/usr/bin/env bats
# Real faults of real MPI libraries, read back by `doctor`; and the `verify` option.

load ../support/slurm

# `explain NAME COMMAND...` runs the command and prints what its output is diagnosed as.
setup() {
    cluster_setup
    cat >"$WORK/explain.sh" <<'EOF'
ids() { { grep -oE '^(error|warning) \[[a-z0-9-]+' || echo none; } | sed 's/.*\[//' | xargs; }
explain() {
    timeout -k 2 60 "${@:2}" >"$1.log" 2>&1 </dev/null || true
    echo "$1: $({ fabprep doctor --log "$1.log" || true; } | ids)"
}
# For a job that hangs: it is ended as soon as its log shows an error.
explain_hang() {
    local step
    : >"$1.log"
    command "${@:2}" >>"$1.log" 2>&1 </dev/null &
    step=$!
    while kill -0 $step 2>/dev/null && fabprep doctor --log "$1.log" >/dev/null; do sleep .2; done
    echo "$1: $({ fabprep doctor --log "$1.log" || true; } | ids)"
    scancel --me
    wait $step || true
}
examine() { echo "$1: $({ "${@:2}" 2>&1 || true; } | tee "$1.log" | ids)"; }
EOF
}

@test "Open MPI without its PMI is diagnosed, and a talkative healthy run is not" {
    run on_cluster --mpi openmpi <<'EOF'
. ./explain.sh
explain none srun -N2 -l --fabprep=off ./ring
explain pmi2 srun -N2 --mpi=pmi2 --fabprep=off ./ring
explain forced env OMPI_MCA_pml=cm OMPI_MCA_mtl=^ofi salloc -N2 --fabprep=off mpirun ./ring
export OMPI_MCA_{pml,mtl,btl}_base_verbose=100 PMIX_MCA_{psec,gds}_base_verbose=100
export FI_LOG_LEVEL=debug UCX_LOG_LEVEL=debug
explain healthy srun -N2 --fabprep=show ./ring
grep -q 'ring n=2' healthy.log
explain lone srun -n1 ./ring
EOF
    assert_success
    if [ "$FP_RELEASE" = debian12 ]; then
        assert_line "none: log-openmpi-without-pmi"
        assert_line "pmi2: log-openmpi-without-pmi"
    else
        assert_line "none: log-singletons"
        assert_line "pmi2: log-openmpi5-under-pmi2"
    fi
    assert_line "forced: log-pml-forced"
    assert_line "healthy: none"
    assert_line "lone: none"
}

@test "MPICH's singletons, a stale device and Slurm's own refusals are diagnosed" {
    run on_cluster --mpi mpich <<'EOF'
. ./explain.sh
explain singletons srun -N2 --fabprep=off ./ring
explain device env UCX_NET_DEVICES=mlx5_0:1,eth0 srun -N2 --mpi=pmi2 --fabprep=off ./ring
explain type srun --mpi=nonesuch --fabprep=off ./ring
explain masks srun -n1 --cpu-bind=mask_cpu:0x100 --fabprep=off true
explain healthy env UCX_LOG_LEVEL=debug srun -N2 -l ./ring
grep -q 'ring n=2' healthy.log
EOF
    assert_success
    assert_output "singletons: log-singletons
device: log-ucx-device-absent
type: log-slurm-mpi-type-missing
masks: log-cpu-masks-inherited
healthy: none"
}

@test "a missing and a malformed Omni-Path key are told apart" {
    needs_release debian13
    run on_cluster --mpi openmpi --cards opa:hfi1_0 --env PSM2_DEVICES=self,shm <<'EOF'
. ./explain.sh
explain missing srun --fabprep=off ./ring
explain malformed env OMPI_MCA_orte_precondition_transports=1-2 srun --fabprep=off ./ring
EOF
    assert_success
    assert_output $'missing: log-transport-key-missing\nmalformed: log-transport-key-malformed'
}

@test "an overflowing PMI line is diagnosed, and only eth0 of many veths is a way out" {
    needs_release debian13
    # shellcheck disable=SC2016 # the node's shell expands it
    run on_cluster --mpi mpich --node-setup 'for i in $(seq 13); do
        ip link add a$i type veth peer name b$i
        ip address add 10.1.$i.1/24 dev a$i; ip address add 10.2.$i.1/24 dev b$i
        ip link set a$i up; ip link set b$i up; done' <<'EOF'
. ./explain.sh
explain_hang overflow srun -N2 --mpi=pmi2 --fabprep=off ./ring
srun -N1 fabprep detect | grep yes
EOF
    assert_success
    assert_line "overflow: log-pmi-value-too-long"
    assert_count 1 ' yes'
    assert_line_matches '^eth0 +yes'
}

@test "a container bridge in use is diagnosed" {
    needs_release debian12
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
. ./explain.sh
explain_hang bridge srun -N2 --mpi=pmix --fabprep=off ./ring
EOF
    assert_success
    assert_output "bridge: log-tcp-unreachable" # it reaches its own node, and names no address
}

@test "full shared memory is found before the job and in its log" {
    only_on debian12
    run on_cluster --mpi openmpi --node-setup 'mkdir -p /run/small; mount -t tmpfs -o size=1m none /run/small' <<'EOF'
. ./explain.sh
examine healthy srun fabprep doctor -- ./ring
examine before env TMPDIR=/run/small srun fabprep doctor -- ./ring
explain after env OMPI_MCA_btl_vader_backing_directory=/run/small srun -N1 -n2 ./ring
EOF
    assert_success
    assert_output $'healthy: none\nbefore: tmpdir-full\nafter: log-shared-memory-full'
}

@test "faults of MPICH 5 on libfabric and of Intel MPI are diagnosed" {
    only_on debian13
    needs_conda
    cp "$(mpi_program intel-mpi)" "$WORK/intel-ring"
    run on_cluster --mpi mpich-5 --env MPIR_CVAR_CH4_NETMOD=ofi --env SLURM_KILL_BAD_EXIT=1 <<'EOF'
. ./explain.sh
export FABPREP_OPTIONS=off
explain pmix srun -N2 --mpi=pmix ./ring
explain provider env FI_PROVIDER=efa srun -N2 --mpi=pmi2 ./ring
explain interface env FI_TCP_IFACE=eth9 FI_PROVIDER=tcp srun -N2 --mpi=pmi2 ./ring
explain healthy env FI_LOG_LEVEL=debug MPIR_CVAR_DEBUG_SUMMARY=1 srun -N2 --mpi=pmi2 ./ring
grep -q 'ring n=2' healthy.log
unset MPIR_CVAR_CH4_NETMOD
explain intel srun -N2 ./intel-ring
explain library env I_MPI_PMI_LIBRARY=/none/libpmi2.so srun -N2 --mpi=pmi2 ./intel-ring
EOF
    assert_success
    assert_output "pmix: log-mpich-under-pmix
provider: log-provider-unusable
interface: log-interface-unknown
healthy: none
intel: log-intel-pmi-server-missing
library: log-intel-pmi-library"
}

@test "verify is silent on a healthy job, and with strict stops one that would fall back" {
    only_on debian13
    needs_conda
    run on_cluster --mpi openmpi-5.0.8+libfabric-2.2 <<'EOF'
echo "== healthy"
srun -N2 --fabprep=verify,strict,lnx=on ./ring
export OMPI_MCA_opal_common_ofi_provider_include=efa
echo "== silent"
srun -N2 ./ring
echo "== strict"
! srun -N2 --fabprep=verify,strict ./ring
EOF
    assert_success
    assert_contains $'== healthy\nring n=2\n== silent\nring n=2\n== strict\n'
    assert_count 2 '^ring n='
    assert_line_matches '^fabprep: n[12]: provider efa.*built in but unusable.*silently fall back'
}

@test "on Slingshot, verify stops MPIs that would fall back to TCP, unless the user chose that" {
    only_on debian12
    cp "$(mpi_program mpich)" "$WORK/ucx-ring"
    run on_cluster --mpi openmpi --cards cxi:cxi0 <<'EOF'
srun -N2 --fabprep=verify,strict ./ring || echo refused
srun -N2 --fabprep=verify,strict ./ucx-ring || echo refused
OMPI_MCA_pml=ob1 srun -N2 --fabprep=verify ./ring 2>&1 | grep -c -e 'not built in' -e 'ring n=2'
srun fabprep doctor -- ./ring | grep '^error' || true
EOF
    assert_success
    assert_count 2 '^refused$'
    refute_contains "ring n="
    assert_line_matches 'provider cxi.* is not built in: libfabric 1.17.* has only .*tcp'
    assert_line_matches 'provider cxi.* this MPI does not use libfabric'
    assert_line 1
    assert_line "error [provider-not-built-in]"
}
