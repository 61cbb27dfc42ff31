apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://api.k8s.example.com:6443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ca_cert_pem)}
users:
- name: kubernetes-admin@kubernetes
  user:
    client-certificate-data: ${jsonencode(base64encode_tls_locally_signed_cert_cluster_admin_cert_pem)}
    client-key-data: ${jsonencode(base64encode_tls_private_key_cluster_admin_private_key_pem)}
contexts:
- name: kubernetes-admin@kubernetes
  context:
    cluster: kubernetes
    user: kubernetes-admin@kubernetes
current-context: kubernetes-admin@kubernetes
