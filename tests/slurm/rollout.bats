#!/usr/bin/env bats
# A site's controls: observe, opt-in, the kill switch, overrides and the log.
# shellcheck disable=SC2016 # the jobs expand these
load ../support/slurm
load site

@test "observe changes nothing, and logs what it would change" {
    configure '"defaults": {"observe": true}, "env": {"SITE_VALUE": "x"}'
    for front_end in on_site 'on_toolkit --no-plugin'; do
        run $front_end <<'EOF'
srun -N2 -n4 sh -c "echo \${$KEY:-none} \${SITE_VALUE:-none}" | uniq
logged "[.event, .step, .nodes, .ranks, .observe, .env.SITE_VALUE, (.env.$KEY | length), .ms > 0]"
rm log/*
EOF
        assert_success
        assert_output $'none none\n["step","0",2,4,true,"x",33,true]'
    done
}

@test "with off as the default, jobs opt in" {
    only_on debian13
    configure '"defaults": {"off": true}'
    run on_site <<'EOF'
key
key --fabprep=on | wc -c
FABPREP_OPTIONS=on key | wc -c
batch --fabprep=on --wrap "srun printenv $KEY" | wc -c
EOF
    assert_success
    assert_output $'none\n34\n34\n34'
}

@test "the file opt-in keeps a broken configuration from the jobs that have not opted in" {
    printf '%s\n' '#!/bin/sh' 'echo "${#FI_OPX_UUID}${OMPI_MCA_orte_fork_agent:+ agent}"' >length
    chmod 755 length
    for front_end in on_site 'on_toolkit --no-plugin'; do
        configure '"defaults": {"off": true}, "typo": 1'
        rm -f etc/opt-in batch-*.out
        run $front_end --mpi mpich <<'EOF'
try() { echo "$1: $("${@:2}" 2>&1 | sed 's/^fabprep: .*cannot plan.*/warning/' | sort | xargs)"; }
try without srun ./length
touch etc/opt-in
try step srun -N2 ./length
try script batch -N2 --wrap './length; mpirun ./length; srun ./length; fabprep exec ./length'
FABPREP_OPTIONS=on try asked srun ./length
EOF
        assert_success
        assert_line_matches '^without: 32( warning)?$'
        assert_line 'step: 0 0'
        assert_line 'script: 0 0 0 0 0 0'
        assert_line_matches '^asked: 32( warning)?$'
    done
}

@test "under opt-in, overrides turn jobs on, also on a node whose configuration is broken" {
    configure '"overrides": [{"partition": "debug", "defaults": "on"}]'
    touch etc/opt-in
    mkdir broken && touch broken/opt-in && echo '{' >broken/fabprep.json
    run on_site --node-setup "[ \$NODE = n1 ] || mount --bind $WORK/broken $FP_PREFIX/etc/fabprep" --root <<'EOF'
mount --bind etc "$FP_PREFIX/etc/fabprep"
scontrol create PartitionName=debug Nodes='n[1-2]'
for partition in p debug; do
    as_user srun -N2 -p $partition sh -c 'echo ${FI_OPX_UUID:-none}' 2>&1 | sort | uniq -c
done
fabprep config | grep opt-in
EOF
    assert_success
    assert_line_matches '^ *2 none$'
    assert_line_matches '^ *2 [0-9a-f]{32}$'
    assert_line_matches '^ *1 fabprep: n2: cannot plan'
    assert_line_matches "^ *on +off +$FP_PREFIX/etc/fabprep/opt-in$"
    assert_count 4 .
}

@test "a broken plugin's line reaches no job either, under opt-in or with off on that line" {
    only_on debian13
    configure '"typo": 1'
    run on_site --plugin-args 'off obsrve' <<<'key -N2'
    assert_output $'none\nnone'
    touch etc/opt-in
    run on_site --plugin-args obsrve <<<'key -N2'
    assert_output $'none\nnone'
}

@test "the kill switch acts at a running job's next step, and beats the job's options" {
    configure
    for front_end in on_site 'on_toolkit --no-plugin'; do
        run $front_end <<'EOF'
export FABPREP_OPTIONS=on,strict
step="srun sh -c 'echo \${#$KEY}'"
batch --wrap "$step; touch etc/disabled; $step; rm etc/disabled; $step"
rm batch-*.out
EOF
        assert_success
        assert_output $'33\n0\n33'
    done
}

@test "the kill switch beside the plugin's config= also stops fabprep exec in salloc's shell" {
    mkdir "$WORK/elsewhere" && chmod 777 "$WORK/elsewhere" && echo '{"env": {"SITE": "1"}}' >"$WORK/elsewhere/site.json"
    run on_cluster --plugin-args "config=$WORK/elsewhere/site.json" <<'EOF'
salloc -Q -N1 bash -ec 'show() { fabprep exec -- sh -c "echo \${SITE:-none}"; }
    show; touch elsewhere/disabled; show'
EOF
    assert_success
    assert_output $'1\nnone'
}

@test "overrides go by partition, account, user and node" {
    configure '"env": {"P": "-", "A": "-", "U": "-", "N": "-"}, "overrides": [
        {"partition": "deb*", "env": {"P": "debug"}}, {"account": "chem", "env": {"A": "chem"}},
        {"user": "games", "env": {"U": "games"}}, {"user": "root", "defaults": "off"},
        {"node": "n[2-9]", "env": {"N": "n2"}}]'
    run on_site --root <<'EOF'
