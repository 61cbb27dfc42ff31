"""Whatever is placed in a cluster's add-on stack reaches that cluster, and no other."""

import json
import socketserver

import pytest

from constructs_lib.flannel import Flannel, FlannelConfig
from kubesynth_providers import kubernetes
from tests.addons.support import addon_stack, cluster_for
from tests.support.processes import serving

CONFIG = FlannelConfig(cluster_cidr="10.244.0.0/16")


def pointing_at(address, kubeconfig):
    """The environment of someone who works on another cluster."""
    cluster = {"server": address, "proxy-url": address, "insecure-skip-tls-verify": True}
    kubeconfig.write_text(
        json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "clusters": [{"name": "other", "cluster": cluster}],
                "users": [{"name": "other", "user": {"token": "other"}}],
                "contexts": [{"name": "other", "context": {"cluster": "other", "user": "other"}}],
                "current-context": "other",
            }
        )
    )
    by_name = ["CTX", "CTX_CLUSTER", "CTX_AUTH_INFO", "TOKEN", "USER", "PASSWORD"]
    return {f"KUBE_{name}": "other" for name in [*by_name, "TLS_SERVER_NAME"]} | {
        "KUBECONFIG": kubeconfig,
        "KUBE_CONFIG_PATH": kubeconfig,
        "KUBE_CONFIG_PATHS": kubeconfig,
        "KUBE_HOST": address,
        "KUBE_INSECURE": "true",
    }


@pytest.mark.slow
def test_modules_and_charts_reach_their_cluster_whatever_the_environment_names(project, tmp_path):
    app = project.app()
    addons = addon_stack(app)
    Flannel(addons, "flannel", CONFIG)
    note = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "from-helm"}}
    addons.add_manifests("note", "kube-system", [note])
    app.synth()
    callers = []
    other = socketserver.TCPServer(("127.0.0.1", 0), lambda *call: callers.append(call[1]))

    with cluster_for(project, tmp_path) as ours, serving(other):
        env = pointing_at(f"https://127.0.0.1:{other.server_address[1]}", tmp_path / "other")

        def with_only(*names):
            return project.terraform("a-addons", **{name: env[name] for name in names})

        # Version 2 of both providers prefers most other variables to a blank setting, and fails.
        older = with_only("KUBECONFIG", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_HOST")
        older.init(kubernetes="~> 2.37.0", helm="~> 2.17.0").apply()

        assert ours.get("daemonset", "flannel", "--namespace=kube-system")
        assert ours.get("configmap", "from-helm", "--namespace=kube-system")
        # Version 3 reads these two whatever its settings say.
        newer = with_only(*env.keys() - {"KUBE_CONFIG_PATHS", "KUBE_CTX_AUTH_INFO"})
        planned = newer.init(kubernetes="~> 3.0", helm="~> 3.0").changes()
        assert not [address for address, actions in planned.items() if "create" in actions]
    assert callers == []


def test_the_users_own_provider_cannot_take_a_module_to_another_kubeconfig(project):
    app = project.app()
    addons = addon_stack(app)
    kubernetes.provider.KubernetesProvider(addons, "own", config_path="~/.kube/config")
    Flannel(addons, "flannel", CONFIG)

    with pytest.raises(RuntimeError, match="config_path to be both"):
        app.synth()
