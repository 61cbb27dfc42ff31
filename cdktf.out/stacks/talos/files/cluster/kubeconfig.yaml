apiVersion: v1
kind: Config
clusters:
- name: demo
  cluster:
    server: ${jsonencode("https://${public_dns_name}:443")}
    certificate-authority-data: ${jsonencode(base64encode_cluster_ca_certificate)}
users:
- name: admin@demo
  user:
    client-certificate-data: ${jsonencode(base64encode_cluster_client_certificate)}
    client-key-data: ${jsonencode(base64encode_cluster_client_key)}
contexts:
- name: admin@demo
  context:
    cluster: demo
    user: admin@demo
current-context: admin@demo
