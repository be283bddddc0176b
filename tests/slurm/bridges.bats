# Container bridges, which reach no other node.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts
load site

@test "F18: a docker0 bridge, even an idle one, stops Open MPI and is kept out of its list" {
    run on_cluster --mpi openmpi --node-setup "$DOCKER0; ip link set guest down" <<'EOF'
timeout 4 srun -N2 --mpi=pmix --fabprep=off ./ring >off.out 2>&1 && exit 1
scancel --me
srun -N2 ./ring
batch -N2 --wrap 'fabprep exec -- mpirun -n 2 --map-by node ./ring'
batch -N2 --wrap 'mpirun -n 2 --map-by node --mca btl_tcp_if_include eth0 ./ring'
batch -N2 --wrap 'mpirun -n 2 --map-by node true'
batch -N2 --fabprep=mpirun=off --wrap 'mpirun -n 2 --map-by node true'
EOF
    assert_success
    assert_count 3 '^ring n=2$'
    assert_count 1 '^fabprep: .*docker0.*fabprep exec -- mpirun'
    assert_count 4 .
}

@test "F18: a docker0 bridge is kept from an old UCX" {
    needs_release debian12
    # Both nodes share a kernel, so UCX would otherwise join them by shared memory.
    run on_cluster --mpi mpich --env UCX_TLS=tcp,self --node-setup "$DOCKER0" <<'EOF'
timeout 4 srun -N2 --mpi=pmi2 --fabprep=off ./ring >off.out 2>&1 && exit 1
scancel --me
# Over TCP alone, this MPICH now and then hangs in MPI_Finalize.
srun -N2 stdbuf -oL ./ring >on.out 2>&1 &
until grep -s '^ring' on.out; do sleep .1; done
scancel --me
EOF
    assert_success
    assert_output 'ring n=2'
}

@test "a task prolog or a wrapper may choose the interfaces, and one that does not keeps the cure" {
    script chooses 'echo export OMPI_MCA_btl_tcp_if_include=eth0'
    script plain 'echo "export SCRATCH=/tmp/$SLURM_JOB_ID"'
    script wrapper 'export OMPI_MCA_btl_tcp_if_include=eth0' 'exec "$@"'
    script plain-wrapper 'ulimit -c 0' 'exec "$@"'
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
srun -N2 --task-prolog="$PWD/chooses" ./ring
srun -N2 --task-prolog "$PWD/plain" ./ring
batch -N2 --wrap 'set -e
    fabprep exec -- mpirun -n 2 --map-by node ./wrapper ./ring
    fabprep exec -- mpirun -n 2 --map-by node ./plain-wrapper ./ring'
EOF
    assert_success
    assert_count 4 '^ring n=2$'
    refute_contains fabprep:
}

@test "so may mpirun's own line, its list of variables and BASH_ENV" {
    only_on debian12
    printf '#!/bin/bash\nexec "$@"\n' >"$WORK/wrapper" && chmod 755 "$WORK/wrapper"
    echo 'export OMPI_MCA_btl_tcp_if_include=eth0' >"$WORK/bash-env"
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
batch -N2 --wrap 'set -e; run="fabprep exec -- mpirun -n 2 --map-by node"
    $run -x OMPI_MCA_btl_tcp_if_include=eth0 ./ring
    OMPI_MCA_mca_base_env_list=OMPI_MCA_btl_tcp_if_include=eth0 $run ./ring
    BASH_ENV=$PWD/bash-env $run ./wrapper ./ring'
EOF
    assert_success
    assert_count 3 '^ring n=2$'
    refute_contains fabprep:
}

@test "so may the site's TaskProlog, also behind fabprep's own" {
    only_on debian12
    script chooses "[ ! -e $WORK/choose ] || . $WORK/more"
    script more 'echo export OMPI_MCA_btl_tcp_if_include=eth0'
    touch "$WORK/choose"
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" --slurm-conf "TaskProlog=$WORK/chooses" \
        <<<'srun -N2 ./ring'
    assert_success
    assert_output 'ring n=2'

    run on_toolkit --node-setup "$DOCKER0" --mpi openmpi <<'EOF'
srun -N2 ./ring
ln -s "$WORK/chooses" etc/site-task-prolog
srun -N2 ./ring
EOF
    assert_success
    assert_output $'ring n=2\nring n=2'
}

@test "the site's list gives way to the opposite one of a batch script, a prolog or the user" {
    only_on debian12
    configure '"env": {"OMPI_MCA_btl_tcp_if_exclude": "lo,docker0"}'
    script chooses 'echo export OMPI_MCA_btl_tcp_if_include=eth0'
    run on_site --node-setup "$DOCKER0" --mpi openmpi <<'EOF'
batch -N2 --wrap 'mpirun -n 2 --map-by node --mca btl_tcp_if_include eth0 ./ring'
SLURM_TASK_PROLOG=$PWD/chooses srun -N2 ./ring
OMPI_MCA_btl_tcp_if_include=eth0 srun -N2 ./ring
EOF
    assert_success
    assert_count 3 '^ring n=2$'
}

@test "a program may choose the interfaces itself, and an MCA file that a wrapper names may" {
    full_only
    sed 's/^ *MPI_Init(/setenv("OMPI_MCA_btl_tcp_if_include", "eth0", 1); &/; 1i #include <stdlib.h>' \
        "$FP_TOOLS/ring.c" >"$WORK/choosy.c"
    cp "$(mpi_program openmpi "$WORK/choosy.c")" "$WORK/choosy"
    printf '%s\n' 'pml = ob1' 'btl = tcp,self' 'btl_tcp_if_include = eth0' >"$WORK/mine.conf"
    script wrapper 'export OMPI_MCA_mca_base_param_files=$HOME/mine.conf' 'exec "$@"'
    run on_cluster --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
srun -N2 ./choosy
batch -N2 --wrap 'fabprep exec -- mpirun -n 2 --map-by node ./wrapper ./ring'
EOF
    assert_success
    assert_count 2 '^ring n=2$'
    refute_contains fabprep:
}
