#!/usr/bin/env bats
# What a shell script starts, and whether each task surely starts it once.
# shellcheck disable=SC2016 # the scripts expand these

load ../support/stack

# each WHAT: every paragraph on standard input is a script, which is given ./app and its argument.
each() {
    local text
    while IFS= read -r -d '' text; do
        script wrapper "$text"
        assert_seen "$1" ./wrapper ./app in || fail "the script:" "$text"
    done < <(awk -v RS= '{ printf "%s%c", $0, 0 }')
}

@test "a wrapper that picks a device and runs one program is seen through" {
    mpich_program
    each mpich <<'EOF'
exec "$@"

export CUDA_VISIBLE_DEVICES=$SLURM_LOCALID
$*

set -euo pipefail
export ROCR_VISIBLE_DEVICES=$((3 - ${SLURM_LOCALID:-0} % 4))
echo "rank $SLURM_PROCID on $(hostname)" >&2
exec numactl --membind="$((SLURM_LOCALID / 2))" "$@"

case $SLURM_LOCALID in
    0) export UCX_NET_DEVICES=mlx5_0:1; exec taskset -c 0-7 "$@" ;;
    1) export UCX_NET_DEVICES=mlx5_1:1; exec taskset -c 8-15 "$@" ;;
esac

gpus=(2 3 0 1)
CUDA_VISIBLE_DEVICES=${gpus[$SLURM_LOCALID]} "$@"
exit $?

if [ $# -lt 1 ]; then echo "usage: $0 PROGRAM" >&2; exit 2; fi
program=$1; shift
ulimit -s unlimited
"$program" "$@" >"log.$SLURM_PROCID" 2>&1

here=$(cd "$(dirname "$0")" && pwd)
OMP_NUM_THREADS=2 exec "$here/app" -i input

run() { time ./app "$@"; }
run --steps 10 | tee out

cat <<END >input
./app is no command here
END
./app <input

rank=$((SLURM_LOCALID % 2))
case $rank in
    [0]) bind="numactl --physcpubind=0-7 -m 0" ;;
    [1]) bind="numactl --physcpubind=8-15 -m 1" ;;
esac
export lrank=$rank GLOO_SOCKET_IFNAME=hsn$rank
exec -- $bind "$@"

if [ "$SLURM_LOCALID" = 0 ]; then nvidia-cuda-mps-control -d; fi
[ -n "$SLURM_PROCID" ] || exit 1
time -p "$@"

mapfile -t cards < <(ls /sys/class/infiniband)
declare -A gpus
gpus[0]=4
line=("$(command -v "$1")"
    --steps 3)
line+=("${@:2}")
UCX_NET_DEVICES=${cards[$SLURM_LOCALID]}:1 "${line[@]}" > >(tee "log.$SLURM_PROCID")

for word in "$@"; do line="$line \"$word\""; done
eval "set $line"
exec "$@"

before=(); [ -z "${PROFILE:-}" ] || before+=(nsys profile)
exec "${before[@]}" "$@"

case $- in *i*) module load editor ;; esac
exec "$@"

set -- -v --gpus 4 -- "$@"
while [ $# -gt 0 ]; do
    case $1 in
        --gpus) count=$2; shift 2; continue ;;
        --) shift; break ;;
    esac
    shift
done
exec "$@"
EOF
    assert_seen mpich bash -c 'ulimit -c 0; exec ./app'
    assert_seen mpich sh -ec 'cd "$PWD" && "$0" "$@"' ./app in
}

@test "a script that may run its program twice, in some tasks, or on a case of each task's is a farm" {
    mpich_program
    each farm <<'EOF'
"$@" && "$@"

for case in a b; do ./app "$case"; done

while read -r line; do "$@"; done <list

if [ "$SLURM_PROCID" = 0 ]; then exec "$@"; fi

[ "$SLURM_LOCALID" -lt 2 ] || exit 0
exec "$@"

exec ./app "case$SLURM_PROCID"

top=$PWD
cd "run$SLURM_PROCID"
exec "$top/app"

export SEED=$SLURM_PROCID
exec "$@"

./app <"in.$SLURM_PROCID"

./app "$(sed -n "$((SLURM_PROCID + 1))p" cases)"

if [ "$SLURM_PROCID" = 0 ]; then ./app a; else ./app b; fi

perl prepare.pl
exec "$@"

[ -f "case$SLURM_PROCID" ] || { echo "no case" >&2; exit 1; }
exec "$@"

case $SLURM_PROCID in 0 | 1) ;; *) exit 1 ;; esac
exec "$@"

