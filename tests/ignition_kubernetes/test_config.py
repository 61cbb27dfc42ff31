"""What is refused before Node starts, and what is taken."""

import pytest

from constructs_lib.ignition_kubernetes import IgnitionConfig, node_traffic
from tests.ignition_kubernetes.edits import LOGIN
from tests.ignition_kubernetes.support import ON_AWS, SMALLEST, pem
from tests.support.project import problems

IMAGE = {"repo": "example.com/a", "tag": "v1"}
ROLE_LABEL = "node-role.kubernetes.io/worker"


def with_cilium(**values):
    return {"network_plugin": "cilium-vxlan", "charts": {"cilium": {"values": values}}}


@pytest.mark.parametrize(
    ("edit", "field", "says"),
    [
        ({"network_plugin": "flanel"}, "network_plugin", "'flannel'"),
        ({"kubernetes_version": "v1.27.2"}, "kubernetes_version", "from 1.31"),
        ({"cloud_provider": "gce"}, "cloud_provider", "'aws'"),
        # The login
        (
            LOGIN | {"apiserver_flags": {"oidc-client-id": "a"}},
            "apiserver_flags.oidc-client-id",
            "clashes",
        ),
        (
            LOGIN | {"apiserver_flags": {"authentication-config": "/etc/a"}},
            "apiserver_flags.authentication-config",
            "clashes with oidc_login",
        ),
        (
            LOGIN | {"apiserver_flags": {"service-account-issuer": "https://id.example.com"}},
            "oidc_login.issuer_url",
            "service-account tokens",
        ),
        # Addresses
        ({"internal_endpoint": None}, "internal_endpoint", "is required"),
        ({"internal_endpoint": "https://127.0.0.1:6443"}, "internal_endpoint", "workers can reach"),
        ({"internal_endpoint": "https://a.example.com/k8s"}, "internal_endpoint", "no path"),
        ({"apiserver_secure_port": 10250}, "apiserver_secure_port", "another component"),
        ({"etcd_endpoints": ""}, "etcd_endpoints", "at least 1"),
        ({"etcd_endpoints": "http://etcd1:2379"}, "etcd_endpoints.0", "https://"),
        ({"etcd_endpoints": "https://a:2379,https://a:2479"}, "etcd_endpoints", "one host twice"),
        ({"etcd": {"member_names": ["a"]}}, "etcd.member_names", "3 names"),
        ({"etcd": {"peer_port": 2379}}, "etcd.peer_port", "must all differ"),
        ({"etcd": {"data_devices": {"x": "/dev/sdc"}}}, "etcd.data_devices.x", "no member"),
        # Ranges
        ({"pod_network_cidr": "10.96.0.0/16"}, "pod_network_cidr", "overlaps"),
        ({"pod_network_cidr": "10.0.0.0/16"}, "pod_network_cidr", "node address 10.0.0.11"),
        ({"service_network_cidr": "172.0.0.0/8"}, "service_network_cidr", "/12 to /28"),
        ({"node_cidr_mask_size": 16}, "node_cidr_mask_size", "1 to 16 more"),
        ({"max_pods": 254}, "max_pods", "253 addresses"),
        (
            {"coredns_config": {"cluster_dns_ip": "10.96.0.1"}},
            "coredns_config.cluster_dns_ip",
            "from 10.96.0.2",
        ),
        # Credentials
        ({"tls_bootstrap_token": {"id": "ABCDEF"}}, "tls_bootstrap_token.id", "6 lower-case"),
        (
            {"tls_bootstrap_token": {"id": "abcdef", "secret": "hunter2"}},
            "tls_bootstrap_token.secret",
            "16 lower-case",
        ),
        ({"encryption_secret": "hunter2"}, "encryption_secret", "16, 24 or 32 bytes"),
        ({"certs": {"ca_key": "hunter2"}}, "certs.ca_key", "PEM private key"),
        ({"certs": {"ca_key": pem("PRIVATE KEY")}}, "certs.ca_cert", "required with ca_key"),
        ({"certs": {"ca_cert": pem("PRIVATE KEY")}}, "certs.ca_cert", "holds a private key"),
        ({"certs": {"admin_cert": pem()}}, "certs.admin_cert", "needs ca_cert"),
        ({"certificate_renewal_days": 1095}, "certificate_renewal_days", "must be below"),
        ({"kubelet_cert": {"algo": "ecdsa", "size": 2048}}, "kubelet_cert.size", "256"),
        ({"bootstrap_token_expiration": "soon"}, "bootstrap_token_expiration", "like 2030"),
        # Labels, flags and settings
        (
            {"kubelet_flags": {"node-labels": f"a=b,{ROLE_LABEL}="}},
            "kubelet_flags.node-labels",
            "is reserved",
        ),
        ({"worker": {"labels": {ROLE_LABEL: ""}}}, f"worker.labels.{ROLE_LABEL}.[key]", "reserved"),
        ({"worker": {"taints": ["gpu"]}}, "worker.taints.0", "NoSchedule"),
        (
            {"apiserver_flags": {"cloud-provider": "external"}},
            "apiserver_flags.cloud-provider",
            "removed from kube-apiserver in 1.33",
        ),
        (
            {"controller_manager_flags": {"cluster-cidr": "10.32.0.0/12"}},
            "controller_manager_flags.cluster-cidr",
            "follows from pod_network_cidr",
        ),
        ({"kubelet_flags": {"v": "1\n--port=1"}}, "kubelet_flags.v", "one line"),
        ({"kubelet_config": {"max_pods": 5}}, "kubelet_config.max_pods", "would be ignored"),
        ({"audit_log_policy_content": "kind: Policy"}, "audit_log_policy_content", "one rule"),
        (
            {"components_resource": {"kube_scheduler": {"cpu_request": 1, "cpu_limit": "500m"}}},
            "components_resource.kube_scheduler.cpu_limit",
            "below the request",
        ),
        ({"kubelet_config": {"clusterDNS": ["10.32.0.10"]}}, "kubelet_config.clusterDNS", "lacks"),
        ({"kubelet_config": {"clusterDNS": "10.96.0.10"}}, "kubelet_config.clusterDNS", "a list"),
        (
            {
                "kubelet_flags": {"cluster-dns": "10.96.0.53"},
                "coredns_config": {"cluster_dns_ip": "10.96.0.10"},
            },
            "kubelet_flags.cluster-dns",
            "lacks CoreDNS's address, 10.96.0.10",
        ),
        (
            {"kubelet_flags": {"cluster-domain": "a"}, "kubelet_config": {"clusterDomain": "b"}},
            "kubelet_config.clusterDomain",
            "the cluster's is a",
        ),
        ({"kubelet_config": {"maxPods": 254}}, "kubelet_config.maxPods", "253 addresses"),
        ({"max_pods": 9, "kubelet_flags": {"max-pods": 9}}, "kubelet_flags.max-pods", "keep one"),
        ({"kubelet_config": {"staticPodPath": ""}}, "kubelet_config.staticPodPath", "API server"),
        ({"kubelet_config": {"podPidsLimit": "1e3"}}, "kubelet_config", "plain decimal"),
        ({"kubelet_flags": {"port": "any"}}, "kubelet_flags.port", "must be a port"),
        (
            {"kube_proxy_config": {"clusterCIDR": "10.32.0.0/12"}},
            "kube_proxy_config.clusterCIDR",
            "pod_network_cidr is 10.244.0.0/16",
        ),
        (
            with_cilium(routingMode="native"),
            "charts.cilium.values.ipv4NativeRoutingCIDR",
            "is required",
        ),
        ({"etcd": {"config": {"force-new-cluster": True}}}, "etcd.config", "leave the others"),
        ({"etcd": {"config": {"initial-cluster": "a=b"}}}, "etcd.config", "for itself"),
        (
            {"containers": {"kube_proxy": IMAGE | {"tag": "v1.37.0"}}},
            "containers.kube_proxy.tag",
            "the same minor",
        ),
        # The original's other revisions
        ({"external_snat": True}, "external_snat", "AWS_VPC_K8S_CNI_EXTERNALSNAT"),
        ({"cloud_config": {"provider": "aws"}}, "cloud_config", 'cloud_provider = "aws"'),
        # AWS
        ({"network_plugin": None}, "network_plugin", "only on AWS"),
        ({"enable_ecr_credentials": True}, "enable_ecr_credentials", "only on AWS"),
        ({"enable_iam_auth": True}, "enable_iam_auth", "only on AWS"),
        (
            {"enable_irsa": True, "oidc_config": {"issuer": "https://example.com"}},
            "enable_irsa",
            "only on AWS",
        ),
        ({"ccm_config": {"configure_cloud_routes": True}}, "ccm_config", "only on AWS"),
        ({"enable_calico": True}, "enable_calico", "amazon-vpc"),
        ({"annotate_pod_ip": True}, "annotate_pod_ip", "amazon-vpc"),
        (ON_AWS | {"enable_irsa": True}, "oidc_config.issuer", "required with enable_irsa"),
        (ON_AWS | {"enable_iam_auth": True}, "enable_iam_auth", "add it to extra_files"),
        # What goes on a node
        ({"containers": {"cordns": IMAGE}}, "containers.cordns", "coredns"),
        ({"containers": {"kubelet": IMAGE}}, "containers.kubelet", "binaries.kubernetes"),
        ({"extra_files": {"/usr/a": {"content": ""}}}, "extra_files./usr/a.[key]", "read-only"),
        ({"extra_files": {"/a/../b": {"content": ""}}}, "extra_files./a/../b.[key]", "'..'"),
        (
            {"extra_files": {"/a": {"content": ""}, "/a/b": {"content": ""}}},
            "extra_files",
            "a file and a folder",
        ),
        ({"extra_units": {"a.service": {}}}, "extra_units.a.service.content", "is required"),
        ({"ssh_authorized_keys": ["~/.ssh/id.pub"]}, "ssh_authorized_keys.0", "one public key"),
        ({"config_base_url": "https://a.example.com/?b"}, "config_base_url", "end in a path"),
        (
            {"registry_mirrors": {"quay.io": "https://me:hunter2@example.com"}},
            "registry_mirrors.quay.io",
            "no credentials",
        ),
    ],
)
def test_refused(edit, field, says):
    found = problems(IgnitionConfig, **SMALLEST | edit)
    assert list(found) == [field]
    assert says in found[field]
    assert "hunter2" not in found[field]


