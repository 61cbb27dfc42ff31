apiVersion: v1
kind: Pod
metadata:
  name: kube-scheduler
  namespace: kube-system
  labels:
    component: kube-scheduler
    tier: control-plane
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  priority: 2000001000
  securityContext:
    seccompProfile:
      type: RuntimeDefault
  containers:
  - name: kube-scheduler
    image: registry.k8s.io/kube-scheduler:v1.36.2
    command:
    - kube-scheduler
    - --authentication-kubeconfig=/etc/kubernetes/scheduler.conf
    - --authorization-kubeconfig=/etc/kubernetes/scheduler.conf
    - --bind-address=127.0.0.1
    - --kubeconfig=/etc/kubernetes/scheduler.conf
    - --leader-elect=true
    - --profiling=false
    - --secure-port=10259
    resources:
      requests:
        cpu: 100m
    startupProbe:
      httpGet:
        host: 127.0.0.1
        port: 10259
        scheme: HTTPS
        path: /healthz
      timeoutSeconds: 15
      failureThreshold: 30
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        port: 10259
        scheme: HTTPS
        path: /healthz
      timeoutSeconds: 15
      failureThreshold: 8
    volumeMounts:
    - name: kubeconfig
      mountPath: /etc/kubernetes/scheduler.conf
      readOnly: true
  volumes:
  - name: kubeconfig
    hostPath:
      path: /etc/kubernetes/scheduler.conf
      type: File