set -e; test "$SLURM_PROCID" -lt 2
exec "$@"

./app; ls -d case* | xargs -n 1 ./app

./app; find . -name 'case*' -exec ./app {} +

./app; eval "$(cat more)"

./app > >(./app)
EOF
}

@test "a farm is seen however its script hands out the cases" {
    mpich_program
    each farm <<'EOF'
printf -v number %03d "$SLURM_PROCID"
./app "case$number"

number=1; let "number += SLURM_PROCID"
./app "$number"

number=1; ((number = SLURM_PROCID * 2))
./app "$number"

number=0
for ((number = 0; number < SLURM_PROCID; number++)); do :; done
./app "$number"

cases=(a b c)
if [ "$SLURM_PROCID" = 0 ]; then ./app "${cases[1]}"; else ./app "${cases[2]}"; fi

./app case$[SLURM_PROCID + 1]

read -r <"list.$SLURM_PROCID"
./app "$REPLY"

words=(-i in); words+=(--seed "$SLURM_PROCID")
./app "${words[@]}"

cases=(a b)
./app "${cases[$SLURM_LOCALID]}"

case $SLURM_LOCALID in 0) HEAT=300 ./app ;; 1) HEAT=400 ./app ;; esac

if [ "$SLURM_PROCID" = 0 ]; then ./app <a; else ./app <b; fi

top=$PWD
if [ "$SLURM_PROCID" = 0 ]; then cd a; "$top/app"; else cd b; "$top/app"; fi

if [ "$SLURM_PROCID" = 0 ]; then line="./app -i a"; else line="./app -i b"; fi
$line

exec 3<"in.$SLURM_PROCID"
./app <&3

cp "in.$SLURM_NODEID" /tmp/in
./app /tmp/in

LOCAL_INPUT=in.$SLURM_PROCID ./app
EOF
}

@test "a script that starts no MPI, or cannot be read as the shell would, shows nothing" {
    mpich_program
    each nothing <<'EOF'
echo ./app "$@"

# exec "$@"
true

cat <<END
./app
END

exec "$(pick-solver)"

exec "$@" "unclosed

exec ./wrapper "$@"
EOF
    printf '#!/bin/bash\r\nexec "$@"\r\n' >wrapper
    assert_seen nothing ./wrapper ./app
    { printf '#!/bin/bash\n' && yes '# padding' | head -n 8000 && echo 'exec "$@"'; } >wrapper
    assert_seen nothing ./wrapper ./app
}

@test "wrappers nest, their variables count, and the evidence names each" {
    mpich_program
    library other/libmpi.so.12.5.0
    program plain mpich/lib/libmpi.so.12
    script inner 'export FI_PROVIDER=tcp LD_LIBRARY_PATH=$PWD/other' 'exec "$@"'
    script outer '. ./settings' 'exec env A=b ./inner "$SOLVER"'
    echo SOLVER=./plain >settings
    assert_seen mpich ./outer
    assert_json .libmpi.path "$PWD/other/libmpi.so.12.5.0"
    run fabprep plan -- ./outer
    assert_contains 'outer runs inner, which runs plain, which loads MPICH'
    run fabprep plan --json --options provider=auto -- ./outer
    assert_equal "$(jq -r '.facts.stack.launcher_settings.FI_PROVIDER' facts.json)" tcp
}

@test "stack= stands for what cannot be seen, whatever its letter case and spaces" {
    mpich_program
    mkdir 'My Codes' && cp app 'My Codes/Solver'
    script farm './app "$SLURM_PROCID"'
    local file
    for file in 'My Codes/Solver' "$PWD/mpich/lib/libmpi.so.12"; do
        export FABPREP_OPTIONS="Stack = $file show"
        assert_seen mpich perl run.pl
        assert_seen mpich ./farm
    done
    FABPREP_OPTIONS=stack=/bin/true run fabprep plan -- perl run.pl
    assert_contains 'error [stack-file-without-mpi]'
}
