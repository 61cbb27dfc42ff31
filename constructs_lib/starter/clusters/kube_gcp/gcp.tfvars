# Three etcd members, three masters and three workers. `kubesynth schema kube_gcp` lists every input.
cluster_name = "demo"

# Your project, and its network.
project_id            = "example-project"
region                = "europe-west2"
available_zones       = ["europe-west2-a", "europe-west2-b", "europe-west2-c"]
network_link          = "main"
subnetwork_link       = "k8s"
cluster_instance_tags = []

# Machines download at boot. Remove this if the subnetwork has a way out already.
create_nat = true

# Who may reach the API, which is internal.
api_allowed_ranges = ["10.8.0.0/16"]

# A Cloud DNS zone, and a name in it.
dns_zone   = "example"
dns_domain = "demo.example.com"

# Free addresses in the subnetwork.
etcd_instance_count = 3
etcd_addresses      = ["10.0.0.11", "10.0.0.12", "10.0.0.13"]
