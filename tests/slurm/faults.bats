#!/usr/bin/env bats
# Whatever goes wrong in fabprep, the job runs as it would have, and no node drains.

load ../support/slurm

setup() {
    cluster_setup
    # shellcheck disable=SC2016 # expanded in the task
    script key 'echo "key $OMPI_MCA_orte_precondition_transports"'
    cat >library <<'SCRIPT'
use() { echo "optional $FP_PLUGIN $*" >"$PLUGSTACK_FILE"; }
planner=$FP_PREFIX/libexec/fabprep/planner
# Prints how a step of four ranks on two nodes went.
outcome() {
    local status=0
    srun -N2 -n4 "$@" >out 2>err || status=$?
    echo "status=$status ranks=$(grep -cE '^key [0-9a-f-]{33}$' out) keys=$(sort -u out | wc -l)" \
        "warned=$(grep -oE '^fabprep: n[12]' err | cut -c10- | sort | paste -sd,)" \
        "other=$(grep -cvE '^(fabprep: n[12]|srun: )' err)"
}
# A process that was killed may take a moment to go.
left() {
    for _ in {1..100}; do pgrep -u games -f "$1" >/dev/null || break; sleep .1; done
    pgrep -u games -f "$1" | wc -l
}
SCRIPT
}

script() { printf '#!/bin/bash\n%s\n' "$2" >"$1" && chmod 755 "$1"; }

@test "a planner that fails in any way costs a step one warning per node, and strict stops it" {
    script exits 'exit 3'
    script crashes 'kill -SEGV $$'
    script hangs 'sleep 777 & trap "" TERM; sleep 777'
    script silent 'true'
    script noisy 'head -c 50000000 /dev/urandom'
    script chatty 'echo hello'
    script cut-short 'printf "fabprep reply 1\0=FI_PROVIDER=none\0"'
    run on_cluster <<'SCRIPT'
. ./library
for fault in missing exits crashes hangs silent noisy chatty cut-short; do
    use "planner=$PWD/$fault deadline=$([ $fault = hangs ] && echo 1 || echo 60)"
    echo "$fault: $(outcome ./key)"
    grep -m1 -o 'cannot plan.*' err
    echo "strict: $(outcome --fabprep=strict ./key)"
done
echo "left: $(left 'sleep 777')"
SCRIPT
    assert_count 8 '^[a-z-]+: status=0 ranks=4 keys=1 warned=n1,n2 other=0$'
    assert_count 8 '^strict: status=1 ranks=0 keys=0 warned=n1,n2 other=0$'
    local cause
    for cause in 'missing: No such file' 'exited with status 3' 'killed by signal 11' 'did not finish within 1 s' \
        'printed nothing' 'printed more than' 'something other than a plan' 'is cut short'; do
        assert_contains "$cause"
    done
    assert_line 'left: 0'
}

@test "a batch job survives a failed planner, and strict fails it without draining its node" {
    run on_cluster --plugin-args 'planner=/bin/false' <<'SCRIPT'
batch --wrap ./key
batch --fabprep=strict --wrap ./key || echo failed
SCRIPT
    assert_count 1 '^key .{33}$'
    assert_count 2 '^fabprep: n1: cannot plan this step'
    assert_line failed
}

@test "the default deadline is five seconds" {
    only_on debian13
    # shellcheck disable=SC2016 # expanded by the planner
    script hangs '[ "$(hostname)" = ctl ] || sleep 777'
    run on_cluster --plugin-args "planner=$WORK/hangs" <<<'srun ./key'
    assert_success
    assert_contains 'did not finish within 5 s'
}

@test "a planner that fails on one node breaks no MPI job, whatever the site's key option" {
    script fails-on-n2 "[ \$(hostname) != n2 ] && exec $FP_PREFIX/libexec/fabprep/planner"
    run on_cluster --mpi mpich <<'SCRIPT'
. ./library
for key in step job off; do
    echo "{\"defaults\": {\"key\": \"$key\"}}" >site.json
    use "planner=$PWD/fails-on-n2 config=$PWD/site.json"
    echo "$key: $(outcome ./key)"
done
srun -N2 -n4 ./ring 2>/dev/null
timeout 60 srun -N2 -n4 --fabprep=strict ./ring 2>/dev/null || echo "strict ended with $(($? == 124 ? 124 : 1))"
SCRIPT
    assert_output 'step: status=0 ranks=4 keys=1 warned=n2 other=0
job: status=0 ranks=4 keys=1 warned=n2 other=0
off: status=0 ranks=0 keys=1 warned=n2 other=0
ring n=4
strict ended with 1'
}

