# A node's set-up: a container bridge in use, which has the same address on every node.
# shellcheck shell=sh
ip link add docker0 type bridge
ip addr add 172.17.0.1/16 dev docker0
ip link add veth0 type veth peer name guest
ip link set veth0 master docker0 up
ip link set guest up
ip link set docker0 up
until ip -o link show docker0 | grep -q 'state UP'; do sleep .05; done
