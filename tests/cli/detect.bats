#!/usr/bin/env bats
# Made-up device trees, with what real ones have beyond their cards.

load ../support/cli

DEVICES='[.devices[] | "\(.name) \(.fabric) \(.numa) \(.active)"] | join(", ")'
KINDS='[.netdevs[] | "\(.name) \(.kind)"] | join(", ")'
RAILS='[.fabric, (.devices[] | select(any(.ports[]; .use == "compute")) | .name)] | join(" ")'

detect() {
    run timeout 10 fabprep detect --json --sysroot "$root"
    assert_success
}

# put FOLDER NAME=VALUE...: writes attributes below /sys.
put() {
    local folder=$root/sys/$1 pair
    shift
    mkdir -p "$folder"
    for pair; do echo "${pair#*=}" >"$folder/${pair%%=*}"; done
}

# netdev PARENT NAME NAME=VALUE...: an interface below /sys/devices/PARENT.
netdev() {
    put "devices/$1/net/$2" operstate=up type=1 flags=0x1003 "${@:3}"
    ln -s "../../devices/$1/net/$2" "$root/sys/class/net/$2"
    [ "$1" = virtual ] || ln -s ../.. "$root/sys/devices/$1/net/$2/device"
}

@test "each kind of card gives its fabric, whatever its name" {
    local row
    for row in opa:omni-path cn5000:omni-path cxi:slingshot efa:efa ib:infiniband roce:roce ether:ethernet; do
        root=$(make_sysroot "${row%:*}:mlx5_0@3")
        detect
        assert_json .fabric "${row#*:}"
        assert_json "$DEVICES" "mlx5_0 ${row#*:} 3 true"
    done
}

@test "an active fast card outranks RoCE and Ethernet, and a dead one does not" {
    root=$(make_sysroot ether:eth0 roce:mlx5_0 ib:mlx5_10@1 ib:mlx5_2:down)
    detect
    assert_json .fabric infiniband
    assert_json "$DEVICES" "mlx5_2 infiniband 0 false, mlx5_10 infiniband 1 true, mlx5_0 roce 0 true, eth0 ethernet 0 true"
    root=$(make_sysroot cxi:cxi0:down ether:eth0)
    detect
    assert_json '"\(.fabric) \(.installed)"' "ethernet slingshot"
    run fabprep detect --sysroot "$root"
    assert_line "Fabric: ethernet (slingshot is installed, but no port of it is active)"
    assert_line_matches '^cxi0 +1 +slingshot +down +- +0 +hsn0 +cxi_ss1 +0000:10:00.0$'
}

@test "a node with only a container bridge has no fabric" {
    root=$(make_sysroot bridge:docker0)
    detect
    assert_json '"\(.fabric) \(.devices | length)"' "none 0"
}

@test "ports differ in state and link layer, and each has its interface" {
    root=$(make_sysroot ib:mlx4_0)
    put class/infiniband/mlx4_0/ports/1 "state=2: INIT"
    put class/infiniband/mlx4_0/ports/2 "state=4: ACTIVE" link_layer=Ethernet "rate=2.5 Gb/sec (1X SDR)"
    netdev pci0000:10/0000:10:00.0 ib0 type=32 dev_port=0
    netdev pci0000:10/0000:10:00.0 ens1d1 dev_port=1
    detect
    assert_json '"\(.fabric) \(.installed)"' "roce infiniband"
    assert_json '[.devices[].ports[] | "\(.fabric) \(.state) \(.gbps * 10) \(.netdev)"] | join(", ")' \
        "infiniband waiting for a subnet manager 0 ib0, roce active 25 ens1d1"
}

@test "Omni-Path cards give their generation, unit and contexts" {
    root=$(make_sysroot opa:hfi1_1 cn5000:opao3)
    detect
    assert_json '[.devices[] | "\(.model) \(.unit) \(.contexts)"] | join(", ")' "opa100 1 48, cn5000 -1 48"
}

@test "soft RoCE is Ethernet" {
    root=$(make_sysroot ether:eth0)
    put class/infiniband/rxe0 parent=eth0
    put class/infiniband/rxe0/ports/1 "state=4: ACTIVE" link_layer=Ethernet
    detect
    assert_json "$DEVICES" "eth0 ethernet 0 true, rxe0 ethernet -1 true"
    assert_json '.devices[1].netdev' eth0
}

