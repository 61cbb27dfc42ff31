apiVersion: v1
kind: Config
clusters:
- name: demo
  cluster:
    server: https://127.0.0.1:443
    certificate-authority: /etc/kubernetes/pki/ca.crt
users:
- name: kubelet@demo
  user:
    client-certificate: /var/lib/kubelet/pki/kubelet-client-current.pem
    client-key: /var/lib/kubelet/pki/kubelet-client-current.pem
contexts:
- name: kubelet@demo
  context:
    cluster: demo
    user: kubelet@demo
current-context: kubelet@demo
