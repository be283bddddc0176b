# For tests on a real Slurm: `load ../support/slurm`. tests/README.md describes the functions.
# shellcheck shell=bash

# shellcheck source=tests/support/common.bash
. "$(dirname "${BASH_SOURCE[0]}")/common.bash"

export FP_RELEASE=${FP_RELEASE:?run these tests with scripts/test}
export FP_BUILD_NAME=${FP_BUILD_NAME:-$FP_RELEASE} FP_SLURM_PREFIX=${FP_SLURM_PREFIX:-}
export FP_SOURCE=${FP_STAGE:?}/source FP_BUILD=$FP_STAGE/$FP_BUILD_NAME/build FP_PREFIX=$FP_STAGE/$FP_BUILD_NAME/prefix
export FP_PLUGIN=$FP_PREFIX/lib/slurm/fabprep.so FABPREP=$FP_PREFIX/bin/fabprep

case $FP_BUILD_NAME in
    debian12) export FP_SLURM=22.05 ;;
    debian13) export FP_SLURM=24.11 ;;
    *) export FP_SLURM=${FP_BUILD_NAME//[a-z-]/} && FP_SLURM=${FP_SLURM%.*} ;;
esac

# shellcheck disable=SC2034 # for --node-setup
DOCKER0=$(<"$FP_CHECKOUT/tests/support/docker0.sh")

# A file with its own setup or teardown calls these two from them.
cluster_setup() {
    mkdir -p "$FP_STAGE/tmp"
    FP_TEST_DIR=$(mktemp -d "$FP_STAGE/tmp/XXXXXX")
    export WORK=$FP_TEST_DIR/work LOGS=$FP_TEST_DIR/logs
    chmod 755 "$FP_TEST_DIR"
    install -d -o games -g games "$WORK"
    mkdir "$LOGS"
    cd "$WORK" || return
}

cluster_teardown() {
    local problems
    problems=$(cat "$BATS_TEST_TMPDIR/problems" 2>/dev/null) || true
    [ ! -e "$LOGS/n1.log" ] || tail -n 6 "$LOGS"/n?.log # bats shows it only for a failed test
    rm -rf "$FP_TEST_DIR"
    [ -z "$problems" ] || fail "$problems"
}

setup() { cluster_setup; }
teardown() { cluster_teardown; }

# scripts/test leaves skips with this reason out of its count.
other_release() { skip "other release"; }

needs_release() { [ "$FP_RELEASE" = "$1" ] || other_release; }

# A Slurm with a prefix of its own is the only one of its run, and so gets these tests too.
only_on() { [ -n "$FP_SLURM_PREFIX" ] || needs_release "$1"; }

slurm_is_from() { [[ ! $FP_SLURM < $1 ]]; }
needs_slurm_from() { slurm_is_from "$1" || other_release; }
needs_slurm_before() { ! slurm_is_from "$1" || other_release; }

needs_numa_node() {
    only_on "$(host_release)"
    [ "$(uname -m)" = x86_64 ] || skip "the emulated node runs this machine's programs as x86-64"
    [ -z "$FP_SLURM_PREFIX" ] || [ -n "$(find "$FP_SLURM_PREFIX"/lib* -name cgroup_v2.so)" ] ||
        skip "this Slurm was built without its cgroup/v2 plugin"
}

provide() { "$FP_TOOLS/provide" "$@"; }

# mpi_program MPI [SOURCE [COMPILER-ARG...]]
mpi_program() { "$FP_TOOLS/mpi-build" "$FP_RELEASE" "$@"; }

# in_release COMMAND...: runs it as root in this release's system, in $WORK, with no cluster.
in_release() { in_root "$(provide "$FP_RELEASE")" env -C "$WORK" "$@"; }

# Fails the test at its teardown, even one that expects its job to fail.
record_problem() { printf '%s\n' "$1" | tee -a "$BATS_TEST_TMPDIR/problems" >&2; }

# Leaves ./ring in $WORK, and prints a folder with that MPI's launchers.
use_mpi() {
    local ring launcher folder=$FP_TEST_DIR/$1
    ring=$(mpi_program "$1") || return
    cp --remove-destination "$ring" "$WORK/ring"
    case $1 in
        openmpi | mpich)
            mkdir -p "$folder"
            for launcher in mpirun mpiexec; do ln -sf "/usr/bin/$launcher.$1" "$folder/$launcher"; done
            ln -sf /usr/bin/hydra_pmi_proxy "$folder/" # MPICH looks for it beside mpirun
            echo "$folder"
            ;;
        *) echo "$(provide "$1")/bin" ;;
    esac
}

