apiVersion: audit.k8s.io/v1
kind: Policy
omitStages:
- RequestReceived
rules:
- level: None
  nonResourceURLs:
  - /healthz*
  - /livez*
  - /readyz*
- level: None
  verbs:
  - get
  - update
  resources:
  - group: coordination.k8s.io
    resources:
    - leases
- level: Metadata
