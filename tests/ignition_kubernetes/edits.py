"""An edit for every input, shared by the tests of the output and of the plan."""

from constructs_lib.ignition_kubernetes.inputs.credentials import AUTHORITIES, SIGNERS
from tests.ignition_kubernetes.support import ON_AWS, SMALLEST, SSH_KEY, own_authority, pem

ONE_MEMBER = SMALLEST | {"etcd_endpoints": "https://10.0.0.11:2379"}
KEYS = [f"{name}_key" for name in (*AUTHORITIES, *SIGNERS, "sa")]
OWN_AUTHORITIES = {f"{name}_cert": own_authority()[0] for name in AUTHORITIES}
OWN_AUTHORITIES["etcd_ca_key"] = pem("PRIVATE KEY")
CILIUM = {"network_plugin": "cilium-vxlan"}
POLICY = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Request}]\n"
WEBHOOK = ON_AWS | {
    "auth_webhook_config_path": "/etc/a",
    "extra_files": {"/etc/a": {"content": "a"}, "/etc/b": {"content": "b"}},
}
IRSA = ON_AWS | {"enable_irsa": True, "oidc_config": {"issuer": "https://example.com"}}
BINARY = {"binaries": {"etcd": {"source": "https://example.com/a"}}}
CONTAINER = {"containers": {"coredns": {"repo": "example.com/a", "tag": "v1"}}}
FILE = {"extra_files": {"/etc/a": {"content": "a"}}}
UNIT = {"extra_units": {"a.service": {"dropins": {"a.conf": "[Unit]"}}}}
SNAPSHOTS = {"etcd_snapshots": {"endpoint": "https://s3.example.com", "bucket": "a"}}
SNAPSHOT_KEYS = ["etcd_snapshots.access_key", "etcd_snapshots.secret_key"]
POOL = {"labels": {"a": "b"}, "taints": ["a:NoSchedule"], "architecture": "arm64"}
LOGIN = {"oidc_login": {"issuer_url": "https://id.example.com", "client_id": "kubernetes"}}
LOGIN_EDITS = {
    "oidc_login.issuer_url": "https://id.example.org",
    "oidc_login.client_id": "other",
    "oidc_login.ca_certificate": own_authority()[0],
    "oidc_login.username_claim": "email",
    "oidc_login.username_prefix": "people:",
    "oidc_login.groups_claim": "teams",
    "oidc_login.groups_prefix": "teams:",
    "oidc_login.required_claim": "hd=example.com",
    "oidc_login.group_roles": {"developers": ["view"]},
}
# Only clients use it, so it reaches nothing but the facts.
SCOPES = {"oidc_login.scopes": ["groups"]}
ADDONS = {
    "addons": {"web": {"chart": "web", "repository": "https://example.com", "version": "1.0.0"}}
}

