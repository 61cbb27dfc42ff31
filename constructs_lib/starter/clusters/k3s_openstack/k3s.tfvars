# One server and two agents. `kubesynth schema k3s_openstack` lists every input.
cluster_name = "demo"

# From `openstack network list`, `openstack subnet list` and `openstack image list`.
cluster_network_id = "6f1c2a52-0d3e-4b8f-9a47-1c5e7d9b3a10"
cluster_subnet_id  = "b7e4d1c8-52a9-4f06-8c3b-9d2e6a0f7b41"
cluster_image_name = "ubuntu-24.04"

# The external network, and who may reach the API through it. Remove both for a private cluster.
cluster_floating_ip_pool  = "public"
cluster_api_allowed_cidrs = ["203.0.113.0/24"]

cluster_agent_node_pools = { general = { size = 2 } }
