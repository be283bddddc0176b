#!/usr/bin/env bats
# Looking at real running jobs.
# shellcheck disable=SC2016 # the jobs expand these
load ../support/slurm

# on_jobs MPI OPTION...: like on_cluster, with ./solver and these functions. UCX would see that both
# nodes are one machine and use its memory, unless UCX_TLS says otherwise.
on_jobs() {
    cp --remove-destination "$(mpi_program "$1" "$FP_CHECKOUT/tests/programs/solver.c")" solver
    {
        cat <<'EOS'
start() { job=$(sbatch --parsable -o /dev/null "${@:1:$#-1}" --wrap "${!#}"); }
stop() { scancel --signal=KILL --full "$job"; while [ -n "$(squeue -h)" ]; do sleep .1; done; }
# seen CONDITION: inspects the job until jq finds that true.
seen() { until fabprep inspect --timeout 100 --json "$job" >seen.json 2>/dev/null && jq -e "$1" seen.json >/dev/null; do sleep .2; done; }
TALKED='[.ranks[] | select(any(.tcp[]; .bytes > 4e7))] | length == 2'
summary() { jq -r '[(.ranks[] | "\(.node):\(.mpi)"), .findings[].id] | join(" ")' "$@"; }
EOS
        cat
    } | on_cluster --mpi "$@"
}

@test "traffic over TCP beside InfiniBand is found, under srun and under mpirun" {
    run on_jobs openmpi --cards ib:mlx5_0 <<'EOF'
start -N2 'srun ./solver talk 600'
seen "$TALKED"; summary seen.json
pid=$(jq '.ranks[1].pid' seen.json)
[ "$(jq -r '.ranks[1].cpus' seen.json)" = "$(awk '/^Cpus_allowed_list/ { print $2 }' "/proc/$pid/status")" ]
cat "/proc/$pid/comm"
stop
start -N2 --fabprep=off 'mpirun --mca btl tcp,self ./solver talk 600'
seen "$TALKED"; summary seen.json
fabprep inspect --timeout 100 --json "$job.batch" | summary
fabprep inspect --timeout 100 "$job" | grep -o -e '^n1.*' -e 'ranks have OMPI_MCA_btl=tcp,self' | sed 's/^n1.*infiniband.*/infiniband/'
stop
EOF
    assert_success
    assert_output 'n1:openmpi n2:openmpi traffic-over-tcp
solver
n1:openmpi n2:openmpi traffic-over-tcp
n1:openmpi n2:openmpi traffic-over-tcp
infiniband
ranks have OMPI_MCA_btl=tcp,self'
}

@test "on Ethernet the same traffic is healthy, and the job ends as it would have" {
    only_on debian13
    run on_jobs mpich --env UCX_TLS=tcp,self <<'EOF'
start -N2 'mpirun ./solver talk 600'
seen "$TALKED"; summary seen.json
stop
start -N2 'srun sh -c "until [ -e go ]; do sleep .1; done"'
seen '.ranks | length == 2'; summary seen.json
touch go
while [ -n "$(squeue -h)" ]; do sleep .1; done
fabprep inspect "$job" || echo "status $?"
EOF
    assert_success
    assert_output 'n1:mpich n2:mpich
n1:null n2:null
fabprep: job 2 has finished (COMPLETED); for what was done in it: fabprep report --job 2
status 2'
}

@test "singletons behind a Perl wrapper are found, and the advice joins them" {
    printf '#!/usr/bin/perl\nexit(system("./sol" . "ver", "talk", 600) >> 8);\n' >wrapper
    chmod 755 wrapper
    run on_jobs mpich --env UCX_TLS=tcp,self <<'EOF'
start -N2 'srun ./wrapper'
seen '.findings != []'; summary seen.json
flag=$(jq -r '.findings[0].fix' seen.json | grep -o -- '--mpi=[a-z0-9]*')
stop
start -N2 "srun $flag ./wrapper"
seen "$TALKED"; summary seen.json
stop
EOF
    assert_success
    assert_output $'n1:mpich n2:mpich ranks-alone\nn1:mpich n2:mpich'
}

@test "singletons without their environment are told so, and a removed program keeps its name" {
    only_on debian12
    run on_jobs mpich <<'EOF'
start -N2 'srun --mpi=pmi2 env -i ./solver talk 600'
seen '.findings != []'
rm solver
seen '.findings != []'
jq -r '.ranks[0].program' seen.json
jq -r '.findings[0].fix' seen.json | grep -o 'pass the environment on'
stop
EOF
    assert_success
    assert_output "$WORK/solver"$'\npass the environment on'
}

