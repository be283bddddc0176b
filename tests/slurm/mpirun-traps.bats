# The agent stands before every rank, so it must cost nothing where it cannot help.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts

# ./peek prints all that a rank can see of how it was started. ./job starts it in several ways.
write_peek() {
    cat >peek.c <<'EOF'
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    char path[64], parent[64] = "";
    sigset_t blocked;
    int descriptors = 0;
    for (DIR *folder = opendir("/proc/self/fd"); readdir(folder);)
        descriptors++;
    sprintf(path, "/proc/%d/comm", getppid());
    fscanf(fopen(path, "r"), "%63s", parent);
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    printf("%s fds=%d children=%d signals=", parent, descriptors, wait(NULL) >= 0);
    for (int i = 1; i < 32; i++) {
        struct sigaction action;
        sigaction(i, NULL, &action);
        putchar(sigismember(&blocked, i) ? 'b' : action.sa_handler == SIG_IGN ? 'i' : '-');
    }
    printf(" preload=%s odd=%s", getenv("LD_PRELOAD"), getenv("odd.name"));
    for (int i = 1; i < argc; i++)
        printf(" [%s]", argv[i]);
    putchar('\n');
}
EOF
    cp "$(mpi_program none peek.c)" peek
    cat >job <<'EOF'
#!/bin/bash
greet() { echo "hello 'to' \"$1\""; }
export -f greet
run() { "${wrap[@]}" env odd.name='a b' mpirun -n 2 "$@" | sort; echo "status ${PIPESTATUS[0]}"; }
wrap=("$@")
run ./peek 'a b' '' '*' '$HOME' "it's"
run peek bare 2>/dev/null
run bash -c 'greet "$0"' you
for end in 'exit 7' 'kill -USR1 $$'; do "${wrap[@]}" mpirun -n 1 sh -c "$end" &>/dev/null; echo "status $?"; done
echo input | "${wrap[@]}" mpirun -n 1 cat
"${wrap[@]}" mpirun -n 1 ./absent 2>&1 | grep -a absent | sed 's/([^ ]*:[0-9]*)//'
command -v mpirun
EOF
}

# same_as_off SETTING...: runs ./job with fabprep and without, on a cluster with those settings.
same_as_off() {
    rm -f batch-*.out
    run on_cluster "$@" <<'EOF'
batch -N2 --fabprep=off job >off.out
batch -N2 job >on.out
EOF
    assert_success
    assert_equal "$(cat on.out)" "$(cat off.out)"
    output=$(cat on.out)
    assert_count 2 'fds=.* odd=a b \[a b\] \[\] \[\*\] \[\$HOME\] \[it.s\]$'
    assert_count 2 "^hello 'to' \"you\"$"
    assert_line input
    assert_line_matches absent
}

@test "arguments, functions, descriptors, signals, exit codes and messages arrive unchanged" {
    write_peek
    same_as_off --mpi openmpi
    assert_count 2 ' \[bare\]$'
    same_as_off --mpi mpich
}

@test "so they do on a node without the package" {
    write_peek
    same_as_off --mpi openmpi --node-setup "[ \$NODE = n1 ] || mount -t tmpfs none $FP_PREFIX"
    assert_count 2 ' \[bare\]$'
    same_as_off --mpi mpich --node-setup "[ \$NODE = n1 ] || mount -t tmpfs none $FP_PREFIX"
}

@test "and where mpirun runs out of sight of fabprep's files, as in a container" {
    write_peek
    script hide "mount -t tmpfs none $FP_PREFIX" 'exec unshare --user --map-user=5 --map-group=60 "$@"'
    script contain 'exec unshare --user --map-root-user --mount ./hide "$@"'
    sed -i 1s/sh/bash/ hide contain # which keep exported functions
    run on_cluster --mpi openmpi <<'EOF'
batch -N1 -n2 --fabprep=off job ./contain >off.out
batch -N1 -n2 job ./contain >on.out
batch -N2 --wrap './contain mpirun printenv FI_OPX_UUID | uniq -c; ./contain mpirun ./ring'
EOF
    assert_success
    assert_line_matches '^ *2 [0-9a-f]{32}$'
    assert_line 'ring n=2'
    assert_equal "$(cat on.out)" "$(cat off.out)"
    assert_equal "$(grep -c "^hello 'to'\|\[bare\]$" on.out)" 4
}

