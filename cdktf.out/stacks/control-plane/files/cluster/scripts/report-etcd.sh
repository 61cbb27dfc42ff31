#!/bin/bash
# Publishes etcd's state in a ConfigMap, since nothing but the control plane can reach etcd.
set -euo pipefail

pki=/etc/kubernetes/pki
client=$pki/apiserver-etcd-client
config_maps=/api/v1/namespaces/kube-system/configmaps
pause=15
# For each question. A node that is busy starting its pods is slow to ask.
seconds=10

# Sets api, and administrator to a file with the certificate and the key. The calls are curl's, as
# kubectl would take much longer to start each time.
read_kubeconfig() {
  local fields settings server certificate key name
  fields="{..server} {..client-certificate-data} {..client-key-data} {..tls-server-name}"
  settings=$(kubectl --kubeconfig=/etc/kubernetes/admin.conf config view --raw \
    --output=jsonpath="$fields")
  read -r server certificate key name <<<"$settings"
  api=https://${name:-127.0.0.1}:${server##*:}
  administrator=$(mktemp)
  printf '%s\n' "$(base64 --decode <<<"$certificate")" "$(base64 --decode <<<"$key")" \
    >"$administrator"
}

encoded() {
  printf %s "$1" | base64 --wrap=0
}

ask() {
  curl --silent --fail --noproxy '*' --max-time "$seconds" --cacert "$pki/etcd/ca.crt" \
    --cert "$client.crt" --key "$client.key" "$@"
}

# Sets boots and members. Only a member with a quorum answers the first question.
ask_the_cluster() {
  local url range
  # Every key that starts with the prefix: "0" is the character after "/".
  printf -v range '{"key": "%s", "range_end": "%s"}' \
    "$(encoded /kubesynth/members/)" "$(encoded /kubesynth/members0)"
  while read -r url; do
    if boots=$(ask "$url/v3/kv/range" --data "$range") &&
      members=$(ask "$url/v3/cluster/member/list" --data '{}'); then
      return
    fi
  done </etc/kubernetes/etcd-endpoints
  echo "No member of etcd answers." >&2
  return 1
}

# If the member answers, prints its URL, health, versions and certificate's end, between tabs.
probe() {
  local versions end health=healthy
  versions=$(ask "$1/version") || return 0
  ask "$1/health" >/dev/null || health=unhealthy
  end=$(timeout "$seconds" openssl s_client -connect "${1#https://}" -CAfile "$pki/etcd/ca.crt" \
    -cert "$client.crt" -key "$client.key" </dev/null 2>/dev/null | openssl x509 -noout -enddate)
  printf '%s\t%s\t%s\t%s\n' "$1" "$health" "$versions" "${end#*=}"
}

probe_each_member() {
  local url urls
  urls=$(grep --only-matching '"clientURLs": *\["[^"]*' <<<"$members" | cut -d '"' -f 4)
  for url in $urls; do
    probe "$url"
  done
}

# With the version that was read first, the API refuses this if another node has written since.
# So a slow report never takes the place of a newer one.
config_map() {
  printf '{"apiVersion": "v1", "kind": "ConfigMap", '
  printf '"metadata": {"name": "etcd-report", "resourceVersion": "%s"}, ' "$version"
  printf '"binaryData": {"time": "%s", "members": "%s", "boots": "%s", "probes": "%s"}}' \
    "$(encoded "$time")" "$(encoded "$members")" "$(encoded "$boots")" "$(encoded "$probes")"
}

# Arguments: the method, the path, and then curl's own.
# It has a user agent of its own, because the API indents its JSON for curl's.
call() {
  curl --silent --show-error --fail --noproxy '*' --max-time 20 --connect-to ::127.0.0.1: \
    --cacert "$pki/ca.crt" --cert "$administrator" --user-agent report-etcd \
    --header 'Content-Type: application/json' --request "$1" "${@:3}" "$api$2"
}

publish() {
  local version time boots members probes
  version=$(call GET "$config_maps/etcd-report" |
    grep --only-matching '"resourceVersion":"[0-9]*' | cut -d '"' -f 4)
  time=$EPOCHSECONDS
  ask_the_cluster || return
  probes=$(probe_each_member)
  if [[ -n $version ]]; then
    config_map | call PUT "$config_maps/etcd-report" --data-binary @-
  else
    config_map | call POST "$config_maps" --data-binary @-
  fi
}

read_kubeconfig
while true; do
  publish >/dev/null || true
  sleep "$pause"
done