@test "a broken configuration or plugstack.conf line never stops a job" {
    echo '{"defaults": {"bind": "of' >cut-short.json
    echo '{}' >unreadable.json && chmod 600 unreadable.json
    mkfifo -m 666 fifo.json
    run on_cluster <<'SCRIPT'
. ./library
for words in config=$PWD/{cut-short,unreadable,fifo}.json deadline=soon obsrve planner=relative; do
    use "$words"
    echo "usual: $(outcome ./key)"
    grep -m1 -o 'cannot plan.*' err
    echo "strict: $(outcome --fabprep=strict ./key)"
done
SCRIPT
    assert_count 6 '^usual: status=0 ranks=4 keys=1 warned=n1,n2 other=0$'
    assert_count 6 '^strict: status=1 ranks=0 keys=0 warned=n1,n2 other=0$'
    local cause
    for cause in 'cut-short.json:' 'Permission denied' 'not a regular file' 'not "soon"' '"observe"' 'absolute path'; do
        assert_contains "$cause"
    done
}

@test "a program on a file system that does not answer starts when it answers again" {
    only_on "$(host_release)"
    [ -e /dev/fuse ] || cannot_run "needs /dev/fuse"
    mkdir programs mounted && cp key programs/
    run on_cluster --root --plugin-args deadline=1 <<'SCRIPT'
for node in n1 n2; do
    on_node $node sh -c 'cd "$WORK"; echo $$ >>daemons; exec bindfs -f -o attr_timeout=0,entry_timeout=0 programs mounted' &
    until on_node $node test -e "$WORK/mounted/key"; do sleep .05; done
done
xargs kill -STOP <daemons
as_user srun -N2 -n4 --fabprep=strict "$PWD/mounted/key" 2>strict || echo "strict: $(grep -c 'did not finish' strict)"
: >err
as_user srun -N2 -n4 "$PWD/mounted/key" >out 2>>err &
step=$!
until [ "$(grep -c 'did not finish' err)" = 2 ]; do sleep .05; done
xargs kill -CONT <daemons
wait $step
echo "ranks=$(wc -l <out) keys=$(sort -u out | grep -cE '.{33}') lines=$(wc -l <err)"
SCRIPT
    assert_output $'strict: 2\nranks=4 keys=1 lines=2'
}

@test "an odd program is no fault" {
    run on_cluster <<'SCRIPT'
head -c 200 /bin/true >truncated
cp /bin/true foreign
printf '\267' | dd of=foreign bs=1 seek=18 conv=notrunc status=none # claims to be aarch64
chmod +x truncated foreign
for program in ./key ./truncated ./foreign '/sbin/ldconfig --version' ./absent; do
    for options in off strict; do
        srun -n2 --fabprep=$options $program >/dev/null 2>>err && echo -n 'ran ' || echo -n 'failed '
    done
    echo
done
grep -c ^fabprep: err || true
SCRIPT
    assert_output $'ran ran \nfailed failed \nfailed failed \nran ran \nfailed failed \n0'
}

@test "when the task that plans is killed, the others go on" {
    script kills-its-task "[ \$(hostname) = n1 ] && mkdir $WORK/once && kill -KILL \$PPID && exec sleep 777
exec $FP_PREFIX/libexec/fabprep/planner"
    run on_cluster --plugin-args "planner=$WORK/kills-its-task" <<<'. ./library; outcome ./key; left "sleep 777"'
    assert_output $'status=137 ranks=3 keys=1 warned= other=0\n0'
}

@test "srun lets a planner that has replied finish, up to the deadline, and keeps no child of it" {
    script lingers "$FP_PREFIX/libexec/fabprep/planner; [ \$(hostname) != ctl ] || { sleep .1; touch $WORK/finished; sleep 777; }"
    script waits 'touch started; until [ -e looked ]; do sleep .05; done; exec ./key'
    run on_cluster --plugin-args "planner=$WORK/lingers deadline=5" <<'SCRIPT'
. ./library
srun -n1 ./waits >out 2>err &
until [ -e started ]; do sleep .05; done
echo "$(ls finished) children=$(pgrep -cP $! -x lingers) left=$(left 'sleep 777')"
touch looked
wait $!
echo "$(grep -c '^key .' out) $(wc -l <err)"
SCRIPT
    assert_output $'finished children=0 left=0\n1 0'
}

@test "a job cancelled during planning leaves nothing behind" {
    script slow "[ \$(hostname) != ctl ] && touch $WORK/planning-\$(hostname) && exec sleep 777"
    run on_cluster --plugin-args "planner=$WORK/slow deadline=60" <<'SCRIPT'
. ./library
srun -N2 -n4 ./key >out 2>&1 &
until [ -e planning-n1 ] && [ -e planning-n2 ]; do sleep .05; done
scancel 1
wait $! || true
while [ -n "$(squeue -h)" ] || pgrep slurmstepd >/dev/null; do sleep .1; done
echo "$(grep -cE '^fabprep:|^key' out) $(left 'sleep 777')"
SCRIPT
    assert_output '0 0'
}

