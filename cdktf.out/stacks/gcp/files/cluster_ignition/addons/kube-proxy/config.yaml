apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
clientConnection:
  kubeconfig: /var/lib/kube-proxy/kubeconfig.yaml
mode: iptables
metricsBindAddress: 127.0.0.1:10249
clusterCIDR: 10.244.0.0/16
