"""The smallest input for each of the module's two uses."""

COMPLETE = {
    "project_id": "example-project",
    "cluster_name": "demo",
    "cluster_instance_tags": ["nat"],
    "dns_zone": "example",
    "dns_domain": "demo.example.com",
    "region": "europe-west2",
    "available_zones": ["europe-west2-a", "europe-west2-b", "europe-west2-c"],
    "network_link": "projects/example-project/global/networks/main",
    "subnetwork_link": "projects/example-project/regions/europe-west2/subnetworks/k8s",
    "etcd_instance_count": 3,
    "etcd_addresses": ["10.0.0.11", "10.0.0.12", "10.0.0.13"],
}

OWN = COMPLETE | {
    "cfssl_server_address": "10.0.0.10",
    "cfssl_user_data": '{"role": "cfssl"}',
    "etcd_user_data": ['{"member": 0}', '{"member": 1}', '{"member": 2}'],
    "master_user_data": '{"role": "master"}',
    "worker_user_data": '{"role": "worker"}',
}

NEW_NETWORK = {
    "project_id": "example-project",
    "cluster_name": "demo",
    "region": "us-east1",
    "create_network": True,
}

# Each optional resource, on top of either.
EXTRAS = {
    "create_nat": True,
    "api_public": True,
    "api_allowed_ranges": ["203.0.113.0/24"],
    "ssh_allowed_ranges": ["35.235.240.0/20"],
    "node_port_allowed_ranges": ["10.8.0.0/16"],
    "master_project_roles": ["roles/compute.storageAdmin"],
    "worker_pools": {
        "batch": {"spot": True, "autoscaling": {"min_count": 0, "max_count": 9}},
        "big": {"instance_type": "n4-standard-8", "zones": ["europe-west2-b"]},
    },
}


def members(count):
    addresses = [f"10.0.0.{11 + number}" for number in range(count)]
    return {"etcd_instance_count": count, "etcd_addresses": addresses}
