#!/usr/bin/env bats
# A step under `off` has the environment that it would have had, whatever its job was given.
# shellcheck disable=SC2016 # the jobs expand these

load ../support/slurm

setup() {
    cluster_setup
    echo '{"env": {"SITE_WIDE": "1", "SITE_WIDE_AND_MINE": "1", "SLURM_LABELIO": "1"}}' >site.json
    mkdir rules.d
    cat >rules.d/site.json <<'EOF'
{"rules": [{"id": "stale", "scope": "node-local", "when": {"step": "batch"}, "why": "A test.",
            "repair": {"REMOVED": null, "REPLACED": "new"}}]}
EOF
}

@test "off gives back what fabprep replaced or removed, and leaves the user's own values" {
    cat >job <<'EOF'
#!/bin/bash -e
export SRUN_CPUS_PER_TASK=2 SITE_WIDE_AND_MINE="1"
shown() { "$@" /usr/bin/env | grep -E '(SITE_WIDE|REMOVED|REPLACED|SRUN_CPUS|FI_|OMPI_MCA_orte|^FABPREP_)' | sort | xargs; }
shown srun --fabprep=off
shown srun --fabprep=off --export=NONE
shown srun --fabprep=off --export=REMOVED
shown fabprep exec --options off
EOF
    run on_cluster --plugin-args "config=$WORK/site.json" --env REMOVED=mine --env REPLACED=old <<'EOF'
batch -n1 -c2 --fabprep=off job >without
batch -n1 -c2 job >with
batch --wrap 'echo "${REMOVED-gone} $REPLACED"'
EOF
    assert_success
    assert_output 'gone new'
    assert_equal "$(head -n1 without)" 'REMOVED=mine REPLACED=old SITE_WIDE_AND_MINE=1 SRUN_CPUS_PER_TASK=2'
    assert_equal "$(cat with)" "$(cat without)"
}

@test "off keeps a value that the script gives, in any form, although fabprep would give it too" {
    only_on debian12
    cat >job <<'EOF'
#!/bin/bash -e
if true; then export SITE_WIDE=1; fi
SITE_WIDE_AND_MINE=1 srun --fabprep=off printenv SITE_WIDE SITE_WIDE_AND_MINE
EOF
    run on_cluster --plugin-args "config=$WORK/site.json" <<<'batch -n1 job'
    assert_success
    assert_count 2 '^(0: )?1$'
}

@test "what strict tells srun does not reach an inner step" {
    run on_cluster <<<'srun --mpi=pmi2 --fabprep=strict sh -c "echo \${SLURM_KILL_BAD_EXIT:-unset}"'
    assert_output unset
}
