#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process. Its root becomes the host's files, under a layer in memory.
set -e
/bin/busybox mkdir -p /proc
/bin/busybox mount -t proc proc /proc
for module in /modules/*; do
    insmod "$module" || : # some suit only other processors
done
mount -t 9p -o trans=virtio,msize=512000,ro,cache=loose root /lower
mount -t tmpfs tmpfs /rw
mkdir /rw/upper /rw/work
mount -t overlay -o lowerdir=/lower,upperdir=/rw/upper,workdir=/rw/work overlay /root
cd /root
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs devtmpfs dev
mkdir dev/shm dev/pts
mount -t tmpfs tmpfs dev/shm
mount -t devpts devpts dev/pts
mount -t tmpfs tmpfs run
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr
cp /job run/job
exec switch_root /root /bin/bash /run/job