@test "Open MPI's ranks are the program that it has found, with the package and without" {
    mkdir near far
    script near/tool 'echo "near $0"'
    script far/tool 'echo "far $0"'
    script job 'PATH=$HOME/far:$PATH mpirun --path "$HOME/near" tool' 'mpirun --wdir near tool' \
        'PATH=\$HOME/near:$PATH mpirun -n 1 tool'
    run on_cluster --mpi openmpi --node-setup "[ \$NODE = n1 ] || mount -t tmpfs none $FP_PREFIX" <<<'batch -N2 job'
    assert_success
    assert_count 5 "^near $WORK/near/tool$"
}

@test "Hydra still gives a script without a #! line to the shell, and passes over one that cannot run" {
    mkdir near far
    printf '%s\n' 'echo "plain $0 [$1] $#"' >near/plain
    printf '%s\n' '#!/absent' >near/tool
    printf '%s\n' '#!/bin/sh/' >near/both
    printf '%s\n' 'echo "far and plain"' >far/both
    chmod +x near/* far/*
    script far/tool 'echo far'
    script job 'PATH=$HOME/near:$HOME/far:$PATH' 'mpirun plain "a b" ""' 'mpirun tool' 'mpirun both'
    run on_cluster --mpi mpich <<<'batch -N2 --fabprep=off job; batch -N2 job'
    assert_success
    assert_count 4 "^plain $WORK/near/plain \[a b\] 2$"
    assert_count 4 '^far$'
    assert_count 4 '^far and plain$'
}

@test "variables that a shell resets arrive unchanged" {
    run on_cluster --mpi openmpi <<<'batch -N2 --wrap "env IFS=: OPTIND=3 mpirun printenv IFS OPTIND"'
    assert_sorted_output 3 3 : :
}

@test "an mpirun that starts its daemons through a remote shell runs as it would have" {
    local shells=sh
    [ "$FP_RELEASE" != "$(host_release)" ] || shells='sh bash tcsh'
    # As ssh does, it gives the words to a shell that has none of the job's variables.
    script remote 'while [ "${1#-}" != "$1" ]; do shift; done' 'node=$1; shift' \
        'exec srun -Q --fabprep=off --overlap -N1 -n1 -w "$node" env -i PATH="$PATH" HOME="$HOME" "$SHELL" -c "$*" 2>>remote.err'
    script key 'echo "key ${FI_OPX_UUID:-none} $*"'
    cat >job <<'EOF'
#!/bin/bash
export SHELL=/bin/$1 OMPI_MCA_plm=^slurm PRTE_MCA_plm=^slurm OMPI_MCA_plm_rsh_agent=$PWD/remote PRTE_MCA_plm_ssh_agent=$PWD/remote
export OMPI_MCA_plm_rsh_assume_same_shell=0 PRTE_MCA_plm_ssh_assume_same_shell=0
mpirun --leave-session-attached -x FI_OPX_UUID key 'a b' '' c 2>>mpirun.err | sed "s/$FI_OPX_UUID/of-script/"
EOF
    run on_cluster --mpi openmpi --env "SHELLS=$shells" <<<'for shell in $SHELLS; do batch -N2 job "$shell"; done'
    assert_success
    assert_count $((2 * $(wc -w <<<"$shells"))) '^key of-script a b  c$'
}

@test "a user's own agent wins, from a variable, a flag or a file" {
    script mine 'echo mine' 'exec "$@"'
    cat >job <<'EOF'
#!/bin/bash
run() { echo "$1: $("${@:2}" ./ring | sort | xargs)"; }
if mpirun --version | grep -q ') 4'; then
    name=orte_fork_agent variable=OMPI_MCA_orte_fork_agent flag=--mca
else
    name=odls_base_exec_agent variable=PRTE_MCA_odls_base_exec_agent flag=--prtemca
fi
[ ! -e .openmpi ] || { FABPREP_OPTIONS=off run old-file mpirun; exit; }
run variable env "$variable=$PWD/mine" mpirun
run flag mpirun "$flag" "$name" "$PWD/mine"
mkdir .openmpi .prte
echo "$name = $PWD/mine" | tee .prte/mca-params.conf >.openmpi/mca-params.conf
run new-file mpirun
EOF
    run on_cluster --mpi openmpi <<<'batch -N2 job; batch -N2 job'
    assert_output "$(printf '%s: mine mine ring n=2\n' variable flag new-file old-file)"
}

@test "spawning, coupled programs, an application file and a debugger work" {
    local mpi=openmpi
    [ "$FP_RELEASE" = debian12 ] || { needs_conda && mpi=openmpi-5.0.8; } # Debian 13's crashes at `a : b`
    cp "$(mpi_program "$mpi" "$FP_SOURCE/tests/programs/spawn.c")" spawn
    printf '%s\n' '-n 1 ./ring' '-n 1 ./other' >programs
    run on_cluster --mpi "$mpi" --node-setup "$DOCKER0" <<'EOF'
cp ring other
batch -N2 --wrap 'set -e; mpirun -n 1 ./spawn 2>spawn.err; mpirun -n 1 ./ring : -n 1 ./other; mpirun --app programs
    mpirun --mca btl_tcp_if_include eth0 gdb -batch -ex run ./ring 2>/dev/null | grep ^ring'
EOF
    assert_output $'child on n2 has the same key\nring n=2\nring n=2\nring n=2'
}

@test "a lone process that spawns shares its key with its child" {
    cp "$(mpi_program openmpi "$FP_SOURCE/tests/programs/spawn.c")" spawn
    # Slurm 26.05 gives a batch script a SLURM_STEP_ID, for which Open MPI 4 takes it for a task of srun.
    run on_cluster --mpi openmpi <<<'batch -N1 -n2 --wrap "env -u SLURM_STEP_ID ./spawn"'
    assert_output 'child on n1 has the same key'
}

@test "a planner that fails, hangs or is killed with its parent costs one warning per node at most" {
    script planner "tr '\\0' '\\n' </proc/self/fd/0 | grep -q ^franks_parent && . $WORK/fault" \
        "exec $FP_PREFIX/libexec/fabprep/planner"
    script key 'echo "key $FI_OPX_UUID"'
    cat >job <<'EOF'
#!/bin/bash
try() {
    echo "$2" >fault
    FABPREP_OPTIONS=${3:-} mpirun ./key >out 2>err
    echo "$1: status=$? ranks=$(grep -c '^key .' out) keys=$(grep ^key out | sort -u | grep -vc "$FI_OPX_UUID")" \
        "warned=$(grep -oE '^fabprep: n[12]' err | cut -c10- | sort | paste -sd,)"
}
try exits 'exit 3'
try hangs 'exec sleep 777'
try killed "! mkdir $PWD/\$(hostname) || kill -KILL \$PPID"
try strict 'exit 3' strict | cut -d ' ' -f 1,3
grep -m1 -o 'The option `strict` stops it' err
EOF
    for mpi in openmpi mpich; do
        rm -rf batch-*.out n1 n2
        run on_cluster --mpi "$mpi" --plugin-args "planner=$WORK/planner deadline=3" <<<'batch -N2 -n4 job'
        assert_output 'exits: status=0 ranks=4 keys=1 warned=n1,n2
hangs: status=0 ranks=4 keys=1 warned=n1,n2
killed: status=0 ranks=4 keys=1 warned=
strict: ranks=0
The option `strict` stops it'
    done
}

@test "another user who takes the ranks' meeting place gives them no plan, and gets none" {
    only_on "$(host_release)"
    cat >squat.py <<'EOF'
import contextlib, socket, time
from pathlib import Path
def names(): return [l.split()[-1][1:] for l in Path("/proc/net/unix").read_text().splitlines() if "@fabprep." in l]
while not names():
    time.sleep(0.01)
name = "\0" + names()[0]
thief = socket.socket(socket.AF_UNIX)
thief.connect(name)
thief.sendall(bytes(2000))
Path("log/go").touch()
try:
    print("stolen", len(thief.recv(100)), flush=True)
except ConnectionResetError:
    print("stolen", 0, flush=True)
server = socket.socket(socket.AF_UNIX)
while names():
    time.sleep(0.01)
server.bind(name)
server.listen()
Path("log/taken").touch()
with contextlib.suppress(BrokenPipeError):
    server.accept()[0].sendall(b"fabprep reply 1\0=FORGED=1\0.\0")
EOF
    install -d -m 1777 log
    script planner "! grep -qa franks_parent /proc/self/fd/0 || until [ -e $WORK/log/go ]; do sleep .05; done" \
        "exec $FP_PREFIX/libexec/fabprep/planner"
    # The second rank comes once the first one's helper has given up on it.
    script job 'SLURM_FABPREP_AGENT="[ \$OMPI_COMM_WORLD_RANK = 0 ] || until [ -e log/taken ]; do sleep .05; done; $SLURM_FABPREP_AGENT"' \
        'mpirun sh -c "echo key \$FI_OPX_UUID \${FORGED:-}" | uniq -c'
    run on_cluster --root --mpi openmpi --plugin-args "planner=$WORK/planner deadline=60" <<'EOF'
on_node n1 setpriv --reuid nobody --regid nogroup --clear-groups env -C "$WORK" python3 squat.py &
as_user sbatch -Q -w n1 -n2 -o out job
wait $!
until grep -s key out; do sleep .1; done
EOF
    assert_line 'stolen 0'
    assert_line_matches '^ *2 key [0-9a-f]{32}$'
}
