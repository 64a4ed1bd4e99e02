#!/usr/bin/env bash
# Runs a command in a throw-away QEMU guest that has real verbs devices: Linux's Soft-RoCE.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
parts=$(dirname "$(readlink -f -- "$0")")/in-guest

usage() {
    cat <<'END'
Usage: rxe-guest.sh [OPTION]... COMMAND...
       rxe-guest.sh --prepare   only fetch the kernel, or say why there can be no guest
  --loss PERCENT   drop this share of the RoCE packets
  --netem SPEC     further faults, in the words of tc-netem
  --ud-only        apply the faults to datagrams alone
  --devices N      rxe0, rxe1 ... on veth0, veth1 ..., at 192.0.2.1, 192.0.2.2 ... (default 2)
  --timeout S      end the guest after this long; 0 is never (default 300)
The guest sees the host's files, but only writes under the current folder reach the host. It has no
network to the outside. PATH and LD_LIBRARY_PATH are passed on; for more, use env NAME=VALUE COMMAND.
The exit status is the command's, 124 at the time limit, or 125 if the guest failed.
Variables: RXE_GUEST_CPUS (2), RXE_GUEST_MB (4096), RXE_GUEST_KERNEL (linux-image-amd64), and
RXE_GUEST_CACHE (~/.cache/rxe-guest).
END
}

die() {
    echo "rxe-guest: $*" >&2
    exit 125
}

check_host() {
    local program
    [[ $(uname -m) == x86_64 ]] || die "the guest runs the host's programs, so it needs x86-64"
    for program in qemu-system-x86_64 busybox cpio depmod xz ip tc rdma apt-get; do
        command -v "$program" >/dev/null || die "the guest needs $program"
    done
    ! ldd /bin/busybox &>/dev/null || die "the guest needs busybox-static"
    [[ -e /etc/libibverbs.d/rxe.driver ]] || die "the guest needs ibverbs-providers"
}

# Unpacks Debian's kernel, and keeps its image and the modules needed, numbered in load order.
fetch_kernel() {
    local image version module number=100
    local wanted=(virtio_pci virtio_console 9pnet_virtio 9p overlay crc32_generic rdma_rxe rdma_ucm
        veth sch_prio sch_netem cls_u32)
    image=$(apt-cache depends "$package" | awk '/Depends: linux-image/ && !n++ { print $2 }') || :
    [[ $image ]] || die "apt knows no package $package; try apt-get update"
    apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$image" >&2 || die "cannot fetch $image"
    dpkg -x ./*.deb kernel
    [[ -d kernel/lib ]] || ln -s usr/lib kernel/lib
    version=$(ls kernel/lib/modules)
    depmod -b kernel "$version"
    modprobe -d kernel -S "$version" -a --show-depends "${wanted[@]}" >modules
    rm -rf "$cache/modules"
    mkdir "$cache/modules"
    while read -r module; do
        number=$((number + 1))
        xz -dcf "$module" >"$cache/modules/$number-$(basename "$module" .xz)"
    done < <(awk '$1 == "insmod" && !seen[$2]++ { print $2 }' modules)
    cp "kernel/boot/vmlinuz-$version" "$cache/vmlinuz"
    rm -rf kernel ./*.deb
    touch "$cache/ready"
}

make_initrd() {
    local top=$work/initrd
    mkdir -p "$top"/{bin,lower,rw,root}
    cp -r "$cache/modules" "$top"
    cp /bin/busybox "$top/bin"
    install -m 755 "$parts/init.sh" "$top/init"
    {
        declare -p PATH
        [[ -z ${LD_LIBRARY_PATH-} ]] || declare -p LD_LIBRARY_PATH
        printf '%q ' exec "$parts/job.sh" "$(pwd -P)" "$devices" "${faults[*]@Q}" "$@"
    } >"$top/job"
    (cd "$top" && find . | cpio -o -H newc --quiet) >"$work/initrd.cpio"
}

boot() {
    local name status=0 share=security_model=none,multidevs=remap
    local ports=(-chardev 'stdio,id=in,signal=off' -device 'virtserialport,chardev=in,name=in')
    for name in out err status; do
        ports+=(-chardev "file,id=$name,path=${work//,/,,}/$name")
        ports+=(-device "virtserialport,chardev=$name,name=$name")
    done
    local kernel=(console=ttyS0 quiet panic=-1 oops=panic mitigations=off cryptomgr.notests
        no_timer_check)
    mkfifo "$work/out" "$work/err"
    cat "$work/out" &
    cat "$work/err" >&2 &
    [[ ! -t 0 ]] || exec </dev/null # QEMU would take the terminal over
    # --foreground leaves QEMU in this process group, so that whatever ends the group ends it too.
    timeout --foreground -k 5 "$limit" qemu-system-x86_64 -nodefaults -nic none -display none \
        -no-reboot -accel tcg,thread=multi -cpu max,la57=off \
        -smp "${RXE_GUEST_CPUS:-2}" -m "${RXE_GUEST_MB:-4096}" \
        -kernel "$cache/vmlinuz" -initrd "$work/initrd.cpio" -append "${kernel[*]}" \
        -virtfs "local,path=/,mount_tag=root,readonly=on,$share" \
        -virtfs "local,path=${PWD//,/,,},mount_tag=cwd,$share" \
        -serial "file:$work/console" -device virtio-serial "${ports[@]}" <&0 &>"$work/qemu" &
    wait $! || status=$?
    [[ ! -e $work/status ]] || wait
    [[ ! -s $work/status ]] || exit "$(<"$work/status")"
    if ((status == 124 || status == 137)); then
        echo "rxe-guest: not finished after $limit s" >&2
        exit 124
    fi
    tail -n 40 "$work/qemu" "$work/console" >&2 || :
    die "the guest failed"
}

faults=() devices=2 limit=300 only_prepare=''
while [[ ${1-} == --* ]]; do
    case $1 in
    --loss | --netem) faults+=("$1" "${2?$1 needs a value}") && shift ;;
    --ud-only) faults+=("$1") ;;
    --devices) devices=${2?$1 needs a value} && shift ;;
    --timeout) limit=${2?$1 needs a value} && shift ;;
    --prepare) only_prepare=yes ;;
    --help) usage && exit ;;
    --) shift && break ;;
    *) die "unknown option $1" ;;
    esac
    shift
done
[[ $# -gt 0 || $only_prepare ]] || die "no command; try --help"
check_host

package=${RXE_GUEST_KERNEL:-linux-image-amd64}
cache=${RXE_GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rxe-guest}/$package
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || :; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
mkdir -p "$cache"
(
    flock 9
    cd "$work"
    [[ -e $cache/ready ]] || fetch_kernel
) 9>"$cache/lock"
[[ -z $only_prepare ]] || exit 0
make_initrd "$@"
boot
