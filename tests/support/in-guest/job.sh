#!/bin/bash
# job.sh FOLDER DEVICES FAULTS COMMAND...: makes the devices, runs the command, and powers off.
set -e
folder=$1 devices=$2 faults=$3
shift 3
export HOME=/root

busybox mount -t 9p -o trans=virtio,msize=512000,cache=mmap cwd "$folder"
cd "$folder"
busybox hostname localhost
ulimit -l unlimited -n 65536

# rxe must stay in the first network namespace, where every address is local, and the driver would
# loop packets back by itself. Rules ahead of the local table force them through a router.
ip netns add router
ip netns exec router busybox sysctl -qw net.ipv4.{ip_forward=1,conf.{all,default}.send_redirects=0}
busybox sysctl -qw net.ipv4.conf.all.accept_local=1
ip -batch - <<<$'link set lo up\nrule add pref 100 lookup local\nrule del pref 0'
for ((i = 0, host = 1; i < devices; i++, host++)); do
    ip -batch - <<END
link add veth$i up mtu 4200 type veth peer name port$i mtu 4200 netns router
address add 192.0.2.$host/24 dev veth$i
route add default via 192.0.2.254 dev veth$i table $host
rule add pref 1 iif lo oif veth$i lookup $host
END
    ip -n router -batch - <<END
link set port$i up
address add 192.0.2.254 peer 192.0.2.$host dev port$i
END
    rdma link add "rxe$i" type rxe netdev "veth$i"
done
[[ -z $faults ]] || eval "\"\${0%/*}/faults.sh\" $faults"

declare -A ports
for port in /sys/class/virtio-ports/*; do
    ports[$(<"$port/name")]=/dev/${port##*/}
done
set +e
# Through pipes, because a port can be opened only once, and commands may reopen /dev/stdout.
exec 3> >(busybox cat >"${ports[out]}") && copy_out=$!
exec 4> >(busybox cat >"${ports[err]}") && copy_err=$!
"$@" <"${ports[in]}" >&3 2>&4 3>&- 4>&-
status=$?
exec 3>&- 4>&-
busybox timeout 3 busybox sh -c \
    "while [ -d /proc/$copy_out -o -d /proc/$copy_err ]; do usleep 20000; done"
busybox sync
echo $status >"${ports[status]}"
busybox poweroff -f
