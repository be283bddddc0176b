#!/usr/bin/env bats
# TaskProlog, Prolog and Epilog, without the plugin and beside it.
# shellcheck disable=SC2016 # the jobs expand these
load ../support/slurm
load site

@test "without the plugin, all ranks of a step share the key that the plugin would give" {
    configure '"env": {"SITE_VALUE": "a b=c"}'
    run on_toolkit --no-plugin <<'EOF'
names="$KEY FI_PSM2_UUID FI_PSM3_UUID FI_OPX_UUID SITE_VALUE"
cat >job <<EOS
#!/bin/sh
printenv $names | xargs
srun -N2 -n4 sh -c 'printenv $names | xargs' | uniq
srun -n1 --export=NONE /usr/bin/printenv $KEY : -n1 /usr/bin/printenv $KEY | uniq
srun -N1 -n1 --cpu-bind=none sbatch -Q -o nested --wrap 'printenv $KEY; srun printenv $KEY'
EOS
batch -N2 -n4 job >prolog
while [ -n "$(squeue -h)" ]; do sleep .1; done
cat nested >>prolog
EOF
    assert_success
    assert_output ''
    grep -v "^srun: " prolog >by-prolog # such as "step creation temporarily disabled"
    rm batch-*.out nested prolog
    run cat by-prolog
    assert_count 2 '^[0-9a-f]{16}-[0-9a-f]{16} .* a b=c$'
    assert_equal "$(cut -c1-33 by-prolog | sort -u | wc -l) $(wc -l <by-prolog)" "5 5" || fail "$output"
    run on_site <<'EOF'
batch -N2 -n4 job
while [ -n "$(squeue -h)" ]; do sleep .1; done
cat nested
EOF
    assert_equal "$(grep -v "^srun: " <<<"$output")" "$(cat by-prolog)"
}

@test "the TaskProlog sets the variables that the plugin sets for a script" {
    only_on debian13
    configure
    script='srun -N2 sh -c "echo \$SLURM_FABPREP_SET" | sort'
    run on_site --cards 'cxi:cxi0 cxi:cxi1' <<<"$script"
    assert_contains FI_LNX_PROV_LINKS=
    by_plugin=$output
    run on_toolkit --no-plugin --cards 'cxi:cxi0 cxi:cxi1' <<<"$script"
    assert_output "$by_plugin"
}

@test "without the plugin, the Omni-Path fault is gone under mpirun" {
    needs_release debian13
    configure
    run on_toolkit --no-plugin --mpi openmpi --cards opa:hfi1_0 --env PSM2_DEVICES=self,shm <<'EOF'
FABPREP_OPTIONS=off batch -N1 -n2 --wrap 'mpirun ./ring' | grep -a -m1 -o 'Error obtaining unique transport key' || true
batch -N1 -n2 --wrap 'mpirun ./ring'
EOF
    assert_success
    assert_output $'Error obtaining unique transport key\nring n=2'
}

@test "without the plugin, the ranks of mpirun agree on every spelling of the key" {
    configure
    for mpi in openmpi mpich; do
        run on_toolkit --no-plugin --mpi "$mpi" <<'EOF'
# Only bash shows the TaskProlog that MPICH 4.0 has started a step.
batch -N2 -n4 --wrap 'printenv FI_OPX_UUID; bash -c "mpirun -n 4 printenv FI_OPX_UUID"' | uniq -c | awk '{ print $1 }'
batch -N2 -n2 --wrap 'printenv FI_OPX_UUID; srun --ntasks-per-node=1 --cpu-bind=none printenv FI_OPX_UUID' | uniq -c | awk '{ print $1 }'
rm batch-*.out
EOF
        assert_output $'1\n4\n1\n2'
    done
}

