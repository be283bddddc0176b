# Container bridges, which reach no other node.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm

@test "F18: a docker0 bridge, even an idle one, stops Open MPI and is kept out of its list" {
    run on_cluster --mpi openmpi --node-setup "$DOCKER0; ip link set guest down" <<'EOF'
timeout 4 srun -N2 --mpi=pmix --fabprep=off ./ring >off.out 2>&1 && exit 1
scancel --me
srun -N2 ./ring
batch -N2 --wrap 'fabprep exec -- mpirun -n 2 --map-by node ./ring'
batch -N2 --wrap 'mpirun -n 2 --map-by node --mca btl_tcp_if_include eth0 ./ring'
batch -N2 --wrap 'mpirun -n 2 --map-by node true'
EOF
    assert_success
    assert_count 3 '^ring n=2$'
    assert_count 1 '^fabprep: .*docker0.*fabprep exec -- mpirun'
    assert_count 4 .
}

@test "F18: a docker0 bridge is kept from an old UCX" {
    only_on debian12
    # Both nodes share a kernel, so UCX would otherwise join them by shared memory.
    run on_cluster --mpi mpich --env UCX_TLS=tcp,self --node-setup "$DOCKER0" <<'EOF'
timeout 4 srun -N2 --mpi=pmi2 --fabprep=off ./ring >off.out 2>&1 && exit 1
scancel --me
srun -N2 ./ring
EOF
    assert_success
    assert_output 'ring n=2'
}
