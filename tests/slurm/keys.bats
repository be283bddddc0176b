#!/usr/bin/env bats
# All ranks of a step share one key, and no two steps do.

load ../support/slurm

setup() {
    cluster_setup
    # Prints its argument and the key, once all four spellings agree.
    cat >key <<'SCRIPT'
#!/bin/bash
key=${OMPI_MCA_orte_precondition_transports:-none}
for other in "${FI_PSM2_UUID:-none}" "${FI_PSM3_UUID:-none}" "${FI_OPX_UUID:-none}"; do
    [ "${other//-/}" = "${key//-/}" ] || key=mixed
done
echo "$1 $key"
SCRIPT
    chmod 755 key
}

# assert_own_keys LINES NAMES: each name has one well-formed key, which no other name has.
assert_own_keys() {
    assert_success
    assert_count "$1" '^[^ ]+ [0-9a-f]{16}-[0-9a-f]{16}$'
    assert_count "$1" ''
    assert_equal "$(sort -u <<<"$output" | wc -l)" "$2" || fail "$output"
    assert_equal "$(cut -d' ' -f2 <<<"$output" | sort -u | wc -l)" "$2" || fail "$output"
}

@test "each step of a job, of an array and of a job in a job has one key of its own" {
    run on_cluster <<'SCRIPT'
srun -N2 -n4 ./key alone
srun -N2 -n4 --mpi=pmix ./key pmix
srun -N2 --export=NONE "$PWD/key" bare
salloc -Q -N2 srun ./key salloc
batch -N2 --wrap './key script; srun ./key first; srun ./key second'
batch -N2 --export=NONE --wrap './key bare-script; srun ./key bare-step'
batch --array=1-2 --wrap './key script-$SLURM_ARRAY_TASK_ID; srun ./key step-$SLURM_ARRAY_TASK_ID' >/dev/null || true
while [ -n "$(squeue -h)" ]; do sleep .1; done
grep -hE '^(script|step)-[12]' batch-*.out
srun sh -c './key outer; sbatch -Q -o inner.out --wrap "./key inner-script; srun ./key inner-step"'
while [ -n "$(squeue -h)" ]; do sleep .1; done
cat inner.out
SCRIPT
    assert_own_keys 27 16
}

@test "a requeued job gets new keys" {
    run on_cluster <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash
./key "script-${SLURM_RESTART_COUNT:-0}"
srun ./key "step-${SLURM_RESTART_COUNT:-0}"
[ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue "$SLURM_JOB_ID"; sleep 60; }
JOB
batch -N2 --requeue job | grep -v CANCELLED
SCRIPT
    assert_own_keys 6 4
}

@test "the components of a heterogeneous step share one key, whatever Slurm's PMIx plugin sets" {
    # Slurm 22.05, whose plugin sets no key, now and then hangs at the end of such a step under pmix.
    run on_cluster --env "TYPE=$([ "$FP_RELEASE" = debian12 ] && echo none || echo pmix)" <<'SCRIPT'
srun -Q --mpi=$TYPE -n2 -w n1 ./key job : -n2 -w n2 ./key job
batch -N2 -n4 --wrap 'srun -N1 -n2 ./key step : -N1 -n2 ./key step'
SCRIPT
    assert_own_keys 8 2
}

@test "mpirun's ranks have one key on both nodes, and each launch its own, also under exec" {
    local mpi
    for mpi in openmpi mpich; do
        rm -f batch-*.out
        run on_cluster --mpi "$mpi" <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash
# Open MPI 4 makes its own key in its own spelling.
key='echo $0 $(echo $FI_OPX_UUID | sed -E "s/.{16}/&-/")'
sh -c "$key" script
mpirun -n 4 sh -c "$key" plain
[ "$(mpirun -n 4 fabprep exec sh -c "$key" rank | uniq -c | wc -w)" = 3 ] || echo "the ranks disagree"
fabprep exec -- mpirun -n 4 sh -c "$key" first
fabprep exec -- mpirun -n 4 sh -c "$key" second
JOB
batch -N2 -n4 job
SCRIPT
        assert_own_keys 13 4
    done
}

@test "on a card, a script's key does not hide the one that Open MPI 4 makes for each launch" {
    needs_release debian12
    run on_cluster --mpi openmpi --cards opa:hfi1_0 <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash
# The key that libfabric's psm2 provider takes.
key='echo $0 ${FI_PSM2_UUID:-$OMPI_MCA_orte_precondition_transports}'
mpirun -n 4 sh -c "$key" first
mpirun -n 4 sh -c "$key" second
srun ./key step
JOB
batch -N2 -n4 job | grep -v ^fabprep:
SCRIPT
    assert_own_keys 12 3
}

@test "key=job joins a job's steps, and key=off and off leave no key behind" {
    run on_cluster <<'SCRIPT'
batch -N2 --fabprep=key=job --wrap './key one; srun ./key one; srun --fabprep=key=step ./key own'
srun -N2 --fabprep=key=job ./key other
SCRIPT
    assert_own_keys 7 3
    rm batch-*.out
    run on_cluster <<<"batch --wrap 'srun --fabprep=key=off ./key a; srun --fabprep=off ./key b; srun --fabprep=observe ./key c'"
    assert_output $'a none\nb none\nc none'
}

@test "a user's valid key is kept, and a malformed one is repaired with one notice" {
    run on_cluster <<'SCRIPT'
OMPI_MCA_orte_precondition_transports=0123456789abcdef-fedcba9876543210 srun -N2 -n4 ./key kept
OMPI_MCA_orte_precondition_transports=0123456789abcde-0123456789abcde srun -N2 -n4 ./key repaired
SCRIPT
    assert_success
    assert_count 4 '^kept 0123456789abcdef-fedcba9876543210$'
    assert_count 4 '^repaired [0-9a-f]{16}-[0-9a-f]{16}$'
    assert_count 1 '^fabprep: OMPI_MCA_orte_precondition_transports=.*31 characters'
    assert_count 9 ''
}

@test "the command plans the key that the plugin gives" {
    run on_cluster <<'SCRIPT'
srun -N2 bash -c './key step; fabprep exec ./key step; env -u SLURM_FABPREP_STEP fabprep exec ./key step'
SLURM_CLUSTER_NAME=lab fabprep exec --job 1 --step 0 ./key step
SCRIPT
    assert_own_keys 7 1
}
