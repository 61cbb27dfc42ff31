# One server and two agents. `kubesynth schema k3s_openstack` lists every input.
cluster_name   = "demo"
create_network = { cidr = "10.0.0.0/16" }

# From `openstack image list`.
cluster_image_name = "ubuntu-24.04"

# The external network, and who may reach the API through it. Remove both for a private cluster.
cluster_floating_ip_pool  = "public"
cluster_api_allowed_cidrs = ["203.0.113.0/24"]

cluster_agent_node_pools = { general = { size = 2 } }
