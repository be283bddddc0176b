# Each test makes a notice appear at launch, and then does what it says.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts

# advised OPTION...: like on_cluster. In the script, `noticed COMMAND...` runs a command, and
# `advice REGEX` prints that part of the fix in its notice, or fails.
advised() {
    {
        cat <<'EOF'
noticed() {
    local status=0
    "$@" >noticed.out 2>&1 || status=$?
    grep -v '^fabprep:' noticed.out || true
    return $status
}
advice() { sed -n 's/^fabprep:.* Fix: //p' noticed.out | grep -oE "$1" | sed -n 1p | grep .; }
EOF
        cat
    } | on_cluster "$@"
}

@test "too many threads: the advice asks Slurm for nothing that it may refuse" {
    only_on debian13
    run advised --mpi mpich --env OMP_NUM_THREADS=8 <<'EOF'
noticed srun -N1 -n2 ./ring
eval "$(advice '^export [A-Z_]+=[0-9]+')"
srun -N1 -n2 ./ring
EOF
    assert_success
    assert_output $'ring n=2\nring n=2'
}

@test "docker0 under mpirun=off: the advice suits a wrapper that has chosen" {
    needs_release debian12
    script wrapper 'export OMPI_MCA_btl_tcp_if_include=eth0' 'exec "$@"'
    run advised --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
noticed batch -N2 --fabprep=mpirun=off --wrap 'mpirun -n 2 --map-by node ./wrapper ./ring'
batch -N2 --wrap "$(advice 'fabprep exec -- mpirun') $(advice '[-]-mca .*') -n 2 --map-by node ./wrapper ./ring"
EOF
    assert_success
    assert_output $'ring n=2\nring n=2'
}

@test "docker0 and a task prolog that cannot be seen through: the advice suits any such prolog" {
    only_on debian13
    script prolog 'cat "$HOME/lines"'
    run advised --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
echo export OMPI_MCA_btl_tcp_if_include=eth0 >lines
noticed srun -N2 --task-prolog="$PWD/prolog" ./ring
before=$(advice 'fabprep exec --')
srun -N2 --task-prolog="$PWD/prolog" $before ./ring
: >lines
srun -N2 --task-prolog="$PWD/prolog" $before ./ring
EOF
    assert_success
    assert_output $'ring n=2\nring n=2\nring n=2'
}

@test "docker0 and such a wrapper: the advice ends the hang" {
    needs_release debian12
    script wrapper 'eval "$1"'
    run advised --mpi openmpi --node-setup "$DOCKER0" <<'EOF'
noticed batch -N2 --wrap 'fabprep exec -- mpirun -n 2 --map-by node ./wrapper true'
cure=$(advice 'export .*')
batch -N2 --wrap "$cure; fabprep exec -- mpirun -n 2 --map-by node ./wrapper ./ring"
EOF
    assert_success
    assert_output 'ring n=2'
}

@test "an older libfabric: the advice keeps the other libraries of its folder" {
    needs_release debian12
    mkdir "$WORK"/{old,new}
    in_release gcc -shared -xc /dev/null -o old/libfabric.so.1.18.0 -Wl,-soname,libfabric.so.1
    in_release gcc -shared -xc /dev/null -o new/libfabric.so.1.28.0 -Wl,-soname,libfabric.so.1
    in_release gcc -shared -xc /dev/null -o old/libother.so
    ln -s libfabric.so.1.18.0 "$WORK/old/libfabric.so.1"
    ln -s libfabric.so.1.28.0 "$WORK/new/libfabric.so.1"
    cp "$(mpi_program mpich "$FP_TOOLS/ring.c" "-Wl,--no-as-needed,--enable-new-dtags,-rpath,$WORK/new" \
        "$WORK/new/libfabric.so.1" "-L$WORK/old" -lother)" "$WORK/app"
    run advised --env "LD_LIBRARY_PATH=$WORK/old" <<'EOF'
noticed srun -N1 -n2 ./app
variable=$(advice 'LD_[A-Z_]+')
env "$variable=$(sed -n 's/.* instead of \([^ ]*\) .*/\1/p' noticed.out)" srun -N1 -n2 ./app
EOF
    assert_success
    assert_output $'ring n=2\nring n=2'
}

@test "a malformed key, and a PMI version" {
    only_on debian13
    run advised --mpi mpich <<'EOF'
export FI_PSM2_UUID=short
noticed srun -N1 -n2 ./ring
unset "$(advice 'FI_[A-Z0-9_]+')"
export MPIR_CVAR_PMI_VERSION=2
noticed srun -N1 -n2 ./ring
eval "$(advice 'unset [A-Z_]+')"
srun -N1 -n2 ./ring
EOF
    assert_success
    assert_output $'ring n=2\nring n=2\nring n=2'
}

@test "mpirun inside a step, and another MPI's mpirun" {
    full_only
    only_on debian13
    run advised --mpi mpich <<'EOF'
noticed srun -N1 -n1 -c2 mpirun -launcher fork -n 2 ./ring
advice 'sbatch' >/dev/null
batch -N1 -n1 -c2 --wrap 'mpirun -launcher fork -n 2 ./ring'
noticed batch -N1 -n2 --wrap 'fabprep exec -- mpirun.openmpi -n 2 ./ring' >/dev/null || true
advice 'MPI.* built with' >/dev/null
batch -N1 -n2 --wrap 'fabprep exec -- mpirun -n 2 ./ring'
EOF
    assert_success
    assert_output $'ring n=2\nring n=2\nring n=2'
}

@test "a size that stops the efa provider, and a provider that is not built in" {
    full_only
    only_on debian13
    run advised --mpi openmpi --cards efa:efa_0 --env FI_EFA_SHM_AV_SIZE=999 --env OMPI_MCA_pml=ob1 <<'EOF'
noticed srun -N1 -n2 ./ring
eval "$(advice 'export [A-Z_]+=[0-9]+')"
srun -N1 -n2 ./ring
EOF
    assert_success
    assert_count 2 '^ring n=2$'
    refute_contains FI_EFA_SHM_AV_SIZE

    run advised --mpi openmpi <<'EOF'
OMPI_MCA_mtl=ofi OMPI_MCA_opal_common_ofi_provider_include=nosuch noticed srun -N1 -n2 --fabprep=verify ./ring
advice 'Drop that setting' >/dev/null
OMPI_MCA_mtl=ofi srun -N1 -n2 --fabprep=verify ./ring
EOF
    assert_success
    assert_count 2 '^ring n=2$'
    refute_contains fabprep:
}

@test "an empty I_MPI_PMI_LIBRARY" {
    full_only
    only_on debian13
    needs_conda
    run advised --mpi intel-mpi --env I_MPI_PMI_LIBRARY= <<'EOF'
noticed srun -N1 -n2 ./ring
eval "$(advice 'unset [A-Z_]+')"
srun -N1 -n2 ./ring
EOF
    assert_success
    assert_count 2 '^ring n=2$'
    refute_contains fabprep:
}
