#!/usr/bin/env bats
# The health check, and `fabprep setup`.
load ../support/slurm
load site

HEALTH_CHECK=$FP_PREFIX/libexec/fabprep/health-check

# health EXPECTATIONS CARD...
health() {
    echo "{\"log\": \"off\", \"expect\": {$1}}" >site.json
    run "$HEALTH_CHECK" --config site.json --sysroot "$(make_sysroot "${@:2}")"
}

@test "the health check names each fault" {
    only_on "$(host_release)"
    health '"fabric": "omni-path", "active_ports": 2, "gbps": 100, "shm": "1K", "memlock": "1K", "provider": "tcp"' opa:hfi1_0 opa:hfi1_1
    assert_success
    assert_output ''
    health '"fabric": "slingshot"' opa:hfi1_0
    assert_status 1
    assert_output 'fabprep: no slingshot card was found'
    health '"active_ports": 2, "gbps": 400' opa:hfi1_0 opa:hfi1_1:down
    assert_status 1
    assert_line_matches '^fabprep: 1 of 2 omni-path ports are active \(hfi1_1 port 1: .*\); link rate below 400 Gb/s \(hfi1_0 port 1 at 100\)$'
    ulimit -l 64
    health '"memlock": "unlimited", "shm": "900T", "provider": "cxi"' opa:hfi1_0
    assert_status 1
    assert_contains 'locked memory is limited to 64 KiB'
    assert_contains 'shared memory: /dev/shm has'
    assert_contains 'provider cxi does not open'
}

@test "the health check looks at the compute rails" {
    only_on "$(host_release)"
    health '"active_ports": 1, "gbps": 400' opa:hfi1_0:down ib:mlx5_0
    assert_success
    health '"gbps": 400' ib:mlx5_{0,1}:sm=1 ib:mlx5_2:sm=2:gbps=100
    assert_success
    health '"active_ports": 4, "gbps": 25' ib:mlx5_{8,9}:down roce:mlx5_{0..3}
    assert_success
    health '"active_ports": 3' ib:mlx5_{0,1}:sm=1 ib:mlx5_2:sm=2
    assert_success
    health '"active_ports": 3' ib:mlx5_{0,1}:sm=1 ib:mlx5_2:down ib:mlx5_3:sm=2
    assert_output 'fabprep: 2 of 3 infiniband ports are active (mlx5_2 port 1: down)'
    health '"active_ports": 2, "gbps": 400' ib:mlx5_0:sm=1 ib:mlx5_1:sm=1:gbps=100
    assert_output 'fabprep: link rate below 400 Gb/s (mlx5_1 port 1 at 100)'
    health '"active_ports": 1' ib:mlx5_0:down roce:mlx5_1
    assert_status 1
    echo '{"log": "off", "cards": "mlx5_0", "expect": {"gbps": 400}}' >site.json
    run "$HEALTH_CHECK" --config site.json --sysroot "$(make_sysroot ib:mlx5_0:sm=1 ib:mlx5_1:sm=1:gbps=100)"
    assert_success
    run "$HEALTH_CHECK" --config site.json --sysroot "$(make_sysroot ib:mlx5_0:down ib:mlx5_1)"
    assert_output 'fabprep: no infiniband port is active (mlx5_0 port 1: down)'
}

@test "a job that fills /dev/shm is no fault of the node, but a small or read-only one is" {
    only_on "$(host_release)"
    echo '{"log": "off", "expect": {"shm": "1M", "provider": "shm"}}' >site.json
    # shm_health MOUNT-OPTIONS JOB
    shm_health() {
        run unshare --mount sh -c "mount -t tmpfs -o $1 none /dev/shm; ($2) 2>/dev/null; $HEALTH_CHECK --config site.json"
    }
    shm_health size=1m 'cat /dev/zero >/dev/shm/job'
    assert_success
    shm_health size=1m,nr_inodes=4 'touch /dev/shm/a /dev/shm/b /dev/shm/c /dev/shm/d'
    assert_success
    shm_health size=512k true
    assert_status 1
    assert_output 'fabprep: shared memory: /dev/shm has a size of 512 KiB, less than 1 MiB'
    shm_health size=1m,ro true
    assert_status 1
}

@test "with no expectations or a broken file, the health check passes, as any user" {
    only_on "$(host_release)"
    run setpriv --reuid games env -i "$HEALTH_CHECK"
    assert_success
    assert_output ''
    health '"fabrik": "efa"' opa:hfi1_0:down
    assert_success
    assert_contains 'did you mean "fabric"?'
}

