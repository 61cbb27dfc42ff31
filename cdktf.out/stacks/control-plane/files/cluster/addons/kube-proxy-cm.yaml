apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
  labels:
    k8s-app: kube-proxy
data:
  config.yaml: ${jsonencode(addons_kube_proxy_config_yaml)}
  kubeconfig.yaml: ${jsonencode(addons_kube_proxy_kubeconfig_yaml)}