@test "beside the plugin, the job's options hold and a step is planned once" {
    configure
    run on_toolkit <<'EOF'
key --fabprep=off
key --fabprep=key=off
batch --fabprep=off --wrap "echo \${$KEY:-none}"
batch --fabprep=key=job --wrap "printenv $KEY; srun printenv $KEY" | uniq | wc -l
srun sbatch -Q -o nested --fabprep=off --wrap "echo \${$KEY:-none}"
while [ -n "$(squeue -h)" ]; do sleep .1; done
cat nested
logged .by | uniq
EOF
    assert_success
    assert_output $'none\nnone\nnone\n1\nnone\nplugin'
}

@test "no value adds a line to the TaskProlog's output" {
    configure '"env": {"BAD": "x\nexport ADDED=1\nprint added", "GOOD": "$(id) \"q\""}'
    run on_toolkit --no-plugin <<'EOF'
export "$KEY=broken
export ADDED=2"
srun sh -c "echo \${ADDED:-clean} \${BAD:-unset} \"\$GOOD\" \${#$KEY}"
FABPREP_OPTIONS=show srun sh -c 'echo ${ADDED:-clean}' | tail -n 1
FABPREP_OPTIONS=$'show,x\nexport ADDED=3' srun sh -c 'echo ${ADDED:-clean}' | tail -n 1
EOF
    assert_success
    assert_output $'clean unset $(id) "q" 33\nclean\nclean'
}

@test "the site's own TaskProlog runs in every case, and its status counts" {
    configure
    printf '#!/bin/sh\n%s\necho "export OURS=ran"\nexit ${STATUS:-0}\n' "$FP_PREFIX/libexec/fabprep/task-prolog" >ours
    chmod 755 ours
    ln -s "$WORK/ours" etc/site-task-prolog
    run on_toolkit --no-plugin <<'EOF'
both() { srun sh -c "echo $1 \$OURS \${#$KEY}" 2>/dev/null; }
both plain
FABPREP_OPTIONS=off both off
STATUS=7 both failing || echo failed
echo '{' >etc/fabprep.json; both broken
touch etc/disabled; both disabled; rm etc/disabled
echo "optional $FP_PLUGIN" >"$PLUGSTACK_FILE"; both plugin
EOF
    assert_success
    assert_output $'plain ran 33\noff ran 0\nfailed\nbroken ran 33\ndisabled ran 0\nplugin ran 33'
}

@test "a task gets its key whatever happens to planning, unless strict stops it" {
    configure
    run on_toolkit --no-plugin --node-setup "mount --bind $WORK/etc/fabprep.json $FP_PREFIX/libexec/fabprep/planner" <<'EOF'
agree() { key -N2 -n4 | uniq -c | awk '{ print $1, length($2) }'; }
agree
FABPREP_OPTIONS=observe key
FABPREP_OPTIONS=strict srun echo ran 2>&1 || true
EOF
    assert_success
    assert_line '4 33'
    assert_line none
    assert_line_matches '^fabprep: cannot plan this step: cannot run .*planner.*`strict` stops it'
    refute_line_matches '^ran$'
}

@test "the user's libraries cannot keep the TaskProlog from starting" {
    only_on debian12 # 24.11 starts each script through slurmstepd, which such libraries break
    configure '"env": {"SITE_VALUE": "planned"}'
    mkdir lib
    for name in libc.so.6 libhwloc.so.15 libjson-c.so.5; do echo broken >"lib/$name"; done
    in_release gcc -static -o static -x c - <<<$'#include <stdio.h>\n#include <stdlib.h>\nint main(void) { puts(getenv("SITE_VALUE")); }'
    run on_toolkit --no-plugin <<'EOF'
srun --export=ALL,LD_LIBRARY_PATH="$WORK/lib",LD_PRELOAD=libhwloc.so.15 ./static
EOF
    assert_success
    assert_output planned
}

@test "the TaskProlog binds when asked, and leaves the user's binding alone" {
    configure
    run on_toolkit --no-plugin <<'EOF'
cpus() { srun -N1 -l "$@" grep Cpus_allowed_list /proc/self/status | sort | cut -f2 | xargs; }
salloc -Q -N1 -n2 bash -c "$(declare -f cpus)
    FABPREP_OPTIONS=off cpus -n1
    FABPREP_OPTIONS=bind=ppr:1:core:pe=1 cpus -n1
    cpus -n2 --cpu-bind=map_cpu:1,0"
EOF
    assert_success
    assert_output $'0-1\n0\n1 0'
}

