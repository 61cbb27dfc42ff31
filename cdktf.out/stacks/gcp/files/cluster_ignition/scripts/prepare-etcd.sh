#!/bin/bash
# Mounts etcd's data disk and unpacks etcd. Only a blank disk is ever formatted.
# Any failure keeps etcd from starting, so its data never lands on the root disk, and systemd
# tries again: a disk may be attached well after boot.
set -euo pipefail

folder=/var/lib/etcd-disk
label=etcd-data

find_disk() {
  # The label comes first, because device names can change places at a reboot.
  if findfs "LABEL=$label" 2>/dev/null; then
    return
  fi
  local device status=0
  device=$(</etc/etcd/data-device)
  # blkid gives the same answer for a blank disk as for one that it cannot read.
  if ! head --bytes=4096 "$device" >/dev/null; then
    echo "Waiting for the data disk, $device." >&2
    return 1
  fi
  blkid --probe "$device" >&2 || status=$?
  if ((status != 2)); then
    echo "$device is not blank, and has no file system labelled $label. Leaving it alone." >&2
    return 1
  fi
  mkfs.ext4 -q -L "$label" "$device" >&2 && echo "$device"
}

mkdir -p "$folder"
if ! mountpoint --quiet "$folder"; then
  disk=$(find_disk)
  mount "$disk" "$folder"
fi
chmod 0700 "$folder"

tar --extract --no-same-owner --file /opt/kubernetes/etcd.tar.gz \
  --directory /opt/kubernetes/bin --strip-components=1 --wildcards '*/etcd*'
