apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://127.0.0.1:6443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ca_cert_pem)}
users:
- name: system:kube-scheduler@kubernetes
  user:
    client-certificate-data: ${jsonencode(base64encode_tls_locally_signed_cert_cluster_scheduler_cert_)}
    client-key-data: ${jsonencode(base64encode_tls_private_key_cluster_scheduler_private_key_p)}
contexts:
- name: system:kube-scheduler@kubernetes
  context:
    cluster: kubernetes
    user: system:kube-scheduler@kubernetes
current-context: system:kube-scheduler@kubernetes
