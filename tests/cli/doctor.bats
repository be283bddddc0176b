#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own root

load ../support/cli

FAULTS='[.findings[] | select(.severity != "info") | "\(.severity) \(.id)"] | join(", ")'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset TMPDIR
}

# The rules' findings, such as this machine's locked-memory limit, are left out.
assert_port_findings() {
    run fabprep doctor --json --sysroot "$root"
    assert_json '[.findings[] | select(.id == "port-down") | .severity] | join(" ")' "$1"
}

# Builds ./app on a libfabric whose cxi provider can be made sick, and a Slingshot node for it.
make_slingshot_program() {
    needs cc
    local flags
    read -ra flags < <(pkg-config --cflags libfabric)
    cc "${flags[@]}" -shared -fPIC -Wl,-soname,libfabric.so.1 -o libfabric.so.1 "$BATS_TEST_DIRNAME/sick-libfabric.c"
    echo 'int fi_getinfo(void); int main(void) { return fi_getinfo(); }' |
        cc -x c - -x none libfabric.so.1 -Wl,-rpath,"$PWD" -o app
    root=$(make_sysroot cxi:cxi0 ether:eth0)
}

# assert_probe SICKNESS "SEVERITY ID" TEXT...
assert_probe() {
    local text
    SICKNESS=$1 run fabprep doctor --json --sysroot "$root" -- ./app
    assert_json '[.findings[] | select(.id | test("^(provider|libfabric)-")) | "\(.severity) \(.id)"] | join(", ")' "$2"
    for text in "${@:3}"; do assert_contains "$text"; done
}

@test "a healthy node gives no warning, and says so" {
    run fabprep doctor --sysroot "$(make_sysroot ether:eth0)"
    assert_success
    assert_line "Fabric:  ethernet, on eth0"
    assert_contains "No fault found"
}

@test "a port that is down weighs as much as it costs" {
    root=$(make_sysroot ib:mlx5_0:down ether:eth0)
    assert_port_findings error
    assert_status 1
    assert_contains "port 1 of mlx5_0 (infiniband) is down, so jobs abort or fall back to ethernet"
    root=$(make_sysroot cxi:cxi0 cxi:cxi1:down)
    assert_port_findings warning
    root=$(make_sysroot ib:mlx5_0 roce:mlx5_1:down ether:eth1:down)
    assert_port_findings ""
    cp -r "$root"/sys/class/infiniband/mlx5_0/ports/{1,2}
    echo "1: DOWN" >"$root/sys/class/infiniband/mlx5_0/ports/2/state"
    assert_port_findings info
    echo "2: INIT" >"$root/sys/class/infiniband/mlx5_0/ports/2/state"
    assert_port_findings warning
    assert_contains "start the subnet manager"
}

@test "the node is checked where fabprep is off" {
    run fabprep doctor --options off --sysroot "$(make_sysroot opa:hfi1_0:down)"
    assert_status 1
    assert_contains "[port-down]"
    assert_contains "[fabprep-off]"
}

@test "cards that are up but not ready are named" {
    root=$(make_sysroot cxi:cxi0 opa:hfi1_0)
    echo 0 >"$root/sys/class/net/hsn0/addr_assign_type"
    echo 0 >"$root/sys/class/infiniband/hfi1_0/nfreectxts"
    run fabprep doctor --sysroot "$root"
    assert_contains "warning [slingshot-card-unaddressed]"
    assert_contains "all 48 contexts of hfi1_0 are in use"
}

@test "a missing program and a missing TMPDIR are named" {
    TMPDIR=/nonexistent run fabprep doctor --json --sysroot "$(make_sysroot ether:eth0)" -- ./nothing
    assert_status 1
    assert_json "$FAULTS" "error program-not-found, warning tmpdir-unusable"
}

@test "the last line says that a program was not checked" {
    local root
    root=$(make_sysroot ether:eth0)
    printf '%s\n' '#!/usr/bin/perl' 'exec(scalar reverse "ppa/.");' >hidden
    chmod +x hidden
    run fabprep doctor --sysroot "$root" -- ./hidden
    assert_success
    assert_equal "${lines[-1]}" "The node shows no fault. The program was not checked: its MPI does not show."
    run fabprep doctor --sysroot "$(make_sysroot ib:mlx5_0:down ether:eth0)" -- ./hidden
    assert_match "${lines[-1]}" '^Found 1 error .* The program was not checked'
    run fabprep doctor --sysroot "$root" -- /bin/true
    assert_match "${lines[-1]}" 'shows no MPI.* was not checked'
    run fabprep doctor --json --sysroot "$root" -- ./hidden
    assert_json .program_checked false
    make_slingshot_program
    SICKNESS=none run fabprep doctor --json --sysroot "$root" -- ./app
    assert_json .program_checked true
}

@test "a UCX without its InfiniBand module is found, and is an error under verify" {
    needs cc
    local flags=(--json --nodes 2 --sysroot "$(make_sysroot ib:mlx5_0 ether:eth0)")
    local found='[.findings[] | select(.id == "ucx-without-verbs") | .severity] | join(" ")'
    mkdir ucx
    touch ucx/libuct_cma.so.0
    echo 'int ucp_init(void) { return 0; }' | cc -shared -fPIC -Wl,-soname,libucp.so.0 -x c - -o libucp.so.0
    echo 'int ucp_init(void); int main(void) { return ucp_init(); }' | cc -x c - -x none libucp.so.0 -Wl,-rpath,"$PWD" -o app
    run fabprep doctor "${flags[@]}" -- ./app
    assert_json "$found" warning
    run fabprep plan "${flags[@]}" --options verify -- ./app
    assert_json "$found" error
    touch ucx/libuct_ib.so.0
    run fabprep plan "${flags[@]}" --options verify -- ./app
    assert_json "$found" ""
}

