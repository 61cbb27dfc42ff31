# flannel on the cluster that KUBE_CONFIG_PATH points to. `kubesynth schema flannel` lists every input.

# The cluster's pod range.
cluster_cidr = "10.244.0.0/16"
