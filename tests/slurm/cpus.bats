#!/usr/bin/env bats
# fabprep changes no step's request, and bind=auto takes no CPU from a task that could use it.
# shellcheck disable=SC2016 # the jobs expand these

load ../support/slurm

setup() {
    cluster_setup
    cat >cpus <<'EOF'
#!/bin/sh
sed -n 's/^Cpus_allowed_list:\t//p' /proc/self/status
EOF
    # Ends only when its peer runs at the same time.
    printf '#!/bin/sh\ntouch "$1"\nuntil [ -e "$2" ]; do sleep .05; done\necho met\n' >meet
    chmod 755 cpus meet
}

@test "F12: on Slurm 22.05 the job's -c is reported, and steps ask for what they did" {
    needs_slurm_before 23.11
    run on_cluster <<'EOF'
batch -n1 -c2 --wrap 'srun -n1 --exact ./meet a b & srun -n1 --exact ./meet b a; wait' | grep -v ^srun:
batch -n1 -c2 --wrap 'unset SLURM_CPUS_PER_TASK; srun -n2 echo two'
batch --exclusive -n1 -c1 --wrap 'srun nproc'
batch -n1 -c2 --wrap 'srun --cpu-bind=cores nproc
    advice=$(fabprep plan --json | jq -r ".findings[] | select(.id == \"srun-cpus-per-task\") | .fix")
    srun $(echo "$advice" | grep -o -- "--cpus-per-task=[0-9]*") --cpu-bind=cores nproc'
EOF
    assert_success
    assert_output $'met\nmet\ntwo\ntwo\n2\n1\n2'
}

check_same_cpus() {
    cat >job <<'EOF'
#!/bin/bash -e
where() { srun "$@" fabprep where --json | jq -r .cpus; }
for FABPREP_OPTIONS in off on; do
    export FABPREP_OPTIONS
    {
        srun --overlap -n1 ./cpus
        srun --overlap -n1 -c1 ./cpus
        SLURM_OVERLAP=1 srun -n1 ./cpus
        srun -n1 ./cpus
        where -n1
        where -n1 -c1 --overlap
        where -n2 --overlap
        srun -n2 -c1 ./cpus
        srun -n2 --overlap sh -c 'fabprep exec fabprep where --json | jq -r .cpus'
    } | awk '{ print /[-,]/ ? 2 : 1 }' >$FABPREP_OPTIONS
done
EOF
    run on_cluster "$@" <<<'batch -N1 -n2 -c1 job'
    assert_success
    assert_equal "$(wc -l <off)" 12
    assert_equal "$(xargs <on)" "$(xargs <off)"
}

@test "a lone task, an overlapping step and a plain program keep their CPUs" { check_same_cpus; }

@test "so they do with no task plugin" { check_same_cpus --slurm-conf TaskPlugin=task/none; }

@test "and with the TaskProlog alone" {
    only_on debian13
    check_same_cpus --no-plugin --slurm-conf "TaskProlog=$FP_PREFIX/libexec/fabprep/task-prolog"
}
