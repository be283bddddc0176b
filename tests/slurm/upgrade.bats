#!/usr/bin/env bats
# Half-way through an upgrade: the first release beside this one, at the same paths.
# shellcheck disable=SC2016 # the cluster's shell expands these
load ../support/slurm
load scripts
load site

PLANNER=libexec/fabprep/planner

setup() {
    local status=0
    cluster_setup
    is_full || only_on "$(host_release)"
    OLD=$("$FP_TOOLS/first-release" "$FP_RELEASE" 2>why) || status=$?
    ((status != 3)) || skip "$(cat why)"
    ((status == 0)) || fail "$(cat why)"
    # The rule stands for any repair, which the first release cannot make under a plain mpirun.
    configure '"rules": [{"id": "stale", "scope": "must-agree", "when": {"env.COLOUR": "stale", "mpi": true},
        "repair": {"COLOUR": "fresh"}, "why": "For a test."}]'
    script job 'set -e' 'srun ./report srun' 'mpirun -n 4 ./report mpirun' '[ -z "${1:-}" ] || "$@"'
}

# with_old PART NODE MPI OPTION...: runs the script where NODE has PART of the installation, or "." for all, from
# the first release. The batch script runs on n1.
with_old() {
    local part=$1 node=$2 mpi=$3 etc=$FP_PREFIX/etc/fabprep
    shift 3
    cp "$(mpi_program "$mpi" "$FP_CHECKOUT/tests/programs/report-settings.c")" report
    rm -f batch-*.out
    on_site --node-setup "[ \$NODE != $node ] || { mount --bind $OLD/$part $FP_PREFIX/$part; mount --bind $WORK/etc $etc; }" \
        --mpi "$mpi" "$@"
}

# kinds LABEL: prints how many different sets of variables the ranks of that launch have.
kinds() { grep "^$1 " <<<"$output" | cut -d ' ' -f 3- | sort -u | wc -l; }

# assert_agree LABEL...: each launch has two ranks on each node, with a key, and all with the same variables.
assert_agree() {
    local label
    assert_success
    for label; do
        assert_count 2 "^$label n1 .*FI_OPX_UUID=[0-9a-f]{32}"
        assert_count 2 "^$label n2 "
        [ "$(kinds "$label")" = 1 ] || fail_with_output "the ranks of $label disagree"
    done
    refute_line_matches 'cannot plan'
}

open_mpis() {
    echo openmpi
    [ "$FP_RELEASE" = debian13 ] || echo openmpi-5.0.8
}

@test "with nothing prepared, the releases agree under srun and Open MPI's mpirun, and run one job" {
    needs_conda
    for node in n1 n2; do
        for mpi in $(open_mpis); do
            run with_old . $node "$mpi" <<<'batch -N2 -n4 job sh -ec "srun ./ring; mpirun ./ring"'
            assert_agree srun mpirun
            assert_count 2 '^ring n=4$'
        done
    done
}

@test "with the old planner kept for all nodes, the releases agree where they otherwise do not" {
    install -m 755 "$OLD/$PLANNER" old-planner
    for node in n1 n2; do
        for mpi in openmpi mpich; do
            run with_old . $node $mpi --cards cxi:cxi0 --env COLOUR=stale <<'EOF'
batch -N2 -n4 job | sed 's/^/unprepared-/'
echo "optional $FP_PLUGIN planner=$WORK/old-planner" >"$PLUGSTACK_FILE"
batch -N2 -n4 job
srun -N2 -n4 ./report login
EOF
            assert_agree srun mpirun login
            assert_count 4 '^srun .*COLOUR=fresh'
            # Only a script on an upgraded node brings the agent, with its repairs and the launch's own key.
            [ $node = n1 ] || assert_equal "$(kinds unprepared-mpirun)" 2
            [ $mpi = openmpi ] || assert_equal "$(kinds unprepared-srun)" 2
        done
    done
}

@test "a job that began with the old planner goes on when all nodes change to the new one" {
    install -m 755 "$OLD/$PLANNER" old-planner
    script later 'echo "optional $FP_PLUGIN" >"$PLUGSTACK_FILE"' 'srun ./report later-srun' 'mpirun ./report later-mpirun'
    for mpi in openmpi mpich; do
        run with_old . none $mpi --cards cxi:cxi0 --plugin-args "planner=$WORK/old-planner" \
            <<<'export PLUGSTACK_FILE; batch -N2 -n4 job ./later'
        assert_agree srun mpirun later-srun later-mpirun
    done
    assert_count 4 '^srun .*LINKS=shm\+cxi '
    assert_count 4 '^later-srun .*LINKS=shm\+cxi:cxi0 '
}

@test "a node whose plugin is older than its planner agrees with the others" {
    for node in $(sample 1 n2 n1); do
        for mpi in openmpi mpich; do
            run with_old lib/slurm "$node" $mpi --env COLOUR=stale <<<'batch -N2 -n4 job'
            assert_agree srun mpirun
            [ "$node" = n1 ] || assert_count 4 '^mpirun .*COLOUR=fresh'
        done
    done
}

@test "so does one whose planner is older than its plugin, and mpirun's binding stays" {
    for node in $(sample 1 n2 n1); do
        for mpi in openmpi mpich; do
            run with_old $PLANNER "$node" $mpi --env COLOUR=stale <<'EOF'
batch -N2 -n4 job sh -ec 'mpirun -bind-to none ./report free; mpirun -bind-to core ./report bound'
batch -N2 -n4 --fabprep=off --wrap 'mpirun -bind-to none ./report off-free; mpirun -bind-to core ./report off-bound'
EOF
            assert_agree srun mpirun
            for binding in free bound; do
                assert_count 4 "^$binding-cpus "
                assert_equal "$(grep "^$binding-cpus " <<<"$output" | sort)" "$(sed -n "s/^off-\($binding-cpus \)/\1/p" <<<"$output" | sort)"
            done
        done
    done
}

@test "with the TaskProlog alone, mpirun=off on the upgraded nodes keeps the key shared" {
    mkdir old-etc
    cp etc/fabprep.json old-etc/
    configure '"defaults": {"mpirun": "off"}'
    sed -i '1s/sh/bash/' job # all that shows MPICH 4.0 to a TaskProlog is bash's $_
    for node in $(sample 1 n2 n1); do
        for mpi in openmpi mpich; do
            cp "$(mpi_program $mpi "$FP_CHECKOUT/tests/programs/report-settings.c")" report
            rm -f batch-*.out
            run on_toolkit --node-setup "[ \$NODE != $node ] || { mount --bind $OLD $FP_PREFIX; mount --bind $WORK/old-etc $FP_PREFIX/etc/fabprep; }" \
                --no-plugin --mpi $mpi <<<'batch -N2 -n4 job'
            assert_agree srun mpirun
        done
    done
}