@test "a full disk is no fault" {
    mkdir full
    echo "{\"log\": \"$WORK/full/steps.log\"}" >site.json
    run on_cluster --plugin-args "config=$WORK/site.json" --node-setup "mount -t tmpfs -o size=4k none $WORK/full
install -m 666 /dev/null $WORK/full/steps.log; head -c 4096 /dev/zero >$WORK/full/filler" <<'SCRIPT'
. ./library
TMPDIR=$PWD/full outcome --fabprep=strict,bind=spread ./key
(ulimit -f 0; srun ./key) | grep -c ^key
SCRIPT
    assert_output $'status=0 ranks=4 keys=1 warned= other=0\n1'
}

@test "the planner gets none of the user's variables or descriptors, and the task none of the planner's" {
    script tells "[ \$(hostname) = n1 ] && { env; ls /proc/\$\$/fd; id -un; } >$WORK/seen
exec $FP_PREFIX/libexec/fabprep/planner"
    run on_cluster --plugin-args "planner=$WORK/tells" <<'SCRIPT'
look='fds=(/proc/$$/fd/*); echo ${#fds[@]} fds; pgrep -cP $$; exec grep -E "SigBlk|SigIgn" /proc/self/status'
diff <(SECRET=1 srun --mpi=pmi2 bash -c "$look") <(srun --mpi=pmi2 --fabprep=off bash -c "$look")
grep -vE '^(PWD|SHLVL|_)=' seen | grep -vxE '10|255' | xargs # bash's own
SCRIPT
    assert_output 'PATH=/usr/bin:/bin 0 1 2 games'
}

@test "in a container the planner is out of reach, so the task gets its key in silence" {
    cat >enter.c <<SOURCE
#include <stdint.h>
#include <slurm/spank.h>
#include <unistd.h>
SPANK_PLUGIN(enter, 1)
int slurm_spank_task_init_privileged(spank_t spank, int argc, char **argv) { return chroot("$WORK/image") || chdir("/"); }
SOURCE
    in_release gcc -I"${FP_SLURM_PREFIX:-/usr}/include" -shared -fPIC -o enter.so enter.c
    mkdir -p image/{usr,dev} && mkdir -m 1777 image/tmp && ln -s usr/lib usr/lib64 usr/bin image/ && cp key image/
    run on_cluster --node-setup "mount --bind /usr $WORK/image/usr; mount --rbind /dev $WORK/image/dev" \
        --plugstack "required $WORK/enter.so"$'\n'"optional $FP_PLUGIN" <<<'. ./library; outcome --fabprep=strict --chdir=/ /key; cat err'
    assert_output 'status=0 ranks=4 keys=1 warned= other=0'
}

@test "a soak of concurrent steps has no failure, no repeated key and no leftovers" {
    local rounds=25
    ! is_full || rounds=500
    run on_cluster --root --cpus 4 --timeout 1500 --env "ROUNDS=$rounds" <<'SCRIPT'
leftovers() {
    while [ -n "$(squeue -h)" ] || pgrep -f 'slurmstepd: \[' >/dev/null; do sleep .1; done
    pgrep -lu games || true
    for node in n1 n2; do
        on_node $node find /dev/shm /run "$CLUSTER_DIR/tmp-$node" -user games
        find "/proc/$(cat "$CLUSTER_DIR/$node.pid")/fd" -not -lname 'socket:*' | wc -l
    done
}
before=$(leftovers)
as_user salloc -Q -N2 -n8 bash -c '
    for lane in 1 2 3 4; do
        for ((i = 0; i < ROUNDS; i++)); do srun -N2 -n2 --overlap -c1 ./key || echo failed; done >>"keys-$lane" 2>&1 &
    done; wait'
[ "$before" = "$(leftovers)" ] || leftovers
sort keys-? | uniq -c | awk '{ print $1, $2, length($3) }' | uniq -c | xargs
SCRIPT
    assert_output "$((4 * rounds)) 2 key 33"
}

@test "a step makes no more requests to the controller with fabprep than without" {
    run on_cluster --root --mpi mpich <<'SCRIPT'
requests() {
    sdiag --reset >/dev/null
    as_user srun -N2 -n4 "$@" ./ring >/dev/null
    sdiag | awk '$1 ~ /^REQUEST_/ && $1 !~ /STATS|COMPLETE|READY/ { print $1 }' | sort
}
: >"$PLUGSTACK_FILE"
requests --mpi=pmi2 >without
echo "optional $FP_PLUGIN" >"$PLUGSTACK_FILE"
requests >with
grep -c REQUEST_RESOURCE_ALLOCATION with
comm -23 with without
SCRIPT
    assert_output 1
}
