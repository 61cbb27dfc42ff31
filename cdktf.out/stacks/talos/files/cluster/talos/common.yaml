machine:
  install:
    image: factory.talos.dev/aws-installer/376567988ad370138ad8b2698212367b8edcb69b5fd68c80be1f2ec7d603b4ba:v1.14.4
  features:
    kubePrism:
      enabled: true
      port: 7445
  kubelet:
    registerWithFQDN: true
cluster:
  network:
    cni:
      name: none
    podSubnets:
    - 100.64.0.0/14
    serviceSubnets:
    - 100.68.0.0/16
