#!/bin/bash
# Prints the node's name. The first answer is kept, because the kubelet's certificate is for that
# name and DHCP may later change the host's.
set -euo pipefail

kept=/var/lib/kubelet/node-name

if [[ ! -s $kept ]]; then
  if [[ -x /opt/kubernetes/bin/ec2-metadata ]]; then
    name=$(/opt/kubernetes/bin/ec2-metadata local-hostname)
  else
    name=$(uname --nodename)
  fi
  # EC2 lists one name for each search domain of the VPC.
  name=${name%% *}
  name=${name,,}
  if [[ -z $name || ${name%%.*} == localhost ]]; then
    echo "This machine has no host name yet." >&2
    exit 1
  fi
  # The name is also the value of a label, which has at most 63 characters.
  if ((${#name} > 63)); then
    name=${name%%.*}
  fi
  echo "$name" >"$kept.$$"
  mv "$kept.$$" "$kept"
fi
cat "$kept"