# What must be switched on, and then new values by path. A map's key is in brackets.
EDITS = [
    (
        {},
        {
            "kubernetes_version": "1.35",
            "architecture": "arm64",
            "cloud_provider": "aws",
            "network_plugin": "cilium-vxlan",
            "service_network_cidr": "10.32.0.0/16",
            "pod_network_cidr": "10.32.0.0/16",
            "node_cidr_mask_size": 23,
            "max_pods": 50,
            "apiserver_extra_sans": ["a.example.com"],
            "certificate_validity_days": 400,
            "certificate_renewal_days": 10,
            "kubelet_cert.algo": "ecdsa",
            "kubelet_cert.size": 4096,
            "kubelet_cert.expiry": "48h",
            "tls_bootstrap_token.id": "abcdef",
            "bootstrap_token_expiration": "2030-01-31T00:00:00Z",
            "encryption_secret": "k" * 32,
            "apiserver_flags": {"v": 2},
            "audit_log_flags": {"audit-log-maxage": 1},
            "audit_log_policy_content": POLICY,
            "controller_manager_flags": {"v": 2},
            "scheduler_flags": {"v": 2},
            "components_resource.[kube_scheduler].cpu_request": "1",
            "kubelet_flags": {"v": 2},
            "kubelet_config": {"podPidsLimit": 100},
            "kube_proxy_config": {"mode": "nftables"},
            "coredns_config.replicas": 3,
            "coredns_config.cluster_dns_ip": "10.96.0.53",
            "coredns_config.cluster_domain": "k8s.internal",
            "coredns_config.upstream_nameservers": "192.0.2.53",
            "coredns_config.located_on_the_same_host": True,
            "feature_gates": {"InPlacePodVerticalScaling": True},
            "registry_mirrors": {"quay.io": "https://example.com"},
            "ssh_authorized_keys": [SSH_KEY],
            "internal_endpoint": "https://other.example.com:6443",
            "apiserver_secure_port": 443,
            "etcd_endpoints": ["https://10.0.0.12:2379"],
            "etcd.member_names": ["a"],
            "etcd.data_device": "/dev/sdc",
            "etcd.data_devices": {"10-0-0-11": "/dev/sdc"},
            "etcd.peer_port": 2480,
            "etcd.config": {"log-level": "warn"},
            "cluster_name": "other",
            "metrics_server": True,
            "config_base_url": "s3://example",
            "certs.sa_pub": pem("PUBLIC KEY"),
            **{f"certs.{name}_cert": pem() for name in AUTHORITIES},
            **{f"worker.{name}": value for name, value in POOL.items()},
        },
    ),
    (
        {"certs": OWN_AUTHORITIES},
        {f"certs.{name}_cert": pem() for name in SIGNERS},
    ),
    (
        {"components_resource": {"kube_scheduler": {"cpu_request": "1"}}},
        {
            f"components_resource.[kube_scheduler].{name}": "2"
            for name in ("cpu_limit", "memory_request", "memory_limit")
        },
    ),
    ({"worker_pools": {"a": {}}}, {f"worker_pools.[a].{name}": POOL[name] for name in POOL}),
    (
        ON_AWS,
        {
            "enable_eni_prefix": False,
            "enable_calico": True,
            "annotate_pod_ip": True,
            "enable_ecr_credentials": False,
            "ccm_config.use_service_account_credentials": False,
        },
    ),
    (LOGIN, LOGIN_EDITS),
    ({"cloud_provider": "aws"}, {"ccm_config.configure_cloud_routes": True}),
    (WEBHOOK, {"enable_iam_auth": True}),
    (WEBHOOK | {"enable_iam_auth": True}, {"auth_webhook_config_path": "/etc/b"}),
    (
        IRSA,
        {
            "enable_irsa": False,
            "oidc_config.issuer": "https://example.org",
            "oidc_config.api_audiences": "sts.amazonaws.com",
        },
    ),
    (
        BINARY,
        {
            "binaries.[etcd].source": "https://example.com/b",
            "binaries.[etcd].checksum": "sha256-" + "0" * 64,
        },
    ),
    (CONTAINER, {"containers.[coredns].repo": "example.com/b", "containers.[coredns].tag": "v2"}),
    (
        CILIUM,
        {
            "charts.[cilium].repository": "oci://example.com/charts",
            "charts.[cilium].name": "other",
            "charts.[cilium].version": "1.19.6",
            "charts.[cilium].values": {"debug": {"enabled": True}},
        },
    ),
    (
        SNAPSHOTS,
        {
            "etcd_snapshots.endpoint": "https://s3.example.org",
            "etcd_snapshots.bucket": "b",
            "etcd_snapshots.region": "eu-west-1",
            "etcd_snapshots.folder": "backups/b",
            "etcd_snapshots.every_hours": 1,
        },
    ),
    (
        FILE,
        {
            "extra_files.[/etc/a].content": "b",
            "extra_files.[/etc/a].mode": "0755",
            "extra_files.[/etc/a].roles": ["etcd"],
        },
    ),
    (
        UNIT,
        {
            "extra_units.[a.service].content": "[Service]",
            "extra_units.[a.service].dropins": {"b.conf": "[Service]"},
            "extra_units.[a.service].enabled": True,
            "extra_units.[a.service].mask": True,
            "extra_units.[a.service].roles": ["etcd"],
        },
    ),
]
