apiVersion: v1
kind: Config
clusters:
- name: demo
  cluster:
    server: https://127.0.0.1:443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ignition_ca_cert_p)}
users:
- name: kubernetes-admin@demo
  user:
    client-certificate-data: ${jsonencode(base64encode_tls_locally_signed_cert_cluster_ignition_admin_)}
    client-key-data: ${jsonencode(base64encode_tls_private_key_cluster_ignition_admin_private_)}
contexts:
- name: kubernetes-admin@demo
  context:
    cluster: demo
    user: kubernetes-admin@demo
current-context: kubernetes-admin@demo
