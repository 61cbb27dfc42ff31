apiVersion: v1
kind: Config
clusters:
- name: kubernetes
  cluster:
    server: https://lb.master.demo.example.com:443
    certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
users:
- name: kube-proxy@kubernetes
  user:
    tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
contexts:
- name: kube-proxy@kubernetes
  context:
    cluster: kubernetes
    user: kube-proxy@kubernetes
current-context: kube-proxy@kubernetes
