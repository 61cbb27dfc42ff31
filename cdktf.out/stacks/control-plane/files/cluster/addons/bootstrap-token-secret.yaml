apiVersion: v1
kind: Secret
metadata:
  name: ${jsonencode("bootstrap-token-${random_password_cluster_bootstrap_token_id_result}")}
  namespace: kube-system
type: bootstrap.kubernetes.io/token
stringData:
  token-id: ${jsonencode(random_password_cluster_bootstrap_token_id_result)}
  token-secret: ${jsonencode(random_password_cluster_bootstrap_token_secret_result)}
  usage-bootstrap-authentication: 'true'
  auth-extra-groups: system:bootstrappers:kubesynth:workers
