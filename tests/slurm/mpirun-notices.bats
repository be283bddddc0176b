# What cannot be repaired under a plain mpirun gets one notice, whose advice cures it.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts

@test "two mpiruns at once on one core" {
    script hold 'taskset -cp $$ | sed "s/.* /cpus /"' 'touch "$1"' 'until [ -e "$2" ]; do sleep .05; done'
    script job 'rm -f a b' 'mpirun $1 -n 1 ./hold a b &' 'until [ -e a ]; do sleep .05; done' 'mpirun $1 -n 1 ./hold b a' wait
    run on_cluster --mpi openmpi <<<'batch -N1 -n2 job; batch -N1 -n2 job "--bind-to none"'
    assert_count 2 '^cpus 0$'
    assert_count 1 '^fabprep: Another mpirun on n1 .*--bind-to none'
    assert_count 2 '^cpus 0,1$'
    assert_count 5 .
}

@test "and not the same launch's rank on another node, where nodes share a machine" {
    script hold 'touch "$(hostname)"' 'until [ -e n1 ]; do sleep .05; done'
    script late-on-n1 'request=$(mktemp)' 'cat >"$request"' \
        "while [ \$(hostname) = n1 ] && grep -qa ranks_parent \$request && [ ! -e $WORK/n2 ]; do sleep .05; done" \
        "exec $FP_PREFIX/libexec/fabprep/planner <\$request"
    run on_cluster --mpi openmpi --plugin-args "planner=$WORK/late-on-n1 deadline=60" \
        <<<'salloc -Q -N2 -n2 --exclusive mpirun -n 2 ./hold'
    assert_success
    assert_output ''
}

@test "more threads than a rank's CPUs" {
    run on_cluster --mpi openmpi --env OMP_NUM_THREADS=2 <<'EOF'
batch -N2 -c2 --wrap 'mpirun ./ring; mpirun true'
batch -N2 -c2 --fabprep=bind=spread --wrap 'mpirun ./ring; mpirun fabprep where --json | jq -r .cpus'
EOF
    assert_count 1 '^fabprep: OMP_NUM_THREADS is 2, but a rank has 1 CPU.*--cpus-per-task=2 and --fabprep=bind=spread'
    assert_count 2 '^ring n=2$'
    assert_count 2 '^0-1$'
    assert_count 5 .
}

@test "the mpirun of another MPI than the program's" {
    cp "$(mpi_program openmpi)" other
    run on_cluster --mpi mpich <<'EOF'
batch -N2 --wrap 'mpirun.openmpi ./ring' || true
batch -N2 --wrap 'mpirun ./other' || true
EOF
    assert_count 1 '^fabprep: .*/ring is built with mpich, but .* belongs to openmpi'
    assert_count 1 '^fabprep: .*/other is built with openmpi, but .* belongs to mpich'
    assert_count 2 '^fabprep: '
}

@test "an mpirun without Slurm support, which puts every rank on one node" {
    run on_cluster --mpi openmpi <<'EOF'
batch -N2 -n4 --wrap 'mpirun -n 2 --host n1:2 hostname; mpirun -n 2 hostname
    export OMPI_MCA_ras=^slurm OMPI_MCA_plm=^slurm PRTE_MCA_ras=^slurm PRTE_MCA_plm=^slurm OMPI_MCA_plm_rsh_agent=false PRTE_MCA_plm_ssh_agent=false
    mpirun -n 4 --oversubscribe hostname
    srun ./ring'
EOF
    assert_count 8 '^n1$'
    assert_count 1 '^fabprep: mpirun has put all 4 ranks on n1.*with srun in place of mpirun'
    assert_line 'ring n=4'
    assert_count 10 .
}

@test "a daemon that is missing from PATH" {
    mkdir bin
    # Only the second node lacks it where mpirun's srun looks.
    run on_cluster --mpi openmpi --node-setup 'for daemon in /usr/bin/orted /usr/bin/prted; do
        [ $NODE = n1 ] || [ ! -e $daemon ] || mount --bind /dev/null $daemon; done' <<'EOF'
batch -N2 --wrap 'mpirun ./ring' && exit 1
true
EOF
    assert_success
    assert_count 1 "^fabprep: mpirun's daemon, .*(orted|prted), is not found on n2.*on PATH"
}

@test "a misspelt option, for which srun does not start the daemons" {
    run on_cluster --mpi openmpi <<<'batch -N2 --wrap "FABPREP_OPTIONS=shwo mpirun ./ring"'
    assert_failure
    assert_count 1 '^fabprep: .*unknown option "shwo"'
}

@test "a daemon in /usr/bin whose step has lost PATH" {
    script job 'export HOME=$1 PATH=$2' 'mpirun ./ring && exit 1' 'export SLURM_EXPORT_ENV=ALL' 'mpirun ./ring'
    run on_cluster --mpi openmpi <<<'batch -N2 --export=NONE job "$HOME" "$PATH"'
    assert_success
    assert_count 1 "^fabprep: mpirun's daemon cannot start.*export SLURM_EXPORT_ENV=ALL"
    assert_line 'ring n=2'
}

@test "an mpirun inside a step" {
    script inner 'mpirun -n 2 ./ring'
    run on_cluster --mpi openmpi <<'EOF'
echo one-node; srun -N1 -n1 -c2 --export=ALL,OMPI_MCA_rmaps_base_oversubscribe=1,PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe ./inner
echo two-nodes; sbatch -Q -N2 -n4 -o out --wrap 'srun -n1 ./inner'
until grep -as ^fabprep: out; do sleep .1; done
scancel --me
echo cured; salloc -Q -N2 ./inner
EOF
    assert_equal "$(sed -E 's/^fabprep: mpirun runs inside a step.*/notice/' <<<"$output" | xargs)" \
        'one-node notice ring n=2 two-nodes notice cured ring n=2'
}

@test "masks that a step's shell leaves do not reach daemons on other nodes" {
    needs_slurm_before 23.11 # from then on, srun ignores them for a launcher
    run on_cluster --mpi mpich <<'EOF'
# The job gets the second CPU of n1, and the first of n2.
sbatch -Q -w n1 -n1 --wrap 'touch busy; sleep 100'
until [ -e busy ]; do sleep .05; done
cat >inner <<'END'
#!/bin/bash
[ "$SLURM_PROCID" != 0 ] || SLURM_OVERLAP=1 timeout 10 mpirun -n 2 ./ring
END
chmod +x inner
for mode in off on; do
    echo "$mode: $(command salloc -Q -N2 --fabprep=$mode srun --overlap ./inner 2>&1 | grep -aoE '^ring.*|outside of job step' | sort -u)"
done
scancel --me
EOF
    assert_line 'on: ring n=2'
    assert_line 'off: outside of job step'
}
