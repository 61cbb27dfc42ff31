#!/bin/bash
# Deletes the Node of each machine that a group has removed. Otherwise every such Node would keep
# its share of the pod range, until none is left for new ones.
# Google's internal DNS says which machines exist, so this needs no role in the project.
set -euo pipefail

export KUBECONFIG=/etc/kubernetes/admin.conf HOME=/var/lib/kubeinit-addons

# exists NAME ADDRESS. With no answer at all, the script ends.
exists() {
  local found
  found=$(dig +short -x "$2") || exit
  [[ $'\n'$found == *$'\n'"${1%%.*}".* ]]
}

columns='{.metadata.name} {.metadata.resourceVersion}'
columns+=' {.status.conditions[?(@.type=="Ready")].status}'
columns+=' {.status.addresses[?(@.type=="InternalIP")].address}'
nodes=$(kubectl get nodes --output=jsonpath="{range .items[*]}$columns{\"\\n\"}{end}")

gone=()
dns_works=false
while read -r name version ready address _; do
  if [[ ! $name =~ ^(master|worker)- || -z $address ]]; then
    continue
  elif exists "$name" "$address"; then
    dns_works=true
  elif [[ $ready == Unknown ]]; then
    gone+=("$name $version")
  fi
done <<<"$nodes"

if ! $dns_works; then
  echo "DNS knows none of the nodes, so it cannot tell which are gone." >&2
  exit 1
fi

for node in "${gone[@]}"; do
  read -r name version <<<"$node"
  echo "Deleting $name."
  # Not if a new machine of the same name has taken the Node over since.
  kubectl delete --raw="/api/v1/nodes/$name" --filename=- >/dev/null \
    <<<"{\"preconditions\": {\"resourceVersion\": \"$version\"}}"
done