def test_each_of_the_originals_inputs_is_taken_in_its_own_form():
    resources = {"cpu_request": "200m", "cpu_limit": "", "memory_request": "", "memory_limit": ""}
    blank = ("audit_log_policy_content", "encryption_secret")
    off = ("annotate_pod_ip", "enable_calico", "enable_iam_auth", "enable_irsa")
    config = IgnitionConfig(
        **SMALLEST | ON_AWS | dict.fromkeys(blank, "") | dict.fromkeys(off, False),
        kubernetes_version="v1.34.3",
        binaries={"cni_plugin": {"source": "https://example.com/cni.tgz", "checksum": ""}},
        containers={"coredns": IMAGE},
        components_resource={"kube_scheduler": resources},
        apiserver_secure_port=6443,
        service_network_cidr="10.96.0.0/12",
        pod_network_cidr="10.244.0.0/16",
        node_cidr_mask_size=24,
        enable_eni_prefix=True,
        max_pods="110",
        tls_bootstrap_token={"id": "", "secret": ""},
        ccm_config={},
        kubelet_cert={"algo": "rsa", "size": 2048, "expiry": "87600h"},
        kubelet_config={"podPidsLimit": "100", "evictionHard": '{"memory.available": "1Gi"}'},
        kubelet_flags={"node-labels": "node.kubernetes.io/role=master"},
        apiserver_flags={"profiling": True},
        controller_manager_flags={"terminated-pod-gc-threshold": 20},
        scheduler_flags={},
        audit_log_flags={"audit-log-maxage": 7},
        certs={},
        auth_webhook_config_path="/etc/kubernetes/config/aws-iam-authenticator/kubeconfig",
        oidc_config={"issuer": "", "api_audiences": ""},
        kube_proxy_config={"mode": "ipvs"},
        coredns_config={"replicas": 1},
        feature_gates={},
    )
    assert config.kubelet_config == {
        "podPidsLimit": 100,
        "evictionHard": {"memory.available": "1Gi"},
    }
    assert config.apiserver_flags == {"profiling": "true"}
    assert (config.max_pods, config.tls_bootstrap_token) == (110, None)


