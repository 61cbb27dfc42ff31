"""Reads the flannel that runs in the cluster, during the plan."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from constructs_lib.core.addresses import identifier
from constructs_lib.core.flannel.objects import CNI_NETWORK, HOST_PATHS
from constructs_lib.core.flannel.traffic import VXLAN_PORT
from constructs_lib.core.scope import ModuleScope
from constructs_lib.core.text import Expression
from constructs_lib.flannel.config import FlannelConfig
from kubesynth_providers import kubernetes

# What this module can write again. flanneld reads the keys of its config in any case.
_NETWORK_KEYS = ("network", "backend", "enableipv4", "enableipv6", "ipv6network")
_BACKEND_KEYS = ("type", "vni", "port", "mtu")
_FLAGS = ("kube-subnet-mgr", "ip-masq", "iface", "healthz-ip", "healthz-port")


class RunningFlannel(NamedTuple):
    """Each is Terraform source, which also evaluates if an object is missing."""

    exists: str
    # The inputs that would describe it, by name.
    inputs: str
    # Whether another binding has its role too.
    shares_its_role: str
    # What it has that no input can say, as a list of phrases.
    extras: str


def look_up(
    scope: ModuleScope, api_version: str, kind: str, name: str = "", namespace: str | None = None
) -> str:
    """Source for the list of the objects of a kind, or of those that have this name."""
    label = f"running_{kind.lower()}s"
    scope.use_provider(kubernetes.PROVIDER)
    scope.add(
        kubernetes.data_kubernetes_resources.DataKubernetesResources,
        label,
        api_version=api_version,
        kind=kind,
        field_selector=f"metadata.name={name}" if name else None,
        namespace=namespace,
    )
    return f"data.kubernetes_resources.{identifier(scope.id, label)}.objects"


def read_running_flannel(scope: ModuleScope, config: FlannelConfig) -> RunningFlannel:
    def named(name: str, value: object) -> str:
        """Source that holds no token, so that any braces may come before it."""
        scope.local(f"running_{name}", Expression(value) if isinstance(value, str) else value)
        return f"local.{identifier(scope.id, f'running_{name}')}"

    def lowered(source: str) -> str:
        return f"{{for key, value in try({source}, {{}}) : lower(key) => value}}"

    found = look_up(
        scope, "apps/v1", "DaemonSet", config.daemonset_name, namespace=config.namespace
    )
    daemonset, pod = f"{found}[0]", f"{found}[0].spec.template.spec"

    volumes = f"[for each in {pod}.volumes : try(each.configMap.name, null)]"
    configmap = scope.local("running_configmap", Expression(f'try(compact({volumes})[0], "-")'))
    files = look_up(scope, "v1", "ConfigMap", configmap, namespace=config.namespace) + "[0]"
    network = named("network", lowered(f'jsondecode({files}.data["net-conf.json"])'))
    backend = named("backend", lowered(f"{network}.backend"))
    parts = "[for part in [each.command, each.args] : part if part != null]"
    words = f"flatten([for each in {pod}.containers : {parts}])"
    command = named("command", f'try(join(" ", {words}), "")')
    interfaces = named("interfaces", rf'flatten(regexall(" --?iface[= ](\\S+)", {command}))')

    account = named("account", f'try(coalesce({pod}.serviceAccountName, "default"), "")')
    subject = '[for it in each.subjects : join("/", [it.kind, it.namespace, it.name])]'
    alone = f'[join("/", ["ServiceAccount", {daemonset}.metadata.namespace, {account}])]'
    bindings = look_up(scope, "rbac.authorization.k8s.io/v1", "ClusterRoleBinding")
    own = f"for each in {bindings} : each.metadata.name => each.roleRef.name"
    roles = named("roles", f"{{{own} if try({subject} == {alone}, false)}}")
    wanted = scope.local("wanted_binding", config.binding)
    binding = named(
        "binding", f"contains(keys({roles}), {wanted}) ? {wanted} : try(keys({roles})[0], null)"
    )
    role = f"{roles}[{binding}]"

    def number(key: str, default: object) -> str:
        """flanneld takes 0 for unset."""
        return f"try({backend}.{key}, 0) == 0 ? {default} : {backend}.{key}"

    inputs = {
        "cluster_cidr": f"try({network}.network, null)",
        "cluster_ipv6_cidr": f"try({network}.enableipv6 ? {network}.ipv6network : null, null)",
        "cluster_role_binding_name": binding,
        "cluster_role_name": f"try({role}, null)",
        "configmap_name": f"try({files}.metadata.name, null)",
        "interface": f"try({interfaces}[0], null)",
        "mtu": number("mtu", "null"),
        "selector": f"try({daemonset}.spec.selector.matchLabels, null)",
        "service_account_name": account,
        "vxlan_id": f"try({backend}.vni, 1)",
        "vxlan_port": number("port", VXLAN_PORT),
    }

    def keys_beyond(source: str, known: Iterable[str]) -> str:
        is_on = '!contains(["false", "0", "null"], jsonencode(value))'
        return f"[for key, value in {source} : key if {is_on} && !contains({_list(known)}, key)]"

    flags = f'flatten(regexall(" --?([a-z][-a-z]*)", {command}))'
    variables = f"flatten([for each in {pod}.containers : try(each.env[*].name, [])])"
    paths = f'compact([for each in {pod}.volumes : try(trimsuffix(each.hostPath.path, "/"), "")])'
    listed = {
        "the setting %s": keys_beyond(network, _NETWORK_KEYS),
        "the backend's setting %s": keys_beyond(backend, _BACKEND_KEYS),
        "the backend %s": f'setsubtract([try({backend}.type, "udp")], ["vxlan"])',
        "the CNI network %s": (
            f'setsubtract([jsondecode({files}.data["cni-conf.json"]).name], ["{CNI_NETWORK}"])'
        ),
        "the flag --%s": f"setsubtract({flags}, {_list(_FLAGS)})",
        "a second interface, %s": f"slice({interfaces}, 1, length({interfaces}))",
        "the variable %s": (
            f'[for name in {variables} : name if can(regex("^(FLANNELD|KUBERNETES)_", name))]'
        ),
        "the host path %s": f"setsubtract({paths}, {_list(HOST_PATHS.values())})",
    }
    conditions = {
        "no IPv4": f"!{network}.enableipv4",
        "no --ip-masq": f'!can(regex(" --?ip-masq(=true)?( |$)", {command}))',
        "no binding for its account alone": f"length({roles}) == 0",
        "a selector with expressions": f"length({daemonset}.spec.selector.matchExpressions) > 0",
    }
    extras = [
        *(f'try(formatlist("{phrase}", {source}), [])' for phrase, source in listed.items()),
        *(f'try({source} ? ["{phrase}"] : [], [])' for phrase, source in conditions.items()),
    ]
    holders = f"[for each in {bindings} : each if each.roleRef.name == {role}]"
    return RunningFlannel(
        exists=f"try(length({found}), 0) > 0",
        inputs=named("inputs", {name: Expression(source) for name, source in inputs.items()}),
        shares_its_role=f"try(length({holders}), 0) > 1",
        extras=f"flatten({named('extras', list(map(Expression, extras)))})",
    )


def _list(words: Iterable[str]) -> str:
    return json.dumps(list(words))
