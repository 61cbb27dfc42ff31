#!/bin/bash
# Sets k3s up on a new instance. k3s-boot.service runs this until it has succeeded once.
set -euo pipefail

programs=/usr/local/lib/k3s-boot
settings=/etc/k3s-boot
set -a
# shellcheck source=/dev/null
source "$settings/group.env"
# shellcheck source=/dev/null
source "$settings/node.env"
set +a

# The argument is the line that says how a server gets into the cluster.
write_config() {
  mkdir -p /etc/rancher/k3s
  (
    umask 077
    cat "$settings/group.yaml" "$settings/node.yaml" - <<<"$1" >/etc/rancher/k3s/config.yaml
  )
}

"$programs/hide-metadata.sh"
"$programs/data-disk.sh"

curl --fail --silent --show-error --location --retry 5 --max-time 120 \
  --output "$settings/installer.sh" "$INSTALLER"

if [[ $ROLE == server ]]; then
  entry=$("$programs/find-cluster.sh")
fi
write_config "${entry:-}"
sh "$settings/installer.sh" "$ROLE"

# A server that is removed from etcd drops its data and starts over. It must then join.
if [[ ${entry:-} == cluster-init:* ]]; then
  entry=$("$programs/find-cluster.sh")
  write_config "$entry"
fi
touch "$settings/done"
