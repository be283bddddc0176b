# For tests on nodes with a container bridge: `load bridge`, then --node-setup "$DOCKER0".
# shellcheck shell=bash disable=SC2034
DOCKER0='ip link add docker0 type bridge; ip addr add 172.17.0.1/16 dev docker0
    ip link add veth0 type veth peer name guest; ip link set veth0 master docker0 up
    ip link set guest up; ip link set docker0 up
    until ip -o link show docker0 | grep -q "state UP"; do sleep .05; done'

# script NAME LINE...: writes a shell script into $WORK.
script() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$WORK/$1"
    chmod 755 "$WORK/$1"
}
