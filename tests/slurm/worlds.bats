#!/usr/bin/env bats
# Which steps become one MPI world, and which are left as they would run without fabprep.
# shellcheck disable=SC2016 # the jobs expand these

load ../support/slurm

# Open MPI 4 starts no task without a type, so the older release has MPICH.
use_solver() {
    MPI=$([ "$FP_RELEASE" = debian12 ] && echo mpich || echo openmpi)
    cp "$(mpi_program "$MPI" "$FP_CHECKOUT/tests/programs/solver.c")" solver
    cp solver other
    cat >lib.sh <<'EOF'
# Prints the cases that a step solved, and the number of its notices.
solved() { echo "$("$@" 2>err | sed -n 's/^solved //p' | sort | xargs) notices=$(grep -c '^fabprep:' err)"; }
export -f solved
EOF
}

@test "a farm solves every case, and is told once how to join its tasks" {
    use_solver
    printf '0 ./solver case a\n1 ./solver case b\n' >listed
    printf '* ./solver case %%t\n' >numbered
    printf '0 ./solver case a\n1 ./other case b\n' >coupled
    echo a >in.0 && echo b >in.1 && ln -s solver link
    mkfifo -m 666 silent # srun hangs if its own input ends while the tasks read files
    run on_cluster --mpi "$MPI" <<'EOF'
. ./lib.sh
salloc -Q -N2 bash -ec '
solved srun --fabprep=off --multi-prog listed
solved srun --multi-prog listed
type=$(grep -o "give srun --mpi=[a-z0-9]*" err)
solved srun ${type#give srun } --multi-prog listed
solved srun --mpi=none --multi-prog listed
solved srun -n2 --multi-prog numbered
solved srun -N1 -n1 ./solver case a : -N1 -n1 ./link case b
solved srun --input=in.%t ./solver read <>silent
solved srun --multi-prog coupled'
salloc -Q -n1 : -n1 bash -ec '
solved srun ./solver case a : ./solver case b
solved srun ./solver case a : ./other case b
solved srun ./solver case a : ./solver case a'
EOF
    assert_success
    assert_output 'a b notices=0
a b notices=1
a notices=0
a b notices=0
0 1 notices=1
a b notices=1
a b notices=1
a notices=0
a b notices=1
a notices=0
a notices=0'
}

# Under pmi2 they hang on most starts but not on all, so no test can show that fault.
@test "components within a plain job are not left to hang under pmi2" {
    run on_cluster --mpi mpich <<'EOF'
echo '0-1 ./ring' >both
salloc -Q -N2 bash -ec '
srun -N1 -n1 ./ring : -N1 -n1 ./ring
srun --mpi=pmi2 --multi-prog both' 2>&1 | grep -E '^(fabprep|ring)'
EOF
    assert_count 1 '^fabprep: .*--multi-prog.*--mpi=pmi2'
    assert_equal "$(grep -v ^fabprep <<<"$output" | xargs)" 'ring n=1 ring n=1 ring n=2'
}

@test "under strict, a case that fails does not end the others" {
    only_on debian12
    use_solver
    printf '#!/bin/sh\nkill -9 "$SLURM_TASK_PID"\n' >crash && printf '#!/bin/sh\nsleep 1\n' >slow && chmod 755 crash slow
    printf '0 ./solver run ./crash\n1 ./solver run ./slow\n' >cases
    run on_cluster --mpi mpich <<<'srun -N2 --fabprep=strict --multi-prog cases || true'
    assert_line_matches 'task 0: Killed'
    assert_line 'helper status 0'
}

@test "a lone task can run an MPI helper, and spawn" {
    use_solver
    run on_cluster --mpi "$MPI" --env "MPI=$MPI" <<'EOF'
if [ "$MPI" = mpich ]; then
    batch -n1 --wrap 'srun ./solver run "./other case inner"'
else
    batch -N1 -n2 --wrap 'srun -n1 ./solver spawn'
fi
EOF
    assert_success
    refute_contains fabprep
    if [ "$MPI" = mpich ]; then assert_sorted_output 'helper status 0' 'solved inner'; else assert_line spawned; fi
}

@test "a lone task of Open MPI 4 gets the type without which it cannot start" {
    needs_release debian12
    run on_cluster --mpi openmpi <<'EOF'
srun -n1 --fabprep=off ./ring >off 2>&1 && exit 1
srun -n1 ./ring
EOF
    assert_success
    assert_output 'ring n=1'
}

@test "a lone task of MPICH 5 is kept from a default under which it aborts" {
    only_on debian13
    needs_conda
    run on_cluster --mpi mpich-5 --slurm-conf MpiDefault=pmix <<'EOF'
srun -n1 --fabprep=off ./ring >off 2>&1 && exit 1
srun -n1 ./ring
EOF
    assert_success
    assert_output 'ring n=1'
}

@test "a step gets a type exactly if Slurm starts several tasks" {
    cat >count.c <<'EOF'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv)
{
    int tasks = atoi(getenv("SLURM_STEP_NUM_TASKS")), started;
    MPI_Initialized(&started);
    if (atoi(getenv("SLURM_PROCID")) == 0)
        printf("%s %s\n", (tasks > 1) == !!getenv("PMI_FD") ? "right" : "WRONG", argv[argc - 1]);
    return started;
}
EOF
    cp "$(mpi_program mpich count.c)" count
    echo '0 ./count' >one && echo '0-1 ./count' >two && printf 'n1\nn1\n' >hosts
    cat >steps <<'EOF'
#!/bin/bash -e
for step in "$@"; do srun $step ./count "$JOB / $step" 2>>errors; done
EOF
    chmod 755 steps
    run on_cluster <<'EOF'
job() { JOB=$1 salloc -Q $1 ./steps "${@:2}"; }
job -n1 '' -c1 -N1
job '-N1 -c2' '' -c1 -c2
job '-N2 --exclusive' '' -N1 '-w n1' '-N1 --ntasks-per-node=2' -n1 '-w n1,n2'
job '-N2 --ntasks-per-node=1 --exclusive' '' -N1 '-N1 -n1' '-w n2'
job '-w n1 -n2' '' -n1 -N1 '-w ./hosts -m arbitrary'
job '-N1 --exclusive' '' -c1
for step in '' -N2 -c2 '--exclusive -c1' '--ntasks-per-node=2' '-w n[1-2]'; do srun -Q $step ./count "$step"; done
srun -Q --multi-prog one
srun -Q --multi-prog two
EOF
    assert_success
    refute_contains WRONG
    assert_count 30 ^right
}