@test "virtio has its NUMA node one level up, and a USB link is the BMC's" {
    root=$(make_sysroot)
    put devices/pci0000:00/0000:00:03.0 numa_node=1
    netdev pci0000:00/0000:00:03.0/virtio0 eth0 operstate=unknown carrier=1 speed=-1
    netdev pci0000:00/0000:00:14.0/usb1/1-14/1-14:1.0 idrac
    detect
    assert_json "$DEVICES" "eth0 ethernet 1 true"
    assert_json "$KINDS" "eth0 physical, idrac bmc, lo loopback"
}

@test "bonds, VLANs and bridges count where they stand on a port" {
    root=$(make_sysroot ether:eno1 bridge:br-mgmt bridge:docker0 bridge:lab)
    netdev virtual bond0 lower_eno1=
    netdev virtual bond0.7 lower_bond0=
    put class/net/br-mgmt/brif bond0.7=
    netdev virtual veth1a2b
    put class/net/lab/brif veth1a2b=
    netdev virtual dummy0 flags=0x83
    put class/net bonding_masters=bond0
    detect
    assert_json "$KINDS" "bond0 uplink, bond0.7 uplink, br-mgmt uplink, docker0 container, dummy0 container, eno1 physical, lab container, lo loopback, veth1a2b container"
    assert_json "$DEVICES" "eno1 ethernet 0 true"
}

@test "a container's own veth is its way out, and a pair with both ends inside is none" {
    root=$(make_sysroot)
    netdev virtual a0 ifindex=3 iflink=4
    netdev virtual b0 ifindex=4 iflink=3
    netdev virtual eth0 ifindex=2 iflink=3
    detect
    assert_json "$KINDS" "a0 container, b0 container, eth0 uplink, lo loopback"
    assert_json .fabric ethernet
    root=$(make_sysroot bridge:docker0)
    netdev virtual veth0
    detect
    assert_json "$KINDS" "docker0 container, lo loopback, veth0 uplink"
}

@test "routes give subnets, and the default route's interface is kept" {
    root=$(make_sysroot ether:eth0 bridge:br-ex bridge:docker0)
    mkdir -p "$root/proc/net"
    printf '%s\t%s\t%s\t0001\t0\t0\t0\t%s\n' br-ex 00000000 0100000A 00000000 docker0 000011AC 00000000 0000FFFF >"$root/proc/net/route"
    detect
    assert_json '[.netdevs[:2][] | "\(.kind) \(.subnet)"] | join(", ")' "uplink null, container 172.17.0.0/16"
}

@test "odd attributes, FIFOs and broken links neither hang nor mislead" {
    root=$(make_sysroot ib:mlx5_0 ib:mlx5_1 opa:hfi1_0)
    cd "$root/sys/class/infiniband"
    rm mlx5_0/ports/1/{state,link_layer} hfi1_0/device/driver
    mkfifo mlx5_0/ports/1/state
    echo 99999999999999999999 >mlx5_0/device/numa_node
    head -c 100000 /dev/zero | tr '\0' x >mlx5_1/device/numa_node
    printf '4: ACTIVE\r\n' >mlx5_1/ports/1/state
    ln -s loop loop
    ln -s ../../devices/gone gone
    detect
    assert_json "$DEVICES" "hfi1_0 omni-path 0 true, mlx5_0 infiniband -1 false, mlx5_1 infiniband -1 true"
}

@test "absolute links stay within the sysroot" {
    root=$(make_sysroot ib:mlx5_0@1 ib:mlx5_1@2)
    ln -sfn /sys/devices/pci0000:10/0000:10:00.0/infiniband/mlx5_0 "$root/sys/class/infiniband/mlx5_0"
    ln -sfn "$(realpath "$root/sys/class/infiniband/mlx5_1")" "$root/sys/class/infiniband/mlx5_1"
    detect
    assert_json "$DEVICES" "mlx5_0 infiniband 1 true, mlx5_1 infiniband 2 true"
}

