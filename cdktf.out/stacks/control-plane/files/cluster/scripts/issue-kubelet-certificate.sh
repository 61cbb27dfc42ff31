#!/bin/bash
# Signs a client certificate for this control-plane node's kubelet, unless it has a valid one.
# The kubelet renews it from then on. Arguments: openssl's key algorithm, its option, and days.
set -euo pipefail
umask 077

folder=/var/lib/kubelet/pki
current=$folder/kubelet-client-current.pem

if [[ -s $current ]] && openssl x509 -in "$current" -noout -checkend 3600 >/dev/null; then
  exit 0
fi

name=$(/opt/kubernetes/bin/node-name)
mkdir -p "$folder"
work=$(mktemp --directory "$folder/issue.XXXXXX")
trap 'rm -r "$work"' EXIT

openssl genpkey -algorithm "$1" -pkeyopt "$2" -out "$work/key" 2>/dev/null
# openssl allows 64 characters in a common name, unless it is told otherwise.
cat >"$work/openssl.cnf" <<END
openssl_conf = settings
[settings]
stbl_section = lengths
[lengths]
commonName = min:1,max:255
[req]
distinguished_name = subject
[subject]
[client]
basicConstraints = critical,CA:FALSE
keyUsage = critical,digitalSignature
extendedKeyUsage = clientAuth
END
export OPENSSL_CONF=$work/openssl.cnf
openssl req -new -key "$work/key" -subj "/O=system:nodes/CN=system:node:$name" -out "$work/request"
openssl x509 -req -in "$work/request" -days "$3" -set_serial "0x$(openssl rand -hex 16)" \
  -CA /etc/kubernetes/pki/ca.crt -CAkey /etc/kubernetes/pki/ca.key \
  -extfile "$work/openssl.cnf" -extensions client -out "$work/certificate"

# The kubelet rotates by moving a link, and refuses to if it finds a plain file.
cat "$work/certificate" "$work/key" >"$folder/kubelet-client-first.pem"
ln --symbolic --force "$folder/kubelet-client-first.pem" "$current"
