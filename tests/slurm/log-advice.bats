#!/usr/bin/env bats
# Each test makes a fault, has `doctor --log` read its output, and does what that says.

load ../support/slurm

# advised OPTION...: like on_cluster. In the script, `fault COMMAND...` runs a command and prints
# what its output is diagnosed as, and `advice REGEX` prints that part of the fix, or fails.
advised() {
    {
        cat <<'EOF'
diagnose() {
    fabprep doctor --json --log fault.log >fault.json || true
    grep -oE '"log-[a-z0-9-]+"' fault.json | xargs
}
fault() {
    "$@" >fault.log 2>&1 </dev/null || true
    diagnose
}
# For a job that hangs: it is ended as soon as its log shows an error.
hanging_fault() {
    : >fault.log
    command "$@" >>fault.log 2>&1 </dev/null &
    while kill -0 $! 2>/dev/null && fabprep doctor --log fault.log >/dev/null; do sleep .2; done
    diagnose
    scancel --me
    wait $! || true
}
advice() { grep '"fix"' fault.json | grep -oE -e "$1" | sed -n 1p | grep .; }
EOF
        cat
    } | on_cluster "$@"
}

@test "Open MPI 4: a lone process in a step, no Slurm support, no free port, a lost store" {
    only_on debian12
    run advised --mpi openmpi <<'EOF'
first_task() { srun "$1" -n2 --mpi=none sh -c "[ \$SLURM_PROCID = 1 ] || $2 ./ring"; }
fault first_task -N2 ''
first_task -N2 "$(advice 'env -u [A-Z_]+')"
first_task -N1 "$(advice 'mpirun -n 1')" 2>&1 | grep -v '^fabprep:'

export OMPI_MCA_ras=^slurm
fault batch -N2 -n4 --wrap 'mpirun -n 4 ./ring'
batch -N2 -n4 --wrap "$(advice 'srun PROGRAM' | sed 's,PROGRAM,./ring,')"
unset OMPI_MCA_ras

fault env OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_port_{min_v4=20000,range_v4=1} srun -K -N1 -n2 ./ring
env OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_port_min_v4=20000 "OMPI_MCA_$(advice 'btl_tcp_port_range_v4')=100" srun -N1 -n2 ./ring

without_store() { srun -n1 --mpi=pmix sh -c 'rm -rf "$PMIX_SERVER_TMPDIR"/*dstor*; exec ./ring'; }
fault without_store
eval "$(advice 'export PMIX_MCA_gds=[a-z]+')"
without_store
EOF
    assert_success
    assert_output "log-openmpi-without-pmi
ring n=1
ring n=1
log-too-few-slots
ring n=4
log-port-taken
ring n=2
log-pmix-datastore
ring n=1"
}

@test "MPICH: singletons, a second start, a closed descriptor and a lost environment" {
    cat >"$WORK/parent.c" <<'EOF'
#include <mpi.h>
#include <stdlib.h>
int main(void)
{
    MPI_Init(NULL, NULL);
    int status = system("./ring");
    MPI_Finalize();
    return status != 0;
}
EOF
    cp "$(mpi_program mpich "$WORK/parent.c")" "$WORK/parent"
    run advised --mpi mpich <<'EOF'
fault srun -N2 -l --fabprep=off ./ring
srun -N2 --fabprep=off "$(advice '--mpi=pmi2')" ./ring

hanging_fault srun -n1 --mpi=pmi2 ./parent
srun -n1 "$(advice '--mpi=[a-z0-9]+')" ./parent

fault srun -n1 --mpi=pmi2 bash -c 'exec ./ring {PMI_FD}>&-'

export SLURM_EXPORT_ENV=NONE
fault srun -n1 uname
eval "$(advice 'export SLURM_EXPORT_ENV=[A-Z]+')"
srun -n1 uname
EOF
    assert_success
    assert_output "log-singletons
ring n=2
log-second-init
ring n=1
log-pmi-socket-closed
log-environment-lost
Linux"
}

@test "UCX with a small /dev/shm" {
    only_on debian12
    run advised --mpi mpich --node-setup 'mount -t tmpfs -o size=2m none /dev/shm' <<'EOF'
fault srun -K -N1 -n2 ./ring
eval "$(advice 'export UCX_TLS=[a-z^]+')"
srun -N1 -n2 ./ring
EOF
    assert_success
    assert_output $'log-shared-memory-full\nring n=2'
}

@test "a lone Open MPI 4 without its daemon, and a library that the step's environment loses" {
    only_on debian12
    mkdir lib
    echo 'int own(void) { return 0; }' >own.c
    echo 'int own(void); int main(void) { return own(); }' >app.c
    in_release gcc -shared -fPIC -o lib/libown.so own.c
    in_release gcc -o app app.c -Llib -lown
    run advised --mpi openmpi <<'EOF'
fault env PATH=/nowhere ./ring
env PATH=/nowhere "$(advice 'OMPI_MCA_[a-z_]+=1')" ./ring

export LD_LIBRARY_PATH=$PWD/lib SLURM_EXPORT_ENV=NONE
fault srun -N2 ./app
env "$(advice 'SLURM_EXPORT_ENV=ALL')" srun -N2 ./app
EOF
    assert_success
    assert_output $'log-openmpi-lone-daemon\nring n=1\nlog-task-lacks-files'
}
