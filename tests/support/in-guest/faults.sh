#!/bin/bash
# faults.sh [--loss PERCENT] [--netem SPEC] [--ud-only]: replaces the faults of the guest's router.
# They act on RoCE packets with an IPv4 address, also on those from a device to itself.
set -euo pipefail

netem='' match=''
while (($#)); do
    case $1 in
    --loss) netem+=" loss ${2%\%}%" && shift ;;
    --netem) netem+=" $2" && shift ;;
    --ud-only) match='match u8 0x60 0xe0 at 28' ;; # the transport bits of the packet's opcode
    *) echo "faults.sh: unknown option $1" >&2 && exit 2 ;;
    esac
    shift
done

for device in /sys/class/infiniband/rxe*; do
    port=port${device##*rxe}
    # Deleting fails where there is nothing, so first put something there.
    echo "qdisc replace dev $port root handle 2: pfifo"
    echo "qdisc del dev $port root"
    [[ $netem ]] || continue
    echo "qdisc add dev $port root handle 1: prio bands 4"
    echo "qdisc add dev $port parent 1:4 netem limit 100000 $netem"
    echo "filter add dev $port parent 1: protocol ip u32 match ip dport 4791 0xffff $match flowid 1:4"
done | tc -n router -batch -
