apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://api.k8s.example.com:6443
    certificate-authority-data: ${jsonencode(base64encode_tls_self_signed_cert_cluster_ca_cert_pem)}
users:
- name: kubelet-bootstrap@kubernetes
  user:
    token: ${jsonencode("${random_password_cluster_bootstrap_token_id_result}.${random_password_cluster_bootstrap_token_secret_result}")}
contexts:
- name: kubelet-bootstrap@kubernetes
  context:
    cluster: kubernetes
    user: kubelet-bootstrap@kubernetes
current-context: kubelet-bootstrap@kubernetes