@test "a sysroot that is no folder is refused" {
    run fabprep detect --sysroot /nonexistent
    assert_status 2
    assert_contains "/nonexistent as the sysroot: No such file"
}

# rails EXPECTED CARD...
rails() {
    root=$(make_sysroot "${@:2}")
    detect
    assert_json "$RAILS" "$1"
}

@test "rails are told from storage ports by rate, subnet manager and GID prefix" {
    rails 'infiniband b c' ib:a:gbps=200 ib:b ib:c
    rails 'infiniband b c' ib:a:sm=2 ib:b:sm=1 ib:c:sm=1
    rails 'infiniband b c' ib:a:sm=1:prefix=1 ib:b:sm=1:prefix=0 ib:c:sm=1:prefix=0
    rails 'roce b c' roce:a roce:b:gbps=400 roce:c:gbps=400
    rails 'infiniband a b' ib:a:sm=1 ib:b:sm=2
    rails 'infiniband a' ib:a:gbps=200 ib:v0:gbps=100 ib:v1:gbps=100:slot=1.1 ib:v2:gbps=100:slot=1.2
    run fabprep detect --sysroot "$root"
    assert_line 'Compute rails: a:1'
    assert_line 'Left aside, as slower: v0:1,v1:1,v2:1'
}

@test "RoCE outranks InfiniBand only as rails" {
    rails 'infiniband a' ib:a roce:r{0,1}
    rails 'infiniband a' ib:a:gbps=56 roce:r0:gbps=100
    rails 'infiniband a' ib:a roce:r0 roce:r1:slot=1.1 roce:r2:slot=1.2 roce:r3:slot=1.3
    rails 'infiniband a' ib:a roce:r{0,1} roce:r{2,3}:down
    rails 'infiniband a b' ib:{a,b}:gbps=400 roce:r{0..3}:gbps=25
    rails 'roce r0 r1' ib:a:gbps=100 roce:r{0,1}:gbps=400
    rails 'roce r0 r1 r2' ib:{a,b}:gbps=200 roce:r{0..2}:gbps=100 roce:r3:down
}

@test "the ports that manage an NVSwitch are no rails" {
    rails 'roce r0 r1 r2 r3' ib:b0:gbps=100 ib:b1:gbps=100:slot=0.1 ib:b2:gbps=100:slot=0.2 ib:b3:gbps=100:slot=0.3 roce:r{0..3}
    assert_json '[.devices[:4][].ports[].use] | unique' '["management"]'
    root=$(make_sysroot ib:mlx5_0:gbps=100 ib:smi0 ether:eth0)
    printf '\x82\x00\x00VA\x20MLX:SMDL=SW_MNG\x00' >"$root/sys/class/infiniband/mlx5_0/device/vpd"
    detect
    assert_json '"\(.fabric) \(.installed)"' 'ethernet ethernet'
}

@test "the site's list names cards and ports" {
    root=$(make_sysroot opa:hfi1_0 ib:mlx5_{0,1})
    local site=$BATS_TEST_TMPDIR/site.json
    echo '{"cards": ["mlx5_1:1", "mlx5_0:2"]}' >"$site"
    run fabprep detect --json --sysroot "$root" --config "$site"
    assert_json "$RAILS" 'infiniband mlx5_1'
    echo '{"cards": "cxi*"}' >"$site"
    run fabprep detect --sysroot "$root" --config "$site"
    assert_line "The site's cards: cxi* (none is on this node, so the list is ignored)"
    assert_line 'Compute rails: hfi1_0:1'
    echo '{"cards": "^cxi0"}' >"$site"
    run fabprep detect --sysroot "$root" --config "$site"
    assert_status 2
}

@test "a bridge is a container's by Docker's name or by its members" {
    root=$(make_sysroot ether:eth0 bridge:br-ex bridge:br-3fa85f645717 bridge:overlay)
    netdev virtual br-storage
    netdev virtual vxlan7
    put class/net/overlay/brif vxlan7=
    detect
    assert_json "$KINDS" "br-3fa85f645717 container, br-ex uplink, br-storage uplink, eth0 physical, lo loopback, overlay uplink, vxlan7 uplink"
}
