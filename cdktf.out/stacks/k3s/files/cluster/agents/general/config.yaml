server: ${jsonencode("https://${server1_ip}:6443")}
token: ${jsonencode(agent_token)}
node-label:
- topology.kubernetes.io/zone=nova
- k3s-pool=general
- cloud-provider=openstack