# Fills the caller's `settings` for the tool, `variables` for the script, and `may_drain`.
read_cluster_options() {
    local plugstack="optional $FP_PLUGIN" path=$FP_PREFIX/bin conf='' name sysroot
    while (($#)); do
        case $1 in
            --no-plugin) plugstack= ;;
            --root) settings+=(AS_ROOT=1) ;;
            --scratch) settings+=(SCRATCH=1) ;;
            --may-drain) may_drain=1 ;;
            --no-constrain) settings+=(CONSTRAIN=no) ;;
            --roce) settings+=(ROCE=1) ;;
            --plugin-args) plugstack="optional $FP_PLUGIN $2" && shift ;;
            --plugstack) plugstack=$2 && shift ;;
            --slurm-conf) conf+=$2$'\n' && shift ;;
            --node-setup) settings+=("NODE_SETUP=$2") && shift ;;
            --cpus | --timeout | --shape | --numbering) name=${1#--} && settings+=("${name^^}=$2") && shift ;;
            --env) variables+=("$2") && shift ;;
            --mpi)
                path+=:$(use_mpi "$2") || return
                [[ $2 != intel-mpi* ]] || variables+=("I_MPI_ROOT=$(provide "$2")" "FI_PROVIDER_PATH=$(provide "$2")/lib")
                # MPICH 5 sends the heap behind its UCX address too, which may overflow Slurm's PMI line.
                [[ $2 != mpich-5* ]] || variables+=(MPIR_CVAR_CH4_NETMOD=ofi)
                shift
                ;;
            --cards | --cards-n1 | --cards-n2)
                # shellcheck disable=SC2086 # one word per card
                sysroot=$(make_sysroot $2) || return
                settings+=("SYSROOT$(tr a-z- A-Z_ <<<"${1#--cards}")=$sysroot") && shift
                ;;
            *) fail "unknown option: $1" || return ;;
        esac
        shift
    done
    settings+=("PLUGSTACK=$plugstack" "SLURM_EXTRA=$conf")
    variables+=("PATH=$path:/usr/sbin:/usr/bin:/sbin:/bin")
}

# Whether a launch has to wait, as for a prolog or a backfill pass, is a matter of timing.
without_waiting_remarks() {
    local remarks=('job [0-9]+ (queued and waiting for|has been allocated) resources' 'Pending job allocation [0-9]+'
        'Job [0-9]+ step creation (temporarily|still) disabled, retrying.*' 'Step created for (job |StepId=)[0-9.+]+'
        'Waiting for resource configuration' 'Nodes [^ ]+ are ready for job') IFS='|'
    LC_ALL=C sed -E "/^(srun|salloc): (${remarks[*]})\r?\$/d"
}

# run_with TOOL OPTION...: runs the script on standard input under that tool.
run_with() {
    local tool=$1 status=0 may_drain='' name variables=()
    local settings=(TIMEOUT=120 "ROOT=$(provide "$FP_RELEASE")" "SHARE=$FP_CACHE" "SLURM_PREFIX=$FP_SLURM_PREFIX")
    shift
    cat "$FP_CHECKOUT/tests/support/job.bash" - >"$FP_TEST_DIR/script"
    for name in ${!FP_@} FABPREP WORK; do variables+=("$name=${!name}"); done
    # Fetching an MPI for the first time prints a line, which is no part of the script's output.
    read_cluster_options "$@" 2>"$FP_TEST_DIR/set-up" ||
        { record_problem "the cluster's set-up failed: $(cat "$FP_TEST_DIR/set-up")" && return 125; }
    rm -f "$LOGS"/*
    env -C "$WORK" "${settings[@]}" "$FP_TOOLS/$tool" env "${variables[@]}" bash "$FP_TEST_DIR/script" \
        </dev/null 3>&- 2>&1 | without_waiting_remarks
    status=${PIPESTATUS[0]}
    if [ ! -e "$LOGS/drained" ]; then
        record_problem "the cluster did not come up, or did not last"
    elif [ -s "$LOGS/drained" ] && [ -z "$may_drain" ]; then
        record_problem "a node was drained: $(cat "$LOGS/drained")"
    elif ((status == 124)); then
        record_problem "the script ran out of time"
    fi
    return "$status"
}

on_cluster() { run_with with-cluster --slurm-conf "SrunEpilog=$FP_SOURCE/tests/support/srun-epilog" "$@"; }
on_numa_node() { run_with with-numa-node --timeout 400 "$@"; }
