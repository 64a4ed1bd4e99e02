#!/usr/bin/env bash
# two_nodes.sh PLAN MPIEXEC PROGRAM...: runs a rank on each of two nodes, which are network
# namespaces that last as long as this script. Call it under `unshare --net --mount`.
# Both have a container bridge with the same address, and a link to a switch of their own. Then:
#   direct   a cable joins them
#   routed   a router does
#   bridged  a cable does, whose ends are in bridges
#   apart    nothing does
set -eu
PATH=$PATH:/usr/sbin:/sbin
plan=$1 mpiexec=$2
shift 2
mount -t tmpfs none /run
for node in a b elsewhere; do ip netns add "$node"; done

# raise NODE INTERFACE ADDRESS
raise() {
    ip -n "$1" address add "$3" dev "$2"
    ip -n "$1" link set "$2" up
}

# cable NODE INTERFACE NODE INTERFACE
cable() {
    ip link add "$2" netns "$1" type veth peer name "$4" netns "$3"
    ip -n "$1" link set "$2" up
    ip -n "$3" link set "$4" up
}

number=0
for node in a b; do
    number=$((number + 1))
    ip -n "$node" link set lo up
    cable "$node" island elsewhere "island-$node"
    raise "$node" island "10.1.0.$number/24"
    ip -n "$node" link add docker0 type bridge
    cable "$node" container elsewhere "container-$node"
    ip -n "$node" link set container master docker0
    raise "$node" docker0 172.17.0.1/16
    if [[ $plan == routed ]]; then
        cable "$node" uplink elsewhere "uplink-$node"
        raise "$node" uplink "10.3.$number.2/24"
        raise elsewhere "uplink-$node" "10.3.$number.1/24"
        ip -n "$node" route add default via "10.3.$number.1"
    fi
done
case $plan in
routed) ip netns exec elsewhere sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward' ;;
direct | bridged) cable a wire b wire ;;&
direct) raise a wire 10.2.0.1/24 && raise b wire 10.2.0.2/24 ;;
bridged)
    for node in a:1 b:2; do
        ip -n "${node%:*}" link add br0 type bridge
        ip -n "${node%:*}" link set wire master br0
        raise "${node%:*}" br0 "10.4.0.${node#*:}/24"
    done
    ;;
esac
# An interface counts as running some time after it is set up.
while { ip -n a -br link && ip -n b -br link; } | grep -v '^lo ' | grep -qE 'NO-CARRIER|UNKNOWN.*,UP'; do
    sleep 0.05
done
WEFT_NODE_SIZE=1 exec "$mpiexec" ip netns exec a "$@" : ip netns exec b "$@"
