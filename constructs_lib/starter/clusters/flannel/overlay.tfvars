# flannel on the cluster that KUBE_CONFIG_PATH points to.
cluster_cidr = "10.244.0.0/16"
vxlan_id     = 1
vxlan_port   = 8472
