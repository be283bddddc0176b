#!/usr/bin/env bats
# `fabprep config`, and the configuration as the other commands see it.
load ../support/cli

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat "$FP_CHECKOUT/tests/data/config-v1.json" >site.json
    touch slurm.conf
    export SLURM_CONF=$PWD/slurm.conf
}

assert_setting() { assert_json ".settings[] | select(.name == \"$1\") | \"\(.value) \(.from)\"" "$2"; }

@test "each setting comes with the line that gave it" {
    run fabprep config --config site.json --json --partition test2 --node n07
    assert_success
    assert_setting bind 'pack site.json:14'
    assert_setting key 'step built-in'
    assert_setting env.FI_CXI_RX_MATCH_MODE 'hybrid site.json:5'
    assert_setting expect.active_ports '4 site.json:17'
    run fabprep config site.json --node n17
    assert_line_matches '^bind +off +site.json:4$'
    assert_line_matches '^expect.active_ports +1 +site.json:11$'
}

@test "plugstack.conf lies over the file, and a job's options over both" {
    echo "optional /x/fabprep.so config=$PWD/site.json bind=spread mem=local" >plugstack.conf
    FABPREP_OPTIONS=mem=prefer run fabprep config --json
    assert_setting observe "on $PWD/site.json:4"
    assert_setting bind "spread $PWD/plugstack.conf:1"
    assert_setting mem "prefer the job's options"
}

@test "a file works as people save it" {
    printf '\xef\xbb\xbf// ours\r\n{ "defaults": { "bind": "off", },\r\n "env": { "FI_CXI_RX_MATCH_MODE": "hybrid" } }\r\n' >site.json
    run fabprep plan --config site.json --json
    assert_success
    assert_json '.env[] | select(.name == "FI_CXI_RX_MATCH_MODE") | .value' hybrid
}

@test "a fault gives file, line and the nearest key" {
    printf '{\n  "overides": []\n}\n' >site.json
    run fabprep config --config site.json
    assert_status 2
    assert_output 'fabprep: site.json:2: unknown key "overides"; did you mean "overrides"?'
}

@test "rules.d is read in order, without editors' leftovers" {
    mkdir rules.d
    run fabprep rules --config site.json --json
    assert_contains 'Our jobs overrun'
    echo '{"version": 1, "disable": ["site-queue"]}' >rules.d/10-ours.json
    echo '{' | tee rules.d/10-ours.json~ rules.d/.20.json >rules.d/20.json.rpmsave
    run fabprep rules --config site.json --json
    assert_success
    refute_contains 'Our jobs overrun'
    printf '{"version": 1,\n"rules": [' >rules.d/20.json
    run fabprep config site.json
    assert_status 2
    assert_contains 'rules.d/20.json:2: the file is cut short'
}

@test "the kill switch beats the job's options and a broken file" {
    touch disabled
    run fabprep config site.json --options on --json
    assert_setting on 'off disabled'
    echo '{' >site.json
    run fabprep plan --config site.json --options on --json
    assert_success
    assert_json '.env | length' 0
}

@test "a FIFO, a folder, a missing file and a huge one are refused at once" {
    mkfifo fifo
    truncate -s 4G huge
    for case in 'fifo:not a regular file' '.:not a regular file' 'absent:No such file' 'huge:larger than the limit'; do
        run timeout 10 fabprep config --config "${case%:*}"
        assert_status 2
        assert_contains "${case#*:}"
    done
}

@test "a file that says nothing means the defaults, in rules.d too" {
    mkdir rules.d
    for text in '' ' \r\n\t\n' '\xef\xbb\xbf' '\xef\xbb\xbf// {"defaults": "off"}\n# a\n/* b */'; do
        printf '%b' "$text" | tee site.json >rules.d/ours.json
        run fabprep config site.json --json
        assert_success
        assert_setting on 'on built-in'
        fabprep plan --config site.json --save facts.json
        fabprep plan --replay facts.json
    done
    echo '/* never closed' >site.json
    run fabprep config site.json
    assert_status 2
}

@test "an override replaces the list of cards, or takes it back" {
    printf '{"cards": ["mlx5_0", "mlx5_1:1"], "overrides": [\n{"node": "gpu*", "cards": "mlx5_[0-7]"},\n{"node": "gpu9", "cards": []}]}' >site.json
    run fabprep config site.json --json --node n1
    assert_setting cards 'mlx5_0,mlx5_1:1 site.json:1'
    run fabprep config site.json --json --node gpu1
    assert_setting cards 'mlx5_[0-7] site.json:2'
    run fabprep config site.json --json --node gpu9
    assert_setting cards 'those detected site.json:3'
}
