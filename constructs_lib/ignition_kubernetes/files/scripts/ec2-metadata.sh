#!/bin/bash
# Prints one item of the instance's metadata, such as local-ipv4. Works where IMDSv2 is required.
set -euo pipefail

service=http://169.254.169.254/latest

ask() {
  curl --silent --show-error --fail --noproxy '*' --max-time 5 --retry 3 "$@"
}

token=$(ask --request PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$service/api/token")
ask --header "X-aws-ec2-metadata-token: $token" "$service/meta-data/$1"
