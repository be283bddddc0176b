#!/usr/bin/env bats
# What inspect makes of its nodes' answers, which are made up here. slurm/inspect.bats has real ones.
load ../support/cli

# job NODES RANKS CHANGE...
job() {
    rm -rf slurm
    "$FP_TOOLS/make-running-job" slurm "$@"
}

inspect() { PATH=$PWD/slurm:$PATH fabprep inspect --timeout 600 "$@"; }

findings_of() { job 4 4 "$@" && inspect 17 --json | jq -r '[.findings[].id] | join(" ")'; }

@test "each fault is found, and what is healthy is not" {
    assert_equal "$(findings_of)" ''
    assert_equal "$(findings_of n1:tcp n2:tcp)" traffic-over-tcp
    assert_equal "$(findings_of n1:past-tcp n2:past-tcp)" traffic-over-tcp
    assert_equal "$(findings_of '*:tcp' '*:ethernet')" ''
    assert_equal "$(findings_of '*:control')" ''
    assert_equal "$(findings_of '*:download')" ''
    assert_equal "$(findings_of n1:tcp)" '' # to a server on n2
    assert_equal "$(findings_of n3:blind)" traffic-not-checked
    assert_equal "$(findings_of n2:far)" memory-on-far-numa
    assert_equal "$(findings_of n2:interleaved)" ''
    assert_equal "$(findings_of '*:shared')" ranks-share-core
    assert_equal "$(findings_of n4:threads)" busy-threads-outnumber-cpus
    assert_equal "$(findings_of n4:old)" libraries-differ
    assert_equal "$(findings_of n4:unsound)" node-silent
}

@test "a peer whose link is down is named as the cause" {
    job 2 2 '*:tcp' n2:ethernet
    run inspect 17
    assert_contains 'n2 has no active infiniband port'
    assert_line_matches '^n2: .*differs in fabric$'
}

@test "a thousand nodes fit on a screen, and the odd and the dead one stand out" {
    job 1000 4 n700:old n333:dead
    run inspect 17
    assert_success
    assert_line 'Job 17: 3996 ranks on 999 nodes, and 1 silent'
    assert_line 'n[1-332,334-699,701-1000]: 4 ranks each, infiniband (mlx5_0)'
    assert_line 'n700: 4 ranks, infiniband (mlx5_0); differs in libraries'
    assert_line_matches '^  n333 did not answer'
    assert_line '  rank [2 3 ]'
    (($(wc -l <<<"$output") <= 50))
}

@test "--all folds nothing, and a job's text stays text" {
    job 3 12 n2:escape
    run inspect 17 --all
    assert_count 3 '^n[123]: 12 ranks, '
    assert_count 36 ' 1 busy '
    assert_contains '/bin/a?[2J?b'
    run inspect 17 --json
    assert_json '.ranks[12] | [.node, .pid, .cpus, .threads, .mpi, (.program | length)] | join(" ")' 'n2 100 0 3 openmpi 12'
}

@test "a job that cannot be inspected gets the reason" {
    job 2 2 '*:dead'
    refused() {
        run inspect "${@:2}"
        assert_status 2
        assert_contains "$1"
    }
    refused 'no node of job 17 answered (n[1-2]: srun: error: Task launch failed on node n1)' 17
    refused 'takes one job'
    refused '"abc" is no job id' abc
    echo "17|17|SUSPENDED|$UID|me|n1|None" >slurm/queue
    refused 'job 17 is suspended' 17
    printf '%s\n' "18|17_0|RUNNING|$UID|me|n1|None" "19|17_1|RUNNING|$UID|me|n1|None" "17|17_[2-9]|PENDING|$UID|me||Resources" >slurm/queue
    refused 'an array with 2 running tasks; name one: 17_0, 17_1' 17
    printf '#!/bin/sh\necho "Unable to contact slurm controller" >&2; exit 1\n' >slurm/squeue
    refused 'squeue failed: Unable to contact' 17
    run env PATH=/absent "$FABPREP" inspect 17
    assert_status 2
    assert_contains "needs Slurm's commands on PATH"
}

@test "the completion offers the user's running jobs" {
    job 2 2
    printf '17\n18_3\n' >slurm/queue
    # shellcheck disable=SC2016 # expanded by the inner shell
    PATH=$PWD/slurm:$PATH COMP_LINE='fabprep inspect 1' COMP_POINT=17 run bash -c '. "$0"; _fabprep fabprep; echo "${COMPREPLY[*]}"' \
        "$FP_CHECKOUT/cli/completion/fabprep"
    assert_output '17 18_3'
}
