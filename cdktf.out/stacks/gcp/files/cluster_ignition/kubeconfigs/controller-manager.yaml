apiVersion: v1
kind: Config
clusters:
- name: demo
  cluster:
    server: https://127.0.0.1:443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ignition_ca_cert_p)}
users:
- name: system:kube-controller-manager@demo
  user:
    client-certificate-data: ${jsonencode(base64encode_tls_locally_signed_cert_cluster_ignition_contro)}
    client-key-data: ${jsonencode(base64encode_tls_private_key_cluster_ignition_controller_man)}
contexts:
- name: system:kube-controller-manager@demo
  context:
    cluster: demo
    user: system:kube-controller-manager@demo
current-context: system:kube-controller-manager@demo
