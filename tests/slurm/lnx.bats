# libfabric's lnx provider, over TCP and shared memory.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load transport

OLD_MODULE=(--env 'FI_LNX_PROV_LINKS=shm+tcp;ofi_rxm'
    --env 'OMPI_MCA_opal_common_ofi_provider_include=shm+tcp;ofi_rxm:lnx')

@test "lnx: an outdated module is repaired under srun, mpirun and fabprep exec, or else mpirun's daemons tell" {
    only_on debian13
    needs_conda
    write_transport_helper
    run on_cluster --mpi openmpi-5.0.8+libfabric-2.2 <<'EOF'
. ./transport.bash
cat >module <<'END'
export FI_LNX_PROV_LINKS='shm+tcp;ofi_rxm' OMPI_MCA_opal_common_ofi_provider_include='shm+tcp;ofi_rxm:lnx'
END
transport asked srun -N2 --fabprep=lnx=on ./ring
transport asked-in-batch batch -N2 --fabprep=lnx=on --wrap 'mpirun -n 2 --map-by node ./ring'
transport mpirun batch -N2 --wrap '. ./module; mpirun -n 2 --map-by node ./ring'
transport mpirun-off batch -N2 --fabprep=off --wrap '. ./module; mpirun -n 2 --map-by node ./ring'
transport no-agent batch -N2 --fabprep=mpirun=off --wrap '. ./module; mpirun -n 2 --map-by node ./ring'
transport exec batch -N2 --wrap '. ./module; fabprep exec -- mpirun -n 2 --map-by node ./ring'
. ./module
transport off srun -N2 --mpi=pmix --fabprep=off ./ring
transport on srun -N2 ./ring
EOF
    assert_success
    assert_output 'asked: cm lnx ring n=2 notices=0
asked-in-batch: cm lnx ring n=2 notices=0
mpirun: cm lnx ring n=2 notices=1
mpirun-off: ob1 ring n=2 notices=0
no-agent: ob1 ring n=2 notices=1
exec: cm tcp;ofi_rxm ring n=2 notices=1
off: ob1 ring n=2 notices=0
on: cm lnx ring n=2 notices=1'
    assert_match "$(grep ^fabprep: no-agent.out)" 'fabprep exec -- mpirun'
}

@test "lnx: on libfabric 2.6 the job runs on cm over the plain provider" {
    only_on debian13
    needs_conda
    write_transport_helper
    run on_cluster --mpi openmpi-5.0.8+libfabric-2.6 "${OLD_MODULE[@]}" <<'EOF'
. ./transport.bash
transport off srun -N2 --mpi=pmix --fabprep=off ./ring
transport on srun -N2 ./ring
unset FI_LNX_PROV_LINKS OMPI_MCA_opal_common_ofi_provider_include
transport asked srun -N2 --fabprep=lnx=on ./ring
EOF
    assert_success
    assert_output 'off: ob1 ring n=2 notices=0
on: cm tcp;ofi_rxm ring n=2 notices=1
asked: cm tcp;ofi_rxm ring n=2 notices=1'
}

@test "lnx: libfabric 2.1 gets the old name" {
    only_on debian13
    needs_conda
    write_transport_helper
    run on_cluster --mpi openmpi-5.0.8+libfabric-2.1 <<'EOF'
. ./transport.bash
transport asked srun -N2 --fabprep=lnx=on ./ring
export FI_LNX_PROV_LINKS='shm+tcp;ofi_rxm' OMPI_MCA_opal_common_ofi_provider_include=lnx
transport off srun -N2 --mpi=pmix --fabprep=off ./ring
transport on srun -N2 ./ring
EOF
    assert_success
    assert_output 'asked: cm shm+tcp;ofi_rxm:lnx ring n=2 notices=0
off: ob1 ring n=2 notices=0
on: cm shm+tcp;ofi_rxm:lnx ring n=2 notices=1'
}

@test "lnx: a program that cancels a receive, which crashes lnx, gets the plain provider" {
    only_on debian13
    needs_conda
    write_transport_helper
    cp "$(mpi_program openmpi-5.0.8+libfabric-2.2 "$FP_SOURCE/tests/programs/cancel.c")" cancel
    run on_cluster --mpi openmpi-5.0.8+libfabric-2.2 "${OLD_MODULE[@]}" <<'EOF'
. ./transport.bash
transport on srun -N2 ./cancel
grep ^cancelled on.out
EOF
    assert_success
    assert_line_matches '^on: cm tcp;ofi_rxm +notices=1$'
    assert_line cancelled=1
}