@test "ranks on one core, threads on one CPU and a node's own library are found" {
    only_on debian12
    (($(nproc) > 1)) || skip "needs two CPUs"
    echo '#include <pthread.h>
static void *spin(void *unused) { for (;;) ; return unused; }
int main(void) { pthread_t t; pthread_create(&t, 0, spin, 0); spin(0); }' >spin.c
    in_release gcc -pthread -o spin spin.c
    run on_jobs mpich <<'EOF'
start -N1 -n2 'srun taskset -c 0 ./spin'
seen '.findings | length == 2'; summary seen.json
stop
mkdir n2 && cp "$(ldd solver | awk '/libmpich/ { print $3 }')" n2/
start -N2 'srun --mpi=pmi2 sh -c "LD_LIBRARY_PATH=\$PWD/\$SLURMD_NODENAME exec ./solver talk 600"'
seen '.findings != []'; summary seen.json
stop
EOF
    assert_success
    assert_output $'n1:null n1:null ranks-share-core busy-threads-outnumber-cpus\nn1:mpich n2:mpich libraries-differ'
}

@test "an array's task and a heterogeneous job are found, and other jobs' ranks are not" {
    run on_jobs mpich <<'EOF'
start --array=3-4 -n1 'srun sleep 600'
array=$job
for task in 3 4; do job=${array}_$task; seen '.ranks != []'; jq -r '"\(.job) \(.ranks | length)"' seen.json; done
srun -n1 fabprep inspect --timeout 100 --json "$job" | jq '.ranks | length'
job=$array; stop
start -N1 -w n1 : -N1 -w n2 'srun sleep 600 : sleep 600'
seen '.ranks | length == 2'; summary seen.json
fabprep inspect --timeout 100 --json "$job+1" | summary
scancel "$job"
EOF
    assert_success
    assert_output $'1_3 1\n1_4 1\n1\nn1:null n2:null\nn2:null'
}

@test "pending, unknown and foreign jobs get a message, and a dead node is named" {
    only_on debian13
    run on_jobs mpich --root --may-drain <<'EOF'
ask() { "$@" 2>&1 || echo "status $?"; }
as_user sbatch -Q -N2 -o /dev/null --wrap 'srun sleep 600'
as_user sbatch -Q --hold -o /dev/null --wrap true
until [ "$(as_user fabprep inspect --timeout 100 --json 1 2>/dev/null | jq '.ranks | length')" = 2 ]; do sleep .2; done
ask as_user fabprep inspect 2
ask as_user fabprep inspect 3 | cut -c 1-34
ask as_user fabprep inspect 1.999 | cut -d ';' -f 1
ask fabprep inspect 1
kill -KILL "$(cat "$CLUSTER_DIR/n2.pid")"
for ((seconds = 2; ; seconds *= 2)); do
    ! as_user fabprep inspect --timeout $seconds --json 1 >seen.json 2>/dev/null || break
done
summary seen.json
jq -r '.findings[0].message[:17]' seen.json
EOF
    assert_success
    assert_contains 'fabprep: job 2 is pending (JobHeldUser), so it has no ranks yet
status 2
fabprep: job 3 is unknown to Slurm
status 2
fabprep: job 1 has no running step 999
status 2
fabprep: job 1 belongs to another user, games; only its owner can inspect it
status 2
n1:null node-silent
n2 did not answer'
}

@test "on a real NUMA kernel, far memory is found, and near or interleaved memory is not" {
    full_only
    needs_numa_node
    echo '#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) { memset(malloc(48 << 20), argc, 48 << 20); fopen(argv[1], "w"); pause(); }' >fill.c
    in_release gcc -O0 -o fill fill.c
    run on_numa_node <<'EOF'
for policy in membind=0 membind=1 interleave=1; do
    job=$(sbatch --parsable -o /dev/null --exclusive --wrap "srun -n1 --cpu-bind=none numactl --cpunodebind=0 --$policy $PWD/fill /tmp/$policy")
    until [ -e "/tmp/$policy" ]; do sleep .2; done
    fabprep inspect --timeout 100 --json "$job" | jq -r '[.ranks[].memory[0].numa, .findings[].id] | join(" ")'
    scancel --signal=KILL --full "$job"
done
EOF
    assert_success
    assert_output $'0\n1 memory-on-far-numa\n1'
}