scontrol create PartitionName=debug Nodes='n[1-2]'
show() { as_user srun "$@" sh -c 'echo $P $A $U $N'; }
show -w n1
show -w n2 -p debug -A chem
SLURM_JOB_USER=root SLURM_JOB_UID=0 SLURMD_NODENAME=n2 SLURM_JOB_PARTITION=debug show -w n1
EOF
    assert_success
    assert_output $'- - games -\ndebug chem games n2\n- - games -'
}

@test "srun's own choices follow the partition, and observe logs them" {
    only_on debian12
    configure '"defaults": "off", "overrides": [
        {"partition": "p", "defaults": "on,observe"}, {"partition": "debug", "defaults": "on"}]'
    run on_site --root --mpi mpich --plugin-args "config=$WORK/etc/fabprep.json" <<'EOF'
scontrol create PartitionName=debug Nodes='n[1-2]'
scontrol create PartitionName=other Nodes='n[1-2]'
for flag in --partition=other -pdebug --quiet; do as_user srun -N2 $flag ./ring | xargs; done
logged '[.partition, .observe, .mpi_type]'
EOF
    assert_success
    assert_output 'ring n=1 ring n=1
ring n=2
ring n=1 ring n=1
["debug",false,"pmi2"]
["p",true,"pmi2"]'
}

@test "a step has one log line, with its stack, rules and findings" {
    only_on debian12
    configure '"rules": [{"id": "ours", "scope": "node-local", "when": {"mpi": "mpich"}, "set": {"A": "1"}, "why": "A test."}]'
    run on_site --mpi mpich <<'EOF'
name=$'./a"\n\e[2J\xff'
cp ring "$name"
env "$KEY=short" srun -N2 -n2 "$name" >/dev/null 2>&1
wc -l <log/5.log
logged '[.job, .uid, .by, .stack.mpi, (.stack.program | sub(".*/"; "")), (.rules | index("ours") > 0), .findings[0].severity]'
EOF
    assert_success
    assert_output $'1\n[1,5,"plugin","mpich","a\\"??[2J?",true,"warning"]'
}

@test "another node than the first logs its own faults alone" {
    only_on debian13
    configure '"rules": [{"id": "sick", "when": {"node": "n2"}, "notice": "node", "severity": "warning",
        "message": "n2 is sick.", "why": "A test."}]'
    run on_toolkit --no-plugin <<'EOF'
srun -N2 -n4 true
logged '[.event, .node, .by, .findings[].id]' | sort
EOF
    assert_success
    assert_output $'["node","n2","task-prolog","sick"]\n["step","n1","task-prolog"]'
}

@test "a user's log is closed to the others, also one that an earlier release left open" {
    only_on debian13
    configure
    run on_site --root <<'EOF'
chmod 1733 log
peek() { setpriv --reuid daemon --regid games --clear-groups cat log/5.log &>/dev/null && echo open || echo closed; }
umask 0
as_user srun true && peek
chmod 640 log/5.log && peek
as_user srun true && peek
wc -l <log/5.log
EOF
    assert_success
    assert_output $'closed\nopen\nclosed\n2'
}

@test "a log that is full, a FIFO, a link or another user's costs the job nothing" {
    only_on debian13
    configure '"env": {"SITE_VALUE": "planned"}'
    run on_site --node-setup "mkdir -p $WORK/full; mount -t tmpfs -o size=4k none $WORK/full; head -c 4096 /dev/zero >$WORK/full/x" --root <<'EOF'
step() { as_user srun printenv SITE_VALUE; rm -f log/5.log; }
as_user touch victim
as_user ln -s "$WORK/victim" log/5.log; step
ln victim log/5.log; step
mkfifo -m 666 log/5.log; step
install -m 666 -o daemon /dev/null log/5.log; exec 9<log/5.log; step
cat victim - <&9
sed -i "s|$WORK/log|$WORK/full|" etc/fabprep.json; step
EOF
    assert_success
    assert_output $'planned\nplanned\nplanned\nplanned\nplanned'
}

@test "the log goes to syslog by default, and a syslog that does not read holds up no task" {
    only_on debian13
    cat >listen.py <<'EOF'
import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
server.bind("/dev/log")
def run(program, *arguments):
    subprocess.run([f"{sys.argv[1]}/{program}", *arguments], env={"SLURM_JOB_ID": "1"}, timeout=60, capture_output=True)
run("health-check", "--config", "efa.json")
run("prolog")
for _ in range(int(open("/proc/sys/net/unix/max_dgram_qlen").read()) + 5):
    run("task-prolog")
for _ in range(3):
    print(server.recv(8192).decode())
EOF
    echo '{"expect": {"fabric": "efa"}}' >efa.json
    run on_site --root <<'EOF'
unshare --mount --net sh -ec "mount --bind efa.json $LIBEXEC/upkeep
    mount -t tmpfs none /dev; touch /dev/null; python3 listen.py $LIBEXEC" >syslog
sed -E 's/^<([0-9]+)>fabprep\[[0-9]+\]: /\1 /' syslog | jq -c 'numbers // [.event, .by, .job, .findings[0].id]' | xargs
EOF
    assert_success
    assert_output '12 [health,null,null,health-fabric] 12 [failure,prolog,1,null] 14 [step,task-prolog,1,null]'
}
