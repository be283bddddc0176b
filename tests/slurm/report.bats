#!/usr/bin/env bats
# The report on a log that real jobs write.
# shellcheck disable=SC2016 # the jobs expand these
load ../support/slurm
load site

@test "report counts real jobs: chosen types, srun's findings, arrays, mpirun and observe" {
    only_on debian13
    configure '"mpi_types": ["pmi2"]'
    cp "$(mpi_program openmpi)" other
    run on_site --mpi mpich --plugin-args "config=$WORK/etc/fabprep.json" <<'EOF'
report() { fabprep report --json log "${@:2}" | jq -c "$1"; }
{
    srun -N2 ./ring
    srun -N2 --fabprep=observe ./ring
    srun -N2 --mpi=none --export=NONE ./ring
    FI_PSM2_UUID=bad srun -N2 true
    ! srun -N2 --fabprep=strict ./other
    batch --array=3-4 --wrap '[ $SLURM_ARRAY_TASK_ID = 4 ] || sbatch -o /dev/null --wrap "srun true"'
    while [ -n "$(squeue -h)" ]; do sleep .1; done
    batch -N2 --wrap 'mpirun ./ring'
} >/dev/null 2>&1
report '[.steps, .refusals, .skipped, .rules["mpi-type"], .findings["wrong-mpi-type"], .findings["no-common-pmi"]]'
report '[.observed.steps, .observed.mpi_types, ([.stale[] | [.user, (.program | sub(".*/"; "")), .id]] | sort)]'
report '[.events[] | [.array_task, .step]]' --job 5_3
report .steps --job 5
report '[.events[].by]' --job 8
EOF
    assert_success
    assert_output '[10,1,0,2,1,1]
[1,{"pmi2":1},[["games","ring","wrong-mpi-type"],["games","true","key-malformed"]]]
[[3,"batch"]]
2
["plugin","agent"]'
}
