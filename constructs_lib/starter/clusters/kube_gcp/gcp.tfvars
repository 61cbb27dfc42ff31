# Three etcd members, three masters and three workers. `kubesynth schema kube_gcp` lists every input.
cluster_name = "demo"

# Your project.
project_id = "example-project"
region     = "europe-west2"

# Also enables the APIs, and makes a private DNS zone and a way out for the machines.
create_network = { cidr = "10.0.0.0/16" }

# Who may reach the API: put your own address here.
api_public         = true
api_allowed_ranges = ["203.0.113.7/32"]
