apiVersion: v1
kind: Config
clusters:
- name: demo
  cluster:
    server: https://127.0.0.1:443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ignition_ca_cert_p)}
users:
- name: system:kube-scheduler@demo
  user:
    client-certificate-data: ${jsonencode(base64encode_tls_locally_signed_cert_cluster_ignition_schedu)}
    client-key-data: ${jsonencode(base64encode_tls_private_key_cluster_ignition_scheduler_priv)}
contexts:
- name: system:kube-scheduler@demo
  context:
    cluster: demo
    user: system:kube-scheduler@demo
current-context: system:kube-scheduler@demo
