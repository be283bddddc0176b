#!/usr/bin/env bats
# What a real kernel gives each rank, on an emulated node of 2 packages with 4 cores of 2 threads.

load ../support/slurm

# The kernel's number for thread $2 of core $1, counting cores in topology order.
cpu_of() {
    case $NUMBERED in
        spread) echo $(($1 + 8 * $2)) ;;
        packed) echo $((2 * $1 + $2)) ;;
        alternate) echo $(($1 % 4 * 2 + $1 / 4 + 8 * $2)) ;;
    esac
}

# cpus_of "01 2a": both threads of cores 0 and 1, and the first of core 2.
cpus_of() {
    local word i
    for word in $1; do
        for ((i = 0; i < ${#word}; i++)); do
            [ "${word:i:1}" != a ] || continue
            cpu_of "${word:i:1}" 0
            [[ $word == *a ]] || cpu_of "${word:i:1}" 1
        done
    done | sort -n | paste -sd,
}

# expect LABEL RANK...: each rank is its cores, as for cpus_of, with "/POLICY:NODES" if it has one.
expect() {
    local line=$1 rank
    for rank in "${@:2}"; do
        [[ $rank == */* ]] || rank+=/default:
        line+=" $(cpus_of "${rank%/*}")/${rank#*/}"
    done
    assert_line "$line"
}

# Leaves `step LABEL SRUN-ARG...` in lib.sh. It prints each rank's CPUs, one by one, and its policy.
write_library() {
    cat >"$WORK/lib.sh" <<'EOF'
set -euo pipefail
step() { launch "$1" srun "${@:2}"; }
launch() {
    "${@:2}" | jq -rs --arg name "$1" '
        def expand: split(",") | map(split("-") | map(tonumber) | range(.[0]; .[-1] + 1)) | join(",");
        [$name, (sort_by(.rank)[] | "\(.cpus | expand)/\(.policy):\(.memory)")] | join(" ")'
}
WHERE=(fabprep where --json)
# A shell is no MPI program, whatever it runs.
PLAIN=(sh ./plain.sh)
EOF
    echo 'exec fabprep where --json' >"$WORK/plain.sh"
}

write_jobs() {
    cat >"$WORK/whole.sh" <<'EOF'
. ./lib.sh
step off -n4 --fabprep=off "${WHERE[@]}"
step auto -n4 --fabprep=mem=local "${WHERE[@]}"
step none -n2 --cpu-bind=none "${WHERE[@]}"
step plain -n4 "${PLAIN[@]}"
step no-smt -n2 --hint=nomultithread "${WHERE[@]}"
step l3 -n4 --fabprep=bind=ppr:1:l3cache "${WHERE[@]}"
FABPREP_OPTIONS=bind=ppr:1:l3cache launch open-mpi mpirun.openmpi -n 4 "${WHERE[@]}"
FABPREP_OPTIONS=bind=ppr:1:l3cache,mem=local launch hydra mpirun.mpich -n 4 "${WHERE[@]}"
[ -n "$EVERYTHING" ] || exit 0
FABPREP_OPTIONS=mem=local launch follows mpirun.openmpi -n 2 --map-by socket --bind-to core "${WHERE[@]}"
step odd -n2 -c3 "${WHERE[@]}"
step cyclic -n4 -m block:cyclic "${WHERE[@]}"
step map -n2 --fabprep=bind=ppr:1:numa:pe=3,mem=prefer "${PLAIN[@]}"
step node -n1 --fabprep=bind=ppr:1:node,mem=interleave "${WHERE[@]}"
step own -n2 --cpu-bind=sockets --fabprep=mem=local "${WHERE[@]}"
EOF
    cat >"$WORK/shared.sh" <<'EOF'
. ./lib.sh
step shared -n2 --fabprep=mem=local "${WHERE[@]}"
[ -n "$EVERYTHING" ] || exit 0
step shared-full -n5 "${WHERE[@]}"
step shared-no-smt -n2 --threads-per-core=1 "${WHERE[@]}"
EOF
}

# check_node NUMBERING [OPTION...]
check_node() {
    local all=01234567 NUMBERED=$1
    needs_numa_node
    write_library
    write_jobs
    # Emulation on a busy machine can take longer than the planner's usual deadline.
    run on_numa_node --shape 2x4x2,l3=4 --numbering "$@" --timeout 900 --plugin-args deadline=60 \
        --env "EVERYTHING=${FP_FULL:-}" <<'EOF'
salloc -Q -n16 bash whole.sh
salloc -Q --no-shell -n6 -m block:block
salloc -Q -n10 bash shared.sh
EOF
    assert_success
    refute_contains "fabprep:"
    expect off $all $all $all $all
    expect auto 01/bind:0 23/bind:0 45/bind:1 67/bind:1
    expect none $all $all
    expect plain $all $all $all $all
    expect no-smt 0123a 4567a
    expect l3 01 23 45 67
    expect open-mpi 01 23 45 67
    expect hydra 01/bind:0 23/bind:0 45/bind:1 67/bind:1
    # The other job holds cores 0 to 2, and core 3 alone is too few for a rank.
    expect shared 45/bind:1 67/bind:1
    is_full || return 0
    expect follows 0/bind:0 4/bind:1
    expect odd "0 1a" "4 5a"
    expect cyclic 01 45 23 67
    expect map 012/prefer:0 456/prefer:1
    expect node $all/interleave:0-1
    expect own 0123/bind:0 4567/bind:1
    expect shared-full 3 4 5 6 7
    expect shared-no-smt 45a 67a
}

@test "ranks get their CPUs and memory: packages interleaved, no cpuset" {
    check_node alternate --no-constrain
}

@test "ranks get their CPUs and memory: packages interleaved, in a cpuset" {
    full_only
    check_node alternate
}

@test "ranks get their CPUs and memory: siblings apart, no cpuset" {
    full_only
    check_node spread --no-constrain
}

@test "ranks get their CPUs and memory: siblings apart, in a cpuset" {
    full_only
    check_node spread
}

@test "ranks get their CPUs and memory: siblings adjacent, no cpuset" {
    full_only
    check_node packed --no-constrain
}

@test "ranks get their CPUs and memory: siblings adjacent, in a cpuset" {
    full_only
    check_node packed
}
