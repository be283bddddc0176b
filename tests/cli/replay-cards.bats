#!/usr/bin/env bats
# Nodes with more than one kind of card: saved facts of version 1, and made-up trees.
load ../support/cli

SETTINGS='[.env[] | select(.rule != "key" and .rule != "bind") | "\(.name)=\(.value)"] | sort | join(" ")'
UCX='.env[] | select(.name == "UCX_NET_DEVICES") | .value'
NEAR='[.ranks[].nic] | unique | join(" ")'
RAILS=mlx5_0:1,mlx5_1:1,mlx5_2:1,mlx5_3:1,mlx5_4:1,mlx5_5:1,mlx5_6:1,mlx5_7:1

# replay NAME [JQ-FILTER]: with two ranks, since the nodes have two CPUs.
replay() {
    jq ".facts.job.ranks = 2 | ${2:-.}" "$FP_CHECKOUT/tests/data/facts/$1.json" >facts.json
    run fabprep plan --json --replay facts.json
    assert_success
}

@test "a dead Omni-Path card beside InfiniBand changes no setting" {
    replay dead-omni-path-live-infiniband
    assert_json "$SETTINGS" 'OMPI_MCA_btl=^ofi OMPI_MCA_mtl=^ofi'
    replay dead-omni-path-live-infiniband 'del(.facts.node.devices[0]) | .facts.node.installed = "infiniband"'
    assert_json "$SETTINGS" 'OMPI_MCA_btl=^ofi OMPI_MCA_mtl=^ofi'
}

@test "a node whose Omni-Path card is alive agrees with one whose card is dead" {
    replay dead-omni-path-live-infiniband \
        '.facts.node |= (.fabric = "omni-path" | .devices[0] |= (.active = true | .ports[0].active = true))'
    assert_json "$SETTINGS" 'OMPI_MCA_btl=^ofi OMPI_MCA_mtl=^ofi'
    assert_json '[.findings[].id] | index("fabric-contested") != null' true
}

@test "eight RoCE rails outrank a pair of InfiniBand ports" {
    replay roce-rails-and-infiniband-pair
    assert_json .fabric roce
    assert_json "$UCX" "$RAILS,eth0,ens0,ens1,ens2"
    replay roce-rails-and-infiniband-pair '.facts.job.options = "nic=near"'
    assert_json '[.ranks[].nic | test("^0000:1[0-7]:")] | unique' '[true]'
}

@test "the site's list outranks the guess, and a malformed one in saved facts is ignored" {
    replay roce-rails-and-infiniband-pair '.facts.site.cards = "mlx5_[8-9]" | .facts.job.options = "nic=near"'
    assert_json "$UCX" mlx5_8:1,mlx5_9:1,eth0,ens0,ens1,ens2
    assert_json "$NEAR" '0000:18:00.0 0000:19:00.0'
    replay roce-rails-and-infiniband-pair '.facts.site.cards = "mlx5_[8"'
    assert_json "$UCX" "$RAILS,eth0,ens0,ens1,ens2"
}

@test "the list and the subnets are saved with the facts" {
    echo '{"cards": "mlx5_1"}' >site.json
    fabprep plan --config site.json --sysroot "$(make_sysroot ib:mlx5_0 ib:mlx5_1:sm=3:prefix=a)" --save saved.json
    run jq . saved.json
    assert_json '.facts | "\(.site.cards) \(.node.devices[1].ports[0] | "\(.sm_lid) \(.gid_prefix)")"' \
        'mlx5_1 3 fe80:0000:0000:000a'
}

@test "no rank's nearest card is one for storage" {
    fabprep detect --json --sysroot "$(make_sysroot ib:mlx5_0:gbps=100 ib:mlx5_{1,2}:sm=1 ib:mlx5_3:sm=9)" >node.json
    replay roce-rails-and-infiniband-pair ".facts.node = $(<node.json) | .facts.job.options = \"nic=near\""
    assert_json "$NEAR" '0000:11:00.0 0000:12:00.0'
}

@test "gpu=near gives Level Zero card numbers only where it counts cards" {
    local gpus='.facts.job |= (.options = "gpu=near" | .in_slurm = false) | .facts.layout.cards =
        [{kind: "intel", pci: ("0000:20:00.0", "0000:21:00.0"), near: {first: 0, count: 2}, name: "", bridges: ""}]'
    replay dead-omni-path-live-infiniband "$gpus"
    refute_contains ZE_AFFINITY_MASK
    assert_contains 'Level Zero may count tiles'
    replay dead-omni-path-live-infiniband "$gpus | .facts.job.env.ZE_FLAT_DEVICE_HIERARCHY = \"COMPOSITE\""
    assert_contains ZE_AFFINITY_MASK
}