@test "slurmd's health check drains only the node for which the site asks" {
    configure '"expect": {"fabric": "omni-path"}'
    run on_site --may-drain --root --timeout 40 --cards opa:hfi1_0:down --slurm-conf "HealthCheckProgram=$HEALTH_CHECK" \
        --slurm-conf HealthCheckInterval=1 <<'EOF'
as_user srun -N2 true
sinfo -hR
echo '{"expect": {"fabric": "omni-path"}, "overrides": [{"node": "n2", "expect": {"drain": true}}]}' >etc/fabprep.json
until [ -n "$(sinfo -hR)" ]; do sleep .2; done
sinfo -hR -o '%N %E'
scontrol update NodeName=n2 State=DRAIN Reason=ours
on_node n2 env SLURMD_NODENAME=n2 "$LIBEXEC/health-check" >/dev/null || sinfo -hR -o '%N %E'
EOF
    assert_success
    assert_line_matches '^n2 fabprep: no omni-path port is active \(hfi1_0 port 1: '
    assert_line 'n2 ours'
    assert_count 2 .
}

@test "the line that setup prints enables the plugin" {
    run on_site --no-plugin <<'EOF'
fabprep setup --json | jq -r '.findings[].id'
fabprep setup | grep '^optional' >>"$(fabprep setup --json | jq -r .plugstack_file)"
key | wc -c
fabprep setup | tail -n 1
fabprep setup --json | jq '.built_for == .slurm_version'
EOF
    assert_success
    assert_output $'setup-not-enabled\n34\nThe set-up is sound.\ntrue'
}

@test "setup refuses exactly the lines that the plugin refuses" {
    run on_cluster <<'EOF'
for words in deadline=5000 deadline=0.0001 DEADLINE=30s deadline=soon planner=plan 'Off,SHOW key=job' shwo; do
    echo "optional $FP_PLUGIN $words" >"$PLUGSTACK_FILE"
    echo "$(fabprep setup --json | grep -c setup-options) $(srun true 2>&1 | grep -c 'in plugstack.conf')"
done
EOF
    assert_success
    assert_equal "$(paste -sd, <<<"$output")" '1 1,1 1,0 0,1 1,1 1,0 0,1 1'
}

@test "setup finds the faults of a set-up" {
    only_on "$(host_release)"
    mkdir bin conf.d
    printf '#!/bin/sh\necho slurm-wlm 21.08.5\n' >bin/sinfo
    chmod +x bin/sinfo
    echo '{"log": "/absent/log"}' >site.json
    chmod 602 site.json
    chown daemon site.json
    echo 'Include more.conf # comment' >slurm.conf
    printf 'taskprolog = %s\nEpilog=/old/fabprep/epilog\nProlog=/etc/ours\nHealthCheckProgram="%s"\n' \
        "$FP_PREFIX/libexec/fabprep/task-prolog" "$HEALTH_CHECK" >more.conf
    printf 'include %s/conf.d/*.conf\n#optional /commented/fabprep.so\n' "$WORK" >plugstack.conf
    echo "required $FP_PLUGIN config=$WORK/site.json obsreve" >conf.d/a.conf
    echo "optional $FP_PLUGIN" >conf.d/b.conf
    PATH=$WORK/bin:$PATH
    run "$FABPREP" setup --slurm-conf slurm.conf --json
    assert_status 1
    assert_json '[.findings[].id | ltrimstr("setup-")] | unique | join(" ")' \
        'containers health-interval log missing options owner required slurm-release twice unreadable writable'
    assert_json .plugstack_file "$WORK/conf.d/fabprep.conf"
    assert_contains 'and Slurm 21.08.5 will not load it'
    run "$FABPREP" setup --slurm-conf slurm.conf
    assert_line_matches '^# Now /etc/ours: '
}

@test "setup says which kill switch stops what, and warns once of each folder" {
    only_on "$(host_release)"
    install -d -m 777 own
    echo '{}' >own/site.json
    local installed=$FP_PREFIX/etc/fabprep/disabled
    run on_site --root --plugin-args "config=$WORK/own/site.json" <<'EOF'
touch etc/disabled
on_node n1 fabprep setup || true
EOF
    assert_line "To switch fabprep off on a node: touch $WORK/own/disabled"
    assert_line "optional $FP_PLUGIN config=$WORK/own/site.json"
    output=$(tr -s '\n ' ' ' <<<"$output")
    refute_contains "fabprep is switched off by $installed"
    assert_contains "$installed does not switch the plugin off"
    assert_equal "$(grep -o "others than root can change $WORK/own" <<<"$output" | wc -l)" 1
    run on_toolkit --root --plugin-args "config=$WORK/own/site.json" <<<'fabprep setup || true'
    assert_line "To switch fabprep off on a node: touch $WORK/own/disabled $installed"
}
