#!/bin/bash
# Installs the manifests in /etc/kubernetes/addons and the charts in /etc/kubernetes/charts.
# It runs on the host and talks to loopback, so it needs no pod network.
set -euo pipefail
shopt -s nullglob

state=/var/lib/kubeinit-addons
export KUBECONFIG=/etc/kubernetes/admin.conf HOME=$state
mkdir -p "$state"
failed=0

# once NAME COMMAND FILE...: runs COMMAND FILE... unless it has succeeded for this content.
# So the reboot of an old node does not undo what a newer node, or an administrator, has changed.
once() {
  local record=$state/$1.done command=$2 digest
  shift 2
  digest=$(cat "$@" | sha256sum)
  if [[ -e $record && $(<"$record") == "$digest" ]]; then
    return
  fi
  if "$command" "$@"; then
    echo "$digest" >"$record"
  else
    failed=1
  fi
}

# shellcheck disable=SC2329 # called by once
apply_manifest() {
  kubectl apply --server-side --force-conflicts --field-manager=kubeinit-addons --filename="$1"
}

# shellcheck disable=SC2329 # called by once
install_chart() {
  local release arguments
  release=$(basename "$1" .args)
  mapfile -t arguments <"$1"
  tar --extract --no-same-owner --file /opt/kubernetes/helm.tar.gz \
    --directory /opt/kubernetes/bin --strip-components=1 --wildcards '*/helm' || return
  # Helm refuses a release that another node is installing. Should that node have died, the
  # refusal would be for ever, so an attempt that is ten minutes old is given up.
  local stuck="owner=helm,name=$release,status in (pending-install,pending-upgrade)"
  kubectl delete secret --all-namespaces --selector="$stuck,createdAt<$((EPOCHSECONDS - 600))" ||
    return
  /opt/kubernetes/bin/helm upgrade --install "$release" "${arguments[@]}" \
    --values="$2" --create-namespace --history-max=10
}

until kubectl get --raw=/readyz --request-timeout=10s >/dev/null; do
  sleep 5
done

for manifest in /etc/kubernetes/addons/*.{yaml,yml,json}; do
  once "${manifest##*/}" apply_manifest "$manifest"
done

# A kubelet may not give itself a role, and the cloud controller runs only on nodes with this one.
name=$(/opt/kubernetes/bin/node-name)
kubectl label node "$name" node-role.kubernetes.io/control-plane= --overwrite || failed=1

for chart in /etc/kubernetes/charts/*.args; do
  once "${chart##*/}" install_chart "$chart" "${chart%.args}.values.yaml"
done

# After a failure systemd starts this again, and only what is left is done.
exit "$failed"