@pytest.mark.parametrize(("end", "port"), [("", 6443), (":443", 6443), (":8443", 8443)])
def test_the_api_listens_on_the_endpoints_port(end, port):
    config = IgnitionConfig(**SMALLEST | {"internal_endpoint": f"https://api.example.com{end}"})
    assert config.api_port == port


@pytest.mark.parametrize(
    ("edit", "address"),
    [
        ({"kubelet_config": {"clusterDNS": ["10.96.0.53"]}}, "10.96.0.53"),
        ({"kubelet_flags": {"cluster-dns": "169.254.20.10,10.96.0.53"}}, "10.96.0.53"),
        ({"kubelet_config": {"clusterDNS": ["10.96.0.53", "10.96.0.10"]}}, "10.96.0.10"),
        ({"kubelet_config": {"clusterDNS": ["169.254.20.10"]}}, "10.96.0.10"),
    ],
)
def test_coredns_is_where_the_kubelets_look_for_it(edit, address):
    assert IgnitionConfig(**SMALLEST | edit).dns_address == address


@pytest.mark.parametrize(
    ("edit", "opened", "closed"),
    [
        ({"kubelet_config": {"port": 10251}}, ("tcp", 10251), ("tcp", 10250)),
        (with_cilium(tunnelProtocol="geneve"), ("udp", 6081), ("udp", 8472)),
        (
            with_cilium(encryption={"enabled": True, "type": "wireguard"}),
            ("udp", 51871),
            ("esp", None),
        ),
        (
            with_cilium(routingMode="native", ipv4NativeRoutingCIDR="10.244.0.0/16"),
            ("all", None),
            ("udp", 8472),
        ),
    ],
)
def test_the_traffic_follows_the_users_values(edit, opened, closed):
    flows = node_traffic(IgnitionConfig(**SMALLEST | edit))
    ports = {(flow.protocol, flow.ports) for flow in flows}
    assert opened in ports
    assert closed not in ports


@pytest.mark.parametrize(
    ("bpf", "paths"),
    [
        ({"masquerade": True}, []),
        ({"hostLegacyRouting": False}, ["charts.cilium.values.bpf.hostLegacyRouting"]),
        ({"datapathMode": "netkit"}, ["charts.cilium.values.bpf.datapathMode"]),
    ],
)
def test_values_that_would_bypass_iptables_are_named(bpf, paths):
    assert list(IgnitionConfig(**SMALLEST | with_cilium(bpf=bpf)).iptables_bypasses()) == paths