@test "a log that is given as a program gets a hint" {
    echo text >job.out
    run fabprep doctor ./job.out
    assert_status 1
    assert_contains "fabprep doctor --log"
}

@test "the probe tells a provider that is not built in from one that is unusable" {
    make_slingshot_program
    assert_probe none "info provider-opens" "opens provider cxi"
    assert_probe absent "error provider-not-built-in" "has only tcp" "silently fall back to tcp"
    assert_probe no-device "error provider-unusable" "libcxi is too old" "silently fall back to tcp"
    assert_probe no-domain "error provider-unusable" "fi_domain on cxi0" "Invalid argument"
    assert_probe no-vni "info provider-not-verified"
    assert_probe crashes "error libfabric-does-not-answer" "signal 6"
    mkdir libfabric
    echo 'int cxil_newer(void); int start(void) { return cxil_newer(); }' | cc -shared -fPIC -x c - -o libfabric/libcxi-fi.so
    assert_probe absent "error provider-unusable" "undefined symbol: cxil_newer"
}

@test "a libfabric that hangs is given up on" {
    full_only
    make_slingshot_program
    assert_probe hangs "error libfabric-does-not-answer" "did not finish within 10 s"
}

@test "a replay probes nothing" {
    make_slingshot_program
    SICKNESS=absent run fabprep doctor --sysroot "$root" --save facts.json -- ./app
    assert_contains provider-not-built-in
    SICKNESS=absent run fabprep doctor --replay facts.json
    assert_contains "Fabric:  slingshot"
    refute_contains provider-not-built-in
}

@test "a log's fault is named once, from a file or a pipe" {
    yes "[n1:7] Read -1, expected 65536, errno = 1" | head -n 5000 >job.out
    run fabprep doctor --json --log job.out
    assert_status 1
    assert_json "$FAULTS" "error log-ptrace-scope"
    run fabprep doctor --log - < <(cat job.out)
    assert_status 1
    assert_contains "one of"
    assert_line "Found 1 error and 0 warnings."
}

@test "a log of one line may be larger than the memory at hand" {
    (ulimit -v 50000 && fabprep --version) || skip "this build reserves more address space"
    run bash -c '{ head -c 100M /dev/zero | tr "\0" x; echo " Duplicate GPU detected"; } |
        (ulimit -v 50000 && fabprep doctor --log -)'
    assert_status 1
    assert_contains "[log-gpu-shared-by-ranks]"
}

@test "an empty log is a healthy one" {
    run fabprep doctor --log /dev/null
    assert_success
    assert_output "No known launch fault shows in this log."
}

@test "fabprep's own plan is no fault in a log" {
    local card
    for card in opa:hfi1_0 cn5000:hfi1_0 cxi:cxi0 efa:efa_0 ib:mlx5_0 ether:eth0; do
        fabprep plan --nodes 2 --ranks 192 --sysroot "$(make_sysroot "$card" bridge:docker0)" || true
    done >plans.out
    grep -q precondition_transports plans.out
    run fabprep doctor --json --log plans.out
    assert_json '.findings | length' 0
}

@test "what is no log is refused, with the reason" {
    echo text | gzip >job.out.gz
    run fabprep doctor --log job.out.gz
    assert_status 2
    assert_contains "compressed with gzip; use: zcat"
    local row
    for row in "missing.out:No such file" ".:Is a directory" "/dev/zero:is a device" "/bin/sh:is a program"; do
        run fabprep doctor --log "${row%%:*}"
        assert_status 2
        assert_contains "${row#*:}"
    done
}

@test "a site adds error texts of its own and disables built-in ones" {
    mkdir rules.d
    echo '{}' >fabprep.json
    cat >rules.d/site.json <<'JSON'
{"version": 1, "disable": ["log-openib"], "rules": [{
  "id": "scratch-gone", "severity": "error", "why": "Scratch is unmounted for service.",
  "message": "Scratch is not mounted", "fix": "Wait for the end of the service.",
  "log": {"match": ["/scratch ... Stale file handle|Transport endpoint"]}}]}
JSON
    printf '%s\n' "There was an error initializing an OpenFabrics device." "open /scratch/in.h5: Stale file handle" >job.out
    run fabprep doctor --json --config fabprep.json --log job.out
    assert_json "$FAULTS" "error scratch-gone"
}

@test "a 4 GB file is refused as a log, with the way round the limit" {
    truncate -s 4G "$BATS_TEST_TMPDIR/data"
    run fabprep doctor --log "$BATS_TEST_TMPDIR/data"
    assert_status 2
    assert_contains 'larger than the limit of 3 GiB; to read it anyway, use: fabprep doctor --log - <FILE'
}

@test "a dead card beside the compute rails is no error, and none at all if the site leaves it out" {
    root=$(make_sysroot opa:hfi1_0:down ib:mlx5_0 ib:mlx5_1:gbps=100)
    run fabprep doctor --sysroot "$root"
    assert_success
    assert_line "Fabric:  infiniband, on mlx5_0"
    assert_contains "harmless if jobs are meant to use infiniband"
    echo '{"cards": "mlx5_0"}' >"$BATS_TEST_TMPDIR/site.json"
    run fabprep doctor --sysroot "$root" --config "$BATS_TEST_TMPDIR/site.json"
    refute_contains "[port-down]"
}
