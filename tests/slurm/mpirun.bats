# What the ranks of a plain mpirun get, with no word of fabprep in the script.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts
load site

# Each line of ./keys is a label, the node and the key in two spellings.
write_key_job() {
    script keys 'echo "$1 $(hostname) $FI_OPX_UUID ${FI_PSM3_UUID:-}"'
    script job './keys script' 'mpirun -n "$SLURM_NTASKS" ./keys first' 'timeout 60 mpirun -n "$SLURM_NTASKS" ./keys second'
}

# assert_launch_keys RANKS: two launches on two nodes, and the script, each with a key of its own.
assert_launch_keys() {
    assert_success
    assert_count "$1" '^first n[12] [0-9a-f]{32} '
    assert_count $(($1 * 2 + 1)) .
    assert_equal "$(cut -d ' ' -f 1,2 <<<"$output" | sort -u | xargs)" 'first n1 first n2 script n1 second n1 second n2'
    assert_equal "$(cut -d ' ' -f 1,3- <<<"$output" | sort -u | wc -l)" 3
    assert_equal "$(cut -d ' ' -f 3 <<<"$output" | sort -u | wc -l)" 3
}

@test "each launch has a key of its own, one log line, and under key=job the job's key" {
    write_key_job
    for mpi in openmpi mpich; do
        configure '"version": 1'
        rm -f batch-*.out log/*
        run on_site --mpi "$mpi" <<<'batch -N2 -n4 job'
        assert_launch_keys 4
        assert_equal "$(cat log/*.log | jq -r '"\(.by):\(.ranks)"' | xargs)" 'plugin:4 agent:4 agent:4'
    done
    rm batch-*.out
    run on_cluster --mpi openmpi <<<'batch -N2 -n4 --fabprep=key=job job | cut -d " " -f 3- | uniq -c'
    assert_line_matches '^ *9 [0-9a-f]{32} '
}

@test "so it has with the TaskProlog alone, also on part of a node" {
    write_key_job
    sed -i 's/timeout 60 //; 1s/sh/bash/' job # all that shows MPICH 4.0 to a TaskProlog is bash's $_
    for mpi in openmpi mpich; do
        rm -f batch-*.out
        run on_toolkit --no-plugin --mpi "$mpi" <<<'batch -N2 -n2 job'
        assert_launch_keys 2
    done
}

@test "on part of a node Slurm hides that the daemons are unbound, yet under mpirun=off they keep the script's key" {
    write_key_job
    run on_toolkit --no-plugin --mpi openmpi <<'EOF'
batch -N2 -n2 --wrap 'srun -N1 -n1 --cpu-bind=none printenv SLURM_CPU_BIND_TYPE'
FABPREP_OPTIONS=mpirun=off batch -N2 -n2 job | cut -d ' ' -f 3- | uniq -c
EOF
    assert_success
    assert_line_matches '^mask_cpu'
    assert_line_matches '^ *5 [0-9a-f]{32} '
}

@test "a node without the package has the launch's key too" {
    write_key_job
    run on_cluster --mpi openmpi --node-setup "[ \$NODE = n1 ] || mount -t tmpfs none $FP_PREFIX" <<<'batch -N2 -n4 job'
    assert_launch_keys 4
}

@test "so have the ranks beside an mpirun that takes over a shell's children" {
    write_key_job
    sed -i 's/^timeout 60/for i in $(seq 12); do sleep 100 \& done; exec/' job
    run on_cluster --mpi openmpi <<<'batch -N2 job'
    assert_launch_keys 2
}

@test "daemons behind the user's launch agent keep the script's key, like the ranks beside mpirun" {
    write_key_job
    script daemon 'exec "$(command -v prted || echo orted)" "$@"'
    script job './keys script' 'mpirun --mca orte_launch_agent "$PWD/daemon" --mca prte_launch_agent "$PWD/daemon" ./keys flag' \
        'OMPI_MCA_orte_launch_agent=$PWD/daemon PRTE_MCA_prte_launch_agent=$PWD/daemon mpirun ./keys variable'
    for front_end in on_cluster 'on_toolkit --no-plugin'; do
        rm -f batch-*.out
        run $front_end --mpi openmpi <<<'batch -N2 job | cut -d " " -f 3- | uniq -c'
        assert_line_matches '^ *5 [0-9a-f]{32} '
    done
}

@test "Intel MPI's ranks are planned too" {
    only_on debian13
    needs_conda
    write_key_job
    run on_cluster --mpi intel-mpi <<<'batch -N2 -n4 job'
    assert_launch_keys 4
}

@test "docker0 stops Open MPI under off, and not with fabprep, however mpirun is reached" {
    printf '%s\n' 'import subprocess' 'subprocess.run(["mpirun", "./ring"], check=True)' >driver.py
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
batch -N2 --fabprep=off --wrap 'timeout 4 mpirun ./ring' >off.out && exit 1
batch -N2 --wrap 'set -e; mpirun ./ring; /usr/bin/mpirun.openmpi ./ring; timeout 60 mpiexec ./ring; python3 driver.py'
salloc -Q -N2 mpirun ./ring
EOF
    assert_success
    assert_count 5 '^ring n=2$'
    assert_count 5 .
    assert_equal "$(grep -c '^ring' off.out)" 0
}

@test "from csh, and with the TaskProlog alone" {
    only_on "$(host_release)"
    printf '%s\n' '#!/bin/tcsh' 'mpirun ./ring' 'eval `fabprep env --shell csh`' 'mpirun ./ring' >job
    run on_toolkit --node-setup "$DOCKER0" --no-plugin --mpi openmpi <<<'batch -N2 job'
    assert_output $'ring n=2\nring n=2'
}

@test "docker0 stops MPICH on UCX over TCP under off, and not with fabprep" {
    needs_release debian12
    # Both nodes share a kernel, so UCX would otherwise join them by shared memory.
    run on_cluster --mpi mpich --env UCX_TLS=tcp,self --node-setup "$DOCKER0" <<'EOF'
batch -N2 --fabprep=off --wrap 'timeout 4 mpirun stdbuf -oL ./ring' >off.out && exit 1
# Over TCP alone, this MPICH now and then hangs in MPI_Finalize.
sbatch -Q -N2 -o on.out --wrap 'mpirun stdbuf -oL ./ring'
until grep -s '^ring' on.out; do sleep .1; done
scancel --me
EOF
    assert_output 'ring n=2'
    assert_equal "$(grep -c '^ring' off.out)" 0
}

# The site's rule stands for any value that is known to be broken.
write_repair() {
    mkdir -p etc/rules.d
    cat >etc/rules.d/site.json <<'EOF'
{"version": 1, "rules": [
  {"id": "stale", "scope": "must-agree", "when": {"env.COLOUR": "stale", "mpi": true}, "repair": {"COLOUR": "fresh"},
   "message": "COLOUR is stale.", "fix": "Drop it.", "why": "For a test."},
  {"id": "stale-parameter", "scope": "must-agree", "when": {"env.OMPI_MCA_colour": "stale"}, "repair": {"OMPI_MCA_colour": "fresh"},
   "why": "For a test."},
  {"id": "for-scripts", "scope": "must-agree", "when": {"step": "batch"}, "set": {"SHAPE": "round"}, "why": "For a test."}]}
EOF
    configure '"version": 1'
    script colour 'echo "$1 ${COLOUR:-} ${OMPI_MCA_colour:-} ${SHAPE:-}"'
}

@test "a stale value is repaired on all nodes with one notice, but not on mpirun's own line" {
    write_repair
    script job 'export COLOUR=stale OMPI_MCA_colour=stale' 'mpirun ./colour script' 'mpirun $1 ./colour line'
    run on_site --mpi openmpi <<<'batch -N2 -n4 job "-x COLOUR=stale --mca colour stale"'
    assert_success
    assert_count 4 '^script fresh fresh round$'
    assert_count 4 '^line stale stale round$'
    assert_count 1 '^fabprep: COLOUR is stale. This step gets COLOUR=fresh. Fix: Drop it.$'
    assert_count 1 '^fabprep: COLOUR is stale. Fix: Drop it.$'
    assert_count 10 .
    rm batch-*.out
    run on_site --mpi mpich <<<'batch -N2 -n4 job "-genv COLOUR stale"'
    assert_count 4 '^script fresh fresh round$'
    assert_count 4 '^line stale fresh round$'
    assert_count 10 .
}

@test "mpirun=off, off, observe and the kill switch each leave the ranks as the script has them" {
    write_repair
    script same 'echo "$1 $COLOUR $([ "${FI_OPX_UUID:-}" = "$KEY" ] && echo same)"'
    script job 'export COLOUR=stale KEY=${FI_OPX_UUID:-}' 'eval "${2:-}"' 'mpirun ./same "$1"'
    for mpi in openmpi mpich; do
        rm -f batch-*.out etc/disabled
        configure '"version": 1'
        run on_site --mpi "$mpi" <<'EOF'
for option in mpirun=off off observe; do
    batch -N2 --fabprep=$option job "job-$option"
    batch -N2 job "launch-$option" "export FABPREP_OPTIONS=$option"
done
sed -i 's/"version": 1/&, "defaults": {"mpirun": "off"}/' etc/fabprep.json
batch -N2 job site
batch -N2 --fabprep=mpirun=auto job asked
batch -N2 --fabprep=mpirun=auto job switch 'touch etc/disabled'
EOF
        assert_success
        assert_count 16 '^[a-z=-]+ stale same$'
        assert_count 2 '^asked fresh $'
    done
}

@test "fabprep exec before mpirun plans once" {
    write_repair
    for mpi in openmpi mpich; do
        rm -f batch-*.out log/*
        run on_site --mpi "$mpi" <<<'batch -N2 --wrap "COLOUR=stale fabprep exec -- mpirun ./colour exec"'
        assert_count 2 '^exec fresh'
        assert_count 1 '^fabprep: '
        assert_equal "$(cat log/*.log | jq -r .by | xargs)" 'plugin command'
    done
}

@test "show prints once, the launcher's binding stays, and bind= and omp= replace it" {
    script cpus 'echo "$1 $(hostname) $(taskset -cp $$ | sed "s/.* //") ${OMP_NUM_THREADS:-}"'
    run on_cluster --mpi openmpi <<'EOF'
batch -N2 -n4 --wrap 'export FABPREP_OPTIONS=show
    mpirun --bind-to none ./cpus own >own.out 2>&1
    FABPREP_OPTIONS=bind=spread mpirun --bind-to none ./cpus spread
    FABPREP_OPTIONS=omp=on mpirun -n 2 --map-by node --bind-to none ./cpus threads'
grep -c '^Step: .*mpirun: 2 ranks on n1, 2 nodes' own.out
grep ^own own.out
EOF
    assert_success
    assert_sorted_output 1 'own n'{1,1,2,2}' 0,1 ' 'spread n'{1,2}' '{0,1}' ' 'threads n'{1,2}' 0,1 2'
}

@test "nic=near follows the launcher's binding, and the limit of locked memory is raised" {
    script card 'echo "${UCX_NET_DEVICES:-} $(($(ulimit -l) > 64)) ${SLURM_RLIMIT_MEMLOCK:-}"'
    run on_cluster --mpi mpich --cards 'ib:mlx5_0 ib:mlx5_1' <<'EOF'
batch -N1 -n2 --fabprep=nic=near --wrap 'ulimit -Sl 64; mpirun -bind-to core ./card'
EOF
    assert_sorted_output 'mlx5_0:1 1 ' 'mlx5_1:1 1 '
}

@test "verify with strict stops a launch whose provider is missing, and says why" {
    run on_cluster --mpi openmpi <<'EOF'
batch -N2 -n4 --wrap 'FABPREP_OPTIONS=provider=cxi,verify,strict mpirun ./ring'
EOF
    assert_failure
    assert_line_matches '^fabprep: .*provider cxi'
    assert_line 'fabprep: the option `strict` stops this step'
    refute_contains 'ring n='
}

@test "a node's ranks start one planner, and leave no process and no file" {
    script planner 'echo "$(hostname) $(tr "\0" "\n" </proc/self/fd/0 | grep -c ^franks_parent)" >>'"$WORK/planned" \
        "exec $FP_PREFIX/libexec/fabprep/planner"
    run on_cluster --mpi openmpi --plugin-args "planner=$WORK/planner" <<'EOF'
batch -N2 -n4 --wrap 'mpirun -n 12 --oversubscribe --map-by node ./ring'
grep ' 1$' planned | sort
pgrep -u games -x fabprep || true
find /tmp /dev/shm /run -user games -newer planner -iname '*fabprep*' 2>/dev/null | grep -v "^$WORK" || true
EOF
    assert_output $'ring n=12\nn1 1\nn2 1'
}
