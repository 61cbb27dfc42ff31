# With no user data, this is a complete cluster: three etcd members, three masters, three workers.
project_id      = "example-project"
cluster_name    = "demo"
region          = "europe-west2"
available_zones = ["europe-west2-a", "europe-west2-b", "europe-west2-c"]

# No machine has a public address. Set create_nat = true if the subnetwork has no way out.
network_link          = "projects/example-project/global/networks/main"
subnetwork_link       = "projects/example-project/regions/europe-west2/subnetworks/k8s"
cluster_instance_tags = ["nat"]

dns_zone   = "example"
dns_domain = "demo.example.com"

etcd_instance_count = 3
etcd_addresses      = ["10.0.0.11", "10.0.0.12", "10.0.0.13"]
