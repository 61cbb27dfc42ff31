#!/bin/bash
# The metadata service hands out this node's user data, with its tokens, to whoever asks.
# These rules see only what arrives from pods, so the host itself can still ask.
set -euo pipefail

service=169.254.169.254

if command -v iptables >/dev/null; then
  rule=(PREROUTING --destination "$service" --protocol tcp --dport 80 --jump DROP)
  iptables --wait --table raw --check "${rule[@]}" 2>/dev/null ||
    iptables --wait --table raw --insert "${rule[@]}"
elif command -v nft >/dev/null; then
  nft --file - <<RULES
add table ip k3s_boot
add chain ip k3s_boot metadata { type filter hook prerouting priority -300; }
flush chain ip k3s_boot metadata
add rule ip k3s_boot metadata ip daddr $service tcp dport 80 drop
RULES
else
  echo "k3s will not start: the image needs iptables or nft to keep pods from its tokens." >&2
  exit 1
fi
