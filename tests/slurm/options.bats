#!/usr/bin/env bats
# How options reach a step, and how bad ones are refused.

load ../support/slurm

@test "a bad option is refused at submission, with the nearest right one" {
    run on_cluster <<'SCRIPT'
try() { "$@" 2>&1 && echo ACCEPTED || true; }
try srun --fabprep=show,kye=job true
try sbatch --spank=lnx=onn --wrap true
try salloc --fabprep=strcit true
try env FABPREP_OPTIONS='bind=sprad' sbatch --wrap true
try srun -n1 true : -n1 --export=ALL,FABPREP_OPTIONS=verfy true
printf '#!/bin/sh\n#SBATCH --fabprep=obsrve\n' >job
try sbatch job
scontrol show job
SCRIPT
    assert_output 'fabprep: in --fabprep: unknown option "kye"; did you mean "key"?
fabprep: in --spank: unknown value "onn" for lnx; did you mean "on"? It takes auto, on or off
fabprep: in --fabprep: unknown option "strcit"; did you mean "strict"?
fabprep: in FABPREP_OPTIONS: unknown value "sprad" for bind; did you mean "spread"? It takes auto, off, spread, pack or ppr:N:LEVEL[:pe=C]
fabprep: in FABPREP_OPTIONS: unknown option "verfy"; did you mean "verify"?
fabprep: in --fabprep: unknown option "obsrve"; did you mean "observe"?
No jobs in the system'
}

@test "each layer overrides the one below, word by word" {
    run on_cluster --plugin-args 'lnx=off mpi=off' <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash
#SBATCH --fabprep=key=job,mem=local
srun --fabprep=show true
FABPREP_OPTIONS='mem=prefer omp=on' srun --spank=show --fabprep=omp=off,key=off true
JOB
{
    FABPREP_OPTIONS='key=off nic=near' batch --fabprep=lnx=auto job
    FABPREP_OPTIONS='show' batch --export=NONE --fabprep=bind=off --wrap 'srun /bin/true'
    batch --export='ALL,FABPREP_OPTIONS=key=off show' --fabprep=key=job --wrap 'srun /bin/true'
    FABPREP_OPTIONS=show srun --export=NONE /bin/true
} 2>&1 | grep ^Options:
SCRIPT
    assert_output 'Options: show key=job mpi=off mem=local nic=near
Options: show key=off mpi=off mem=prefer nic=near
Options: show lnx=off mpi=off bind=off
Options: show lnx=off mpi=off bind=off
Options: show key=job lnx=off mpi=off
Options: show key=job lnx=off mpi=off
Options: show lnx=off mpi=off'
}

@test "a component takes its own options, and the flag holds for all" {
    run on_cluster <<'SCRIPT'
FABPREP_OPTIONS=lnx=off srun -Q --fabprep=show -w n1 true : -w n2 --export=ALL,FABPREP_OPTIONS=omp=on true 2>&1 | grep ^Options:
SCRIPT
    assert_sorted_output 'Options: show lnx=off' 'Options: show lnx=off omp=on'
}

@test "a healthy job prints nothing, and show prints once" {
    run on_cluster --mpi mpich <<'SCRIPT'
srun -N2 -n4 ./ring
batch -N2 -n4 --wrap 'srun ./ring; mpirun ./ring'
SCRIPT
    assert_output $'ring n=4\nring n=4\nring n=4'
    run on_cluster --mpi mpich <<<'srun -N2 -n4 --fabprep=show ./ring 2>&1 >/dev/null'
    assert_count 1 '^Program: .*ring: mpich 4'
    assert_count 1 '^  OMPI_MCA_orte_precondition_transports='
}

@test "off changes nothing but the mark by which task-prolog steps aside" {
    run on_cluster <<'SCRIPT'
names() { srun "$@" env | cut -d= -f1 | grep -v SPANK | sort; }
names --fabprep=off >with
: >"$PLUGSTACK_FILE"
names >without
comm -3 with without
SCRIPT
    assert_output $'SLURM_FABPREP_FLAGS\nSLURM_FABPREP_STEP'
}

@test "srun chooses the --mpi type by the options in --export too" {
    run on_cluster --mpi mpich --plugin-args off <<'SCRIPT'
srun -N2 --export=ALL,FABPREP_OPTIONS=on ./ring
FABPREP_OPTIONS=on srun -N2 --export=ALL,FABPREP_OPTIONS=off ./ring
SCRIPT
    assert_output $'ring n=2\nring n=1\nring n=1'
}

@test "a job submitted from a job takes none of that job's flags" {
    run on_cluster <<'SCRIPT'
batch --fabprep=off --wrap "sbatch -Q -o inner --wrap 'printenv FI_OPX_UUID; echo done'"
until grep -qs done inner; do sleep .1; done
cat inner
SCRIPT
    assert_line_matches '^[0-9a-f]{32}$'
}

@test "exec and env in a job plan with the plugin's line, and keep a task's own binding" {
    echo '{"env": {"SITE_WIDE": "1"}}' >site.json
    run on_cluster --plugin-args "config=$WORK/site.json key=off" <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash
fabprep exec sh -c 'echo $SITE_WIDE ${FI_OPX_UUID:-no key}'
srun -n1 -c2 --fabprep=omp=on bash -c 'eval "$(fabprep env)"; echo $SITE_WIDE $OMP_NUM_THREADS'
srun -n2 --cpu-bind=mask_cpu:3,3 fabprep exec fabprep where --json | jq -r .cpus
JOB
batch -N1 -n2 job
SCRIPT
    assert_output $'1 no key\n1 2\n0-1\n0-1'
}

@test "the job's -c never stops a step of another shape, also when fabprep is off or broken" {
    needs_slurm_before 23.11 # from then on, Slurm itself hands it to every step
    run on_cluster <<'SCRIPT'
cat >job <<'JOB'
#!/bin/bash -e
srun -n2 echo planned
SLURM_NTASKS=2 srun echo by-variable
srun -n2 --fabprep=off echo off
FABPREP_OPTIONS=observe srun -n2 echo observed
echo "optional $FP_PLUGIN planner=/bin/false" >"$PLUGSTACK_FILE"
srun -n2 echo broken 2>/dev/null
JOB
batch -N1 -n1 -c2 job | uniq -c | xargs
SCRIPT
    assert_output '2 planned 2 by-variable 2 off 2 observed 2 broken'
}

@test "under --pty the first task prints, since Slurm shows no other" {
    run on_cluster <<'SCRIPT'
for try in 1 2 3 4; do script -qec 'srun --pty -N1 -n2 --fabprep=show sleep .2' /dev/null; done
SCRIPT
    assert_count 4 'Step:  .* 2 ranks on n[12]'
}
