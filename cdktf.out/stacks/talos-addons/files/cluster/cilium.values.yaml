ipam:
  mode: kubernetes
kubeProxyReplacement: true
k8sServiceHost: localhost
k8sServicePort: 7445
cluster:
  name: demo
  id: 1
cgroup:
  autoMount:
    enabled: false
  hostRoot: /sys/fs/cgroup
securityContext:
  capabilities:
    ciliumAgent:
    - NET_ADMIN
    - SYS_ADMIN
    - SYS_RESOURCE
    - CHOWN
    - DAC_OVERRIDE
    - FOWNER
    - IPC_LOCK
    - KILL
    - NET_RAW
    - SETGID
    - SETUID
    cleanCiliumState:
    - NET_ADMIN
    - SYS_ADMIN
    - SYS_RESOURCE