@test "the Prolog caches the topology as root and reports a dead card" {
    configure
    run on_toolkit --root --no-plugin --cards 'opa:hfi1_0:down' <<'EOF'
as_user srun true
stat -c '%U %a %n' ../cache/*
env -i "$LIBEXEC/prolog" >/dev/null
on_node n1 env -i SLURMD_NODENAME=n1 "$LIBEXEC/prolog"
touch ../cache/.topology.2
touch -d '1 hour ago' ../cache/.topology.1 ../cache/other
on_node n1 env -i "$LIBEXEC/epilog"
LC_ALL=C ls -A ../cache
EOF
    assert_success
    assert_output "root 644 ../cache/topology
fabprep: the omni-path card hfi1_0 has no active port
.topology.2
other
topology"
}

@test "the Prolog and the Epilog drain no node when their helper crashes, hangs or is missing" {
    only_on debian13
    printf '#!/bin/sh\n' >upkeep
    chmod 777 upkeep
    run on_toolkit --no-plugin --node-setup "mount --bind $WORK/upkeep $FP_PREFIX/libexec/fabprep/upkeep" <<'EOF'
for fault in 'kill -SEGV $$' 'exit 1' 'exec /usr/bin/yes' '[ $1 = epilog ] || exec /bin/sleep 600'; do
    printf '#!/bin/sh\n%s\n' "$fault" >upkeep
    srun echo ran
    while [ -n "$(squeue -h)" ]; do sleep .1; done
done
echo '#!/missing' >upkeep
srun echo ran
EOF
    assert_success
    assert_count 5 '^ran$'
}

@test "a job submitted from a step or a job with -c is not stopped by that -c, in either front end" {
    needs_slurm_from 26.05
    configure
    for front_end in on_site 'on_toolkit --no-plugin'; do
        run $front_end <<'SCRIPT'
echo -e '#!/bin/sh\nsrun --cpu-bind=none true; echo "status $?"' >job
rm -f off step batch exec salloc
FABPREP_OPTIONS=off srun -n1 -c2 sbatch -Q -o off job
srun -n1 -c2 sbatch -Q -o step job
sbatch -Q -o /dev/null -c2 --wrap 'sbatch -Q -o batch job'
srun -n1 -c2 sbatch -Q -o exec --wrap 'fabprep exec -- sh job'
srun -n1 -c2 sbatch -Q -o salloc --wrap 'salloc -Q -n1 sh job'
for file in off step batch exec salloc; do until grep -qs status $file; do sleep .1; done; done
SCRIPT
        assert_success
        assert_match "$(cat off)" 'cpus-per-task set by two different environment variables'
        assert_equal "$(cat step batch exec salloc | xargs)" 'status 0 status 0 status 0 status 0'
    done
}

@test "without the plugin, a job submitted from a step drops that step's CPU masks" {
    configure
    run on_toolkit --no-plugin <<'SCRIPT'
for options in off on; do
    # On Slurm 26.05, that variable stops the job's srun earlier.
    FABPREP_OPTIONS=$options srun -w n1 -n1 -c2 --cpu-bind=mask_cpu:2 env -u SLURM_TRES_PER_TASK \
        sbatch -Q -w n2 -n1 -o "$options" --wrap 'srun true; echo "status $?"'
    until grep -qs status "$options"; do sleep .1; done
done
SCRIPT
    assert_success
    assert_match "$(cat off)" 'CPU binding outside of job step allocation'
    assert_equal "$(cat on)" 'status 0'
}

@test "the TaskProlog knows salloc's interactive shell from a batch script" {
    configure
    run on_toolkit --no-plugin --slurm-conf LaunchParameters=use_interactive_step \
        --slurm-conf 'InteractiveStepOptions="--interactive --preserve-env /bin/true"' <<<'salloc -Q -N1; logged .step'
    assert_output interactive
}
